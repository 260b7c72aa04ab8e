//! What holds for every sound and every command. A new feature joins the generators in `sounds` and `scripts`.

mod events;
mod joins;
mod level;
mod lines;
mod sameness;
mod scripts;
mod sounds;
mod transport;
mod virtual_voices;
mod voice_graphs;

use tonegraph::custom::BLOCK_FRAMES;
use tonegraph::{Engine, Offline};

use crate::support::*;

/// The fade round a pause or a seek: 10 ms, in whole blocks.
const FADE_FRAMES: usize = 4 * BLOCK_FRAMES;
/// -80 dB. A clip that is a hundredth of a frame out of place differs by more.
const TOLERANCE: f64 = 1e-4;

fn hear_frames(engine: &mut Offline, frames: usize) -> Vec<f32> {
    hear(engine, seconds(frames))
}

fn seconds(frames: usize) -> f64 {
    frames as f64 / RATE as f64
}

fn run_all(engine: &mut Engine, commands: &[String]) {
    for command in commands {
        run(engine, command);
    }
}
