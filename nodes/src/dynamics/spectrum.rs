//! The spectrum analyser.

use std::f32::consts::TAU;
use std::ops::Range;

use serde::{Deserialize, Serialize};
use tonegraph_graph::units::flush;
use tonegraph_graph::{BLOCK_FRAMES, Io, Node, NodeError, Ports, Processor, Setup, Tail};

const WINDOW_FRAMES: usize = 4096;
const BINS: usize = WINDOW_FRAMES / 2;
const HOP_FRAMES: usize = 8 * BLOCK_FRAMES;
const MOST_BANDS: u32 = 512;
/// The mean square of a Hann window.
const WINDOW_POWER: f32 = 0.375;

/// Measures its input in bands of equal musical width, and passes the input on untouched.
///
/// `Engine::values` has a level for each band, lowest first, over the last 4,096 frames. It is the amplitude of a sine with
/// the band's power in all channels together.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Spectrum {
    bands: u32,
    low_hz: f32,
    high_hz: f32,
}

impl Default for Spectrum {
    fn default() -> Self {
        Self::new(32)
    }
}

impl Spectrum {
    /// This many bands, up to 512, from 40 Hz to 20 kHz.
    pub fn new(bands: u32) -> Self {
        Self { bands, low_hz: 40.0, high_hz: 20_000.0 }
    }

    tonegraph_graph::setters! {
        /// Where the first band starts.
        low_hz: f32,
        /// Where the last band ends.
        high_hz: f32,
    }

    /// The frequencies of one band.
    pub fn band_hz(&self, band: usize) -> Range<f32> {
        let edge = |edge: usize| self.low_hz * libm::powf(self.high_hz / self.low_hz, edge as f32 / self.bands as f32);
        edge(band)..edge(band + 1)
    }
}

impl Node for Spectrum {
    fn kind(&self) -> &str {
        "spectrum"
    }

    fn ports(&self) -> Ports {
        Ports::effect()
    }

    fn published_values(&self) -> usize {
        self.bands.min(MOST_BANDS) as usize
    }

    fn prepare(&self, setup: &Setup) -> Result<Box<dyn Processor>, NodeError> {
        crate::check_range("bands", self.bands as f32, 1.0..=MOST_BANDS as f32)?;
        crate::check_range("low_hz", self.low_hz, 1.0..=1e6)?;
        crate::check_range("high_hz", self.high_hz, self.low_hz..=1e6)?;
        // A bin reaches half its width to either side of its frequency.
        let bin = |hz: f32| hz * WINDOW_FRAMES as f32 / setup.sample_rate as f32 + 0.5;
        let bands = (0..self.published_values()).map(|band| self.band_hz(band));
        let hann = |frame: usize| 0.5 - 0.5 * libm::cosf(TAU * frame as f32 / WINDOW_FRAMES as f32);
        Ok(Box::new(Analyser {
            bands: bands.map(|band| bin(band.start)..bin(band.end)).collect(),
            levels: vec![0.0; self.published_values()],
            window: (0..WINDOW_FRAMES).map(hann).collect(),
            rings: vec![vec![0.0; WINDOW_FRAMES]; setup.layout.channels()],
            frame: 0,
            samples: Box::new([0.0; _]),
            powers: vec![0.0; BINS],
        }))
    }

    fn memory_bytes(&self, setup: &Setup) -> usize {
        (setup.layout.channels() + 3) * WINDOW_FRAMES * size_of::<f32>()
    }
}

struct Analyser {
    /// In bins, with fractions.
    bands: Vec<Range<f32>>,
    levels: Vec<f32>,
    window: Vec<f32>,
    rings: Vec<Vec<f32>>,
    /// Where the next block goes in the rings.
    frame: usize,
    samples: Box<[f32; WINDOW_FRAMES]>,
    powers: Vec<f32>,
}

impl Analyser {
    fn analyse(&mut self) {
        self.powers.fill(0.0);
        for ring in &self.rings {
            let oldest_first = ring[self.frame..].iter().chain(&ring[..self.frame]);
            for ((windowed, sample), weight) in self.samples.iter_mut().zip(oldest_first).zip(&self.window) {
                *windowed = flush(sample * weight);
            }
            let bins = microfft::real::rfft_4096(&mut self.samples);
            // The first holds DC and the Nyquist frequency, which are in no band.
            for (power, bin) in self.powers.iter_mut().zip(bins.iter()).skip(1) {
                *power += bin.norm_sqr();
            }
        }
        for (level, band) in self.levels.iter_mut().zip(&self.bands) {
            let share = |bin: usize| band.end.min((bin + 1) as f32) - band.start.max(bin as f32);
            let bins = band.start as usize..(band.end.ceil() as usize).min(BINS);
            let power: f32 = bins.map(|bin| self.powers[bin] * share(bin)).sum();
            *level = (power.abs() / WINDOW_POWER).sqrt() / BINS as f32;
        }
    }
}

impl Processor for Analyser {
    fn process(&mut self, io: &mut Io<'_>) {
        io.pass_through();
        for (ring, input) in self.rings.iter_mut().zip(io.input(0)) {
            ring[self.frame..][..BLOCK_FRAMES].copy_from_slice(&input.0);
        }
        self.frame = (self.frame + BLOCK_FRAMES) % WINDOW_FRAMES;
        if self.frame.is_multiple_of(HOP_FRAMES) {
            self.analyse();
            io.publish(&self.levels);
        }
    }

    fn tail(&self) -> Tail {
        Tail::Frames((WINDOW_FRAMES + HOP_FRAMES) as u64)
    }

    fn reset(&mut self) {
        for ring in &mut self.rings {
            ring.fill(0.0);
        }
        self.frame = 0;
    }
}
