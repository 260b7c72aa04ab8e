//! The world as a whole. Each change goes to the part that it concerns, and has the timer tick for as long as it matters.

mod emitters;
mod geometry;
mod plays;
mod rays;
mod ticks;

use tonegraph_mixer_model::MixerFeatures;
use tonegraph_nodes::ShelfDesign;

use crate::error::{SoundError, blame};
use crate::ids::EngineId;
use crate::world::bus_budgets::BusInfo;
use crate::world::emitters::Emitters;
use crate::world::hearing::{Conditions, Features};
use crate::world::listeners::Listeners;
use crate::world::placed::PlacedPlays;
use crate::world::propagation::Propagation;
use crate::world::ray_turns::RayTurns;
use crate::world::rounds::Rounds;
use crate::world::surroundings::Surroundings;
use crate::world::timer::TickTimer;
use crate::world::{Geometry, Listener, Moment, Pose, Tone, WorldConfig};

pub(crate) use emitters::check_occlusion;

/// Emitters, listeners, zones and walls, and the plays among them.
pub struct World {
    pub(crate) emitters: Emitters,
    pub(crate) placed: PlacedPlays,
    pub(crate) surroundings: Surroundings,
    pub(crate) timer: TickTimer,
    pub(crate) view: View,
    pub(crate) propagation: Propagation,
    /// No game waits for its calls, so they can cast rays.
    pub(crate) is_offline: bool,
    rays: RayTurns,
    rounds: Rounds,
    /// The next tick must look at every play.
    refreshes_all: bool,
    /// The change under way is a script's, and so has an exact time.
    is_scripted: bool,
}

/// All that a play's placement depends on, apart from the play and its emitter.
pub(crate) struct View {
    pub listeners: Listeners,
    config: WorldConfig,
    features: Features,
    /// The zones' factor on occlusion.
    zone_occlusion: f32,
    /// The time of the change under way. It never goes back, although a script's changes come ahead of the program's.
    frame: u64,
    sample_rate: f32,
    shelves: ShelfDesign,
}

impl View {
    pub fn conditions(&self) -> Conditions<'_> {
        Conditions {
            frame: self.frame,
            sample_rate: self.sample_rate,
            listeners: &self.listeners.all,
            config: &self.config,
            doppler: self.config.doppler * f32::from(self.features.doppler),
            occlusion: self.config.occlusion * self.zone_occlusion * f32::from(self.features.occlusion),
            air_absorption: self.features.air_absorption.into(),
            has_occlusion: self.features.occlusion,
            has_reverb: self.features.reverb,
            has_neighbours: self.features.reverb && self.features.neighbours,
            has_reflections: self.features.reverb && self.features.reflections,
            shelves: &self.shelves,
            is_binaural: self.features.binaural,
        }
    }

    fn frames(&self, seconds: f32) -> u64 {
        (f64::from(seconds) * f64::from(self.sample_rate)).round() as u64
    }
}

impl World {
    pub(crate) fn new(engine: EngineId, sample_rate: u32, hrtf_voices: usize) -> Self {
        let mut placed = PlacedPlays::default();
        placed.own_filters.most = hrtf_voices;
        let surroundings = Surroundings::default();
        Self {
            emitters: Emitters::new(engine),
            placed,
            timer: TickTimer::new(sample_rate),
            view: View {
                listeners: Listeners::default(),
                config: WorldConfig::default(),
                features: Features::default(),
                zone_occlusion: surroundings.zones.blended(|zone| zone.occlusion),
                frame: 0,
                sample_rate: sample_rate as f32,
                shelves: ShelfDesign::new(sample_rate),
            },
            surroundings,
            propagation: Propagation::default(),
            is_offline: false,
            rays: RayTurns::default(),
            rounds: Rounds::default(),
            refreshes_all: false,
            is_scripted: false,
        }
    }

    /// Sets the time of the changes that follow: `now`, or that of a script's line.
    pub(crate) fn set_time(&mut self, now: u64, scripted: Option<u64>) {
        self.is_scripted = scripted.is_some();
        // Once the program moves things itself, a script that runs ahead must not take the world's clock with it.
        let frame = scripted.filter(|_| !self.timer.is_steered).unwrap_or(now);
        self.view.frame = self.view.frame.max(frame);
    }

    pub(crate) fn frame(&self) -> u64 {
        self.view.frame
    }

    /// Notes that something has been moved, which counts as steering unless a script did it.
    pub(crate) fn steer(&mut self) {
        self.timer.is_steered |= !self.is_scripted;
    }

    pub(crate) fn mark_changed(&mut self) {
        self.timer.mark_changed(self.view.frame);
    }

    /// Has the next tick come at once, and look at every play.
    pub(crate) fn refresh_all(&mut self) {
        self.refreshes_all = true;
        self.timer.hurry(self.view.frame);
    }

    /// Whether a change is one of the steps that a game makes in each of its frames. A script's have exact times.
    fn is_step(&self, pose: &Pose, position: Option<[f32; 3]>) -> bool {
        position.is_some() && pose.over_s.is_none() && !pose.teleport && !self.is_scripted
    }

    /// Adds to a mixer's features the nodes that the world needs. None is ever taken away.
    pub fn complete_features(&self, features: &mut MixerFeatures) {
        let Geometry { zones, has_solids, .. } = self.geometry();
        let has_ways_between_rooms = zones.has_portals || *has_solids || self.view.listeners.all.len() > 1;
        features.reverb |= zones.has_reverb || self.view.config.estimate_room;
        features.reflections |= zones.has_measured;
        features.neighbours |= zones.has_measured || zones.has_reverb && has_ways_between_rooms;
    }

    /// The global controls.
    pub fn config(&self) -> &WorldConfig {
        &self.view.config
    }

    /// Changes them.
    pub(crate) fn configure(&mut self, config: WorldConfig) -> Result<(), SoundError> {
        config.check().map_err(blame("table", &"world".into()))?;
        let mut loops = Vec::new();
        if config.units_per_metre != self.view.config.units_per_metre {
            loops.extend(self.placed.all.iter().map(|(key, play)| (play.number, key)));
            loops.sort_unstable();
            loops.retain(|&(_, key)| self.unfile(key));
            self.surroundings.is_redefined = true;
        }
        self.surroundings.zones.estimate.take_if(|_| !config.estimate_room);
        self.view.config = config;
        for (_, key) in loops {
            self.file(key);
        }
        self.refresh_all();
        Ok(())
    }

    /// Moves a listener, or adds one. Returns whether it has added one.
    pub fn set_listener(&mut self, listener: &Listener) -> Result<bool, SoundError> {
        let count = self.view.listeners.all.len();
        let is_step = self.is_step(&listener.pose, listener.pose.at.or(listener.attenuate_at));
        let View { listeners, config, frame, sample_rate, .. } = &mut self.view;
        let moment =
            |last: Moment| if is_step { self.rounds.moment(last, *frame, *sample_rate) } else { Moment::at(*frame) };
        let is_sudden = listeners.change(listener, moment, *sample_rate, config)?;
        if is_sudden {
            self.refresh_all();
        } else if listener.pose.over_s.is_some() {
            self.timer.hurry(self.view.frame);
        } else {
            self.mark_changed();
        }
        self.steer();
        Ok(self.view.listeners.all.len() > count)
    }

    /// Removes a listener, unless it is the last.
    pub fn remove_listener(&mut self, name: &str) -> Result<(), SoundError> {
        self.view.listeners.remove(&name.into())?;
        self.refresh_all();
        Ok(())
    }

    pub(crate) fn define_tone(&mut self, tone: Tone) -> Result<(), SoundError> {
        self.surroundings.tones.define(tone).map_err(blame("table", &"tone".into()))?;
        self.mark_changed();
        Ok(())
    }

    /// Follows a change to the mixer that lands on `frame`. A play that it pauses goes on for `fade_frames`.
    pub(crate) fn follow_mixer(&mut self, buses: BusInfo<'_>, features: Features, frame: u64, fade_frames: u64) {
        self.view.features = features;
        self.placed.budgets.follow(buses, frame, fade_frames);
        if !self.placed.budgets.all.is_empty() {
            self.refresh_all();
        }
    }
}
