use super::*;

/// For a box whose floor has one absorption and whose other faces have another.
fn eyring_s([x, y, z]: [f64; 3], floor: f32, rest: f32) -> f64 {
    let surface = 2.0 * (x * y + y * z + z * x);
    let absorption = (x * z * f64::from(floor) + (surface - x * z) * f64::from(rest)) / surface;
    0.161 * x * y * z / (surface * -libm::log(1.0 - absorption))
}

#[test]
fn a_rooms_decay_is_eyrings_wherever_it_is_measured_and_however_it_is_turned() {
    let random = &mut Rng::with_seed(1);
    let mut worst: f64 = 0.0;
    for size in [[8.0, 3.0, 6.0], [20.0, 8.0, 12.0], [2.0, 2.5, 2.0], [30.0, 3.0, 2.5], [25.0, 3.0, 25.0]] {
        for (floor, rest) in [(0.1, 0.1), (0.3, 0.3), (0.6, 0.08)] {
            for _ in 0..10 {
                let place = any_transform(100.0, random);
                let mut faces: Vec<Quad> = box_faces([0.0; 3], size).into_iter().map(|quad| quad.map(place)).collect();
                let mut space = Space::default();
                space.insert(solid_of(&[faces.remove(2)], absorber(floor, 0.0)));
                space.insert(solid_of(&faces, absorber(rest, 0.0)));
                space.commit();
                let centre = place(DVec3::from(size.map(|side| side * (0.05 + 0.9 * random.f64()))));

                let error = f64::from(RoomProbe::measure(centre, &space).decay_s(SPEED_OF_SOUND).middle())
                    / eyring_s(size, floor, rest)
                    - 1.0;

                worst = worst.max(error.abs());
            }
        }
    }
    assert!(worst < 0.2, "{worst}");
}

#[test]
fn open_ground_has_no_reverb() {
    let space = space_of(&[rectangle([-99.0, 0.0, -99.0], [99.0, 0.0, 99.0])]);
    assert_eq!(RoomProbe::measure(dvec3(0.0, 1.5, 0.0), &space).reverb_power(), 0.0);
}

#[test]
fn a_pillar_leaves_a_listener_in_the_room_and_a_wall_with_a_doorway_does_not() {
    let mut quads = two_rooms(&[[2.0, 3.0]], 0.2);
    quads.extend(box_faces([-0.5, 0.0, -4.5], [0.5, 3.0, -3.5]));
    let space = space_of(&quads);
    let probe = RoomProbe::measure(dvec3(-3.0, 1.5, -4.0), &space);
    assert!(probe.holds(dvec3(2.0, 1.5, -4.0), &space) > 0.8);
    assert_eq!(probe.holds(dvec3(2.5, 1.5, 5.0), &space), 0.0);
}

#[test]
fn a_box_gives_the_echoes_of_its_six_images() {
    let size = [12.0, 7.0, 9.0];
    let space = space_of(&box_faces([0.0; 3], size));
    let ends = Ends { source: dvec3(3.0, 2.0, 4.0), listener: dvec3(8.0, 3.0, 6.5) };
    let image = |axis: usize, wall: f64| ends.source + DVec3::AXES[axis] * 2.0 * (wall - ends.source[axis]);
    let mut expected: Vec<f64> =
        (0..3).flat_map(|axis| [0.0, size[axis]].map(|wall| image(axis, wall).distance(ends.listener))).collect();
    expected.sort_by(f64::total_cmp);
    let reflections = Reflectors::scan(ends.listener, &space).reflections(ends, 0.0..99.0, SPEED_OF_SOUND, &space);
    assert_eq!(reflections.len(), 6);
    for (reflection, length_m) in reflections.iter().zip(expected) {
        assert_near(reflection.length_m, length_m, 1e-6);
        assert_near(reflection.share.middle(), 0.9, 1e-6);
    }
}

#[test]
fn a_wall_gives_no_echo_from_beyond_its_end_or_from_behind_another() {
    let wall = rectangle([-5.0, -5.0, -6.0], [5.0, 5.0, -6.0]);
    let count = |quads: &[Quad], source: DVec3| {
        let space = space_of(quads);
        let reflections = Reflectors::scan(DVec3::ZERO, &space).reflections(
            Ends { source, listener: DVec3::ZERO },
            0.0..99.0,
            SPEED_OF_SOUND,
            &space,
        );
        reflections.iter().filter(|reflection| reflection.point.z < -5.9).count()
    };
    assert_eq!(count(&[wall], dvec3(8.0, 0.0, 0.0)), 1);
    assert_eq!(count(&[wall], dvec3(12.0, 0.0, 0.0)), 0);
    assert_eq!(count(&[wall, rectangle([5.5, -1.0, -3.0], [6.5, 1.0, -3.0])], dvec3(8.0, 0.0, 0.0)), 0);
}
