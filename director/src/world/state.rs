//! The world as a whole. Each change goes to the part that it concerns, and has the timer tick for as long as it matters.

use std::sync::Arc;

use glam::Vec3;
use tonegraph_graph::voice::Placement;
use tonegraph_mixer_model::Name;

use super::bus_budgets::BusInfo;
use super::emitter::EmitterState;
use super::emitters::{Emitters, Shift};
use super::grid::Grid;
use super::hearing::{Attenuation, Caster, Conditions, Features, GRACE_S};
use super::listeners::Listeners;
use super::placed::{Admission, Arrival, PlacedPlays};
use super::ray_turns::{self, RayTurns, Wanted, line_of};
use super::rays::occlusion_between;
use super::rounds::Rounds;
use super::surroundings::Surroundings;
use super::tick::{Move, Tick, Ticker};
use super::timer::TickTimer;
use super::{Emitter, Geometry, Listener, Moment, Pose, RayBatch, Tone, WorldConfig};
use crate::error::{SoundError, blame};
use crate::ids::{EmitterId, EmitterKey, EngineId, PlayKey};
use crate::library::{SourceClass, SpatialKeys};

/// Emitters, listeners, zones and walls, and the plays among them.
pub struct World {
    pub(crate) emitters: Emitters,
    pub(crate) placed: PlacedPlays,
    pub(crate) surroundings: Surroundings,
    pub(crate) timer: TickTimer,
    pub(crate) view: View,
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
            has_reverb: self.features.reverb,
            is_binaural: self.features.binaural,
        }
    }

    fn frames(&self, seconds: f32) -> u64 {
        (f64::from(seconds) * f64::from(self.sample_rate)).round() as u64
    }
}

/// What the listener's move between zones has brought.
pub(crate) struct ZoneChange {
    pub entered: Option<Name>,
    /// The tones have changed, over this many frames.
    pub tone_frames: Option<u64>,
}

/// Listeners, emitters and geometry.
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
            },
            surroundings,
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

    /// Whether the graph needs the rooms.
    pub fn has_reverb(&self) -> bool {
        self.geometry().zones.has_reverb || self.view.config.estimate_room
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
        }
        self.surroundings.zones.estimate.take_if(|_| !config.estimate_room);
        self.view.config = config;
        for (_, key) in loops {
            self.file(key);
        }
        self.refresh_all();
        Ok(())
    }

    /// Moves a listener, or adds one.
    pub fn set_listener(&mut self, listener: &Listener) -> Result<(), SoundError> {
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
        Ok(())
    }

    /// Removes a listener, unless it is the last.
    pub fn remove_listener(&mut self, name: &str) -> Result<(), SoundError> {
        self.view.listeners.remove(&name.into())?;
        self.refresh_all();
        Ok(())
    }

    /// Adds an emitter.
    pub fn add_emitter(&mut self, emitter: Emitter) -> Result<EmitterId, SoundError> {
        let pose = emitter.pose;
        pose.check()?;
        let id = self.emitters.add(emitter);
        self.shift(id.key, &pose);
        Ok(id)
    }

    /// Adds one that has no handle, and goes with its last play.
    pub(crate) fn add_anonymous_emitter(&mut self, emitter: Emitter) -> Result<EmitterKey, SoundError> {
        let key = self.add_emitter(emitter)?.key;
        self.emitters.all[key].is_orphan = true;
        self.emitters.all[key].is_anonymous = true;
        Ok(key)
    }

    /// Adds such a one that is like another, some metres from it. Where that has no position, it is as far from the listener.
    pub(crate) fn add_emitter_near(
        &mut self,
        other: Option<EmitterKey>,
        offset_m: Vec3,
    ) -> Result<EmitterKey, SoundError> {
        let other = self.emitters.get(other);
        let centre = other.filter(|other| other.is_placed).map(|other| other.motion.position);
        let position =
            centre.unwrap_or(self.view.listeners.all[0].vantage()) + offset_m * self.view.config.units_per_metre;
        let emitter = other.map_or(Emitter::new(), |other| Emitter::new().privacy(other.privacy).cull(other.culls));
        let extras = other.and_then(|other| other.extras.clone());
        let key = self.add_anonymous_emitter(emitter.pose(position.to_array()))?;
        self.emitters.all[key].extras = extras;
        Ok(key)
    }

    /// How far an emitter is from the nearest listener who can hear it. One that has no position is 0 m away.
    pub(crate) fn distance_m(&self, emitter: Option<EmitterKey>) -> f32 {
        let Some(emitter) = self.emitters.get(emitter).filter(|emitter| emitter.is_placed) else { return 0.0 };
        let listeners = self.view.listeners.all.iter().filter(|listener| emitter.is_heard_on(listener.privacy));
        let distances = listeners.map(|listener| listener.vantage().distance(emitter.motion.position));
        (distances.fold(f32::INFINITY, f32::min) / self.view.config.units_per_metre).min(f32::MAX)
    }

    /// Adds a context tag to an emitter, or removes one.
    pub fn tag_emitter(&mut self, emitter: EmitterId, tag: &str, on: bool) -> Result<(), SoundError> {
        let key = self.emitters.key(emitter)?;
        let tag = Name::from(tag);
        let tags = &mut self.emitters.all[key].extras.get_or_insert_default().tags;
        tags.retain(|old| *old != tag);
        tags.extend(on.then_some(tag));
        Ok(())
    }

    /// Puts an emitter on a privacy channel.
    pub fn set_privacy(&mut self, emitter: EmitterId, channel: u32) -> Result<(), SoundError> {
        let key = self.emitters.key(emitter)?;
        if self.emitters.all[key].privacy != channel {
            self.emitters.all[key].privacy = channel;
            self.review_plays_of(key);
        }
        Ok(())
    }

    /// Moves an emitter.
    pub fn move_emitter(&mut self, emitter: EmitterId, pose: &Pose) -> Result<(), SoundError> {
        pose.check()?;
        let key = self.emitters.key(emitter)?;
        self.steer();
        self.shift(key, pose);
        Ok(())
    }

    /// `pose` has been checked.
    pub(crate) fn shift(&mut self, key: EmitterKey, pose: &Pose) {
        let View { frame, sample_rate, ref config, .. } = self.view;
        let is_step = self.is_step(pose, pose.at);
        let moment = |emitter: &EmitterState| match is_step && emitter.is_placed {
            true => self.rounds.moment(emitter.motion.moved, frame, sample_rate),
            false => Moment::at(frame),
        };
        match self.emitters.shift(key, pose, frame, moment, sample_rate, config) {
            Shift::Glides => self.timer.hurry(frame),
            Shift::Moved { .. } if self.emitters.all[key].plays.is_empty() => {}
            Shift::Moved { from, is_jump } => {
                self.placed.refile(&self.emitters.all[key], from, config.units_per_metre);
                self.mark_changed();
                if is_jump {
                    self.review_plays_of(key);
                }
            }
        }
    }

    fn review_plays_of(&mut self, emitter: EmitterKey) {
        let plays = self.emitters.all[emitter].plays.iter().filter(|&&key| self.placed.all.contains_key(key));
        self.placed.urgent.extend(plays);
        self.timer.hurry(self.view.frame);
    }

    /// Sets how far the portals and walls of one name are open, from 0 to 1.
    pub fn set_openness(&mut self, name: &str, openness: f32) -> Result<(), SoundError> {
        self.surroundings.set_openness(name.into(), openness)?;
        self.mark_changed();
        Ok(())
    }

    /// The zones and walls.
    pub fn geometry(&self) -> &Geometry {
        &self.surroundings.geometry
    }

    pub(crate) fn geometry_mut(&mut self) -> &mut Geometry {
        self.mark_changed();
        &mut self.surroundings.geometry
    }

    /// Goes over to other zones and walls, and returns the earlier ones.
    pub fn replace_geometry(&mut self, geometry: Geometry) -> Geometry {
        self.surroundings.zones.follow_map(&geometry.zones);
        self.refresh_all();
        std::mem::replace(&mut self.surroundings.geometry, geometry)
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

/// Plays.
impl World {
    /// Gives a new play its place.
    pub(crate) fn admit(&mut self, arrival: &Arrival<'_>) -> Admission {
        let admission = self.placed.admit(arrival, self.emitters.get(arrival.emitter), &self.view.conditions());
        match admission {
            Admission::Inaudible | Admission::Private => return admission,
            Admission::Awake => self.take_first_look(arrival.key),
            Admission::Asleep { is_urgent: true } => self.timer.hurry(self.view.frame),
            Admission::Asleep { .. } => {}
        }
        self.note_octave(arrival.key);
        self.mark_changed();
        admission
    }

    /// Works out where a play that is starting or waking is, walls included, so that it is right from its first frame.
    pub(crate) fn take_first_look(&mut self, key: PlayKey) {
        let now = self.view.conditions();
        let line = line_of(key, &self.placed, &self.emitters, &now).filter(|_| self.view.features.occlusion);
        let play = &mut self.placed.all[key];
        let Some(awake) = &mut play.awake else { return };
        if let Some(line) = line.filter(|_| self.surroundings.can_occlude()) {
            self.surroundings.index();
            let metre = now.config.units_per_metre;
            let occlusion = occlusion_between(&mut &self.surroundings, line, metre, now.config.liquid_occlusion);
            awake.note_rays(Caster::Walls, now.frame, occlusion);
        }
        if line.is_some() && self.rays.is_game_casting(&now) {
            awake.awaits_ray = true;
            self.rays.awaited.insert(key, now.frame);
        }
        play.has_voices = true;
        awake.update(
            &play.keys,
            self.emitters.get(play.emitter),
            self.surroundings.tones.at(play.class, now.frame),
            &now,
        );
    }

    /// What a play of a class starts with: its own placement and whether that is out of earshot, or else the class's tone.
    pub(crate) fn placement(&self, key: PlayKey, class: SourceClass) -> (Option<Placement>, bool) {
        match self.placed.awake(key) {
            Some(awake) => (Some(awake.placement), awake.is_culled),
            None => (
                Some(self.surroundings.tones.goal(class).direct()).filter(|direct| *direct != Placement::DIRECT),
                false,
            ),
        }
    }

    fn file(&mut self, key: PlayKey) {
        self.placed.file(key, self.placed.position_m(key, &self.emitters, self.view.config.units_per_metre));
        self.note_octave(key);
    }

    fn unfile(&mut self, key: PlayKey) -> bool {
        self.placed.unfile(key, self.placed.position_m(key, &self.emitters, self.view.config.units_per_metre))
    }

    /// Tells a loop's emitter how far it can move without leaving that loop's cell.
    fn note_octave(&mut self, key: PlayKey) {
        let play = &self.placed.all[key];
        if let Some(emitter) = play.emitter.filter(|_| play.may_sleep()) {
            let octave = Grid::octave(play.keys.max_m);
            let finest = &mut self.emitters.all[emitter].finest_octave;
            *finest = Some(finest.map_or(octave, |finest| finest.min(octave)));
        }
    }

    /// Keeps a loop from ever sleeping again. Returns whether it was asleep, and so needs voices now.
    pub(crate) fn keep_awake(&mut self, key: PlayKey) -> bool {
        if !self.unfile(key) || self.placed.all[key].has_voices {
            return false;
        }
        let play = &self.placed.all[key];
        if play.awake.is_none() {
            let now = self.view.conditions();
            let attenuation = Attenuation::new(&play.keys, self.emitters.get(play.emitter), now.listeners, now.config);
            self.placed.wake(key, attenuation);
        }
        self.mark_changed();
        true
    }

    /// Gives a play that has a sound's `old` keys for 3D its `new` ones.
    pub(crate) fn replace_keys(&mut self, key: PlayKey, old: &Arc<SpatialKeys>, new: &Arc<SpatialKeys>) {
        if self.placed.all.get(key).is_some_and(|play| Arc::ptr_eq(&play.keys, old)) {
            let was_filed = self.unfile(key);
            self.placed.all[key].keys = new.clone();
            if was_filed {
                self.file(key);
            }
            self.mark_changed();
        }
    }

    /// Has a placed play glide to another `spatial_blend` or, with `index` 1, `spread`, by frame `end`.
    pub(crate) fn tween_spatial(&mut self, key: PlayKey, index: usize, value: f32, end: u64) {
        let frame = self.view.frame;
        if let Some(awake) = self.placed.awake_mut(key).filter(|awake| !awake.is_field) {
            awake.tweens[index] = Some((value, end));
            awake.updated_at = awake.updated_at.map(|_| frame);
        }
        self.placed.urgent.insert(key);
        self.timer.hurry(frame);
        self.timer.stay_until(end + self.view.frames(1.0));
    }

    /// Has a play leave the budgets on `frame`, by which it is expected to be over. It no longer sleeps.
    pub(crate) fn expect_end(&mut self, key: PlayKey, frame: u64) {
        self.unfile(key);
        if let Some(awake) = self.placed.awake_mut(key) {
            awake.expected_end = awake.expected_end.min(frame);
            self.timer.stay_until(frame);
        }
        if self.placed.all.contains_key(key) {
            self.mark_changed();
        }
    }

    /// Notes that a play has really ended on `frame`. Returns whether it may be removed now.
    ///
    /// A script that is sent ahead hears of an end later than one that is rendered offline. So that both decide alike, a
    /// play that ends while it counts in the budgets stays there for as long as that news can take.
    pub(crate) fn note_end(&mut self, key: PlayKey, frame: u64) -> bool {
        let news_frames = self.view.frames(GRACE_S / 2.0);
        let Some(awake) = self.placed.awake_mut(key) else { return true };
        let leaves_at = match frame.checked_sub(awake.expected_end) {
            Some(late) if late <= news_frames => return true,
            Some(_) => frame + news_frames,
            None => awake.expected_end.min(frame + news_frames),
        };
        awake.leaves_at = Some(leaves_at);
        // At rest, no tick would come to remove it, and none would be misled by its absence.
        let is_at_rest = self.timer.is_at_rest_by(frame);
        if !is_at_rest {
            self.timer.stay_until(leaves_at);
        }
        is_at_rest
    }

    /// Takes a play out of the world, to be admitted again. It stays on its emitter.
    pub(crate) fn withdraw(&mut self, key: PlayKey) {
        self.remove(key, None);
        self.placed.unrank(key);
    }

    pub(crate) fn remove(&mut self, key: PlayKey, emitter: Option<EmitterKey>) {
        self.unfile(key);
        self.placed.remove(key);
        self.rays.awaited.remove(&key);
        if let Some(emitter) = emitter {
            self.emitters.detach(emitter, key);
        }
    }
}

/// Ticks and rays.
impl World {
    /// The first half of a tick: moves what glides, and follows the listener through the zones.
    pub(crate) fn follow_listener(&mut self) -> ZoneChange {
        let View { frame, sample_rate, .. } = self.view;
        let metre = self.view.config.units_per_metre;
        let elapsed = self.timer.tick(frame);
        let period = self.timer.period();
        let gliding = self.emitters.glide(frame, period, sample_rate);
        let mut is_changing = self.view.listeners.glide(frame, period, sample_rate) || !gliding.is_empty();
        for (key, from) in gliding {
            self.placed.refile(&self.emitters.all[key], from, metre);
        }

        self.surroundings.index();
        let Surroundings { geometry, zones, tones, openings, .. } = &mut self.surroundings;
        let elapsed_ms = if frame == 0 { f32::INFINITY } else { elapsed as f32 * 1000.0 / sample_rate };
        let before = zones.current.zone.name.clone();
        is_changing |= zones.follow(&geometry.zones, self.view.listeners.all[0].vantage(), metre, openings, elapsed_ms);
        self.view.zone_occlusion = zones.blended(|zone| zone.occlusion);
        if is_changing {
            self.timer.mark_changed(frame);
        }

        let zone = &zones.current.zone;
        let frames = if frame == 0 { 0 } else { self.view.frames(zone.transition_ms / 1000.0).max(period) };
        let has_new_tone = tones.enter(zone.environment(), zone.tone, (frame, frame + frames), sample_rate);
        if has_new_tone {
            self.timer.stay_until(frame + frames + self.view.frames(1.0));
        }
        ZoneChange {
            entered: (zone.name != before).then(|| zone.name.clone()),
            tone_frames: has_new_tone.then_some(frames),
        }
    }

    /// The second half of a tick. It returns what is to be done about plays. `declick_blocks` is the time of a move that can't wait.
    pub(crate) fn choose_and_place(&mut self, declick_blocks: u32) -> Tick {
        let mut tick = Tick::default();
        for key in self.rays.overdue(&self.view.conditions()) {
            self.reveal(key, declick_blocks, &mut tick);
        }
        let refreshes_all = std::mem::take(&mut self.refreshes_all) || self.view.frame == 0;
        let now = self.view.conditions();
        let Self { placed, timer, emitters, .. } = self;
        Ticker { placed, timer, emitters, now: &now, refreshes_all, tick: &mut tick }.choose();

        let occludes = self.view.features.occlusion && self.surroundings.can_occlude();
        if occludes || self.view.config.estimate_room {
            let mut batch = self.plan_batch(Caster::Walls, occludes);
            batch.carry_out(&mut &self.surroundings);
            self.take_batch(&batch, Caster::Walls);
        }

        let now = self.view.conditions();
        let Self { placed, timer, emitters, .. } = self;
        Ticker { placed, timer, emitters, now: &now, refreshes_all, tick: &mut tick }.place(&self.surroundings.tones);
        self.timer.plan_next(now.frame);
        tick
    }

    fn plan_batch(&mut self, caster: Caster, occlusion: bool) -> RayBatch {
        let room = self.view.config.estimate_room && self.surroundings.zones.current.zone.bounds().is_none();
        let wanted = Wanted { caster, occlusion, room };
        let (batch, ticks) = self.rays.plan(wanted, &self.placed, &self.emitters, &self.view.conditions());
        self.timer.allow_for(ticks);
        batch
    }

    fn take_batch(&mut self, batch: &RayBatch, caster: Caster) -> ray_turns::Findings {
        let mut findings = ray_turns::take_findings(batch, caster, self.view.frame, &mut self.placed);
        if let Some(room) = batch.room.filter(|_| self.view.config.estimate_room) {
            let Surroundings { zones, geometry, .. } = &mut self.surroundings;
            findings.is_news |= zones.estimate.as_ref().is_none_or(|(last, _)| *last != room);
            zones.take_estimate(room, &geometry.zones);
        }
        findings
    }

    /// The rays that the game is to cast next.
    pub fn plan_rays(&mut self) -> RayBatch {
        self.rays.last_cast = Some(self.view.frame);
        self.plan_batch(Caster::Game, self.view.features.occlusion)
    }

    /// Takes what they found.
    pub(crate) fn take_rays(&mut self, batch: &RayBatch, declick_blocks: u32) -> Tick {
        self.steer();
        let findings = self.take_batch(batch, Caster::Game);
        if findings.is_news {
            self.mark_changed();
        }
        let mut tick = Tick::default();
        for key in findings.first_seen {
            self.reveal(key, declick_blocks, &mut tick);
        }
        tick
    }

    /// Has a play's occlusion sent at once, without waiting for its turn.
    fn reveal(&mut self, key: PlayKey, blocks: u32, tick: &mut Tick) {
        self.rays.awaited.remove(&key);
        tick.revealed.push(key);
        let now = self.view.conditions();
        let Some(play) = self.placed.all.get_mut(key) else { return };
        let Some(awake) = &mut play.awake else { return };
        awake.trust_rays();
        awake.update(
            &play.keys,
            self.emitters.get(play.emitter),
            self.surroundings.tones.at(play.class, now.frame),
            &now,
        );
        tick.moves.push(Move { key, placement: awake.placement, blocks, is_culled: awake.is_culled });
    }
}
