//! EBU R 128 loudness. The render thread only copies the samples out.

use ebur128::{Channel, EbuR128, Mode};
use tonegraph_nodes::TapReader;

use crate::{Error, Layout};

/// The output's loudness, as EBU R 128 defines it. What has had no sound to measure is `-inf`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Loudness {
    /// Over the last 400 ms.
    pub momentary_lufs: f64,
    /// Over the last 3 s.
    pub short_term_lufs: f64,
    /// Over the whole measurement, leaving out its quiet parts.
    pub integrated_lufs: f64,
    /// The spread between its soft and loud parts.
    pub range_lu: f64,
    /// The highest peak, those between samples included.
    pub true_peak_db: f64,
    /// Frames that went unmeasured, because the control side was held up for seconds.
    pub missed_frames: u64,
}

pub(super) struct LoudnessMeter {
    tap: TapReader,
    analysis: EbuR128,
    samples: Vec<f32>,
    /// The node that feeds the tap.
    pub source: String,
}

impl LoudnessMeter {
    pub fn new(tap: TapReader, layout: Layout, rate: u32) -> Result<Self, Error> {
        let refused = |error: ebur128::Error| Error::Invalid(format!("loudness can't be measured: {error}"));
        // The histogram keeps the memory flat, however long it runs.
        let mode = Mode::I | Mode::LRA | Mode::TRUE_PEAK | Mode::HISTOGRAM;
        let mut analysis = EbuR128::new(layout.channels() as u32, rate, mode).map_err(refused)?;
        let weights: Vec<_> = (0..layout.channels()).map(|channel| weighting(layout, channel)).collect();
        analysis.set_channel_map(&weights).map_err(refused)?;
        Ok(Self { tap, analysis, samples: Vec::new(), source: String::new() })
    }

    pub fn catch_up(&mut self) {
        self.samples.clear();
        self.tap.read(&mut self.samples);
        // It fails only on a partial frame, and the tap sends whole blocks.
        let _ = self.analysis.add_frames_f32(&self.samples);
    }

    pub fn read(&mut self) -> Loudness {
        self.catch_up();
        let analysis = &self.analysis;
        let or_silence = |lufs: Result<f64, _>| lufs.unwrap_or(f64::NEG_INFINITY);
        let peak = (0..analysis.channels()).filter_map(|channel| analysis.true_peak(channel).ok()).fold(0.0, f64::max);
        Loudness {
            momentary_lufs: or_silence(analysis.loudness_momentary()),
            short_term_lufs: or_silence(analysis.loudness_shortterm()),
            integrated_lufs: or_silence(analysis.loudness_global()),
            range_lu: analysis.loudness_range().unwrap_or(0.0),
            true_peak_db: crate::custom::amplitude_to_db(peak as f32).into(),
            missed_frames: self.tap.dropped_frames(),
        }
    }
}

/// BS.1770 counts the speakers beside the listener for 1.5 dB more, and the LFE not at all.
pub(crate) fn weighting(layout: Layout, channel: usize) -> Channel {
    match (layout, channel) {
        _ if layout.lfe() == Some(channel) => Channel::Unused,
        (Layout::Quad, 2..) | (Layout::Surround50 | Layout::Surround51, 3..) => Channel::LeftSurround,
        (Layout::Surround61, 5..) | (Layout::Surround71, 6..) => Channel::LeftSurround,
        _ => Channel::Center,
    }
}
