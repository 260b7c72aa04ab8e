//! What a capture stores. These types exist for nothing else, and a change to them needs a new version of the format.
//!
//! Nodes, parameters and templates go by name, and plays by a number, so nothing here depends on
//! how a renderer lays out its tables. A gain is an amplitude, as a processor sees it, unless its field says otherwise.

#![expect(missing_docs, reason = "most fields are copies of those that the renderer's own types describe")]

use serde::{Deserialize, Serialize};

/// One step of a recording.
#[derive(Debug, Serialize, Deserialize)]
pub enum Record {
    /// Commands that applied together, at the start of a block.
    Batch { block: u64, commands: Vec<Command> },
    /// The interleaved samples that a stream or a push source first showed its voice in a block.
    Samples { block: u64, feed: u64, samples: Vec<f32>, are_last: bool },
    /// All that happened before this block has been recorded.
    Until(u64),
    /// The host's input in a block, one channel after another.
    Input { block: u64, layout: String, samples: Vec<f32> },
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Command {
    Commit(Box<Commit>),
    Play(Box<Play>),
    /// Without a frame, it happens at once.
    Do {
        action: Action,
        frame: Option<u64>,
    },
    Seek {
        play: u64,
        position: f64,
        /// One for each voice, or none at all.
        feeds: Vec<Option<Feed>>,
    },
    Place(Vec<Placing>),
    AddTemplate {
        name: String,
    },
    /// Later plays get lanes from a pool of this size.
    GrowPool {
        max_voices: usize,
    },
    DefineGraph(Box<GraphDefinition>),
    PlaceNode {
        node: String,
        part: usize,
        placement: Placement,
        blocks: u32,
    },
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Action {
    SetNode {
        node: String,
        param: String,
        value: f32,
        fade: Fade,
    },
    Trigger {
        node: String,
        input: String,
        value: f32,
    },
    SetLevel {
        play: u64,
        level: Level,
        value: f32,
        fade: Fade,
    },
    SetVoice {
        play: u64,
        voice: usize,
        param: String,
        value: f32,
        fade: Fade,
    },
    Stop {
        play: u64,
        reason: StopReason,
        fade: Fade,
    },
    Cancel {
        play: u64,
    },
    Music(MusicChange),
    Pause {
        play: u64,
        fade: Fade,
    },
    Resume {
        play: u64,
        fade: Fade,
    },
    Route {
        play: u64,
        input: String,
    },
    /// With the reason `InputRemoved`, it names an input that the last commit removed.
    StopInput {
        input: String,
        reason: StopReason,
        fade: Fade,
    },
    /// `from` is an input that the last commit removed.
    HandOver {
        from: String,
        to: String,
    },
    SetRules {
        input: String,
        rules: Rules,
    },
    LimitVoices(Limit),
    SetLength {
        play: u64,
        voice: usize,
        frames: usize,
        repeats: bool,
    },
    SetGraph {
        play: u64,
        voice: usize,
        key: String,
        value: f32,
        fade: Fade,
    },
    /// What full occlusion does, with its gain in decibels.
    SetOcclusion {
        gain_db: f32,
        cutoff_hz: f32,
    },
    FlushInput {
        input: String,
    },
}

/// A graph that voices run. It takes the place of any earlier one of its number.
#[derive(Debug, Serialize, Deserialize)]
pub struct GraphDefinition {
    pub number: u32,
    pub name: String,
    /// Otherwise it has a clip at its `in`.
    pub is_source: bool,
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
    /// Each key, with the `node:parameter` that it stands for.
    pub keys: Vec<(String, String)>,
}

/// All that the compiler was given.
#[derive(Debug, Serialize, Deserialize)]
pub struct Commit {
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
    pub output: String,
    pub ring_outs: Vec<RingOut>,
    /// It could land no sooner than this.
    pub earliest_block: u64,
    /// What the compiler has learnt since the last commit.
    pub landings: Vec<Landing>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Node {
    pub name: String,
    /// `None` if it carries on from the last commit.
    pub definition: Option<Definition>,
    /// The parameters that have changed since then, as they are written, with gains in decibels.
    pub params: Vec<(String, f32)>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Definition {
    pub kind: String,
    /// Its keys, as JSON.
    pub keys: String,
    pub clip_names: Vec<String>,
    /// It has the keys of the node that it replaces, which therefore plays out its tail.
    pub is_successor: bool,
}

/// Each end is `node` or `node:port`.
#[derive(Debug, Serialize, Deserialize)]
pub struct Edge {
    pub from: String,
    pub to: String,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct RingOut {
    pub node: String,
    pub blocks: u32,
}

/// The block in which some commits applied. Commits are counted from 0.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Landing {
    pub first_commit: u64,
    pub last_commit: u64,
    pub block: u64,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Play {
    pub number: u64,
    pub input: String,
    pub start: Start,
    /// On its timeline, in the engine's frames at a pitch of 1.
    pub position: f64,
    pub voices: Vec<Voice>,
    pub gain: f32,
    pub pitch: f32,
    pub pan: f32,
    pub sound_pitch: f32,
    pub tempo: f32,
    pub fade_in: Option<Fade>,
    pub priority: i32,
    pub keeps_time: bool,
    pub groups: Vec<Group>,
    pub placement: Option<Placement>,
    pub is_culled: bool,
    /// It had begun already.
    pub is_return: bool,
    pub score: Option<Score>,
}

/// Its beats and markers, all as positions.
#[derive(Debug, Serialize, Deserialize)]
pub struct Score {
    pub end: f64,
    pub pass: Option<f64>,
    pub metres: Vec<Metre>,
    pub markers: Vec<Marker>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Metre {
    pub bar: u64,
    pub position: f64,
    pub beat_frames: f64,
    pub beats_per_bar: u32,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Marker {
    pub position: f64,
    pub period: Option<f64>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Voice {
    pub role: Role,
    pub template: String,
    /// Which bank of lanes it is mixed in, counting all that have been added. With `None`, its template's latest.
    pub bank: Option<u32>,
    /// The position of its clip's first frame.
    pub offset: f64,
    /// The clip's frames for each of the timeline's.
    pub speed: f64,
    /// The loop's end, or the clip's.
    pub end_frame: u32,
    /// 0 if nothing repeats.
    pub loop_frames: u32,
    pub feed: Option<Feed>,
    /// Those that it leaves out are at their defaults.
    pub params: Vec<(String, f32)>,
    pub ambisonic: Option<Ambisonic>,
    pub graph: Option<VoiceGraph>,
    /// If not its play's.
    pub input: Option<String>,
    /// Each one's place among its input's feeds, and its gain.
    pub sends: Vec<(u8, f32)>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct VoiceGraph {
    pub number: u32,
    pub seed: u64,
    pub repeats: bool,
    pub values: Vec<(String, f32)>,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Role {
    LeadIn,
    Body,
    Ending,
    InnerLeadIn,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Level {
    Gain,
    Pitch,
    Pan,
    SoundPitch,
    Tempo,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Start {
    AtFrame(u64),
    AtPosition { leader: u64, position: f64, frame: u64 },
    AfterEnd { leader: u64, delay: i64, frame: u64 },
    OnBoundary { boundary: Boundary, frame: u64, is_stinger: bool },
    Line(Line),
    Switch(Track, Switch),
    NextTrack { track: Track, leader_track: u64 },
    Replacing(u64),
    Via { track: Track, from_playlist: u32 },
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Boundary {
    Now,
    Beat,
    Bar,
    End,
    Marker,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Line {
    pub frame: u64,
    pub priority: u8,
    pub interrupts_equals: bool,
    pub is_repeat: bool,
    pub patience_frames: Option<u64>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Track {
    pub number: u64,
    pub playlist: u32,

    pub boundary: Boundary,
    pub min_play_frames: u64,
    /// Otherwise those count from the start of its playlist.
    pub counts_from_own_start: bool,
    pub crossfade_frames: u64,
    pub next_crossfade_frames: Option<u64>,
    pub next_pickup: f64,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Transition {
    pub from_playlist: u32,
    pub boundary: Option<Boundary>,
    pub fade_out_frames: u64,
    pub fade_in_frames: u64,
    pub keeps_position: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Switch {
    pub frame: u64,
    pub urgency: Urgency,
    pub fade_frames: Option<u64>,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Urgency {
    Wait,
    Now,
    OnlyInSilence,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum MusicChange {
    FadeOut(Switch),
    Stop(Switch),
    CancelSwitch,
    NoNextTrack(u64),
    Skip(u64),
    SetPaused(bool),
    AddTransition(Transition),
}

/// A ring of samples from a stream or a push source.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Feed {
    pub number: u64,
    pub channels: usize,
    pub capacity_frames: usize,
    /// The frame of the clip that it starts from, counted with any loop unrolled.
    pub first_frame: i64,
    /// Only a push source has one.
    pub jitter_buffer: Option<JitterBuffer>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct JitterBuffer {
    pub target_frames: usize,
    pub most_frames: usize,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Placing {
    pub play: u64,
    pub placement: Placement,
    pub blocks: u32,
    pub is_culled: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Placement {
    pub direction: [f32; 3],
    pub up: [f32; 3],
    pub direct: f32,
    pub speakers: f32,
    pub own_filter: f32,
    pub bed: f32,
    pub reverb: f32,
    pub doppler: f32,
    pub occlusion: f32,
    pub tone: [f32; 3],
    pub propagation: Option<Propagation>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Propagation {
    pub shelves: [f32; 2],
    pub width: f32,
    pub clear_reverb: f32,
    pub own_room: f32,
    pub echo: f32,
    pub delay_s: f32,
    pub room: u16,
    pub line: u16,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Rules {
    pub is_paused: bool,
    pub limit: Option<Limit>,
    pub parent: Option<String>,
    pub reverb: Option<String>,
    pub bed: Option<String>,
    pub feed: Option<String>,
    /// With `None`, it is 1.
    pub speed: Option<Speed>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Speed {
    pub from: f32,
    pub to: f32,
    pub start_frame: u64,
    pub blocks: u32,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Group {
    pub id: u64,
    pub limit: Limit,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Limit {
    pub voices: usize,
    pub stealing: Stealing,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Fade {
    pub blocks: u32,
    pub easing: Easing,
    /// It only avoids a click, and so takes no time on what has yet to be heard.
    pub is_declick: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Easing {
    Linear,
    In,
    Out,
    InOut,
    EqualPower,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Stealing {
    Quietest,
    Oldest,
    Refuse,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Ambisonic {
    Ambix,
    Fuma,
    Uhj,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum StopReason {
    InputRemoved,
    Explicit,
    /// Any that plays no ending.
    Other,
}
