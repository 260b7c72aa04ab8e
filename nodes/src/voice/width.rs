//! Makes a large source wide. A copy that is not correlated with it is added to the left speakers and taken from the right.

use tonegraph_graph::units::{flush, seconds_to_frames};
use tonegraph_graph::voice::{LANES, Packet};
use tonegraph_graph::{Block, Layout, Ramp};

use super::as_point;
use crate::spatial::speakers;

/// How many lanes of a bank are wide at once. Any more are spread, but come out the same from every speaker.
const MOST_WIDE: usize = 32;
const ALLPASSES_MS: [f64; 3] = [0.71, 1.63, 2.93];
const DIFFUSION: f32 = 0.5;

/// A block's delay, so that the copy has nothing in common with the sound, and allpasses that keep the sum from ringing.
#[derive(Clone)]
struct Decorrelator {
    /// The lane that has it.
    holder: Option<usize>,
    last: Block,
    allpasses: [Allpass; 3],
}

#[derive(Clone)]
struct Allpass {
    memory: Vec<f32>,
    place: usize,
}

impl Allpass {
    fn process(&mut self, block: &mut Block) {
        let mut rest = &mut block[..];
        while !rest.is_empty() {
            let (run, later) = rest.split_at_mut(rest.len().min(self.memory.len() - self.place));
            for (sample, stored) in run.iter_mut().zip(&mut self.memory[self.place..]) {
                let delayed = *stored;
                *stored = flush(*sample + delayed * DIFFUSION);
                *sample = delayed - *stored * DIFFUSION;
            }
            self.place = (self.place + run.len()) % self.memory.len();
            rest = later;
        }
    }
}

pub(super) struct Width {
    decorrelators: Vec<Decorrelator>,
    /// For each lane, the one that it was last given.
    given: Vec<u8>,
}

impl Width {
    pub fn new(sample_rate: u32, lanes: usize) -> Self {
        let allpass = |ms: f64| Allpass {
            memory: vec![0.0; seconds_to_frames(ms / 1000.0, sample_rate).max(1) as usize],
            place: 0,
        };
        let decorrelator = Decorrelator { holder: None, last: Block::SILENT, allpasses: ALLPASSES_MS.map(allpass) };
        Self { decorrelators: vec![decorrelator; lanes.min(MOST_WIDE)], given: vec![0; lanes] }
    }

    /// A lane has a new voice, or is no longer wide.
    #[inline]
    pub fn release(&mut self, lane: usize) {
        self.decorrelators[usize::from(self.given[lane])].holder.take_if(|holder| *holder == lane);
    }

    /// Takes back those of a packet's lanes whose voices have ended.
    fn sweep(&mut self, packet: &Packet<'_>) {
        let has_ended = |lane: &mut usize| *lane / LANES == packet.index && !packet.placed.contains(*lane % LANES);
        for decorrelator in &mut self.decorrelators {
            decorrelator.holder.take_if(has_ended);
        }
    }

    /// Returns the lane's decorrelator, unless all are taken.
    fn claim(&mut self, lane: usize) -> Option<&mut Decorrelator> {
        let mut number = usize::from(self.given[lane]);
        if self.decorrelators[number].holder != Some(lane) {
            number = self.decorrelators.iter().position(|decorrelator| decorrelator.holder.is_none())?;
            self.given[lane] = number as u8;
            let decorrelator = &mut self.decorrelators[number];
            decorrelator.holder = Some(lane);
            decorrelator.last = Block::SILENT;
            for allpass in &mut decorrelator.allpasses {
                allpass.memory.fill(0.0);
            }
        }
        Some(&mut self.decorrelators[number])
    }

    /// Mixes one lane's copy. `owed` is the gain that its samples have yet to be given.
    #[inline(never)]
    pub fn mix(&mut self, packet: &mut Packet<'_>, index: usize, owed: Ramp) {
        let number = packet.index * LANES + index;
        if self.decorrelators[usize::from(self.given[number])].holder != Some(number) {
            self.sweep(packet);
        }
        let lane = &packet.lanes[index];
        let course = &packet.courses[index];
        let samples = &packet.wire[index];
        let copy = self.claim(number).map(|decorrelator| {
            let mut copy = std::mem::replace(&mut decorrelator.last, *samples);
            for allpass in &mut decorrelator.allpasses {
                allpass.process(&mut copy);
            }
            copy
        });
        if course.now.propagation.width == 0.0 {
            self.release(number);
        }

        for (slot, share) in lane.shares(as_point(lane, owed)) {
            let layout = packet.destinations.layout(slot);
            let copy = copy.as_ref().filter(|_| layout.channels() > 1);
            // Without a copy, the sound itself makes up the power that it gave up for one.
            let gain = course.ramp(|placement| {
                let main = placement.gain() - placement.direct;
                let side = placement.propagation.width;
                if copy.is_some() { side } else { (main * main + side * side).sqrt() - main }
            });
            let starts = speakers::pan(layout, course.before.direction);
            let ends = speakers::pan(layout, course.now.direction);
            for (channel, output) in packet.destinations.mix_into(slot).iter_mut().enumerate().take(starts.len()) {
                let sign = if copy.is_some() { sign_of(layout, channel) } else { 1.0 };
                let pan = Ramp { start: sign * starts[channel], end: sign * ends[channel] };
                output.add_scaled(copy.unwrap_or(samples), gain.times(share).times(pan));
            }
        }
    }
}

/// Speakers that face each other across the listener get opposite signs. The channels are in pairs of left and right.
fn sign_of(layout: Layout, channel: usize) -> f32 {
    let is_right = channel % 2 == 1;
    let is_last_pair = layout.channels() > 2 && channel + 2 >= layout.channels();
    if is_right != is_last_pair { -1.0 } else { 1.0 }
}
