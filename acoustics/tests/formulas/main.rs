//! Holds paths, rooms and echoes to geometry and to the textbook formulas.

mod doors;
mod messy;
mod rooms;
mod routes;

use fastrand::Rng;
use glam::{DMat3, DVec3, dvec3};
use tonegraph_acoustics::*;

const SPEED_OF_SOUND: f32 = 343.0;

type Quad = [DVec3; 4];

#[track_caller]
fn assert_near(actual: impl Into<f64>, expected: impl Into<f64>, tolerance: f64) {
    let actual = actual.into();
    let expected = expected.into();
    assert!((actual - expected).abs() <= tolerance, "{actual} is not within {tolerance} of {expected}");
}

/// A rectangle whose corners have one coordinate in common.
fn rectangle(min: [f64; 3], max: [f64; 3]) -> Quad {
    let flat = (0..3).find(|&axis| min[axis] == max[axis]).unwrap();
    let corner = |axis: usize| DVec3::from(std::array::from_fn(|own| if own == axis { max[own] } else { min[own] }));
    [min.into(), corner((flat + 1) % 3), max.into(), corner((flat + 2) % 3)]
}

fn box_faces(min: [f64; 3], max: [f64; 3]) -> Vec<Quad> {
    let face = |axis: usize, side: [f64; 3]| {
        let on_side = |corner: [f64; 3]| std::array::from_fn(|own| if own == axis { side[own] } else { corner[own] });
        rectangle(on_side(min), on_side(max))
    };
    (0..3).flat_map(|axis| [face(axis, min), face(axis, max)]).collect()
}

fn triangles_of(quads: &[Quad]) -> Triangles {
    let vertices: Vec<[f64; 3]> = quads.as_flattened().iter().map(|corner| corner.to_array()).collect();
    let halves = (0..quads.len() as u32)
        .flat_map(|quad| [[0, 1, 2], [0, 2, 3]].map(|half| half.map(|corner| 4 * quad + corner)));
    Triangles::new(&vertices, &Vec::from_iter(halves)).unwrap()
}

fn absorber(absorption: f32, transmission: f32) -> Absorber {
    Absorber { absorption: Bands([absorption; 3]), transmission: Bands([transmission; 3]), scattering: 0.0 }
}

fn solid_of(quads: &[Quad], absorber: Absorber) -> Solid {
    Solid::mesh(triangles_of(quads), |_| Surface::new("wall", absorber), Transform::IDENTITY)
}

fn space_of(quads: &[Quad]) -> Space {
    let mut space = Space::default();
    space.insert(solid_of(quads, absorber(0.1, 0.0)));
    space.commit();
    space
}

fn search(paths: &mut Paths, space: &Space, pathfinder: &mut Pathfinder) {
    while paths.staleness().is_some() {
        paths.search(space, pathfinder, 200.0);
    }
}

fn paths_between(source: DVec3, listener: DVec3, space: &Space) -> Paths {
    let mut paths = Paths::new(Ends { source, listener }, space);
    search(&mut paths, space, &mut Pathfinder::default());
    paths
}

/// At 1 kHz, by its loudest way. It is infinite if there is none.
fn loss_db(paths: &Paths) -> f32 {
    let ways = [paths.straight()].into_iter().chain(paths.routes());
    -ways.map(|way| (way.transmission() * way.diffraction(SPEED_OF_SOUND)).to_db()[1]).fold(f32::NEG_INFINITY, f32::max)
}

/// A turn about any axis, and a move of up to `reach`.
fn any_transform(reach: f64, random: &mut Rng) -> impl Fn(DVec3) -> DVec3 + Copy + use<> {
    let mut vector = || dvec3(random.f64(), random.f64(), random.f64()) * 2.0 - 1.0;
    let first = vector().normalize();
    let second = first.cross(vector()).normalize();
    let rotation = DMat3::from_cols(first, second, first.cross(second));
    let translation = vector() * reach;
    move |point| rotation * point + translation
}

/// Two rooms on either side of z = 0, with a wall of some thickness between. Each doorway is a range of x, and is 2 m high.
fn two_rooms(doorways: &[[f64; 2]], thickness: f64) -> Vec<Quad> {
    let mut quads = box_faces([-10.0, 0.0, -8.0], [10.0, 3.0, 8.0]);
    let mut add = |left: f64, right: f64, bottom: f64| match thickness {
        0.0 => quads.push(rectangle([left, bottom, 0.0], [right, 3.0, 0.0])),
        _ => quads.extend(box_faces([left, bottom, -thickness / 2.0], [right, 3.0, thickness / 2.0])),
    };
    let mut left = -10.0;
    for &[start, end] in doorways {
        add(left, start, 0.0);
        add(start, end, 2.0);
        left = end;
    }
    add(left, 10.0, 0.0);
    quads
}
