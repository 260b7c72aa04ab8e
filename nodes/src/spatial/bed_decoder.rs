//! The node that turns an ambisonic bed into two ears.

use fearless_simd::{Level, Simd, dispatch};
use serde::Serialize;
use tonegraph_graph::{
    BLOCK_FRAMES, Block, Config, Io, Layout, Node, NodeError, Ports, Processor, Registry, Setup, Tail,
};

use super::harmonics::{CHANNELS, is_lateral};
use super::{Hrtf, fir};
use crate::simd::level;

/// Decodes 16 channels of third-order ambisonics, in ACN order with N3D levels, for headphones.
#[derive(Clone, Debug, Serialize)]
pub struct BedDecoder {
    #[serde(skip)]
    hrtf: Hrtf,
}

impl BedDecoder {
    /// Its kind, which no registry has until it is given a head.
    pub const KIND: &str = "bed_decoder";

    /// Adds the kind, with this head's ears.
    pub fn register(hrtf: Hrtf, registry: &mut Registry) {
        registry.register_with(Self::KIND, move |_: Config| Self { hrtf: hrtf.clone() });
    }
}

impl Node for BedDecoder {
    fn kind(&self) -> &str {
        Self::KIND
    }

    fn ports(&self) -> Ports {
        Ports::converter(Layout::Discrete(CHANNELS as u8), Layout::Stereo)
    }

    fn prepare(&self, setup: &Setup) -> Result<Box<dyn Processor>, NodeError> {
        self.hrtf.check_rate(setup.sample_rate)?;
        let taps = self.hrtf.taps();
        let histories = vec![0.0; CHANNELS * taps];
        let window = vec![0.0; taps + BLOCK_FRAMES];
        Ok(Box::new(DecoderProcessor { hrtf: self.hrtf.clone(), histories, window, level: level(setup.simd) }))
    }
}

struct DecoderProcessor {
    hrtf: Hrtf,
    histories: Vec<f32>,
    window: Vec<f32>,
    level: Level,
}

impl DecoderProcessor {
    #[inline(always)]
    fn decode<S: Simd>(&mut self, simd: S, io: &mut Io<'_>) {
        let taps = self.hrtf.taps();
        let mut middle_and_side = [Block::SILENT; 2];
        let filters = self.hrtf.bed_filters().chunks(taps).zip(self.histories.chunks_mut(taps));
        for (channel, (input, (filter, history))) in io.input(0).iter().zip(filters).enumerate() {
            fir::slide(history, input, &mut self.window);
            fir::add_filtered(simd, filter, &self.window, &mut middle_and_side[usize::from(is_lateral(channel))]);
        }
        let ([middle, side], [left, right]) = (&middle_and_side, io.output(0)) else { return };
        for frame in 0..BLOCK_FRAMES {
            left[frame] = middle[frame] + side[frame];
            right[frame] = middle[frame] - side[frame];
        }
    }
}

impl Processor for DecoderProcessor {
    fn process(&mut self, io: &mut Io<'_>) {
        dispatch!(self.level, simd => self.decode(simd, io));
    }

    fn tail(&self) -> Tail {
        Tail::Frames(self.hrtf.taps() as u64)
    }

    fn reset(&mut self) {
        self.histories.fill(0.0);
    }
}
