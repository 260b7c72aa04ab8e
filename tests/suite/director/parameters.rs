use tonegraph::Play;
use tonegraph::sounds::{Curve, CurveTarget, Emitter, Parameter, Sound, SoundLayer};

use super::*;

#[test]
fn an_engine_loop_blends_at_equal_power_and_follows_the_rpm_without_a_click() {
    let mut engine = offline(mono());
    engine.define(Parameter::new("rpm").initial(1000.0)).unwrap();
    let mut sound =
        Sound::new("car").looping(true).curve(Curve::new("rpm", CurveTarget::Pitch, [[1000.0, 1.0], [3000.0, 2.0]]));
    for (path, hz, blend) in [("low", 100.0, [1.0, 0.0]), ("high", 170.0, [0.0, 1.0])] {
        engine.add_clip(path, &clip(tone(hz, 1.0, 0.5)));
        sound = sound.layer(SoundLayer::new([path]).curve(Curve::new(
            "rpm",
            CurveTarget::Blend,
            [[1000.0, blend[0]], [3000.0, blend[1]]],
        )));
    }
    engine.define(sound).unwrap();
    engine.play("car").unwrap();
    let mut out = hear(&mut engine, 0.4);
    assert_near(level_db(&out, 100.0), db(0.5), 0.01);
    engine.set_parameter("rpm", 1500.0, None).unwrap();
    out.extend(hear(&mut engine, 0.6));
    assert_near(level_db(span(&out, 0.5, 1.0), 125.0), db(0.5 * 0.75f64.sqrt()), 0.01);
    assert_near(level_db(span(&out, 0.5, 1.0), 212.5), db(0.25), 0.01);
    assert_below(sharpest_bend(&out[100..]), 0.002);
}

#[test]
fn an_emitters_value_wins_over_the_global_one() {
    let mut engine = steady_project(
        "parameter = [{ name = 'size' }]
        sound = [{ name = 'a', clips = ['1@99'], loop = true, curve = [{ parameter = 'size', target = 'gain_db', points = [[0, 0], [2, 40]] }] }]",
    );
    let big = engine.add_emitter(Emitter::new()).unwrap();
    engine.set_parameter("size", 9.0, big).unwrap();
    engine.play(Play::new("a").emitter(big)).unwrap();
    engine.play("a").unwrap();
    assert_near(settle(&mut engine, 0.08), 101.0, 1e-3);
    run(&mut engine, "param size 1");
    assert_near(settle(&mut engine, 0.08), 110.0, 1e-3);
    assert!(engine.set_parameter("size", f32::NAN, None).is_err());
}

#[test]
fn a_curve_moves_a_voices_lowpass() {
    let mut engine = offline(mono());
    engine.add_clip("a", &clip(tone(1000.0, 1.0, 1.0)));
    engine.define(Parameter::new("depth")).unwrap();
    engine
        .define(Sound::new("a").clips(["a"]).curve(Curve::new(
            "depth",
            CurveTarget::CutoffHz,
            [[0.0, 20_000.0], [1.0, 1000.0]],
        )))
        .unwrap();
    engine.play("a").unwrap();
    assert_near(level_db(&hear(&mut engine, 0.2), 1000.0), 0.0, 0.01);
    engine.set_parameter("depth", 1.0, None).unwrap();
    assert_near(level_db(&hear(&mut engine, 0.4)[9600..], 1000.0), -3.01, 0.01);
    assert!(engine.plan().to_string().contains("voice/filtered/lowpass"));
}

#[test]
fn parameters_drive_buses_sends_and_effects_in_their_smoothing_time() {
    let mut engine = steady_project(
        "bus = [{ name = 'sfx', effects = [{ kind = 'gain' }], sends = [{ to = 'ui' }] }]
        sound = [{ name = 'a', clips = ['1@99'], loop = true }]
        parameter = [
            { name = 'a', smoothing_ms = 160, curve = [{ bus = 'sfx', points = [[0, 0], [1, 20]] }] },
            { name = 'b', curve = [{ bus = 'sfx', points = [[0, 0], [1, -40]] }] },
            { name = 'c', initial = 1, curve = [{ bus = 'sfx', send = 'ui', points = [[0, 0], [1, -300]] }] },
            { name = 'd', curve = [{ node = 'bus/sfx/effect/gain', key = 'gain_db', points = [[0, 0], [1, 20]] }] },
        ]",
    );
    run(&mut engine, "play a");
    assert_near(settle(&mut engine, 0.08), 1.0, 1e-6);
    for (line, level) in
        [("param a 1", 5.5), ("tag add x", 10.0), ("param b 1", 0.1), ("param c 0", 0.2), ("param d 1", 2.0)]
    {
        run(&mut engine, line);
        assert_near(settle(&mut engine, 0.08), level, 1e-5);
    }
}
