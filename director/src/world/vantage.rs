//! Where a listener judges distances, walls, zones and Doppler from, when that is not its head.

use glam::Vec3;

use super::{Glide, Listener, Moment, Motion, Pose, WorldConfig};

pub(super) struct Vantage {
    pub motion: Motion,
    glide: Option<Glide>,
    /// Its glide ends at the head, wherever that is by then.
    is_returning: bool,
}

impl Vantage {
    /// One that starts from the head.
    pub fn new(head: Motion) -> Self {
        Self { motion: head, glide: None, is_returning: false }
    }

    /// Returns whether the change is a jump.
    pub fn change(&mut self, change: &Listener, head: Vec3, moment: Moment, rate: f32, config: &WorldConfig) -> bool {
        let at = change.attenuate_at.or(change.attenuates_at_head.then_some(head.into()));
        let pose = Pose { at, facing: None, ..change.pose };
        let [glide, _] = Glide::both(&self.motion, &pose, moment.frame, rate);
        if at.is_some() {
            self.glide = glide;
            self.is_returning = change.attenuate_at.is_none();
        }
        glide.is_none() && self.motion.set(&pose, moment, rate, config)
    }

    /// Returns whether it was gliding.
    pub fn glide(&mut self, head: Vec3, frame: u64, ahead: u64, sample_rate: f32) -> bool {
        let Some(glide) = &mut self.glide else { return false };
        if self.is_returning {
            glide.aim_at(head);
        }
        if !glide.follow(&mut self.motion, frame, ahead, sample_rate) {
            self.glide = None;
        }
        true
    }

    pub fn is_back_at_the_head(&self) -> bool {
        self.is_returning && self.glide.is_none()
    }
}
