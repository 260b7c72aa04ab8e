//! Convolution in stages whose partitions grow, so that it adds no latency and a long response costs little more.

mod convolver;
mod stage;

use std::sync::{Arc, Mutex, PoisonError};

use fearless_simd::dispatch;

use serde::{Deserialize, Serialize};
use tonegraph_graph::{
    BLOCK_FRAMES, Block, Clip, ClipLoader, ClipRef, Layout, Node, NodeError, Param, Playhead, Ports, Processor, Ramp,
    Samples, Setup, Width,
};

use crate::resample::{Reader, Resampler, Source};
use crate::simd::level;
use convolver::Convolver;
use stage::{Path, Spectra, Stage};

const LONGEST_SECONDS: f64 = 30.0;

/// Convolves its input with an impulse response of up to 30 s.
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

#[derive(Clone)]
struct Responses {
    stages: Vec<Arc<Spectra>>,
    blocks: usize,
}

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

    fn responses(&self, channels: Vec<Samples<'_>>, clip_rate: u32, setup: &Setup) -> Responses {
        let wanted = PreparedFor { sample_rate: setup.sample_rate, per_channel: self.per_channel };
        let prepare = || {
            let responses: Vec<_> =
                channels.into_iter().map(|samples| at_engine_rate(samples, clip_rate, setup)).collect();
            let stages = dispatch!(level(setup.simd), _ => Spectra::of_stages(&responses));
            (wanted, Responses { stages, blocks: responses[0].len() })
        };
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
        let (samples, paths): (Vec<Samples<'_>>, Vec<Path>) = if self.is_true_stereo() {
            (0..4)
                .map(|index| (clip.file_samples(index), Path { from: index / 2, to: index % 2, response: index }))
                .unzip()
        } else {
            let responses = clip.layout().channels();
            let path = |channel: usize| Path { from: channel, to: channel, response: channel % responses };
            ((0..responses).map(|channel| clip.samples(channel)).collect(), (0..channels).map(path).collect())
        };
        let responses = self.responses(samples, clip.sample_rate(), setup);
        let stages = responses.stages.into_iter().map(|spectra| Stage::new(spectra, &paths, channels)).collect();
        Ok(Box::new(Convolver::new(stages, responses.blocks, level(setup.simd))))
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
        stage::bytes(blocks, clip.layout().channels(), inputs)
    }
}

/// One channel of a response at the engine's rate. It has at least one block.
fn at_engine_rate(samples: Samples<'_>, sample_rate: u32, setup: &Setup) -> Vec<Block> {
    let mut reader = Reader::new(if sample_rate == setup.sample_rate { Resampler::Fast } else { Resampler::Best });
    let mut playhead = Playhead::new(samples.frames(), None);
    playhead.set_pitch(1.0, sample_rate, setup.sample_rate);
    let gain = Ramp::steady(sample_rate as f32 / setup.sample_rate as f32);
    let mut blocks = Vec::new();
    loop {
        let mut block = Block::SILENT;
        let source = Source::whole(samples);
        let end = dispatch!(level(setup.simd), simd => reader.play(simd, source, &mut playhead, 0, &mut block));
        block.scale(gain);
        blocks.push(block);
        if end.is_some() {
            return blocks;
        }
    }
}
