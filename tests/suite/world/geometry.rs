//! Meshes for the tests of propagation.

use super::*;

pub type Quad = [[f64; 3]; 4];

/// Nothing goes through it.
pub const LEAD: &str = "[[material]]; name = 'lead'; transmission_db = [-inf, -inf, -inf];";
pub const MESH: &str = "[[mesh]]; file = 'level.obj'; material = 'lead';";
pub const MEASURED: &str = "[outside]; reverb = 'geometry';";
pub const BANDS: &str = "clips = ['250+1000+4000hz']; doppler = 0";
pub const BURST: &str = "clips = ['burst']; loop = false";

/// A rectangle whose corners have one coordinate in common.
pub fn rectangle(min: [f64; 3], max: [f64; 3]) -> Quad {
    let flat = (0..3).find(|&axis| min[axis] == max[axis]).unwrap();
    let corner = |axis: usize| std::array::from_fn(|own| if own == axis { max[own] } else { min[own] });
    [min, corner((flat + 1) % 3), max, corner((flat + 2) % 3)]
}

pub fn box_faces(min: [f64; 3], max: [f64; 3]) -> Vec<Quad> {
    let face = |axis: usize, side: [f64; 3]| {
        let on_side = |corner: [f64; 3]| std::array::from_fn(|own| if own == axis { side[own] } else { corner[own] });
        rectangle(on_side(min), on_side(max))
    };
    (0..3).flat_map(|axis| [face(axis, min), face(axis, max)]).collect()
}

/// A room round the origin, and a larger one beyond z = −4. The doorway between is from x = −3 to −2.
pub fn two_rooms() -> Vec<Quad> {
    let mut quads =
        [box_faces([-4.0, -1.5, -4.0], [4.0, 1.5, 2.0]), box_faces([-10.0, -1.5, -20.0], [10.0, 6.0, -4.0])].concat();
    quads.retain(|quad| quad.iter().any(|corner| corner[2] != -4.0));
    for [left, right, bottom] in [[-10.0, -3.0, -1.5], [-3.0, -2.0, 0.6], [-2.0, 10.0, -1.5]] {
        quads.push(rectangle([left, bottom, -4.0], [right, 6.0, -4.0]));
    }
    quads
}

/// It fills that doorway.
pub const DOOR: &str =
    "[[wall]]; name = 'door'; min = [-3.1, -1.6, -4.03]; max = [-1.9, 0.7, -3.97]; material = 'lead';";

/// A wall across z = −5, whose top is at some height.
pub fn screen(top: f64) -> Vec<Quad> {
    vec![rectangle([-60.0, -60.0, -5.0], [60.0, top, -5.0])]
}

pub fn obj(quads: &[Quad]) -> String {
    let vertices = quads.as_flattened().iter().map(|[x, y, z]| format!("v {x} {y} {z}\n"));
    let faces =
        (0..quads.len()).map(|quad| format!("f {} {} {} {}\n", 4 * quad + 1, 4 * quad + 2, 4 * quad + 3, 4 * quad + 4));
    vertices.chain(faces).collect()
}

/// A [`project`] beside a `level.obj` of these faces.
pub fn level(quads: &[Quad], engine: &str, keys: &str, tables: &str, script: &str) -> Scene {
    project_beside(Loader::new().embed("level.obj", obj(quads)), engine, keys, tables, script).unwrap()
}

pub fn render_in(quads: &[Quad], engine: &str, keys: &str, tables: &str, script: &str, seconds: f64) -> Clip {
    level(quads, engine, keys, tables, script).offline().unwrap().render(seconds).unwrap()
}

pub fn band_gains_db(heard: &Clip, end_s: f64) -> [f64; 3] {
    [250.0, 1000.0, 4000.0].map(|hz| gain_db(heard, 0, hz, end_s))
}

pub fn maekawa_db(detour_m: f64) -> [f64; 3] {
    [250.0, 1000.0, 4000.0].map(|hz| 10.0 * libm::log10(3.0 + 20.0 * 2.0 * detour_m * hz / 343.0))
}

#[track_caller]
pub fn assert_bands(actual: [f64; 3], expected: [f64; 3], tolerance: f64) {
    assert!((0..3).all(|band| (actual[band] - expected[band]).abs() <= tolerance), "{actual:?} is not {expected:?}");
}
