//! Memory, by counting every allocation.

use tonegraph::{Error, Offline, Resampler, Settings};

use crate::ALLOCATOR;
use crate::contenders::tonegraph::fill;
use crate::emitters::{EMITTERS, add_sleepers};
use crate::workload::{Kind, Workload};

pub fn bytes() -> f64 {
    ALLOCATOR.stats().bytes_allocated as f64 - ALLOCATOR.stats().bytes_deallocated as f64
}

/// The most bytes in use meanwhile.
fn run(engine: &mut Offline, seconds: usize) -> Result<f64, Error> {
    (0..10 * seconds).try_fold(0.0, |most, _| {
        engine.render_into(&mut [0.0; 9600])?;
        while engine.poll_event().is_some() {}
        Ok(bytes().max(most))
    })
}

fn with_voices(settings: &Settings, kind: Kind, voices: usize) -> Result<f64, Error> {
    let workload = Workload::new(kind, voices, 1);
    let before = bytes();
    let mut engine = Offline::new(settings.clone().max_voices(voices))?;
    fill(&mut engine, &workload, 0)?;
    Ok(run(&mut engine, 1)? - before)
}

pub fn print() -> Result<(), Error> {
    let fast = Settings::new().resampler(Resampler::Fast);
    for (name, settings, kind) in
        [("direct", &fast, Kind::Pitched), ("binaural", &fast.clone().headphones(), Kind::Hrtf)]
    {
        let [_, fewer, more] = [1, 256, 512].map(|voices| with_voices(settings, kind, voices));
        println!("memory: {:.0} bytes for each {name} voice, with its lanes", (more? - fewer?) / 256.0);
    }
    let mut engine = Offline::new(fast.clone())?;
    let before = run(&mut engine, 1)?;
    add_sleepers(&mut engine, EMITTERS, |_, _| ())?;
    println!(
        "memory: {:.0} bytes for each of {EMITTERS} emitters, with its loop",
        (run(&mut engine, 1)? - before) / EMITTERS as f64
    );
    drop(engine);

    let before = bytes();
    let mut engine = Offline::new(fast)?;
    fill(&mut engine, &Workload::new(Kind::Spatial, 16, 1), 0)?;
    let minute = run(&mut engine, 60)? - before;
    let hour = run(&mut engine, 3540)? - before;
    println!("memory: at most {minute} bytes in an offline render's first minute, and {hour} in the rest of its hour");
    Ok(())
}
