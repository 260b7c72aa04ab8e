use std::f32::consts::PI;

use bevy_math::{Quat, Vec3};

use crate::game::*;

fn hum_at(game: &mut Game, x: f32) -> Entity {
    game.spawn((SoundPlayer::new("hum"), AudioEmitter::default(), Transform::from_xyz(x, 0.0, 0.0)))
}

#[test]
fn an_emitter_follows_its_parent() {
    let mut game = Game::with_sounds();
    let parent = game.spawn(Transform::IDENTITY);
    let emitter = hum_at(&mut game, 2.0);
    game.entity(emitter).insert(ChildOf(parent));
    let [left, right] = game.peaks();
    assert!(left < right / 3.0, "{left} {right}");

    game.entity(parent).insert(Transform::from_xyz(-6.0, 0.0, 0.0));
    game.frame(0.5);
    // It is on the other side, and twice as far.
    assert_near(game.peaks()[0], right / 2.0);
}

#[test]
fn the_listener_turns_with_its_transform() {
    let mut game = Game::with_sounds();
    let listener = game.spawn(AudioListener::default());
    hum_at(&mut game, 2.0);
    let [_, right] = game.peaks();
    game.entity(listener).insert(Transform::from_rotation(Quat::from_rotation_y(PI)));
    assert_near(game.peaks()[0], right);
}

#[test]
fn a_second_listener_goes_with_its_entity() {
    let mut game = Game::with_sounds();
    game.spawn(AudioListener::named("one"));
    hum_at(&mut game, 8.0);
    let [_, far] = game.peaks();
    let second = game.spawn((AudioListener::named("two"), Transform::from_xyz(6.0, 0.0, 0.0)));
    assert!(game.peaks()[1] > 2.0 * far);
    game.entity(second).despawn();
    game.frame(0.5);
    assert_near(game.peaks()[1], far);
}

#[test]
fn a_sound_is_heard_from_where_its_entity_was_despawned_in_the_same_frame() {
    let mut game = Game::with_sounds();
    let reference = hum_at(&mut game, 2.0);
    let [_, expected] = game.peaks();
    game.entity(reference).despawn();
    assert_eq!(game.peaks(), [0.0; 2]);

    for has_lived in [true, false] {
        let bullet = game.spawn((AudioEmitter::default(), Transform::from_xyz(2.0, 0.0, 0.0)));
        if has_lived {
            game.app.update();
        }
        let mut commands = game.app.world_mut().commands();
        commands.entity(bullet).play_sound("beep");
        commands.entity(bullet).despawn();
        assert_near(game.peaks()[1], expected);
        game.frame(1.0);
    }
    assert_eq!(game.audio().inspect().world.emitters, 0);
}

#[test]
fn a_transform_that_is_not_finite_is_reported() {
    let mut game = Game::with_sounds();
    let emitter = hum_at(&mut game, 2.0);
    let [_, before] = game.peaks();
    game.entity(emitter).insert(Transform::from_xyz(2.0, 0.0, 0.0).with_scale(Vec3::ZERO));
    game.app.update();
    assert_eq!(game.errors(), [""; 0]);

    game.entity(emitter).insert(Transform::from_xyz(f32::NAN, 0.0, 0.0));
    assert_near(game.peaks()[1], before);
    assert_eq!(game.log().errors[0].entity, Some(emitter));
}

#[test]
fn only_the_emitters_that_move_are_sent_to_the_engine() {
    let mut game = Game::with_sounds();
    let emitter = hum_at(&mut game, 2.0);
    game.app.update();
    // The plug-in would undo this if it sent every pose in every frame.
    let known = game.audio().emitter_of(emitter).unwrap();
    game.audio().move_emitter(known, [-2.0, 0.0, 0.0]).unwrap();
    let [left, right] = game.peaks();
    assert!(right < left / 3.0, "{left} {right}");
}
