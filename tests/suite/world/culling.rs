use tonegraph::sounds::{Emitter, Sound};
use tonegraph::world::Pose;
use tonegraph::{EventKind, Play, RefuseReason};

use super::*;

fn kinds(engine: &mut Offline) -> Vec<String> {
    let kind = |event: &tonegraph::Event| serde_json::to_value(event).unwrap()["event"].as_str().unwrap().to_owned();
    voice_events(engine)
        .iter()
        .map(kind)
        .filter(|kind| !kind.ends_with("ready") && !kind.ends_with("changed"))
        .collect()
}

#[test]
fn a_loop_comes_back_to_the_bit_where_it_would_have_been() {
    let away = "0.2 listener at=500,0,0;0.9 listener at=0,0,0";
    for (keys, more) in [
        ("", ""),
        ("pitch = 1.07", ""),
        ("stream = true; pitch = 0.93", ""),
        ("layer = [{ clips = ['burst'], pitch = 1.5 }]", ""),
        ("max_instances = 3", ""),
        ("stream = true; max_instances = 3", ""),
        ("", "0.4 pause bus/sfx;0.6 resume bus/sfx"),
        ("", "0.4 pause v;0.6 resume v"),
        ("", "0.4 seek v 0.123"),
        ("", "0.4 set v pitch=1.3 over_s=0.2"),
        ("", "0.4 set v gain_db=-5"),
        ("", "0.1 set v gain_db=-20 over_s=5"),
        ("", "0.4 stop v fade_ms=4000"),
        ("fade_in_ms = 3000", ""),
    ] {
        let heard = |script: &str| {
            render(
                MONO,
                &format!("{NOISE};{keys}"),
                "",
                &format!("0.01 play a as=v at=0,0,-2 start_s=0.1;{more};{script}"),
                1.5,
            )
        };
        let stayed = heard("");
        let left = heard(away);
        assert_eq!(peak(span(left.channel(0), 0.25, 0.89)), 0.0);
        let [stayed, left] = [&stayed, &left].map(|heard| span(heard.channel(0), 1.0, 1.5));
        assert!(peak(stayed) > 0.05 && stayed == left, "{keys} {more}");
    }
}

#[test]
fn the_horizon_has_hysteresis_and_frees_the_voice() {
    for keys in ["", "max_instances = 3"] {
        let mut engine = start(MONO, &format!("{TONE};max_distance_m = 10;{keys}"), "", "0 play a as=v at=0,0,-9");
        for (z, expected, voices) in [
            (9.0, &["started"][..], 1),
            (10.5, &[], 1),
            (11.5, &["virtualised"], 0),
            (10.5, &[], 0),
            (9.5, &["resumed"], 1),
        ] {
            hear(&mut engine, 0.01);
            run(&mut engine, &format!("move v at=0,0,-{z}"));
            let heard = engine.render(0.2).unwrap();
            assert_smooth(&heard);
            assert_eq!(
                (kinds(&mut engine), engine.pool_stats().in_use),
                (expected.iter().map(|kind| kind.to_string()).collect(), voices)
            );
            assert_eq!(peak(span(heard.channel(0), 0.1, 0.2)) > 0.0, z < 10.0);
        }
    }
}

#[test]
fn a_sleeper_has_one_start_and_one_stop_however_it_ends() {
    for end in ["stop v", "level next", "emitter remove e"] {
        let mut engine = start(
            MONO,
            TONE,
            "[[level]]; name = 'next'",
            &format!("0 emitter add e at=500,0,0;0 play a as=v emitter=e;0.1 {end};0.2 listener at=500,0,0"),
        );
        assert_eq!(peak(&hear(&mut engine, 0.6)), 0.0);
        assert_eq!(kinds(&mut engine), ["started", "virtualised", "stopped"]);
    }
}

#[test]
fn an_inaudible_one_shot_is_skipped_unless_it_opts_out() {
    let one_shot = "clips = ['400hz']; loop = false";
    for (options, reason) in [("at=500,0,0", RefuseReason::Inaudible), ("at=1,0,0 privacy=4", RefuseReason::Private)] {
        let mut engine = start(MONO, one_shot, "", &format!("0 play a {options};0.1 listener at=500,0,0 privacy=4"));
        assert_eq!(peak(&hear(&mut engine, 0.5)), 0.0);
        assert!(
            events(&mut engine)
                .iter()
                .any(|event| matches!(event.kind, EventKind::Refused { reason: given, .. } if given == reason))
        );
    }
    for (keys, script) in
        [("cull = false", "0 play a at=500,0,0"), ("", "0 emitter add e at=500,0,0 cull=off;0 play a emitter=e")]
    {
        let heard = render(MONO, &format!("{one_shot};{keys}"), "", &format!("{script};0.1 listener at=500,0,0"), 0.5);
        assert_near(gain_db(&heard, 0, 400.0, 0.5), 0.0, 0.01);
    }
}

#[test]
fn priority_and_then_audibility_decide_who_has_a_voice() {
    let sound =
        |name: &str, keys: &str| format!("[[sound]]; name = '{name}'; clips = ['{name}']; loop = true; {keys};");
    let tables = sound("500hz", "gain_db = -30")
        + &sound("600hz", "min_distance_m = 30")
        + &sound("700hz", "priority = 1")
        + &sound("800hz", "");
    let script = "0 play a at=0,0,-4;0 play 500hz at=0,0,-1;0 play 600hz at=0,0,-40;0 play 700hz at=0,0,-80;0 play 800hz at=0,0,-8;0.5 listener at=0,0,-8";
    let heard = render("output = 'mono'; max_voices = 3", TONE, &tables, script, 1.0);
    let audible = |end_s| [400.0, 500.0, 600.0, 700.0, 800.0].map(|hz| gain_db(&heard, 0, hz, end_s) > -60.0);
    assert_eq!((audible(0.5), audible(0.95)), ([true, false, true, true, false], [false, false, true, true, true]));
}

#[test]
fn a_crowd_on_a_bus_with_a_budget_leaves_the_other_buses_awake() {
    let crowd: String = (0..100).map(|index| format!("0 play a at={},0,0 bus=ambient;", index % 3)).collect();
    let tables = "[[bus]]; name = 'ambient'; max_voices = 2; [[sound]]; name = 'b'; clips = ['900hz']; loop = true; air_absorption = 0";
    let heard = render("output = 'mono'; max_voices = 4", TONE, tables, &format!("{crowd}0 play b at=0,0,-50"), 0.5);
    assert_near(gain_db(&heard, 0, 900.0, 0.5), db(1.0 / 50.0), 0.01);
}

#[test]
fn in_a_dense_crowd_what_comes_near_is_found_within_a_quarter_second_and_nothing_is_stuck() {
    let mut engine = offline(mono().max_voices(16));
    engine.add_clip("hum", &clip(tone(300.0, 1.0, 0.25)));
    engine.add_clip("bell", &clip(tone(2000.0, 1.0, 0.25)));
    engine.define(Sound::new("hum").clips(["hum"]).looping(true).gain_db(-30.0)).unwrap();
    engine.define(Sound::new("bell").clips(["bell"]).looping(true).air_absorption(0.0).doppler(0.0)).unwrap();
    for index in 0..40_000 {
        engine.play(Play::new("hum").pose([(index % 200 - 100) as f32, 0.0, (index / 200 - 100) as f32])).unwrap();
    }
    let bell = engine.add_emitter(Emitter::new().pose([0.0, 0.0, 150.0])).unwrap();
    engine.play(Play::new("bell").emitter(bell)).unwrap();
    let bell_db = |engine: &mut Offline, after_s: f64| {
        level_db(span(&hear(engine, after_s + 0.1), after_s, after_s + 0.1), 2000.0) - db(0.25)
    };
    assert_below(bell_db(&mut engine, 0.5), -100.0);
    // In steps that are no teleports, so that only the search can find it.
    for z in (2..150).rev().step_by(4) {
        engine.move_emitter(bell, [0.0, 0.0, z as f32 - 3.0]).unwrap();
    }
    assert_near(bell_db(&mut engine, 0.25), db(0.5), 0.01);
    engine.move_emitter(bell, Pose::new().at([0.0, 0.0, 500.0]).teleport()).unwrap();
    assert_below(bell_db(&mut engine, 0.1), -100.0);
    // It outranks the crowd even from the far end of the search.
    let flare = engine.play(Play::new("bell").pose([0.0, 0.0, 115.0]).priority(1)).unwrap();
    for z in [110.0, 105.0, 100.0, 95.0, 90.0, 85.0] {
        engine.move_voice(flare, [0.0, 0.0, z]).unwrap();
    }
    assert_near(bell_db(&mut engine, 5.0), db(1.0 / 85.0), 0.05);
}

#[test]
fn under_a_tight_budget_the_important_follow_at_once_and_the_rest_in_time() {
    let crowd: String = (0..200).map(|index| format!("0 play b at=0,{},0;", 20.0 + f64::from(index) / 10.0)).collect();
    let tables = "world = { updates_per_tick = 16 }; [[sound]]; name = 'b'; clips = ['3000hz']; loop = true; gain_db = -20;\
                  [[sound]]; name = 'c'; clips = ['900hz']; loop = true; gain_db = -40; air_absorption = 0";
    let mut engine = start("", TONE, tables, &format!("{crowd}0 play a at=1,0,0;0 play c at=10,0,0"));
    hear(&mut engine, 0.1);
    engine.set_listener(Pose::new().facing([0.0, 0.0, 1.0])).unwrap();
    let heard = engine.render(2.5).unwrap();
    assert_near(gain_db(&heard, 0, 400.0, 0.24), 0.0, 0.01);
    assert_below(gain_db(&heard, 0, 900.0, 0.24), -70.0);
    assert_near(gain_db(&heard, 0, 900.0, 2.5), -60.0, 0.05);
}

#[test]
fn a_loop_that_starts_far_away_says_so_and_fades_in_even_on_its_first_frame() {
    for keys in ["", "max_instances = 4"] {
        let mut engine = offline(mono());
        engine.add_clip("steady", &clip(vec![0.25; 128]));
        engine.load(&scene("[[playback]]\nname = 'near'\nmax_distance_m = 10", &[]).unwrap()).unwrap();
        let sound = Sound::new("a").clips(["steady"]).looping(true).playback("near");
        engine.define(if keys.is_empty() { sound } else { sound.max_instances(4) }).unwrap();
        run(&mut engine, "play a at=0,0,-50");
        hear(&mut engine, 0.1);
        run(&mut engine, "listener at=0,0,-49");
        let heard = hear(&mut engine, 0.2);
        assert_below(sharpest_bend(&heard), 0.002);
        assert_eq!(heard[9599], 0.25);
        assert_eq!(kinds(&mut engine), ["started", "virtualised", "resumed"]);
    }
}

#[test]
fn a_waiting_line_follows_moves_and_keeps_its_removed_emitters_place_and_channel() {
    let second_line_db = |script: &str| {
        let mut engine = start(MONO, "clips = ['400hz']; loop = false", "", &format!("0 say a;{script}"));
        let heard = engine.render(1.5).unwrap();
        (gain_db(&heard, 0, 400.0, 1.5).max(-200.0), kinds(&mut engine).contains(&"refused".into()))
    };
    assert_near(second_line_db("0 say a as=h at=0,0,-1;0.5 move h at=0,0,-8").0, db(0.125), 0.01);
    assert_near(second_line_db("0 emitter add e at=8,0,0;0 say a emitter=e;0.5 emitter remove e").0, db(0.125), 0.01);
    assert_eq!(
        second_line_db("0 emitter add e at=1,0,0 privacy=2;0 say a emitter=e;0.5 emitter remove e"),
        (-200.0, true)
    );
}
