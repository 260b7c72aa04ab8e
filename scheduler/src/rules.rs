//! When a play starts, and how many may play. The renderer resolves each rule, since it alone knows what really sounds.
//!
//! A *position* is a place on a play's timeline, in the engine's frames at a pitch of 1.

use tonegraph_graph::voice::VoiceLimit;

use crate::ids::PlayId;

/// When a play starts.
#[derive(Clone, Copy, Debug)]
pub enum Start {
    /// On this frame of the engine's clock, or at once if that has passed.
    AtFrame(u64),
    /// When another play gets to a point.
    After(Anchor),
    /// On the music's first boundary from `frame` on. Without music, it starts on that frame.
    OnBoundary {
        /// What it waits for.
        boundary: Boundary,
        /// The earliest that it starts.
        frame: u64,
        /// See [`Anchor::is_stinger`].
        is_stinger: bool,
    },
    /// When it is its turn among the lines of dialogue.
    Line(LineRules),
    /// As the music, in place of whatever that is by then.
    Switch(Track, SwitchRules),
    /// As the music, when the track with this number ends for any reason.
    NextTrack(Track, u64),
    /// As the music, ahead of the switch that is waiting, if that is made from the playlist with this number.
    Via(Track, u32),
    /// In place of another play, whose timeline it takes over.
    Replacing(PlayId),
}

/// A point on another play's timeline.
#[derive(Clone, Copy, Debug)]
pub struct Anchor {
    /// The other play.
    pub leader: PlayId,
    /// The point.
    pub point: Point,
    /// The frame on which the point was last expected, which holds if the leader ends sooner.
    pub frame: u64,
    /// It is cancelled if the leader is a track, and gives way sooner.
    pub is_stinger: bool,
}

/// A point on a timeline.
#[derive(Clone, Copy, Debug)]
pub enum Point {
    /// A position.
    Position(f64),
    /// This many frames after its end.
    End(i64),
}

/// A kind of place in a track.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Boundary {
    /// Any frame.
    Now,
    /// A beat.
    Beat,
    /// The first beat of a bar.
    Bar,
    /// The end of the track, or of a pass of its loop.
    End,
    /// A marker, or else that end.
    Marker,
}

/// A line's place in the queue.
#[derive(Clone, Copy, Debug)]
pub struct LineRules {
    /// When it was said.
    pub frame: u64,
    /// A higher one interrupts, and an equal or lower one waits.
    pub priority: u8,
    /// It interrupts a line of its own priority too.
    pub interrupts_equals: bool,
    /// It was interrupted, so it interrupts nothing, and goes ahead of its equals.
    pub is_repeat: bool,
    /// How long it may wait, not counting pauses.
    pub patience_frames: Option<u64>,
}

/// What the renderer must know of a play that is the music.
#[derive(Clone, Copy, Debug)]
pub struct Track {
    /// What reports call it.
    pub number: u64,
    /// What reports call its playlist.
    pub playlist: u32,

    /// Where it gives way to another playlist.
    pub boundary: Boundary,
    /// How long it takes before it does.
    pub least_time: LeastTime,
    /// The crossfade into it, which is also its fade out into silence.
    pub crossfade_frames: u64,
    /// The crossfade into the playlist's next track, unless it is the last.
    pub next_crossfade_frames: Option<u64>,
    /// That track's pick-up, as positions.
    pub next_pickup: f64,
}

/// For how many frames music plays before it gives way.
#[derive(Clone, Copy, Debug)]
pub enum LeastTime {
    /// Since its playlist was entered.
    OfPlaylist(u64),
    /// Since its track was.
    OfTrack(u64),
}

/// One switch can be given this many transitions.
pub const MOST_TRANSITIONS: usize = 8;

/// How the switch that is waiting is made, if a certain playlist is playing by then.
#[derive(Clone, Copy, Debug)]
pub struct Transition {
    /// That playlist.
    pub from: u32,
    /// Where it gives way, if not where its track says.
    pub boundary: Option<Boundary>,
    /// Its fade.
    pub fade_out_frames: u64,
    /// The incoming track's.
    pub fade_in_frames: u64,
    /// That starts where the other has got to.
    pub keeps_position: bool,
}

/// How a change of music treats the track that is playing.
#[derive(Clone, Copy, Debug)]
pub struct SwitchRules {
    /// The earliest that it happens.
    pub frame: u64,
    /// Whether it waits.
    pub urgency: Urgency,
    /// The fade, if not a track's own.
    pub fade_frames: Option<u64>,
}

/// Whether a change of music waits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Urgency {
    /// For the playing track's boundary, and for its playlist's least time.
    Wait,
    /// Not at all.
    Now,
    /// It is dropped if there is music.
    OnlyInSilence,
}

/// What the music can be told, apart from being sent a track.
#[derive(Clone, Copy, Debug)]
pub enum MusicChange {
    /// Switches to silence.
    FadeOut(SwitchRules),
    /// The same, but paused music ends at once, and is no longer paused.
    Stop(SwitchRules),
    /// Drops a switch that has yet to happen.
    CancelSwitch,
    /// Nothing will follow the track with this number after all.
    NoNextTrack(u64),
    /// Goes on to the next track, at the first boundary from this frame on.
    Skip(u64),
    /// Gives the switch that is waiting a transition.
    AddTransition(Transition),
    /// Pauses or resumes every track.
    SetPaused(bool),
}

/// A limit on all the plays that name the same group, whether rendered or virtual.
#[derive(Clone, Copy, Debug)]
pub struct GroupLimit {
    /// Any number that tells the group from others.
    pub group: u64,
    /// How many, and who gives way.
    pub limit: VoiceLimit,
}

/// A play can be in this many groups.
pub const GROUPS_PER_PLAY: usize = 3;

/// When a voice sounds on its play's timeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VoiceRole {
    /// It comes first, and the others are joined to its end.
    LeadIn,
    /// It is the lead-in of a sound within the sound. Only that sound's voices wait for it.
    InnerLeadIn,
    /// It is the sound itself, or one of its layers.
    Body,
    /// It comes when the program stops the play.
    Ending,
}

/// The least and the most that a play's tempo can be.
pub const TEMPOS: std::ops::RangeInclusive<f32> = 0.1..=10.0;

/// A value that acts on all of a play's voices.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Level {
    /// The gain that the program asks for.
    Gain,
    /// The pitch that the program asks for.
    Pitch,
    /// The pan that the program asks for.
    Pan,
    /// The sound's own pitch, with its curves. It is apart from `Pitch`, so that a curve can't cut a tween short.
    SoundPitch,
    /// A factor on the speed that keeps the pitch.
    Tempo,
}

impl Level {
    pub(crate) const ALL: [Self; 5] = [Self::Gain, Self::Pitch, Self::Pan, Self::SoundPitch, Self::Tempo];
}
