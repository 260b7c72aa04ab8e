//! The copies of a voice that go to other buses.

/// The most sends that one voice has.
pub const MAX_SENDS: usize = 4;

/// A copy of a voice, after its gain.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct VoiceSend {
    /// Which of its input's [feeds](super::InputRules::feed) it goes to.
    pub feed: u8,
    /// An amplitude. At 0 there is no send.
    pub gain: f32,
}

/// All of one voice's.
pub type Sends = [VoiceSend; MAX_SENDS];
