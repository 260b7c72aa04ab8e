//! Distortion, the swept effects, the gate, pitch shift and the analyser, and the `mix` that all effects have.

use std::f64::consts::{PI, TAU};

use tonegraph::nodes::*;
use tonegraph::{Simd, Tween};

use crate::support::*;

/// The amplitude of one harmonic of `curve(peak × sin)`.
fn harmonic(curve: impl Fn(f64) -> f64, peak: f64, order: u32) -> f64 {
    const POINTS: u32 = 20_000;
    let (mut along, mut across) = (0.0, 0.0);
    for point in 0..POINTS {
        let angle = TAU * f64::from(point) / f64::from(POINTS);
        let (sine, cosine) = libm::sincos(f64::from(order) * angle);
        along += curve(peak * libm::sin(angle)) * sine;
        across += curve(peak * libm::sin(angle)) * cosine;
    }
    2.0 * libm::hypot(along, across) / f64::from(POINTS)
}

fn curve_of(shape: Shape) -> impl Fn(f64) -> f64 {
    let soft = |x: f64| x / (1.0 + x * x).sqrt();
    move |x| match shape {
        Shape::Hard => x.clamp(-1.0, 1.0),
        Shape::Tube => soft(x + 0.5),
        _ => soft(x),
    }
}

#[test]
fn distortion_has_the_harmonics_of_its_curve() {
    for shape in [Shape::Soft, Shape::Hard, Shape::Tube] {
        let out = through(Distortion::new(20.0).shape(shape), tone(500.0, 1.0, 0.25), 1.0);
        for order in 1..=5 {
            let expected = db(harmonic(curve_of(shape), 2.5, order));
            let level = level_db(span(&out, 0.5, 1.0), 500.0 * f64::from(order));
            if expected > -100.0 { assert_near(level, expected, 0.05) } else { assert_below(level, -100.0) }
        }
    }
}

#[test]
fn distortion_keeps_its_aliases_60_db_down() {
    for shape in [Shape::Soft, Shape::Hard, Shape::Tube] {
        for (hz, drive_db) in [(1130.0, 48.0), (4700.0, 24.0), (4700.0, 48.0), (9100.0, 36.0), (15_300.0, 24.0)] {
            let out = through(Distortion::new(drive_db).shape(shape), tone(hz, 1.0, 1.0), 1.0);
            let is_alias =
                |bin_hz: f64| (20.0..20_000.0).contains(&bin_hz) && (bin_hz - (bin_hz / hz).round() * hz).abs() > 20.0;
            let aliases = spectrum(span(&out, 0.5, 1.0)).into_iter().filter(|&(bin_hz, _)| is_alias(bin_hz));
            let worst_db = db(aliases.map(|(_, level)| level).fold(0.0, f64::max)) - level_db(span(&out, 0.5, 1.0), hz);
            assert!(worst_db < -60.0, "{shape:?} at {hz} Hz and {drive_db} dB: {worst_db}");
        }
    }
}

fn impulse_response(node: impl tonegraph::custom::Node) -> Vec<f32> {
    through(node, vec![1.0], 0.3)
}

/// The gain of `1 + Σ gain × delay`.
fn comb_db(hz: f64, copies: &[(f64, f64)]) -> f64 {
    let part = |wave: fn(f64) -> f64| copies.iter().map(|(gain, ms)| gain * wave(TAU * hz * ms / 1000.0)).sum::<f64>();
    db(libm::hypot(1.0 + part(libm::cos), part(libm::sin)))
}

#[test]
fn a_flanger_at_rest_is_a_comb() {
    let impulse = impulse_response(Flanger::new().rate_hz(0.0).delay_ms(1.01).depth_ms(0.0).feedback(0.5));
    let echoes: Vec<_> = (0..40).map(|echo| (libm::pow(0.5, echo.into()), 1.01 * f64::from(echo + 1))).collect();
    for hz in [100.0, 495.0, 990.0, 3300.0] {
        assert_near(response_db(&impulse, hz), comb_db(hz, &echoes) - db(2.0), 0.02);
    }
}

#[test]
fn a_chorus_has_the_sidebands_of_a_swaying_delay() {
    // Its two copies sway against each other, so their odd sidebands cancel and their even ones add.
    let depth_ms = 2.0 / PI;
    let out =
        through(Chorus::new().rate_hz(20.0).delay_ms(10.0).depth_ms(depth_ms as f32), tone(1000.0, 2.0, 0.5), 2.0);
    for order in [2, 4] {
        let expected = db(0.5 * 2.0 * libm::jn(order, 2.0) / 3f64.sqrt());
        assert_near(level_db(span(&out, 1.0, 2.0), 1000.0 + 20.0 * f64::from(order)), expected, 0.05);
    }
    assert_below(level_db(span(&out, 1.0, 2.0), 1020.0), -80.0);
}

#[test]
fn a_phaser_at_rest_has_the_notches_of_its_allpasses() {
    let impulse = impulse_response(Phaser::new().rate_hz(0.0).centre_hz(1000.0).stages(6));
    let warped = |hz: f64| libm::tan(PI * hz / RATE as f64);
    for hz in [100.0, 400.0, 700.0, 2000.0, 9000.0] {
        let half_phase = 6.0 * libm::atan(warped(hz) / warped(1000.0));
        assert_near(response_db(&impulse, hz), db(libm::cos(half_phase).abs()), 0.02);
    }
    assert_below(response_db(&impulse, 1000.0), -80.0);
}

#[test]
fn a_gate_passes_what_is_loud_and_keeps_its_times() {
    let input = [tone(1000.0, 0.2, 0.005), tone(1000.0, 0.2, 0.5), tone(1000.0, 0.4, 0.005)].concat();
    let out = through(Gate::new(-30.0).hold_ms(50.0).release_ms(100.0), input.clone(), 0.8);
    assert_eq!(peak(span(&out, 0.0, 0.2)), 0.0);
    assert_eq!(span(&out, 0.203, 0.449), span(&input, 0.203, 0.449));
    assert_near(peak(span(&out, 0.4995, 0.5005)), 0.0025, 0.0001);
    assert_eq!(peak(span(&out, 0.551, 0.8)), 0.0);
}

#[test]
fn a_pitch_shift_is_in_tune_and_keeps_the_level() {
    for semitones in [-24.0, -12.0, -5.0, 0.3, 7.0, 12.0, 24.0] {
        for hz in [110.0, 440.0, 3000.0] {
            let out = through(PitchShift::new(semitones), tone(hz, 2.0, 0.25), 2.0);
            let wanted_hz = hz * libm::exp2(f64::from(semitones) / 12.0);
            assert_near(level_db(span(&out, 0.5, 1.5), wanted_hz), db(0.25), 0.3);
            assert_near(db(rms(span(&out, 0.5, 1.5))), db(0.25 / 2f64.sqrt()), 0.3);
        }
    }
}

#[test]
fn a_pitch_shift_keeps_the_lowest_notes_in_tune() {
    for semitones in [-12.0, -5.0, 7.0, 24.0] {
        for hz in [20.0, 30.87, 41.2, 46.5, 49.0] {
            let out = through(PitchShift::new(semitones), bass_note(hz, 5.0), 5.0);
            assert_bass_note(span(&out, 0.5, 4.5), hz * libm::exp2(f64::from(semitones) / 12.0));
        }
    }
}

#[test]
fn the_analyser_finds_each_tone_in_its_band() {
    let analyser = Spectrum::new(8).low_hz(50.0).high_hz(12_800.0);
    assert_near(analyser.band_hz(3).start, 400.0, 0.01);
    let mut engine = with_effect(mono(), analyser);
    let input: Vec<_> =
        tone(560.0, 0.5, 0.5).iter().zip(tone(4500.0, 0.5, 0.1)).map(|(low, high)| low + high).collect();
    feed(&mut engine, input.clone());
    assert_eq!(hear(&mut engine, 0.4), span(&input, 0.0, 0.4));
    for (level, expected) in engine.values("fx").unwrap().into_iter().zip([0.0, 0.0, 0.0, 0.5, 0.0, 0.0, 0.1, 0.0]) {
        assert_near(level, expected, 0.001);
    }
    hear(&mut engine, 0.4);
    assert_eq!(engine.values("fx").unwrap(), [0.0; 8]);
}

#[test]
fn mix_lines_the_input_up_with_an_effect_that_has_latency() {
    let input = noise(4800, 1);
    let render = |mix: f32| {
        let mut engine = with_effect(mono(), Distortion::new(20.0));
        engine.set("fx", "mix", mix, Tween::default()).unwrap();
        feed(&mut engine, input.clone());
        hear(&mut engine, 0.1)
    };
    let wet = render(1.0);
    let dry = [vec![0.0; 48], input.clone()].concat();
    let blended: Vec<_> = wet.iter().zip(dry).map(|(wet, dry)| 0.3 * wet + 0.7 * dry).collect();
    assert_below(largest_difference(&render(0.3), &blended), 1e-6);
}

/// Each kind, with a jump of each of its parameters.
const MOVES: [(&str, &str); 9] = [
    ("distortion drive_db=0", "drive_db=9;gain_db=-20;mix=0"),
    ("chorus", "rate_hz=5;delay_ms=40;depth_ms=0;mix=0"),
    ("flanger", "rate_hz=5;delay_ms=30;depth_ms=20;feedback=-0.5;mix=0"),
    ("phaser", "rate_hz=5;centre_hz=60;depth_octaves=0;feedback=-0.5;mix=0"),
    ("gate", "threshold_db=0;floor_db=-6;threshold_db=-60;mix=0"),
    ("pitch_shift", "semitones=7;semitones=-12;semitones=0;mix=0"),
    ("occlusion amount=0", "amount=1;amount=0.2;mix=0"),
    ("hrtf", "azimuth_deg=90;elevation_deg=60;azimuth_deg=-90"),
    ("delay time_ms=3.3", "time_ms=3.4;time_ms=200;feedback=0.5;mix=0"),
];

fn render_moves(effect: &str, moves: &str, simd: Simd, callback_frames: usize) -> Vec<f32> {
    let mut engine = offline(stereo().simd(simd));
    engine.set_callback_frames(callback_frames);
    run(
        &mut engine,
        &format!("add hum sine frequency_hz=130 gain_db=-12;add fx {effect};connect hum fx;connect fx out"),
    );
    // The tone's own start comes out of a delay.
    hear(&mut engine, 0.3);
    let mut out = hear(&mut engine, 0.1);
    for change in moves.split(';') {
        run(&mut engine, &format!("set fx {change}"));
        out.extend(hear(&mut engine, 0.4));
    }
    out
}

#[test]
fn no_parameter_clicks_when_it_jumps() {
    for (effect, moves) in MOVES {
        let bend = sharpest_bend(&render_moves(effect, moves, Simd::Best, 1024));
        assert!(bend < 0.0025, "{effect}: {bend}");
    }
}

#[test]
fn every_effect_keeps_the_same_bits() {
    for (effect, moves) in MOVES {
        assert!(
            render_moves(effect, moves, Simd::Best, 1024) == render_moves(effect, moves, Simd::Baseline, 37),
            "{effect}"
        );
    }
}
