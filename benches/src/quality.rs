//! How cleanly each contender resamples a tone from 44.1 to 48 kHz.

use std::f64::consts::TAU;

use tonegraph::Error;

use crate::contenders;
use crate::race::Runner;
use crate::workload::{Kind, SAMPLE_RATE, Workload};

/// As loud as the limiter leaves alone.
const AMPLITUDE: f64 = 0.8;
/// Short enough that a peer's rounding of the pitch doesn't count against it.
const FRAMES: usize = 480;

/// Each contender's left channel.
fn heard(hz: f64, pitch: f32, has_floats: bool) -> Vec<(&'static str, Vec<f64>)> {
    let mut workload = Workload::new(Kind::Pitched, 1, 1);
    workload.has_floats = has_floats;
    workload.clips[0] =
        (0..88_200).map(|frame| (AMPLITUDE * libm::sin(TAU * hz * f64::from(frame) / 44_100.0)) as f32).collect();
    let voice = &mut workload.voices[0];
    voice.pitch = pitch;
    voice.pan = 0.0;
    voice.amplitude = 1.0;
    voice.start_s = 0.0;
    let listen = |(name, render)| {
        let mut runner = Runner::new(render, None);
        let mut left = Vec::new();
        for _ in 0..40 {
            runner.callback();
            left.extend(runner.output.iter().step_by(2).map(|&sample| f64::from(sample)));
        }
        (name, left.split_off(left.len() - FRAMES))
    };
    let contenders = contenders::for_workload(&workload).into_iter().chain(contenders::with_sincs(&workload));
    contenders.filter(|(name, _)| has_floats || name.starts_with("tonegraph")).map(listen).collect()
}

fn power(samples: &[f64]) -> f64 {
    samples.iter().map(|sample| sample * sample).sum()
}

/// What is left without the tone, against the whole. The tone has whole cycles in the stretch.
fn thd_n_db(samples: &[f64], hz: f64) -> f64 {
    let share = |wave: fn(f64) -> f64| {
        let sum: f64 = samples
            .iter()
            .enumerate()
            .map(|(frame, sample)| sample * wave(TAU * hz * frame as f64 / f64::from(SAMPLE_RATE)))
            .sum();
        2.0 * sum * sum / FRAMES as f64
    };
    10.0 * libm::log10(1.0 - (share(libm::sin) + share(libm::cos)) / power(samples))
}

pub fn print() -> Result<(), Error> {
    print_for("floats", true);
    print_for("16 bits", false);
    Ok(())
}

fn print_for(format: &str, has_floats: bool) {
    println!("quality from {format}, in dB: THD+N at 1, 10 and 15 kHz, and the alias of 15 kHz at pitch 2");
    let tones = [1000.0, 10_000.0, 15_000.0].map(|hz| (hz, heard(hz, 1.0, has_floats)));
    let aliases = heard(15_000.0, 2.0, has_floats);
    for (index, (name, alias)) in aliases.iter().enumerate() {
        let figures = tones.iter().map(|(hz, heard)| thd_n_db(&heard[index].1, *hz));
        let alias_db = 10.0 * libm::log10(power(alias) / power(&tones[0].1[index].1));
        println!("  {name:32}{}", figures.chain([alias_db]).map(|figure| format!("{figure:8.0}")).collect::<String>());
    }
}
