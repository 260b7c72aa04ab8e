//! What can be played: sounds, their clips, game parameters and the locale.

mod carrying;
mod catalogue;
mod clips;
mod compiled;
mod curve;
mod graphs;
mod loose_clips;
mod nesting;
mod parameter;
mod parameters;
mod parts;
mod pick;
mod picking;
mod playback;
mod scatter;
mod send_targets;
mod sound;
mod sound_clips;
mod spatial;
mod spatial_node;
mod voicing;

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use tonegraph_mixer_model::{Mixer, Name};
use tonegraph_scheduler::VoiceGraph;

pub use self::carrying::{Rolloff, SourceClass};
use self::catalogue::Catalogue;
pub(crate) use self::catalogue::Counts;
pub use self::clips::{
    Audience, ClipBank, ClipRequest, ClipSize, Keeping, LoadJob, Media, MemoryReport, Progress, resolve_path,
};
pub(crate) use self::compiled::{CANT_LOOP, CompiledSound, MAX_MARKERS};
pub use self::curve::{Curve, CurveTarget};
pub(crate) use self::curve::{CurveValues, Target};
pub use self::graphs::SoundGraphs;
use self::loose_clips::LooseClips;
pub(crate) use self::nesting::{Branch, Family, Step};
pub use self::parameter::{MixCurve, Parameter};
pub(crate) use self::parameters::DISTANCE;
pub use self::parameters::{ParameterRef, Parameters};
pub use self::parts::{Localised, SoundLayer, Variant};
pub(crate) use self::pick::{CHANCE_COUNTER, Kept, Pick, Picks};
pub(crate) use self::picking::{PickTerms, Picked, ScatterPick};
pub use self::playback::Playback;
pub use self::scatter::Scatter;
pub use self::sound::Sound;
pub use self::sound_clips::Takes;
pub(crate) use self::spatial::SpatialKeys;
pub use self::spatial::ambisonic_of;
pub use self::spatial_node::{Spatial, registry};
pub(crate) use self::voicing::Voicing;
use crate::error::{Fault, PITCHES, SoundError, blame, is_named};
use crate::ids::{EngineId, SoundId};

/// Definitions, and what has been loaded for them.
pub struct Library {
    /// The sounds' clips.
    pub clips: ClipBank,
    /// The game parameters, with their global values.
    pub parameters: Parameters,

    pub(crate) sounds: Catalogue,
    pub(crate) loose_clips: LooseClips,
    playbacks: HashMap<Name, (Playback, Arc<SpatialKeys>)>,
    /// Those of a clip that is played by itself.
    pub(crate) default_spatial_keys: Arc<SpatialKeys>,
    send_targets: Vec<Name>,
    seed: u64,
}

impl Library {
    pub(crate) fn new(engine: EngineId, seed: u64) -> Self {
        Self {
            clips: ClipBank::default(),
            parameters: Parameters::new(engine),

            sounds: Catalogue::new(engine),
            loose_clips: LooseClips::default(),
            playbacks: HashMap::new(),
            default_spatial_keys: Arc::new(SpatialKeys::new(&Playback::default())),
            send_targets: Vec::new(),
            seed,
        }
    }

    /// Looks up a sound, or its nearest parent.
    pub fn sound_id(&self, name: &str) -> Result<SoundId, SoundError> {
        self.sounds.id(&name.into())
    }

    /// Whether a sound and those within it are defined, and none of their clips is still being loaded.
    pub(crate) fn is_ready(&self, name: &Name, level: Option<&Name>) -> bool {
        let mut seen = BTreeSet::from([name]);
        let mut unchecked = vec![name];
        while let Some(name) = unchecked.pop() {
            let Ok(sound) = self.sounds.find(name, level) else { return false };
            if sound.clip_numbers().any(|number| matches!(self.clips.state(number), clips::ClipState::Loading)) {
                return false;
            }
            unchecked.extend(sound.inner_sounds().filter(|&inner| seen.insert(inner)));
        }
        true
    }

    /// The names of the sounds of every level.
    pub fn sound_names(&self) -> BTreeSet<&Name> {
        self.sounds.iter().map(|sound| &sound.definition.name).collect()
    }

    /// Every graph that a sound's voices run.
    pub fn voice_graphs(&self) -> Vec<Arc<VoiceGraph>> {
        self.sounds.iter().flat_map(|sound| sound.graphs.shared()).collect()
    }

    /// The buses that the mixer needs feeds to.
    pub fn send_targets(&self) -> &[Name] {
        &self.send_targets
    }

    /// The keys for 3D of a playback profile.
    pub(crate) fn spatial_keys(&self, playback: &Name) -> Result<&Arc<SpatialKeys>, SoundError> {
        Ok(&self.playback(playback)?.1)
    }

    fn playback(&self, name: &Name) -> Result<&(Playback, Arc<SpatialKeys>), SoundError> {
        self.playbacks.get(name).ok_or_else(|| SoundError::unknown("playback", name, self.playbacks.keys()))
    }

    pub(crate) fn define_playback(&mut self, profile: Playback, mixer: &Mixer) -> Result<(), SoundError> {
        let blame = blame("playback", &profile.name);
        profile.check().map_err(&blame)?;
        check_bus(profile.bus.as_ref(), mixer).map_err(blame)?;
        let keys = Arc::new(SpatialKeys::new(&profile));
        self.playbacks.insert(profile.name.clone(), (profile, keys));
        Ok(())
    }

    /// Returns whether any of its curves moves a lowpass.
    pub(crate) fn define_sound(
        &mut self,
        mut sound: Sound,
        graphs: SoundGraphs,
        sample_rate: u32,
        mixer: &Mixer,
    ) -> Result<bool, SoundError> {
        let name = sound.name.clone();
        let blame = blame("sound", &name);
        is_named(&name).map_err(&blame)?;
        check_bus(sound.bus.as_ref(), mixer).map_err(&blame)?;
        for layer in &sound.layers {
            check_bus(layer.bus.as_ref(), mixer)
                .map_err(|(_, cause)| blame(("layer", format!("its `bus`: {cause}"))))?;
        }
        send_targets::check_sends(&sound.sends, mixer).map_err(&blame)?;
        check_level(sound.level.as_ref(), mixer).map_err(&blame)?;
        if let Some(profile) = &sound.playback {
            let (profile, _) = self.playback(profile).map_err(|error| blame(("playback", error.to_string())))?;
            sound.inherit(profile);
        }
        let mut compiled = CompiledSound::new(sound, graphs, self.seed, sample_rate).map_err(&blame)?;
        let mut is_filtered = false;
        for curve in compiled.curves() {
            if &*curve.parameter != DISTANCE {
                self.parameters.id(&curve.parameter).map_err(|error| blame(("curve", error.to_string())))?;
            }
            is_filtered |= curve.target == CurveTarget::CutoffHz;
        }
        send_targets::make_room(&mut self.send_targets, &compiled.definition.sends, &self.sounds).map_err(&blame)?;
        compiled.link(&mut self.clips);
        let level = compiled.definition.level.clone();
        let graph_clips = compiled.graphs.iter().flat_map(VoiceGraph::clips).collect();
        if let Some(old) = self.sounds.insert(compiled) {
            old.unlink(&mut self.clips);
        }
        self.clips.hold_for_graphs(&name, level, graph_clips);
        Ok(is_filtered)
    }

    pub(crate) fn remove_sound(&mut self, name: &Name, level: Option<&Name>) {
        if let Some(old) = self.sounds.remove(name, level) {
            old.unlink(&mut self.clips);
            self.clips.hold_for_graphs(name, level.cloned(), Vec::new());
        }
    }

    pub(crate) fn remove_playback(&mut self, name: &Name) {
        self.playbacks.remove(name);
    }
}

fn check_bus(bus: Option<&Name>, mixer: &Mixer) -> Result<(), Fault> {
    bus.map_or(Ok(()), |bus| mixer.bus(bus).map(drop).map_err(|error| ("bus", error.to_string())))
}

pub(crate) fn check_level(level: Option<&Name>, mixer: &Mixer) -> Result<(), Fault> {
    level.map_or(Ok(()), |level| mixer.check_level(level).map_err(|error| ("level", error.to_string())))
}

pub(crate) fn in_pitch_range(pitch: f32) -> f32 {
    pitch.clamp(*PITCHES.start(), *PITCHES.end())
}

fn names(items: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<Name> {
    items.into_iter().map(|item| item.as_ref().into()).collect()
}

fn texts(items: impl IntoIterator<Item = impl Into<String>>) -> Vec<String> {
    items.into_iter().map(Into::into).collect()
}
