//! Changes to emitters.

use glam::Vec3;
use tonegraph_mixer_model::Name;

use super::{View, World};
use crate::error::{SoundError, in_range};
use crate::ids::{EmitterId, EmitterKey};
use crate::world::emitter::{EmitterState, Extras};
use crate::world::emitters::Shift;
use crate::world::{Emitter, Moment, Pose};

/// Checks what a program sets a sound's occlusion to.
pub(crate) fn check_occlusion(occlusion: Option<f32>) -> Result<(), SoundError> {
    in_range("occlusion", occlusion, 0.0..=1.0).map_err(crate::world::pose::invalid)
}

impl World {
    /// Adds an emitter.
    pub fn add_emitter(&mut self, emitter: Emitter) -> Result<EmitterId, SoundError> {
        let pose = emitter.pose;
        pose.check()?;
        check_occlusion(emitter.occlusion)?;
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
        self.emitters.all[key].extras = extras.map(|extras| Box::new(Extras { size: Vec3::ZERO, ..*extras }));
        Ok(key)
    }

    /// How far an emitter is from the nearest listener who can hear it. One that has no position is 0 m away.
    pub(crate) fn distance_m(&self, emitter: Option<EmitterKey>) -> f32 {
        let Some(emitter) = self.emitters.get(emitter).filter(|emitter| emitter.is_placed) else { return 0.0 };
        let listeners = self.view.listeners.all.iter().filter(|listener| emitter.is_heard_on(listener.privacy));
        let distances = listeners.map(|listener| listener.vantage().distance(emitter.nearest_to(listener.vantage())));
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

    /// Sets an emitter's occlusion in place of what walls, meshes and rays give it, or with `None` leaves it to those again.
    pub fn set_occlusion(&mut self, emitter: EmitterId, occlusion: Option<f32>) -> Result<(), SoundError> {
        self.occlude(self.emitters.key(emitter)?, occlusion)
    }

    pub(crate) fn occlude(&mut self, key: EmitterKey, occlusion: Option<f32>) -> Result<(), SoundError> {
        check_occlusion(occlusion)?;
        let emitter = &mut self.emitters.all[key];
        let changes_hands = emitter.occlusion().is_some() != occlusion.is_some();
        emitter.extras.get_or_insert_default().occlusion = occlusion;
        for &play in emitter.plays.iter().filter(|_| changes_hands) {
            if let Some(travel) = self.placed.awake_mut(play).and_then(|awake| awake.travel.as_mut()) {
                travel.review();
            }
        }
        self.mark_changed();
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
        if let Some(size) = pose.size {
            self.resize(key, size.into());
        }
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

    fn resize(&mut self, key: EmitterKey, size: Vec3) {
        if self.emitters.all[key].size() == size {
            return;
        }
        self.emitters.all[key].extras.get_or_insert_default().size = size;
        // Its loops are filed by how far they reach.
        for play in self.emitters.all[key].plays.clone() {
            if self.unfile(play) {
                self.file(play);
            }
        }
        self.mark_changed();
    }

    fn review_plays_of(&mut self, emitter: EmitterKey) {
        let plays = self.emitters.all[emitter].plays.iter().filter(|&&key| self.placed.all.contains_key(key));
        self.placed.urgent.extend(plays);
        self.timer.hurry(self.view.frame);
    }
}
