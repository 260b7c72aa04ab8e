//! What a play works with during one block.

use tonegraph_graph::BLOCK_FRAMES;
use tonegraph_graph::voice::Destinations;

use super::banks::Banks;
use super::gauges::Gauges;
use crate::event::PlayEvent;
use crate::ids::PlayId;
use crate::report::{News, Reporter};
use crate::tween::Glide;

/// A block's length, for times that fall between frames.
pub(super) const BLOCK: f64 = BLOCK_FRAMES as f64;

pub(super) struct Context<'a> {
    /// The block's first frame.
    pub frame: u64,
    pub sample_rate: u32,
    /// The fade that only avoids a click.
    pub declick: Glide,
    pub banks: &'a mut Banks,
    pub destinations: &'a mut Destinations,
    pub reporter: &'a mut Reporter,
    pub gauges: &'a Gauges,
}

impl Context<'_> {
    /// The next block's first frame.
    pub fn end(&self) -> u64 {
        self.frame + BLOCK_FRAMES as u64
    }

    /// How far a frame is from the block's start. One that has passed counts as that start.
    pub fn frames_until(&self, frame: u64) -> f64 {
        frame.saturating_sub(self.frame) as f64
    }

    /// A frame's place in this block. One that has passed counts as the first.
    pub fn offset_of(&self, frame: u64) -> usize {
        frame.saturating_sub(self.frame).min(BLOCK_FRAMES as u64 - 1) as usize
    }

    /// The first whole frame that is at least this far from the block's start.
    pub fn frame_after(&self, frames: f64) -> u64 {
        self.frame.saturating_add(frames.ceil() as u64)
    }

    pub fn report(&mut self, frame: u64, play: PlayId, event: PlayEvent) {
        self.reporter.send(frame, News::Play(play, event));
    }
}
