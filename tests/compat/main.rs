//! What the first release promised. Add to these files, but never change them to suit a later release.
//!
//! `graphs`, `designing` and `tools` are a program written against its API, and `stored` holds files of format version 1.

mod captures;
mod designing;
mod files;
mod graphs;
mod recorded_program;
mod tools;

use std::path::PathBuf;

use tonegraph::Clip;

type Outcome = Result<(), Box<dyn std::error::Error>>;

fn stored(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "tests", "compat", "stored", name].iter().collect()
}

fn peak(clip: &Clip) -> f32 {
    clip.channel(0).iter().fold(0.0, |peak, sample| sample.abs().max(peak))
}
