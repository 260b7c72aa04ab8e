//! Envelopes, tweens and audio edges act on their own frame.

use std::f64::consts::TAU;

use tonegraph::nodes::*;
use tonegraph::{Offline, Play, Tween};

use crate::support::*;

fn wired(commands: &str) -> Offline {
    let mut engine = offline(mono());
    run(&mut engine, commands);
    engine
}

#[test]
fn an_envelope_is_its_straight_lines_from_any_frame() {
    for frame in [1024, 1025, 1100, 1151] {
        let mut engine = with_effect(mono(), Gain::new(0.0));
        run(&mut engine, "add shape envelope attack_ms=0.5 decay_ms=1.5 sustain=0;connect shape fx:scale");
        feed(&mut engine, vec![1.0; 4800]);
        engine.trigger("shape:gate", 1.0, frame as u64).unwrap();
        let line = |now: usize| {
            let elapsed = (now + 1).saturating_sub(frame) as f32;
            (elapsed / 24.0).min((96.0 - elapsed) / 72.0).max(0.0)
        };
        let expected: Vec<_> = (0..2400).map(line).collect();
        assert_below(largest_difference(&hear(&mut engine, 0.05), &expected), 1e-6);
    }
}

#[test]
fn a_tween_begins_on_its_own_frame() {
    let changes: [fn(&mut Offline, Tween); 4] = [
        |engine, tween| engine.set("fx", "gain_db", -20.0, tween).unwrap(),
        |engine, tween| engine.set("hum", "frequency_hz", 900.0, tween).unwrap(),
        |engine, tween| {
            let voice = engine.voice_named("v").unwrap().unwrap();
            engine.set_voice(voice, "gain_db", -20.0, tween).unwrap();
        },
        |engine, tween| {
            let voice = engine.voice_named("v").unwrap().unwrap();
            engine.stop(voice, tween).unwrap();
        },
    ];
    for frame in [2048, 2049, 2100, 2175] {
        for change in changes {
            let render = |tween: Option<Tween>| {
                let mut engine = with_effect(mono(), Gain::new(0.0));
                run(&mut engine, "add hum sine frequency_hz=203;connect hum fx");
                let voice = engine.play(Play::new(&clip(vec![0.5; 4800]))).unwrap();
                engine.name_voice(voice, "v").unwrap();
                if let Some(tween) = tween {
                    change(&mut engine, tween);
                }
                hear(&mut engine, 0.06)
            };
            let moved = render(Some(Tween::default().at_frame(frame as u64)));
            let first = render(None).iter().zip(&moved).position(|(still, moved)| (still - moved).abs() > 1e-6);
            assert!((frame..=frame + 2).contains(&first.unwrap()), "{first:?} for {frame}");
        }
    }
}

#[test]
fn audio_into_a_gains_scale_multiplies() {
    let mut engine = wired("add a sine frequency_hz=3000;add b sine frequency_hz=700;add ring gain");
    run(&mut engine, "connect a ring;connect b ring:scale;connect ring out");
    let out = hear(&mut engine, 0.5);
    for hz in [2300.0, 3700.0] {
        assert_near(level_db(&out, hz), db(0.5), 0.01);
    }
    assert_below(level_db(&out, 3000.0), -100.0);
}

#[test]
fn audio_into_a_frequency_gives_bessels_sidebands_even_through_zero() {
    for (carrier_hz, index) in [(4000.0, 2.0), (730.0, 5.0)] {
        let mut engine = wired(&format!(
            "add a sine frequency_hz={carrier_hz};add b sine frequency_hz=500 gain_db={}",
            db(500.0 * index)
        ));
        run(&mut engine, "connect b a:frequency_hz;connect a out");
        let out = hear(&mut engine, 0.5);
        for order in -3..=3 {
            let hz: f64 = carrier_hz + 500.0 * f64::from(order);
            assert_near(level_db(&out, hz.abs()), db(libm::jn(order, index).abs()), 0.1);
        }
    }
}

#[test]
fn a_delay_between_frames_shifts_a_tone_by_just_that() {
    for time_ms in [0.13, 1.0 / 0.88, 10.01] {
        let out = through(Delay::new(time_ms as f32), tone(2000.0, 0.2, 0.5), 0.2);
        let late =
            |frame: usize| 0.5 * libm::sin(TAU * 2000.0 * (frame as f64 / RATE as f64 - time_ms / 1000.0)) as f32;
        assert_below(largest_difference(&out[4800..], &(4800..9600).map(late).collect::<Vec<_>>()), 1e-5);
    }
}

#[test]
fn a_swept_delay_has_the_sidebands_of_its_sweep() {
    let mut engine =
        wired("add hum sine frequency_hz=1000;add line delay time_ms=10;connect hum line;connect line out");
    run(&mut engine, &format!("add sweep sine frequency_hz=50 gain_db={};connect sweep line:time_ms", db(2.0 / TAU)));
    let out = hear(&mut engine, 1.0);
    for order in -3..=3 {
        assert_near(level_db(&out[4800..], 1000.0 + 50.0 * f64::from(order)), db(libm::jn(order, 2.0).abs()), 0.02);
    }
}
