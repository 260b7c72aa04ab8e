//! A source that has a size, such as a river or rain.

use glam::{Mat3, Vec3};

use super::Motion;

/// How many points along each of its axes stand for it.
const POINTS: usize = 4;

/// A box round an emitter, which turns with its heading.
#[derive(Clone, Copy)]
pub(crate) struct Extent {
    centre: Vec3,
    half: Vec3,
    axes: Mat3,
}

impl Extent {
    pub fn new(motion: &Motion, size: Vec3) -> Self {
        let right = motion.facing.cross(Vec3::Y).normalize_or(Vec3::X);
        let axes = Mat3::from_cols(right, right.cross(motion.facing), -motion.facing);
        Self { centre: motion.position, half: size / 2.0, axes }
    }

    fn own_offset(&self, point: Vec3) -> Vec3 {
        self.axes.transpose() * (point - self.centre)
    }

    pub fn nearest_to(&self, point: Vec3) -> Vec3 {
        let offset = self.own_offset(point);
        point + self.axes * (offset.clamp(-self.half, self.half) - offset)
    }

    /// The mean of the directions in which it is seen from a point. The wider it looks, the shorter that is.
    ///
    /// Its points are about as far apart in angle, so its near parts count for more, as they do in its sound.
    pub fn mean_direction(&self, from: Vec3, metre: f32) -> Vec3 {
        let offset = self.own_offset(from);
        let scale = (offset.clamp(-self.half, self.half) - offset).length().max(metre);
        let counts = self.half.to_array().map(|half| if half > 0.0 { POINTS } else { 1 });
        let along = |axis: usize| -> [f32; POINTS] {
            let faces = [-self.half[axis] - offset[axis], self.half[axis] - offset[axis]];
            let [first, last] = faces.map(|face| face / (scale + face.abs()));
            std::array::from_fn(|point| {
                let angle = first + (last - first) * (point as f32 + 0.5) / POINTS as f32;
                (scale * angle / (1.0 - angle.abs()).max(1e-6)).clamp(faces[0], faces[1])
            })
        };
        let [xs, ys, zs] = [0, 1, 2].map(along);

        let mut sum = Vec3::ZERO;
        for &x in &xs[..counts[0]] {
            for &y in &ys[..counts[1]] {
                for &z in &zs[..counts[2]] {
                    sum += Vec3::new(x, y, z).normalize_or_zero();
                }
            }
        }
        self.axes * sum / counts.iter().product::<usize>() as f32
    }
}
