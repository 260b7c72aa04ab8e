use bevy_time::{Time, Virtual};
use bevy_tonegraph::tonegraph::mixer::{BusSend, Effect};
use bevy_tonegraph::tonegraph::nodes::Filter;

use crate::game::*;

const HALF_DB: f32 = -6.0206;

#[test]
fn the_hierarchy_is_the_bus_tree() {
    let mut game = Game::with_sounds();
    let outer = game.spawn((AudioBus::new("weapons"), BusGain(HALF_DB)));
    let inner = game.spawn((AudioBus::new("guns"), BusGain(HALF_DB), ChildOf(outer)));
    game.spawn((SoundPlayer::new("hum"), ChildOf(inner)));
    assert_near(game.level(), CENTRED / 4.0);

    game.entity(inner).remove::<ChildOf>();
    assert_near(game.level(), CENTRED / 2.0);
    game.entity(outer).despawn();
    game.app.update();
    assert!(!game.audio().has_bus("weapons"));
}

#[test]
fn a_change_of_a_component_reaches_the_sound() {
    let mut game = Game::with_sounds();
    game.spawn(AudioBus::new("echo"));
    let bus = game.spawn((AudioBus::new("guns"), BusGain(0.0), SoundPlayer::new("hum")));
    assert_near(game.level(), CENTRED);

    game.entity(bus).get_mut::<BusGain>().unwrap().0 = HALF_DB;
    assert_near(game.level(), CENTRED / 2.0);
    game.entity(bus).insert(BusMuted);
    assert_eq!(game.level(), 0.0);
    game.entity(bus).remove::<(BusMuted, BusGain)>().insert(BusSends(vec![BusSend::to("echo")]));
    assert_near(game.level(), 2.0 * CENTRED);
    // A Butterworth filter is 3 dB down at its cutoff.
    game.entity(bus).insert(BusEffects(vec![Effect::new(Filter::lowpass(1000.0)).unwrap()]));
    assert_near(game.level(), 2f32.sqrt() * CENTRED);
}

#[test]
fn an_entity_goes_on_top_of_a_projects_bus() {
    let mut game = Game::with_sounds();
    let bus = game.spawn((AudioBus::new("sfx"), BusGain(HALF_DB)));
    game.spawn(SoundPlayer::new("hum").with(|play| play.bus("sfx")));
    game.app.update();
    game.write("mix.toml", "bus = [{ name = 'sfx', effects = [{ kind = 'gain', gain_db = -20 }] }]");
    game.load("mix.toml");
    assert_near(game.level(), CENTRED / 20.0);
    game.entity(bus).despawn();
    assert_near(game.level(), CENTRED / 10.0);
}

#[test]
fn a_faulty_bus_is_reported_and_holds_up_no_other() {
    let mut game = Game::with_sounds();
    let faulty = game.spawn((AudioBus::new("guns"), BusSends(vec![BusSend::to("nowhere")])));
    let inner = game.spawn((AudioBus::new("steps"), SoundPlayer::new("hum")));
    let outer = game.spawn((AudioBus::new("walking"), BusGain(HALF_DB)));
    game.entity(inner).insert(ChildOf(outer));
    assert_near(game.level(), CENTRED / 2.0);
    assert_eq!(game.log().errors.iter().map(|error| error.entity).collect::<Vec<_>>(), [Some(faulty)]);
    assert!(game.errors()[0].contains("nowhere"));
}

fn time(game: &mut Game) -> Mut<'_, Time<Virtual>> {
    game.app.world_mut().resource_mut()
}

#[test]
fn pausing_virtual_time_freezes_the_games_sounds() {
    let mut game = Game::with_sounds();
    let beep = game.spawn(SoundPlayer::new("beep"));
    game.spawn(SoundPlayer::new("hum").with(|play| play.bus("ui").gain_db(-20.0)));
    game.frame(0.2);
    time(&mut game).pause();
    game.frame(2.0);
    assert_near(game.level(), CENTRED / 10.0);

    time(&mut game).unpause();
    game.frame(0.7);
    game.app.update();
    assert!(game.entity(beep).contains::<SoundPlayer>());
    game.frame(0.2);
    game.app.update();
    assert!(!game.entity(beep).contains::<SoundPlayer>());
}

#[test]
fn slowing_virtual_time_slows_the_games_buses() {
    let mut game = Game::with_sounds();
    game.spawn(SoundPlayer::new("hum"));
    time(&mut game).set_relative_speed(0.5);
    assert_near(game.hertz(), 500.0);

    // Defining the bus anew must not lose its speed.
    game.spawn((AudioBus::new("sfx"), BusGain(-1.0)));
    assert_near(game.hertz(), 500.0);
    game.app.insert_resource(GameBuses(vec!["ambient".into()]));
    assert_near(game.hertz(), 1000.0);
}
