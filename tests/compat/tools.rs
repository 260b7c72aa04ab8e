//! Scenes, files, captures, tests, inspection and devices.

use tonegraph::device::EngineState;
use tonegraph::testing::{Expect, Suite, html_report, junit_report, picture};
use tonegraph::{
    Clip, Error, Loader, RenderOptions, Replay, Scene, Watcher, WavFormat, decode_clip, load_clip, save_clip,
};

use crate::graphs::{Scale, Scaling};
use crate::{Outcome, peak};

const SCENE: &str = "engine = { output = 'mono', limiter = false }
node = [{ name = 'a', kind = 'sine' }, { name = 'b', kind = 'scale', gain_db = 0, clip = 'half.wav' }]
edge = [{ from = 'a', to = 'b' }, { from = 'b', to = 'bus/sfx' }]
scene = { duration_s = 0.5 }";

#[test]
fn a_scene_with_a_node_of_ones_own_is_rendered_replayed_and_tested() -> Outcome {
    let folder = tempfile::tempdir()?;
    let path = |name: &str| folder.path().join(name);
    std::fs::write(path("a.toml"), SCENE)?;
    save_clip(path("half.wav"), &Clip::new(8000, vec![vec![0.5]])?, WavFormat::Int24)?;
    assert!(matches!(Scene::load(path("a.toml")), Err(Error::At { location, .. }) if location.line() == 2));
    let loader = Loader::new().register::<Scale>("scale").allow_missing_clips(true).embed("spare.toml", "");
    let scene = loader.load(path("a.toml"))?;
    assert!(
        scene.warnings().is_empty()
            && scene.duration_s() == Some(0.5)
            && tonegraph::json_schema().contains("duration_s")
    );

    let (settings, mut done) = (scene.settings().capture(path("a.capture")).bundle_clips(true), 0);
    let options = RenderOptions::new().format(WavFormat::Float).callback_frames(99).events(path("a.jsonl"));
    let options = options.stems(path("stems")).picture(path("a.png")).on_progress(|frames, _| done = frames);
    scene.clone().with_settings(settings).render_to(path("a.wav"), options)?;
    let replay = Replay::open(path("a.capture"))?.register::<Scale>("scale");
    let seconds = replay
        .voice_template("own", |voice| voice.with_effect(Scaling(1.0)))
        .render_to(path("b.wav"), WavFormat::Float)?;
    let (rendered, replayed) = (load_clip(path("a.wav"))?, decode_clip("b", std::fs::read(path("b.wav"))?)?);
    assert!((done, seconds) == (24_000, 0.5) && rendered.channel(0) == replayed.channel(0) && peak(&rendered) > 0.49);

    let mut engine = scene.clone().without_script().offline()?;
    engine.tap("b").and_then(|()| engine.tap_buses())?;
    let take = engine.record(0.5)?;
    let level = Expect::gain(440.0, -6.02).stem("sfx").between(0.1, 0.5).channel(0).tolerance_db(0.1);
    for expect in
        [level, Expect::no_clicks().level_db(-40.0), Expect::no_clipping(), Expect::audible(), Expect::peak(-6.0)]
    {
        take.check(&expect)?;
    }
    assert_eq!(take.check(&Expect::silent()).unwrap_err().channel, 0);
    take.save(path("a.take"))?;
    assert!(picture(take.mix()).starts_with(b"\x89PNG"));
    let outcomes = Suite::new().loader(loader.clone()).shard(1, 1).tolerance_db(-90.0).run(&folder)?;
    assert!(html_report(&outcomes).contains("no reference") && junit_report(&outcomes).contains("a.toml"));

    engine.register::<Scale>("other");
    engine.run(&"add c other gain_db=0 clip=half.wav".parse()?)?;
    engine.set_profiling(true);
    engine.set_suspended(false);
    engine.restart_device();
    assert!(engine.console("buses")?.contains("sfx") && engine.inspect().nodes.iter().any(|node| node.name == "c"));
    assert!(
        engine.device_status().state == EngineState::Ready && Watcher::new(loader, scene).poll(&mut engine).is_none()
    );
    Ok(engine.finish_capture()?)
}

/// These would reach for a sound card, so only their types are checked here.
#[cfg(feature = "device")]
const _: () = {
    use tonegraph::device::{DeviceInfo, Microphone, list};
    use tonegraph::sounds::PushSource;
    use tonegraph::{Engine, Renderer, Settings};

    type Fallible<T> = Result<T, Error>;
    let _: fn(Settings) -> Fallible<Engine> = Engine::live;
    let _: fn(&mut Engine, Renderer) -> Fallible<()> = Engine::open_device;
    let _: fn() -> Fallible<Vec<DeviceInfo>> = list;
    type Opened = Fallible<(Microphone, PushSource)>;
    let _: fn(Option<&str>, f32) -> Opened = Microphone::open;
};

#[test]
#[cfg(feature = "inspector")]
fn the_inspector_has_an_address() -> Outcome {
    let engine = tonegraph::Offline::new(tonegraph::Settings::new())?;
    assert!(tonegraph::inspect::Inspector::start(&engine, 0)?.url().starts_with("http://127.0.0.1:"));
    Ok(())
}
