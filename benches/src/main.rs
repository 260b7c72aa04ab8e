//! Runs tonegraph beside other engines, and prints the figures. `scripts/bench` builds and runs it.
//!
//! Its arguments name the parts to run. `NATIVE_BUILD` may name a copy of this program that was built for this CPU: each
//! peer is then quoted at the better of its two builds, and tonegraph at its default build.

mod assets;
mod contenders;
mod convolution;
mod edits;
mod emitters;
mod footprint;
mod game;
mod level;
mod play_cost;
mod propagation;
mod quality;
mod race;
mod scaling;
mod spikes;
mod synth;
mod threads;
mod waiting;
mod workload;

use std::alloc::System;

use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};
use tonegraph::Error;

use workload::WORKLOADS;

#[cfg_attr(feature = "count", global_allocator)]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

type Part = (&'static str, fn() -> Result<(), Error>);

fn main() -> Result<(), Error> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    if let [flag, index, only @ ..] = &arguments[..]
        && flag == "--raw"
    {
        match index.as_str() {
            "synth" => synth::run_here(only.first())?,
            index => race::run_here(index.parse().expect("an index"), only.first()),
        }
        return Ok(());
    }
    let is_wanted = |name: &str| arguments.is_empty() || arguments.iter().any(|argument| argument == name);
    let run = |parts: &[Part]| parts.iter().filter(|(name, _)| is_wanted(name)).try_for_each(|(_, print)| print());
    if cfg!(feature = "count") {
        return run(&[("memory", footprint::print), ("scale", scaling::print)]);
    }
    (0..WORKLOADS.len()).filter(|&index| is_wanted(WORKLOADS[index].0)).for_each(race::print);
    run(&[
        ("game", game::print),
        ("propagation", propagation::print),
        ("assets", assets::print),
        ("synth", synth::print),
        ("convolution", convolution::print),
        ("threads", threads::print),
        ("edit", edits::print),
        ("emitters", emitters::print),
        ("spikes", spikes::print),
        ("play", play_cost::print),
        ("waiting", waiting::print),
        ("quality", quality::print),
        ("scale", scaling::print),
    ])
}
