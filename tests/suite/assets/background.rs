//! Loading through a handle, while the game's own calls go on.

use tonegraph::world::Wall;
use tonegraph::{Play, Settings};

use super::*;

#[test]
fn a_handle_reloads_a_clip_that_has_been_edited() {
    let text = "sound = [{ name = 'hum', clips = ['hum.wav'], loop = true }]";
    let files = in_memory(&vec![("a.toml", text.into()), ("hum.wav", steady(0.25))]);
    let loader = Loader::new().mount("", files.clone());
    let mut engine = offline(mono());
    let first = loader.load("a.toml").unwrap();
    engine.handle().load(&first).unwrap();
    engine.play("hum").unwrap();
    assert_near(hear(&mut engine, 0.1)[4000], 0.25, 1e-4);

    files.insert("hum.wav", steady(0.5));
    let second = loader.load("a.toml").unwrap();
    engine.handle().reload(&first, &second).unwrap();
    assert_near(hear(&mut engine, 0.2)[9000], 0.5, 1e-4);
    engine.handle().unload(&second).unwrap();
    assert_eq!(hear(&mut engine, 0.2)[9000], 0.0);
}

#[test]
fn walls_that_are_defined_during_a_load_are_kept() {
    let walls = (0..2000).map(|number| format!("[[wall]]\nmin = [{number}, 0, 0]\nmax = [{number}, 1, 1]\n"));
    let level = scene(&walls.collect::<String>(), &[]).unwrap();
    let (mut engine, _renderer) = Engine::pulled(Settings::new()).unwrap();
    let handle = engine.handle();
    let loading = std::thread::spawn(move || handle.load(&level));

    let mut names = Vec::new();
    while !loading.is_finished() {
        names.push(format!("door.{}", names.len()));
        engine.define(Wall::new([0.0, 5.0, 0.0], [1.0, 6.0, 1.0]).name(names.last().unwrap())).unwrap();
    }
    loading.join().unwrap().unwrap();
    for name in names {
        engine.set_openness(&name, 1.0).unwrap();
    }
}

#[test]
fn a_sound_is_ready_once_those_within_it_are() {
    let mut engine = offline(mono());
    engine.add_clip("a.wav", &clip(vec![0.1; 100]));
    assert!(!engine.is_ready("outer"));
    engine.define(tonegraph::sounds::Sound::new("inner").clips(["a.wav"])).unwrap();
    engine.define(tonegraph::sounds::Sound::new("outer").sounds(["inner"])).unwrap();
    assert!(engine.is_ready("outer"));
}

#[test]
fn only_a_loop_is_endless() {
    let mut engine = offline(mono());
    let short = clip(vec![0.1; 100]);
    let plays = [true, false].map(|repeats| engine.play(Play::new(&short).looping(repeats)).unwrap());
    assert_eq!(plays.map(|voice| engine.is_endless(voice)), [true, false]);
}
