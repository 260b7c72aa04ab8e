//! A request to play something.

use std::borrow::Cow;

use std::ops::Range;
use std::sync::Arc;

use tonegraph_graph::fold_name;
use tonegraph_graph::{Clip, NodeId};
use tonegraph_mixer_model::Name;
use tonegraph_scheduler::Tween;

use super::PushSource;
use crate::ids::{EmitterId, SoundId};
use crate::library::CompiledSound;
use crate::music::Switch;
use crate::world::Pose;

#[derive(Clone, Debug)]
pub(crate) enum Playable {
    Clip(Clip),
    Sound(SoundId),
    Named(Name),
    Push(PushSource),
}

/// What to play, and how. A sound's name, a [`SoundId`], a `&Clip` and a [`PushSource`] each convert to a plain one.
#[derive(Clone, Debug)]
pub struct Play {
    pub(crate) source: Playable,
    pub(crate) label: Option<Arc<str>>,
    pub(crate) gain_db: f32,
    pub(crate) pitch: f32,
    pub(crate) pan: f32,
    pub(crate) tempo: Option<f32>,
    pub(crate) params: Vec<(Cow<'static, str>, f32)>,
    pub(crate) effect_params: Vec<(Cow<'static, str>, f32)>,
    pub(crate) start_s: f64,
    pub(crate) is_looping: bool,
    pub(crate) loop_frames: Option<Range<usize>>,
    pub(crate) priority: Option<i32>,

    pub(crate) frame: u64,
    pub(crate) on: Switch,
    pub(crate) fade_in: Option<Tween>,
    pub(crate) template: Option<Cow<'static, str>>,
    pub(crate) bus: Option<Name>,
    pub(crate) input: Option<NodeId>,
    pub(crate) emitter: Option<EmitterId>,
    pub(crate) context: Vec<Name>,
    pub(crate) pose: Option<Pose>,
    pub(crate) privacy: Option<u32>,
    pub(crate) occlusion: Option<f32>,
    pub(crate) playback_3d: Option<Name>,
}

impl Play {
    /// Plays it now, as it is.
    pub fn new(what: impl Into<Self>) -> Self {
        what.into()
    }

    pub(crate) fn of_sound(sound: &CompiledSound) -> Self {
        Self::of(Playable::Named(sound.definition.name.clone()))
    }

    fn of(source: Playable) -> Self {
        Self {
            source,
            label: None,
            gain_db: 0.0,
            pitch: 1.0,
            pan: 0.0,
            tempo: None,
            params: Vec::new(),
            effect_params: Vec::new(),
            start_s: 0.0,
            is_looping: false,
            loop_frames: None,
            priority: None,

            frame: 0,
            on: Switch::Now,
            fade_in: None,
            template: None,
            bus: None,
            input: None,
            emitter: None,
            context: Vec::new(),
            pose: None,
            privacy: None,
            occlusion: None,
            playback_3d: None,
        }
    }

    tonegraph_graph::setters! {
            /// The gain, on top of a sound's own.
            gain_db: f32,
            /// The speed, as a ratio on top of a sound's own: 2 is an octave up.
            pitch: f32,
            /// A factor on the speed, from 0.1 to 10, that keeps the pitch.
    tempo: f32,
    /// From −1, left, to 1, right.
            pan: f32,
            /// Starts this far along its timeline, with a short fade in.
            start_s: f64,
            /// Repeats these frames of the clip. An end past the clip's is clamped.
            loop_frames: Range<usize>,
            /// When voices run out, the higher priority wins. The default is 0, or 100 for music and dialogue.
            priority: i32,
            /// Waits for the music's next beat, bar, marker or end. Without music, it starts at once.
        on: Switch,
        /// Fades in from silence.
            fade_in: Tween,
            /// Runs through the voice template of this name, not the default one.
            template: impl Into<Cow<'static, str>> => Into::<Cow<'static, str>>::into,
            /// Plays on this bus, not the sound's or the default one.
            bus: impl Into<Name> => Into::<Name>::into,
            /// Plays into a [`VoiceInput`](tonegraph_graph::VoiceInput) node of your own, not a bus.
            input: NodeId,
            /// Attaches it to an emitter.
            emitter: EmitterId,
            /// Makes it positional. With an emitter, it moves that in the same block.
            pose: impl Into<Pose> => Into::<Pose>::into,
            /// Only listeners on this channel hear it. With an emitter, it sets that one's channel.
            privacy: u32,
            /// Its occlusion, from 0 to 1, in place of what walls, meshes and rays would give it. With an emitter, it sets that one's.
            occlusion: f32,
            /// Takes its keys for 3D, such as its range and its cone, from this playback profile.
            playback_3d: &str => Name::from,
            /// What events call it, if not by the sound's or the clip's name.
            label: &str => Arc::<str>::from,
        }

    /// Sets whether it repeats between the clip's loop points, or the whole clip if it has none. A sound that is
    /// defined as a loop always does.
    pub fn looping(self, is_looping: bool) -> Self {
        Self { is_looping, ..self }
    }

    /// Starts exactly on this frame of the engine's clock, or at once if that has passed.
    pub fn at_frame(self, frame: u64) -> Self {
        Self { frame, ..self }
    }

    /// Adds a context tag, for the sound's variants.
    pub fn context(mut self, tag: impl Into<Name>) -> Self {
        self.context.push(tag.into());
        self
    }

    /// Sets a key that its sound's source or effects expose, such as an oscillator's `frequency_hz`.
    pub fn param(mut self, key: impl Into<Cow<'static, str>>, value: f32) -> Self {
        let key = key.into();
        match &*fold_name(&key) {
            "gain_db" | "pitch" | "pan" => return self.effect_param(key.clone(), value),
            "tempo" => self.tempo = Some(value),
            _ => self.params.push((key.clone(), value)),
        }
        self
    }

    /// Sets a parameter of one of the template's effects.
    pub fn effect_param(mut self, name: impl Into<Cow<'static, str>>, value: f32) -> Self {
        let name = name.into();
        // A voice has these three too, but there they would replace the sound's own.
        match &*fold_name(&name) {
            "gain_db" => self.gain_db = value,
            "pitch" => self.pitch = value,
            "pan" => self.pan = value,
            _ => self.effect_params.push((name.clone(), value)),
        }
        self
    }
}

impl From<&Clip> for Play {
    fn from(clip: &Clip) -> Self {
        Self::of(Playable::Clip(clip.clone()))
    }
}

impl From<SoundId> for Play {
    fn from(sound: SoundId) -> Self {
        Self::of(Playable::Sound(sound))
    }
}

impl From<&str> for Play {
    fn from(sound: &str) -> Self {
        Self::of(Playable::Named(sound.into()))
    }
}

impl From<&String> for Play {
    fn from(sound: &String) -> Self {
        sound.as_str().into()
    }
}

impl From<String> for Play {
    fn from(sound: String) -> Self {
        sound.as_str().into()
    }
}

impl From<PushSource> for Play {
    fn from(source: PushSource) -> Self {
        Self::of(Playable::Push(source))
    }
}
