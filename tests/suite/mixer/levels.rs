use tonegraph::{EventKind, StopReason};

use super::*;

const LEVELS: &str = "
    sound = [{ name = 'drip', clips = ['one.wav'], loop = true }]
    duck = [{ name = 'speech', trigger = 'ui', target = 'music', gain_db = -6 }]
    [[level]]
    name = 'cave'
    gain_db = { music = { scale_db = -1 } }
    duck = [{ name = 'speech', trigger = 'ui', target = 'music', gain_db = -20 }]
    sound = [{ name = 'drip', clips = ['two.wav'], loop = true }, { name = 'bat', clips = ['one.wav'] }]
    [[level]]
    name = 'field'";

#[test]
fn a_level_replaces_rules_and_nothing_leaks_from_the_last() {
    let mut engine = project(LEVELS);
    run(&mut engine, "volume music gain_db=-2");
    drone(&mut engine, "music", 1.0);
    drone(&mut engine, "ui", 0.0);
    for (line, gain_db) in [("level cave", -23.0), ("level field", -8.0), ("level cave", -23.0), ("unload", -8.0)] {
        run(&mut engine, line);
        assert_near(db(settle(&mut engine, 1.0)), gain_db, 1e-3);
    }
}

#[test]
fn a_level_has_its_own_sounds_which_stop_with_it() {
    let mut engine = project(LEVELS);
    run(&mut engine, "level cave; play drip");
    assert_eq!(settle(&mut engine, 0.05), 2.0);
    run(&mut engine, "level field; play drip");
    assert_eq!(settle(&mut engine, 0.05), 1.0);
    assert!(engine.run(&"play bat".parse().unwrap()).is_err());
    let is_left = |kind: &EventKind| matches!(kind, EventKind::Stopped { reason: StopReason::LevelChange, .. });
    assert_eq!(events(&mut engine).iter().filter(|event| is_left(&event.kind)).count(), 1);
}

#[test]
fn loading_keeps_its_times_and_at_the_start_takes_none() {
    let mut engine = project("mixer = { loading_attack_ms = 80, loading_release_ms = 320 }");
    run(&mut engine, "loading on");
    drone(&mut engine, "ambient", 1.0);
    assert_eq!(peak(&hear(&mut engine, 0.08)), 0.0);
    run(&mut engine, "loading off");
    assert_eq!([0.16, 0.16].map(|seconds| settle(&mut engine, seconds)), [0.5, 1.0]);
    run(&mut engine, "loading on");
    assert_eq!([0.04, 0.04].map(|seconds| settle(&mut engine, seconds)), [0.5, 0.0]);
}

#[test]
fn snapshots_fade_by_priority_and_give_parameters_back() {
    let mut engine = project(
        "bus = [{ name = 'sfx', effects = [{ kind = 'gain', name = 'trim', gain_db = -1 }] }]
        [[snapshot]]
        name = 'menu'
        priority = 1
        fade_in_ms = 160
        gain_db = { sfx = -inf }
        [[snapshot]]
        name = 'hurt'
        gain_db = { sfx = -6 }
        set = { 'bus/sfx/effect/trim' = { gain_db = -3 } }",
    );
    drone(&mut engine, "sfx", 1.0);
    let open = settle(&mut engine, 0.08);
    run(&mut engine, "snapshot menu on");
    assert_near(settle(&mut engine, 0.08), open / 2.0, 1e-6);
    run(&mut engine, "snapshot hurt on");
    assert_eq!(settle(&mut engine, 0.4), 0.0);
    let sources = engine.layers("sfx").unwrap().swap_remove(1).entries.into_iter().map(|entry| entry.source);
    assert_eq!(sources.collect::<Vec<_>>(), ["snapshot hurt", "snapshot menu"]);
    for (line, gain_db) in [("snapshot menu off", -9.0), ("snapshot hurt off", -1.0)] {
        run(&mut engine, line);
        assert_near(db(settle(&mut engine, 0.4)), gain_db, 1e-3);
    }
}

#[test]
fn a_buses_tail_does_not_outlast_a_loading_screen_unless_lasting_sound_shares_it() {
    let tail = |buses: &str| {
        let buses = buses.replace("REVERB", "effects = [{ kind = 'reverb', decay_s = 10 }]");
        let mut engine = project(&format!("bus = [{buses}]\nlevel = [{{ name = 'next' }}]"));
        engine.play(&clip(noise(4800, 1))).unwrap();
        for command in ["loading on", "level next", "loading off"] {
            hear(&mut engine, 0.3);
            run(&mut engine, command);
        }
        peak(span(&hear(&mut engine, 1.0), 0.1, 1.0))
    };
    let send = "{ name = 'hall', REVERB }, { name = 'sfx', sends = [{ to = 'hall' }] }";
    assert_eq!(tail("{ name = 'sfx', REVERB }"), 0.0);
    assert_eq!(tail("{ name = 'sfx', persistent = true, REVERB }"), 0.0);
    assert_eq!(tail(send), 0.0);
    assert!(tail(&format!("{send}, {{ name = 'music', sends = [{{ to = 'hall' }}] }}")) > 0.001);
}
