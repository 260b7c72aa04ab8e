use bevy_tonegraph::Output;
use bevy_tonegraph::tonegraph::{PackOptions, Scene};

use crate::game::*;

fn watching() -> Game {
    Game::with(Output::Offline, true)
}

fn is_near(actual: f32, expected: f32) -> bool {
    (actual - expected).abs() < 0.015 * expected
}

#[test]
fn a_bank_streams_through_the_asset_server() {
    let mut game = Game::new();
    game.write("theme.toml", "sound = [{ name = 'theme', clips = ['be*.wav'], stream = true, loop = true }]");
    Scene::load(game.path("theme.toml")).unwrap().pack(game.path("game.bank"), PackOptions::new()).unwrap();
    std::fs::remove_file(game.path("beep.wav")).unwrap();
    game.load("game.bank");
    game.spawn(SoundPlayer::new("theme"));
    game.frame(2.0);
    assert_near(game.level(), CENTRED);
}

#[test]
fn a_despawned_project_is_unloaded() {
    let mut game = Game::new();
    let project = game.load("sounds.toml");
    game.spawn(SoundPlayer::new("hum"));
    assert_near(game.level(), CENTRED);
    game.entity(project).despawn();
    assert_eq!(game.level(), 0.0);
    assert_eq!(game.audio().memory().clips, 0);
}

#[test]
fn a_loop_follows_an_edit_of_an_included_file() {
    let mut game = watching();
    game.write("game.toml", "include = ['parts']");
    game.write("parts/hum.toml", "sound = [{ name = 'hum', clips = ['../beep.wav'], loop = true }]");
    game.load("game.toml");
    game.spawn(SoundPlayer::new("hum"));
    assert_near(game.level(), CENTRED);

    game.write("parts/hum.toml", "sound = [{ name = 'hum', clips = ['../beep.wav'], loop = true, gain_db = -20 }]");
    game.until(|game| is_near(game.level(), CENTRED / 10.0));
    write_tone(game.path("beep.wav"), 400.0);
    game.until(|game| is_near(game.hertz(), 400.0));
}

#[test]
fn a_broken_file_is_reported_at_its_line_and_can_be_mended() {
    let mut game = watching();
    game.write("game.toml", "include = ['hum.toml']");
    game.write("hum.toml", "[[sound]]\nname = 'hum'\nclip = ['beep.wav']");
    let project = game.spawn(LoadProject(game.asset("game.toml")));
    game.until(|game| !game.log().errors.is_empty());
    assert!(game.errors()[0].starts_with("hum.toml:3: unknown key `clip`"), "{:?}", game.errors());

    game.write("hum.toml", SOUNDS);
    game.until(|game| game.entity(project).contains::<ProjectReady>());
    game.spawn(SoundPlayer::new("hum"));
    assert_near(game.level(), CENTRED);
}

#[test]
fn projects_that_include_each_other_reload() {
    let mut game = watching();
    game.write("one.toml", "include = ['two.toml', 'sounds.toml']");
    game.write("two.toml", "include = ['one.toml']");
    game.load("one.toml");
    game.load("two.toml");
    game.write("two.toml", "include = ['one.toml']\nsound = [{ name = 'new', clips = ['beep.wav'] }]");
    game.until(|game| game.audio().is_ready("new"));
}

#[test]
fn a_looping_clip_follows_its_file() {
    let mut game = watching();
    game.spawn(SoundPlayer::new(game.asset("beep.wav")).looping());
    game.until(|game| is_near(game.hertz(), 1000.0));
    write_tone(game.path("beep.wav"), 400.0);
    game.until(|game| is_near(game.hertz(), 400.0));
    assert_near(game.level(), CENTRED);
}

#[test]
fn a_missing_project_holds_up_nothing() {
    let mut game = Game::with(Output::Pulled, false);
    game.spawn(LoadProject(game.asset("none.bank")));
    game.spawn(LoadProject(game.asset("sounds.toml")));
    let player = game.spawn(SoundPlayer::new("hum"));
    game.until(|game| game.audio().voice_of(player).is_some());
    assert!(matches!(&game.errors()[..], [error] if error.contains("none.bank")));
}
