//! A clip with no samples, for an engine that only checks a scene.

use std::ops::Range;
use std::sync::Arc;

use tonegraph_director::Media;
use tonegraph_scheduler::{Feed, Stream};

use crate::files::Outline;

/// It has its file's length, loop and channels, and counts against the budget as the real clip would.
pub(super) struct StandIn {
    outline: Arc<Outline>,
    is_stream: bool,
}

impl StandIn {
    pub fn media(outline: Arc<Outline>, is_stream: bool) -> Media {
        Media { clip: outline.format.clone(), stream: Some(Arc::new(Self { outline, is_stream })) }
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
        if self.is_stream { 0 } else { self.outline.decoded_bytes() as usize }
    }

    fn open(self: Arc<Self>, _: usize, _: Option<Range<usize>>) -> Feed {
        Feed::of_file(self.outline.channels(), 1).1
    }
}
