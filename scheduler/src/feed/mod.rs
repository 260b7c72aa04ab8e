//! Samples that reach a voice while it plays: from a file that is being decoded, or pushed live.

mod tap;

use std::ops::Range;
use std::sync::Arc;

use rtrb::{Consumer, Producer, RingBuffer};
use tonegraph_graph::{BLOCK_FRAMES, Playhead};

pub(crate) use self::tap::{FeedTap, FeedTapReader};

/// A file may take this many blocks to deliver its first samples before that counts as starving.
const PATIENCE_BLOCKS: u32 = 100;
/// The most that drift correction bends the pitch: 9 cents.
const MAX_CORRECTION: f32 = 0.005;
/// How quickly the average fill follows the fill, per block. It evens out about a second of jitter.
const AVERAGING: f32 = 0.003;

/// A file that is decoded as it plays.
pub trait Stream: Send + Sync {
    /// Its length.
    fn frames(&self) -> usize;

    /// Its loop points, or all of it.
    fn loop_frames(&self) -> Range<usize>;

    /// The memory that it and its open feeds hold.
    fn bytes(&self) -> usize;

    /// What it counts for against the budget of decoded clips.
    fn budgeted_bytes(&self) -> usize {
        0
    }

    /// Starts decoding from a frame.
    fn open(self: Arc<Self>, start: usize, repeat: Option<Range<usize>>) -> Feed;
}

/// The writing end of a [`Feed`]. Dropping it tells the voice that nothing more will come.
#[derive(Debug)]
pub struct FeedWriter {
    ring: Producer<f32>,
    channels: usize,
}

impl FeedWriter {
    pub(crate) fn channels(&self) -> usize {
        self.channels
    }

    /// How many frames would fit now.
    pub fn room(&self) -> usize {
        self.ring.slots() / self.channels
    }

    /// Appends up to [`room`](Self::room) frames, asking `sample` for each frame and channel. Returns how many fitted.
    pub fn write(&mut self, frames: usize, sample: impl Fn(usize, usize) -> f32) -> usize {
        let frames = frames.min(self.room());
        let channels = self.channels;
        let Ok(mut chunk) = self.ring.write_chunk(frames * channels) else { return 0 };
        let (first, second) = chunk.as_mut_slices();
        for (first_frame, part) in [(first.len() / channels, second), (0, first)] {
            for channel in 0..channels {
                for (frame, samples) in (first_frame..).zip(part.chunks_exact_mut(channels)) {
                    let sample = sample(frame, channel);
                    samples[channel] = if sample.is_finite() { sample } else { 0.0 };
                }
            }
        }
        chunk.commit_all();
        frames
    }

    /// Whether the voice has gone.
    pub fn is_abandoned(&self) -> bool {
        self.ring.is_abandoned()
    }
}

/// A voice's supply of frames, in the order in which they are heard, with any loop unrolled.
///
/// It must begin [`HISTORY`](Self::HISTORY) frames ahead of the first to be played, which resampling looks back on.
#[derive(Debug)]
pub struct Feed {
    ring: Consumer<f32>,
    channels: usize,
    /// The frames of the ring that the voice has been shown, and whether those are the last.
    visible: usize,
    is_complete: bool,
    tap: Option<FeedTap>,
    /// The first frame to be played, counted with any loop unrolled.
    pub(crate) first_frame: i64,
    /// Frames that have been played, or have passed unheard, and are still to be taken from the ring. It is negative
    /// while the playhead is ahead of the first frame.
    owed: i64,
    /// How many of those are left in the ring, for a time stretch to look back on.
    kept: usize,
    flow: Flow,
    jitter: Option<Jitter>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Flow {
    /// It has waited this many blocks for its first samples.
    Priming(u32),
    Flowing,
    Starved,
    /// A live feed has fallen far behind, and is fading out to catch up.
    Swamped,
}

/// How much a live feed keeps in hand, in frames above what is needed to fade out.
#[derive(Debug)]
pub(crate) struct Jitter {
    pub target: usize,
    pub most: usize,
    average: f32,
}

/// What a voice must do about its feed in this block.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Verdict {
    CarryOn,
    /// There is nothing to play yet.
    Wait,
    FadeIn,
    FadeOut {
        is_starved: bool,
    },
    End,
    /// A file's feed has ended short of the playhead's way, and is about to run out.
    Fail,
}

impl Feed {
    /// The frames that are kept behind the playhead.
    pub const HISTORY: usize = Playhead::MAX_REACH;
    /// The most samples of one channel that a block can need.
    pub(crate) const WINDOW: usize = 2 * Self::HISTORY + (BLOCK_FRAMES + 2) * Playhead::MAX_SPEED as usize;

    /// A feed from a file. When it runs dry the voice keeps time in silence, so that stems stay together.
    pub fn of_file(channels: usize, frames: usize) -> (FeedWriter, Self) {
        let (writer, ring) = RingBuffer::new(channels * frames);
        (
            FeedWriter { ring: writer, channels },
            Self {
                ring,
                channels,
                visible: 0,
                is_complete: false,
                tap: None,
                first_frame: 0,
                owed: 0,
                kept: 0,
                flow: Flow::Priming(0),
                jitter: None,
            },
        )
    }

    /// A live feed, which needs no history. It keeps `latency_frames` in hand, by playing a little faster or slower.
    pub fn live(channels: usize, sample_rate: u32, latency_frames: usize) -> (FeedWriter, Self) {
        let most = 2 * latency_frames + sample_rate as usize / 2;
        let (mut writer, mut feed) = Self::of_file(channels, Self::HISTORY + 2 * most);
        writer.write(Self::HISTORY, |_, _| 0.0);
        feed.set_jitter(latency_frames, most);
        (writer, feed)
    }

    pub(crate) fn channels(&self) -> usize {
        self.channels
    }

    pub(crate) fn capacity_frames(&self) -> usize {
        self.ring.buffer().capacity() / self.channels
    }

    pub(crate) fn jitter(&self) -> Option<&Jitter> {
        self.jitter.as_ref()
    }

    /// Makes it a live feed.
    pub(crate) fn set_jitter(&mut self, target: usize, most: usize) {
        self.jitter = Some(Jitter { target, most, average: target as f32 });
    }

    pub(crate) fn set_tap(&mut self, tap: FeedTap) {
        self.tap = Some(tap);
    }

    /// Lines it up with a playhead that starts on this frame, counted with any loop unrolled.
    pub(crate) fn start_from(&mut self, frame: i64) {
        self.owed = frame.saturating_sub(self.first_frame).clamp(i64::MIN / 2, i64::MAX / 2);
    }

    pub(crate) fn is_live(&self) -> bool {
        self.jitter.is_some()
    }

    /// The frames from the playhead on, and whether those are all that there will be.
    fn stock(&mut self) -> (usize, bool) {
        let arrived = (self.ring.is_abandoned(), self.ring.slots() / self.channels);
        (self.is_complete, self.visible) = match &mut self.tap {
            Some(tap) => tap.admit(&mut self.ring, self.channels, (self.is_complete, self.visible), arrived),
            None => arrived,
        };
        let settled = (self.owed - self.kept as i64).clamp(0, self.visible as i64) as usize;
        if let Ok(played) = self.ring.read_chunk(settled * self.channels) {
            played.commit_all();
        }
        self.owed -= settled as i64;
        self.visible -= settled;
        let stock = self.visible as i64 - Self::HISTORY as i64 - self.owed;
        (stock.max(0) as usize, self.is_complete)
    }

    /// What it takes to play on through a fade of `fade_blocks`.
    fn reserve(playhead: &Playhead, fade_blocks: u32) -> usize {
        playhead.reach() + playhead.frames_crossed((fade_blocks as usize + 1) * BLOCK_FRAMES)
    }

    pub(crate) fn is_primed(&mut self, playhead: &Playhead, fade_blocks: u32) -> bool {
        let (stock, is_complete) = self.stock();
        is_complete || stock >= Self::reserve(playhead, fade_blocks)
    }

    /// `is_silent` is whether the last fade out has ended.
    pub(crate) fn review(&mut self, playhead: &Playhead, fade_blocks: u32, is_silent: bool) -> Verdict {
        let (stock, is_complete) = self.stock();
        let reserve = Self::reserve(playhead, fade_blocks);
        let spare = stock.saturating_sub(reserve);
        let (enough, too_much) =
            self.jitter.as_ref().map_or((reserve, usize::MAX), |jitter| (jitter.target, jitter.most));
        let wanted =
            if playhead.is_looping() { usize::MAX } else { (playhead.end() as i64 - playhead.frame()).max(0) as usize };
        let (flow, verdict) = match self.flow {
            _ if !self.is_live() && is_complete && stock < reserve.min(wanted) => (self.flow, Verdict::Fail),
            _ if self.is_live() && is_complete && stock == 0 => (self.flow, Verdict::End),
            Flow::Priming(0) if !self.is_live() && (is_complete || stock >= reserve) => {
                (Flow::Flowing, Verdict::CarryOn)
            }
            Flow::Priming(_) | Flow::Starved if is_complete || spare >= enough.max(1) => {
                (Flow::Flowing, Verdict::FadeIn)
            }
            Flow::Priming(PATIENCE_BLOCKS) if !self.is_live() => (Flow::Starved, Verdict::FadeOut { is_starved: true }),
            Flow::Priming(blocks) => (Flow::Priming(blocks.saturating_add(1)), Verdict::Wait),
            Flow::Flowing if stock < reserve && !is_complete => (Flow::Starved, Verdict::FadeOut { is_starved: true }),
            Flow::Flowing if spare > too_much && !is_complete => {
                (Flow::Swamped, Verdict::FadeOut { is_starved: false })
            }
            Flow::Swamped if is_silent => {
                self.owed += spare.saturating_sub(enough) as i64;
                self.stock();
                (Flow::Flowing, Verdict::FadeIn)
            }
            flow => (flow, Verdict::CarryOn),
        };
        self.flow = flow;
        if let Some(jitter) = &mut self.jitter {
            let is_settled = flow == Flow::Flowing && verdict == Verdict::CarryOn && !is_complete;
            jitter.average = if is_settled {
                jitter.average + (spare as f32 - jitter.average) * AVERAGING
            } else {
                jitter.target as f32
            };
        }
        verdict
    }

    /// The factor on the pitch that brings a live feed back to its latency.
    pub(crate) fn correction(&self) -> f32 {
        let error = self.jitter.as_ref().map_or(0.0, |jitter| jitter.average / jitter.target.max(1) as f32 - 1.0);
        1.0 + (2.0 * MAX_CORRECTION * error).clamp(-MAX_CORRECTION, MAX_CORRECTION)
    }

    /// Has it keep up to this many more frames behind the playhead.
    pub(crate) fn keep(&mut self, frames: usize) {
        // A writer that has yet to finish needs room.
        self.kept = if self.is_complete { frames } else { frames.min(self.capacity_frames() / 3) };
    }

    /// Appends frames of one channel, from this many after the playhead's. What has yet to arrive is silence.
    pub(crate) fn append(&mut self, window: &mut Vec<f32>, channel: usize, from: i64, frames: usize) {
        let end = window.len() + frames;
        let first = self.owed + Self::HISTORY as i64 + from;
        window.resize(window.len() + (-first).clamp(0, frames as i64) as usize, 0.0);
        if let Ok(chunk) = self.ring.read_chunk(self.visible * self.channels) {
            let (older, newer) = chunk.as_slices();
            let skipped = first.clamp(0, self.visible as i64) as usize * self.channels + channel;
            // The ring holds whole frames, so each of its two parts does too.
            for part in [older.get(skipped..), newer.get(skipped.saturating_sub(older.len()).max(channel)..)] {
                let part = part.unwrap_or_default();
                let frames = part.len().div_ceil(self.channels).min(end - window.len());
                window.extend((0..frames).map(|frame| part[frame * self.channels]));
            }
        }
        window.resize(end, 0.0);
    }

    /// Adds all its channels to `sum`, from this many frames after the playhead's.
    pub(crate) fn add_channels(&mut self, from: i64, sum: &mut [f32]) {
        let first = self.owed + Self::HISTORY as i64 + from;
        let missing = (-first).clamp(0, sum.len() as i64) as usize;
        let Ok(chunk) = self.ring.read_chunk(self.visible * self.channels) else { return };
        let (older, newer) = chunk.as_slices();
        let mut samples = older.iter().chain(newer).skip(first.clamp(0, self.visible as i64) as usize * self.channels);
        for sum in &mut sum[missing..] {
            for sample in samples.by_ref().take(self.channels) {
                *sum += sample;
            }
        }
    }

    /// Notes that the playhead is about to move on by this many output frames.
    pub(crate) fn pass(&mut self, playhead: &Playhead, frames: usize) {
        self.owed += playhead.frames_crossed(frames) as i64;
    }
}
