//! Sounds whose voices run a source, or effects, of their own.

use tonegraph::nodes::{Oscillator, SampleEffect};
use tonegraph::sounds::{PlayState, Sound};
use tonegraph::{EventKind, Offline, StopReason};

use super::{End, ends};
use crate::support::*;

const PATCHES: &str = "
    [[subgraph]]
    name = 'key'
    expose = { hz = 'hum:frequency_hz', sustain = 'shape:sustain' }
    node = [
        { name = 'hum', kind = 'sine', gain_db = -12.0412 },
        { name = 'amp', kind = 'gain' },
        { name = 'shape', kind = 'envelope', attack_ms = 5, decay_ms = 195, sustain = 1, release_ms = 300 },
    ]
    edge = [{ from = 'hum', to = 'amp' }, { from = 'amp', to = 'out' }, { from = 'shape', to = 'amp:scale' }]";
const KEY: &str = "source = { kind = 'key' }";

fn text(sound: &str, tables: &str) -> String {
    format!("engine = {{ output = 'mono', limiter = false }}\n{tables}\n{PATCHES}\n[[sound]]\nname = 'a'\n{sound}")
}

fn project(sound: &str, tables: &str) -> Offline {
    scene(&text(sound, tables), &[("hum.wav", &clip(tone(1000.0, 0.4, 0.25)))]).unwrap().offline().unwrap()
}

/// Against a quarter of full scale, which is what each source and clip here has.
fn gain_db(samples: &[f32], hz: f64) -> f64 {
    level_db(samples, hz) - db(0.25)
}

#[test]
fn each_voice_has_its_own_values_and_a_stop_releases_it() {
    let mut engine = project(KEY, "");
    run(&mut engine, "play a as=low hz=300;play a as=high hz=600 pitch=2;play a as=cut hz=2000");
    let out = hear(&mut engine, 0.3);
    for hz in [300.0, 1200.0, 2000.0] {
        assert_near(gain_db(&out[480..], hz), 0.0, 0.01);
    }
    run(&mut engine, "stop low;set high hz=450;stop cut fade_ms=20");
    let out = hear(&mut engine, 0.4);
    assert_near(gain_db(span(&out, 0.1, 0.2), 300.0), db(0.5), 0.2);
    assert_near(gain_db(span(&out, 0.1, 0.2), 900.0), 0.0, 0.01);
    assert_below(gain_db(span(&out, 0.1, 0.2), 2000.0), -90.0);
    assert_eq!(ends(&mut engine), [End::Stopped(StopReason::Explicit), End::Stopped(StopReason::Explicit)]);
}

#[test]
fn a_plays_values_decide_whether_it_ends_or_loops() {
    let mut engine = project(KEY, "");
    run(&mut engine, "play a as=short sustain=0;play a as=held");
    let [short, held] = ["short", "held"].map(|name| engine.voice_named(name).unwrap().unwrap());
    assert_near(engine.status(short).unwrap().length_s, 0.2, 1e-4);
    hear(&mut engine, 0.22);
    assert_eq!(ends(&mut engine), [End::Stopped(StopReason::Finished)]);

    run(&mut engine, "voices 1;play a sustain=0 gain_db=20");
    hear(&mut engine, 0.1);
    assert_eq!(engine.status(held).unwrap().state, PlayState::Virtual);
    hear(&mut engine, 0.3);
    assert_near(gain_db(&hear(&mut engine, 0.1), 440.0), 0.0, 0.01);
}

#[test]
fn a_loop_opens_its_envelopes_again() {
    let mut engine = project("source = { kind = 'key', sustain = 0, hz = 1000 }\nloop = true", "");
    run(&mut engine, "play a");
    let out = hear(&mut engine, 1.0);
    assert!(peak(span(&out, 0.8, 1.0)) > 0.24);
    assert_below(largest_difference(span(&out, 0.0, 0.2), span(&out, 0.8, 1.0)), 1e-4);
}

#[test]
fn variants_layers_and_curves_take_sources() {
    let sound = "source = { kind = 'key', hz = 300 }
        variant = [{ when = ['wet'], source = { kind = 'key', hz = 500 } }]
        [[sound.layer]]
        source = { kind = 'sine', gain_db = -12.0412 }
        effects = [{ kind = 'gain', gain_db = -6 }]
        delay_ms = 100
        curve = [{ parameter = 'rpm', target = 'frequency_hz', points = [[0, 2000], [10, 3000]] }]
        [[sound.layer]]
        clips = ['hum.wav']";
    let mut engine = project(sound, "parameter = [{ name = 'rpm' }]");
    run(&mut engine, "play a context=wet");
    let out = hear(&mut engine, 0.3);
    assert_below(gain_db(span(&out, 0.01, 0.1), 2000.0), -90.0);
    for (hz, expected_db) in [(500.0, 0.0), (1000.0, 0.0), (2000.0, -6.0)] {
        assert_near(gain_db(span(&out, 0.1, 0.3), hz), expected_db, 0.01);
    }
    run(&mut engine, "param rpm 5");
    assert_near(gain_db(span(&hear(&mut engine, 0.5), 0.3, 0.5), 2500.0), -6.0, 0.01);
}

#[test]
fn a_curve_for_the_cutoff_moves_the_sounds_own_filter() {
    let sound = "clips = ['hum.wav']\neffects = [{ kind = 'highpass' }]
        curve = [{ parameter = 'rpm', target = 'cutoff_hz', points = [[0, 1000]] }]";
    let mut engine = project(sound, "parameter = [{ name = 'rpm' }]");
    run(&mut engine, "play a");
    assert_near(gain_db(span(&hear(&mut engine, 0.3), 0.1, 0.3), 1000.0), -3.01, 0.02);
}

#[test]
fn an_effects_tail_outlasts_the_clip_and_is_not_left_for_the_next_play() {
    let mut engine = project("clips = ['hum.wav']\neffects = [{ kind = 'delay', time_ms = 600 }]", "");
    run(&mut engine, "play a as=v");
    assert_below(largest_difference(span(&hear(&mut engine, 0.9), 0.6, 0.9), &tone(1000.0, 0.3, 0.25)), 1e-9);
    run(&mut engine, "stop v");
    hear(&mut engine, 0.05);
    run(&mut engine, "play a");
    assert_eq!(peak(&hear(&mut engine, 0.59)), 0.0);
    hear(&mut engine, 0.5);
    assert_eq!(ends(&mut engine), [End::Stopped(StopReason::Explicit), End::Stopped(StopReason::Finished)]);
}

#[test]
fn noise_differs_between_plays_and_not_with_other_sounds() {
    let render = |others: &str| {
        let mut engine = project("source = { kind = 'noise' }\n[[sound]]\nname = 'b'\nsource = { kind = 'noise' }", "");
        run(&mut engine, &format!("{others}play a as=v"));
        let first = hear(&mut engine, 0.096);
        run(&mut engine, "stop v");
        hear(&mut engine, 0.096);
        run(&mut engine, "play a");
        [first, hear(&mut engine, 0.096)]
    };
    let [first, second] = render("");
    let correlation: f32 = first.iter().zip(&second).map(|(a, b)| a * b).sum::<f32>() / first.len() as f32;
    assert_below(f64::from(correlation.abs()) / (rms(&first) * rms(&second)), 0.05);
    assert!(render("play b gain_db=-inf;") == [first, second]);
}

#[test]
fn a_node_that_puts_out_nan_silences_only_its_own_voice() {
    let mut engine = project(KEY, "");
    let broken = tonegraph::mixer::Effect::new(SampleEffect::new("broken", |sample, _| sample / 0.0)).unwrap();
    engine.define(Sound::new("b").source(Oscillator::sine(100.0)).effect(broken)).unwrap();
    run(&mut engine, "play a;play b");
    assert_below(thd_n_db(&hear(&mut engine, 0.2)[480..], 440.0), -80.0);
    let is_about_it =
        |kind: &EventKind| matches!(kind, EventKind::NodeReset { node, .. } if &**node == "sound/b/broken");
    assert!(events(&mut engine).iter().any(|event| is_about_it(&event.kind)));
}

#[test]
fn a_scene_plays_into_an_input_of_its_own() {
    let graph =
        "node = [{ name = 'radio', kind = 'voice_input', voices_db = -6 }]\nedge = [{ from = 'radio', to = 'out' }]";
    for (keys, options, expected_db) in
        [("input = 'radio'", "", -6.0), ("", "input=radio", -6.0), ("input = 'radio'", "bus=ui", 0.0)]
    {
        let mut engine = project(&format!("clips = ['hum.wav']\n{keys}"), graph);
        run(&mut engine, &format!("play a {options}"));
        assert_near(gain_db(&hear(&mut engine, 0.2), 1000.0), expected_db, 0.001);
    }
}

#[test]
fn the_dump_shows_a_sounds_graph_between_the_voices_stages() {
    let dump = project("clips = ['hum.wav']\neffects = [{ kind = 'lowpass' }]", "").plan().to_string();
    assert!(dump.contains("voice/default/source -> sound/a/clip") && dump.contains("sound/a/clip -> sound/a/lowpass"));
    assert!(!dump.contains("selector"));
}

#[test]
fn each_slip_is_named_with_its_line() {
    let curve = |target: &str, value: u32| {
        format!("{KEY}\ncurve = [{{ parameter = 'p', target = '{target}', points = [[0, {value}]] }}]")
    };
    for (sound, complaint) in [
        ("source = { kind = 'kye' }", "kye"),
        ("source = { kind = 'key', hzz = 1 }", "did you mean `hz`?"),
        ("source = { kind = 'lfo' }", "control"),
        ("source = { kind = 'sine' }\neffects = [{ kind = 'voice_input' }]", "can't be in a voice"),
        ("clips = ['hum.wav']\nsource = { kind = 'sine' }", "takes the place of `clips`"),
        ("source = { kind = 'clip', clip = 'hum.wav' }\nloop = true", "has no envelope to open again"),
        ("source = { kind = 'sine' }\ninput = 'out'", "voice"),
        (&curve("hzz", 1), "did you mean `hz`?"),
        (&curve("sustain", 2), "sustain"),
        (&format!("{KEY}\n[scene]\nscript = '0 play a hzz=3'"), "did you mean `hz`?"),
        (&format!("{KEY}\n[scene]\nscript = '0 play a gian_db=3'"), "did you mean `gain_db`?"),
    ] {
        let text = text(sound, "parameter = [{ name = 'p' }]");
        let error = scene(&text, &[("hum.wav", &clip(vec![0.1; 99]))]).unwrap_err().to_string();
        let line = text.lines().count();
        assert!(error.contains(complaint) && error.contains(&format!("scene.toml:{line}:")), "{error}");
    }
}
