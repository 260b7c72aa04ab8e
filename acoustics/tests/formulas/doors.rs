use super::*;

/// Two rooms with a door between, and the paths from one to the other.
struct Rig {
    space: Space,
    pathfinder: Pathfinder,
    paths: Paths,
    door: SolidKey,
}

impl Rig {
    fn new(transmission: f32) -> Self {
        let mut space = space_of(&two_rooms(&[[2.0, 3.0]], 0.2));
        let surface = Surface::new("door", absorber(0.1, transmission));
        let door =
            space.insert(Solid::cuboid(dvec3(1.9, -0.1, -0.03), dvec3(3.1, 2.1, 0.03), surface).with_openness(0.0));
        space.commit();
        let mut pathfinder = Pathfinder::default();
        let mut paths = Paths::new(Ends { source: dvec3(-3.0, 1.5, -4.0), listener: dvec3(-1.0, 1.5, 4.0) }, &space);
        search(&mut paths, &space, &mut pathfinder);
        Self { space, pathfinder, paths, door }
    }

    fn loss_after(&mut self, change: impl FnOnce(Solid) -> Solid) -> f32 {
        self.space.change(self.door, change);
        for change in self.space.commit() {
            self.pathfinder.forget(change.bounds);
            self.paths.note(change, 100.0, &self.space);
        }
        self.paths.follow(self.paths.asked(), &self.space);
        search(&mut self.paths, &self.space, &mut self.pathfinder);
        loss_db(&self.paths)
    }
}

#[test]
fn a_door_lets_through_the_share_that_is_open_and_its_own_share_of_the_rest() {
    for transmission in [0.0, 0.01] {
        let mut rig = Rig::new(transmission);
        let open_db = rig.loss_after(|door| door.with_openness(1.0));
        for openness in [0.5, 0.0, 0.1, 1.0, 0.0] {
            let share = libm::exp10f((open_db - rig.loss_after(|door| door.with_openness(openness))) / 10.0);
            assert_near(share, openness + (1.0 - openness) * transmission, 0.02 * f64::from(share));
        }
    }
}

#[test]
fn a_door_that_is_moved_away_and_back_opens_and_shuts() {
    let mut rig = Rig::new(0.0);
    let open_db = Rig::new(0.0).loss_after(|door| door.with_openness(1.0));
    let aside = Transform { translation: dvec3(3.0, 0.0, 0.0), ..Transform::IDENTITY };
    assert_near(rig.loss_after(|door| door.with_transform(aside)), open_db, 0.1);
    assert_eq!(rig.loss_after(|door| door.with_transform(Transform::IDENTITY)), f32::INFINITY);
}
