//! The node that turns an ambisonic bed into two ears.

use crate::fourier::Tile;
use fearless_simd::{Level, Simd, dispatch};
use serde::Serialize;
use tonegraph_graph::{BLOCK_FRAMES, Config, Io, Layout, Node, NodeError, Ports, Processor, Registry, Setup, Tail};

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
        let histories = vec![fir::History::new(taps); CHANNELS];
        let window = fir::spectra_for(taps);
        Ok(Box::new(DecoderProcessor { hrtf: self.hrtf.clone(), histories, window, level: level(setup.simd) }))
    }
}

struct DecoderProcessor {
    hrtf: Hrtf,
    histories: Vec<fir::History>,
    window: Box<[Tile]>,
    level: Level,
}

impl DecoderProcessor {
    #[inline(always)]
    fn decode<S: Simd>(&mut self, simd: S, io: &mut Io<'_>) {
        let mut middle = Tile::default();
        let mut side = Tile::default();
        let filters = self.hrtf.bed_filters().iter().zip(&mut self.histories);
        for (channel, (input, (filter, history))) in io.input(0).iter().zip(filters).enumerate() {
            history.slide(simd, input, &mut self.window);
            let sum = if is_lateral(channel) { &mut side } else { &mut middle };
            for (input, part) in self.window.iter().zip(filter) {
                sum.add_product(input, part);
            }
        }
        let middle = fir::output_of(simd, &middle);
        let side = fir::output_of(simd, &side);
        let [left, right] = io.output(0) else { return };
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
        for history in &mut self.histories {
            history.clear();
        }
    }
}
