//! Live PCM from another thread, such as a video's sound or voice chat.

use std::sync::{Arc, Mutex, PoisonError};

use tonegraph_graph::units::seconds_to_frames;
use tonegraph_graph::{Clip, Layout};
use tonegraph_scheduler::{Feed, FeedWriter};

use crate::error::SoundError;

/// Plays what a [`PushWriter`] is given. It can be played once, and finishes when the writer is dropped.
///
/// It waits until it has its latency in hand. If the two clocks drift it plays up to 0.5% faster or slower. If it runs
/// dry, or falls half a second behind, it fades out and starts again.
#[derive(Clone, Debug)]
pub struct PushSource {
    pub(crate) format: Clip,
    feed: Arc<Mutex<Option<Feed>>>,
}

/// The writing end of a [`PushSource`]. It never blocks or allocates.
#[derive(Debug)]
pub struct PushWriter {
    writer: FeedWriter,
    channels: usize,
}

impl PushSource {
    /// A source at any sample rate. `latency_ms`, from 10 to 5,000, should cover the packets' length and their jitter.
    pub fn new(sample_rate: u32, layout: Layout, latency_ms: f32) -> Result<(Self, PushWriter), SoundError> {
        let channels = layout.channels();
        let format = Clip::new(sample_rate, vec![Vec::new(); channels])
            .map_err(|error| SoundError::Invalid(error.to_string()))?;
        if !(10.0..=5000.0).contains(&latency_ms) {
            return Err(SoundError::Invalid(format!("`latency_ms` must be from 10 to 5000, not {latency_ms}")));
        }
        let (writer, feed) =
            Feed::live(channels, sample_rate, seconds_to_frames(f64::from(latency_ms) / 1000.0, sample_rate) as usize);
        Ok((
            Self { format: format.named("push source"), feed: Arc::new(Mutex::new(Some(feed))) },
            PushWriter { writer, channels },
        ))
    }

    pub(crate) fn take_feed(&self) -> Result<Feed, SoundError> {
        let feed = self.feed.lock().unwrap_or_else(PoisonError::into_inner).take();
        feed.ok_or_else(|| SoundError::Invalid("a push source can be played only once".into()))
    }
}

impl PushWriter {
    /// Appends interleaved frames, and returns how many frames fitted. NaN and infinity become silence.
    pub fn push(&mut self, samples: &[f32]) -> usize {
        self.writer.write(samples.len() / self.channels, |frame, channel| samples[frame * self.channels + channel])
    }

    /// Whether its play has ended, so that nothing will be heard any more.
    pub fn is_closed(&self) -> bool {
        self.writer.is_abandoned()
    }
}
