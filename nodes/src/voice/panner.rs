//! Pans each lane and mixes it into its destination.

use super::mixdown::{Mixdown, Signal, Target};
use crate::prefetch::prefetch;
use fearless_simd::{Level, Simd, dispatch};
use tonegraph_graph::voice::{Destinations, LANES, Lane, Packet, PacketProcessor, VoiceStage};
use tonegraph_graph::{BLOCK_FRAMES, Block, NodeError, Ramp, Setup};

use crate::mixing::pan_route;
use crate::simd::{level, out_of_line};

pub(crate) struct Panner;

impl VoiceStage for Panner {
    fn kind(&self) -> &str {
        "pan"
    }

    fn reads_from_clips(&self) -> bool {
        true
    }

    fn prepare(&self, setup: &Setup, lanes: usize) -> Result<Box<dyn PacketProcessor>, NodeError> {
        Ok(Box::new(PanProcessor { level: level(setup.simd), pannings: vec![None; lanes] }))
    }
}

struct PanProcessor {
    level: Level,
    pannings: Vec<Option<Panning>>,
}

/// Where a lane was mixed at the end of the last block.
#[derive(Clone, Copy)]
struct Panning {
    pan: f32,
    target: Target,
    gains: [f32; 2],
    /// No channel gets two shares of it, which a mixdown could not give.
    is_simple: bool,
}

impl Panning {
    fn of(lane: &Lane, pan: f32, destination: u32, destinations: &Destinations) -> Self {
        let route = pan_route(lane.layout, lane.channel.into(), destinations.layout(destination), pan);
        let target = Target { slot: destination, channels: route.map(|(channel, _)| channel as u16) };
        let gains = route.map(|(_, gain)| gain);
        Self { pan, target, gains, is_simple: target.channels[0] != target.channels[1] || gains[1] == 0.0 }
    }

    /// Whether a lane is mixed in just this way all through the block.
    #[inline(always)]
    fn holds_for(&self, lane: &Lane) -> bool {
        let is_unmoved = self.pan.to_bits() == lane.pan.to_bits() && self.target.slot == lane.destination;
        is_unmoved && self.is_simple && lane.leaving.is_none() && lane.pan_offset == 0
    }

    /// Mixes one lane, whose channel gains were `from` at the end of the last block.
    #[inline(always)]
    fn mix(self, from: [f32; 2], gain: Ramp, samples: &Block, destinations: &mut Destinations) {
        let channels = destinations.mix_into(self.target.slot);
        for (side, channel) in self.target.channels.into_iter().enumerate() {
            let gain = gain.times(Ramp { start: from[side], end: self.gains[side] });
            if let Some(channel) = channels.get_mut(usize::from(channel)).filter(|_| gain != Ramp::ZERO) {
                channel.add_scaled(samples, gain);
            }
        }
    }

    /// The same, if the lane stays where it was until a frame of this block.
    #[cold]
    fn mix_from_frame(
        self,
        offset: usize,
        from: [f32; 2],
        gain: Ramp,
        samples: &Block,
        destinations: &mut Destinations,
    ) {
        Self { gains: from, ..self }.mix(from, gain, samples, destinations);
        let progress = |frame: usize| (frame + 1).saturating_sub(offset) as f32 / (BLOCK_FRAMES - offset) as f32;
        let moving = Block(std::array::from_fn(|frame| samples[frame] * progress(frame)));
        let change = [self.gains[0] - from[0], self.gains[1] - from[1]];
        Self { gains: change, ..self }.mix(change, gain, &moving, destinations);
    }
}

impl PacketProcessor for PanProcessor {
    fn start(&mut self, lane: usize) {
        self.pannings[lane] = None;
    }

    fn process(&mut self, packet: &mut Packet<'_>) {
        let pannings = &mut self.pannings[packet.index * LANES..][..LANES];
        dispatch!(self.level, simd => mix_lanes(simd, pannings, packet));
    }
}

#[inline(always)]
fn mix_lanes<S: Simd>(simd: S, pannings: &mut [Option<Panning>], packet: &mut Packet<'_>) {
    let Packet { active, lanes, wire, in_clips, owed_gain, destinations, .. } = packet;
    let mut mixdown = Mixdown::new(simd);
    for index in *active {
        let lane = &lanes[index];
        let owed = owed_gain[index];
        if owed == Ramp::ZERO {
            pannings[index] = None;
            continue;
        }
        let in_clip = if in_clips.contains(index) { block_in_clip(lane) } else { None };
        let signal = in_clip.unwrap_or(Signal::Float(&wire[index]));
        match &pannings[index] {
            Some(panning) if panning.holds_for(lane) => {
                mixdown.turn_to(panning.target, destinations);
                let owed = owed_gain[index];
                let [first, second] = panning.gains;
                mixdown.add(signal, [owed.times(Ramp::steady(first)), owed.times(Ramp::steady(second))]);
            }
            _ => out_of_line(
                simd,
                #[inline(always)]
                || mix_moving(&mut pannings[index], (lane, signal, owed), &mut mixdown, destinations),
            ),
        }
    }
    mixdown.mix(destinations);
}

/// Mixes a lane that is new, or whose pan or destination is changing.
#[inline(always)]
fn mix_moving<'a, S: Simd>(
    panning: &mut Option<Panning>,
    (lane, signal, owed): (&Lane, Signal<'a>, Ramp),
    mixdown: &mut Mixdown<'a, S>,
    destinations: &mut Destinations,
) {
    let now = Panning::of(lane, lane.pan, lane.destination, destinations);
    let before = panning.replace(now).unwrap_or(now);
    let from = match before.target.slot == lane.destination {
        true => before,
        false => Panning::of(lane, before.pan, lane.destination, destinations),
    };
    if lane.leaving.is_none() && lane.pan_offset == 0 && now.is_simple && from.is_simple {
        let gain = |side: usize| owed.times(Ramp { start: from.gains[side], end: now.gains[side] });
        mixdown.turn_to(now.target, destinations);
        return mixdown.add(signal, [gain(0), gain(1)]);
    }
    mixdown.mix(destinations);
    let samples = &signal.to_block();
    let mut arrived = Ramp::UNITY;
    if let Some((old, left)) = lane.leaving {
        let [before, now] = [before.pan, lane.pan].map(|pan| Panning::of(lane, pan, old, destinations));
        now.mix(before.gains, owed.times(left), samples, destinations);
        arrived = Ramp { start: 1.0 - left.start, end: 1.0 - left.end };
    }
    let gain = owed.times(arrived);
    match lane.pan_offset {
        0 => now.mix(from.gains, gain, samples, destinations),
        offset => now.mix_from_frame(offset.into(), from.gains, gain, samples, destinations),
    }
}

/// The block that a lane's playhead has just passed.
#[inline(always)]
fn block_in_clip(lane: &Lane) -> Option<Signal<'_>> {
    let samples = lane.clip.as_ref()?.samples(lane.channel.into());
    let end = lane.playhead.frame() as usize;
    // The mixdown looks ahead in 16-bit clips by itself. It can't tell a clip of floats from a wire.
    if let Some(Signal::Float(next)) = Signal::within(samples, end) {
        prefetch(next);
    }
    Signal::within(samples, end - BLOCK_FRAMES)
}
