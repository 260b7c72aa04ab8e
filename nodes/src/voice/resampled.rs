//! Gives a source that knows nothing of voices a voice's pitch and its first frame, by reading it as a clip is read.

use fearless_simd::{Level, dispatch};
use tonegraph_graph::Samples;
use tonegraph_graph::{BLOCK_FRAMES, Block, Io, IoParts, Playhead, Processor, Ramp, Setup, Tail, VoiceContext};

use crate::resample::{Kernels, Reader, Source};
use crate::simd::level;

const MAX_PITCH: f32 = 16.0;
/// It holds a block at that pitch, and the resampler's reach to both sides.
const RING_FRAMES: usize = 4096;

pub(super) struct Resampled {
    source: Box<dyn Processor>,
    /// One for each channel of each of its audio outputs.
    rings: Vec<Box<[f32]>>,
    blocks: Vec<Block>,
    /// The parameters and the control inputs, as the source last saw them.
    values: Vec<Ramp>,
    /// How many frames the source has made, and after how many it had ended.
    made: u64,
    end: Option<u64>,
    /// In the source's frames, in 32.32 fixed point.
    position: u128,
    reader: Reader,
    level: Level,
}

impl Resampled {
    pub fn new(source: Box<dyn Processor>, channels: usize, values: usize, kernels: Kernels, setup: &Setup) -> Self {
        Self {
            source,
            rings: vec![vec![0.0; RING_FRAMES].into(); channels],
            blocks: vec![Block::SILENT; channels],
            values: vec![Ramp::ZERO; values],
            made: 0,
            end: None,
            position: 0,
            reader: Reader::new(kernels),
            level: level(setup.simd),
        }
    }

    pub fn bytes(channels: usize) -> usize {
        channels * RING_FRAMES * size_of::<f32>() + Reader::BYTES
    }

    /// Has the source make a block. Only the first of those for one of the voice's gets the values frame by frame.
    fn pull(&mut self, io: &mut Io<'_>, is_first: bool) {
        let parts = &mut io.parts;
        let (params, controls) = self.values.split_at_mut(parts.params.len());
        let controls = &mut controls[..parts.controls.len()];
        for (seen, value) in params.iter_mut().zip(parts.params).chain(controls.iter_mut().zip(parts.controls)) {
            *seen = if self.made == 0 { *value } else { seen.then(value.end) };
        }
        let mut voice = VoiceContext::NONE;
        voice.start = parts.voice.start.filter(|_| self.made == 0);
        if let Some(start) = &mut voice.start {
            start.offset = 0;
            start.elapsed_frames *= f64::from(parts.voice.pitch.end / parts.voice.tempo);
        }
        self.blocks.fill(Block::SILENT);
        if self.end.is_none() {
            let parts = IoParts {
                mean_params: &[],
                frame: parts.frame,
                outputs: &mut self.blocks,
                output_ends: parts.output_ends,
                params,
                controls,
                details: if is_first { parts.details } else { &[] },
                wired_params: parts.wired_params,
                control_outputs: &mut *parts.control_outputs,
                control_frames: &mut *parts.control_frames,
                trigger_outputs: &mut *parts.trigger_outputs,
                engine: parts.engine,
                voice,
                ..IoParts::default()
            };
            self.source.process(&mut Io { parts });
        }
        for (ring, block) in self.rings.iter_mut().zip(&self.blocks) {
            ring[self.made as usize % RING_FRAMES..][..BLOCK_FRAMES].copy_from_slice(&block.0);
        }
        if matches!(self.source.tail(), Tail::Frames(frames) if self.made >= frames) {
            self.end.get_or_insert(self.made + BLOCK_FRAMES as u64);
        }
        self.made += BLOCK_FRAMES as u64;
    }
}

impl Processor for Resampled {
    fn process(&mut self, io: &mut Io<'_>) {
        let voice = io.voice();
        let silent_frames = voice.start.map_or(0, |start| start.offset);
        let mut start = Playhead::new(RING_FRAMES, Some(0..RING_FRAMES));
        start.set_pitch(voice.pitch.end.min(MAX_PITCH), 1, 1);
        start.move_to((self.position + ((RING_FRAMES as u128) << 32)).cast_signed());
        self.position += u128::from(start.step()) * (BLOCK_FRAMES - silent_frames) as u128;

        let lookahead = if start.is_copying() { 0 } else { start.ring_frames() + 1 };
        let made_before = self.made;
        while self.made < (self.position >> 32) as u64 + lookahead as u64 {
            self.pull(io, self.made == made_before);
        }
        for (output, ring) in io.parts.outputs.iter_mut().zip(&self.rings) {
            let mut playhead = start;
            let source = Source::whole(Samples::Float(ring));
            dispatch!(self.level, simd => self.reader.play(simd, source, &mut playhead, silent_frames, output));
        }
    }

    fn tail(&self) -> Tail {
        if self.end.is_some_and(|end| (self.position >> 32) as u64 >= end) { Tail::NONE } else { Tail::Endless }
    }

    fn reset(&mut self) {
        self.source.reset();
        for ring in &mut self.rings {
            ring.fill(0.0);
        }
        self.made = 0;
        self.end = None;
        self.position = 0;
    }
}
