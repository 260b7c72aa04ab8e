//! One way by which a sound arrives.

use glam::DVec3;
use smallvec::SmallVec;

use super::diffraction::share_left;
use crate::{Bands, Crossing};

/// Corners this close after an opening are a part of it, as both edges of a doorway's frame are.
const OPENING_DEPTH_M: f64 = 0.75;

/// A line from a source to a listener, and the faces that it crosses.
#[derive(Clone, Debug, PartialEq)]
pub struct Way {
    /// The source, each corner, and the listener.
    pub points: SmallVec<[DVec3; 6]>,
    /// From the listener's end.
    pub crossings: SmallVec<[Crossing; 4]>,
}

impl Way {
    /// The points at which it bends.
    pub fn corners(&self) -> &[DVec3] {
        &self.points[1..self.points.len() - 1]
    }

    /// Its length.
    pub fn length_m(&self) -> f64 {
        self.points.windows(2).map(|leg| leg[0].distance(leg[1])).sum()
    }

    /// The point that the listener hears it from: its last corner, or the source.
    pub fn heard_from(&self) -> DVec3 {
        self.points[self.points.len() - 2]
    }

    /// The direction in which it leaves the source.
    pub fn departure(&self) -> DVec3 {
        (self.points[1] - self.points[0]).normalize_or_zero()
    }

    /// The share of the power that the faces let through.
    pub fn transmission(&self) -> Bands {
        self.crossings.iter().fold(Bands::ALL, |share, crossing| share * crossing.transmission)
    }

    /// The share of the power that the corners leave.
    pub fn diffraction(&self, speed_of_sound: f32) -> Bands {
        share_left(&self.points, speed_of_sound)
    }

    /// What is left of it from where it leaves the source's room, whose wall is `reach_m` from the source.
    ///
    /// A room's reverb comes out of an opening in all directions, and so loses nothing in turning there.
    pub fn beyond(&self, reach_m: f64) -> Self {
        let first_leg_m = self.points[0].distance(self.points[1]);
        let opening_m = if self.corners().is_empty() { reach_m } else { reach_m.max(first_leg_m) };
        let listener = self.points[self.points.len() - 1];
        let mut opening = listener;
        let mut later = SmallVec::<[DVec3; 6]>::new();
        let mut travelled_m = 0.0;
        for leg in self.points.windows(2) {
            let leg_m = leg[0].distance(leg[1]);
            if (travelled_m..travelled_m + leg_m).contains(&opening_m) {
                opening = leg[0].lerp(leg[1], (opening_m - travelled_m) / leg_m);
            }
            if travelled_m > opening_m + OPENING_DEPTH_M {
                later.push(leg[0]);
            }
            travelled_m += leg_m;
        }
        Self {
            points: [opening].into_iter().chain(later).chain([listener]).collect(),
            crossings: self.crossings.clone(),
        }
    }
}
