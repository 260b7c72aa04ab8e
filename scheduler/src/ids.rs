//! How commands and reports name plays and nodes.

use slotmap::Key;

slotmap::new_key_type! {
    /// Names a play in the renderer. Once that has ended, commands on it do nothing.
    pub struct PlayId;
}

impl PlayId {
    /// A small number that no other play has until this one's end has been polled.
    pub fn slot(self) -> usize {
        self.data().as_ffi() as u32 as usize
    }
}

/// One processor. Slots are reused, and serial numbers are not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct NodeKey {
    pub slot: u32,
    pub serial: u64,
}
