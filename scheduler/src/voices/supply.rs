//! A fed voice's side of its feed: the fades around a shortage, and the change of feed at a seek.

use basedrop::Owned;
use tonegraph_graph::Playhead;
use tonegraph_graph::voice::Lane;

use super::feed::{Feed, Verdict};
use crate::tween::{Glide, Smoothed};

pub(crate) struct Supply {
    pub(super) feed: Owned<Feed>,
    /// The feed from where a seek is going.
    pub(super) next: Option<Owned<Feed>>,
    /// A buffer for each channel, which its lane borrows.
    windows: Vec<Vec<f32>>,
    level: Smoothed,
}

impl Supply {
    /// Runs on the control side.
    pub fn new(feed: Owned<Feed>, channels: usize) -> Self {
        let windows = (0..channels).map(|_| Vec::with_capacity(Feed::WINDOW)).collect();
        Self { feed, next: None, windows, level: Smoothed::new(1.0) }
    }

    /// Moves on by a block.
    pub(super) fn review(&mut self, playhead: &Playhead, declick: Glide) -> Verdict {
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

    /// Goes over to the next feed, if that is ready. The old one goes to the collector.
    pub(super) fn complete_seek(&mut self, playhead: &Playhead, declick: Glide) -> bool {
        let next = self.next.take_if(|next| next.is_primed(playhead, declick.blocks));
        next.map(|next| (self.feed, self.level) = (next, Smoothed::new(1.0))).is_some()
    }

    /// Lends a lane its buffer, or takes it back.
    pub(super) fn exchange_window(&mut self, lane: &mut Lane) {
        std::mem::swap(&mut self.windows[usize::from(lane.channel)], &mut lane.excerpt);
    }

    /// The factors on the voice's gain, transport and pitch. Only a live feed stands still while it is silent.
    pub(super) fn factors(&self) -> (f32, f32, f32) {
        if self.feed.is_live() {
            (1.0, self.level.value(), self.feed.correction())
        } else {
            (self.level.value(), 1.0, 1.0)
        }
    }
}
