//! Fixed patterns of rays.

use std::f64::consts::PI;

use glam::DVec3;

/// Directions that cover the sphere evenly, on a Fibonacci spiral.
pub(super) fn all_round(count: usize) -> Vec<DVec3> {
    let golden_angle = PI * (3.0 - 5f64.sqrt());
    let direction = |index: usize| {
        let height = 1.0 - (2 * index + 1) as f64 / count as f64;
        let radius = (1.0 - height * height).sqrt();
        let (sine, cosine) = libm::sincos(golden_angle * index as f64);
        DVec3::new(radius * cosine, height, radius * sine)
    };
    (0..count).map(direction).collect()
}

/// The same, in an order in which none says anything of the next.
pub(super) fn shuffled(count: usize) -> Vec<DVec3> {
    let mut directions = all_round(count);
    // Fisher and Yates's shuffle, with Knuth's linear congruential generator.
    let mut state: u64 = 1;
    for last in (1..count).rev() {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        directions.swap(last, (state >> 33) as usize % (last + 1));
    }
    directions
}
