//! Rules between playlists, pick-ups, changes of metre, and quantised plays.

use tonegraph::sounds::{MetreChange, Playlist, Switch, Track, Transition};

use super::*;

/// `calm` and `fight` are each playlist's keys but its name, state and tempo. A bar lasts a second.
fn project(calm: &str, fight: &str, rules: &str, script: &str) -> Offline {
    steady_project(&format!(
        "sound = [
            {{ name = 'calm', clips = ['1@480000'], markers = {{ early = 0.25, exit = 2.5 }} }},
            {{ name = 'fight', clips = ['2@480000'] }},
            {{ name = 'fill', clips = ['4@12000'] }},
        ]
        playlist = [
            {{ name = 'calm', state = 'calm', bpm = 240, crossfade_ms = 0, {calm} }},
            {{ name = 'fight', state = 'fight', bpm = 240, crossfade_ms = 0, {fight} }},
        ]
        transition = [{rules}]
        scene = {{ script = '''{}''' }}",
        script.replace(';', "\n")
    ))
}

fn with_rules(rules: &str, script: &str) -> Offline {
    project("tracks = ['calm']", "tracks = ['fight']", rules, script)
}

fn start_s(engine: &Offline, name: &str) -> Option<f64> {
    let is_it = |event: &&tonegraph::Event| matches!(&event.kind, EventKind::Started { sound, .. } if &**sound == name);
    engine.history().iter().rfind(is_it).map(|event| event.frame as f64 / RATE as f64)
}

const CHANGE: &str = "0 state calm;0.6 state fight";

#[test]
fn the_most_exact_rule_says_where_to_switch() {
    let rules = [
        ("{ from = '*', to = '*', switch = 'beat' }", 0.75),
        ("{ from = 'calm', to = '*', switch = 'bar' }", 1.0),
        ("{ from = '*', to = 'fight', switch = 'marker' }", 2.5),
        ("{ from = 'calm', to = 'fight', switch = 'end' }", 10.0),
    ];
    for count in 1..=rules.len() {
        let text: Vec<&str> = rules[..count].iter().map(|(rule, _)| *rule).collect();
        let mut engine = with_rules(&text.join(","), CHANGE);
        hear(&mut engine, 10.1);
        assert_eq!(start_s(&engine, "fight"), Some(rules[count - 1].1));
    }
}

#[test]
fn the_new_music_is_joined_to_the_end_of_the_piece_between() {
    let mut engine = with_rules("{ from = 'calm', to = 'fight', switch = 'bar', via = 'fill' }", CHANGE);
    let heard = hear(&mut engine, 2.0);
    assert_eq!([start_s(&engine, "fill"), start_s(&engine, "fight")], [Some(1.0), Some(1.25)]);
    assert_eq!(runs(span(&heard, 1.05, 2.0)), [(4.0, 9600), (2.0, 36_000)]);
}

#[test]
fn a_downbeat_is_at_full_level_while_the_old_track_fades() {
    let mut engine = with_rules("{ from = 'calm', switch = 'bar', fade_out_ms = 1000, fade_in_ms = 0 }", CHANGE);
    let heard = hear(&mut engine, 2.5);
    assert_near(heard[48_000], 3.0, 1e-3);
    assert_near(heard[72_000], 2.0 + 0.5f64.sqrt(), 0.01);
    assert_eq!(heard[100_000], 2.0);
}

#[test]
fn a_pause_holds_the_piece_between() {
    let script = format!("{CHANGE};1.1 music pause;2.1 music resume");
    let mut engine = with_rules("{ switch = 'bar', via = 'fill' }", &script);
    assert_eq!(peak(span(&hear(&mut engine, 3.0), 1.15, 2.05)), 0.0);
    assert_near(start_s(&engine, "fight").unwrap(), 2.25, 0.015);
}

#[test]
fn going_back_before_the_switch_cancels_the_piece_between() {
    let mut engine = with_rules("{ switch = 'bar', via = 'fill' }", &format!("{CHANGE};0.8 state calm"));
    assert_eq!(runs(&hear(&mut engine, 2.0)), [(1.0, 96_000)]);
}

#[test]
fn stopping_the_music_stops_the_piece_between_and_what_follows() {
    let mut engine = with_rules("{ switch = 'bar', via = 'fill' }", &format!("{CHANGE};1.1 music stop fade_ms=20"));
    assert_eq!(peak(span(&hear(&mut engine, 2.0), 1.15, 2.0)), 0.0);
}

#[test]
fn the_position_is_kept_to_the_frame_loaded_or_streamed() {
    let ramp = clip((0..4 * RATE).map(|frame| frame as f32 / 262_144.0).collect());
    for is_streamed in [false, true] {
        let text = format!(
            "engine = {{ output = 'mono', limiter = false }}
            sound = [{{ name = 'a', clips = ['ramp.wav'], pitch = 1 }}, {{ name = 'b', clips = ['ramp.wav'], stream = {is_streamed} }}]
            playlist = [{{ name = 'a', tracks = ['a'] }}, {{ name = 'b', tracks = ['b'] }}]
            transition = [{{ same_position = true, fade_in_ms = 50, fade_out_ms = 50 }}]
            scene = {{ script = '''0 music play a\n1.3 music play b''' }}"
        );
        let mut engine = scene(&text, &[("ramp.wav", &ramp)]).unwrap().offline().unwrap();
        assert_eq!(span(&hear(&mut engine, 2.5), 2.0, 2.5), span(ramp.channel(0), 2.0, 2.5));
        assert!(start_s(&engine, "b").is_some());
    }
}

#[test]
fn a_pick_up_leads_to_the_old_musics_bar_line() {
    let fight = "tracks = [{ sound = 'fight', pickup_beats = 1 }]";
    let mut engine = project("tracks = ['calm'], switch = 'bar'", fight, "", CHANGE);
    let heard = hear(&mut engine, 1.5);
    assert_eq!([0.7, 0.9, 1.1].map(|seconds| span(&heard, seconds, 1.5)[0]), [1.0, 3.0, 2.0]);
    assert_eq!(start_s(&engine, "fight"), Some(0.75));
    assert_eq!(said(&engine.history(), "bar"), ["{frame:0,bar:1}", "{frame:48000,bar:1}"]);
}

#[test]
fn bars_follow_changes_of_tempo_and_metre() {
    let mut engine = with_rules("", "");
    let track =
        Track::new("calm").change(MetreChange::at_bar(2).beats_per_bar(3)).change(MetreChange::at_bar(3).bpm(120.0));
    engine.define(Playlist::new("p", [track]).bpm(240.0)).unwrap();
    run(&mut engine, "music play p");
    hear(&mut engine, 3.5);
    let bars = said(&events(&mut engine), "bar");
    assert_eq!(bars, ["{frame:0,bar:1}", "{frame:48000,bar:2}", "{frame:84000,bar:3}", "{frame:156000,bar:4}"]);
}

#[test]
fn a_track_has_its_own_minimum_and_its_own_way_of_interrupting() {
    let calm = "tracks = [{ sound = 'calm', min_play_s = 2 }]";
    for (fight, expected_s) in [("'fight'", 2.0), ("{ sound = 'fight', interrupt = 'now' }", 0.6)] {
        let mut engine = project(calm, &format!("tracks = [{fight}]"), "", CHANGE);
        hear(&mut engine, 3.0);
        assert_near(start_s(&engine, "fight").unwrap(), expected_s, 0.003);
    }
}

#[test]
fn any_play_can_wait_for_the_music() {
    for (on, expected_s) in [("now", 0.3), ("beat", 0.5), ("bar", 1.0), ("marker", 2.5)] {
        let mut engine = with_rules("", &format!("0 state calm;0.3 play fill on={on}"));
        hear(&mut engine, 3.0);
        assert_eq!(start_s(&engine, "fill"), Some(expected_s));
    }
}

#[test]
fn a_waiting_stinger_is_cancelled_with_its_music_and_a_plain_play_is_not() {
    for (verb, is_heard) in [("stinger", false), ("play", true)] {
        let mut engine = with_rules("", &format!("0 state calm;0.3 {verb} fill on=bar;0.5 music stop fade_ms=10"));
        hear(&mut engine, 2.0);
        assert_eq!(start_s(&engine, "fill").is_some(), is_heard, "{verb}");
    }
}

#[test]
fn a_rule_can_be_defined_in_rust() {
    let mut engine = with_rules("", CHANGE);
    engine.define(Transition::new("calm", "*").switch(Switch::Marker).via("fill")).unwrap();
    hear(&mut engine, 3.0);
    assert_eq!(start_s(&engine, "fight"), Some(2.75));
}

#[test]
fn a_rule_with_an_unknown_name_is_refused() {
    let base = "sound = [{ name = 'fill', clips = ['a.wav'] }]\nplaylist = [{ name = 'calm', tracks = ['fill'] }]";
    for (rule, suggestion) in [("from = 'clam'", "`calm`"), ("via = 'fil'", "`fill`")] {
        let outcome = scene(&format!("{base}\ntransition = [{{ {rule} }}]"), &[("a.wav", &clip(vec![0.1]))]);
        let message = outcome.err().unwrap().to_string();
        assert!(message.contains(suggestion) && message.starts_with("scene.toml:3"), "{message}");
    }
}
