//! What a level's geometry adds to a placement.

/// How many sounds have early reflections at once. Each has a channel of a bus's `paths` feed, from the first on.
pub const ECHO_LINES: usize = 8;
/// How many rooms are heard through their openings at once. Their channels follow those of the echoes.
pub const NEIGHBOUR_ROOMS: usize = 3;
/// The channels of that feed.
pub const PATH_CHANNELS: usize = ECHO_LINES + NEIGHBOUR_ROOMS;

/// The part of a [`Placement`](super::Placement) that walls, rooms and a source's size give. By default it does nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct Propagation {
    /// How much of what lies above them the lower and the upper shelf take away, from 0.
    pub shelves: [f32; 2],
    /// The gain of the copy that makes a large source wide.
    pub width: f32,
    /// The gain into the listener's room, ahead of the shelves.
    pub clear_reverb: f32,
    /// The gain into the sound's own room, likewise.
    pub own_room: f32,
    /// The gain into its line of echoes, likewise.
    pub echo: f32,
    /// For an echo, how late it is.
    pub delay_s: f32,
    /// Which of the [`NEIGHBOUR_ROOMS`] that is.
    pub room: u16,
    /// Which of the [`ECHO_LINES`] it feeds. For an echo, which it reads.
    pub line: u16,
}

impl Propagation {
    /// One that does nothing.
    pub const NONE: Self = Self {
        shelves: [0.0; 2],
        width: 0.0,
        clear_reverb: 0.0,
        own_room: 0.0,
        echo: 0.0,
        delay_s: 0.0,
        room: 0,
        line: 0,
    };

    /// Goes over to a goal's channels. What it fed another is cut, and the new feed rises from silence.
    #[inline(always)]
    pub(super) fn take_channels_of(&mut self, goal: &Self) {
        if self.room != goal.room {
            self.room = goal.room;
            self.own_room = 0.0;
        }
        if self.line != goal.line {
            self.line = goal.line;
            self.echo = 0.0;
        }
    }

    #[inline(always)]
    pub(super) fn toward(&self, goal: &Self, share: f32) -> Self {
        let step = |from: f32, to: f32| from + (to - from) * share;
        Self {
            shelves: [step(self.shelves[0], goal.shelves[0]), step(self.shelves[1], goal.shelves[1])],
            width: step(self.width, goal.width),
            clear_reverb: step(self.clear_reverb, goal.clear_reverb),
            own_room: step(self.own_room, goal.own_room),
            echo: step(self.echo, goal.echo),
            delay_s: step(self.delay_s, goal.delay_s),
            ..*goal
        }
    }
}
