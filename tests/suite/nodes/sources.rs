use std::f64::consts::PI;

use tonegraph::fundsp::prelude32 as dsp;
use tonegraph::nodes::{ClipPlayer, Clock, Colour, Fundsp, Noise, Oscillator};

use crate::support::*;

#[test]
fn a_sine_is_the_sine_function() {
    assert_below(largest_difference(&from_source(Oscillator::sine(997.0), 2.0), &tone(997.0, 2.0, 1.0)), 1e-6);
}

#[test]
fn oscillators_have_their_fourier_series_and_no_aliases() {
    for hz in [110.0, 1237.0, 5003.0] {
        for (oscillator, amplitudes) in [
            (Oscillator::saw(hz), [2.0 / PI, 1.0 / PI, 2.0 / (3.0 * PI)]),
            (Oscillator::square(hz), [4.0 / PI, 0.0, 4.0 / (3.0 * PI)]),
            (Oscillator::triangle(hz), [8.0 / (PI * PI), 0.0, 8.0 / (9.0 * PI * PI)]),
        ] {
            let bins = spectrum(&from_source(oscillator, 1.0));
            let hz = hz as usize;
            for (harmonic, amplitude) in (1..).zip(amplitudes) {
                assert_near(bins[harmonic * hz].1, amplitude, 1e-4);
            }
            let strays = bins.iter().enumerate().filter(|(bin, _)| (5..hz - 4).contains(&(bin % hz)));
            assert_below(db(strays.map(|(_, bin)| bin.1).fold(0.0, f64::max)), -100.0);
        }
    }
}

#[test]
fn an_oscillator_above_nyquist_is_silent() {
    assert_eq!(peak(&from_source(Oscillator::saw(30_000.0), 0.1)), 0.0);
}

#[test]
fn noise_has_its_slope_and_level() {
    for (colour, db_per_octave) in [(Colour::White, 3.01), (Colour::Pink, 0.0), (Colour::Brown, -3.01)] {
        let out = from_source(Noise::new(colour), 10.0);
        assert_near(rms(&out), 0.2, 0.01);
        let reference = db(rms(&octave(&out, 1000.0)));
        for octaves in [-3.0, -1.0, 2.0, 3.0] {
            let level = db(rms(&octave(&out, 1000.0 * libm::exp2(octaves))));
            assert_near(level - reference, db_per_octave * octaves, 0.7);
        }
    }
}

#[test]
fn noise_follows_the_seed_and_the_name() {
    let render = |seed, name: &str| {
        let mut engine = offline(mono().seed(seed));
        run(&mut engine, &format!("add {name} noise; connect {name} out"));
        hear(&mut engine, 0.01)
    };
    assert_eq!(render(1, "a"), render(1, "a"));
    assert_ne!(render(1, "a"), render(2, "a"));
    assert_ne!(render(1, "a"), render(1, "b"));
}

#[test]
fn a_clock_triggers_a_clip_on_the_nearest_frames() {
    let mut engine = offline(mono());
    let edit = engine.edit(|graph| {
        graph.add("clock", Clock::new(133.0))?;
        graph.add("tick", ClipPlayer::new(&clip(vec![1.0])).autoplay(false))?;
        graph.chain(["clock", "tick", "out"])
    });
    edit.unwrap();
    let ticks: Vec<_> =
        hear(&mut engine, 4.0).iter().enumerate().filter(|(_, sample)| **sample != 0.0).map(|(at, _)| at).collect();
    assert_eq!(
        ticks,
        (0..9).map(|beat| (f64::from(beat) * 60.0 / 133.0 * 48_000.0).round() as usize).collect::<Vec<_>>()
    );
}

#[test]
fn triggered_plays_overlap_at_their_own_amplitudes() {
    let mut engine = offline(mono());
    let player = ClipPlayer::new(&clip(vec![1.0; 300])).autoplay(false);
    engine.edit(|graph| graph.add("pad", player).and_then(|pad| graph.connect(pad, "out"))).unwrap();
    engine.trigger("pad", 1.0, Some(1000)).unwrap();
    engine.trigger("pad:trigger", 0.5, Some(1200)).unwrap();
    let out = hear(&mut engine, 0.05);
    assert_eq!([999, 1000, 1200, 1300, 1499, 1500].map(|frame| out[frame]), [0.0, 1.0, 1.5, 0.5, 0.5, 0.0]);
}

#[test]
fn a_fundsp_expression_runs_at_the_engines_rate() {
    let out = from_source(Fundsp::new(dsp::sine_hz(1000.0) * 0.5), 0.5);
    assert_near(level_db(&out, 1000.0), db(0.5), 0.01);
    assert_eq!(through(Fundsp::new(dsp::mul(2.0)), vec![0.25; 200], 0.01)[199..201], [0.5, 0.0]);
}

#[test]
fn a_clip_node_that_starts_partway_fades_in() {
    let heard = [vec![0.0], from_source(ClipPlayer::new(&clip(vec![1.0; 4800])).start_s(0.01), 0.05)].concat();
    assert_below(largest_difference(&heard[1..], &heard[..2400]), 0.01);
    assert_eq!(heard[2400], 1.0);
}
