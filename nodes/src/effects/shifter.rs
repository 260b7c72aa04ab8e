//! Changes the pitch of a sound as it arrives.
//!
//! A head reads the recent past faster or slower than that comes in. Before it catches up or falls far behind, it is
//! spliced to another place where the wave is the same, so a tone keeps its phase and its level.

use fearless_simd::{Level, dispatch};
use tonegraph_graph::Samples;
use tonegraph_graph::splice::{FADE_BLOCKS, Splice, SpliceSize};
use tonegraph_graph::{BLOCK_FRAMES, Block, Playhead, Ramp, Setup, Tail};

use crate::resample::{Reader, Resampler, Source};
use crate::simd::level;
use crate::space::Ringing;

/// It holds the longest delay, at two octaves up, and a pattern behind that.
const RING_FRAMES: usize = 16_384;
/// The resampler reads this far ahead of a head, at two octaves up.
const SHORTEST_DELAY: f64 = 48.0;
/// A head reads on for at least this many frames between splices.
const SHORTEST_RUN: f64 = 1024.0;
const FADE_FRAMES: f64 = (FADE_BLOCKS as usize * BLOCK_FRAMES) as f64;

#[derive(Clone, Copy, PartialEq)]
enum Head {
    /// The input as it is, for as long as nothing has been shifted.
    Direct,
    /// It reads this many frames behind the start of the block.
    Delayed(f64),
}

#[derive(Clone, Copy)]
struct Fade {
    old: Head,
    splice: Splice,
    blocks: u32,
}

pub(crate) struct Shifter {
    rings: Vec<Box<[f32]>>,
    /// Where the block under way starts in them.
    frame: usize,
    /// `None` until it has had input.
    head: Option<Head>,
    fade: Option<Fade>,
    splice_size: SpliceSize,
    ringing: Ringing,
    reader: Reader,
    level: Level,
}

impl Shifter {
    pub fn new(setup: &Setup) -> Self {
        Self {
            rings: vec![vec![0.0; RING_FRAMES].into(); setup.layout.channels()],
            frame: 0,
            head: None,
            fade: None,
            splice_size: SpliceSize::default(),
            ringing: Ringing::new(RING_FRAMES),
            reader: Reader::new(Resampler::Good),
            level: level(setup.simd),
        }
    }

    pub fn bytes(setup: &Setup) -> usize {
        RING_FRAMES * setup.layout.channels() * size_of::<f32>() + Reader::BYTES
    }

    /// Adds the shifted input to `outputs`. `ratio` is from a quarter to 4.
    pub fn process(&mut self, ratio: f32, inputs: &[Block], outputs: &mut [Block]) {
        for (ring, input) in self.rings.iter_mut().zip(inputs) {
            ring[self.frame..][..BLOCK_FRAMES].copy_from_slice(&input.0);
        }
        let head = self.choose_head(f64::from(ratio) - 1.0);
        let mut gain = Ramp::UNITY;
        if let Some(fade) = self.fade {
            let [old_gain, new_gain] = fade.splice.gains(fade.blocks);
            let old = self.read(fade.old, ratio, old_gain, inputs, outputs);
            self.fade = (fade.blocks + 1 < FADE_BLOCKS).then_some(Fade { old, blocks: fade.blocks + 1, ..fade });
            gain = new_gain;
        }
        self.head = Some(self.read(head, ratio, gain, inputs, outputs));
        self.frame = (self.frame + BLOCK_FRAMES) % RING_FRAMES;
        self.ringing.note(inputs.iter().map(Block::peak).fold(0.0, f32::max));
        if self.ringing.tail() == Tail::NONE {
            self.splice_size = SpliceSize::default();
            self.head = None;
            self.fade = None;
        }
    }

    /// Splices if it is time to. `gain` is how much nearer a head comes with each frame.
    fn choose_head(&mut self, gain: f64) -> Head {
        // A head that is catching up must last through the fade from it.
        let nearest = SHORTEST_DELAY + gain.max(0.0) * (FADE_FRAMES + BLOCK_FRAMES as f64);
        let landing = nearest + gain.max(0.0) * SHORTEST_RUN;
        let Some(head) = self.head else {
            return if gain == 0.0 { Head::Direct } else { Head::Delayed(landing) };
        };
        let can_stay = |size: SpliceSize| {
            let furthest = landing + size.search_frames() as f64 + (-gain).max(0.0) * SHORTEST_RUN + 1.0;
            matches!(head, Head::Delayed(delay) if (nearest..=furthest).contains(&delay))
        };
        if self.fade.is_some() || gain == 0.0 || can_stay(self.splice_size) {
            return head;
        }
        let mut latest = [0.0; SpliceSize::SOUND_FRAMES];
        self.sum_channels(latest.len(), &mut latest);
        self.splice_size = SpliceSize::for_sound(&latest);
        if can_stay(self.splice_size) { head } else { self.splice(head, landing) }
    }

    /// Begins a fade from `old` to a head that is at least `landing` frames behind, and returns that.
    fn splice(&mut self, old: Head, landing: f64) -> Head {
        let size = self.splice_size;
        let delay = match old {
            Head::Delayed(delay) => delay,
            Head::Direct => 0.0,
        };
        // What lies ahead of the old head may be yet to come, so what lies behind the two is compared.
        let oldest = landing.ceil() as usize + size.search_frames();
        let pattern = &mut [0.0; SpliceSize::LARGEST.pattern_frames()][..size.pattern_frames()];
        let window = &mut [0.0; SpliceSize::LARGEST.window_frames()][..size.window_frames()];
        self.sum_channels(delay as usize + size.pattern_frames(), pattern);
        self.sum_channels(oldest + size.pattern_frames(), window);
        let splice = Splice::find(pattern, window, size);
        self.fade = Some(Fade { old, splice, blocks: 0 });
        Head::Delayed(oldest as f64 - splice.lag + delay.fract())
    }

    fn sum_channels(&self, delay: usize, sum: &mut [f32]) {
        for ring in &self.rings {
            for (frame, sum) in sum.iter_mut().enumerate() {
                *sum += ring[(self.frame + frame).wrapping_sub(delay) % RING_FRAMES];
            }
        }
    }

    /// Adds a head's block to `outputs`, and returns where the head is for the next.
    fn read(&mut self, head: Head, ratio: f32, gain: Ramp, inputs: &[Block], outputs: &mut [Block]) -> Head {
        let Head::Delayed(delay) = head else {
            for (output, input) in outputs.iter_mut().zip(inputs) {
                output.add_scaled(input, gain);
            }
            return head;
        };
        // The ratio may have risen during a fade, and no head can pass the present.
        let ratio = f64::from(ratio).min(1.0 + (delay - SHORTEST_DELAY) / BLOCK_FRAMES as f64);
        let mut start = Playhead::new(RING_FRAMES, Some(0..RING_FRAMES));
        start.set_pitch(ratio as f32, 1, 1);
        start.move_to((((2 * RING_FRAMES + self.frame) as f64 - delay) * Playhead::ONE as f64) as i128);
        let mut block = Block::SILENT;
        for (output, ring) in outputs.iter_mut().zip(&self.rings) {
            let mut playhead = start;
            dispatch!(self.level, simd => self.reader.play(simd, Source::whole(Samples::Float(ring)), &mut playhead, 0, &mut block));
            output.add_scaled(&block, gain);
        }
        Head::Delayed(delay - (start.step() as f64 / Playhead::ONE as f64 - 1.0) * BLOCK_FRAMES as f64)
    }

    pub fn tail(&self) -> Tail {
        self.ringing.tail()
    }

    pub fn reset(&mut self) {
        for ring in &mut self.rings {
            ring.fill(0.0);
        }
        self.frame = 0;
        self.head = None;
        self.fade = None;
        self.splice_size = SpliceSize::default();
        self.ringing.clear();
    }
}
