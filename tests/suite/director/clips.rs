use std::time::Duration;

use tonegraph::Event;
use tonegraph::{Engine, Loader};

use super::*;

const GROUPS: &str = "sound = [{ name = 'a', clips = ['1@48000'], group = 'forest' }, { name = 'b', clips = ['2@24000'], group = 'town' }, { name = 'c', clips = ['4@100'] }]";

#[test]
fn a_group_loads_and_unloads_and_a_playing_clip_plays_on() {
    let mut engine = steady_project(GROUPS);
    assert!(engine.play("a").unwrap_err().to_string().contains("not loaded"));
    run(&mut engine, "load forest; play a");
    let report = engine.memory();
    assert_eq!((report.clips, report.groups["forest"], report.groups["resident"]), (192_400, 192_000, 400));
    run(&mut engine, "unload forest");
    assert_eq!((settle(&mut engine, 1.0), engine.memory().clips), (1.0, 400));
    assert!(engine.load_group("forrest").unwrap_err().to_string().contains("did you mean `forest`"));
}

#[test]
fn the_profiles_memory_budget_holds() {
    let mut engine = steady_project(&format!("{GROUPS}\nprofile = [{{ name = 'toy', clip_memory_mb = 0.2 }}]"));
    run(&mut engine, "profile toy; load forest; load town");
    assert!(engine.play("b").unwrap_err().to_string().contains("budget"));
    run(&mut engine, "unload forest; load town; play b");
    assert_eq!(settle(&mut engine, 0.01), 2.0);
}

#[test]
fn live_a_levels_clips_load_in_the_background_and_then_its_music_starts() {
    let text = "playlist = [{ name = 'p', level = 'cave', tracks = ['a'], crossfade_ms = 0 }]
        level = [{ name = 'cave', sound = [{ name = 'a', clips = ['a.wav'], loop = true }] }]";
    let scene =
        Loader::new().embed("a.toml", text).embed("a.wav", wav_bytes(&clip(vec![0.5; 999]))).load("a.toml").unwrap();
    let (mut engine, mut renderer) = Engine::pulled(mono()).unwrap();
    engine.load(&scene).unwrap();
    assert_eq!(engine.memory().clips, 0);
    run(&mut engine, "level cave");
    let mut output = [0.0; 128];
    let is_heard = |_| {
        std::thread::sleep(Duration::from_millis(5));
        renderer.render(&mut output);
        output[127] == 0.5
    };
    assert!((0..5000).any(is_heard));
    assert_eq!(said(&engine.history(), "level_ready").len(), 1);
    run(&mut engine, "unload");
    let memory = engine.memory();
    assert_eq!((memory.clips, memory.unloaded), (999 * 4, 999 * 4), "the music has yet to fade");
}

#[test]
fn the_next_levels_music_loads_once_the_last_levels_lets_go_of_the_budget() {
    let text = "engine = { output = 'mono', limiter = false, clip_memory_mb = 1 }
        playlist = [{ name = 'p', level = 'one', tracks = ['a'] }, { name = 'q', level = 'two', tracks = ['b'] }]
        level = [{ name = 'one', sound = [{ name = 'a', clips = ['a.wav'], loop = true }] },
            { name = 'two', sound = [{ name = 'b', clips = ['b.wav'], loop = true }] }]";
    let [a, b] = [0.25, 0.5].map(|level| clip(vec![level; 200_000]));
    let mut engine = scene(text, &[("a.wav", &a), ("b.wav", &b)]).unwrap().offline().unwrap();
    for (command, level) in [("level one", 0.25), ("level two", 0.5), ("level one", 0.25)] {
        run(&mut engine, command);
        assert_eq!(settle(&mut engine, 3.0), level);
        assert_eq!(engine.memory().clips, 800_000);
    }
    let is_a_failure = |event: &Event| matches!(event.kind, EventKind::ClipFailed { .. } | EventKind::Refused { .. });
    assert_eq!(events(&mut engine).into_iter().filter(is_a_failure).collect::<Vec<_>>(), []);
}

#[test]
fn the_budget_holds_while_the_last_levels_sounds_fade_out() {
    let text = "engine = { output = 'mono', limiter = false, clip_memory_mb = 1 }
        level = [{ name = 'one', sound = [{ name = 'a', clips = ['a.wav'], loop = true }] },
            { name = 'two', sound = [{ name = 'b', clips = ['b.wav'], loop = true }] }]";
    let [a, b] = [0.25, 0.5].map(|level| clip(vec![level; 200_000]));
    let mut engine = scene(text, &[("a.wav", &a), ("b.wav", &b)]).unwrap().offline().unwrap();
    run(&mut engine, "level one; play a");
    hear(&mut engine, 0.1);
    run(&mut engine, "level two; play b");
    for _ in 0..20 {
        assert!(engine.memory().clips <= 1 << 20);
        hear(&mut engine, 0.002);
    }
    assert_eq!(settle(&mut engine, 0.5), 0.5);
}
