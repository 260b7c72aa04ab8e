//! An app whose assets are in a folder of its own.

use std::f32::consts::{FRAC_1_SQRT_2, TAU};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use bevy_app::TaskPoolPlugin;
pub use bevy_app::prelude::*;
pub use bevy_asset::prelude::*;
pub use bevy_ecs::prelude::*;
use bevy_state::app::StatesPlugin;
use bevy_time::TimePlugin;
use bevy_tonegraph::Output;
pub use bevy_tonegraph::prelude::*;
use bevy_tonegraph::tonegraph::{Clip, Settings, WavFormat, save_clip};
pub use bevy_transform::prelude::*;
use tempfile::TempDir;

/// A tone of 0.1 in the middle of two speakers.
pub const CENTRED: f32 = 0.1 * FRAC_1_SQRT_2;

pub const SOUNDS: &str = r#"
[[sound]]
name = "beep"
clips = ["beep.wav"]

[[sound]]
name = "hum"
clips = ["beep.wav"]
loop = true
"#;

#[derive(Default, Resource)]
pub struct Log {
    pub events: Vec<AudioEvent>,
    pub errors: Vec<AudioError>,
}

fn keep_log(mut log: ResMut<Log>, mut events: MessageReader<AudioEvent>, mut errors: MessageReader<AudioError>) {
    log.events.extend(events.read().cloned());
    log.errors.extend(errors.read().cloned());
}

pub struct Game {
    pub app: App,
    folder: TempDir,
}

impl Game {
    /// An offline one, with a second of 1 kHz in `beep.wav`.
    pub fn new() -> Self {
        Self::with(Output::Offline, false)
    }

    pub fn with(output: Output, watches: bool) -> Self {
        let folder = tempfile::tempdir().unwrap();
        write_tone(folder.path().join("beep.wav"), 1000.0);
        std::fs::write(folder.path().join("sounds.toml"), SOUNDS).unwrap();
        let file_path = folder.path().to_str().unwrap().into();
        let assets = AssetPlugin { file_path, watch_for_changes_override: Some(watches), ..Default::default() };
        let plugin = TonegraphPlugin { settings: Settings::new().limiter(false), output, ..Default::default() };
        let mut app = App::new();
        app.add_plugins((TaskPoolPlugin::default(), TimePlugin, TransformPlugin, assets, StatesPlugin, plugin));
        app.init_resource::<Log>().add_systems(Last, keep_log);
        Self { app, folder }
    }

    /// One that has loaded `beep` and `hum`.
    pub fn with_sounds() -> Self {
        let mut game = Self::new();
        game.load("sounds.toml");
        game
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), text).unwrap();
    }

    pub fn asset<A: Asset>(&self, path: &'static str) -> Handle<A> {
        self.app.world().resource::<AssetServer>().load(path)
    }

    pub fn spawn(&mut self, bundle: impl Bundle) -> Entity {
        self.app.world_mut().spawn(bundle).id()
    }

    pub fn entity(&mut self, entity: Entity) -> EntityWorldMut<'_> {
        self.app.world_mut().entity_mut(entity)
    }

    pub fn audio(&mut self) -> Mut<'_, Audio> {
        self.app.world_mut().resource_mut()
    }

    pub fn log(&self) -> &Log {
        self.app.world().resource()
    }

    pub fn errors(&self) -> Vec<String> {
        self.log().errors.iter().map(|error| error.error.to_string()).collect()
    }

    pub fn load(&mut self, path: &'static str) -> Entity {
        let project = self.spawn(LoadProject(self.asset(path)));
        self.until(|game| game.entity(project).contains::<ProjectReady>() || !game.log().errors.is_empty());
        assert_eq!(self.errors(), [""; 0]);
        project
    }

    pub fn until(&mut self, mut is_so: impl FnMut(&mut Self) -> bool) {
        let start = Instant::now();
        while !is_so(self) {
            assert!(start.elapsed() < Duration::from_secs(60), "gave up, with the errors {:?}", self.errors());
            std::thread::sleep(Duration::from_millis(1));
            self.app.update();
        }
    }

    /// Runs a frame, and renders what follows it.
    pub fn frame(&mut self, seconds: f64) -> Clip {
        self.app.update();
        self.audio().offline().unwrap().render(seconds).unwrap()
    }

    /// A tenth of a second, once the next frame's changes have settled.
    pub fn settled(&mut self) -> Clip {
        self.frame(0.3);
        self.frame(0.1)
    }

    pub fn peaks(&mut self) -> [f32; 2] {
        let clip = self.settled();
        [0, 1].map(|channel| peak(clip.channel(channel)))
    }

    pub fn level(&mut self) -> f32 {
        self.peaks()[0]
    }

    /// It is good to 5 Hz.
    pub fn hertz(&mut self) -> f32 {
        let clip = self.settled();
        5.0 * clip.channel(0).windows(2).filter(|pair| (pair[0] < 0.0) != (pair[1] < 0.0)).count() as f32
    }
}

pub fn peak(samples: &[f32]) -> f32 {
    samples.iter().fold(0.0, |peak, sample| sample.abs().max(peak))
}

pub fn write_tone(path: PathBuf, hertz: f32) {
    let samples =
        (0..48_000).map(|frame| 0.1 * bevy_math::ops::sin(TAU * (frame as f32 * hertz / 48_000.0).fract())).collect();
    save_clip(path, &Clip::new(48_000, vec![samples]).unwrap(), WavFormat::Float).unwrap();
}

#[track_caller]
pub fn assert_near(actual: f32, expected: f32) {
    assert!((actual - expected).abs() <= 0.015 * expected.abs(), "{actual} is not {expected}");
}
