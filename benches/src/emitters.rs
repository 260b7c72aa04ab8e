//! 100,000 looping emitters with 256 in earshot, against those 256 alone. The listener and 1,000 emitters move.

use tonegraph::sounds::{Emitter, EmitterId};
use tonegraph::{Clip, Engine, Error, Offline, Play, Resampler, Settings};

use crate::contenders::tonegraph::fill;
use crate::race::Runner;
use crate::workload::{Kind, Workload};

pub const EMITTERS: usize = 100_000;
const AUDIBLE: usize = 256;
const MOVING: usize = 1000;

/// Adds loops on a spiral that starts just out of earshot, with 256 to each area of that size.
pub fn add_sleepers(engine: &mut Engine, count: usize, mut each: impl FnMut(EmitterId, [f32; 3])) -> Result<(), Error> {
    let clip = Clip::new(48_000, vec![vec![0.1; 480]])?;
    for index in 0..count {
        let distance = 100.0 * (1.1 + index as f32 / AUDIBLE as f32).sqrt();
        let (sine, cosine) = libm::sincosf(index as f32 * 2.399_963);
        let position = [distance * sine, 0.0, distance * cosine];
        let emitter = engine.add_emitter(Emitter::new().pose(position))?;
        engine.play(Play::new(&clip).looping(true).emitter(emitter))?;
        each(emitter, position);
    }
    Ok(())
}

fn start(sleepers: usize) -> Result<Runner, Error> {
    let workload = Workload::new(Kind::Spatial, AUDIBLE, 32);
    let mut engine = Offline::new(Settings::new().resampler(Resampler::Fast))?;
    let mut emitters = fill(&mut engine, &workload, 0)?;
    let mut positions = workload.positions();
    let mut index = 0;
    let mut homes = vec![[0.0; 3]; AUDIBLE];
    add_sleepers(&mut engine, sleepers, |emitter, home| {
        index += 1;
        if index % (EMITTERS / MOVING) == 0 && emitters.len() < MOVING {
            emitters.push(emitter);
            homes.push(home);
            positions.push([4.0, 0.0, 0.0]);
        }
    })?;
    let render = move |positions: Option<&[[f32; 3]]>, output: &mut [f32]| {
        if let Some(positions) = positions {
            engine.set_listener(positions[0].map(|value| value / 4.0)).unwrap();
            for ((&emitter, home), [x, y, z]) in emitters.iter().zip(&homes).zip(positions) {
                engine.move_emitter(emitter, [home[0] + x, *y, home[2] + z]).unwrap();
            }
            while engine.poll_event().is_some() {}
            assert!([0, AUDIBLE].contains(&engine.pool_stats().in_use));
        }
        engine.render_into(output).unwrap();
    };
    Ok(Runner::new(Box::new(render), Some(positions)))
}

pub fn print() -> Result<(), Error> {
    let mut runners = [start(0)?, start(EMITTERS - AUDIBLE)?];
    let mut best = [f64::INFINITY; 2];
    for _ in 0..20 {
        for (runner, best) in runners.iter_mut().zip(&mut best) {
            *best = best.min(runner.time_round(AUDIBLE));
        }
    }
    assert!(runners.iter().all(|runner| runner.rms() > 0.001));
    println!(
        "emitters: {EMITTERS} cost {:.2}x the {AUDIBLE} that are audible, render and control together",
        best[1] / best[0]
    );
    Ok(())
}
