//! Where something is, and how fast it moves.

use glam::Vec3;

use super::Moment;
use super::{Pose, WorldConfig};

/// The stretch over which a velocity is derived. The clock moves by whole callbacks, so one step would be too noisy.
const WINDOW_S: f32 = 0.1;
/// After this long without a move, the next one starts from rest.
const REST_S: f32 = 0.3;

#[derive(Clone, Copy)]
pub(crate) struct Motion {
    pub position: Vec3,
    pub facing: Vec3,
    velocity: Vec3,
    /// The velocity before its last move.
    earlier_velocity: Vec3,
    /// The time that a derived velocity rests on.
    window_s: f32,
    /// For how long after `moved` the velocity holds.
    valid_s: f32,
    pub moved: Moment,
}

impl Default for Motion {
    fn default() -> Self {
        Self {
            position: Vec3::ZERO,
            facing: Vec3::NEG_Z,
            velocity: Vec3::ZERO,
            earlier_velocity: Vec3::ZERO,
            window_s: 0.0,
            valid_s: 0.0,
            moved: Moment::default(),
        }
    }
}

impl Motion {
    pub fn velocity(&self, frame: u64, sample_rate: f32) -> Vec3 {
        if self.seconds_to(frame, sample_rate) <= self.valid_s { self.velocity } else { Vec3::ZERO }
    }

    /// Its velocity as of the same round as `other`'s, which may have yet to make its move.
    pub fn velocity_beside(&self, other: &Self, frame: u64, sample_rate: f32) -> Vec3 {
        let velocity = self.velocity(frame, sample_rate);
        if velocity != Vec3::ZERO && self.moved.follows(other.moved) { self.earlier_velocity } else { velocity }
    }

    fn seconds_to(&self, frame: u64, sample_rate: f32) -> f32 {
        frame.saturating_sub(self.moved.frame) as f32 / sample_rate
    }

    /// Takes on a velocity that is known, for this long after its last move.
    pub fn cruise(&mut self, velocity: Vec3, seconds: f32) {
        self.velocity = velocity;
        self.window_s = 0.0;
        self.valid_s = seconds;
    }

    /// Takes on a pose at once, and returns whether that was a jump. Half the speed of sound is taken as one.
    pub fn set(&mut self, pose: &Pose, moment: Moment, sample_rate: f32, config: &WorldConfig) -> bool {
        let frame = moment.frame;
        self.facing = pose.facing.map_or(self.facing, |facing| Vec3::from(facing).normalize());
        let mut is_jump = pose.teleport;
        if let Some(position) = pose.at.map(Vec3::from) {
            let step = position - self.position;
            let seconds = self.seconds_to(frame, sample_rate);
            let farthest = 0.5 * config.speed_of_sound * config.units_per_metre * seconds.clamp(1.0 / 30.0, REST_S);
            is_jump |= step.length_squared() > farthest * farthest;
            if is_jump || seconds > REST_S || frame == 0 {
                self.velocity = Vec3::ZERO;
                self.window_s = 0.0;
                self.valid_s = 0.0;
            } else {
                self.earlier_velocity = self.velocity;
                let kept_s = self.window_s * WINDOW_S / (WINDOW_S + seconds);
                self.window_s = (kept_s + seconds).max(0.01);
                self.velocity = (self.velocity * kept_s + step) / self.window_s;
                self.valid_s = 0.05 + 1.5 * seconds;
            }
            self.position = position;
            self.moved = moment;
        }
        if let Some(velocity) = pose.velocity {
            self.velocity = velocity.into();
            self.valid_s = f32::INFINITY;
            self.earlier_velocity = self.velocity;
        }
        is_jump
    }
}
