//! What `play` costs on the game's thread.

use std::time::{Duration, Instant};

use tonegraph::sounds::{Select, Sound, Variant};
use tonegraph::{Clip, Engine, Error, Settings};

use crate::workload::CALLBACK_FRAMES;

const PLAYS_PER_FRAME: u32 = 32;

pub fn print() -> Result<(), Error> {
    let best = (0..12).try_fold(f64::INFINITY, |best, _| measure().map(|round| best.min(round)))?;
    println!("play by id: {best:.0} ns on the game's thread");
    Ok(())
}

/// The median of many bursts, in nanoseconds a play. The sound has a variant, shuffled clips and a random pitch.
fn measure() -> Result<f64, Error> {
    let (mut engine, mut renderer) = Engine::pulled(Settings::new())?;
    for path in ["a", "b", "c", "d"] {
        engine.add_clip(path, &Clip::new(48_000, vec![vec![0.01; 500]])?);
    }
    let step = Sound::new("footstep.run").clips(["a", "b", "c"]).select(Select::Shuffle).random_pitch([0.9, 1.1]);
    engine.define(step.variant(Variant::new("surface.wood", ["d"])))?;
    let sound = engine.sound("footstep.run")?;
    let mut bursts = Vec::<Duration>::new();
    for _ in 0..2001 {
        let start = Instant::now();
        for _ in 0..PLAYS_PER_FRAME {
            engine.play(sound).map(drop)?;
        }
        bursts.push(start.elapsed());
        for _ in 0..3 {
            renderer.render(&mut [0.0; 2 * CALLBACK_FRAMES]);
        }
        while engine.poll_event().is_some() {}
    }
    assert!(engine.pool_stats().peak >= PLAYS_PER_FRAME as usize);
    bursts.sort();
    Ok(bursts[bursts.len() / 2].as_nanos() as f64 / f64::from(PLAYS_PER_FRAME))
}
