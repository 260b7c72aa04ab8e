//! A clip with no samples, for an engine that only checks a scene.

use std::ops::Range;
use std::sync::Arc;

use tonegraph_director::Media;
use tonegraph_scheduler::{Feed, Stream};

use crate::files::Outline;

/// It has its file's length, loop and channels, and counts against the budget as the real clip would.
pub(super) struct StandIn {
    outline: Arc<Outline>,
    budgeted_bytes: usize,
}

impl StandIn {
    pub fn media(outline: Arc<Outline>, budgeted_bytes: usize) -> Media {
        Media { clip: outline.format.clone(), stream: Some(Arc::new(Self { outline, budgeted_bytes })) }
    }
}

impl Stream for StandIn {
    fn frames(&self) -> usize {
        self.outline.frames
    }

    fn loop_frames(&self) -> Range<usize> {
        self.outline.loop_frames.clone()
    }

    fn bytes(&self) -> usize {
        0
    }

    fn budgeted_bytes(&self) -> usize {
        self.budgeted_bytes
    }

    fn open(self: Arc<Self>, _: usize, _: Option<Range<usize>>) -> Feed {
        Feed::of_file(self.outline.channels(), 1).1
    }
}
