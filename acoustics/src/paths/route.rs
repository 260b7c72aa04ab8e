//! A line from a source to a listener that crosses no barrier, and is pulled as tight as it will go.
//!
//! Every change is checked with rays before it is kept. So a route may be left slack, but it never leaks.

use glam::DVec3;
use smallvec::{SmallVec, smallvec};

use super::Ends;
use super::sliding::{Reach, slid};
use super::wrapping::wrap;
use crate::Space;
use crate::geometry::Barriers;

const MOST_PASSES: usize = 8;
/// A pass that gains less than this is the last.
const LEAST_GAIN_M: f64 = 1e-4;
const MOST_CORNERS: usize = 48;

pub(super) type Corners = SmallVec<[Corner; 4]>;

/// An edge of the mesh that a route bends round.
#[derive(Clone, Copy, Debug)]
pub(super) struct Edge {
    pub start: DVec3,
    /// It is 1 long.
    pub along: DVec3,
    pub length: f64,
    /// Away from the mesh, and square to the edge.
    pub outward: DVec3,
}

impl Edge {
    /// The way in which a line through `at` is pushed out by this edge, unless it is straight there.
    pub fn push(&self, before: DVec3, at: DVec3, after: DVec3) -> Option<DVec3> {
        let bend = (at - before).normalize_or_zero() + (at - after).normalize_or_zero();
        let across = bend.reject_from_normalized(self.along);
        (across.length_squared() > 1e-14).then(|| across.normalize())
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Corner {
    pub at: DVec3,
    /// `None` while it hangs in the air.
    pub edge: Option<Edge>,
    /// It is known to lie on its edge and to bend round it.
    pub is_snug: bool,
}

impl Corner {
    pub fn loose(at: DVec3) -> Self {
        Self { at, edge: None, is_snug: false }
    }

    /// The same, a little nearer to the middle of its edge.
    fn moved_inward(&self, clearance: f64) -> Self {
        let Some(edge) = self.edge else { return *self };
        let to_the_middle = edge.length / 2.0 - edge.along.dot(self.at - edge.start);
        Self { at: self.at + edge.along * to_the_middle.clamp(-2.0 * clearance, 2.0 * clearance), ..*self }
    }

    /// Where rays pass it.
    fn clear_point(&self, clearance: f64) -> DVec3 {
        self.edge.map_or(self.at, |edge| self.at + edge.outward * clearance)
    }
}

#[derive(Clone, Debug)]
pub(super) struct Route {
    pub ends: Ends,
    pub corners: Corners,
    pub barriers: Barriers,
}

impl Route {
    /// A tight one from a line that is clear. Gives `None` if it has too many corners to be heard.
    pub fn new(ends: Ends, bends: impl IntoIterator<Item = DVec3>, barriers: Barriers, space: &Space) -> Option<Self> {
        let mut route = Self { ends, corners: bends.into_iter().map(Corner::loose).collect(), barriers };
        route.tighten(space);
        (route.corners.len() <= MOST_CORNERS).then_some(route)
    }

    /// Its ends and its corners, from the source on.
    pub fn points(&self) -> impl Iterator<Item = DVec3> {
        let corners = self.corners.iter().map(|corner| corner.at);
        [self.ends.source].into_iter().chain(corners).chain([self.ends.listener])
    }

    /// The same as rays pass them.
    pub fn clear_points(&self, space: &Space) -> SmallVec<[DVec3; 8]> {
        clear_points(self.ends, &self.corners, space)
    }

    pub fn length(&self) -> f64 {
        self.points().zip(self.points().skip(1)).map(|(from, to)| from.distance(to)).sum()
    }

    /// Whether the line would be clear with these ends and corners.
    fn admits(&self, ends: Ends, corners: &[Corner], space: &Space) -> bool {
        clear_points(ends, corners, space).windows(2).all(|leg| space.is_clear(leg[0], leg[1], self.barriers))
    }

    /// Goes with its ends, as a string would. Returns whether it can.
    pub fn follow(&mut self, ends: Ends, space: &Space) -> bool {
        let corners = slid(ends, &self.corners, Reach::AlongTheLine, space.clearance());
        if self.admits(ends, &corners, space) {
            self.ends = ends;
            self.corners = corners;
        } else {
            let mut corners = self.corners.clone();
            if ends.source != self.ends.source {
                corners.insert(0, Corner::loose(self.ends.source));
            }
            if ends.listener != self.ends.listener {
                corners.push(Corner::loose(self.ends.listener));
            }
            if !self.admits(ends, &corners, space) {
                return false;
            }
            self.ends = ends;
            self.corners = corners;
        }
        self.tighten(space);
        self.corners.len() <= MOST_CORNERS
    }

    /// Has each corner looked at again, since its edge may have gone.
    pub fn loosen(&mut self, space: &Space) {
        for corner in &mut self.corners {
            *corner = Corner::loose(corner.clear_point(space.clearance()));
        }
    }

    fn tighten(&mut self, space: &Space) {
        let mut length = f64::INFINITY;
        for _ in 0..MOST_PASSES {
            if self.corners.iter().all(|corner| corner.is_snug) {
                return;
            }
            self.wrap_corners(space);
            self.merge_twins(space);
            if length - self.length() < LEAST_GAIN_M {
                return;
            }
            length = self.length();
            self.slide_corners(space);
        }
        self.wrap_corners(space);
    }

    /// Lets go of each corner that is not snug, and puts in its place the edges that the line then catches on.
    fn wrap_corners(&mut self, space: &Space) {
        let mut index = 0;
        while index < self.corners.len() && self.corners.len() <= 2 * MOST_CORNERS {
            let Some(caught) = (!self.corners[index].is_snug).then(|| self.release(index, space)).flatten() else {
                index += 1;
                continue;
            };

            self.corners.remove(index);
            self.corners.insert_from_slice(index, &caught);
            index += caught.len();
        }
    }

    fn release(&self, index: usize, space: &Space) -> Option<Corners> {
        let points = self.clear_points(space);
        let [before, at, after] = [points[index], points[index + 1], points[index + 2]];
        if space.is_clear(before, after, self.barriers) {
            return Some(Corners::new());
        }
        let caught = wrap([before, at, after], self.barriers, space);
        let admits = |corners: &Corners| self.admits(Ends { source: before, listener: after }, corners, space);
        if !caught.is_empty() && admits(&caught) {
            return Some(caught);
        }

        // Where two edges meet, as at the top of a doorway, keeping clear of one can run into the other.
        let inward = caught.iter().map(|corner| corner.moved_inward(space.clearance())).collect();
        let on_the_line = before.lerp(after, before.distance(at) / (before.distance(at) + at.distance(after)));
        let goal = caught
            .iter()
            .map(|corner| corner.at)
            .min_by(|a, b| a.distance(at).total_cmp(&b.distance(at)))
            .unwrap_or(on_the_line);
        let partway = [0.95, 0.75, 0.4].map(|share| smallvec![Corner::loose(at.lerp(goal, share))]);
        [inward].into_iter().chain(partway).find(admits)
    }

    /// A line that is wrapped round a thin wall in two steps catches on its edge twice. Neither corner could slide.
    fn merge_twins(&mut self, space: &Space) {
        for index in (1..self.corners.len()).rev() {
            let [first, second] = [self.corners[index - 1], self.corners[index]];
            let Some((edge, other)) = first.edge.zip(second.edge) else { continue };
            let is_on_its_line = (second.at - first.at).reject_from_normalized(edge.along).length() < space.clearance();
            if !is_on_its_line || edge.along.dot(other.along).abs() < 0.999 {
                continue;
            }
            let points = self.clear_points(space);
            let ends = Ends { source: points[index - 1], listener: points[index + 2] };
            let outward = edge.push(ends.source, first.at, ends.listener).unwrap_or(edge.outward);
            let merged = Corner { edge: Some(Edge { outward, ..edge }), is_snug: false, ..first };
            if self.admits(ends, &[merged], space) {
                self.corners[index - 1] = merged;
                self.corners.remove(index);
            }
        }
    }

    /// Moves the corners along their edges, as far towards the shortest line as is clear.
    fn slide_corners(&mut self, space: &Space) {
        for reach in
            [Reach::AlongTheLine, Reach::WithinTheEdge, Reach::Share(0.5), Reach::Share(0.2), Reach::Share(0.05)]
        {
            let corners = slid(self.ends, &self.corners, reach, space.clearance());
            if self.admits(self.ends, &corners, space) {
                self.corners = corners;
                return;
            }
        }
    }
}

fn clear_points(ends: Ends, corners: &[Corner], space: &Space) -> SmallVec<[DVec3; 8]> {
    let corners = corners.iter().map(|corner| corner.clear_point(space.clearance()));
    [ends.source].into_iter().chain(corners).chain([ends.listener]).collect()
}
