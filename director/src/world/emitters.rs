//! Every emitter, and how it moves.

use std::collections::BTreeMap;

use glam::Vec3;
use slotmap::SlotMap;

use super::emitter::{Emitter, EmitterState};
use super::{Glide, Moment, Pose, WorldConfig};
use crate::error::SoundError;
use crate::ids::{EmitterId, EmitterKey, EngineId, PlayKey};

pub(crate) struct Emitters {
    pub all: SlotMap<EmitterKey, EmitterState>,
    made: u64,
    /// By the number of the emitter, and which of its pose's aspects moves.
    glides: BTreeMap<(u64, usize), (EmitterKey, Glide)>,
    engine: EngineId,
}

/// What a new pose came to.
pub(super) enum Shift {
    Glides,
    Moved { from: Vec3, is_jump: bool },
}

impl Emitters {
    pub fn new(engine: EngineId) -> Self {
        Self { all: SlotMap::with_key(), made: 0, glides: BTreeMap::new(), engine }
    }

    /// It has yet to be given its pose.
    pub(super) fn add(&mut self, emitter: Emitter) -> EmitterId {
        self.made += 1;
        EmitterId { key: self.all.insert(EmitterState::new(self.made, emitter)), engine: self.engine }
    }

    pub fn id(&self, key: EmitterKey) -> EmitterId {
        EmitterId { key, engine: self.engine }
    }

    /// Checks a program's handle.
    pub fn key(&self, id: EmitterId) -> Result<EmitterKey, SoundError> {
        if id != EmitterId::default() {
            self.engine.check(id.engine)?;
        }
        self.all.get(id.key).filter(|emitter| !emitter.is_orphan).map(|_| id.key).ok_or(SoundError::StaleEmitter)
    }

    pub fn get(&self, key: Option<EmitterKey>) -> Option<&EmitterState> {
        self.all.get(key?)
    }

    /// Gives an emitter a checked pose on `frame`. A move that is not a glide takes its time from `moment`.
    pub(super) fn shift(
        &mut self,
        key: EmitterKey,
        pose: &Pose,
        frame: u64,
        moment: impl FnOnce(&EmitterState) -> Moment,
        sample_rate: f32,
        config: &WorldConfig,
    ) -> Shift {
        let emitter = &mut self.all[key];
        let is_first = pose.at.is_some() && !emitter.is_placed;
        let glides = if is_first { [None; 2] } else { Glide::both(&emitter.motion, pose, frame, sample_rate) };
        for (aspect, (is_given, glide)) in pose.aspects().into_iter().zip(glides).enumerate() {
            match glide {
                Some(glide) => _ = self.glides.insert((emitter.number, aspect), (key, glide)),
                None if is_given => _ = self.glides.remove(&(emitter.number, aspect)),
                None => {}
            }
        }
        if glides.iter().any(Option::is_some) {
            return Shift::Glides;
        }
        let from = emitter.motion.position;
        let moment = moment(emitter);
        emitter.is_placed |= is_first;
        let pose = Pose { teleport: pose.teleport || is_first, ..*pose };
        Shift::Moved { from, is_jump: emitter.motion.set(&pose, moment, sample_rate, config) }
    }

    /// Moves the gliding emitters on, and returns each with where it was.
    pub(super) fn glide(&mut self, frame: u64, ahead: u64, sample_rate: f32) -> Vec<(EmitterKey, Vec3)> {
        let mut moved: Vec<(EmitterKey, Vec3)> = Vec::new();
        self.glides.retain(|_, &mut (key, glide)| {
            let Some(emitter) = self.all.get_mut(key) else { return false };
            // Both of an emitter's glides come one after the other.
            if moved.last().is_none_or(|&(last, _)| last != key) {
                moved.push((key, emitter.motion.position));
            }
            glide.follow(&mut emitter.motion, frame, ahead, sample_rate)
        });
        moved
    }

    /// Takes away its handle. It goes with its last play.
    pub fn orphan(&mut self, key: EmitterKey) {
        self.all[key].is_orphan = true;
        self.drop_if_unused(key);
    }

    pub fn detach(&mut self, key: EmitterKey, play: PlayKey) {
        self.all[key].plays.retain(|other| *other != play);
        self.drop_if_unused(key);
    }

    fn drop_if_unused(&mut self, key: EmitterKey) {
        if self.all[key].is_orphan && self.all[key].plays.is_empty() {
            self.all.remove(key);
        }
    }
}
