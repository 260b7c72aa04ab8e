//! A saved game goes on in a new engine as the old one would have.

use tonegraph::SavedGame;

use super::*;

const PROJECT: &str = "engine = { output = 'mono', limiter = false }
level = [{ name = 'cave', gain_db = { ambient = -4 } }]
snapshot = [{ name = 'hurt', gain_db = { music = -5 } }]
parameter = [{ name = 'rpm', initial = 1 }]
wall = [{ name = 'door', min = [-5, -5, -3], max = [5, 5, -2] }]
playlist = [{ name = 'calm', state = 'calm', tracks = ['one', 'two', 'three'], shuffle = true, crossfade_ms = 0 }]
sound = [
    { name = 'one', clips = ['0.wav'] },
    { name = 'two', clips = ['1.wav'], stream = true },
    { name = 'three', clips = ['2.wav'] },
    { name = 'river', clips = ['3.wav', '4.wav'], loop = true, bus = 'ambient', random_gain_db = [-9, 0] },
    { name = 'motor', clips = ['4.wav'], loop = true, curve = [{ parameter = 'rpm', target = 'gain_db', points = [[0, -9], [9, 0]] }] },
    { name = 'step', clips = ['0.wav', '1.wav', '2.wav', '3.wav'], select = 'shuffle', variant = [{ when = ['wet'], clips = ['3.wav', '4.wav', '0.wav'] }] },
    { name = 'hello', clips = ['2.wav'], text = 'Hello' },
]";

fn engine_of(text: &str) -> Offline {
    let names = [0, 1, 2, 3, 4].map(|index| format!("{index}.wav"));
    let clips = [0, 1, 2, 3, 4].map(|index| clip(tone(100.0 + 25.0 * f64::from(index), 1.2, 0.1)));
    scene(text, &names.iter().map(String::as_str).zip(&clips).collect::<Vec<_>>()).unwrap().offline().unwrap()
}

/// An engine after these commands and some time, with its saved game as it is read back from JSON.
fn saved_after(commands: &str) -> (Offline, SavedGame) {
    let mut engine = engine_of(PROJECT);
    run(&mut engine, commands);
    hear(&mut engine, 1.6);
    let game = serde_json::from_str(&serde_json::to_string(&engine.save()).unwrap()).unwrap();
    (engine, game)
}

/// Runs `later` in the old engine and in a restored one, and holds them to the same sound.
#[track_caller]
fn assert_goes_on(commands: &str, later: &str) {
    let (mut old, game) = saved_after(commands);
    let mut new = engine_of(PROJECT);
    hear(&mut new, 0.32);
    assert_eq!(new.restore(&game).unwrap().missing, [""; 0]);
    let [old, new] = [&mut old, &mut new].map(|engine| {
        let fade = hear(engine, 0.512);
        run(engine, later);
        [fade, hear(engine, 4.0)].concat()
    });
    assert!(peak(span(&old, 0.5, 4.5)) > 0.005);
    assert_below(largest_difference(span(&old, 0.3, 4.5), span(&new, 0.3, 4.5)), 1e-4);
    assert_below(sharpest_bend(&[&[0.0; 2], span(&new, 0.0, 0.3)].concat()), 0.002);
}

#[test]
fn the_music_goes_on_through_the_same_shuffle() {
    assert_goes_on("state calm", "tag add unused");
}

#[test]
fn a_loop_keeps_its_pick_its_values_and_its_handle() {
    assert_goes_on("play river;play river as=r gain_db=-3;play river", "set r gain_db=-20");
}

#[test]
fn a_paused_loop_waits_where_it_was() {
    assert_goes_on("play river as=r start_s=0.3;pause r", "resume r");
    assert_goes_on("play river;pause bus/ambient", "resume bus/ambient");
}

#[test]
fn the_mixer_is_as_it_was() {
    let commands = "level cave;snapshot hurt on;gain sfx gain_db=-7;state calm;play river;play motor;param rpm 4";
    assert_goes_on(commands, "snapshot hurt off");
}

#[test]
fn emitters_and_doors_are_where_they_were() {
    assert_goes_on(
        "open door 0.5;emitter add car at=0,0,-6;param rpm 7 emitter=car;play motor emitter=car",
        "param rpm 2 emitter=car",
    );
}

#[test]
fn picks_go_on_from_their_history_under_the_same_tags() {
    let steps = "play step pitch=4;play step pitch=4";
    assert_goes_on(&format!("{steps};tag add wet;{steps}"), "play step;tag remove wet;play step gain_db=-6");
}

#[test]
fn a_line_goes_on_and_the_queue_follows_it() {
    assert_goes_on("say hello;say one;say three priority=low;say hello", "tag add unused");
}

#[test]
fn a_scattered_sound_keeps_its_times() {
    let text = "sound = [{ name = 'a', clips = ['1@100', '2@100', '4@100'], scatter = { every_s = [0.05, 0.3] } }]";
    let [mut old, mut new] = [text; 2].map(steady_project);
    run(&mut old, "play a");
    hear(&mut old, 1.6);
    new.restore(&old.save()).unwrap();
    let [old, new] = [&mut old, &mut new].map(|engine| runs(span(&hear(engine, 3.0), 0.1, 3.0)));
    assert_eq!(new, old);
}

#[test]
fn restoring_over_a_running_game_replaces_it_without_a_click() {
    let (mut old, game) = saved_after("state calm;play river");
    let (mut other, _) = saved_after("level cave;state calm;play motor;play river pitch=1.3;gain music gain_db=-20");
    let before = hear(&mut other, 0.128);
    other.restore(&game).unwrap();
    let after = hear(&mut other, 0.7);
    assert_below(sharpest_bend(&[before, after.clone()].concat()), 0.002);
    assert_below(largest_difference(span(&after, 0.3, 0.7), span(&hear(&mut old, 0.7), 0.3, 0.7)), 1e-4);
}

#[test]
fn a_program_gets_the_new_handle_of_a_loop() {
    let mut old = engine_of(PROJECT);
    let number = old.play("river").unwrap().number();
    hear(&mut old, 0.1);
    let mut new = engine_of(PROJECT);
    let river = new.restore(&old.save()).unwrap().voice(number).unwrap();
    hear(&mut new, 0.1);
    assert_near(new.status(river).unwrap().position_s, 0.2, 0.006);
}

#[test]
fn what_a_changed_project_lacks_is_listed_and_the_rest_plays() {
    let (_, game) = saved_after("level cave;snapshot hurt on;param rpm 2;open door;play river;play motor");
    let renamed = ["cave", "hurt", "door", "river", "rpm"];
    let text = renamed
        .iter()
        .fold(PROJECT.to_owned(), |text, name| text.replace(&format!("'{name}'"), &format!("'new_{name}'")));
    let mut engine = engine_of(&text);
    let missing = engine.restore(&game).unwrap().missing;
    assert_eq!(missing.len(), renamed.len(), "{missing:#?}");
    for name in renamed {
        assert!(missing.iter().any(|sentence| sentence.contains(&format!("`{name}`"))), "{name}: {missing:#?}");
    }
    assert_near(level_db(span(&hear(&mut engine, 1.0), 0.5, 1.0), 200.0), -28.0, 0.05);
}

#[test]
fn it_survives_toml_and_a_binary_format() {
    let (_, game) =
        saved_after("level cave;snapshot hurt on;gain sfx gain_db=-inf;state calm;play river at=1,2,3;say one;say two");
    assert_eq!(toml::from_str::<SavedGame>(&toml::to_string(&game).unwrap()).unwrap(), game);
    assert_eq!(postcard::from_bytes::<SavedGame>(&postcard::to_stdvec(&game).unwrap()).unwrap(), game);
}

#[test]
fn a_later_version_is_refused_by_its_number() {
    let error = serde_json::from_str::<SavedGame>(r#"{ "version": 2, "mix": 7 }"#).unwrap_err();
    assert!(error.to_string().contains("version 2"), "{error}");
}

#[test]
fn no_number_in_a_saved_game_can_cause_a_panic() {
    let (_, game) =
        saved_after("level cave;state calm;param rpm 2;open door;play river at=1,2,3;say one;say two;speed sfx 2");
    let text = serde_json::to_string(&game).unwrap();
    let is_in_number = |letter: char| letter.is_ascii_digit() || ".-".contains(letter);
    let starts =
        text.match_indices([':', ',', '[']).map(|(at, _)| at + 1).filter(|&at| text[at..].starts_with(is_in_number));
    let mut engine = engine_of(PROJECT);
    let mut restores = 0;
    for start in starts {
        for number in ["-1", "0", "1e30", "4294967295", "18446744073709551615"] {
            let text = [&text[..start], number, text[start..].trim_start_matches(is_in_number)].concat();
            let Ok(game) = serde_json::from_str::<SavedGame>(&text) else { continue };
            restores += usize::from(engine.restore(&game).is_ok());
            run(&mut engine, "music next");
            assert!(hear(&mut engine, 0.02).iter().all(|sample| sample.is_finite()));
        }
    }
    assert!(restores > 100, "{restores}");
}

#[test]
fn a_script_returns_to_its_checkpoint_to_the_frame() {
    let script = "0 state calm\n0 play river as=r\n0.8 checkpoint here\n2 stop r\n2 state none\n3.2 restore here";
    let heard = hear(&mut engine_of(&format!("{PROJECT}\nscene = {{ script = '''{script}''' }}")), 4.4);
    assert_below(largest_difference(span(&heard, 3.5, 4.3), span(&heard, 1.1, 1.9)), 1e-4);
}
