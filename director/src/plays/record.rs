//! What the control side keeps of a play. There can be very many, so what few of them use is boxed.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use tonegraph_graph::Param;
use tonegraph_mixer_model::Name;
use tonegraph_scheduler::TEMPOS;
use tonegraph_scheduler::{PlayId, VoiceGraph, VoiceRole};

use super::orders::{NO_ORDERS, Orders};
use super::{Context, Play};
use crate::error::{PITCHES, SoundError};
use crate::ids::EmitterKey;
use crate::library::{CompiledSound, Curve, Kept, Pick, Picks, SourceClass, Voicing};

static PLAIN: Voicing = Voicing::PLAIN;

/// Who made a play.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Purpose {
    /// The program or a script did.
    #[default]
    Plain,
    Track,
    Stinger,
    Line,
    Ambience,
    /// It is no play, and stands for a `spatial` node.
    Node,
}

impl Purpose {
    /// The bus of a sound that names none, if not the mixer's default.
    pub fn bus(self) -> Option<&'static str> {
        match self {
            Self::Plain | Self::Node => None,
            Self::Track | Self::Stinger => Some("music"),
            Self::Line => Some("dialogue"),
            Self::Ambience => Some("ambient"),
        }
    }
}

#[derive(Default)]
pub(crate) struct PlayRecord {
    pub number: u64,
    pub label: Arc<str>,
    /// `None` for a clip or a push source.
    pub sound: Option<Arc<CompiledSound>>,
    /// One for each voice.
    pub picks: Picks,
    pub emitter: Option<EmitterKey>,
    /// The node that it plays into. It goes by name, which outlasts a new graph, and by a thin pointer, which saves room.
    pub input: Option<Arc<String>>,
    /// What the program has asked for, on top of what the sound says.
    pub asked: Levels,
    /// What chance has added to the gain, and multiplied the pitch by.
    pub chance_db: f32,
    pub chance_pitch: f32,
    pub priority: i32,
    pub options: Option<Box<Options>>,
    pub orders: Option<Arc<Orders>>,
    /// `None` until it has been sent, and while it sleeps.
    pub sent: Option<PlayId>,
    /// The frame of its `Started` event, once it `has_started`.
    pub started_at: u64,
    pub purpose: Purpose,
    pub class: SourceClass,
    /// The program has asked for that, whatever the sound says.
    pub is_looping: bool,
    /// The program has chosen its bus or its input, which a reload therefore leaves alone.
    pub is_routed: bool,
    /// It plays into a node of the program's own, not a bus.
    pub has_own_input: bool,
    /// It plays a push source.
    pub is_live: bool,
    /// It has no voices, and starts other plays.
    pub is_scattering: bool,
    pub has_started: bool,
    pub is_virtual: bool,
    pub is_paused: bool,
    /// It is kept from starting until the game has cast a ray to it.
    pub is_held_for_ray: bool,
    pub is_stopping: bool,
    /// Its end has been reported, and it is kept only for the world's budgets.
    pub is_over: bool,
}

/// What a request can say, and few do.
#[derive(Default, PartialEq)]
pub(crate) struct Options {
    pub template: Option<Cow<'static, str>>,
    pub effect_params: Vec<(Cow<'static, str>, f32)>,
    /// What the program has set the keys of its voices' graphs to.
    pub graph_values: Vec<(Cow<'static, str>, f32)>,
    /// What chance goes by, in its layers and in the noise of those graphs.
    pub seed: u64,
    /// For its curves, as last measured.
    pub distance_m: Option<f32>,
    pub tempo: Option<f32>,
    pub loop_frames: Option<Range<usize>>,
    pub context: Vec<Name>,
    pub playback_3d: Option<Name>,
    pub priority: Option<i32>,
    /// Where on its timeline it started.
    pub position: f64,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Levels {
    pub gain_db: f32,
    pub pitch: f32,
    pub pan: f32,
}

impl Default for Levels {
    fn default() -> Self {
        Self { gain_db: 0.0, pitch: 1.0, pan: 0.0 }
    }
}

impl Levels {
    /// Errors call the play `label`.
    pub fn check(self, label: &str) -> Result<(), SoundError> {
        let params = [
            Param::gain("gain_db", self.gain_db),
            Param::new("pitch", self.pitch, PITCHES),
            Param::new("pan", self.pan, -1.0..=1.0),
        ];
        for param in params {
            param.check(if label.is_empty() { "voice" } else { label }, param.value())?;
        }
        Ok(())
    }
}

/// Errors call the play `label`.
pub(super) fn check_tempo(tempo: f32, label: &str, is_live: bool) -> Result<(), SoundError> {
    if is_live && tempo != 1.0 {
        return Err(SoundError::Invalid("a push source comes at its own pace, so it has no `tempo`".into()));
    }
    Ok(Param::new("tempo", 1.0, TEMPOS).check(if label.is_empty() { "voice" } else { label }, tempo)?)
}

impl PlayRecord {
    #[inline]
    pub fn voicing<'a>(&'a self, pick: &'a Pick) -> &'a Voicing {
        self.sound.as_ref().map_or(&PLAIN, |sound| pick.voicing(sound))
    }

    pub fn role(&self, pick: &Pick) -> VoiceRole {
        self.voicing(pick).role
    }

    pub fn orders(&self) -> &Orders {
        self.orders.as_deref().unwrap_or(&NO_ORDERS)
    }

    pub fn seed(&self) -> u64 {
        self.options.as_ref().map_or(0, |options| options.seed)
    }

    pub fn distance_m(&self) -> Option<f32> {
        self.options.as_ref()?.distance_m
    }

    /// The name of the node that it plays into.
    pub fn input_name(&self) -> &str {
        self.input.as_deref().map_or("", String::as_str)
    }

    /// All that move any of its voices.
    pub fn curves(&self) -> impl Iterator<Item = &Curve> {
        let of_voices = self.picks.iter().flat_map(|pick| &self.voicing(pick).curves);
        self.sound.iter().flat_map(|sound| &sound.pitch_curves).chain(of_voices)
    }

    /// The bus that its layers or inner sounds name, if they all name the same. That is then the whole play's.
    pub fn shared_bus(&self) -> Option<&Name> {
        let mut buses = self.picks.iter().map(|pick| self.voicing(pick).bus.as_ref());
        buses.next()?.filter(|&first| buses.all(|bus| bus == Some(first)))
    }

    /// The bus that a voice is mixed into, if not its play's.
    pub fn own_bus<'a>(&'a self, pick: &'a Pick) -> Option<&'a Name> {
        self.voicing(pick).bus.as_ref().filter(|_| !self.has_own_input && self.shared_bus().is_none())
    }

    /// Whether any of its definitions has markers, whatever its clips have.
    pub fn has_own_markers(&self) -> bool {
        self.sound.as_ref().is_some_and(|sound| !sound.definition.markers.is_empty())
            || self.picks.iter().any(|pick| pick.branch.as_ref().is_some_and(|branch| !branch.markers.is_empty()))
    }

    /// What a later pick must be told to come to the same clips.
    pub fn kept(&self) -> Vec<Kept> {
        let Some(sound) = &self.sound else { return Vec::new() };
        self.picks.iter().flat_map(|pick| pick.kept(sound)).collect()
    }

    /// Gives a request all that the program has asked of this play, apart from its time and its place.
    pub fn repeat_request(&self, what: Play, context: &Context<'_>) -> Play {
        let none = Options::default();
        let options = self.options.as_deref().unwrap_or(&none);
        Play {
            gain_db: self.asked.gain_db,
            pitch: self.asked.pitch,
            pan: self.asked.pan,
            tempo: options.tempo,
            params: options.graph_values.clone(),
            effect_params: options.effect_params.clone(),
            is_looping: self.is_looping,
            loop_frames: options.loop_frames.clone(),
            priority: options.priority,
            template: options.template.clone(),
            bus: self.is_routed.then(|| context.mixing.bus_of_input(self.input_name())).flatten(),
            input: self.has_own_input.then(|| context.controller.graph().id(self.input_name()).ok()).flatten(),
            context: options.context.clone(),
            playback_3d: options.playback_3d.clone(),
            ..what
        }
    }

    pub fn graph<'a>(&'a self, pick: &'a Pick) -> Option<&'a VoiceGraph> {
        pick.choice_in(self.sound.as_ref()?).graph.as_deref()
    }

    pub fn tempo(&self) -> f32 {
        self.options.as_ref().and_then(|options| options.tempo).unwrap_or(1.0)
    }

    pub fn is_a_live_play(&self) -> bool {
        !self.is_over && self.purpose != Purpose::Node
    }

    /// The frames of a voice's clip or source that repeat.
    pub fn repeat(&self, pick: &Pick) -> Option<Range<usize>> {
        let is_body = self.role(pick) == VoiceRole::Body;
        let is_looping = (self.is_looping && is_body) || self.voicing(pick).is_looping || pick.is_endless();
        let own = self
            .options
            .as_ref()
            .and_then(|options| options.loop_frames.clone())
            .filter(|_| is_body && !pick.is_source());
        let repeat = own.or_else(|| is_looping.then(|| pick.loop_frames()))?;
        Some(repeat.start..repeat.end.min(pick.frames())).filter(|repeat| !repeat.is_empty())
    }

    /// Whether any of its voices loops.
    pub fn loops(&self) -> bool {
        self.picks.iter().any(|pick| self.repeat(pick).is_some())
    }

    pub fn only_loops(&self) -> bool {
        self.picks.iter().all(|pick| self.repeat(pick).is_some())
    }

    /// Whether it goes on until it is stopped.
    pub fn is_lasting(&self) -> bool {
        self.is_scattering || self.loops()
    }

    /// The same, counting a push source too.
    pub fn is_endless(&self) -> bool {
        self.is_lasting() || self.is_live
    }

    /// Where on its timeline it started.
    pub fn first_position(&self) -> f64 {
        self.options.as_ref().map_or(0.0, |options| options.position)
    }

    /// Its first clip, as the definition wrote it.
    pub fn clip_name(&self) -> Arc<str> {
        self.picks.first().map_or(&self.label, |pick| pick.name(self.sound.as_deref())).clone()
    }

    /// Whether it is a track that waits for its turn, of which the program has yet to hear.
    pub fn is_cued(&self) -> bool {
        self.purpose == Purpose::Track && !self.has_started
    }

    /// Whether it is a loop that has no voices for now.
    pub fn is_asleep(&self) -> bool {
        self.sent.is_none() && !self.picks.is_empty()
    }
}
