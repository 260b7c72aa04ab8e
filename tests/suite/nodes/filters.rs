use tonegraph::Tween;
use tonegraph::fundsp::prelude64::{self as dsp, AudioUnit};
use tonegraph::nodes::{Equaliser, Filter};

use crate::support::*;

/// Compares with the response that fundsp works out analytically.
fn assert_response(impulse: &[f32], mut oracle: impl AudioUnit, offset_db: f64) {
    oracle.set_sample_rate(RATE as f64);
    for hz in [30.0, 200.0, 900.0, 1100.0, 4000.0, 15_000.0] {
        assert_near(response_db(impulse, hz), oracle.response_db(0, hz).unwrap() + offset_db, 0.01);
    }
}

#[test]
fn each_filter_has_its_analytic_response() {
    for q in [0.5, 4.0] {
        let impulse = |filter: Filter| through(filter.q(q), vec![1.0], 0.2);
        assert_response(&impulse(Filter::lowpass(1000.0)), dsp::lowpass_hz(1000.0, q), 0.0);
        assert_response(&impulse(Filter::highpass(1000.0)), dsp::highpass_hz(1000.0, q), 0.0);
        assert_response(&impulse(Filter::notch(1000.0)), dsp::notch_hz(1000.0, q), 0.0);
        assert_response(&impulse(Filter::allpass(1000.0)), dsp::allpass_hz(1000.0, q), 0.0);
        // fundsp's peaks at Q, and ours at 1.
        assert_response(&impulse(Filter::bandpass(1000.0)), dsp::bandpass_hz(1000.0, q), -db(q));
    }
}

#[test]
fn the_equaliser_is_its_bands_in_series() {
    let eq = Equaliser::new().low(120.0, 6.0).low_mid(400.0, -9.0, 2.0).mid(1000.0, 3.0, 0.5);
    let impulse = through(eq.high_mid(3500.0, 12.0, 4.0).high(9000.0, -5.0), vec![1.0], 0.3);
    let gain = dsp::db_amp::<f32>;
    let q = std::f32::consts::FRAC_1_SQRT_2;
    let bells = dsp::bell_hz(400.0, 2.0, gain(-9.0))
        >> dsp::bell_hz(1000.0, 0.5, gain(3.0))
        >> dsp::bell_hz(3500.0, 4.0, gain(12.0));
    assert_response(
        &impulse,
        dsp::lowshelf_hz(120.0, q, gain(6.0)) >> bells >> dsp::highshelf_hz(9000.0, q, gain(-5.0)),
        0.0,
    );
}

#[test]
fn a_flat_equaliser_changes_no_bit() {
    assert_eq!(through(Equaliser::new(), noise(4800, 1), 0.1), noise(4800, 1));
}

#[test]
fn a_cutoff_above_nyquist_is_clamped() {
    assert_near(level_db(&through(Filter::lowpass(90_000.0), tone(5000.0, 0.2, 1.0), 0.2), 5000.0), 0.0, 0.01);
}

#[test]
fn a_jump_of_the_cutoff_does_not_click() {
    let mut engine = with_effect(mono(), Filter::lowpass(2000.0));
    feed(&mut engine, tone(150.0, 1.0, 0.5));
    engine.set("fx", "cutoff_hz", 60.0, Tween::default().at_frame(10_000)).unwrap();
    let out = hear(&mut engine, 0.6);
    assert_below(sharpest_bend(&out[4800..]), 0.002);
    assert_near(level_db(span(&out, 0.4, 0.6), 150.0), db(0.5) - 16.03, 0.1);
}
