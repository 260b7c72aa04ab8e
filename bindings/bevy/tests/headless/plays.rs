use bevy_tonegraph::tonegraph::{ErrorKind, EventKind};

use crate::game::*;

#[test]
fn a_clip_that_is_played_before_it_has_loaded_is_heard_whole() {
    let mut game = Game::new();
    let clip = game.asset::<AudioClip>("beep.wav");
    let player = game.app.world_mut().commands().play_sound(clip);
    game.until(|game| game.audio().voice_of(player).is_some());

    let heard = game.frame(1.1);
    let expected = bevy_tonegraph::tonegraph::load_clip(game.path("beep.wav")).unwrap();
    for (heard, sample) in heard.channel(0).iter().zip(expected.channel(0)) {
        assert!((heard - sample * CENTRED / 0.1).abs() < 1e-6);
    }
    game.app.update();
    assert!(game.app.world().get_entity(player).is_err());
}

#[test]
fn a_sound_waits_for_its_project() {
    let mut game = Game::new();
    game.spawn(SoundPlayer::new("hum").with(|play| play.gain_db(-20.0)));
    game.load("sounds.toml");
    assert_near(game.level(), CENTRED / 10.0);
}

#[test]
fn a_sound_waits_for_its_group() {
    let mut game = Game::with(bevy_tonegraph::Output::Pulled, false);
    game.write("cave.toml", "sound = [{ name = 'drip', clips = ['beep.wav'], group = 'cave' }]");
    game.load("cave.toml");
    game.audio().load_group("cave").unwrap();
    let player = game.spawn(SoundPlayer::new("drip"));
    game.until(|game| game.audio().voice_of(player).is_some());

    let mut samples = [0.0; 9600];
    game.audio().take_renderer().unwrap().render(&mut samples);
    assert_near(peak(&samples), CENTRED);
    assert_eq!(game.errors(), [""; 0]);
}

#[test]
fn a_sound_that_can_never_play_is_reported() {
    let mut game = Game::with_sounds();
    let misspelt = game.spawn(SoundPlayer::new("beeb"));
    let missing = game.spawn((SoundPlayer::new(game.asset("none.wav")), DespawnWhenEnded));
    game.until(|game| game.log().errors.len() == 2);

    let errors = &game.log().errors;
    assert_eq!((errors[0].entity, errors[0].error.kind()), (Some(misspelt), ErrorKind::UnknownName));
    assert!(errors[0].error.to_string().contains("`beep`"));
    assert_eq!(errors[1].entity, Some(missing));
    assert!(errors[1].error.to_string().contains("none.wav"));
    assert!(!game.entity(misspelt).contains::<SoundPlayer>());
    assert!(game.app.world().get_entity(missing).is_err());
}

#[test]
fn a_despawn_stops_a_loop() {
    let mut game = Game::with_sounds();
    let player = game.spawn(SoundPlayer::new("hum"));
    assert_near(game.level(), CENTRED);
    game.entity(player).despawn();
    assert_eq!(game.level(), 0.0);
}

#[test]
fn a_despawn_lets_a_one_shot_finish() {
    let mut game = Game::with_sounds();
    let player = game.spawn(SoundPlayer::new("beep"));
    game.frame(0.1);
    game.entity(player).despawn();
    assert_near(game.level(), CENTRED);
    game.frame(0.6);
    assert_eq!(game.level(), 0.0);
}

#[test]
fn events_name_their_entity() {
    let mut game = Game::with_sounds();
    let player = game.spawn(SoundPlayer::new("beep"));
    game.frame(1.1);
    game.app.update();

    let own: Vec<_> = game.log().events.iter().filter(|event| event.entity == Some(player)).collect();
    assert!(matches!(own[0].kind, EventKind::Started { .. }));
    assert!(matches!(own[1].kind, EventKind::Stopped { .. }));
    assert_eq!(own[1].frame - own[0].frame, 48_000);
    assert!(!game.entity(player).contains::<SoundPlayer>());
}

#[test]
fn an_observer_of_the_end_can_play_the_next_sound() {
    let mut game = Game::with_sounds();
    let player = game.spawn((SoundPlayer::new("beep"), DespawnWhenEnded));
    game.entity(player).observe(|ended: On<SoundEnded>, mut commands: Commands| {
        commands.entity(ended.entity).insert(SoundPlayer::new("hum").with(|play| play.pitch(2.0)));
    });
    game.frame(1.1);
    assert_near(game.hertz(), 2000.0);
}
