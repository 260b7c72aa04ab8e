//! What the reverb and the room share: a predelay and diffusers, ahead of the delay network.

use fearless_simd::Simd;
use tonegraph_graph::units::{flush, seconds_to_frames};
use tonegraph_graph::{BLOCK_FRAMES, Block, Io, Layout, Param, Ramp, Tail};

use super::absorption::Decay;
use super::network::line_lengths;
use super::network::{LINES, Network};
use super::ring::{Ring, Ringing};

/// The allpasses on each side, which thicken the first echoes.
const DIFFUSER_MS: [[f64; 4]; 2] = [[1.3, 2.1, 3.4, 5.3], [1.45, 2.35, 3.1, 4.9]];
const DIFFUSION: f32 = 0.62;

struct Allpass {
    /// As many past frames as its delay, and room for a block after them.
    memory: Vec<f32>,
}

impl Allpass {
    /// Within a run as long as the delay no frame depends on another, so it vectorises along time.
    #[inline(always)]
    fn process(&mut self, block: &mut Block) {
        let delay = self.memory.len() - BLOCK_FRAMES;
        for (run, samples) in block.chunks_mut(delay).enumerate() {
            let (delayed, stored) = self.memory[run * delay..].split_at_mut(delay);
            for ((sample, delayed), stored) in samples.iter_mut().zip(&*delayed).zip(stored) {
                *stored = flush(*sample + delayed * DIFFUSION);
                *sample = delayed - *stored * DIFFUSION;
            }
        }
        self.memory.copy_within(BLOCK_FRAMES.., 0);
    }
}

/// The left or right input's way into the network.
struct Side {
    predelay_frames: usize,
    predelay: Ring,
    allpasses: [Allpass; 4],
}

impl Side {
    #[inline(always)]
    fn process(&mut self, frame: usize, block: &mut Block) {
        self.predelay.write_block(frame, block);
        self.predelay.read_run(frame, self.predelay_frames, &mut block.0);
        for allpass in &mut self.allpasses {
            allpass.process(block);
        }
    }
}

pub(super) struct Tank {
    sides: [Side; 2],
    network: Network,
    ringing: Ringing,
    frame: usize,
    sample_rate: u32,
}

fn frames(ms: f64, sample_rate: u32) -> usize {
    seconds_to_frames(ms / 1000.0, sample_rate) as usize
}

impl Tank {
    /// The parameters that its node must start with.
    pub fn params([decay_s, damping, bass_ratio, modulation]: [f32; 4]) -> [Param; 4] {
        [
            Param::new("decay_s", decay_s, 0.1..=100.0),
            Param::new("damping", damping, 0.0..=0.8),
            Param::new("bass_ratio", bass_ratio, 0.5..=2.0),
            Param::new("modulation", modulation, 0.0..=1.0),
        ]
    }

    /// About how much memory one takes.
    pub fn bytes(size: f32, predelay_ms: f32, sample_rate: u32) -> usize {
        let lines: usize = line_lengths(size, sample_rate).into_iter().map(Ring::bytes).sum();
        lines + 2 * Ring::bytes(frames(predelay_ms.into(), sample_rate))
    }

    /// Each speaker's gain, for the power of one channel in any layout.
    pub fn share(layout: Layout) -> f32 {
        let speakers = layout.channels() - usize::from(layout.lfe().is_some());
        (1.0 / speakers as f32).sqrt()
    }

    pub fn new(size: f32, predelay_ms: f32, sample_rate: u32) -> Self {
        let network = Network::new(size, sample_rate);
        let predelay = frames(predelay_ms.into(), sample_rate);
        let side = |times: [f64; 4]| Side {
            predelay_frames: predelay,
            predelay: Ring::new(predelay),
            allpasses: times.map(|ms| Allpass { memory: vec![0.0; frames(ms, sample_rate).max(1) + BLOCK_FRAMES] }),
        };
        let ringing = Ringing::new(predelay + network.longest_line());
        Self { sides: DIFFUSER_MS.map(side), ringing, network, frame: 0, sample_rate }
    }

    /// Empties it, and changes to a size and a predelay no larger than those that it was made with.
    pub fn resize(&mut self, size: f32, predelay_ms: f32) {
        for side in &mut self.sides {
            side.predelay_frames = frames(predelay_ms.into(), self.sample_rate);
        }
        self.network.resize(size);
        self.clear_sides();
    }

    #[inline(always)]
    pub fn render<S: Simd>(&mut self, simd: S, mut sides: [Block; 2], io: &mut Io<'_>, layout: Layout, gain: Ramp) {
        let input_peak = sides[0].peak().max(sides[1].peak());
        for (side, block) in self.sides.iter_mut().zip(&mut sides) {
            side.process(self.frame, block);
        }
        let decay = Decay { seconds: io.param(0).end, damping: io.param(1).end, bass_ratio: io.param(2).end };
        self.ringing.note(self.network.circulate(simd, self.frame, &sides, decay, io.param(3)).max(input_peak));
        self.frame = self.frame.wrapping_add(BLOCK_FRAMES);
        for (channel, output) in io.output(0).iter_mut().enumerate() {
            if layout.lfe() != Some(channel) {
                output.add_scaled(&self.network.mixes[(channel + 1) % LINES], gain);
            }
        }
    }

    pub fn tail(&self) -> Tail {
        self.ringing.tail()
    }

    pub fn clear(&mut self) {
        self.network.clear();
        self.clear_sides();
    }

    /// Goes back to how it was made, apart from its size and its predelay.
    pub fn reset(&mut self) {
        self.clear();
        self.network.forget_decay();
        self.ringing.clear();
        self.frame = 0;
    }

    fn clear_sides(&mut self) {
        for side in &mut self.sides {
            side.predelay.clear();
            for allpass in &mut side.allpasses {
                allpass.memory.fill(0.0);
            }
        }
    }
}
