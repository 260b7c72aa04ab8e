pub mod measure;
pub mod signal;

use proptest::test_runner::{Config, RngSeed};
use tonegraph::custom::Node;
use tonegraph::{Clip, Engine, Event, EventKind, Layout, Loader, Offline, Renderer, Scene, Settings};

pub use measure::*;
pub use signal::*;

pub const RATE: usize = 48_000;

#[track_caller]
pub fn assert_near(actual: impl Into<f64>, expected: impl Into<f64>, tolerance: f64) {
    let actual = actual.into();
    let expected = expected.into();
    assert!((actual - expected).abs() <= tolerance, "{actual} is not within {tolerance} of {expected}");
}

#[track_caller]
pub fn assert_below(actual: impl Into<f64>, limit: f64) {
    let actual = actual.into();
    assert!(actual < limit, "{actual} is not below {limit}");
}

pub fn mono() -> Settings {
    stereo().output(Layout::Mono)
}

pub fn stereo() -> Settings {
    Settings::new().limiter(false)
}

pub fn offline(settings: Settings) -> Offline {
    Offline::new(settings).unwrap()
}

/// The first channel of the next `seconds`.
pub fn hear(engine: &mut Offline, seconds: f64) -> Vec<f32> {
    engine.render(seconds).unwrap().channel(0).to_vec()
}

/// An engine whose voices pass through one node, named `fx`.
pub fn with_effect(settings: Settings, node: impl Node) -> Offline {
    let mut engine = offline(settings);
    engine
        .edit(|graph| {
            graph.add("input", tonegraph::nodes::VoiceInput::new().layout(Layout::Mono))?;
            graph.add("fx", node)?;
            graph.chain(["input", "fx", "out"])
        })
        .unwrap();
    engine
}

pub fn feed(engine: &mut Offline, samples: Vec<f32>) {
    let input = engine.graph().id("input").unwrap();
    engine.play(tonegraph::Play::new(&clip(samples)).input(input)).unwrap();
}

/// What one node makes of a mono signal.
pub fn through(node: impl Node, samples: Vec<f32>, seconds: f64) -> Vec<f32> {
    let mut engine = with_effect(mono(), node);
    feed(&mut engine, samples);
    hear(&mut engine, seconds)
}

/// What one source puts out.
pub fn from_source(node: impl Node, seconds: f64) -> Vec<f32> {
    let mut engine = offline(mono());
    engine.edit(|graph| graph.add("source", node).and_then(|source| graph.connect(source, "out"))).unwrap();
    hear(&mut engine, seconds)
}

pub fn run(engine: &mut Engine, lines: &str) {
    for line in lines.split(';') {
        engine.run(&line.parse().unwrap()).unwrap_or_else(|error| panic!("{line}: {error}"));
    }
}

pub fn events(engine: &mut Engine) -> Vec<Event> {
    std::iter::from_fn(|| engine.poll_event()).collect()
}

/// Without those about the engine and its pool.
pub fn voice_events(engine: &mut Engine) -> Vec<Event> {
    let is_wanted = |event: &Event| !matches!(event.kind, EventKind::EngineReady | EventKind::PoolExhausted { .. });
    events(engine).into_iter().filter(is_wanted).collect()
}

pub fn wav_bytes(clip: &Clip) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("clip.wav");
    if clip.is_16_bit() {
        save_without_dither(&path, clip);
    } else {
        tonegraph::save_clip(&path, clip, tonegraph::WavFormat::Float).unwrap();
    }
    std::fs::read(path).unwrap()
}

fn save_without_dither(path: &std::path::Path, clip: &Clip) {
    let channels = clip.layout().channels();
    let spec = hound::WavSpec {
        channels: channels as u16,
        sample_rate: clip.sample_rate(),
        bits_per_sample: 16,
        sample_format: hound::SampleFormat::Int,
    };
    let mut writer = hound::WavWriter::create(path, spec).unwrap();
    for index in 0..clip.frames() * channels {
        writer.write_sample((clip.channel(index % channels)[index / channels] * 32_768.0) as i16).unwrap();
    }
    writer.finalize().unwrap();
}

/// A clip of floats, or of the nearest 16-bit samples.
pub fn clip_with(sample_rate: u32, channels: Vec<Vec<f32>>, is_16_bit: bool) -> Clip {
    let round = |samples: &Vec<f32>| samples.iter().map(|sample| (sample * 32_768.0).round() as i16).collect();
    match is_16_bit {
        true => Clip::from_i16(sample_rate, channels.iter().map(round).collect()).unwrap(),
        false => Clip::new(sample_rate, channels).unwrap(),
    }
}

/// Loads `text` as `scene.toml`, beside these clips.
pub fn scene(text: &str, clips: &[(&str, &Clip)]) -> Result<Scene, tonegraph::Error> {
    scene_beside(Loader::new(), text, clips)
}

/// The same beside a loader's own files.
pub fn scene_beside(loader: Loader, text: &str, clips: &[(&str, &Clip)]) -> Result<Scene, tonegraph::Error> {
    let loader = clips.iter().fold(loader, |loader, (name, clip)| loader.embed(name, wav_bytes(clip)));
    loader.embed("scene.toml", text).load("scene.toml")
}

/// All that `tonegraph check` would warn of.
pub fn warnings(loader: &Loader, path: impl AsRef<std::path::Path>) -> Vec<String> {
    let report = loader.check(path);
    let of_scenes = report.scenes.into_iter().flat_map(|(_, outcome)| outcome.unwrap().warnings);
    of_scenes.chain(report.unused_clips).map(with_slashes).collect()
}

/// A message whose paths are as they would be on Linux.
pub fn with_slashes(message: impl ToString) -> String {
    message.to_string().replace(std::path::MAIN_SEPARATOR, "/")
}

pub fn with_loop_points(mut wav: Vec<u8>, first: u32, last: u32) -> Vec<u8> {
    wav.extend(b"smpl");
    wav.extend([60, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, first, last, 0, 0].into_iter().flat_map(u32::to_le_bytes));
    let size = wav.len() as u32 - 8;
    wav[4..8].copy_from_slice(&size.to_le_bytes());
    wav
}

/// Renders, and returns how often that allocated or freed.
pub fn render_counting(renderer: &mut Renderer, output: &mut [f32]) -> u32 {
    assert_no_alloc::reset_violation_count();
    assert_no_alloc::assert_no_alloc(|| renderer.render(output));
    assert_no_alloc::violation_count()
}

/// The same cases in every run. `PROPTEST_CASES` asks for more.
pub fn seeded(cases: u32) -> Config {
    let cases = std::env::var("PROPTEST_CASES").map_or(cases, |cases| cases.parse().unwrap());
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
