//! Tuning a designer's values through the inspector, and saving them.

use std::path::PathBuf;

use serde_json::{Value, json};
use tempfile::TempDir;
use tonegraph::inspect::Inspector;
use tonegraph::{Loader, Offline, Scene, Watcher};

use super::inspector::request;
use crate::support::*;

/// An inspector that may save, on a scene in a folder of its own. `hum.wav` is a steady 0.25.
pub struct Bench {
    pub engine: Offline,
    pub inspector: Inspector,
    watcher: Watcher,
    folder: TempDir,
}

impl Bench {
    pub fn new(text: &str) -> Self {
        Self::of_files(&[("scene.toml", text)])
    }

    fn of_files(files: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("hum.wav"), wav_bytes(&clip(vec![0.25; 4800]))).unwrap();
        for (name, text) in files {
            std::fs::write(folder.path().join(name), text).unwrap();
        }
        let scene = Scene::load(folder.path().join("scene.toml")).unwrap();
        let engine = scene.offline().unwrap();
        let inspector = Inspector::start(&engine, 0).unwrap();
        inspector.allow_saving(true);
        Self { engine, inspector, watcher: Watcher::new(Loader::new(), scene), folder }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// Returns whether the engine has taken it.
    pub fn edit(&mut self, text: &str) -> bool {
        std::fs::write(self.path("scene.toml"), text).unwrap();
        (0..3).find_map(|_| self.watcher.poll(&mut self.engine)).unwrap().is_ok()
    }

    fn post(&self, path: &str, body: Value) -> Result<String, String> {
        let (status, answer) = request("POST", &format!("{}{path}", self.inspector.url()), "", &body.to_string());
        if status == 200 { Ok(answer) } else { Err(answer) }
    }

    fn ask(&self, path: &str, body: Value) -> Value {
        serde_json::from_str(&self.post(path, body).unwrap()).unwrap()
    }

    /// `knob` is a table's kind and name, and then a title, such as `bus sfx send to echo gain_db`.
    fn tune(&self, knob: &str, value: impl Into<Value>) -> Result<String, String> {
        let [kind, name, title] = knob.splitn(3, ' ').collect::<Vec<_>>().try_into().unwrap();
        let table = json!({ "kind": kind, "name": name });
        let offered = self.ask("knobs", table.clone());
        let found = offered.as_array().unwrap().iter().find(|knob| knob["title"] == title).cloned();
        let mut knob = found.unwrap_or(json!({ "table": table, "key": title }));
        knob["value"] = value.into();
        self.post("tune", knob)
    }

    fn tuning(&self) -> Value {
        self.ask("state", Value::Null)["tuning"].take()
    }

    fn save(&self) -> Result<String, String> {
        self.post("save", Value::Null)
    }

    pub fn level_db(&mut self) -> f64 {
        db(hear(&mut self.engine, 0.2)[9000] / 0.25)
    }
}

pub const HUM: &str = "engine = { output = 'mono' }\nsound = [{ name = 'hum', clips = ['hum.wav'], loop = true }]\n";

const MIXER: &str = "# The mix.
[[bus]]
name = 'sfx'    # effects
gain_db = -3    # not too loud
sends = [{ to = 'echo', gain_db = -12 }]
effects = [{ kind = 'lowpass', cutoff_hz = 8000 }]

[[bus]]
name = 'echo'

[[duck]]
name = 'speech'
trigger = 'dialogue'
target = 'music'
";

#[test]
fn each_value_is_saved_into_its_own_file_which_keeps_its_comments_and_line_ends() {
    let as_saved: [fn(&str) -> String; 3] = [
        str::to_owned,
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")),
        |text| text.replace("mix.\n", "mix.\r\n"),
    ];
    for saved in as_saved {
        let main = format!("include = ['mixer.toml']\n{HUM}");
        let bench = Bench::of_files(&[("scene.toml", &saved(&main)), ("mixer.toml", &saved(MIXER))]);
        bench.tune("bus sfx gain_db", -4.5).unwrap();
        bench.tune("bus sfx send to echo gain_db", "-inf").unwrap();
        bench.tune("bus sfx lowpass cutoff_hz", 500).unwrap();
        bench.tune("duck speech gain_db", -9).unwrap();
        bench.tune("sound hum pitch", 1.1).unwrap();
        bench.save().unwrap();

        let mixer = MIXER.replace("-3", "-4.5").replace("-12", "-inf").replace("8000", "500") + "gain_db = -9\n";
        assert_eq!(bench.read("mixer.toml"), saved(&mixer));
        assert_eq!(bench.read("scene.toml"), saved(&main.replace("true }", "true, pitch = 1.1 }")));
        Scene::load(bench.path("scene.toml")).unwrap();
    }
}

#[test]
fn a_tuned_value_is_heard_outlasts_a_reload_and_is_undone() {
    let mut bench = Bench::new(HUM);
    bench.engine.play("hum").unwrap();
    bench.tune("sound hum gain_db", -2).unwrap();
    bench.tune("bus sfx gain_db", -6).unwrap();
    assert_near(bench.level_db(), -8.0, 0.01);

    assert!(bench.edit(&format!("{HUM}bus = [{{ name = 'master', gain_db = -1 }}]")));
    bench.post("state", Value::Null).unwrap();
    assert_near(bench.level_db(), -9.0, 0.01);
    bench.post("undo", Value::Null).unwrap();
    assert_near(bench.level_db(), -3.0, 0.01);
}

#[test]
fn saving_is_refused_unless_it_is_allowed_and_the_file_is_as_it_was_read() {
    let bench = Bench::new(HUM);
    bench.tune("bus sfx gain_db", -6).unwrap();
    let of_a_game = Inspector::start(&bench.engine, 0).unwrap();
    assert_eq!(request("POST", &format!("{}save", of_a_game.url()), "", "").0, 400);
    assert_eq!(bench.read("scene.toml"), HUM);

    let edited = format!("{HUM}# Mine.\n");
    std::fs::write(bench.path("scene.toml"), &edited).unwrap();
    assert!(bench.save().unwrap_err().contains("has changed since it was read"));
    assert_eq!(bench.read("scene.toml"), edited);
}

#[test]
fn only_what_is_offered_can_be_tuned_and_what_a_game_sets_is_not_saved() {
    let mut bench = Bench::new(HUM);
    assert!(bench.tune("sound hum clips", 1).is_err());
    assert!(bench.tune("sound hum gain_db", json!(["other.wav"])).is_err());
    assert!(bench.tune("sound hum pitch", -1).is_err());
    run(&mut bench.engine, "gain ui gain_db=-20");
    bench.save().unwrap();
    assert_eq!(bench.read("scene.toml"), HUM);
}

const LEVEL: &str = "duck = [{ name = 'speech', trigger = 'ui', target = 'music', gain_db = -6 }]
[[level]]
name = 'cave'
duck = [{ name = 'speech', trigger = 'ui', target = 'sfx', gain_db = -3 }]
[[level.sound]]
name = 'hum'
clips = ['hum.wav']
gain_db = -2
";

#[test]
fn a_levels_own_sound_and_rule_are_never_taken_for_the_global_ones() {
    let text = format!("{HUM}{LEVEL}");
    let mut bench = Bench::new(&text);
    run(&mut bench.engine, "level cave");
    bench.tune("sound hum gain_db", -4).unwrap();
    bench.tune("duck speech gain_db", -12).unwrap();
    run(&mut bench.engine, "play hum bus=ui gain_db=-100 loop=true; play hum loop=true");
    hear(&mut bench.engine, 1.0);
    assert_near(bench.level_db(), -16.0, 0.01);

    run(&mut bench.engine, "unload");
    assert!(bench.edit(&format!("{text}# More.\n")));
    bench.save().unwrap();
    assert_eq!(bench.read("scene.toml"), text.replace("-2", "-4").replace("-3", "-12") + "# More.\n");
}

#[test]
fn a_tuned_value_stays_with_its_effect_or_send_when_another_is_put_ahead() {
    let text = format!("{HUM}{MIXER}");
    let mut bench = Bench::new(&text);
    bench.tune("bus sfx lowpass mix", 0.5).unwrap();
    bench.tune("bus sfx send to echo gain_db", -20).unwrap();
    let text = text
        .replace("sends = [", "sends = [{ to = 'ui' }, ")
        .replace("effects = [", "effects = [{ kind = 'highpass' }, ");
    assert!(bench.edit(&text));
    bench.save().unwrap();
    assert_eq!(bench.read("scene.toml"), text.replace("8000", "8000, mix = 0.5").replace("-12", "-20"));
}

#[test]
fn an_edit_of_a_tuned_value_wins_and_is_named_and_not_undone() {
    let mut bench = Bench::new(&format!("{HUM}{MIXER}"));
    bench.tune("bus sfx gain_db", -5).unwrap();
    assert!(bench.edit(&format!("{HUM}{}", MIXER.replace("-3", "-1"))));
    let tuning = bench.tuning();
    assert_eq!(tuning["dropped"], json!(["bus `sfx`, gain_db = -5"]));
    assert_eq!([&tuning["changes"], &tuning["can_undo"]], [&json!([]), &json!(false)]);
}

#[test]
fn what_the_console_sets_is_shown_beside_a_change_and_is_not_saved_by_an_undo() {
    let mut bench = Bench::new(HUM);
    run(&mut bench.engine, "play hum; gain sfx gain_db=-30");
    bench.tune("bus sfx gain_db", -29).unwrap();
    run(&mut bench.engine, "gain sfx gain_db=-15");
    assert_eq!(bench.tuning()["changes"][0]["overridden_by"], -15.0);
    bench.post("undo", Value::Null).unwrap();
    assert_near(bench.level_db(), -30.0, 0.01);
    assert_eq!(bench.tuning()["changes"], json!([]));
}

#[test]
fn a_solo_lasts_through_tuning_and_reloading() {
    let mut bench = Bench::new(&format!("{HUM}{MIXER}"));
    run(&mut bench.engine, "play hum bus=ui; solo sfx");
    bench.tune("bus sfx lowpass cutoff_hz", 500).unwrap();
    bench.save().unwrap();
    assert!(bench.edit(&bench.read("scene.toml").replace("too loud", "loud")));
    assert_below(bench.level_db(), -100.0);
}

#[test]
fn the_parts_of_a_sound_are_tuned_and_saved_as_they_were_written() {
    let text = "bus = [{ name = 'sfx', gain_db = { scale_db = -4 } }]
[[sound]]
name = 'gun'
random_pitch = [0.9, 1.1] # a little
effects = [{ kind = 'lowpass' }]
[[sound.layer]]
clips = ['hum.wav']
gain_db = -3
[[sound.layer]]
[sound.layer.source]
kind = 'sine'
frequency_hz = 300
";
    let bench = Bench::new(text);
    bench.tune("bus sfx gain_db", -5).unwrap();
    bench.tune("sound gun random_pitch", json!([0.8, 1.1])).unwrap();
    bench.tune("sound gun lowpass cutoff_hz", 700).unwrap();
    bench.tune("sound gun layer hum.wav gain_db", -7).unwrap();
    bench.tune("sound gun layer source sine frequency_hz", 440).unwrap();
    bench.save().unwrap();
    let changes =
        [("-4", "-5"), ("0.9", "0.8"), ("'lowpass'", "'lowpass', cutoff_hz = 700"), ("-3", "-7"), ("300", "440")];
    assert_eq!(
        bench.read("scene.toml"),
        changes.iter().fold(text.to_owned(), |text, (old, new)| text.replace(old, new))
    );
}

#[test]
fn the_reload_after_a_save_keeps_the_undo_and_any_later_change() {
    let mut bench = Bench::new(&format!("{HUM}{MIXER}"));
    bench.tune("bus sfx gain_db", -5).unwrap();
    bench.save().unwrap();
    bench.tune("bus sfx gain_db", -7).unwrap();
    assert!(bench.edit(&bench.read("scene.toml")));
    let tuning = bench.tuning();
    assert_eq!([&tuning["changes"][0]["value"], &tuning["can_undo"]], [&json!(-7), &json!(true)]);
}

#[test]
fn a_value_never_passes_to_a_namesake_that_has_taken_its_parts_place() {
    let scene = |first: &str, second: &str| format!("bus = [{{ name = 'sfx', effects = [{first}, {second}] }}]");
    let [low, high] = ["{ kind = 'lowpass', cutoff_hz = 100 }", "{ kind = 'lowpass', cutoff_hz = 900 }"];
    let mut bench = Bench::new(&scene(low, high));
    bench.tune("bus sfx lowpass 1 q", 2).unwrap();
    assert!(bench.edit(&(scene(low, high) + "\n")));
    assert_eq!(bench.tuning()["changes"][0]["value"], 2);
    assert!(bench.edit(&scene(high, low)));
    let tuning = bench.tuning();
    assert_eq!([&tuning["changes"], &tuning["dropped"]], [&json!([]), &json!(["bus `sfx`, lowpass 1 q = 2"])]);
}

#[test]
fn keys_that_depend_on_each_other_are_heard_as_they_will_be_read() {
    let mut bench = Bench::new(HUM);
    let reach_m = |bench: &Bench| {
        let knobs = bench.ask("knobs", json!({ "kind": "sound", "name": "hum" }));
        knobs.as_array().unwrap().iter().find(|knob| knob["key"] == "max_distance_m").unwrap()["value"].as_f64()
    };
    bench.tune("sound hum max_distance_m", 200).unwrap();
    bench.post("undo", Value::Null).unwrap();
    bench.tune("sound hum min_distance_m", 50).unwrap();
    assert_eq!(reach_m(&bench), Some(500.0));

    bench.save().unwrap();
    bench.tune("sound hum min_distance_m", 2).unwrap();
    bench.tune("sound hum max_distance_m", 10).unwrap();
    assert!(bench.edit(&bench.read("scene.toml")));
    assert_eq!(reach_m(&bench), Some(10.0));
}

#[test]
fn an_unsolo_lasts_through_a_reload_of_a_bus_that_its_file_solos() {
    let soloed = format!("{HUM}bus = [{{ name = 'ui', solo = true }}]\n");
    let mut bench = Bench::new(HUM);
    run(&mut bench.engine, "play hum; solo ui");
    assert!(bench.edit(&soloed));
    run(&mut bench.engine, "unsolo ui");
    assert!(bench.edit(&format!("{soloed}# More.")));
    assert_near(bench.level_db(), 0.0, 0.01);
}

#[test]
fn a_change_is_still_saved_after_the_game_has_loaded_another_scene() {
    let mut bench = Bench::new(HUM);
    bench.tune("sound hum gain_db", -2).unwrap();
    bench.engine.load(&scene("bus = [{ name = 'cave' }]", &[]).unwrap()).unwrap();
    bench.save().unwrap();
    assert_eq!(bench.read("scene.toml"), HUM.replace("true }", "true, gain_db = -2 }"));
}
