//! The reverb node: a predelay and diffusers, ahead of the delay network.

use fearless_simd::{Level, dispatch};
use serde::{Deserialize, Serialize};
use tonegraph_graph::units::{flush, seconds_to_frames};
use tonegraph_graph::{
    BLOCK_FRAMES, Block, Io, Layout, Node, NodeError, Param, Ports, Processor, Ramp, Setup, Tail, Width,
};

use super::absorption::{Absorption, Decay};
use super::network::{LINES, Network, line_lengths};
use super::ring::{Ring, Ringing};
use crate::simd::level;

/// The allpasses on each side, which thicken the first echoes.
const DIFFUSER_MS: [[f64; 4]; 2] = [[1.3, 2.1, 3.4, 5.3], [1.45, 2.35, 3.1, 4.9]];
const DIFFUSION: f32 = 0.62;

/// A feedback-delay-network reverb, without the dry signal. Its decay and damping can change while it rings.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Reverb {
    decay_s: f32,
    damping: f32,
    bass_ratio: f32,
    gain_db: f32,
    predelay_ms: f32,
    size: f32,
    layout: Option<Layout>,
}

impl Default for Reverb {
    fn default() -> Self {
        Self::new(1.5)
    }
}

impl Reverb {
    /// A reverb that takes `decay_s` to fall by 60 dB at 1 kHz.
    pub fn new(decay_s: f32) -> Self {
        Self { decay_s, damping: 0.3, bass_ratio: 1.0, gain_db: 0.0, predelay_ms: 0.0, size: 1.0, layout: None }
    }

    tonegraph_graph::setters! {
        /// The share of the decay time that the highest frequencies lose, from 0 to 0.8.
        damping: f32,
        /// The lowest frequencies' decay time against that at 1 kHz, from 0.5 to 2.
        bass_ratio: f32,
        /// The level.
        gain_db: f32,
        /// A wait before the first echoes, up to a second.
        predelay_ms: f32,
        /// Scales the room, from 0.25 to 2. A larger one starts later and thickens more slowly.
        size: f32,
        /// The output's layout, if not the input's. It lets a mono sound fill every speaker.
        layout: Layout,
    }

    /// The time that it takes to fall by 60 dB at one frequency.
    pub fn decay_at(&self, hz: f32, sample_rate: u32) -> f32 {
        let decay = Decay { seconds: self.decay_s, damping: self.damping, bass_ratio: self.bass_ratio };
        let absorption = Absorption::new(sample_rate);
        let length = line_lengths(self.size.clamp(0.25, 2.0), sample_rate)[LINES / 2];
        absorption.decay_s(absorption.loss(decay, length), length, hz)
    }
}

impl Node for Reverb {
    fn kind(&self) -> &str {
        "reverb"
    }

    fn ports(&self) -> Ports {
        Ports::converter(Width::Input, self.layout.map_or(Width::Input, Width::Fixed))
    }

    fn params(&self) -> Vec<Param> {
        vec![
            Param::new("decay_s", self.decay_s, 0.1..=100.0),
            Param::new("damping", self.damping, 0.0..=0.8),
            Param::new("bass_ratio", self.bass_ratio, 0.5..=2.0),
            Param::gain("gain_db", self.gain_db),
        ]
    }

    fn prepare(&self, setup: &Setup) -> Result<Box<dyn Processor>, NodeError> {
        crate::check_range("predelay_ms", self.predelay_ms, 0.0..=1000.0)?;
        crate::check_range("size", self.size, 0.25..=2.0)?;
        let frames = |ms: f64| seconds_to_frames(ms / 1000.0, setup.sample_rate) as usize;
        let (network, predelay) = (Network::new(self.size, setup.sample_rate), frames(self.predelay_ms.into()));
        let side = |times: [f64; 4]| Side {
            predelay: (predelay, Ring::new(predelay)),
            allpasses: times.map(|ms| (frames(ms).max(1), Ring::new(frames(ms)))),
        };
        Ok(Box::new(ReverbProcessor {
            sides: DIFFUSER_MS.map(side),
            ringing: Ringing::new(predelay + network.longest_line()),
            network,
            input_layout: setup.layout,
            output_layout: self.layout.unwrap_or(setup.layout),
            frame: 0,
            level: level(setup.simd),
        }))
    }
}

/// The left or right input's way into the network. Each ring has its delay beside it.
struct Side {
    predelay: (usize, Ring),
    allpasses: [(usize, Ring); 4],
}

impl Side {
    fn process(&mut self, frame: usize, block: &mut Block) {
        self.predelay.1.write_block(frame, block);
        self.predelay.1.read_block(frame, self.predelay.0, block);
        for (delay, ring) in &mut self.allpasses {
            for (offset, sample) in block.iter_mut().enumerate() {
                let delayed = ring.get(frame + offset, *delay);
                let stored = flush(*sample + delayed * DIFFUSION);
                ring.set(frame + offset, stored);
                *sample = delayed - stored * DIFFUSION;
            }
        }
    }
}

struct ReverbProcessor {
    sides: [Side; 2],
    network: Network,
    ringing: Ringing,
    input_layout: Layout,
    output_layout: Layout,
    frame: usize,
    level: Level,
}

impl ReverbProcessor {
    #[inline(always)]
    fn render(&mut self, io: &mut Io<'_>) {
        let mut sides = [Block::SILENT; 2];
        for (channel, input) in io.input(0).iter().enumerate() {
            let route = match self.input_layout {
                Layout::Mono => [(0, 1.0), (1, 1.0)],
                Layout::Discrete(_) => [(channel % 2, 1.0), (0, 0.0)],
                layout => layout.route(channel, Layout::Stereo),
            };
            route.into_iter().for_each(|(side, share)| sides[side].add_scaled(input, Ramp::steady(share)));
        }
        let input_peak = sides[0].peak().max(sides[1].peak());
        self.sides.iter_mut().zip(&mut sides).for_each(|(side, block)| side.process(self.frame, block));
        let decay = Decay { seconds: io.param(0).end, damping: io.param(1).end, bass_ratio: io.param(2).end };
        self.ringing.note(self.network.circulate(self.frame, &sides, decay).max(input_peak));
        self.frame = self.frame.wrapping_add(BLOCK_FRAMES);

        let gain = io.param(3);
        for (channel, output) in io.output(0).iter_mut().enumerate() {
            if self.output_layout.lfe() != Some(channel) {
                output.add_scaled(&self.network.mixes[(channel + 1) % LINES], gain);
            }
        }
    }
}

impl Processor for ReverbProcessor {
    fn process(&mut self, io: &mut Io<'_>) {
        dispatch!(self.level, _ => self.render(io));
    }

    fn tail(&self) -> Tail {
        self.ringing.tail()
    }

    fn reset(&mut self) {
        self.network.clear();
        for side in &mut self.sides {
            side.allpasses.iter_mut().chain([&mut side.predelay]).for_each(|(_, ring)| ring.clear());
        }
    }
}
