//! Adding, moving and removing emitters.

use glam::Vec3;
use tonegraph_mixer_model::Name;
use tonegraph_scheduler::{StopReason, Tween};

use super::Stage;
use crate::emitter::Body;
use crate::world::Moment;
use crate::world::{Glide, Grid};
use crate::{Emitter, EmitterId, Pose, SoundError, VoiceId};

impl Stage {
    pub(super) fn body(&mut self, emitter: EmitterId) -> Result<&mut Body, SoundError> {
        self.emitters.get_mut(emitter).filter(|body| !body.is_orphan).ok_or(SoundError::StaleEmitter)
    }

    /// Adds an emitter.
    pub fn add_emitter(&mut self, emitter: Emitter) -> Result<EmitterId, SoundError> {
        let pose = emitter.pose;
        pose.check()?;
        self.emitters_made += 1;
        let id = self.emitters.insert(Body::new(self.emitters_made, emitter));
        self.shift(id, &pose);
        Ok(id)
    }

    /// Adds a context tag to an emitter, or removes one.
    pub fn tag_emitter(&mut self, emitter: EmitterId, tag: &str, on: bool) -> Result<(), SoundError> {
        let (tags, tag) = (&mut self.body(emitter)?.extras.get_or_insert_default().tags, Name::from(tag));
        tags.retain(|old| *old != tag);
        tags.extend(on.then_some(tag));
        Ok(())
    }

    /// Puts an emitter on a privacy channel.
    pub fn set_privacy(&mut self, emitter: EmitterId, channel: u32) -> Result<(), SoundError> {
        if std::mem::replace(&mut self.body(emitter)?.privacy, channel) != channel {
            self.review_plays_of(emitter);
        }
        Ok(())
    }

    /// Moves an emitter.
    pub fn move_emitter(&mut self, emitter: EmitterId, pose: &Pose) -> Result<(), SoundError> {
        pose.check().and(self.body(emitter).map(drop))?;
        self.steer();
        self.shift(emitter, pose);
        Ok(())
    }

    pub(crate) fn move_voice(&mut self, id: VoiceId, pose: &Pose) -> Result<(), SoundError> {
        pose.check()?;
        let Some(instance) = self.instance(id).filter(|instance| !instance.voices.is_empty()) else {
            return Ok(());
        };
        let (emitter, label) = (instance.emitter.filter(|_| instance.spot.is_some()), &instance.label);
        let emitter = emitter
            .ok_or_else(|| SoundError::Invalid(format!("`{label}` was played without a position, so it can't move")))?;
        self.steer();
        self.shift(emitter, pose);
        Ok(())
    }

    /// `pose` has been checked.
    pub(super) fn shift(&mut self, emitter: EmitterId, pose: &Pose) {
        let (frame, rate) = (self.time(), self.sample_rate() as f32);
        let is_step = self.is_step(pose, pose.at) && self.emitters[emitter].is_placed;
        let (body, world) = (&mut self.emitters[emitter], &mut self.world);
        let is_first = pose.at.is_some() && !std::mem::replace(&mut body.is_placed, true);
        let glides = Glide::both(&body.motion, pose, frame, rate).map(|glide| glide.filter(|_| !is_first));
        for (aspect, (is_given, glide)) in pose.aspects().into_iter().zip(glides).enumerate() {
            match glide {
                Some(glide) => _ = world.glides.insert((body.number, aspect), (emitter, glide)),
                None if is_given => _ = world.glides.remove(&(body.number, aspect)),
                None => {}
            }
        }
        if glides.iter().any(Option::is_some) {
            return world.pace.hurry(frame);
        }
        let before = body.motion.position;
        let moment = if is_step { world.rounds.moment(body.motion.moved, frame, rate) } else { Moment::at(frame) };
        let is_jump =
            body.motion.set(&Pose { teleport: pose.teleport || is_first, ..*pose }, moment, rate, &world.config);
        if !body.plays.is_empty() {
            world.pace.stir(frame);
            self.refile(emitter, before);
            if is_jump {
                self.review_plays_of(emitter);
            }
        }
    }

    fn review_plays_of(&mut self, emitter: EmitterId) {
        self.world.urgent.extend(&self.emitters[emitter].plays);
        self.world.pace.hurry(self.time());
    }

    /// Moves an emitter's loops in the grid, from where it was `before`.
    pub(super) fn refile(&mut self, emitter: EmitterId, before: Vec3) {
        let (body, metre) = (&self.emitters[emitter], self.world.config.units_per_metre);
        let has_left =
            |octave: i8| Grid::cell(octave, before / metre) != Grid::cell(octave, body.motion.position / metre);
        if body.finest_octave.is_some_and(has_left) {
            for key in body.plays.clone() {
                if self.unfile(key, Some(before)) {
                    self.file(key);
                }
            }
        }
    }

    /// Returns its last pose and its privacy channel.
    pub(crate) fn remove_emitter(&mut self, emitter: EmitterId) -> Result<(Option<Pose>, u32), SoundError> {
        for key in self.body(emitter)?.plays.clone() {
            let instance = &self.instances[key];
            if instance.voices.iter().any(|voice| !voice.repeat.is_empty()) {
                self.stop(VoiceId { number: instance.number, key }, Tween::default(), StopReason::Explicit)?;
            }
        }
        let body = &mut self.emitters[emitter];
        body.is_orphan = true;
        let pose = Pose::new().at(body.motion.position.to_array()).facing(body.motion.facing.to_array());
        let last = (body.is_placed.then_some(pose), body.privacy);
        self.drop_if_orphaned(emitter);
        Ok(last)
    }

    pub(super) fn drop_if_orphaned(&mut self, emitter: EmitterId) {
        if self.emitters.get(emitter).is_some_and(|body| body.is_orphan && body.plays.is_empty()) {
            self.emitters.remove(emitter);
        }
    }
}
