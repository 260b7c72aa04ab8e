//! What the control side keeps of a play. There can be very many, so what few of them use is boxed.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use tonegraph_graph::Param;
use tonegraph_mixer_model::Name;
use tonegraph_scheduler::TEMPOS;
use tonegraph_scheduler::{PlayId, VoiceGraph, VoiceRole};

use crate::error::{PITCHES, SoundError};
use crate::ids::EmitterKey;
use crate::library::{CompiledSound, Deck, Part, Pick, Picks, SourceClass};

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
    pub fn deck(self) -> Deck {
        if self == Self::Track { Deck::Tracks } else { Deck::Plays }
    }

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
    /// What the noise in those graphs is made from.
    pub seed: u64,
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
    pub fn part(&self, pick: &Pick) -> Option<&Part> {
        Some(&self.sound.as_ref()?.parts[pick.part as usize])
    }

    pub fn role(&self, pick: &Pick) -> VoiceRole {
        self.part(pick).map_or(VoiceRole::Body, |part| part.role)
    }

    pub fn graph(&self, pick: &Pick) -> Option<&VoiceGraph> {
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
        let is_looping =
            (self.is_looping && is_body) || self.part(pick).is_some_and(|part| part.is_looping) || pick.is_endless();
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
