//! A tally of decoded clips that the bank does not hold.

use rustc_hash::FxHashMap;

/// Each clip counts once, however many hold it.
#[derive(Default)]
pub(super) struct HeldClips {
    /// By [`Clip::address`](tonegraph_graph::Clip::address).
    sizes: FxHashMap<usize, usize>,
    bytes: usize,
}

impl HeldClips {
    /// Their memory together.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub(super) fn insert(&mut self, address: usize, bytes: usize) {
        if self.sizes.insert(address, bytes).is_none() {
            self.bytes += bytes;
        }
    }

    /// Returns its memory, if it was among them.
    pub(crate) fn remove(&mut self, address: usize) -> Option<usize> {
        self.sizes.remove(&address).inspect(|bytes| self.bytes -= bytes)
    }
}
