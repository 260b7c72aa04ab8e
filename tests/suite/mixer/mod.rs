mod alignment;
mod arithmetic;
mod buses;
mod ducking;
mod effects;
mod levels;
mod lowering;
mod output;
mod preferences;
mod projects;

use tonegraph::{Offline, Play, VoiceId};

use crate::support::*;

/// Loops a steady value, so that each sample of the output is a gain.
fn drone(engine: &mut Offline, bus: &str, level: f32) -> VoiceId {
    engine.play(Play::new(&clip(vec![level; 256])).looping(true).bus(bus)).unwrap()
}

/// The last sample of the next `seconds`.
fn settle(engine: &mut Offline, seconds: f64) -> f32 {
    *hear(engine, seconds).last().unwrap()
}

fn project(text: &str) -> Offline {
    let text = format!("engine = {{ output = 'mono', limiter = false }}\n{text}");
    scene(&text, &[("one.wav", &clip(vec![1.0; 256])), ("two.wav", &clip(vec![2.0; 256]))]).unwrap().offline().unwrap()
}
