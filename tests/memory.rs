//! Counts every allocation, so it is a program of its own, with one test.

use std::alloc::System;

use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};
use tonegraph::sounds::Sound;
use tonegraph::{Clip, Offline, Settings, Tween, WavFormat};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

fn bytes() -> isize {
    let stats = ALLOCATOR.stats();
    stats.bytes_allocated as isize - stats.bytes_deallocated as isize
}

/// The most memory in use over this many tenths of a second.
fn run(engine: &mut Offline, tenths: usize) -> isize {
    let render = |_| {
        engine.render_into(&mut [0.0; 9600]).unwrap();
        while engine.poll_event().is_some() {}
        bytes()
    };
    (0..tenths).map(render).max().unwrap()
}

#[test]
fn a_stream_holds_under_two_mebibytes_and_unloading_gives_everything_back() {
    const MEBIBYTE: isize = 1 << 20;
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("song.wav").display().to_string();
    tonegraph::save_clip(&path, &Clip::new(48_000, vec![vec![0.1; 60 * 48_000]; 2]).unwrap(), WavFormat::Int16)
        .unwrap();
    let mut engine = Offline::new(Settings::new()).unwrap();
    engine.define(Sound::new("whole").clips([&path]).group("whole")).unwrap();
    engine.define(Sound::new("streamed").clips([&path]).group("streamed").stream(true)).unwrap();
    engine.play(&Clip::new(48_000, vec![vec![0.0]]).unwrap()).unwrap();
    let baseline = run(&mut engine, 2);

    for (name, expected) in [("whole", 20 * MEBIBYTE..30 * MEBIBYTE), ("streamed", MEBIBYTE / 2..2 * MEBIBYTE)] {
        engine.load_group(name).unwrap();
        let voice = engine.play(name).unwrap();
        run(&mut engine, 1);
        engine.seek(voice, 10.0).unwrap();
        let most = bytes().max(run(&mut engine, 400)) - baseline;
        engine.unload_group(name).unwrap();
        assert!(expected.contains(&most) && expected.contains(&(run(&mut engine, 1) - baseline)), "{name}: {most}");
        engine.stop(voice, Tween::default()).unwrap();
        run(&mut engine, 2);
        println!("{name}: at most {most} bytes, and then {}", bytes() - baseline);
        assert!(bytes() - baseline < 16 << 10);
    }
}
