//! The clips that the program plays by themselves. All plays of one share its [`Media`], since there can be very many.

use std::sync::{Arc, Weak};

use rustc_hash::FxHashMap;
use tonegraph_graph::Clip;

use super::Media;

#[derive(Default)]
pub(crate) struct LooseClips {
    /// By the clip's identity.
    playing: FxHashMap<usize, Weak<Media>>,
    /// Those that no longer play are cleared out when there are this many.
    crowded_at: usize,
}

impl LooseClips {
    pub fn media_of(&mut self, clip: &Clip) -> Arc<Media> {
        if let Some(media) = self.playing.get(&clip.identity()).and_then(Weak::upgrade) {
            return media;
        }
        if self.playing.len() >= self.crowded_at {
            self.playing.retain(|_, media| media.strong_count() > 0);
            self.crowded_at = 2 * self.playing.len() + 64;
        }
        let media = Arc::new(Media { clip: clip.clone(), stream: None });
        self.playing.insert(clip.identity(), Arc::downgrade(&media));
        media
    }
}
