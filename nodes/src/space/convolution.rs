//! Uniformly partitioned overlap-save convolution. A partition is one block, so it adds no latency.

use std::sync::{Arc, Mutex, PoisonError};

use fearless_simd::{Level, dispatch};
use microfft::Complex32;
use serde::{Deserialize, Serialize};
use tonegraph_graph::units::flush;
use tonegraph_graph::{
    BLOCK_FRAMES, Block, Clip, ClipLoader, ClipRef, Io, Layout, Node, NodeError, Param, Playhead, Ports, Processor,
    Ramp, Setup, Tail, Width,
};

use crate::resample::{Reader, Resampler};
use crate::simd::level;

const LONGEST_SECONDS: f64 = 30.0;

/// Convolves its input with an impulse response of up to 30 s. Its cost grows with the response's length.
///
/// A mono response serves every channel. One of four channels is true stereo: left to left, left to right, right to left
/// and right to right. Otherwise the input is mixed to the response's layout, and each channel has its own. A response
/// at another sample rate is resampled, and keeps its gain.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Convolution {
    response: ClipRef,
    #[serde(default)]
    gain_db: f32,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    per_channel: bool,
    #[serde(skip)]
    prepared: Arc<Prepared>,
}

/// For each channel, a spectrum for each block.
type Responses = Arc<[Vec<Spectrum>]>;

/// The responses as last prepared, so that all voices of a sound share them.
#[derive(Default)]
struct Prepared(Mutex<Option<(PreparedFor, Responses)>>);

#[derive(Clone, Copy, PartialEq)]
struct PreparedFor {
    sample_rate: u32,
    per_channel: bool,
}

impl std::fmt::Debug for Prepared {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Prepared").finish_non_exhaustive()
    }
}

impl Convolution {
    /// Convolves with `response`, as it is: nothing is normalised.
    pub fn new(response: &Clip) -> Self {
        Self { response: response.into(), gain_db: 0.0, per_channel: false, prepared: Arc::default() }
    }

    tonegraph_graph::setters! {
        /// The level.
        gain_db: f32,
        /// Whether a response of four channels is one for each of four speakers, and not true stereo.
        per_channel: bool,
    }

    fn responses(&self, channels: Vec<&[f32]>, clip_rate: u32, setup: &Setup) -> Responses {
        let wanted = PreparedFor { sample_rate: setup.sample_rate, per_channel: self.per_channel };
        let prepare = || (wanted, channels.into_iter().map(|samples| partition(samples, clip_rate, setup)).collect());
        let mut prepared = self.prepared.0.lock().unwrap_or_else(PoisonError::into_inner);
        prepared.take_if(|(made_for, _)| *made_for != wanted);
        prepared.get_or_insert_with(prepare).1.clone()
    }

    fn is_true_stereo(&self) -> bool {
        !self.per_channel && self.response.clip().is_ok_and(|clip| clip.file_channels() == 4)
    }

    fn fixed_layout(&self) -> Option<Layout> {
        if self.is_true_stereo() {
            return Some(Layout::Stereo);
        }
        self.response.clip().ok().map(Clip::layout).filter(|&layout| layout != Layout::Mono)
    }
}

impl Node for Convolution {
    fn kind(&self) -> &str {
        "convolution"
    }

    fn ports(&self) -> Ports {
        let width = self.fixed_layout().map_or(Width::Input, Width::Fixed);
        Ports::converter(width, width)
    }

    fn params(&self) -> Vec<Param> {
        vec![Param::gain("gain_db", self.gain_db)]
    }

    fn prepare(&self, setup: &Setup) -> Result<Box<dyn Processor>, NodeError> {
        let clip = self.response.clip()?;
        if clip.duration_s() > LONGEST_SECONDS {
            let seconds = clip.duration_s();
            return Err(format!("`response` lasts {seconds:.1} s, and the most is {LONGEST_SECONDS} s").into());
        }
        let channels = self.fixed_layout().unwrap_or(setup.layout).channels();
        let (samples, paths): (Vec<&[f32]>, Vec<Path>) = if self.is_true_stereo() {
            (0..4)
                .map(|index| (clip.file_channel(index), Path { from: index / 2, to: index % 2, response: index }))
                .unzip()
        } else {
            let responses = clip.layout().channels();
            let path = |channel: usize| Path { from: channel, to: channel, response: channel % responses };
            ((0..responses).map(|channel| clip.channel(channel)).collect(), (0..channels).map(path).collect())
        };
        let responses = self.responses(samples, clip.sample_rate(), setup);
        let history = History { last_input: Block::SILENT, spectra: vec![Spectrum::default(); responses[0].len()] };
        let histories = vec![history; channels];
        Ok(Box::new(Convolver { responses, paths, histories, newest: 0, level: level(setup.simd) }))
    }

    fn load(&mut self, clips: &dyn ClipLoader) -> Result<(), NodeError> {
        self.prepared = Arc::default();
        self.response.load(clips)
    }

    fn loaded_clips(&self) -> Vec<tonegraph_graph::Clip> {
        self.response.clip().into_iter().cloned().collect()
    }

    fn may_hide_state(&self) -> bool {
        false
    }

    fn memory_bytes(&self, setup: &Setup) -> usize {
        let Ok(clip) = self.response.clip() else { return 0 };
        let blocks =
            (clip.duration_s().min(LONGEST_SECONDS) * f64::from(setup.sample_rate)) as usize / BLOCK_FRAMES + 1;
        let inputs = self.fixed_layout().unwrap_or(setup.layout).channels();
        (clip.layout().channels() + inputs) * blocks * size_of::<Spectrum>()
    }
}

/// One channel of a response at the engine's rate, as a spectrum for each block. There is at least one.
fn partition(samples: &[f32], sample_rate: u32, setup: &Setup) -> Vec<Spectrum> {
    let mut reader = Reader::new(if sample_rate == setup.sample_rate { Resampler::Fast } else { Resampler::Best });
    let mut playhead = Playhead::new(samples.len(), None);
    let mut block = Block::SILENT;
    let mut spectra = Vec::new();
    playhead.set_pitch(1.0, sample_rate, setup.sample_rate);
    let gain = Ramp::steady(sample_rate as f32 / setup.sample_rate as f32);
    loop {
        let source = (samples, None);
        let end = dispatch!(level(setup.simd), simd => reader.play(simd, source, &mut playhead, 0, &mut block));
        block.scale(gain);
        spectra.push(Spectrum::of(&block, &Block::SILENT));
        if end.is_some() {
            return spectra;
        }
    }
}

/// The spectrum of two blocks. The first bin holds two real numbers: DC, and Nyquist in `imaginary`.
#[derive(Clone, Default)]
struct Spectrum {
    real: Block,
    imaginary: Block,
}

impl Spectrum {
    fn of(first: &Block, second: &Block) -> Self {
        let mut samples = [0.0; 2 * BLOCK_FRAMES];
        for (sample, &source) in samples.iter_mut().zip(first.iter().chain(second.iter())) {
            *sample = flush(source);
        }
        let bins = microfft::real::rfft_256(&mut samples);
        Self { real: Block(bins.map(|bin| bin.re)), imaginary: Block(bins.map(|bin| bin.im)) }
    }

    fn second_block(&self) -> Block {
        let mut bins = [Complex32::new(self.real[0], 0.0); 2 * BLOCK_FRAMES];
        bins[BLOCK_FRAMES].re = self.imaginary[0];
        for bin in 1..BLOCK_FRAMES {
            bins[bin] = Complex32::new(self.real[bin], self.imaginary[bin]);
            bins[2 * BLOCK_FRAMES - bin] = bins[bin].conj();
        }
        let samples = microfft::inverse::ifft_256(&mut bins);
        Block(std::array::from_fn(|frame| flush(samples[BLOCK_FRAMES + frame].re)))
    }
}

#[inline(always)]
fn sum_of_products(inputs: &[Spectrum], newest: usize, response: &[Spectrum]) -> Spectrum {
    let mut sum = Spectrum::default();
    let mut dc = 0.0;
    let mut nyquist = 0.0;
    for (a, b) in inputs[newest..].iter().chain(&inputs[..newest]).zip(response) {
        for bin in 0..BLOCK_FRAMES {
            sum.real[bin] += a.real[bin] * b.real[bin] - a.imaginary[bin] * b.imaginary[bin];
            sum.imaginary[bin] += a.real[bin] * b.imaginary[bin] + a.imaginary[bin] * b.real[bin];
        }
        dc += a.real[0] * b.real[0];
        nyquist += a.imaginary[0] * b.imaginary[0];
    }
    sum.real[0] = dc;
    sum.imaginary[0] = nyquist;
    sum
}

#[derive(Clone)]
struct History {
    last_input: Block,
    /// A ring that runs from newer to older.
    spectra: Vec<Spectrum>,
}

/// From an input channel, through one of the responses, to an output channel.
struct Path {
    from: usize,
    to: usize,
    response: usize,
}

struct Convolver {
    responses: Responses,
    paths: Vec<Path>,
    histories: Vec<History>,
    newest: usize,
    level: Level,
}

impl Processor for Convolver {
    fn process(&mut self, io: &mut Io<'_>) {
        self.newest = self.newest.checked_sub(1).unwrap_or(self.responses[0].len() - 1);
        for (input, history) in io.input(0).iter().zip(&mut self.histories) {
            history.spectra[self.newest] = Spectrum::of(&history.last_input, input);
            history.last_input = *input;
        }
        for &Path { from, to, response } in &self.paths {
            let inputs = &self.histories[from].spectra;
            let sum = dispatch!(self.level, _ => sum_of_products(inputs, self.newest, &self.responses[response]));
            io.output(0)[to].add_scaled(&sum.second_block(), Ramp::UNITY);
        }
        let gain = io.automation(0);
        for output in io.output(0) {
            gain.scale(output);
        }
    }

    fn tail(&self) -> Tail {
        Tail::Frames(((self.responses[0].len() + 1) * BLOCK_FRAMES) as u64)
    }

    fn reset(&mut self) {
        for history in &mut self.histories {
            history.last_input = Block::SILENT;
            history.spectra.fill(Spectrum::default());
        }
    }

    fn loudest_input(&self) -> f32 {
        super::LOUDEST_INPUT
    }
}
