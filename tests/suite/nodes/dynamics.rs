use proptest::prelude::*;
use tonegraph::nodes::{ClipPlayer, Compressor, Limiter, Meter};

use crate::support::*;

fn amplitude(db: f64) -> f64 {
    libm::pow(10.0, db / 20.0)
}

#[test]
fn the_compressor_follows_its_curve() {
    // A knee from −25 to −15 dB, whose middle loses 10/8 × (1 − 1/4) dB.
    for (input_db, output_db) in [(-40.0, -40.0), (-25.0, -25.0), (-20.0, -20.9375), (-15.0, -18.75), (0.0, -15.0)] {
        let compressor = Compressor::new(-20.0, 4.0).knee_db(10.0).makeup_db(3.0);
        let out = through(compressor, tone(997.0, 0.5, amplitude(input_db)), 0.5);
        assert_near(level_db(span(&out, 0.3, 0.5), 997.0), output_db + 3.0, 0.05);
    }
}

#[test]
fn a_sidechain_ducks_with_the_attack_and_release_times() {
    let mut engine = with_effect(mono(), Compressor::new(-20.0, 2.0).attack_ms(20.0).release_ms(300.0));
    let key = ClipPlayer::new(&clip([vec![0.0; 4800], vec![1.0; 19_200]].concat()));
    engine.edit(|graph| graph.add("key", key).and_then(|key| graph.connect(key, "fx:sidechain"))).unwrap();
    feed(&mut engine, vec![1.0; 5 * RATE]);
    let out = hear(&mut engine, 5.0);
    // The release runs through the attack's smoothing too: (300·e⁻¹ − 20·e⁻¹⁵) / 280 is left after 300 ms.
    for (seconds, gain_db) in [(0.09, 0.0), (0.12, -6.32), (0.49, -10.0), (0.8, -3.94)] {
        assert_near(db(span(&out, seconds, 5.0)[0]), gain_db, 0.05);
    }
    assert_eq!(out[5 * RATE - 1], 1.0);
}

#[test]
fn the_limiter_leaves_quiet_sound_alone_and_recovers_to_the_bit() {
    let input = [noise(4800, 1), vec![8.0; 10], noise(RATE, 2)].concat();
    let out = through(Limiter::new(-1.0), input.clone(), 1.0);
    assert_eq!(out[96..4800], input[..4704]);
    assert_eq!(out[40_096..], input[40_000..47_904]);
    assert_near(db(true_peak(&out[4000..6000])), -1.0, 0.1);
}

#[test]
fn the_limiter_holds_the_peaks_between_samples() {
    // At a quarter of the rate, and 45° on, every sample is 3 dB below the wave's crest.
    let between = [2.0, 2.0, -2.0, -2.0].repeat(RATE / 40);
    let hiss = noise(RATE / 10, 3).iter().map(|sample| sample * 8.0).collect();
    for (input, most_db) in [(between, -0.9), (tone(19_000.0, 0.1, 3.0), -0.8), (hiss, 0.0)] {
        let out = through(Limiter::new(-1.0), input, 0.1);
        assert_below(db(true_peak(span(&out, 0.02, 0.08))), most_db);
    }
}

#[test]
fn the_limiter_turns_down_instead_of_clipping() {
    for hz in [40.0, 1000.0] {
        assert_below(thd_n_db(span(&through(Limiter::new(-1.0), tone(hz, 1.0, 10.0), 1.0), 0.5, 1.0), hz), -80.0);
    }
}

proptest! {
    #![proptest_config(seeded(32))]

    /// A clipped sample would show as a sudden dip in the gain.
    #[test]
    fn the_limiters_gain_is_smooth_whatever_the_peaks(spikes in prop::collection::vec((0..9000usize, 1.0..200.0f32), 1..40)) {
        let mut input = vec![0.5; 9600];
        for (frame, level) in spikes {
input[frame] = level;
}
        let out = through(Limiter::new(-1.0), input.clone(), 0.2);
        let gains: Vec<_> = out[96..].iter().zip(&input).map(|(out, input)| out / input).collect();
        assert_below(db(peak(&out)), -0.99999);
        // Of the 96 frames of look-ahead, 17 go on finding true peaks.
assert_below(largest_difference(&gains[1..], &gains[..gains.len() - 1]), 1.0 / 79.0);
    }
}

#[test]
fn a_meter_reads_peak_and_rms_and_falls_to_zero() {
    let mut engine = with_effect(mono(), Meter::new());
    feed(&mut engine, tone(1000.0, 0.5, 0.5));
    assert_eq!(hear(&mut engine, 0.5), tone(1000.0, 0.5, 0.5));
    let reading = engine.reading("fx").unwrap();
    assert_near(reading.peak, 0.5, 1e-6);
    assert_near(reading.rms, 0.5 / 2f64.sqrt(), 1e-3);
    hear(&mut engine, 0.4);
    assert_eq!(engine.reading("fx").unwrap(), tonegraph::Reading::default());
}
