//! Where something is, and how fast it moves.

use glam::Vec3;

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
    /// The time that a derived velocity rests on.
    window_s: f32,
    /// For how long after `moved_at` the velocity holds.
    valid_s: f32,
    moved_at: u64,
}

impl Default for Motion {
    fn default() -> Self {
        Self {
            position: Vec3::ZERO,
            facing: Vec3::NEG_Z,
            velocity: Vec3::ZERO,
            window_s: 0.0,
            valid_s: 0.0,
            moved_at: 0,
        }
    }
}

impl Motion {
    pub fn velocity(&self, frame: u64, sample_rate: f32) -> Vec3 {
        if self.seconds_to(frame, sample_rate) <= self.valid_s { self.velocity } else { Vec3::ZERO }
    }

    fn seconds_to(&self, frame: u64, sample_rate: f32) -> f32 {
        frame.saturating_sub(self.moved_at) as f32 / sample_rate
    }

    /// Takes on a pose at once, and returns whether that was a jump. Half the speed of sound is taken as one.
    pub fn set(&mut self, pose: &Pose, frame: u64, sample_rate: f32, config: &WorldConfig) -> bool {
        self.facing = pose.facing.map_or(self.facing, |facing| Vec3::from(facing).normalize());
        let mut is_jump = pose.teleport;
        if let Some(position) = pose.at.map(Vec3::from) {
            let (step, seconds) = (position - self.position, self.seconds_to(frame, sample_rate));
            let farthest = 0.5 * config.speed_of_sound * config.units_per_metre * seconds.clamp(1.0 / 30.0, REST_S);
            is_jump |= step.length_squared() > farthest * farthest;
            if is_jump || seconds > REST_S || frame == 0 {
                (self.velocity, self.window_s, self.valid_s) = (Vec3::ZERO, 0.0, 0.0);
            } else {
                let kept_s = self.window_s * WINDOW_S / (WINDOW_S + seconds);
                self.window_s = (kept_s + seconds).max(0.01);
                self.velocity = (self.velocity * kept_s + step) / self.window_s;
                self.valid_s = 0.05 + 1.5 * seconds;
            }
            (self.position, self.moved_at) = (position, frame);
        }
        if let Some(velocity) = pose.velocity {
            (self.velocity, self.valid_s) = (velocity.into(), f32::INFINITY);
        }
        is_jump
    }
}

/// A move in a straight line, or a turn at a steady rate.
#[derive(Clone, Copy)]
pub(crate) struct Glide {
    from: Motion,
    to: Pose,
    start: u64,
    end: u64,
}

impl Glide {
    /// One for each of the pose's [aspects](Pose::aspects) that it gives, if it takes any time.
    pub fn both(from: &Motion, to: &Pose, start: u64, sample_rate: f32) -> [Option<Self>; 2] {
        let end = start + to.over_s.map_or(0, |seconds| (seconds * f64::from(sample_rate)).round() as u64);
        let glide =
            |to: Pose| (end > start && to.aspects() != [false; 2]).then_some(Self { from: *from, to, start, end });
        [glide(Pose { facing: None, ..*to }), glide(Pose { at: None, ..*to })]
    }

    /// Puts `motion` where it is to be `ahead` frames from now, which is when its ramps land. Returns whether it goes on.
    pub fn follow(&self, motion: &mut Motion, frame: u64, ahead: u64, sample_rate: f32) -> bool {
        let frames = (self.end - self.start) as f32;
        let share = ((frame + ahead).saturating_sub(self.start) as f32 / frames).min(1.0);
        if let Some(to) = self.to.at.map(Vec3::from) {
            motion.position = if share < 1.0 { self.from.position + (to - self.from.position) * share } else { to };
            (motion.velocity, motion.window_s) = ((to - self.from.position) * (sample_rate / frames), 0.0);
            (motion.moved_at, motion.valid_s) = (frame, (self.end as f32 - frame as f32) / sample_rate);
        }
        if let Some(to) = self.to.facing.map(|facing| Vec3::from(facing).normalize()) {
            let (from, cosine) = (self.from.facing, self.from.facing.dot(to).clamp(-1.0, 1.0));
            let level = from.cross(Vec3::Y).normalize_or(Vec3::X);
            let sideways = if cosine < -0.9999 { level } else { (to - from * cosine).normalize_or(level) };
            let (sine, cosine) = libm::sincosf(libm::acosf(cosine) * share);
            motion.facing = if share < 1.0 { from * cosine + sideways * sine } else { to };
        }
        share < 1.0
    }
}
