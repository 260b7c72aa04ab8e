//! The stage's state of the world, and the calls that change it.

use std::collections::BTreeMap;
use std::collections::BTreeSet;
use std::sync::Arc;

use tonegraph_mixer_model::Name;
use tonegraph_scheduler::Settings;

use super::Stage;
use super::tick::Ranked;
use super::unseen::Unseen;
use crate::Pose;
use crate::error::blame;
use crate::play::InstanceKey;
use crate::world::{Conditions, Glide, Grid, Importance, Listeners, Pace, Rooms, Shape, Stands, Tones, Walls, Zones};
use crate::world::{Moment, Rounds};
use crate::{Desk, EmitterId, Listener, Playback, SoundError, Tone, VoiceId, Wall, WorldConfig, Zone};

pub(crate) struct World {
    pub(super) config: WorldConfig,
    pub(crate) pace: Pace,
    pub(super) listeners: Listeners,
    /// By the number of the emitter, and which of its pose's aspects moves.
    pub(super) glides: BTreeMap<(u64, usize), (EmitterId, Glide)>,
    pub(super) rounds: Rounds,
    pub(super) grid: Grid,
    pub(super) stands: Stands,
    /// The plays that are awake, the most important first.
    pub(super) ranked: Vec<Ranked>,
    /// The plays that the next tick must look at, or whether it must look at all.
    pub(super) urgent: BTreeSet<InstanceKey>,
    pub(super) has_jumped: bool,
    pub(super) zones: Zones,
    pub(super) walls: Walls,
    /// How far the portals and walls of each name have been opened.
    pub(super) openings: BTreeMap<Name, f32>,
    pub(super) rooms: Rooms,
    pub(super) tones: Tones,
    /// Each zone's loop that is wanted, with its share of the power and when it was started.
    pub(super) ambience: BTreeMap<Name, (VoiceId, f32, u64)>,
    /// The engine has been shut down, so no such loop starts again until the next level.
    pub(crate) is_hushed: bool,
    pub(super) next_estimate: u64,
    /// When the game last cast rays.
    pub(super) last_cast: Option<u64>,
    pub(super) unseen: BTreeMap<InstanceKey, Unseen>,
    pub(super) default_shape: Arc<Shape>,
    pub(super) max_voices: usize,
    pub(crate) hrtf_voices: usize,
    /// How many have a binaural filter of their own, and the least of them.
    pub(super) own_filters: (usize, Option<Importance>),
}

impl World {
    pub(super) fn new(settings: &Settings) -> Self {
        Self {
            config: WorldConfig::default(),
            pace: Pace::new(settings.sample_rate),
            listeners: Listeners::default(),
            glides: BTreeMap::new(),
            grid: Grid::default(),
            stands: Stands::default(),
            ranked: Vec::new(),
            urgent: BTreeSet::new(),
            rounds: Rounds::default(),
            has_jumped: false,
            zones: Zones::default(),
            walls: Walls::default(),
            openings: BTreeMap::new(),
            rooms: Rooms::default(),
            tones: Tones::default(),
            ambience: BTreeMap::new(),
            is_hushed: false,
            next_estimate: 0,
            last_cast: None,
            unseen: BTreeMap::new(),
            default_shape: Arc::new(Shape::new(&Playback::default())),
            max_voices: settings.max_voices,
            hrtf_voices: 0,
            own_filters: (0, None),
        }
    }

    pub(super) fn conditions(&self, desk: &Desk, frame: u64, sample_rate: u32) -> Conditions<'_> {
        let allows = |feature: fn(&tonegraph_mixer_model::Profile) -> bool| desk.mixer.profile().is_none_or(feature);
        Conditions {
            frame,
            sample_rate: sample_rate as f32,
            heads: &self.listeners.heads,
            config: &self.config,
            doppler: self.config.doppler * f32::from(allows(|profile| profile.doppler)),
            occlusion: self.config.occlusion
                * self.zones.blended(|zone| zone.occlusion)
                * f32::from(allows(|profile| profile.occlusion)),
            air_absorption: allows(|profile| profile.air_absorption).into(),
            has_reverb: desk.fittings.reverb && allows(|profile| profile.reverb),
            is_binaural: desk.fittings.bed && desk.preferences.hrtf && allows(|profile| profile.hrtf),
        }
    }
}

impl Stage {
    /// Notes that the program itself, and no script, has moved something.
    pub(crate) fn steer(&mut self) {
        self.world.pace.is_steered |= self.cue_frame.is_none();
    }

    /// Whether a change is one of the steps that a game makes in each of its frames. A script's have exact times.
    pub(super) fn is_step(&self, pose: &Pose, position: Option<[f32; 3]>) -> bool {
        position.is_some() && pose.over_s.is_none() && !pose.teleport && self.cue_frame.is_none()
    }

    /// Has the next tick come at once, and look at every sound.
    pub(crate) fn shake(&mut self) {
        self.world.has_jumped = true;
        self.world.pace.hurry(self.time());
    }

    /// Whether the graph needs the rooms.
    pub fn has_reverb(&self) -> bool {
        self.world.zones.has_reverb || self.world.config.estimate_room
    }

    /// Must be called when the room nodes may have lost their parameters.
    pub fn forget_rooms(&mut self) {
        self.world.rooms = Rooms::default();
        self.shake();
    }

    /// The world's global controls.
    pub fn world_config(&self) -> &WorldConfig {
        &self.world.config
    }

    /// Changes them.
    pub fn configure_world(&mut self, config: WorldConfig) -> Result<(), SoundError> {
        config.check().map_err(blame("table", &"world".into()))?;
        let mut loops = Vec::new();
        if config.units_per_metre != self.world.config.units_per_metre {
            loops = self.plays_in_order(|_| true);
            loops.retain(|id| self.unfile(id.key, None));
        }
        self.world.zones.estimate.take_if(|_| !config.estimate_room);
        self.world.config = config;
        loops.into_iter().for_each(|id| self.file(id.key));
        self.shake();
        Ok(())
    }

    /// Moves a listener, or adds one.
    pub fn set_listener(&mut self, listener: &Listener) -> Result<(), SoundError> {
        let (frame, rate) = (self.time(), self.sample_rate() as f32);
        let is_step = self.is_step(&listener.pose, listener.pose.at.or(listener.attenuate_at));
        let World { listeners, rounds, config, .. } = &mut self.world;
        let moment = |last: Moment| if is_step { rounds.moment(last, frame, rate) } else { Moment::at(frame) };
        match listeners.change(listener, moment, rate, config)? {
            true => self.shake(),
            false if listener.pose.over_s.is_some() => self.world.pace.hurry(frame),
            false => self.world.pace.stir(frame),
        }
        self.steer();
        Ok(())
    }

    /// Removes a listener, unless it is the last.
    pub fn remove_listener(&mut self, name: &str) -> Result<(), SoundError> {
        self.world.listeners.remove(&name.into()).map(|()| self.shake())
    }

    /// Sets how far the portals and walls of one name are open, from 0 to 1.
    pub fn set_openness(&mut self, name: &str, openness: f32) -> Result<(), SoundError> {
        let (name, world) = (Name::from(name), &self.world);
        let known = || world.zones.portal_names().chain(world.walls.names());
        if !world.openings.contains_key(&name) && !known().any(|known| *known == name) {
            return Err(SoundError::unknown("portal or wall", &name, known()));
        } else if !(0.0..=1.0).contains(&openness) {
            return Err(SoundError::Invalid(format!("the openness must be from 0 to 1, not {openness}")));
        }
        self.world.openings.insert(name, openness);
        self.world.pace.stir(self.time());
        Ok(())
    }

    pub(crate) fn define_zone(&mut self, zone: Zone) -> Result<(), SoundError> {
        let is_known = |sound: &Name| self.sounds.id(sound).map(drop).map_err(|error| ("ambient", error.to_string()));
        zone.check()
            .and(self.check_level(zone.level.as_ref()))
            .and_then(|()| zone.ambient.iter().try_for_each(is_known))
            .map_err(blame("zone", &zone.name))?;
        self.world.zones.define(zone);
        self.world.pace.stir(self.time());
        Ok(())
    }

    pub(crate) fn define_wall(&mut self, wall: Wall) -> Result<(), SoundError> {
        let name = if wall.name.is_empty() { "(unnamed)".into() } else { wall.name.clone() };
        self.check_level(wall.level.as_ref())
            .and_then(|()| self.world.walls.define(wall))
            .map_err(blame("wall", &name))?;
        self.world.pace.stir(self.time());
        Ok(())
    }

    pub(crate) fn define_tone(&mut self, tone: Tone) -> Result<(), SoundError> {
        self.world.tones.define(tone).map_err(blame("table", &"tone".into()))?;
        self.world.pace.stir(self.time());
        Ok(())
    }

    /// Follows a change to the mixer, the preferences or the number of voices.
    pub(crate) fn follow_mixer(&mut self, max_voices: Option<usize>) {
        let frame = self.controller.landing_frame();
        let (pause, world) = ((frame, if frame > 0 { self.declick_frames() } else { 0 }), &mut self.world);
        world.max_voices = max_voices.unwrap_or(world.max_voices);
        world.stands.follow(&self.desk, world.max_voices, pause);
        if !world.stands.all.is_empty() {
            self.shake();
        }
    }
}
