//! A tally of decoded clips that the bank does not hold.

use rustc_hash::FxHashMap;
use tonegraph_graph::Clip;

use crate::ClipBank;

/// Each clip counts once, however many hold it.
#[derive(Default)]
pub struct HeldClips {
    /// By [`Clip::address`].
    sizes: FxHashMap<usize, usize>,
    bytes: usize,
}

impl HeldClips {
    /// Their memory together.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub(crate) fn add(&mut self, clip: &Clip, bank: &ClipBank) {
        if !bank.holds(clip.address()) {
            self.insert(clip.address(), clip.bytes());
        }
    }

    /// A clip that was never the bank's is the program's own.
    pub(crate) fn add_if_unloaded(&mut self, clip: &Clip, bank: &ClipBank) {
        if bank.has_unloaded(clip.address()) {
            self.add(clip, bank);
        }
    }

    pub(crate) fn insert(&mut self, address: usize, bytes: usize) {
        if self.sizes.insert(address, bytes).is_none() {
            self.bytes += bytes;
        }
    }

    /// Returns its memory, if it was among them.
    pub(crate) fn remove(&mut self, address: usize) -> Option<usize> {
        self.sizes.remove(&address).inspect(|bytes| self.bytes -= bytes)
    }
}
