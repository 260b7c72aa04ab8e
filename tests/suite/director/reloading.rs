//! A loop that is playing follows an edit, and keeps all that it was played with.

use std::time::{Duration, SystemTime};

use tempfile::TempDir;
use tonegraph::custom::{Block, Param, Ramp, VoiceEffect};
use tonegraph::{Loader, Play, Scene, Tween, Watcher};

use super::*;

struct Editing {
    engine: Offline,
    watcher: Watcher,
    folder: TempDir,
    saves: u64,
}

fn text(keys: &str) -> String {
    format!(
        "engine = {{ output = 'mono', limiter = false }}\n[[sound]]\nname = 'hum'\nclips = ['hum.wav']\nloop = true\n{keys}"
    )
}

impl Editing {
    fn new(keys: &str, samples: Vec<f32>) -> Self {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("hum.wav"), wav_bytes(&clip(samples))).unwrap();
        std::fs::write(folder.path().join("scene.toml"), text(keys)).unwrap();
        let scene = Scene::load(folder.path().join("scene.toml")).unwrap();
        Self { engine: scene.offline().unwrap(), watcher: Watcher::new(Loader::new(), scene), folder, saves: 0 }
    }

    fn save(&mut self, name: &str, bytes: &[u8]) {
        let path = self.folder.path().join(name);
        std::fs::write(&path, bytes).unwrap();
        self.saves += 1;
        let file = std::fs::File::options().write(true).open(path).unwrap();
        file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(self.saves)).unwrap();
        (0..3).find_map(|_| self.watcher.poll(&mut self.engine)).unwrap().unwrap();
    }

    fn save_clip(&mut self, samples: Vec<f32>) {
        self.save("hum.wav", &wav_bytes(&clip(samples)));
    }
}

#[derive(Clone)]
struct Scale;

impl VoiceEffect for Scale {
    fn kind(&self) -> &str {
        "scale"
    }

    fn params(&self) -> Vec<Param> {
        vec![Param::new("factor", 1.0, 0.0..=1.0)]
    }

    fn reset(&mut self) {}

    fn process(&mut self, samples: &mut Block, params: &[Ramp]) {
        for sample in samples.iter_mut() {
            *sample *= params[0].end;
        }
    }
}

#[test]
fn a_reloaded_loop_keeps_its_template() {
    let mut editing = Editing::new("", vec![0.25; 480]);
    editing.engine.add_voice_template("scaled", |voice| voice.with_effect(Scale)).unwrap();
    let voice = editing.engine.play(Play::new("hum").template("scaled")).unwrap();
    editing.engine.set_voice(voice, "factor", 0.5, Tween::default()).unwrap();
    assert_eq!(settle(&mut editing.engine, 0.1), 0.125);
    editing.save_clip(vec![0.75; 960]);
    assert_eq!(settle(&mut editing.engine, 0.1), 0.375);
}

#[test]
fn a_reloaded_loop_keeps_its_place_in_its_limit() {
    let mut editing = Editing::new("max_instances = 1\nstealing = 'refuse'", vec![0.25; 480]);
    editing.engine.play("hum").unwrap();
    hear(&mut editing.engine, 0.1);
    editing.save_clip(vec![0.5; 960]);
    hear(&mut editing.engine, 0.1);
    editing.engine.play("hum").unwrap();
    assert_eq!(settle(&mut editing.engine, 0.1), 0.5);
    assert_eq!(ends(&mut editing.engine), [End::Refused(RefuseReason::Concurrency)]);
}

#[test]
fn a_reloaded_loop_keeps_its_position() {
    let mut editing = Editing::new("", noise(48_000, 1));
    editing.engine.play("hum").unwrap();
    hear(&mut editing.engine, 0.4);
    let new = noise(48_000, 2);
    editing.save_clip(new.clone());
    assert_eq!(span(&hear(&mut editing.engine, 0.4), 0.1, 0.4), span(&new, 0.5, 0.8));
}

#[test]
fn a_loop_follows_a_change_of_its_bus() {
    let mut editing = Editing::new("bus = 'sfx'", vec![0.25; 480]);
    run(&mut editing.engine, "mute ambient; play hum");
    assert_eq!(settle(&mut editing.engine, 0.1), 0.25);
    editing.save("scene.toml", text("bus = 'ambient'").as_bytes());
    assert_eq!(settle(&mut editing.engine, 0.1), 0.0);
}

#[test]
fn a_playing_source_follows_its_edited_sub_graph_and_keeps_what_was_set() {
    let keys = |hz: u32| {
        format!(
            "[[sound]]\nname = 'a'\nsource = {{ kind = 'drone' }}\n[[subgraph]]\nname = 'drone'\n\
            expose = {{ level = 'wave:gain_db' }}\nnode = [{{ name = 'wave', kind = 'sine', frequency_hz = {hz} }}]\n\
            edge = [{{ from = 'wave', to = 'out' }}]"
        )
    };
    let mut editing = Editing::new(&keys(130), vec![0.0; 9]);
    run(&mut editing.engine, "play a as=v;set v level=-12");
    let mut out = hear(&mut editing.engine, 0.4);
    editing.save("scene.toml", text(&keys(200)).as_bytes());
    out.extend(hear(&mut editing.engine, 0.4));
    assert_near(level_db(span(&out, 0.6, 0.8), 200.0), -12.0, 0.01);
    assert_below(sharpest_bend(&out), 0.001);
}

#[test]
fn a_loop_follows_an_edit_of_a_sound_within_it() {
    let outer = "[[sound]]\nname = 'outer'\nsounds = ['hum']";
    let mut editing = Editing::new(outer, vec![1.0; 100]);
    run(&mut editing.engine, "play outer");
    assert_eq!(settle(&mut editing.engine, 0.1), 1.0);
    editing.save("scene.toml", text(&format!("gain_db = -20\n{outer}")).as_bytes());
    assert_near(settle(&mut editing.engine, 0.3), 0.1, 1e-5);
}

#[test]
fn a_scattered_sounds_later_calls_follow_an_edit() {
    let bird = |keys: &str| format!("[[sound]]\nname = 'bird'\nclips = ['hum.wav']\n{keys}");
    let mut editing = Editing::new(&bird("scatter = { every_s = [0.1, 0.1] }"), vec![1.0; 100]);
    run(&mut editing.engine, "play bird");
    hear(&mut editing.engine, 0.128);
    editing.save("scene.toml", text(&bird("scatter = { every_s = [0.05, 0.05] }")).as_bytes());
    let heard = runs(&hear(&mut editing.engine, 0.1));
    assert_eq!(heard[..4], [(0.0, 7200 - 6144), (1.0, 100), (0.0, 2300), (1.0, 100)]);
}
