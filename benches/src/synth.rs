//! Synthesised voices: a saw, a lowpass, a gain that an envelope drives, and a pan.

use std::f64::consts::TAU;

use fundsp::prelude32::{self as dsp, BufferArray, BufferRef, MAX_BUFFER_SIZE, U2};
use tonegraph::nodes::{Envelope, Filter, Gain, Oscillator};
use tonegraph::sounds::Sound;
use tonegraph::{Engine, Error, Graph, Play, Settings};

use crate::contenders::Render;
use crate::race::{self, Runner};
use crate::workload::{MIX_RMS, SAMPLE_RATE};

const VOICES: usize = 256;
const Q: f32 = 0.707;
const ATTACK_S: f32 = 0.01;
/// The envelopes fall for longer than any run lasts, so that they are always moving.
const DECAY_S: f32 = 600.0;
const SUSTAIN: f32 = 0.7;

#[derive(Clone, Copy)]
struct Note {
    hz: f32,
    cutoff_hz: f32,
    amplitude: f32,
    pan: f32,
}

fn notes() -> Vec<Note> {
    let mut random = fastrand::Rng::with_seed(1);
    let note = |_| Note {
        hz: 55.0 * libm::exp2f(4.0 * random.f32()),
        cutoff_hz: 1000.0 * libm::exp2f(3.0 * random.f32()),
        amplitude: MIX_RMS * (8.0 / VOICES as f32).sqrt(),
        pan: random.f32() * 1.8 - 0.9,
    };
    (0..VOICES).map(note).collect()
}

fn tonegraph(notes: &[Note]) -> Result<Render, Error> {
    let mut patch = Graph::new();
    patch.add("buzz", Oscillator::saw(110.0))?;
    patch.add("muffle", Filter::lowpass(1000.0).q(Q))?;
    patch.add("amp", Gain::new(0.0))?;
    patch.add("shape", Envelope::new().attack_ms(1000.0 * ATTACK_S).decay_ms(1000.0 * DECAY_S).sustain(SUSTAIN))?;
    patch.chain(["buzz", "muffle", "amp", "out"])?;
    patch.connect("shape", "amp:scale")?;
    patch.expose("hz", "buzz:frequency_hz")?;
    patch.expose("cutoff_hz", "muffle:cutoff_hz")?;

    let (mut engine, mut renderer) = Engine::pulled(Settings::new())?;
    engine.define(Sound::new("note").source(patch))?;
    for note in notes {
        let play = Play::new("note").param("hz", note.hz).param("cutoff_hz", note.cutoff_hz);
        engine.play(play.gain_db(tonegraph::custom::amplitude_to_db(note.amplitude)).pan(note.pan))?;
    }
    Ok(Box::new(move |_, output| {
        let _keep_alive = &engine;
        renderer.render(output);
    }))
}

/// A static unit for each voice, summed here, which is quicker than a `Net` of them.
fn fundsp(notes: &[Note]) -> Render {
    let unit = |note: &Note| {
        let amplitude = note.amplitude;
        let level =
            move |time: f32| amplitude * (time / ATTACK_S).min(1.0 - (1.0 - SUSTAIN) * (time / DECAY_S).min(1.0));
        let muffled = dsp::saw_hz(note.hz) >> dsp::lowpass_hz(note.cutoff_hz, Q);
        let mut unit = (muffled * dsp::envelope(level)) >> dsp::pan(note.pan);
        unit.set_sample_rate(SAMPLE_RATE.into());
        unit
    };
    let mut units: Vec<_> = notes.iter().map(unit).collect();
    let mut one = BufferArray::<U2>::new();
    let mut sum = BufferArray::<U2>::new();
    Box::new(move |_, output| {
        for output in output.chunks_mut(2 * MAX_BUFFER_SIZE) {
            sum.clear();
            for unit in &mut units {
                unit.process(MAX_BUFFER_SIZE, &BufferRef::empty(), &mut one.buffer_mut());
                for channel in 0..2 {
                    for (sum, one) in sum.channel_mut(channel).iter_mut().zip(one.channel(channel)) {
                        *sum += *one;
                    }
                }
            }
            for (index, sample) in output.iter_mut().enumerate() {
                *sample = sum.at_f32(index % 2, index / 2);
            }
        }
    })
}

fn contenders(notes: &[Note]) -> Result<Vec<(&'static str, Render)>, Error> {
    Ok(vec![("tonegraph", tonegraph(notes)?), ("fundsp", fundsp(notes))])
}

pub fn run_here(only: Option<&String>) -> Result<(), Error> {
    race::time_each(contenders(&notes())?, VOICES, None, only);
    Ok(())
}

/// The strongest tone that is no harmonic of `hz`, against the fundamental. `hz` is a multiple of 50, and so is each alias.
fn worst_alias_db(render: Render, hz: u32) -> f64 {
    const FRAMES: usize = SAMPLE_RATE as usize / 5;
    let mut runner = Runner::new(render, None);
    let mut left = Vec::new();
    while left.len() < 2 * FRAMES {
        runner.callback();
        left.extend(runner.output.iter().step_by(2).map(|&sample| f64::from(sample)));
    }
    let hann = |frame: usize| 1.0 - libm::cos(TAU * frame as f64 / FRAMES as f64);
    let windowed: Vec<f64> = left[FRAMES..2 * FRAMES]
        .iter()
        .enumerate()
        .map(|(frame, sample)| sample * libm::pow(hann(frame), 3.0))
        .collect();
    let level = |hz: u32| {
        let step = TAU * f64::from(hz) / f64::from(SAMPLE_RATE);
        let part = |wave: fn(f64) -> f64| {
            (0..).zip(&windowed).map(|(frame, sample)| sample * wave(step * f64::from(frame))).sum()
        };
        libm::hypot(part(libm::sin), part(libm::cos))
    };
    let aliases = (50..20_000).step_by(50).filter(|other| other % hz != 0);
    20.0 * libm::log10(aliases.map(level).fold(0.0, f64::max) / level(hz))
}

pub fn print() -> Result<(), Error> {
    race::print_row("synth", &format!("synth, {VOICES} voices"));
    println!("synth, the worst alias in dB, at 350, 1,450 and 5,150 Hz with the filter open");
    let mut rows = [("", String::new()), ("", String::new())];
    for hz in [350, 1450, 5150] {
        let note = Note { hz: hz as f32, cutoff_hz: 20_000.0, amplitude: 0.25, pan: 0.0 };
        for (row, (name, render)) in rows.iter_mut().zip(contenders(&[note])?) {
            row.0 = name;
            row.1 += &format!("{:8.0}", worst_alias_db(render, hz));
        }
    }
    for (name, figures) in rows {
        println!("  {name:32}{figures}");
    }
    Ok(())
}
