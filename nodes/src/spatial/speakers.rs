//! The gain of each speaker for a direction.

use fearless_simd::{f32x4, prelude::*};
use std::f32::consts::{FRAC_1_SQRT_2, SQRT_2};
use tonegraph_graph::Ramp;

use tonegraph_graph::Layout;

pub(crate) type Gains = [f32; 8];

/// A channel, and its speaker's direction: how far right, and how far ahead.
type Speaker = (usize, [f32; 2]);

const COS_30: f32 = 0.866_025_4;
const AT_110: [f32; 2] = [0.939_692_6, -0.342_020_15];
const CENTRE: Speaker = (2, [0.0, 1.0]);
const LEFT: Speaker = (0, [-0.5, COS_30]);
const RIGHT: Speaker = (1, [0.5, COS_30]);

/// Clockwise, at the angles of ITU-R BS.2051. A layout with nothing behind has no ring.
#[inline(always)]
fn ring(layout: Layout) -> &'static [Speaker] {
    const D: f32 = FRAC_1_SQRT_2;
    const LEFT_110: [f32; 2] = [-AT_110[0], AT_110[1]];
    match layout {
        Layout::Quad => &[(0, [-D, D]), (1, [D, D]), (3, [D, -D]), (2, [-D, -D])],
        Layout::Surround50 => &[LEFT, CENTRE, RIGHT, (4, AT_110), (3, LEFT_110)],
        Layout::Surround51 => &[LEFT, CENTRE, RIGHT, (5, AT_110), (4, LEFT_110)],
        Layout::Surround61 => &[LEFT, CENTRE, RIGHT, (6, [1.0, 0.0]), (4, [0.0, -1.0]), (5, [-1.0, 0.0])],
        Layout::Surround71 => &[LEFT, CENTRE, RIGHT, (7, [1.0, 0.0]), (5, [D, -D]), (4, [-D, -D]), (6, [-1.0, 0.0])],
        _ => &[],
    }
}

/// The gains for a point, whose powers add up to 1. What the direction lacks in level reach is spread over all.
#[inline(always)]
pub(crate) fn pan(layout: Layout, direction @ [right, _, behind]: [f32; 3]) -> Gains {
    let mut gains = Gains::default();
    match ring(layout) {
        [] if layout != Layout::Stereo && layout.channels() == 1 => gains[0] = 1.0,
        [] => [gains[0], gains[1]] = pan_pair(direction),
        ring => gains = pan_in_ring(ring, [right, -behind]),
    }
    gains
}

#[inline(always)]
fn pan_pair([right, ..]: [f32; 3]) -> [f32; 2] {
    [root(0.5 - 0.5 * right), root(0.5 + 0.5 * right)]
}

/// [`pan_pair`] at both ends of a move to the right: the left gain's, and then the right gain's.
#[inline(always)]
pub(crate) fn pan_pairs<S: Simd>(simd: S, right: Ramp) -> [f32; 4] {
    let places = f32x4::load_array(simd, [right.start, right.end, right.start, right.end]);
    let powers = places * f32x4::load_array(simd, [-0.5, -0.5, 0.5, 0.5]) + 0.5;
    powers.simd_gt(0.0).select(powers, f32x4::splat(simd, 0.0)).sqrt().to_array()
}

#[inline(always)]
fn root(power: f32) -> f32 {
    if power > 0.0 { power } else { 0.0 }.sqrt()
}

/// Pulkki's vector-base amplitude panning, between the two speakers on either side.
fn pan_in_ring(ring: &[Speaker], [x, y]: [f32; 2]) -> Gains {
    let mut powers = Gains::default();
    let focus = (x * x + y * y).sqrt().min(1.0);
    // A rounding error must not leak into every speaker.
    let focus = if focus > 0.9999 { 1.0 } else { focus * f32::from(focus > 1e-6) };
    for &(channel, _) in ring.iter() {
        powers[channel] = (1.0 - focus) / ring.len() as f32;
    }
    for (&(first, a), &(second, b)) in ring.iter().zip(ring.iter().cycle().skip(1)).filter(|_| focus > 0.0) {
        let of_first = y * b[0] - x * b[1];
        let of_second = x * a[1] - y * a[0];
        if of_first >= 0.0 && of_second >= 0.0 {
            let scale = focus / (of_first * of_first + of_second * of_second);
            powers[first] += of_first * of_first * scale;
            powers[second] += of_second * of_second * scale;
            break;
        }
    }
    powers.map(root)
}

/// The gains for one signal of a first-order field, which has `omni` in W and `axis` in the listener's frame.
///
/// Each speaker is a microphone that points its way. The centre is left out, or the front would be louder than the back.
pub(crate) fn decode(layout: Layout, omni: f32, [right, _, behind]: [f32; 3]) -> Gains {
    let mut gains = Gains::default();
    let ring = ring(layout).iter().filter(|&&speaker| speaker != CENTRE);
    match ring.clone().count() {
        0 if layout.channels() == 1 => gains[0] = omni,
        0 => (gains[0], gains[1]) = ((omni - right) / 3f32.sqrt(), (omni + right) / 3f32.sqrt()),
        count => {
            let scale = 1.0 / (2.0 * count as f32).sqrt();
            for &(channel, [x, y]) in ring {
                gains[channel] = (omni + SQRT_2 * (right * x - behind * y)) * scale;
            }
        }
    }
    gains
}
