use super::*;

fn maekawa_db(detour_m: f64, hz: f32) -> f64 {
    10.0 * libm::log10(3.0 + 20.0 * 2.0 * detour_m * f64::from(hz / SPEED_OF_SOUND))
}

fn length_of(points: &[DVec3]) -> f64 {
    points.windows(2).map(|leg| leg[0].distance(leg[1])).sum()
}

#[test]
fn a_screen_takes_maekawas_figure_in_each_band() {
    for height in [1.0, 2.0, 5.0, 12.0] {
        let space = space_of(&[rectangle([-60.0, -60.0, -5.0], [60.0, height, -5.0])]);
        let paths = paths_between(dvec3(0.0, 0.0, -10.0), DVec3::ZERO, &space);
        let way = paths.routes().next().unwrap();
        let detour_m = 2.0 * (25.0 + height * height).sqrt() - 10.0;

        assert_near(way.length_m(), 10.0 + detour_m, 1e-4);
        for (gain_db, hz) in way.diffraction(SPEED_OF_SOUND).to_db().into_iter().zip(Bands::HZ.0) {
            assert_near(-gain_db, maekawa_db(detour_m, hz), 0.2);
        }
    }
}

#[test]
fn a_route_slides_along_an_edge_of_many_pieces_to_where_it_is_shortest() {
    let strips: Vec<Quad> = (-80..80)
        .map(|strip| f64::from(strip) / 2.0)
        .map(|x| rectangle([x, -40.0, 0.0], [x + 0.5, 3.0, 0.0]))
        .collect();
    let way = paths_between(dvec3(-9.0, 0.0, -4.0), dvec3(7.0, 0.0, 4.0), &space_of(&strips))
        .routes()
        .next()
        .unwrap()
        .clone();
    // Unfolded about the edge, it is a straight line.
    assert_near(way.length_m(), (16.0f64 * 16.0 + 10.0 * 10.0).sqrt(), 1e-3);
    assert_near(way.heard_from().distance(dvec3(-1.0, 3.0, 0.0)), 0.0, 0.02);
}

#[test]
fn of_a_walls_sides_the_nearest_is_taken() {
    for (left, right, top) in [(0.6, 1.5, 1.2), (1.5, 0.6, 1.2), (1.5, 1.2, 0.6), (4.0, 3.0, 3.5)] {
        let space = space_of(&[rectangle([-left, -9.0, 0.0], [right, top, 0.0])]);
        let nearest = f64::min(left, right).min(top);
        let paths = paths_between(dvec3(0.0, 0.0, -3.0), dvec3(0.0, 0.0, 3.0), &space);
        assert_near(paths.routes().next().unwrap().length_m(), 2.0 * (9.0 + nearest * nearest).sqrt(), 1e-3);
    }
}

#[test]
fn a_thick_wall_takes_no_less_than_a_thin_one() {
    let loss_with = |thickness: f64| {
        let space = space_of(&box_faces([-50.0, -50.0, -thickness / 2.0], [50.0, 2.0, thickness / 2.0]));
        loss_db(&paths_between(dvec3(0.0, 0.0, -5.0), dvec3(0.0, 0.0, 5.0), &space))
    };
    let losses = [0.01, 0.05, 0.2, 1.0, 4.0].map(loss_with);
    assert!(losses.is_sorted(), "{losses:?}");
    assert_near(losses[2], maekawa_db(2.0 * 29f64.sqrt() - 10.0, 1000.0), 0.3);
}

#[test]
fn each_corner_of_a_winding_corridor_takes_its_share() {
    let mut quads = box_faces([0.0, 0.0, 0.0], [10.0, 3.0, 9.0]);
    quads.push(rectangle([0.0, 0.0, 3.0], [8.0, 3.0, 3.0]));
    quads.push(rectangle([2.0, 0.0, 6.0], [10.0, 3.0, 6.0]));
    let points = [dvec3(1.0, 1.5, 1.0), dvec3(8.0, 1.5, 3.0), dvec3(2.0, 1.5, 6.0), dvec3(9.0, 1.5, 8.0)];
    let paths = paths_between(points[0], points[3], &space_of(&quads));

    assert_near(paths.routes().next().unwrap().length_m(), length_of(&points), 1e-3);
    let at_each = points.windows(3).map(|three| maekawa_db(length_of(three) - three[0].distance(three[2]), 1000.0));
    assert_near(loss_db(&paths), at_each.sum::<f64>(), 0.1);
}

#[test]
fn the_nearer_of_two_doorways_is_the_loudest_and_the_other_is_kept() {
    let space = space_of(&two_rooms(&[[-5.0, -4.0], [3.0, 4.0]], 0.0));
    let paths = paths_between(dvec3(0.0, 1.5, -4.0), dvec3(0.0, 1.5, 4.0), &space);
    let corners: Vec<f64> = paths.routes().map(|way| way.heard_from().x).collect();
    assert_eq!(corners, [3.0, -4.0]);
}

#[test]
fn a_building_is_gone_round_although_the_fine_lattice_is_too_small_for_it() {
    let mut quads = box_faces([-25.0, 0.0, -15.0], [25.0, 60.0, 15.0]);
    quads.push(rectangle([-200.0, 0.0, -200.0], [200.0, 0.0, 200.0]));
    let paths = paths_between(dvec3(1.0, 2.0, -30.0), dvec3(1.0, 2.0, 30.0), &space_of(&quads));
    assert_near(paths.routes().next().unwrap().length_m(), 30.0 + 2.0 * (24.0f64 * 24.0 + 15.0 * 15.0).sqrt(), 1e-3);
}

fn difference_db(one: &Paths, other: &Paths) -> f32 {
    (loss_db(one) - loss_db(other)).abs()
}

/// A route can be left a little slack in the very corner of a doorway.
#[track_caller]
fn assert_alike(differences_db: Vec<f32>) {
    let outliers = differences_db.iter().filter(|&&db| db > 0.5).count();
    assert!(outliers * 100 <= differences_db.len(), "{outliers} of {} differ", differences_db.len());
    assert!(differences_db.iter().all(|&db| db < 3.5), "{differences_db:?}");
}

/// A place in each of the two rooms.
fn any_ends(random: &mut Rng) -> [DVec3; 2] {
    [-1.0, 1.0]
        .map(|side| dvec3(19.0 * random.f64() - 9.5, 0.2 + 2.6 * random.f64(), side * (0.5 + 7.0 * random.f64())))
}

#[test]
fn the_loss_is_the_same_both_ways() {
    let random = &mut Rng::with_seed(1);
    let space = space_of(&two_rooms(&[[-6.0, -5.1], [2.0, 3.2]], 0.2));
    let mut differences_db = Vec::new();
    for _ in 0..1000 {
        let [one, other] = any_ends(random);
        differences_db.push(difference_db(&paths_between(one, other, &space), &paths_between(other, one, &space)));
    }
    assert_alike(differences_db);
}

#[test]
fn turning_and_moving_the_whole_scene_changes_nothing() {
    let random = &mut Rng::with_seed(2);
    let mut differences_db = Vec::new();
    for thickness in [0.0, 0.2] {
        let quads = two_rooms(&[[-6.0, -5.5], [2.0, 3.2]], thickness);
        let space = space_of(&quads);
        for _ in 0..500 {
            let [source, listener] = any_ends(random);
            let turn = any_transform(1000.0, random);
            let turned = space_of(&Vec::from_iter(quads.iter().map(|quad| quad.map(turn))));
            let paths = paths_between(turn(source), turn(listener), &turned);
            differences_db.push(difference_db(&paths, &paths_between(source, listener, &space)));
        }
    }
    assert_alike(differences_db);
}

#[test]
fn a_route_that_follows_its_ends_is_the_one_that_a_search_finds() {
    let random = &mut Rng::with_seed(3);
    let space = space_of(&two_rooms(&[[2.0, 3.0]], 0.3));
    let mut differences_db = Vec::new();
    for _ in 0..100 {
        let [from, to] = [any_ends(random), any_ends(random)];
        let mut paths = paths_between(from[0], from[1], &space);
        for step in 1..=200 {
            let [source, listener] = [0, 1].map(|end| from[end].lerp(to[end], f64::from(step) / 200.0));
            paths.follow(Ends { source, listener }, &space);
            if step % 20 == 0 {
                differences_db.push(difference_db(&paths, &paths_between(source, listener, &space)));
            }
        }
    }
    assert_alike(differences_db);
}

#[test]
fn walking_round_a_round_pillar_makes_no_step() {
    let corner = |side: u32, y: f64| {
        let (sine, cosine) = libm::sincos(std::f64::consts::TAU * f64::from(side) / 24.0);
        dvec3(cosine, y, sine)
    };
    let space = space_of(&Vec::from_iter(
        (0..24).map(|side| [corner(side, -30.0), corner(side + 1, -30.0), corner(side + 1, 30.0), corner(side, 30.0)]),
    ));
    let pathfinder = &mut Pathfinder::default();
    let ends = |step: i32| Ends { source: dvec3(0.0, 0.0, -3.0), listener: dvec3(f64::from(step) / 100.0, 0.5, 3.0) };
    let mut paths = Paths::new(ends(-400), &space);
    let mut losses = Vec::new();
    for step in -400..400 {
        paths.follow(ends(step), &space);
        search(&mut paths, &space, pathfinder);
        losses.push(loss_db(&paths));
    }
    let largest_step = losses.windows(2).map(|two| (two[0] - two[1]).abs()).fold(0.0, f32::max);
    assert!(largest_step < 1.0 && losses[0] == 0.0 && losses[400] > 15.0, "{largest_step} {}", losses[400]);
}
