use super::*;

/// Cuts each face into strips of any width, each wound either way, and some twice. So neighbours meet in T-junctions.
fn shredded(quads: &[Quad], random: &mut Rng) -> Vec<Quad> {
    let mut strips = Vec::new();
    for &[a, b, c, d] in quads {
        let mut cuts: Vec<f64> = (0..random.usize(1..6)).map(|_| random.f64()).chain([0.0, 1.0, 1.0]).collect();
        cuts.sort_by(f64::total_cmp);
        for cut in cuts.windows(2) {
            let mut strip = [a.lerp(b, cut[0]), a.lerp(b, cut[1]), d.lerp(c, cut[1]), d.lerp(c, cut[0])];
            for _ in 0..random.usize(1..3) {
                strip.rotate_left(random.usize(..4));
                if random.bool() {
                    strip.reverse();
                }
                strips.push(strip);
            }
        }
    }
    strips
}

/// As a file of single-precision numbers would hold them.
fn stored(quads: Vec<Quad>, place: impl Fn(DVec3) -> DVec3) -> Vec<Quad> {
    quads.into_iter().map(|quad| quad.map(|corner| place(corner).as_vec3().as_dvec3())).collect()
}

#[test]
fn a_sealed_room_never_leaks() {
    let random = &mut Rng::with_seed(1);
    for reach in [0.0, 1000.0, 50_000.0] {
        for _ in 0..20 {
            let place = any_transform(reach, random);
            let faces = box_faces([-3.0, -2.0, -4.0], [3.0, 2.0, 4.0]);
            let strips = shredded(&faces, random);
            let space = space_of(&stored(strips.clone(), place));
            let inside = place(dvec3(random.f64(), random.f64(), random.f64()));
            assert_eq!(paths_between(inside, place(dvec3(5.0, 1.0, 0.0)), &space).routes().count(), 0);
            // Rays that are aimed right at the seams.
            for &[a, b, ..] in &strips {
                for on_seam in [a, a.lerp(b, random.f64())].map(place) {
                    assert!(!space.is_in_sight(inside, inside.lerp(on_seam, 2.0)));
                }
            }
        }
    }
}

#[test]
fn a_face_takes_its_share_once_however_often_it_is_there() {
    let random = &mut Rng::with_seed(2);
    let walls = [-1.0, 1.0].map(|z| rectangle([-9.0, -9.0, z], [9.0, 9.0, z]));
    for _ in 0..50 {
        let place = any_transform(100.0, random);
        let mut space = Space::default();
        space.insert(solid_of(&stored(shredded(&walls, random), place), absorber(0.1, 0.1)));
        space.commit();
        let paths = Paths::new(
            Ends { source: place(dvec3(0.0, 0.0, -3.0)), listener: place(dvec3(2.0 * random.f64(), 0.0, 3.0)) },
            &space,
        );
        assert_near(loss_db(&paths), 20.0, 1e-3);
    }
}

#[test]
fn a_doorway_is_found_in_a_messy_level_far_from_the_origin() {
    let random = &mut Rng::with_seed(3);
    let quads = two_rooms(&[[2.0, 2.9]], 0.2);
    let [source, listener] = [dvec3(-4.0, 1.5, -5.0), dvec3(-2.0, 1.2, 3.0)];
    let expected_db = loss_db(&paths_between(source, listener, &space_of(&quads)));
    for _ in 0..40 {
        let place = any_transform(20_000.0, random);
        let space = space_of(&stored(shredded(&quads, random), place));
        assert_near(loss_db(&paths_between(place(source), place(listener), &space)), expected_db, 1.0);
    }
}

#[test]
fn the_floor_under_a_footstep_hides_nothing() {
    let space = space_of(&two_rooms(&[[2.0, 3.0]], 0.0));
    for (source_y, listener_y) in [(0.0, 1.5), (-0.05, 1.5), (0.0, 0.0)] {
        assert!(!paths_between(dvec3(1.0, source_y, 3.0), dvec3(-4.0, listener_y, 5.0), &space).is_hidden());
        assert!(loss_db(&paths_between(dvec3(1.0, source_y, -3.0), dvec3(-4.0, listener_y, 5.0), &space)) < 30.0);
    }
}

#[test]
fn a_sound_close_behind_a_thin_wall_stays_behind_it() {
    let space = space_of(&two_rooms(&[], 0.0));
    assert_eq!(loss_db(&paths_between(dvec3(1.0, 1.0, -0.01), dvec3(1.0, 1.0, 0.01), &space)), f32::INFINITY);
}

#[test]
fn bad_triangles_are_refused_with_their_cause() {
    let corners = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [2.0, 0.0, 0.0], [f32::NAN, 0.0, 0.0]];
    let fault = |triangles: &[[u32; 3]]| Triangles::new(&corners, triangles).unwrap_err();
    assert_eq!(fault(&[[0, 1, 2], [0, 0, 1]]), MeshError::Empty);
    assert_eq!(fault(&[[0, 1, 4]]), MeshError::NoSuchVertex { index: 4, vertices: 4 });
    assert!(matches!(fault(&[[0, 1, 3]]), MeshError::OutOfRange(_)));
    assert_eq!(fault(&vec![[0; 3]; Triangles::MOST + 1]), MeshError::TooManyTriangles);
}

#[test]
fn a_heap_of_equal_or_ever_smaller_triangles_is_indexed() {
    let equal = vec![rectangle([-1.0, -1.0, 0.0], [1.0, 1.0, 0.0]); 5000];
    let shrinking: Vec<Quad> = (0..600)
        .map(|step| libm::exp2(-f64::from(step) / 20.0))
        .map(|size| rectangle([size, 0.0, 0.0], [1.1 * size, size, 0.0]))
        .collect();
    for quads in [equal, shrinking] {
        assert!(!space_of(&quads).is_in_sight(dvec3(0.999, 0.5, -1.0), dvec3(0.999, 0.5, 1.0)));
    }
}
