//! A replay gives the bits that the engine put out.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use tonegraph::sounds::{Emitter, PushSource};
use tonegraph::world::{Hit, Pose};
use tonegraph::{Clip, Engine, Layout, Play, Replay, Scene, Tween, WavFormat};

use crate::support::*;

const SCENE: &str = "sound = [{ name = 'hum', clips = ['hum.wav'], loop = true, spatial = true },
    { name = 'song', clips = ['song.wav'], loop = true, stream = true, pitch = 16, gain_db = -12 }]
zone = [{ name = 'hall', min = [-9, -9, -9], max = [9, 9, 9], reverb = 'hall' }]";

fn project(folder: &Path) -> Scene {
    tonegraph::save_clip(folder.join("hum.wav"), &clip(tone(250.0, 0.2, 0.2)), WavFormat::Float).unwrap();
    tonegraph::save_clip(folder.join("song.wav"), &clip(noise(150_000, 1)), WavFormat::Float).unwrap();
    std::fs::write(folder.join("scene.toml"), SCENE).unwrap();
    Scene::load(folder.join("scene.toml")).unwrap()
}

fn bits(clip: &Clip) -> Vec<u32> {
    (0..clip.frames()).flat_map(|frame| [0, 1].map(|channel| clip.channel(channel)[frame].to_bits())).collect()
}

fn replay(path: &Path) -> Result<Vec<u32>, String> {
    Replay::open(path).and_then(Replay::render).map(|clip| bits(&clip)).map_err(|error| error.to_string())
}

#[test]
fn a_jittery_run_on_three_threads_replays_exactly() {
    let folder = tempfile::tempdir().unwrap();
    let scene = project(folder.path());
    let path = folder.path().join("run.capture");
    let (mut engine, mut renderer) = Engine::pulled(scene.settings().output(Layout::Stereo).capture(&path)).unwrap();
    engine.load(&scene).unwrap();
    let emitter = engine.add_emitter(Emitter::new()).unwrap();
    let (chat, mut writer) = PushSource::new(16_000, Layout::Mono, 40.0).unwrap();
    engine.play(Play::new(chat).emitter(emitter)).unwrap();
    engine.play("song").unwrap();
    let hum = engine.play(Play::new("hum").emitter(emitter)).unwrap();
    for step in 0..3000 {
        engine.set_voice(hum, "gain_db", -(step % 7) as f32, Tween::default()).unwrap();
    }
    assert!(engine.inspect().status.backlog > 0, "the queue is full");

    // So much at once outruns the stream's thread.
    let mut heard = vec![0.0; 10 * RATE];
    let mut rays = 0;
    let is_over = AtomicBool::new(false);
    assert_eq!(render_counting(&mut renderer, &mut heard), 0);
    let nap = |random: &mut fastrand::Rng| std::thread::sleep(Duration::from_micros(random.u64(..4000)));
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let mut random = fastrand::Rng::with_seed(1);
            for _ in 0..500 {
                let mut callback = vec![0.0; 2 * random.usize(1..400)];
                assert_no_alloc::assert_no_alloc(|| renderer.render(&mut callback));
                heard.extend(callback);
                nap(&mut random);
            }
            is_over.store(true, Ordering::Relaxed);
            assert_eq!(assert_no_alloc::violation_count(), 0);
        });
        scope.spawn(|| {
            let mut random = fastrand::Rng::with_seed(2);
            while !is_over.load(Ordering::Relaxed) {
                writer.push(&noise(random.usize(..150), random.u64(..)));
                nap(&mut random);
            }
        });
        let mut random = fastrand::Rng::with_seed(3);
        for turn in (0..).take_while(|_| !is_over.load(Ordering::Relaxed)) {
            engine.move_emitter(emitter, Pose::from([3.0 * random.f32(), 0.0, -4.0])).unwrap();
            engine.cast_rays(&mut |_: [f32; 3], _: [f32; 3]| {
                rays += 1;
                (rays % 3 == 0).then(|| Hit::new([0.0, 0.0, -2.0], [0.0, 0.0, 1.0]))
            });
            match turn % 40 {
                5 => run(&mut engine, "add echo delay time_ms=30; connect bus/sfx echo; connect echo out"),
                25 => run(&mut engine, "remove echo; volume sfx gain_db=-3; play hum at=1,0,0"),
                _ => {}
            }
            nap(&mut random);
        }
    });
    assert!(rays > 0 && engine.pool_stats().underruns > 0);
    engine.finish_capture().unwrap();

    let replayed = replay(&path).unwrap();
    assert!(peak(&heard[10 * RATE..]) > 0.01 && (heard.len()..heard.len() + 256).contains(&replayed.len()));
    assert_eq!(heard.iter().zip(&replayed).position(|(heard, replayed)| heard.to_bits() != *replayed), None);
}

fn capture_offline(folder: &Path, bundles: bool) -> Vec<u32> {
    let scene = project(folder);
    let mut engine = offline(scene.settings().capture(folder.join("run.capture")).bundle_clips(bundles));
    engine.load(&scene).unwrap();
    let heard = (0..10).flat_map(|x| {
        run(&mut engine, &format!("play hum at={x},0,-1"));
        bits(&engine.render(0.101).unwrap())
    });
    let heard = heard.collect();
    engine.finish_capture().unwrap();
    heard
}

#[test]
fn a_cut_capture_replays_up_to_the_cut_and_a_damaged_one_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let heard = capture_offline(folder.path(), false);
    let path = folder.path().join("run.capture");
    assert!(replay(&path).unwrap() == heard);
    assert_eq!(Replay::open(&path).unwrap().release(), env!("CARGO_PKG_VERSION"));
    let whole = std::fs::read(&path).unwrap();
    let with = |bytes: &[u8]| std::fs::write(&path, bytes).map(|()| replay(&path)).unwrap();
    let start = with(&whole[..whole.len() * 9 / 10]).unwrap();
    assert!(start.len() > heard.len() / 4 && start.len() < heard.len() && heard.starts_with(&start));

    let changed = |at: usize| [&whole[..at], &[whole[at] ^ 2], &whole[at + 1..]].concat();
    assert!(with(&changed(whole.len() - 1)).unwrap_err().contains("damaged"));
    let later = [&whole[..18], &[3], &whole[19..]].concat();
    assert!(with(&later).unwrap_err().contains("version 3 is not supported"));
    assert!(with(b"RIFF").unwrap_err().contains("not a capture"));
}

#[test]
fn a_changed_clip_is_named_unless_it_was_bundled() {
    for bundles in [false, true] {
        let folder = tempfile::tempdir().unwrap();
        let heard = capture_offline(folder.path(), bundles);
        tonegraph::save_clip(folder.path().join("hum.wav"), &clip(tone(251.0, 0.2, 0.2)), WavFormat::Float).unwrap();
        match replay(&folder.path().join("run.capture")) {
            Ok(replayed) => assert!(bundles && replayed == heard),
            Err(error) => assert!(!bundles && error.contains("hum.wav") && error.contains("changed"), "{error}"),
        }
    }
}

#[test]
fn a_pool_that_grows_to_its_limit_replays() {
    let folder = tempfile::tempdir().unwrap();
    let mut engine = offline(stereo().max_voices(33_000).capture(folder.path().join("a")));
    engine.set_max_voices(33_001).unwrap();
    engine.play(&clip(noise(99, 1))).unwrap();
    let heard = bits(&engine.render(0.01).unwrap());
    engine.finish_capture().unwrap();
    assert!(replay(&folder.path().join("a")).unwrap() == heard);
}
