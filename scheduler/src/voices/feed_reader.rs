//! A fed voice's side of its feed: the fades around a shortage, and the change of feed at a seek.

use basedrop::Owned;
use tonegraph_graph::Playhead;
use tonegraph_graph::voice::Lane;

use crate::feed::{Feed, Verdict};
use crate::tween::{Glide, Smoothed};

pub(super) struct FeedReader {
    pub feed: Owned<Feed>,
    /// The feed from where a seek is going.
    pub next: Option<Owned<Feed>>,
    /// A buffer for each channel, which its lane borrows.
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
        let windows = (0..channels).map(|_| Vec::with_capacity(Feed::WINDOW)).collect();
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
        std::mem::swap(&mut self.windows[usize::from(lane.channel)], &mut lane.excerpt);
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
