//! Real spherical harmonics to the third order, in ACN order with N3D levels.

use glam::Vec3;

pub(crate) const CHANNELS: usize = 16;

const ROOT_3: f32 = 1.732_050_8;

/// Whether a channel changes its sign when left and right are swapped.
pub(crate) fn is_lateral(channel: usize) -> bool {
    let order = channel.isqrt();
    channel < order * order + order
}

/// A first-order signal that has `omni` in W and `axis` in the listener's frame, both at SN3D levels.
pub(crate) fn first_order(omni: f32, [right, up, behind]: [f32; 3]) -> [f32; CHANNELS] {
    let mut gains = [0.0; CHANNELS];
    gains[..4].copy_from_slice(&[omni, -ROOT_3 * right, ROOT_3 * up, -ROOT_3 * behind]);
    gains
}

/// A point in the listener's frame. Order `n` scales with the `n`th power of the direction's length.
#[inline(always)]
pub(crate) fn point([right, up, behind]: [f32; 3]) -> [f32; CHANNELS] {
    let x = -behind;
    let y = -right;
    let z = up;
    let xx = x * x;
    let yy = y * y;
    let zz = z * z;
    let square = xx + yy + zz;
    [
        1.0,
        ROOT_3 * y,
        ROOT_3 * z,
        ROOT_3 * x,
        3.872_983_5 * x * y,
        3.872_983_5 * y * z,
        1.118_034 * (3.0 * zz - square),
        3.872_983_5 * x * z,
        1.936_491_7 * (xx - yy),
        2.091_65 * y * (3.0 * xx - yy),
        10.246_951 * x * y * z,
        1.620_185_1 * y * (5.0 * zz - square),
        1.322_875_6 * z * (5.0 * zz - 3.0 * square),
        1.620_185_1 * x * (5.0 * zz - square),
        5.123_475_6 * z * (xx - yy),
        2.091_65 * x * (xx - 3.0 * yy),
    ]
}

/// Directions that cover the sphere evenly, on a Fibonacci spiral.
pub(super) fn sphere(points: usize) -> impl Iterator<Item = Vec3> {
    (0..points).map(move |index| {
        let up = 1.0 - (2 * index + 1) as f64 / points as f64;
        let angle = index as f64 * 2.399_963_229_728_653;
        let level = (1.0 - up * up).sqrt();
        Vec3::new((level * libm::cos(angle)) as f32, up as f32, (level * libm::sin(angle)) as f32)
    })
}
