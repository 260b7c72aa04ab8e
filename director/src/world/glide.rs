//! Moves and turns that take time.

use glam::Vec3;
use glam::{Mat3, Quat};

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

/// A turn of a listener's whole head, about one axis.
#[derive(Clone, Copy)]
pub(super) struct Roll {
    from: Quat,
    /// The axis, and the angle about it.
    turn: (Vec3, f32),
    /// As it was given, which need not be square to the heading.
    up: Vec3,
    /// Where its heading ends, unless that is left to other changes.
    pub facing: Option<Vec3>,
    span: Span,
}

impl Roll {
    /// `ends` has a right, an up and a back for each end.
    pub fn new(ends: [[Vec3; 3]; 2], up: Vec3, facing: Option<Vec3>, span: Span) -> Self {
        let [from, to] = ends.map(|[right, up, back]| Quat::from_mat3(&Mat3::from_cols(right, up, back)));
        let turn = to * from.conjugate();
        let shorter = if turn.w < 0.0 { -turn } else { turn };
        let angle = 2.0 * libm::atan2f(shorter.xyz().length(), shorter.w);
        Self { from, turn: (shorter.xyz().normalize_or(Vec3::Y), angle), up, facing, span }
    }

    /// Returns whether it goes on after `frame`.
    pub fn follow(&self, facing: &mut Vec3, up: &mut Vec3, frame: u64) -> bool {
        let share = self.span.share_at(frame);
        let (axis, angle) = self.turn;
        let (sine, cosine) = libm::sincosf(share * angle / 2.0);
        let head = Quat::from_xyzw(axis.x * sine, axis.y * sine, axis.z * sine, cosine) * self.from;
        let goes_on = share < 1.0;
        *up = if goes_on { head * Vec3::Y } else { self.up };
        if let Some(goal) = self.facing {
            *facing = if goes_on { head * Vec3::NEG_Z } else { goal };
        }
        goes_on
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
