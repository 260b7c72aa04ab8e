//! Moves and turns that take time.

use glam::Vec3;

use super::{Moment, Motion, Pose};

/// The frames that a glide takes.
#[derive(Clone, Copy)]
pub(super) struct Span {
    start: u64,
    end: u64,
}

impl Span {
    /// That of a change which starts on `start`, if it takes any time.
    pub fn of(pose: &Pose, start: u64, sample_rate: f32) -> Option<Self> {
        let end = start + (pose.over_s? * f64::from(sample_rate)).round() as u64;
        (end > start).then_some(Self { start, end })
    }

    fn frames(self) -> f32 {
        (self.end - self.start) as f32
    }

    fn share_at(self, frame: u64) -> f32 {
        (frame.saturating_sub(self.start) as f32 / self.frames()).min(1.0)
    }
}

/// A move in a straight line, or a turn at a steady rate.
#[derive(Clone, Copy)]
pub(crate) struct Glide {
    from: Motion,
    to: Pose,
    span: Span,
}

impl Glide {
    /// One for each of the pose's [aspects](Pose::aspects) that it gives, if it takes any time.
    pub fn both(from: &Motion, to: &Pose, start: u64, sample_rate: f32) -> [Option<Self>; 2] {
        let span = Span::of(to, start, sample_rate);
        let glide = |to: Pose| span.filter(|_| to.aspects() != [false; 2]).map(|span| Self { from: *from, to, span });
        [glide(Pose { facing: None, ..*to }), glide(Pose { at: None, ..*to })]
    }

    /// Gives a move another goal.
    pub fn aim_at(&mut self, position: Vec3) {
        self.to.at = Some(position.into());
    }

    /// Puts `motion` where it is to be `ahead` frames from now, which is when its ramps land. Returns whether it goes on.
    pub fn follow(&self, motion: &mut Motion, frame: u64, ahead: u64, sample_rate: f32) -> bool {
        let share = self.span.share_at(frame + ahead);
        if let Some(to) = self.to.at.map(Vec3::from) {
            let way = to - self.from.position;
            motion.position = if share < 1.0 { self.from.position + way * share } else { to };
            motion.moved = Moment::at(frame);
            let seconds_left = (self.span.end as f32 - frame as f32) / sample_rate;
            motion.cruise(way * (sample_rate / self.span.frames()), seconds_left);
        }
        if let Some(to) = self.to.facing.map(|facing| Vec3::from(facing).normalize()) {
            let level = self.from.facing.cross(Vec3::Y).normalize_or(Vec3::X);
            motion.facing = turned(self.from.facing, to, share, level);
        }
        share < 1.0
    }
}

/// A turn of a listener's up.
#[derive(Clone, Copy)]
pub(super) struct Roll {
    pub from: Vec3,
    pub to: Vec3,
    /// The way that it goes if it turns right over.
    pub right: Vec3,
    pub span: Span,
}

impl Roll {
    /// Returns whether it goes on after `frame`.
    pub fn follow(&self, up: &mut Vec3, frame: u64) -> bool {
        let share = self.span.share_at(frame);
        *up = turned(self.from, self.to, share, self.right);
        share < 1.0
    }
}

/// The direction that is `share` of the way from one to the other. Between opposites, the way leads through `sideways`.
fn turned(from: Vec3, to: Vec3, share: f32, sideways: Vec3) -> Vec3 {
    if share >= 1.0 {
        return to;
    }
    let cosine = from.dot(to).clamp(-1.0, 1.0);
    let sideways = if cosine < -0.9999 { sideways } else { (to - from * cosine).normalize_or(sideways) };
    let (sine, cosine) = libm::sincosf(libm::acosf(cosine) * share);
    from * cosine + sideways * sine
}
