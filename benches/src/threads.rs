//! How much sooner an offline render ends on every core, by the wall clock.

use std::time::Instant;

use tonegraph::{Error, Offline, Settings};

use crate::contenders::tonegraph::fill;
use crate::workload::{Kind, Workload};

pub fn print() -> Result<(), Error> {
    let workload = Workload::new(Kind::Pitched, 1024, 32);
    let mut best = [f64::INFINITY; 2];
    for round in 0..10 {
        let mut engine = Offline::new(Settings::new().max_voices(1024).parallel(round % 2 == 1))?;
        fill(&mut engine, &workload, 0)?;
        let start = Instant::now();
        engine.render(1.0)?;
        best[round % 2] = best[round % 2].min(start.elapsed().as_secs_f64());
    }
    println!("threads: 1024 pitched voices with `good` render {:.2}x as fast in parallel", best[0] / best[1]);
    Ok(())
}
