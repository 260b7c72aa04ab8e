//! Counts the memory of clips, and keeps it within the budget.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use tonegraph_graph::{Clip, WeakClip};
use tonegraph_mixer_model::Name;

use super::held::HeldClips;
use super::{ClipSize, Media};

/// Whether there is room for a clip.
pub(super) enum Room {
    Enough,
    /// There will be, once plays have let go of clips that are unloaded.
    Later,
    TooLittle,
}

#[derive(Default)]
pub(super) struct ClipBudget {
    pub limit: Option<usize>,
    /// What is ready or reserved.
    pub bytes: usize,
    /// How many slots hold each clip that is ready, by its address.
    holders: FxHashMap<usize, usize>,
    /// The clips that have been let go of, with their bytes, by their address. A play may still hold one.
    unloaded: FxHashMap<usize, (WeakClip, usize)>,
    /// The clips of the nodes in each sound's graphs, by the sound's name and level.
    pub of_graphs: BTreeMap<(Name, Option<Name>), Vec<Clip>>,
}

impl ClipBudget {
    pub fn hold(&mut self, media: &Media) {
        self.bytes += media.bytes();
        *self.holders.entry(media.clip.address()).or_default() += 1;
    }

    pub fn let_go(&mut self, media: &Media) {
        self.bytes -= media.bytes();
        let address = media.clip.address();
        let holders = self.holders.entry(address).or_default();
        *holders -= 1;
        if *holders == 0 {
            self.holders.remove(&address);
            if media.stream.is_none() {
                self.unloaded.insert(address, (media.clip.downgrade(), media.clip.bytes()));
            }
        }
    }

    /// Forgets the unloaded clips that have been freed.
    pub fn tidy(&mut self) {
        self.unloaded.retain(|_, (clip, _)| clip.is_alive());
        self.unloaded.shrink_to_fit();
        self.holders.shrink_to(2 * self.holders.len());
    }

    fn holds(&self, address: usize) -> bool {
        self.holders.contains_key(&address)
    }

    /// The clips outside the bank that count against the budget: those of nodes, and those that plays hold on to.
    pub fn held_outside(&self, node_clips: &[Clip]) -> HeldClips {
        let mut held = self.held_by_nodes(node_clips);
        for (address, bytes) in self.unloaded() {
            held.insert(address, bytes);
        }
        held
    }

    pub fn held_by_nodes(&self, node_clips: &[Clip]) -> HeldClips {
        let mut held = HeldClips::default();
        let clips = node_clips.iter().chain(self.of_graphs.values().flatten());
        for clip in clips.filter(|clip| !self.holds(clip.address())) {
            held.insert(clip.address(), clip.bytes());
        }
        held
    }

    /// The address and the bytes of each clip that has been let go of, and that something still holds.
    fn unloaded(&self) -> impl Iterator<Item = (usize, usize)> {
        let alive = self.unloaded.iter().filter(|&(&address, (clip, _))| clip.is_alive() && !self.holds(address));
        alive.map(|(&address, &(_, bytes))| (address, bytes))
    }

    /// How many more bytes of clips it allows.
    pub fn room(&self, node_clips: &[Clip]) -> usize {
        // Finding the clips outside takes a search.
        if self.limit.is_none() { usize::MAX } else { self.room_beside(&self.held_outside(node_clips)) }
    }

    /// The same once all plays have ended but those of `lasting` clips.
    pub fn room_after_fades<'a>(&self, node_clips: &[Clip], lasting: impl Iterator<Item = &'a Clip>) -> usize {
        let mut held = self.held_by_nodes(node_clips);
        // A clip that was never the bank's is the program's own.
        for clip in lasting.filter(|clip| self.unloaded.contains_key(&clip.address()) && !self.holds(clip.address())) {
            held.insert(clip.address(), clip.bytes());
        }
        self.room_beside(&held)
    }

    fn room_beside(&self, outside: &HeldClips) -> usize {
        self.limit.map_or(usize::MAX, |limit| limit.saturating_sub(self.bytes + outside.bytes()))
    }

    pub fn room_for(&self, size: ClipSize, node_clips: &[Clip]) -> Room {
        let Some(limit) = self.limit else { return Room::Enough };
        let mut outside = self.held_outside(node_clips);
        let is_counted_already = size.address.and_then(|address| outside.remove(address)).is_some();
        if is_counted_already || size.bytes <= self.room_beside(&outside) {
            return Room::Enough;
        }
        let unloaded_bytes: usize = self.unloaded().map(|(_, bytes)| bytes).sum();
        let lasting_bytes = self.bytes + outside.bytes().saturating_sub(unloaded_bytes);
        if lasting_bytes + size.bytes <= limit { Room::Later } else { Room::TooLittle }
    }
}
