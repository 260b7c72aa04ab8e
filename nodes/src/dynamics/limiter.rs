//! The look-ahead limiter.
//!
//! The gain that each frame needs is held, released, and then averaged over the look-ahead. Every term of that average
//! is low enough for the frame that is leaving the delay, so the average is too.

use std::collections::VecDeque;

use fearless_simd::{Level, dispatch};
use serde::{Deserialize, Serialize};
use tonegraph_graph::units::{db_to_amplitude, seconds_to_frames};
use tonegraph_graph::{BLOCK_FRAMES, Block, Io, Node, NodeError, Param, Ports, Processor, Ramp, Setup, Tail};

use super::smoothing;
use super::true_peak::TruePeak;
use crate::simd::level;

/// Longer than half a cycle of the lowest notes, which a gain that moved within a cycle would distort.
const HOLD_SECONDS: f64 = 0.02;
/// Gains are summed in fixed point, where a running sum never drifts.
const UNITY: u64 = 1 << 32;

/// Keeps every sample, and the true peaks between them, under a ceiling. Quieter sound passes to the bit, delayed by the look-ahead.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limiter {
    ceiling_db: f32,
    release_ms: f32,
    lookahead_ms: f32,
}

impl Default for Limiter {
    fn default() -> Self {
        Self::new(-1.0)
    }
}

impl Limiter {
    /// A limiter with this ceiling, in dBFS.
    pub fn new(ceiling_db: f32) -> Self {
        Self { ceiling_db, release_ms: 60.0, lookahead_ms: 2.0 }
    }

    tonegraph_graph::setters! {
        /// The time to undo 63% of a reduction.
        release_ms: f32,
        /// How early the gain starts to fall, from 0.1 to 50. This is the node's latency.
        lookahead_ms: f32,
    }
}

impl Node for Limiter {
    fn kind(&self) -> &str {
        "limiter"
    }

    fn ports(&self) -> Ports {
        Ports::effect()
    }

    fn params(&self) -> Vec<Param> {
        vec![
            Param::new("ceiling_db", self.ceiling_db, -60.0..=24.0),
            Param::new("release_ms", self.release_ms, 1.0..=10_000.0),
        ]
    }

    fn latency_frames(&self, sample_rate: u32) -> u32 {
        seconds_to_frames(f64::from(self.lookahead_ms.min(50.0)) / 1000.0, sample_rate) as u32
    }

    fn prepare(&self, setup: &Setup) -> Result<Box<dyn Processor>, NodeError> {
        crate::check_range("lookahead_ms", self.lookahead_ms, 0.1..=50.0)?;
        let lookahead = self.latency_frames(setup.sample_rate) as usize;
        let hold = lookahead as u64 + seconds_to_frames(HOLD_SECONDS, setup.sample_rate);
        // Finding true peaks takes up to a quarter of the look-ahead, and the gain falls over the rest.
        let true_peak = TruePeak::new(lookahead / 2);
        Ok(Box::new(LimiterProcessor {
            delays: vec![vec![0.0; lookahead + BLOCK_FRAMES]; setup.layout.channels()],
            gain: GainCurve::new(lookahead - true_peak.delay(), hold),
            true_peak,
            recent_peak: 0.0,
            sample_rate: setup.sample_rate as f32,
            ceiling: (f32::NAN, 0.0),
            level: level(setup.simd),
        }))
    }

    fn memory_bytes(&self, setup: &Setup) -> usize {
        let lookahead = self.latency_frames(setup.sample_rate) as usize;
        let hold = lookahead + seconds_to_frames(HOLD_SECONDS, setup.sample_rate) as usize;
        (lookahead + BLOCK_FRAMES) * setup.layout.channels() * size_of::<f32>() + 3 * hold * size_of::<u64>()
    }
}

struct GainCurve {
    frame: u64,
    hold: u64,
    /// The gains that may yet be the lowest of the hold, rising, each with the frame on which it lapses.
    lows: VecDeque<(u64, u64)>,
    released: u64,
    window: Vec<u64>,
    sum: u64,
}

impl GainCurve {
    fn new(lookahead: usize, hold: u64) -> Self {
        let lows = VecDeque::with_capacity(hold as usize + 2);
        let window = vec![UNITY; lookahead + 1];
        Self { frame: 0, hold, lows, released: UNITY, sum: UNITY * window.len() as u64, window }
    }

    fn reset(&mut self) {
        self.frame = 0;
        self.lows.clear();
        self.released = UNITY;
        self.window.fill(UNITY);
        self.sum = UNITY * self.window.len() as u64;
    }

    fn is_resting(&self) -> bool {
        self.sum == UNITY * self.window.len() as u64
    }

    fn next(&mut self, needed: f32, release: f32) -> f32 {
        self.frame += 1;
        if needed < 1.0 {
            let needed = (needed * UNITY as f32) as u64;
            self.lows.truncate(self.lows.partition_point(|&(gain, _)| gain < needed));
            self.lows.push_back((needed, self.frame + self.hold));
        }
        if self.lows.front().is_some_and(|&(_, last_frame)| last_frame < self.frame) {
            self.lows.pop_front();
        }
        // Aiming a little past unity gets there in a finite time.
        let rise = ((UNITY + UNITY / 1000 - self.released) as f32 * release) as u64;
        self.released = (self.released + rise.max(1)).min(self.lows.front().map_or(UNITY, |&(gain, _)| gain));
        let length = self.window.len() as u64;
        let oldest = (self.frame % self.window.len() as u64) as usize;
        self.sum = self.sum + self.released - std::mem::replace(&mut self.window[oldest], self.released);
        (self.sum as f64 / (UNITY * length) as f64) as f32
    }
}

struct LimiterProcessor {
    delays: Vec<Vec<f32>>,
    gain: GainCurve,
    true_peak: TruePeak,
    /// The last block's largest sample.
    recent_peak: f32,
    sample_rate: f32,
    /// In decibels and as an amplitude.
    ceiling: (f32, f32),
    level: Level,
}

impl LimiterProcessor {
    #[inline(always)]
    fn is_clear_of_ceiling(&self, peak: f32) -> bool {
        peak.max(self.recent_peak) * self.true_peak.most_gain() <= self.ceiling.1
    }

    #[inline(always)]
    fn delay(&mut self, inputs: &[Block], outputs: &mut [Block]) {
        for ((input, output), delay) in inputs.iter().zip(outputs).zip(&mut self.delays) {
            let lookahead = delay.len() - BLOCK_FRAMES;
            if let Some(passed) = BLOCK_FRAMES.checked_sub(lookahead) {
                output[..lookahead].copy_from_slice(&delay[..lookahead]);
                output[lookahead..].copy_from_slice(&input[..passed]);
                delay[..lookahead].copy_from_slice(&input[passed..]);
                continue;
            }
            delay[lookahead..].copy_from_slice(&input.0);
            output.copy_from_slice(&delay[..BLOCK_FRAMES]);
            delay.copy_within(BLOCK_FRAMES.., 0);
        }
    }

    /// Each frame's true peak, unless the samples are too small for any to reach the ceiling.
    #[inline(always)]
    fn find_peaks(&mut self, inputs: &[Block]) -> Option<Block> {
        let mut peak = 0.0f32;
        for channel in inputs {
            peak = peak.max(channel.peak());
        }
        let is_clear = self.is_clear_of_ceiling(peak);
        self.recent_peak = peak;
        if is_clear {
            return None;
        }
        let mut peaks = Block::SILENT;
        for (input, delay) in inputs.iter().zip(&self.delays) {
            self.true_peak.raise(&delay[..delay.len() - BLOCK_FRAMES], input, &mut peaks);
        }
        Some(peaks)
    }

    #[inline(always)]
    fn limit(&mut self, io: &mut Io<'_>) {
        let old_ceiling = self.ceiling.1;
        let inputs = io.input(0);
        if self.ceiling.0 != io.param(0).end {
            self.ceiling = (io.param(0).end, db_to_amplitude(io.param(0).end));
        }
        let peaks = self.find_peaks(inputs).filter(|peaks| peaks.peak() > self.ceiling.1);
        self.delay(inputs, io.output(0));
        let ceiling = self.ceiling.1;
        if peaks.is_none() && self.gain.is_resting() {
            return;
        }
        let release = smoothing(io.param(1).end, 1, self.sample_rate);
        let gains = Block(peaks.unwrap_or_default().map(|peak| self.gain.next(ceiling / peak.max(ceiling), release)));
        // The clamp takes out rounding, no more: what is in the delay was measured against the old ceiling.
        let limit = ceiling.max(old_ceiling);
        for output in io.output(0) {
            output.0 = std::array::from_fn(|frame| (output[frame] * gains[frame]).clamp(-limit, limit));
        }
    }
}

impl Processor for LimiterProcessor {
    fn process(&mut self, io: &mut Io<'_>) {
        dispatch!(self.level, _ => self.limit(io));
    }

    fn can_only_delay(&self) -> bool {
        true
    }

    fn only_delay(&mut self, params: &[Ramp], inputs: &[Block], peak: f32, outputs: &mut [Block]) -> bool {
        let is_idle = self.ceiling.0 == params[0].end
            && peak.is_finite()
            && self.is_clear_of_ceiling(peak)
            && self.gain.is_resting();
        if is_idle {
            self.recent_peak = peak;
            self.delay(inputs, outputs);
        }
        is_idle
    }

    fn tail(&self) -> Tail {
        if self.gain.is_resting() {
            Tail::Frames((self.delays[0].len() - BLOCK_FRAMES + 1) as u64)
        } else {
            Tail::Endless
        }
    }

    fn reset(&mut self) {
        for delay in &mut self.delays {
            delay.fill(0.0);
        }
        self.gain.reset();
        self.recent_peak = 0.0;
        self.ceiling = (f32::NAN, 0.0);
    }

    fn loudest_input(&self) -> f32 {
        f32::INFINITY
    }
}
