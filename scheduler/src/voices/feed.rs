//! Samples that reach a voice while it plays: from a file that is being decoded, or pushed live.

use rtrb::{Consumer, Producer, RingBuffer};
use tonegraph_graph::{BLOCK_FRAMES, Playhead};

use crate::capture::{Witness, format};

/// A file may take this many blocks to deliver its first samples before that counts as starving.
const PATIENCE_BLOCKS: u32 = 100;
/// The most that drift correction bends the pitch: 9 cents.
const MAX_CORRECTION: f32 = 0.005;
/// How quickly the average fill follows the fill, per block. It evens out about a second of jitter.
const AVERAGING: f32 = 0.003;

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
        let (frames, channels, sample) = (frames.min(self.room()), self.channels, &sample);
        let samples = (0..frames).flat_map(|frame| (0..channels).map(move |channel| sample(frame, channel)));
        let finite = samples.map(|sample| if sample.is_finite() { sample } else { 0.0 });
        self.ring.write_chunk_uninit(frames * channels).map_or(0, |chunk| chunk.fill_from_iter(finite) / channels)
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
    witness: Option<Witness>,
    /// Frames that have been played, or have passed unheard, and are still to be taken from the ring.
    owed: usize,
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

/// In frames, above what is needed to fade out.
#[derive(Debug)]
struct Jitter {
    target: usize,
    most: usize,
    average: f32,
}

/// What a voice must do about its feed in this block.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Verdict {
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
    pub(super) const WINDOW: usize = 2 * Self::HISTORY + (BLOCK_FRAMES + 1) * Playhead::MAX_SPEED as usize;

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
                witness: None,
                owed: 0,
                flow: Flow::Priming(0),
                jitter: None,
            },
        )
    }

    /// A live feed, which needs no history. It keeps `latency_frames` in hand, by playing a little faster or slower.
    pub fn live(channels: usize, sample_rate: u32, latency_frames: usize) -> (FeedWriter, Self) {
        let most = 2 * latency_frames + sample_rate as usize / 2;
        let (mut writer, feed) = Self::of_file(channels, Self::HISTORY + 2 * most);
        writer.write(Self::HISTORY, |_, _| 0.0);
        (writer, Self { jitter: Some(Jitter { target: latency_frames, most, average: latency_frames as f32 }), ..feed })
    }

    pub(crate) fn stored_as(&self, number: u64) -> format::Feed {
        let buffer = |jitter: &Jitter| format::JitterBuffer { target_frames: jitter.target, most_frames: jitter.most };
        format::Feed {
            number,
            channels: self.channels,
            capacity_frames: self.ring.buffer().capacity() / self.channels,
            jitter_buffer: self.jitter.as_ref().map(buffer),
        }
    }

    /// An empty one.
    pub(crate) fn restored(stored: format::Feed) -> (FeedWriter, Self) {
        let (writer, feed) = Self::of_file(stored.channels, stored.capacity_frames);
        let jitter = stored.jitter_buffer.map(|buffer| Jitter {
            target: buffer.target_frames,
            most: buffer.most_frames,
            average: buffer.target_frames as f32,
        });
        (writer, Self { jitter, ..feed })
    }

    pub(crate) fn set_witness(&mut self, witness: Witness) {
        self.witness = Some(witness);
    }

    pub(crate) fn is_live(&self) -> bool {
        self.jitter.is_some()
    }

    /// The frames from the playhead on, and whether those are all that there will be.
    fn stock(&mut self) -> (usize, bool) {
        let arrived = (self.ring.is_abandoned(), self.ring.slots() / self.channels);
        (self.is_complete, self.visible) = match &mut self.witness {
            Some(witness) => witness.admit(&mut self.ring, self.channels, (self.is_complete, self.visible), arrived),
            None => arrived,
        };
        let settled = self.owed.min(self.visible);
        self.ring.read_chunk(settled * self.channels).into_iter().for_each(|chunk| chunk.commit_all());
        (self.owed, self.visible) = (self.owed - settled, self.visible - settled);
        (self.visible.saturating_sub(Self::HISTORY + self.owed), self.is_complete)
    }

    /// What it takes to play on through a fade of `fade_blocks`.
    fn reserve(playhead: &Playhead, fade_blocks: u32) -> usize {
        playhead.reach() + playhead.frames_crossed((fade_blocks as usize + 1) * BLOCK_FRAMES)
    }

    pub(super) fn is_primed(&mut self, playhead: &Playhead, fade_blocks: u32) -> bool {
        let (stock, is_complete) = self.stock();
        is_complete || stock >= Self::reserve(playhead, fade_blocks)
    }

    /// `is_silent` is whether the last fade out has ended.
    pub(super) fn review(&mut self, playhead: &Playhead, fade_blocks: u32, is_silent: bool) -> Verdict {
        let ((stock, is_complete), reserve) = (self.stock(), Self::reserve(playhead, fade_blocks));
        let spare = stock.saturating_sub(reserve);
        let (enough, too_much) =
            self.jitter.as_ref().map_or((reserve, usize::MAX), |jitter| (jitter.target, jitter.most));
        let wanted =
            if playhead.is_looping() { usize::MAX } else { playhead.end() - (playhead.position() >> 32) as usize };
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
                self.owed += spare.saturating_sub(enough);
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
    pub(super) fn correction(&self) -> f32 {
        let error = self.jitter.as_ref().map_or(0.0, |jitter| jitter.average / jitter.target.max(1) as f32 - 1.0);
        1.0 + (2.0 * MAX_CORRECTION * error).clamp(-MAX_CORRECTION, MAX_CORRECTION)
    }

    /// Copies what one channel needs for this block. What has yet to arrive is silence.
    pub(super) fn fill(&mut self, window: &mut Vec<f32>, channel: usize, playhead: &Playhead) {
        let length = 2 * playhead.reach() + playhead.frames_crossed(BLOCK_FRAMES) + 1;
        window.clear();
        if let Ok(chunk) = self.ring.read_chunk(self.visible * self.channels) {
            let ((first, second), skipped) = (chunk.as_slices(), self.owed + Self::HISTORY - playhead.reach());
            window.extend(
                first.iter().chain(second).skip(skipped * self.channels + channel).step_by(self.channels).take(length),
            );
        }
        window.resize(length, 0.0);
    }

    /// Notes that the playhead is about to move on by this many output frames.
    pub(super) fn pass(&mut self, playhead: &Playhead, frames: usize) {
        self.owed += playhead.frames_crossed(frames);
    }
}
