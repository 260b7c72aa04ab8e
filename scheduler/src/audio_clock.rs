//! Which frame is leaving the speakers, by the timestamps of the device.

use std::sync::atomic::{AtomicI64, AtomicU32, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use tonegraph_graph::BLOCK_FRAMES;

/// A timestamp that is further than this from the estimate means a dropout, a stall or another device.
const LARGEST_JITTER_S: f64 = 0.04;
/// Timestamps are averaged over this time. Two clocks that differ by 100 parts in a million then stay within 0.1 ms.
const AVERAGING_S: f64 = 1.0;
const UNKNOWN: i64 = i64::MIN;

#[derive(Debug)]
struct Shared {
    sample_rate: f64,
    blocks_rendered: Arc<AtomicU64>,
    /// The first timestamp.
    epoch: OnceLock<Instant>,
    /// When the output's frame 0 would have been heard at the present pace, in nanoseconds from `epoch`.
    origin_ns: AtomicI64,
    latency_frames: AtomicU32,
    latest_heard: AtomicU64,
}

/// Relates the engine's frames to the wall clock, for a picture that must keep time with the sound.
///
/// It is `Clone + Send + Sync`, and takes no lock. Its frames are those of events and of `Play::at_frame`.
#[derive(Clone, Debug)]
pub struct AudioClock(Arc<Shared>);

impl AudioClock {
    pub(crate) fn new(sample_rate: u32, blocks_rendered: Arc<AtomicU64>) -> Self {
        Self(Arc::new(Shared {
            sample_rate: sample_rate.into(),
            blocks_rendered,
            epoch: OnceLock::new(),
            origin_ns: AtomicI64::new(UNKNOWN),
            latency_frames: AtomicU32::new(0),
            latest_heard: AtomicU64::new(0),
        }))
    }

    /// The frame that is leaving the speakers now. It moves smoothly, never goes back, and stands while the engine does.
    ///
    /// Until a device has given a timestamp, as offline, it goes by what has been rendered.
    pub fn heard_frame(&self) -> u64 {
        let rendered = self.0.blocks_rendered.load(Relaxed) * BLOCK_FRAMES as u64;
        let latest = rendered.saturating_sub(self.0.latency_frames.load(Relaxed).into());
        // Some targets have no wall clock, and no timestamps either.
        let by_device = self.0.epoch.get().and_then(|_| self.frame_at(Instant::now()));
        let frame = by_device.map_or(latest, |frame| frame.min(latest));
        self.0.latest_heard.fetch_max(frame, Relaxed).max(frame)
    }

    /// The frame that is heard at an instant, such as that of a key press. It is `None` until a device has given a timestamp.
    pub fn frame_at(&self, instant: Instant) -> Option<u64> {
        let (epoch, origin_s) = self.origin()?;
        Some(((seconds_between(epoch, instant) - origin_s) * self.0.sample_rate).round() as u64)
    }

    /// When a frame is heard, or was. It is `None` until a device has given a timestamp.
    pub fn instant_of(&self, frame: u64) -> Option<Instant> {
        let (epoch, origin_s) = self.origin()?;
        let seconds = origin_s + frame as f64 / self.0.sample_rate;
        let distance = Duration::try_from_secs_f64(seconds.abs()).ok()?;
        if seconds < 0.0 { epoch.checked_sub(distance) } else { epoch.checked_add(distance) }
    }

    /// When the engine's frame 0 would have been heard, in seconds from an instant.
    fn origin(&self) -> Option<(Instant, f64)> {
        let origin_ns = Some(self.0.origin_ns.load(Relaxed)).filter(|&origin_ns| origin_ns != UNKNOWN)?;
        let latency_s = f64::from(self.0.latency_frames.load(Relaxed)) / self.0.sample_rate;
        Some((*self.0.epoch.get()?, origin_ns as f64 / 1e9 + latency_s))
    }

    /// Notes by how much the output chain delays the mix.
    #[doc(hidden)]
    pub fn set_latency(&self, frames: u32) {
        self.0.latency_frames.store(frames, Relaxed);
    }
}

fn seconds_between(from: Instant, to: Instant) -> f64 {
    to.saturating_duration_since(from).as_secs_f64() - from.saturating_duration_since(to).as_secs_f64()
}

/// The renderer's end, which averages the timestamps.
pub(crate) struct ClockWriter {
    clock: AudioClock,
    origin_s: f64,
    last_frame: u64,
    /// How many timestamps the estimate rests on.
    count: u32,
}

impl ClockWriter {
    pub fn new(clock: AudioClock) -> Self {
        Self { clock, origin_s: 0.0, last_frame: 0, count: 0 }
    }

    /// Notes when a frame of the output is heard.
    pub fn note(&mut self, frame: u64, heard_at: Instant) {
        let shared = &self.clock.0;
        // Nothing else sets it, so this never waits.
        let epoch = *shared.epoch.get_or_init(|| heard_at);
        let error_s = seconds_between(epoch, heard_at) - frame as f64 / shared.sample_rate - self.origin_s;
        self.count = if error_s.abs() > LARGEST_JITTER_S { 1 } else { self.count.saturating_add(1) };
        let elapsed_s = frame.saturating_sub(self.last_frame) as f64 / shared.sample_rate;
        let weight = (elapsed_s / AVERAGING_S).clamp(1.0 / f64::from(self.count), 1.0);
        self.origin_s += error_s * weight;
        self.last_frame = frame;
        shared.origin_ns.store((self.origin_s * 1e9) as i64, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Gives ten seconds of callbacks of 10 ms, each late by `error_s`, and returns how far off the clock is at the end.
    fn final_error_s(error_s: impl Fn(u64) -> f64, true_error_s: f64) -> f64 {
        let clock = AudioClock::new(48_000, Arc::default());
        let mut writer = ClockWriter::new(clock.clone());
        let start = Instant::now();
        for callback in 0..1000 {
            writer.note(
                480 * callback,
                start + Duration::from_secs_f64(1.0 + 0.01 * callback as f64 + error_s(callback)),
            );
        }
        assert_eq!(clock.frame_at(clock.instant_of(123_456).unwrap()), Some(123_456));
        (seconds_between(start, clock.instant_of(480_000).unwrap()) - 11.0 - true_error_s).abs()
    }

    #[test]
    fn jitter_of_five_milliseconds_is_averaged_out() {
        assert!(final_error_s(|callback| [0.005, -0.005][callback as usize % 2], 0.0) < 1e-4);
    }

    #[test]
    fn a_device_that_drifts_is_followed() {
        assert!(final_error_s(|callback| 1e-6 * callback as f64, 1e-3) < 1.1e-4);
    }

    #[test]
    fn a_stall_is_followed_at_once() {
        assert!(final_error_s(|callback| if callback == 999 { 0.5 } else { 0.0 }, 0.5) < 1e-6);
    }
}
