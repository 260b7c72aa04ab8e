//! Finds the edges that a line catches on when one of its corners is let go.
//!
//! The line sweeps the triangle of that corner and its two neighbours. The mesh's edges pierce that triangle in points, and
//! the line comes to rest on their convex hull. That needs nothing of how the faces are joined, so any mesh will do.

use glam::{DVec2, DVec3};

use super::route::{Corner, Corners, Edge};
use crate::geometry::{Barriers, Plane, Triangle};
use crate::{Bounds, Space};

/// Where an edge goes through the swept triangle.
struct Piercing {
    at: DVec3,
    /// Along the line between the neighbours, and from that towards the corner.
    flat: DVec2,
    edge: [DVec3; 2],
}

/// Returns the corners that take the place of the middle one of three points. They have yet to be checked with rays.
pub(super) fn wrap(points @ [before, corner, after]: [DVec3; 3], barriers: Barriers, space: &Space) -> Corners {
    let Some(normal) = Triangle(points).normal().try_normalize() else { return Corners::new() };
    let along = (after - before).normalize();
    let rise = (corner - before).reject_from_normalized(along).normalize();
    let flatten = |point: DVec3| DVec2::new(along.dot(point - before), rise.dot(point - before));

    let sheet = Plane::through(before, normal);
    let [first, second, mut base] =
        Triangle(points).edges().map(|[start, end]| Plane::through(start, (end - start).cross(normal).normalize()));
    // A line that passes an edge within its seam is caught on it too.
    base.offset += 2.0 * space.seam();
    let planes = [first, second, base, sheet, Plane::through(before, -normal)];

    let mut piercings = Vec::new();
    space.triangles_within(Bounds::of(points).grown(2.0 * space.seam()), &planes, barriers, |triangle| {
        for edge @ [start, end] in triangle.edges() {
            let [start_height, end_height] = [sheet.height(start), sheet.height(end)];
            if (start_height > 0.0) != (end_height > 0.0) {
                let at = start.lerp(end, start_height / (start_height - end_height));
                if planes[..3].iter().all(|side| side.height(at) <= 0.0) {
                    // It is taken to be larger by as much, so that the hull doesn't pass it by.
                    let flat = flatten(at);
                    piercings.push(Piercing { at, flat: flat.with_y(flat.y + 2.0 * space.seam()), edge });
                }
            }
        }
    });

    let hull = hull(piercings, flatten(after), space.seam());
    let flats: Vec<DVec2> =
        [DVec2::ZERO].into_iter().chain(hull.iter().map(|point| point.flat)).chain([flatten(after)]).collect();
    let corner = |(piercing, around): (&Piercing, &[DVec2])| {
        let [start, end] = piercing.edge;
        let direction = (end - start).normalize();
        let bend =
            (around[1] - around[0]).normalize_or_zero().perp() + (around[2] - around[1]).normalize_or_zero().perp();
        let outward = (along * bend.x + rise * bend.y).reject_from_normalized(direction).normalize_or(rise);
        let edge = Edge { start, along: direction, length: start.distance(end), outward };
        Corner { at: piercing.at, edge: Some(edge), is_snug: false }
    };
    hull.iter().zip(flats.windows(3)).map(corner).collect()
}

/// The points that a string from the origin to `end` rests on, in order. One that it only just touches is left out.
fn hull(mut points: Vec<Piercing>, end: DVec2, tolerance: f64) -> Vec<Piercing> {
    let mut hull = Vec::new();
    let mut here = DVec2::ZERO;
    loop {
        let height_over =
            |line_end: DVec2, point: &Piercing| (line_end - here).normalize_or_zero().perp_dot(point.flat - here);
        points.retain(|point| height_over(end, point) > 0.0 && point.flat.distance(here) > 2.0 * tolerance);

        let is_further_left = |a: &Piercing, b: &Piercing| (a.flat - here).perp_dot(b.flat - here) > 0.0;
        let Some(leftmost) =
            points.iter().reduce(|best, point| if is_further_left(best, point) { point } else { best })
        else {
            return hull;
        };
        // A flat face has many edges in one line, of which only the last matters.
        let direction = (leftmost.flat - here).normalize_or_zero();
        let in_line = (0..points.len()).filter(|&index| height_over(leftmost.flat, &points[index]) > -tolerance / 2.0);
        let ahead = |index: &usize| direction.dot(points[*index].flat);
        let Some(last) = in_line.max_by(|a, b| ahead(a).total_cmp(&ahead(b))) else { return hull };
        here = points[last].flat;
        hull.push(points.swap_remove(last));
    }
}
