use tonegraph::mixer::{Bus, Effect};
use tonegraph::mixer::{Change, Duck, DuckKey, Layer};
use tonegraph::nodes::Fundsp;

use super::*;

/// Music is a steady 1, and the triggers' buses are turned right down by the player, so the output is music's gain.
fn ducked(rules: impl IntoIterator<Item = Duck>) -> Offline {
    let mut engine = offline(mono());
    run(&mut engine, "bus add barks parent=dialogue; volume dialogue gain_db=-inf; volume ui gain_db=-inf");
    engine.mix_all(&rules.into_iter().map(Change::from).collect::<Vec<_>>()).unwrap();
    drone(&mut engine, "music", 1.0);
    engine
}

fn rule(name: &str, trigger: &str, gain_db: f32) -> Duck {
    Duck::new(name, trigger, "music").gain_db(gain_db).attack_ms(20.0).release_ms(20.0)
}

#[test]
fn a_rule_keeps_its_attack_hold_and_release_for_a_child_of_its_trigger() {
    let mut engine = ducked([rule("a", "dialogue", -12.0).attack_ms(100.0).hold_ms(200.0).release_ms(400.0)]);
    engine.play(Play::new(&clip(vec![0.0; 24_000])).bus("barks").at_frame(4800)).unwrap();
    let out = hear(&mut engine, 1.3);
    for (seconds, gain_db) in [(0.1, 0.0), (0.15, -6.0), (0.2, -12.0), (0.79, -12.0), (1.0, -6.0), (1.2, 0.0)] {
        assert_near(db(span(&out, seconds, 1.3)[0]), gain_db, 0.5);
    }
    assert_eq!(out[out.len() - 1], 1.0);
}

#[test]
fn the_highest_priority_wins_and_of_equals_the_deepest() {
    let rules = [rule("deep", "dialogue", -20.0), rule("mild", "dialogue", -5.0), rule("boss", "ui", -2.0).priority(1)];
    let mut engine = ducked(rules);
    drone(&mut engine, "dialogue", 1.0);
    assert_near(db(settle(&mut engine, 0.1)), -20.0, 1e-3);
    let boss = drone(&mut engine, "ui", 1.0);
    let takeover = hear(&mut engine, 0.1);
    assert!(takeover.is_sorted());
    assert_near(db(takeover[4799]), -2.0, 1e-3);
    engine.stop(boss, Default::default()).unwrap();
    engine.mix(Change::remove_duck("deep")).unwrap();
    assert_near(db(settle(&mut engine, 0.1)), -5.0, 1e-3);
    let layers = engine.layers("music").unwrap();
    assert_eq!((layers[2].layer, &*layers[2].entries[0].source), (Layer::Duck, "ducking"));
    assert_near(layers[4].gain_db.0, -5.0, 1e-3);
}

#[test]
fn a_rule_keyed_by_level_follows_its_threshold_ratio_and_knee() {
    let curve = rule("a", "dialogue", -18.0).key(DuckKey::Level).threshold_db(-30.0).ratio(4.0).knee_db(10.0);
    // The knee's middle loses 10/8 × (1 − 1/4) dB.
    for (key_db, gain_db) in [(-36.0, 0.0), (-30.0, -0.9375), (-25.0, -3.75), (-10.0, -15.0), (0.0, -18.0)] {
        let mut engine = ducked([curve.clone()]);
        engine.play(Play::new(&clip(tone(50.0, 1.0, 1.0))).bus("barks").gain_db(key_db)).unwrap();
        for sample in hear(&mut engine, 0.2).split_off(4800) {
            assert_near(db(sample), gain_db, 0.01);
        }
    }
}

#[test]
fn the_key_follows_base_level_and_mute_but_not_the_slider() {
    for key in [DuckKey::Activity, DuckKey::Level] {
        let mut engine = ducked([rule("a", "dialogue", -6.0).key(key)]);
        drone(&mut engine, "dialogue", 0.1);
        let when_quiet = if key == DuckKey::Level { 0.0 } else { -6.0 };
        for (line, gain_db) in [
            ("gain dialogue", -6.0),
            ("mute dialogue", 0.0),
            ("unmute dialogue", -6.0),
            ("gain dialogue gain_db=-25", when_quiet),
            ("gain dialogue layer=level gain_db=-10", -6.0),
            ("gain dialogue layer=level gain_db=-inf", 0.0),
            ("gain dialogue layer=level gain_db=0; pause bus/dialogue", 0.0),
        ] {
            run(&mut engine, line);
            assert_near(db(settle(&mut engine, 0.15)), gain_db, 1e-3);
        }
    }
}

#[test]
fn two_buses_can_duck_each_other() {
    let rules = [rule("a", "sfx", -20.0), Duck::new("b", "music", "sfx").gain_db(-40.0)];
    let mut engine = ducked(rules.map(|rule| rule.key(DuckKey::Level)));
    drone(&mut engine, "sfx", 1.0);
    assert_near(settle(&mut engine, 0.3), 0.11, 1e-5);
}

#[test]
fn a_rule_needs_all_its_tags() {
    let mut engine = ducked([rule("a", "ui", -6.0).when("combat").when("night")]);
    drone(&mut engine, "ui", 1.0);
    for (line, gain_db) in
        [("tag add Combat.Boss; tag add nightmare", 0.0), ("tag add night", -6.0), ("tag remove combat.boss", 0.0)]
    {
        run(&mut engine, line);
        assert_near(db(settle(&mut engine, 0.1)), gain_db, 1e-3);
    }
}

#[test]
fn a_rule_that_goes_while_it_ducks_reports_its_end() {
    let mut engine = ducked([rule("a", "barks", -6.0)]);
    drone(&mut engine, "barks", 1.0);
    hear(&mut engine, 0.1);
    run(&mut engine, "bus remove barks");
    assert_eq!(settle(&mut engine, 0.1), 1.0);
    let changes = events(&mut engine).into_iter().filter_map(|event| match event.kind {
        tonegraph::EventKind::Ducking { active, .. } => Some(active),
        _ => None,
    });
    assert_eq!(changes.collect::<Vec<_>>(), [true, false]);
}

#[test]
fn sliders_below_the_trigger_do_not_change_ducking_by_level() {
    let music_db = |effects: &str, commands: &str| {
        let mut engine = project(&format!(
            "bus = [{{ name = 'dialogue', effects = [{effects}] }}, {{ name = 'npc', parent = 'dialogue' }},
                {{ name = 'guard', parent = 'npc' }}]
            duck = [{{ name = 'speech', trigger = 'dialogue', target = 'music', key = 'level', threshold_db = -20 }}]"
        ));
        run(&mut engine, &format!("volume dialogue gain_db=-inf; {commands}"));
        drone(&mut engine, "music", 1.0);
        drone(&mut engine, "guard", 0.2);
        db(settle(&mut engine, 2.0))
    };
    let quieter = "{ kind = 'gain', gain_db = -12 }";
    for sliders in ["npc gain_db=-40", "guard gain_db=-inf", "npc gain_db=-9; volume guard gain_db=-9", "npc gain_db=6"]
    {
        assert_near(music_db("", &format!("volume {sliders}")), -6.0, 0.01);
        assert_near(music_db(quieter, &format!("volume {sliders}")), 0.0, 0.01);
    }
    assert_near(music_db("", "mute guard"), 0.0, 0.01);
}

#[test]
fn an_effect_from_rust_shapes_the_key_whatever_the_sliders() {
    let mut engine = ducked([Duck::new("speech", "dialogue", "music").key(DuckKey::Level).threshold_db(-20.0)]);
    let quieter = Fundsp::new(tonegraph::fundsp::prelude32::mul(0.1));
    engine.mix(Bus::new("dialogue").effect(Effect::new(quieter).unwrap())).unwrap();
    run(&mut engine, "volume barks gain_db=-30");
    drone(&mut engine, "barks", 0.5);
    assert_eq!(settle(&mut engine, 1.0), 1.0);
    drone(&mut engine, "barks", 1.0);
    assert_near(db(settle(&mut engine, 1.0)), -6.0, 0.01);
}

#[test]
fn sliders_change_no_ducking_through_effects_and_sends_of_any_kind() {
    let music_db = |effect: &str, commands: &str| {
        let mut engine = project(&format!(
            "bus = [{{ name = 'dialogue', effects = [{{ name = 'fx', {effect} }}] }}, {{ name = 'echo', parent = 'dialogue' }},
                {{ name = 'npc', parent = 'dialogue' }}, {{ name = 'guard', parent = 'npc', sends = [{{ to = 'echo' }}] }}]
            subgraph = [{{ name = 'pad', node = [{{ name = 'g', kind = 'gain', gain_db = -12 }}], edge = [{{ from = 'in', to = 'g' }}, {{ from = 'g', to = 'out' }}] }}]
            snapshot = [{{ name = 'far', set = {{ 'bus/guard/send/echo' = {{ gain_db = -9 }} }} }}]
            level = [{{ name = 'l', duck = [{{ name = 'd', trigger = 'dialogue', target = 'music', key = 'level', threshold_db = -50, ratio = 2, gain_db = -40 }}] }}]"
        ));
        run(&mut engine, &format!("volume dialogue gain_db=-inf; {commands}"));
        drone(&mut engine, "music", 1.0);
        drone(&mut engine, "guard", 0.2);
        db(settle(&mut engine, 2.0))
    };
    let set = "set bus/dialogue/effect/fx gain_db=-12";
    let modulate = "add steady lfo depth=0 offset=0.25; connect steady bus/dialogue/effect/fx:scale";
    for (effect, commands) in [
        ("kind = 'pad'", "level l".into()),
        ("kind = 'compressor', threshold_db = -40, ratio = 10", "level l".into()),
        ("kind = 'gain'", "level l; snapshot far on".into()),
        ("kind = 'gain'", format!("level l; {set}")),
        ("kind = 'gain'", format!("{set}; level l")),
        ("kind = 'gain'", format!("level l; {modulate}")),
        ("kind = 'gain'", format!("{modulate}; level l")),
        ("kind = 'gain'", format!("level l; {modulate}; disconnect steady bus/dialogue/effect/fx:scale")),
    ] {
        let untouched = music_db(effect, &commands);
        assert!((-30.0..-3.0).contains(&untouched), "{untouched}");
        for bus in ["npc", "guard", "echo"] {
            assert_near(music_db(effect, &format!("{commands}; volume {bus} gain_db=-20")), untouched, 0.01);
        }
    }
}
