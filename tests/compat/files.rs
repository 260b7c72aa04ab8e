//! Each stored format opens whole.

use tonegraph::mixer::{Chain, Change, Mixer};
use tonegraph::testing::{Suite, Take};
use tonegraph::{Clip, Command, Engine, GraphSpec, Loader, Offline, Replay, Settings};

use crate::{Outcome, peak, stored};

fn json<T: serde::de::DeserializeOwned>(name: &str) -> T {
    serde_json::from_slice(&std::fs::read(stored(name)).unwrap()).unwrap()
}

/// A later release may give other bits, but not another sound.
const TOLERANCE_DB: f32 = -40.0;

#[test]
fn the_scene_meets_its_expectations_and_sounds_like_its_reference() -> Outcome {
    let folder = tempfile::tempdir()?;
    std::fs::copy(stored("hum.wav"), folder.path().join("hum.wav"))?;
    let scene = std::fs::read_to_string(stored("scene.toml"))?;
    std::fs::write(folder.path().join("scene.toml"), scene.lines().map(with_tween_at_block_start).collect::<String>())?;
    assert_eq!(Suite::new().accept(true).run(&folder)?[0].failures, [""; 0]);
    let reference = Take::load(stored("scene.reference"))?;
    assert!(peak(reference.stem("dialogue").unwrap()) > 0.1);
    let take = Take::load(folder.path().join("scene.reference"))?;

    // The first release put the motor's delayed, pitched layer in the wrong place when it was sought, at 0.3 s.
    let seek_frame = 2400;
    assert!(difference_db(take.mix(), reference.mix(), seek_frame) < TOLERANCE_DB);
    for stem in ["ambient", "dialogue", "guns", "hall", "master", "music", "sfx", "ui"] {
        let (new, old) = (take.stem(stem).unwrap(), reference.stem(stem).unwrap());
        let has_the_motor = ["ambient", "master"].contains(&stem);
        let frames = if has_the_motor { seek_frame } else { old.frames() };
        assert!(difference_db(new, old, frames) < TOLERANCE_DB, "{stem}");
    }
    Ok(())
}

/// The first release began a script's tween at the start of its block, and not on its own frame.
fn with_tween_at_block_start(line: &str) -> String {
    const BLOCK_S: f64 = 128.0 / 8000.0;
    let tweens = ["param", "set", "volume", "gain", "snapshot", "level", "profile", "mute", "solo", "loading", "stop"];
    match line.split_once(' ').map(|(time, command)| (time.parse::<f64>(), command)) {
        Some((Ok(time), command)) if tweens.iter().any(|verb| command.starts_with(verb)) => {
            format!("{} {command}\n", (time / BLOCK_S + 1e-9).floor() * BLOCK_S)
        }
        _ => format!("{line}\n"),
    }
}

#[test]
fn the_references_graph_is_still_the_scenes() -> Outcome {
    let failures = &Suite::new().run(stored("scene.toml"))?[0].failures;
    assert!(failures.iter().all(|failure| failure.starts_with("the sound differs")), "{failures:?}");
    Ok(())
}

/// The largest difference in the first `frames`.
fn difference_db(a: &Clip, b: &Clip, frames: usize) -> f32 {
    assert_eq!((a.layout(), a.frames()), (b.layout(), b.frames()));
    let pairs =
        (0..a.layout().channels()).flat_map(|channel| a.channel(channel)[..frames].iter().zip(b.channel(channel)));
    tonegraph::custom::amplitude_to_db(pairs.map(|(a, b)| (a - b).abs()).fold(0.0, f32::max))
}

#[test]
fn the_capture_replays() -> Outcome {
    let replay = Replay::open(stored("run.capture"))?;
    assert_eq!(replay.release(), "0.1.0");
    Ok(Take::from(replay.render()?).compare(&Take::load(stored("scene.reference"))?, Some(TOLERANCE_DB))?)
}

#[test]
fn the_preferences_keep_every_choice() -> Outcome {
    let folder = tempfile::tempdir()?;
    std::fs::copy(stored("preferences.toml"), folder.path().join("player.toml"))?;
    let read = Engine::pulled(Settings::new().preferences(folder.path().join("player.toml")))?.0.preferences();
    assert_eq!((read.mute, read.mono, read.hrtf, read.chain), (false, true, false, Some(Chain::Ldr)));
    assert_eq!((read.host.as_deref(), read.device.as_deref()), (Some("alsa"), Some("alsa:default")));
    assert_eq!((read.volume_db("music"), read.volume_db("gone")), (-10.0, f32::NEG_INFINITY));
    assert!(read.is_muted("gone") && !read.is_muted("music"));
    Ok(())
}

#[test]
fn a_graph_and_a_mixer_come_back() -> Outcome {
    let mut engine = Offline::new(Settings::new().limiter(false))?;
    engine.set_graph(&Loader::new().build_graph(&json::<GraphSpec>("graph.json"))?)?;
    assert!((peak(&engine.render(0.1)?) - 0.354).abs() < 0.01, "a sine at -6 dB, on two speakers");
    let mut mixer: Mixer = json("mixer.json");
    mixer.apply(json::<Change>("change.json"))?;
    engine.set_mixer(mixer)?;
    assert_eq!(engine.mixer().bus("guns")?.parent_name(), Some("sfx"));
    assert_eq!(engine.layers("guns")?[0].gain_db.0, -9.0);
    Ok(())
}

#[test]
fn a_graph_that_was_saved_with_another_output_chain_is_heard_once() -> Outcome {
    let spec = r#"{
        "version": 1,
        "output": "out/limiter",
        "node": [{ "name": "hum", "kind": "sine", "gain_db": -20 }, { "name": "out/limiter", "kind": "limiter" }],
        "edge": [{ "from": "hum", "to": "out" }, { "from": "out", "to": "out/limiter" }]
    }"#;
    let mut engine = Offline::new(Settings::new().output(tonegraph::Layout::Mono))?;
    engine.set_graph(&Loader::new().build_graph(&serde_json::from_str(spec)?)?)?;
    assert!((peak(&engine.render(0.1)?) - 0.1).abs() < 0.001);
    Ok(())
}

#[test]
fn a_sub_graph_keeps_a_name_that_a_later_kind_has() -> Outcome {
    for name in ["chorus", "invert", "hdr_window", "loudest_voice"] {
        let text = format!(
            "engine.output = 'mono'
            subgraph = [{{ name = '{name}', node = [{{ name = 'a', kind = 'sine', gain_db = -20 }}], edge = [{{ from = 'a', to = 'out' }}] }}]
            node = [{{ name = 'own', kind = '{name}' }}]
            edge = [{{ from = 'own', to = 'out' }}]"
);
        let mut engine = Loader::new().embed("scene.toml", text).load("scene.toml")?.offline()?;
        assert!((peak(&engine.render(0.1)?) - 0.1).abs() < 0.001, "{name}");
    }
    Ok(())
}

#[test]
fn the_scripts_commands_come_back() -> Outcome {
    let (scene, commands) = (std::fs::read_to_string(stored("scene.toml"))?, json::<Vec<Command>>("commands.json"));
    let lines = scene.lines().filter(|line| line.starts_with('0')).map(|line| line.split_once(' ').unwrap().1.parse());
    assert_eq!(commands, lines.collect::<Result<Vec<_>, _>>()?);
    Ok(())
}
