//! What a sound loses as it bends round edges.

use glam::DVec3;
use smallvec::SmallVec;

use crate::Bands;

/// The Fresnel number at which half of the loss at the shadow's boundary has set in.
const ONSET: f32 = 0.05;
/// Edges that are this far apart are half way from counting as one to counting each for itself.
const APART_M: f64 = 0.7;
/// Of more corners than this, only the sharpest count.
const MOST_CORNERS: usize = 6;

/// The factor by which one edge divides the power.
///
/// In the shadow it is Maekawa's 3 + 20 N, for the Fresnel number N. That is 5 dB at the shadow's boundary. Here those 5 dB
/// set in just inside it, so that nothing in plain sight is touched, and a thin pole takes next to nothing.
fn edge_loss(detour_m: f64, speed_of_sound: f32) -> Bands {
    let fresnel = Bands::HZ * (2.0 * detour_m.max(0.0) as f32 / speed_of_sound);
    fresnel.map(|number| 1.0 + 2.0 * number / (number + ONSET) + 20.0 * number)
}

fn detour_m([before, corner, after]: [DVec3; 3]) -> f64 {
    before.distance(corner) + corner.distance(after) - before.distance(after)
}

/// The share of the power that is left at the end of a line that bends at each of its inner points.
///
/// Each edge takes Maekawa's figure for the detour between its neighbours, as in Epstein and Peterson's method. That would let
/// two edges that are close, as on a thick wall, take less than one. So any corners may be left out, and the choice that
/// loses most counts. It follows that a corner which comes or goes makes no step.
pub(super) fn share_left(points: &[DVec3], speed_of_sound: f32) -> Bands {
    let length_m: f64 = points.windows(2).map(|leg| leg[0].distance(leg[1])).sum();
    let as_one_edge = edge_loss(length_m - points[0].distance(points[points.len() - 1]), speed_of_sound);
    if points.len() <= 3 {
        return as_one_edge.map(f32::recip);
    }

    let points = sharpest(points);
    let last = points.len() - 1;
    // The greatest loss so far of a line whose last leg joins two points.
    let mut losses = [[Bands::ALL; MOST_CORNERS + 2]; MOST_CORNERS + 2];
    let mut greatest = as_one_edge;
    for corner in 1..last {
        for after in corner + 1..=last {
            for before in 0..corner {
                let loss = edge_loss(detour_m([points[before], points[corner], points[after]]), speed_of_sound);
                losses[corner][after] = losses[corner][after].zip(losses[before][corner] * loss, f32::max);
            }
        }
        greatest = greatest.zip(losses[corner][last], f32::max);
    }
    let span_m = length_m - points[0].distance(points[1]) - points[last - 1].distance(points[last]);
    let apartness = (span_m * span_m / (span_m * span_m + APART_M * APART_M)) as f32;
    as_one_edge.zip(greatest, |as_one, each| (as_one + (each - as_one) * apartness).recip())
}

fn sharpest(points: &[DVec3]) -> SmallVec<[DVec3; MOST_CORNERS + 2]> {
    let mut points = SmallVec::from_slice(points);
    while points.len() > MOST_CORNERS + 2 {
        let detour = |index: &usize| detour_m([points[index - 1], points[*index], points[index + 1]]);
        let slightest = (1..points.len() - 1).min_by(|a, b| detour(a).total_cmp(&detour(b))).unwrap_or(1);
        points.remove(slightest);
    }
    points
}
