//! A fed voice's side of its feed: the fades around a shortage, and the change of feed at a seek.

use basedrop::Owned;
use tonegraph_graph::voice::{Head, Lane};
use tonegraph_graph::{BLOCK_FRAMES, Playhead};

use crate::feed::{Feed, Verdict};
use crate::tween::{Glide, Smoothed};

pub(super) struct FeedReader {
    pub feed: Owned<Feed>,
    /// The feed from where a seek is going.
    pub next: Option<Owned<Feed>>,
    /// A buffer for each channel, which its lane borrows. It has room for the two heads of a time stretch.
    windows: Vec<Vec<f32>>,
    level: Smoothed,
}

/// What a feed does to its voice.
#[derive(Clone, Copy)]
pub(super) struct FeedFactors {
    pub gain: f32,
    pub transport: f32,
    pub pitch: f32,
}

impl FeedFactors {
    pub const NONE: Self = Self { gain: 1.0, transport: 1.0, pitch: 1.0 };
}

impl FeedReader {
    /// Runs on the control side.
    pub fn new(feed: Owned<Feed>, channels: usize) -> Self {
        let windows = (0..channels).map(|_| Vec::with_capacity(2 * Feed::WINDOW)).collect();
        Self { feed, next: None, windows, level: Smoothed::new(1.0) }
    }

    /// Moves on by a block.
    pub fn review(&mut self, playhead: &Playhead, declick: Glide) -> Verdict {
        let verdict = self.feed.review(playhead, declick.blocks, self.level.has_reached_zero());
        match verdict {
            Verdict::Wait => self.level = Smoothed::new(0.0),
            Verdict::FadeIn => self.level.set(1.0, declick),
            Verdict::FadeOut { .. } => self.level.set(0.0, declick),
            Verdict::CarryOn | Verdict::End | Verdict::Fail => {}
        }
        self.level.advance();
        verdict
    }

    /// Whether a seek need not wait for the next feed.
    pub fn can_seek(&mut self, playhead: &Playhead, declick: Glide) -> bool {
        self.next.as_mut().is_none_or(|next| next.is_primed(playhead, declick.blocks))
    }

    /// Goes over to the next feed. The old one goes to the collector.
    pub fn take_next(&mut self) {
        if let Some(next) = self.next.take() {
            self.feed = next;
            self.level = Smoothed::new(1.0);
        }
    }

    /// Lends a lane its buffer, or takes it back.
    pub fn exchange_window(&mut self, lane: &mut Lane) {
        if let Some(window) = self.windows.get_mut(usize::from(lane.channel)) {
            std::mem::swap(window, &mut lane.excerpt);
        }
    }

    /// Copies to a lane what it needs for this block. `heads` are those of a time stretch.
    #[inline]
    pub fn fill(&mut self, lane: &mut Lane, heads: Option<&[Head; 2]>) {
        if lane.clip.is_none() {
            return;
        }
        let channel = usize::from(lane.channel);
        let playhead = lane.playhead;
        lane.excerpt.clear();
        let Some(heads) = heads else {
            let frames = 2 * playhead.reach() + playhead.frames_crossed(BLOCK_FRAMES) + 1;
            return self.feed.append(&mut lane.excerpt, channel, -(playhead.reach() as i64), frames);
        };
        let reader = playhead.shifted(0, heads[0].step);
        let frames = 2 * reader.reach() + ((reader.step() * BLOCK_FRAMES as u64) >> 32) as usize + 2;
        for head in heads {
            let first = (playhead.fraction().cast_signed() + head.offset) >> 32;
            self.feed.append(&mut lane.excerpt, channel, first - reader.reach() as i64, frames);
        }
    }

    /// A file keeps time while it is silent, so that stems stay together. A live feed stands still.
    pub fn factors(&self) -> FeedFactors {
        if self.feed.is_live() {
            FeedFactors { gain: 1.0, transport: self.level.value(), pitch: self.feed.correction() }
        } else {
            FeedFactors { gain: self.level.value(), ..FeedFactors::NONE }
        }
    }
}
