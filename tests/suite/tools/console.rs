//! The console, and explanations held to what is heard.

use tonegraph::Offline;

use crate::support::*;

const SCENE: &str = "engine = { output = 'mono', limiter = false }
sound = [
    { name = 'drone', clips = ['a.wav'], loop = true, spatial = true, bus = 'ambient', gain_db = -3, max_distance_m = 50 },
    { name = 'hush', clips = ['quiet.wav'], loop = true, bus = 'ui' },
    { name = 'shot', clips = ['a.wav'], cooldown_ms = 500 },
    { name = 'solo', clips = ['a.wav'], loop = true, max_instances = 1, stealing = 'refuse' },
]
duck = [{ name = 'menu', trigger = 'ui', target = 'ambient', gain_db = -5 }]
wall = [{ min = [-9, -9, -2.2], max = [9, 9, -2] }]";

fn start() -> Offline {
    let clips = [("a.wav", &clip(vec![0.5; 4800])), ("quiet.wav", &clip(vec![0.0; 4800]))];
    scene(SCENE, &clips).unwrap().offline().unwrap()
}

#[test]
fn an_explanation_adds_up_to_the_level_that_is_heard() {
    let mut engine = start();
    let voice = engine.play(tonegraph::Play::new("drone").gain_db(-2.0).pose([0.0, 0.0, -4.0])).unwrap();
    run(&mut engine, "play hush; volume master gain_db=-1; volume ambient gain_db=-4");
    let heard = *hear(&mut engine, 3.0).last().unwrap();
    let explanation = engine.explain(voice).unwrap();
    assert_near(explanation.total_db(), db(heard / 0.5), 0.05);
    let step =
        |cause: &str| explanation.steps.iter().find(|step| step.cause.contains(cause)).unwrap().gain_db.unwrap().0;
    for (cause, gain_db) in [("the sound", -3.0), ("the play", -2.0), ("rule `menu`", -5.0), ("`ambient`, user", -4.0)]
    {
        assert_near(step(cause), gain_db, 0.01);
    }
    assert!(step("distance") < -3.0 && step("occlusion") < -3.0);
    run(&mut engine, "mute ambient");
    assert!(engine.explain(voice).unwrap().verdict.contains("silenced by bus `ambient`"));
}

#[test]
fn explain_names_what_dropped_a_play() {
    for (lines, cause) in [
        ("play shot; play shot as=v", "`cooldown_ms` of 500"),
        ("play solo; play solo as=v", "`max_instances` is 1"),
        ("play drone at=1,0,0 privacy=4 as=v", "privacy channel 4"),
        ("play drone at=90,0,0 as=v", "`max_distance_m` is 50"),
    ] {
        let mut engine = start();
        run(&mut engine, lines);
        hear(&mut engine, 0.05);
        let answer = engine.console("explain v").unwrap();
        assert!(answer.lines().next().unwrap().contains(cause), "{answer}");
    }
}

#[test]
fn every_question_has_help_and_an_answer() {
    let mut engine = start();
    run(&mut engine, "play drone at=0,0,-4; play hush; volume sfx gain_db=-4");
    hear(&mut engine, 2.0);
    for (question, part) in [
        ("status", "requested"),
        ("buses", "sfx: -4.0 dB"),
        ("playing", "drone on ambient: playing"),
        ("music", "playlist none"),
        ("dialogue", "nothing is being said"),
        ("mix", "duck -5.0"),
        ("ducking", "menu: ui ducks ambient, -5.0 dB"),
        ("pool", "2 of 256"),
        ("memory", "clips: 0.04 MiB"),
        ("clips", "quiet.wav"),
        ("history 50", "hush"),
        ("WORLD", "4.0 m away, 100% occluded"),
        ("explain drone", "in all"),
        ("hdr", "hdr o"),
        ("hrtf", "hrtf o"),
    ] {
        let answer = engine.console(question).unwrap();
        assert!(answer.contains(part), "{question}: {answer}");
        assert!(engine.console(&format!("help {}", question.split(' ').next().unwrap())).is_ok());
    }
    for line in ["history many", "explain", "explain ghost", "buses now", "help fly", "fly"] {
        assert!(engine.console(line).is_err(), "{line}");
    }
}

#[test]
fn mute_all_and_stop_all_silence_everything() {
    let mut engine = start();
    for (line, is_heard) in [("play solo", true), ("mute all", false), ("unmute all", true), ("stop all", false)] {
        engine.console(line).unwrap();
        assert_eq!(hear(&mut engine, 0.2)[9000] != 0.0, is_heard, "{line}");
    }
    assert_eq!(engine.inspect().plays, 0);
}

#[test]
fn any_switch_takes_on_and_off_and_a_buses_own_mute_has_its_command() {
    let mut engine = offline(mono());
    run(&mut engine, "world estimate_room=ON; add s sum align=on; bus mute sfx on; unmute sfx");
    assert!(engine.world_config().estimate_room && engine.graph().to_string().contains("align=true"));
    assert!(engine.console("mix").unwrap().contains("user -inf (the bus's own mute)"));
    run(&mut engine, "bus mute sfx off");
    assert_eq!(engine.layers("sfx").unwrap()[4].gain_db.0, 0.0);
}

#[test]
fn a_live_script_explains_a_play_by_the_mix_that_it_had_and_not_by_the_one_to_come() {
    let text = "sound = [{ name = 'tick', clips = ['a.wav'] }]
        scene = { script = '''0 play tick\n0.15 mute sfx''' }";
    let (mut engine, mut renderer) = tonegraph::Engine::pulled(mono()).unwrap();
    engine.load(&scene(text, &[("a.wav", &clip(vec![0.5; 2400]))]).unwrap()).unwrap();
    for _ in 0..10 {
        engine.update();
        renderer.render(&mut [0.0; 480]);
        assert!(!engine.console("explain tick").unwrap().contains("silenced"));
    }
    let is_ahead = engine.inspect().buses.iter().any(|bus| bus.has_players_mute);
    assert!(is_ahead, "the script has been sent beyond the play");
}

#[test]
fn a_scattered_sound_is_explained_with_its_own_gain() {
    let text = "sound = [{ name = 'birds', clips = ['a.wav'], gain_db = -20, scatter = { every_s = [1, 2] } }]";
    let mut engine = scene(text, &[("a.wav", &clip(vec![0.5; 480]))]).unwrap().offline().unwrap();
    let birds = engine.play("birds").unwrap();
    assert_eq!(engine.explain(birds).unwrap().total_db(), -20.0);
}
