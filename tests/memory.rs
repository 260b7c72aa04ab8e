//! Counts every allocation, so it is a program of its own, whose tests take turns.

use std::alloc::System;
use std::sync::{Mutex, MutexGuard, PoisonError};

use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};
use tonegraph::mixer::Bus;
use tonegraph::sounds::Emitter;
use tonegraph::sounds::Sound;
use tonegraph::world::Pose;
use tonegraph::{Clip, Offline, Settings, Tween, WavFormat};
use tonegraph::{Engine, Play, Scene};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

const MEBIBYTE: isize = 1 << 20;

fn take_turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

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
    let _turn = take_turn();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("song.wav").display().to_string();
    tonegraph::save_clip(&path, &Clip::new(48_000, vec![vec![0.1; 60 * 48_000]; 2]).unwrap(), WavFormat::Int16)
        .unwrap();
    let mut engine = Offline::new(Settings::new()).unwrap();
    engine.define(Sound::new("whole").clips([&path]).group("whole")).unwrap();
    engine.define(Sound::new("streamed").clips([&path]).group("streamed").stream(true)).unwrap();
    engine.play(&Clip::new(48_000, vec![vec![0.0]]).unwrap()).unwrap();
    let baseline = run(&mut engine, 2);

    for (name, expected) in [("whole", 10 * MEBIBYTE..15 * MEBIBYTE), ("streamed", MEBIBYTE / 2..2 * MEBIBYTE)] {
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

#[test]
fn clips_past_the_budget_are_never_decoded_and_the_report_agrees_with_the_heap() {
    let _turn = take_turn();
    let folder = tempfile::tempdir().unwrap();
    let mut text = String::new();
    for number in 0..12 {
        let clip = Clip::new(48_000, vec![vec![number as f32; MEBIBYTE as usize]]).unwrap();
        tonegraph::save_clip(folder.path().join(format!("{number}.wav")), &clip, WavFormat::Float).unwrap();
        text += &format!("[[sound]]\nname = 's{number}'\nclips = ['{number}.wav']\n");
    }
    std::fs::write(folder.path().join("a.toml"), text).unwrap();
    let mut engine = Offline::new(Settings::new().clip_memory_mb(9.0)).unwrap();
    let before = run(&mut engine, 2);

    let scene = Scene::load(folder.path().join("a.toml")).unwrap();
    assert!(bytes() - before < MEBIBYTE, "a scene holds no samples");
    engine.load(&scene).unwrap();
    let held = run(&mut engine, 2) - before;
    assert_eq!(engine.memory().clips as isize, 8 * MEBIBYTE);
    assert!((8 * MEBIBYTE..9 * MEBIBYTE).contains(&held), "{held}");
}

#[test]
fn a_stalled_renderer_costs_no_more_as_time_goes_on() {
    let _turn = take_turn();
    let (mut engine, _renderer) = Engine::pulled(Settings::new()).unwrap();
    let emitter = engine.add_emitter(Emitter::new().pose([0.0, 0.0, -2.0])).unwrap();
    let clip = Clip::new(48_000, vec![vec![0.5; 99]]).unwrap();
    let voice = engine.play(Play::new(&clip).looping(true).emitter(emitter)).unwrap();
    let mut game = |frames: usize| {
        for frame in 0..frames {
            engine.move_emitter(emitter, Pose::new().at([(frame % 2) as f32, 0.0, -2.0]).teleport()).unwrap();
            engine.set_voice(voice, "spread", (frame % 2) as f32, Tween::default()).unwrap();
            engine.route(voice, ["ui", "sfx"][frame % 2]).unwrap();
            engine.pause(voice, Tween::default()).unwrap();
            engine.resume(voice, Tween::default()).unwrap();
            engine.update();
        }
        bytes()
    };
    let early = game(20_000);
    let late = game(100_000);
    assert!(late - early < MEBIBYTE / 8, "from {early} to {late}");
}

#[test]
fn scoped_buses_that_have_gone_leave_nothing_behind() {
    let _turn = take_turn();
    let mut engine = Offline::new(Settings::new()).unwrap();
    let clip = Clip::new(48_000, vec![vec![0.1; 1000]]).unwrap();
    let mut after = |entities: std::ops::Range<usize>| {
        for entity in entities {
            let bus = engine.add_scoped_bus(Bus::new(&format!("entity {entity:05}")).parent("sfx")).unwrap();
            engine.play(Play::new(&clip).bus(bus.name()).pose([0.0, 0.0, -2.0])).unwrap();
            run(&mut engine, 1);
        }
        run(&mut engine, 30);
        bytes()
    };
    let early = after(0..300);
    let growth = after(300..1300) - early;
    assert!(growth < 16 * 1000, "a thousand buses leave {growth} bytes");
}

#[test]
fn unloading_a_scene_or_a_bank_gives_the_heap_back() {
    let _turn = take_turn();
    let folder = tempfile::tempdir().unwrap();
    let mut text = String::from("bus = [{ name = 'own', effects = [{ kind = 'reverb' }] }]\n");
    for number in 0..300 {
        let clip = Clip::new(48_000, vec![vec![0.001; 10_000]]).unwrap();
        tonegraph::save_clip(folder.path().join(format!("{number}.wav")), &clip, WavFormat::Int16).unwrap();
        let keys = ["bus = 'own'", "compressed = true", "stream = true", "effects = [{ kind = 'delay' }]"][number % 4];
        text += &format!("[[sound]]\nname = 's{number}'\nclips = ['{number}.wav']\nloop = true\n{keys}\n");
    }
    let paths = ["a.toml", "a.bank"].map(|name| folder.path().join(name));
    std::fs::write(&paths[0], text).unwrap();
    Scene::load(&paths[0]).unwrap().pack(&paths[1], tonegraph::PackOptions::new()).unwrap();

    let mut engine = Offline::new(Settings::new()).unwrap();
    // The first play makes the table of voices, which is the engine's and no scene's.
    engine.play(&Clip::new(48_000, vec![vec![0.0]]).unwrap()).unwrap();
    let before = run(&mut engine, 2);
    let mut visit = |path| {
        let scene = Scene::load(path).unwrap();
        engine.load(&scene).unwrap();
        for number in 0..8 {
            engine.play(&*format!("s{number}")).unwrap();
        }
        assert!(run(&mut engine, 2) - before > 4 * MEBIBYTE);
        engine.unload(&scene).unwrap();
        drop(scene);
        run(&mut engine, 60);
        bytes() - before
    };
    let left: Vec<_> = paths.iter().cycle().take(12).map(&mut visit).collect();
    println!("after each visit: {left:?}");
    // The engine's history of events fills up, and its tables keep their size.
    assert!(left.iter().all(|&bytes| bytes < MEBIBYTE / 8) && left[11] - left[9] < 4096, "{left:?}");
}
