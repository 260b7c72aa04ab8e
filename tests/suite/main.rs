//! Tests of the public API. They are one program, so that it is linked once.

mod assets;
mod director;
mod files;
mod fuzzed;
mod graph;
mod handles;
mod laws;
mod limits;
mod mixer;
mod nodes;
mod overload;
mod panics;
mod realtime;
mod resampling;
mod scenes;
mod stalls;
mod storms;
mod support;
mod tools;
mod voices;
mod wav_variants;
mod world;

use assert_no_alloc::AllocDisabler;
use tonegraph::testing::WatchedAllocator;

#[global_allocator]
static ALLOCATOR: WatchedAllocator<AllocDisabler> = WatchedAllocator(AllocDisabler);
