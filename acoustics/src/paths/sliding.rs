//! Slides a route's corners along their edges, to where it is shortest.

use glam::DVec3;
use smallvec::SmallVec;

use super::Ends;
use super::route::{Corner, Corners};

const MOST_ROUNDS: usize = 12;
const CLOSE_ENOUGH_M: f64 = 1e-3;

/// How far the corners may go.
#[derive(Clone, Copy)]
pub(super) enum Reach {
    /// Past their edges' ends too, since a long edge is often made of many short ones.
    AlongTheLine,
    WithinTheEdge,
    /// A share of that.
    Share(f64),
}

/// Returns the corners in their new places, each marked as snug or not. They have yet to be checked with rays.
pub(super) fn slid(ends: Ends, corners: &[Corner], reach: Reach, clearance: f64) -> Corners {
    let mut line: SmallVec<[Bead; 8]> = SmallVec::new();
    line.push(Bead::fixed(ends.source));
    line.extend(
        corners.iter().map(|corner| Bead { at: corner.at, along: corner.edge.map_or(DVec3::ZERO, |edge| edge.along) }),
    );
    line.push(Bead::fixed(ends.listener));
    shorten(&mut line);

    let mut is_held = SmallVec::<[bool; 8]>::from_elem(false, corners.len());
    if !matches!(reach, Reach::AlongTheLine) {
        for (index, edge) in corners.iter().enumerate().filter_map(|(index, corner)| Some((index, corner.edge?))) {
            let place = edge.along.dot(line[index + 1].at - edge.start);
            let margin = clearance.min(edge.length / 2.0);
            let kept = place.clamp(margin, edge.length - margin);
            if kept != place {
                line[index + 1] = Bead::fixed(edge.start + edge.along * kept);
                is_held[index] = true;
            }
        }
        shorten(&mut line);
    }
    if let Reach::Share(share) = reach {
        for (bead, corner) in line[1..].iter_mut().zip(corners) {
            bead.at = corner.at.lerp(bead.at, share);
        }
        is_held.fill(true);
    }

    let moved = |((corner, around), is_held): ((&Corner, &[Bead]), bool)| {
        let Some(mut edge) = corner.edge else { return *corner };
        let at = around[1].at;
        let push = edge.push(around[0].at, at, around[2].at).filter(|push| push.dot(edge.outward) > 0.0);
        edge.outward = push.unwrap_or(edge.outward);
        let is_on_edge = (0.0..=edge.length).contains(&edge.along.dot(at - edge.start));
        let is_apart = at.distance(around[0].at).min(at.distance(around[2].at)) > clearance;
        Corner { at, edge: Some(edge), is_snug: push.is_some() && is_on_edge && is_apart && !is_held }
    };
    corners.iter().zip(line.windows(3)).zip(is_held).map(moved).collect()
}

/// A point that can move along a straight wire.
#[derive(Clone, Copy)]
struct Bead {
    at: DVec3,
    /// It is 1 long, or 0 for a bead that is fixed.
    along: DVec3,
}

impl Bead {
    fn fixed(at: DVec3) -> Self {
        Self { at, along: DVec3::ZERO }
    }
}

/// Weiszfeld's method: each leg is a spring whose stiffness is the inverse of its length. All the beads are solved for at
/// once, since two that are close, as on a thick wall, would hold each other back if they took turns.
fn shorten(line: &mut [Bead]) {
    // For each bead, its move if the next stays put, and the share of the next one's move that it follows.
    let mut rows = SmallVec::<[[f64; 2]; 8]>::from_elem([0.0; 2], line.len());
    for _ in 0..MOST_ROUNDS {
        for index in 1..line.len() - 1 {
            let [before, bead, after] = [line[index - 1], line[index], line[index + 1]];
            let [back, ahead] = [before, after].map(|other| other.at.distance(bead.at).max(CLOSE_ENOUGH_M).recip());
            let pull = bead.along.dot((before.at - bead.at) * back + (after.at - bead.at) * ahead);
            let coupling = back * bead.along.dot(before.along);
            let [earlier_move, earlier_share] = rows[index - 1];
            let stiffness = back + ahead - coupling * earlier_share;
            rows[index] =
                [(pull + coupling * earlier_move) / stiffness, ahead * bead.along.dot(after.along) / stiffness];
        }
        let mut later_move = 0.0;
        let mut largest_move: f64 = 0.0;
        for index in (1..line.len() - 1).rev() {
            let [own_move, share] = rows[index];
            later_move = own_move + share * later_move;
            line[index].at += line[index].along * later_move;
            largest_move = largest_move.max(later_move.abs());
        }
        if largest_move < CLOSE_ENOUGH_M {
            return;
        }
    }
}
