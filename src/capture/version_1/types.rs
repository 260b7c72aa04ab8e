//! The layout of version 1, field for field. postcard goes by position alone, so nothing here may ever change.

use serde::Deserialize;

#[derive(Deserialize)]
pub(super) enum Frame {
    /// It is read as that of any version is.
    Header,
    ClipFile {
        path: String,
        hash: u64,
    },
    ClipSamples {
        sample_rate: u32,
        channels: Vec<Vec<f32>>,
    },
    Record(Vec<u32>, What),
    Trim(u64),
    Length(u64),
}

#[derive(Deserialize)]
pub(super) enum What {
    Batch { block: u64, notes: Vec<Note> },
    Fed { block: u64, feed: u64, samples: Vec<f32>, is_complete: bool },
    Until(u64),
}

#[derive(Deserialize)]
#[expect(dead_code, reason = "a replay sizes its own tables")]
pub(super) enum Note {
    Commit(Box<Commit>),
    Play { id: VoiceId, start: Box<VoiceStart>, feed: Option<Feed> },
    Do { action: Action, frame: Option<u64> },
    Seek { voice: VoiceId, clip_frame: u64, feed: Option<Feed> },
    Place(Vec<Placing>),
    AddBank { template: String, max_voices: usize },
    GrowVoices(usize),
    GrowAgenda(usize),
}

#[derive(Deserialize)]
pub(super) struct Commit {
    pub nodes: Vec<Node>,
    pub edges: Vec<(String, String)>,
    pub output: String,
    pub ring_outs: Vec<(String, u32)>,
    pub block: u64,
    /// The first and the last of some commits, and where they landed.
    pub landings: Vec<[u64; 3]>,
}

#[derive(Deserialize)]
pub(super) struct Node {
    pub name: String,
    pub values: Vec<f32>,
    pub recipe: Option<Recipe>,
}

#[derive(Deserialize)]
pub(super) struct Recipe {
    pub kind: String,
    pub keys: String,
    pub clip_names: Vec<String>,
}

#[derive(Deserialize)]
pub(super) struct Feed {
    pub number: u64,
    pub channels: usize,
    pub frames: usize,
    /// Its target and its most.
    pub jitter: Option<(usize, usize)>,
}

#[derive(Clone, Copy, Deserialize)]
pub(super) struct VoiceId {
    pub slot: u32,
    pub version: u32,
}

#[derive(Clone, Copy, Deserialize)]
pub(super) struct NodeKey {
    pub slot: u32,
    pub serial: u64,
}

#[derive(Deserialize)]
pub(super) struct VoiceStart {
    pub playhead: Playhead,
    pub frame: u64,
    pub anchor: Option<Anchor>,
    pub groups: [Option<(u64, Limit)>; 3],
    pub bank: usize,
    pub destination: u32,
    pub priority: i32,
    pub keeps_time: bool,
    pub params: [f32; 11],
    pub fade_in: Option<Glide>,
    pub placement: Option<Placement>,
    pub ambisonic: Option<Ambisonic>,
    pub elapsed: Option<u64>,
    pub is_culled: bool,
}

#[derive(Deserialize)]
pub(super) struct Playhead {
    pub position: u64,
    /// It follows from the pitch.
    _step: u64,
    pub end: u32,
    pub loop_frames: u32,
    pub has_wrapped: bool,
}

#[derive(Deserialize)]
pub(super) enum Anchor {
    Elapsed(VoiceId, u64),
    End(VoiceId, u64),
}

#[derive(Deserialize)]
pub(super) struct Placing {
    pub voice: VoiceId,
    pub placement: Placement,
    pub blocks: u32,
    pub is_culled: bool,
}

#[derive(Deserialize)]
pub(super) struct Placement {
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
}

#[derive(Deserialize)]
pub(super) enum Action {
    SetParam { node: NodeKey, index: usize, goal: f32, glide: Glide },
    Trigger { node: NodeKey, port: usize, value: f32 },
    Voice { voice: VoiceId, change: VoiceChange },
    StopInput { slot: u32, reason: StopReason, glide: Glide },
    MoveVoices { from: u32, to: u32 },
    SetInputRules { slot: u32, rules: InputRules },
    LimitVoices(Limit),
}

#[derive(Deserialize)]
pub(super) enum VoiceChange {
    Set { index: usize, goal: f32, glide: Glide },
    Stop(Glide),
    Pause(Glide),
    Resume(Glide),
    Route(u32),
}

#[derive(Deserialize)]
pub(super) struct InputRules {
    pub is_paused: bool,
    pub limit: Option<Limit>,
    pub parent: Option<u32>,
    pub reverb: Option<u32>,
    pub bed: Option<u32>,
}

#[derive(Deserialize)]
pub(super) struct Limit {
    pub voices: usize,
    pub stealing: Stealing,
}

#[derive(Deserialize)]
pub(super) struct Glide {
    pub blocks: u32,
    pub easing: Easing,
    pub is_declick: bool,
}

#[derive(Deserialize)]
pub(super) enum Easing {
    Linear,
    In,
    Out,
    InOut,
    EqualPower,
}

#[derive(Deserialize)]
pub(super) enum Stealing {
    Quietest,
    Oldest,
    Refuse,
}

#[derive(Deserialize)]
pub(super) enum Ambisonic {
    Ambix,
    Fuma,
    Uhj,
}

#[derive(Deserialize)]
pub(super) enum StopReason {
    Finished,
    Explicit,
    Reclaimed,
    InputRemoved,
    Budget,
    LevelChange,
    Faded,
    Concurrency,
    Interrupted,
    Shutdown,
}
