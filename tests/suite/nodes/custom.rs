//! Closures and fundsp's expressions as nodes, as kinds and as voices.

use fundsp::prelude32 as dsp;
use tonegraph::nodes::{Fundsp, SampleEffect};
use tonegraph::sounds::Sound;
use tonegraph::{Loader, Play, Replay, Tween};

use crate::support::*;

fn whistle() -> Fundsp {
    Fundsp::new(dsp::sine() * 0.25).param("hz", 500.0, 20.0..=20_000.0).named("whistle")
}

#[test]
fn a_closure_gets_each_sample_and_its_parameters() {
    let clipper = SampleEffect::new("clipper", |sample, params| sample.min(params[0])).param("ceiling", 0.1, 0.0..=1.0);
    let input = noise(4800, 1);
    let expected: Vec<_> = input.iter().map(|sample| sample.min(0.1)).collect();
    assert!(through(clipper, input, 0.1) == expected);
}

#[test]
fn a_fundsp_parameter_is_tweened_and_wired_like_any_other() {
    let mut engine = offline(mono());
    engine.edit(|graph| graph.add("whistle", whistle()).and_then(|node| graph.connect(node, "out"))).unwrap();
    engine.set("whistle", "hz", 4000.0, Tween::seconds(0.1)).unwrap();
    hear(&mut engine, 0.2);
    assert_near(level_db(&hear(&mut engine, 0.2), 4000.0), db(0.25), 0.01);

    run(&mut engine, "add by sine frequency_hz=500 gain_db=60;connect by whistle:hz");
    hear(&mut engine, 0.1);
    assert_near(level_db(&hear(&mut engine, 0.2), 4500.0), db(0.25 * libm::jn(1, 2.0)), 0.05);
}

#[test]
fn a_fundsp_voice_follows_its_pitch_and_ends_with_its_length() {
    let mut engine = offline(mono());
    engine.define(Sound::new("a").source(whistle().length_s(0.6))).unwrap();
    let voice = engine.play(Play::new("a").param("hz", 700.0).pitch(2.0)).unwrap();
    assert_near(level_db(span(&hear(&mut engine, 0.29), 0.05, 0.25), 1400.0), db(0.25), 0.05);
    assert!(engine.is_playing(voice));
    hear(&mut engine, 0.03);
    assert!(!engine.is_playing(voice));
}

#[test]
fn a_registered_node_is_a_kind_in_scenes_and_captures() {
    let text = "sound = [{ name = 'a', source = { kind = 'whistle', hz = 900 } }]\n\
        node = [{ name = 'high', kind = 'whistle', hz = 3000 }]\nedge = [{ from = 'high', to = 'out' }]\n\
        scene.script = '0.01 play a'";
    let scene = Loader::new().register_node("whistle", whistle()).embed("scene.toml", text).load("scene.toml").unwrap();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run.capture");
    let mut engine = offline(mono().capture(&path));
    engine.load(&scene).unwrap();
    let out = hear(&mut engine, 0.3);
    engine.finish_capture().unwrap();
    for hz in [900.0, 3000.0] {
        assert_near(level_db(span(&out, 0.1, 0.3), hz), db(0.25), 0.01);
    }

    assert!(Replay::open(&path).unwrap().render().unwrap_err().to_string().contains("whistle"));
    assert!(Replay::open(&path).unwrap().register_node("whistle", whistle()).render().unwrap().channel(0) == out);
}
