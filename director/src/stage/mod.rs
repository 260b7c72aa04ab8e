//! What is playing, and all that it takes to start something.

mod control;
mod emitters;
mod explain;
mod inputs;
mod instance;
mod launch;
mod memory;
mod parameters;
mod placing;
mod probes;
mod reload;
mod reports;
mod sleep;
mod surroundings;
mod tails;
mod tick;
mod unseen;
mod views;
mod voicing;
mod world;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use slotmap::SlotMap;
use tonegraph_graph::units::seconds_to_frames;
use tonegraph_graph::voice::VoiceTemplate;
use tonegraph_graph::{BLOCK_FRAMES, Diagram};
use tonegraph_mixer_model::{Level, Name};
use tonegraph_nodes::VoiceLowpass;
use tonegraph_scheduler::{Controller, Tween};

pub use self::explain::{Explanation, GainStep};
use self::instance::Instance;
pub(crate) use self::launch::{Cue, Launched};
pub use self::views::{ListenerView, VoiceView, WallView, WorldView, ZoneView};
use self::world::World;
use crate::emitter::Body;
use crate::error::{Fault, blame, is_named};
use crate::play::InstanceKey;
use crate::sound::{Catalogue, Compiled};
use crate::world::Shape;
use crate::{
    ClipBank, CurveTarget, Desk, EmitterId, EventKind, Journal, Parameter, Playback, Sound, SoundError, SoundId,
};

/// The voice template of sounds that have a curve for `cutoff_hz`.
pub const FILTERED: &str = "filtered";

/// Sounds, clips, emitters and plays, on top of a controller and its mixer.
pub struct Stage {
    /// The way to the renderer.
    pub controller: Controller,
    /// The mixer.
    pub desk: Desk,
    /// The sounds' clips.
    pub clips: ClipBank,
    /// The events.
    pub journal: Journal,
    /// The exact time of the scripted command that is being run.
    pub cue_frame: Option<u64>,
    /// Chooses among sounds' localised clips and texts.
    pub locale: Name,
    pub(crate) sounds: Catalogue,
    playbacks: HashMap<Name, (Playback, Arc<Shape>)>,
    parameters: BTreeMap<Name, (Parameter, f32)>,
    emitters: SlotMap<EmitterId, Body>,
    emitters_made: u64,
    instances: SlotMap<InstanceKey, Instance>,
    /// By the slot of each of the controller's voices.
    owners: Vec<InstanceKey>,
    /// The plays that have curves, by their number.
    curved: BTreeMap<u64, InstanceKey>,
    pub(crate) world: World,
    plays: u64,
    /// The number of the first play since the level last changed.
    first_play_of_level: u64,
    /// The standard voice.
    pub template: VoiceTemplate,
    is_ready: bool,
    next_exhaustion_report: u64,
}

impl Stage {
    pub(crate) fn new(controller: Controller, desk: Desk, template: VoiceTemplate) -> Self {
        Self {
            world: World::new(controller.settings()),
            controller,
            desk,
            clips: ClipBank::default(),
            journal: Journal::default(),
            cue_frame: None,
            locale: Name::default(),
            sounds: Catalogue::default(),
            playbacks: HashMap::new(),
            parameters: BTreeMap::new(),
            emitters: SlotMap::with_key(),
            emitters_made: 0,
            instances: SlotMap::with_key(),
            owners: Vec::new(),
            curved: BTreeMap::new(),
            plays: 0,
            first_play_of_level: 0,
            template,
            is_ready: false,
            next_exhaustion_report: 0,
        }
    }

    /// The frame on which a command takes effect.
    pub fn time(&self) -> u64 {
        self.cue_frame.unwrap_or_else(|| self.controller.landing_frame())
    }

    /// Notes an event at the [`time`](Self::time).
    pub fn announce(&mut self, kind: EventKind) {
        self.journal.foretell(self.time(), kind);
    }

    pub(crate) fn sample_rate(&self) -> u32 {
        self.controller.settings().sample_rate
    }

    pub(crate) fn frames(&self, seconds: f64) -> u64 {
        seconds_to_frames(seconds, self.sample_rate())
    }

    pub(crate) fn frames_ms(&self, ms: f32) -> u64 {
        self.frames(f64::from(ms) / 1000.0)
    }

    /// The length of a fade that names no time.
    pub(crate) fn declick_frames(&self) -> u64 {
        u64::from(self.controller.settings().ramp_blocks()) * BLOCK_FRAMES as u64
    }

    pub(crate) fn level(&self) -> Option<&Name> {
        self.desk.mixer.level().map(Level::name)
    }

    /// Looks up a sound, or its nearest parent.
    pub fn sound_id(&self, name: &str) -> Result<SoundId, SoundError> {
        self.sounds.id(&name.into())
    }

    pub(crate) fn define_playback(&mut self, profile: Playback) -> Result<(), SoundError> {
        profile
            .check_playback_keys()
            .and_then(|()| self.check_bus(profile.bus.as_ref()))
            .map_err(blame("playback", &profile.name))?;
        let shape = Arc::new(Shape::new(&profile));
        self.playbacks.insert(profile.name.clone(), (profile, shape));
        Ok(())
    }

    fn check_bus(&self, bus: Option<&Name>) -> Result<(), crate::error::Fault> {
        bus.map_or(Ok(()), |bus| self.desk.mixer.bus(bus).map(drop).map_err(|error| ("bus", error.to_string())))
    }

    pub(crate) fn define_sound(&mut self, mut sound: Sound) -> Result<(), SoundError> {
        let name = sound.name.clone();
        let blame = blame("sound", &name);
        is_named(&name)
            .and_then(|()| self.check_bus(sound.bus.as_ref()))
            .and(self.check_level(sound.level.as_ref()))
            .map_err(&blame)?;
        if let Some(profile) = sound.playback.clone() {
            let unknown =
                || blame(("playback", SoundError::unknown("playback", &profile, self.playbacks.keys()).to_string()));
            sound.inherit(&self.playbacks.get(&profile).ok_or_else(unknown)?.0);
        }
        let mut compiled = Compiled::new(sound, self.controller.settings().seed).map_err(&blame)?;
        let curves = || compiled.parts.iter().flat_map(|part| &part.curves);
        curves()
            .try_for_each(|curve| self.parameter(&curve.parameter).map(drop))
            .map_err(|error| blame(("curve", error.to_string())))?;
        if curves().any(|curve| curve.target == CurveTarget::CutoffHz) && !self.controller.has_template(FILTERED) {
            self.controller.add_template(FILTERED, self.template.clone().with_effect(VoiceLowpass::default()))?;
        }
        compiled.link(&mut self.clips);
        self.sounds.insert(compiled);
        Ok(())
    }

    pub(crate) fn check_level(&self, level: Option<&Name>) -> Result<(), Fault> {
        level.map_or(Ok(()), |level| self.desk.mixer.check_level(level).map_err(|error| ("level", error.to_string())))
    }

    /// Starts loading a group's clips.
    pub fn load_group(&mut self, group: &str) -> Result<(), SoundError> {
        self.group(group).map(|group| self.clips.load(group))
    }

    /// Lets go of a group's clips.
    pub fn unload_group(&mut self, group: &str) -> Result<(), SoundError> {
        self.group(group).map(|group| self.clips.unload(&group))
    }

    fn group(&self, name: &str) -> Result<Name, SoundError> {
        let (group, groups) = (Name::from(name), self.clips.groups());
        if groups.contains(&group) { Ok(group) } else { Err(SoundError::unknown("group", name, groups.into_iter())) }
    }

    /// What runs, from the choice of a clip to the device.
    pub fn plan(&self) -> Diagram {
        let mut diagram = Diagram::default();
        if self.sounds.len() > 0 {
            diagram.node(
                "voice/selector".into(),
                format!("selector sounds={} | per play, ahead of time", self.sounds.len()),
            );
            diagram.edge("voice/selector".into(), "voice/default/source".into(), String::new());
        }
        self.controller.plan(diagram)
    }
}

/// A fade that a definition asks for. One too short not to click takes the usual time.
pub(crate) fn fade(fade_ms: Option<f32>) -> Tween {
    const SHORTEST_MS: f32 = 10.0;
    fade_ms.filter(|&ms| ms > SHORTEST_MS).map_or(Tween::default(), |ms| Tween::millis(ms.into()))
}
