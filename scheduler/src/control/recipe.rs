//! All that the renderer needs to run a play.

use crate::score::Score;
use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;
use tonegraph_graph::voice::{Ambisonic, Placement, Sends};
use tonegraph_graph::{Clip, NodeId};

use crate::feed::{Feed, Stream};
use crate::rules::{GROUPS_PER_PLAY, GroupLimit, Start, VoiceRole};
use crate::tween::Tween;

use crate::voice_graph::VoiceGraph;

/// What has no length plays as a loop of this one.
pub const ENDLESS_FRAMES: usize = 1 << 30;

/// A play: one timeline, and the voices on it.
pub struct PlayRecipe<'a> {
    /// What errors call it.
    pub label: &'a str,
    /// Its clips. A lead-in comes first.
    pub voices: SmallVec<[VoiceRecipe<'a>; 1]>,
    /// The voice input that it plays into.
    pub input: NodeId,
    /// When it starts.
    pub start: Start,
    /// How far along its timeline it starts, in the engine's frames at a pitch of 1.
    pub position: f64,
    /// It has begun already, and so reports no start.
    pub is_return: bool,
    /// The gain that the program asks for.
    pub gain_db: f32,
    /// The pitch that the program asks for.
    pub pitch: f32,
    /// The pan that the program asks for.
    pub pan: f32,
    /// The sound's own pitch. The timeline runs at this times `pitch`.
    pub sound_pitch: f32,
    /// A factor on the timeline's speed that keeps the pitch.
    pub tempo: f32,
    /// Values for the parameters of its templates' effects.
    pub effect_params: &'a [(std::borrow::Cow<'static, str>, f32)],
    /// A fade from silence.
    pub fade_in: Option<Tween>,
    /// Higher wins.
    pub priority: i32,
    /// Whether, like a loop, it goes virtual when it loses its place.
    pub keeps_time: bool,
    /// The groups that it counts in.
    pub groups: [Option<GroupLimit>; GROUPS_PER_PLAY],
    /// Where it is, unless it is direct.
    pub placement: Option<Placement>,
    /// Whether it is out of earshot, so that a loop starts virtual.
    pub is_culled: bool,
    /// Its beats and markers, if it has any. A track always has one.
    pub score: Option<Arc<Score>>,
}

/// One clip or source of a play.
pub struct VoiceRecipe<'a> {
    /// When it sounds.
    pub role: VoiceRole,
    /// How long it waits after the lead-in, or else after the play's start.
    pub delay_s: f64,
    /// The earlier voice from whose end that counts instead.
    pub follows: Option<usize>,
    /// The voice input that it plays into, if not its play's.
    pub input: Option<NodeId>,
    /// The copies of it that go to other buses.
    pub sends: Option<Sends>,
    /// What it plays. Unless that is its `source`, only its sample rate and its layout count.
    pub clip: Clip,
    /// Where its samples come from.
    pub source: VoiceSource,
    /// The frames that repeat.
    pub repeat: Option<Range<usize>>,
    /// Its template, if not the first.
    pub template: Option<&'a str>,
    /// Its gain, on top of its play's.
    pub gain_db: f32,
    /// Its pitch, on top of its play's.
    pub pitch: f32,
    /// Its pan, on top of its play's.
    pub pan: f32,
    /// The cutoff of its template's lowpass, if that has one.
    pub cutoff_hz: Option<f32>,
    /// How its clip holds a sound field, if it does.
    pub ambisonic: Option<Ambisonic>,
    /// What it runs ahead of its template.
    pub graph: Option<Box<GraphRecipe<'a>>>,
}

/// A voice's own graph.
pub struct GraphRecipe<'a> {
    /// Its source, if it has one, and its effects.
    pub graph: &'a VoiceGraph,
    /// Values for its keys. Those that it lacks are passed over, and the last for each wins.
    pub values: SmallVec<[(&'a str, f32); 4]>,
    /// What its noise is made from.
    pub seed: u64,
    /// Whether its envelopes are opened again each time that the voice comes round.
    pub repeats: bool,
}

/// Where a voice's samples come from.
pub enum VoiceSource {
    /// Its clip.
    Clip,
    /// A file, which is opened wherever the voice starts or seeks to.
    Stream(Arc<dyn Stream>),
    /// Another thread, until that lets go of its end.
    Live(Box<Feed>),
    /// Its graph.
    Generated {
        /// For how long that is expected to sound, in the engine's frames.
        frames: usize,
    },
}
