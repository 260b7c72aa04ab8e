//! The flat surfaces round a listener, and the echoes that they give by the method of images.

use std::f64::consts::PI;
use std::sync::LazyLock;

use glam::DVec3;
use smallvec::SmallVec;

use super::directions::all_round;
use crate::geometry::Plane;
use crate::{Bands, Bounds, Ends, Space};

/// They find any surface that is about 13° across.
const RAYS: usize = 256;
const RANGE_M: f64 = 170.0;
const MOST_PLANES: usize = 24;
/// The cosine of the angle within which two faces are parts of one plane.
const PARALLEL: f64 = 0.995;

static DIRECTIONS: LazyLock<Vec<DVec3>> = LazyLock::new(|| all_round(RAYS));

/// An echo off one surface.
#[derive(Clone, Copy, Debug)]
pub struct Reflection {
    /// Where it strikes.
    pub point: DVec3,
    /// The way that the surface faces there.
    pub normal: DVec3,
    /// From the source, by the surface, to the listener.
    pub length_m: f64,
    /// The share of the power that the surface gives back in that one direction.
    pub share: Bands,
}

#[derive(Clone, Debug)]
struct Reflector {
    plane: Plane,
    /// By how much a face may lie off the plane.
    roughness_m: f64,
    area_m2: f64,
    rays: usize,
}

/// The planes that a listener can see.
#[derive(Clone, Debug)]
pub struct Reflectors {
    /// Where they were seen from.
    pub centre: DVec3,
    planes: Vec<Reflector>,
    bounds: Bounds,
}

impl Reflectors {
    /// Looks all round a point, which must be off every face.
    pub fn scan(centre: DVec3, space: &Space) -> Self {
        let mut planes: Vec<Reflector> = Vec::new();
        let mut bounds = Bounds::of([centre]);
        for &direction in DIRECTIONS.iter() {
            let impact = space.first_impact(centre, direction, RANGE_M);
            let point = centre + direction * impact.as_ref().map_or(RANGE_M, |impact| impact.distance_m);
            bounds = Bounds::of([bounds.min, bounds.max, point]);
            let Some(impact) = impact else { continue };
            let holds_it = |known: &&mut Reflector| {
                known.plane.normal.dot(impact.normal) > PARALLEL && known.plane.height(point).abs() < known.roughness_m
            };
            // A first ray may have found a small face by chance, so only later ones show that there is more to it.
            match planes.iter_mut().find(holds_it) {
                Some(known) => {
                    known.area_m2 += 4.0 * PI * impact.distance_m * impact.distance_m / RAYS as f64;
                    known.rays += 1;
                }
                None => planes.push(Reflector {
                    plane: Plane::through(point, impact.normal),
                    roughness_m: 0.1 + 0.02 * impact.distance_m,
                    area_m2: 2.0 * impact.area_m2,
                    rays: 1,
                }),
            }
        }
        planes.sort_by(|a, b| b.rays.cmp(&a.rays).then(b.area_m2.total_cmp(&a.area_m2)));
        planes.truncate(MOST_PLANES);
        Self { centre, planes, bounds }
    }

    /// Whether a change of the geometry there could have changed them.
    pub fn is_near(&self, bounds: Bounds) -> bool {
        self.bounds.grown(1.0).overlaps(bounds)
    }

    /// The echoes of a source whose extra length is in a range, the shortest first.
    pub fn reflections(
        &self,
        ends: Ends,
        extra_m: std::ops::Range<f64>,
        speed_of_sound: f32,
        space: &Space,
    ) -> SmallVec<[Reflection; 8]> {
        let mut found: SmallVec<[Reflection; 8]> = SmallVec::new();
        for reflector in &self.planes {
            let Some(reflection) = reflector.reflect(ends, &extra_m, speed_of_sound, space) else { continue };
            // A rough wall can have been taken for several planes.
            let is_same = |known: &Reflection| {
                known.point.distance(reflection.point) < 4.0 * reflector.roughness_m
                    && known.normal.dot(reflection.normal) > 0.9
            };
            if !found.iter().any(is_same) {
                found.push(reflection);
            }
        }
        found.sort_by(|a, b| a.length_m.total_cmp(&b.length_m));
        found
    }
}

impl Reflector {
    fn reflect(
        &self,
        ends: Ends,
        extra_m: &std::ops::Range<f64>,
        speed_of_sound: f32,
        space: &Space,
    ) -> Option<Reflection> {
        let source_height = self.plane.height(ends.source);
        let listener_height = self.plane.height(ends.listener);
        if source_height <= 0.0 || listener_height <= 0.0 {
            return None;
        }
        let image = ends.source - self.plane.normal * (2.0 * source_height);
        let length_m = image.distance(ends.listener);
        if !extra_m.contains(&(length_m - ends.distance_m())) {
            return None;
        }

        let direction = (image - ends.listener) / length_m;
        let range_m = length_m * (listener_height + self.roughness_m) / (listener_height + source_height);
        let impact = space.first_impact(ends.listener, direction, range_m)?;
        let point = ends.listener + direction * impact.distance_m;
        let is_on_the_plane = self.plane.height(point) < self.roughness_m && impact.normal.dot(self.plane.normal) > 0.9;
        if !is_on_the_plane || !space.is_in_sight(point - direction * space.clearance(), ends.source) {
            return None;
        }

        // A surface that is smaller than the first Fresnel zone gives back that share of the amplitude.
        let onward_m = point.distance(ends.source);
        let focal_m = impact.distance_m * onward_m / (impact.distance_m + onward_m);
        let seen_m2 = self.area_m2 * -direction.dot(self.plane.normal);
        let amplitude = (Bands::HZ * ((seen_m2 / focal_m) as f32 / speed_of_sound)).map(|share| share.min(1.0));
        let mirrored = impact.absorber.absorption.map(|share| (1.0 - share) * (1.0 - impact.absorber.scattering));
        Some(Reflection {
            point,
            normal: self.plane.normal,
            length_m: impact.distance_m + onward_m,
            share: mirrored * amplitude * amplitude,
        })
    }
}
