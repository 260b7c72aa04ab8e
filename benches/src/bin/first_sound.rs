//! Loads a project and plays its first sound. It prints the seconds that took, and the peak of resident memory in MiB.
//!
//! It keeps to the API of release 0.1.0, so that `scripts/bench` can build it against that release too.

use std::time::Instant;

use tonegraph::{Engine, Error, Loader, Settings};

fn peak_mebibytes() -> f64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let kibibytes =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next()?.parse().ok());
    kibibytes.unwrap_or(f64::NAN) / 1024.0
}

fn main() -> Result<(), Error> {
    let path = std::env::args().nth(1).expect("it takes a scene or a bank");
    let start = Instant::now();
    let (mut engine, mut renderer) = Engine::pulled(Settings::new())?;
    engine.load(&Loader::new().load(path)?)?;
    engine.play("s0")?;
    let mut output = [0.0; 2048];
    renderer.render(&mut output);
    assert!(output.iter().any(|sample| sample.abs() > 0.001), "it is silent");
    println!("{} {}", start.elapsed().as_secs_f64(), peak_mebibytes());
    Ok(())
}
