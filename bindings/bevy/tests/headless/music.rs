use bevy_state::prelude::*;

use crate::game::*;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, States)]
enum Mode {
    #[default]
    Exploring,
    Fighting,
}

#[test]
fn states_pick_the_music_even_before_it_has_loaded() {
    let mut game = Game::new();
    write_tone(game.path("drums.wav"), 400.0);
    game.write(
        "music.toml",
        "sound = [{ name = 'calm', clips = ['beep.wav'], loop = true }, { name = 'drums', clips = ['drums.wav'], loop = true }]
         playlist = [
             { name = 'calm', state = 'explore', tracks = ['calm'] },
             { name = 'fight', state = 'combat', tracks = ['drums'], crossfade_ms = 10 },
         ]",
    );
    game.app.init_state::<Mode>().add_plugins(MusicByState(|mode: &Mode| match mode {
        Mode::Exploring => "explore",
        Mode::Fighting => "combat",
    }));
    game.app.update();
    game.load("music.toml");
    game.frame(3.0);
    assert_near(game.hertz(), 1000.0);

    game.app.world_mut().resource_mut::<NextState<Mode>>().set(Mode::Fighting);
    game.frame(3.0);
    assert_near(game.hertz(), 400.0);
}
