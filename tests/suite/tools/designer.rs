//! Reloading, the starter project, the schema and the warnings of `check`.

use std::path::Path;
use std::time::{Duration, SystemTime};

use tonegraph::testing::{Expect, Suite};
use tonegraph::{Loader, Scene, Watcher};

use crate::support::*;

#[test]
fn edits_reload_without_a_click_and_a_broken_one_changes_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let mut saves = 0;
    let mut save = |name: &str, bytes: &[u8]| {
        std::fs::write(folder.path().join(name), bytes).unwrap();
        saves += 1;
        let file = std::fs::File::options().write(true).open(folder.path().join(name)).unwrap();
        file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(saves)).unwrap();
    };
    let text = |gain_db: &str| {
        format!(
            "engine = {{ output = 'mono' }}\nscene = {{ script = '0 play a' }}\nsound = [{{ name = 'a', clips = ['a.wav'], loop = true, gain_db = {gain_db} }}]"
        )
    };
    save("a.wav", &wav_bytes(&clip(tone(100.0, 0.1, 0.5))));
    save("scene.toml", text("0").as_bytes());
    let scene = Scene::load(folder.path().join("scene.toml")).unwrap();
    let mut engine = scene.offline().unwrap();
    let mut watcher = Watcher::new(Loader::new(), scene);
    let mut heard = hear(&mut engine, 0.123);
    for (name, bytes, is_broken, hz, level_db) in [
        ("scene.toml", text("-6").into_bytes(), false, 100.0, -12.02),
        ("scene.toml", text("'loud'").into_bytes(), true, 100.0, -12.02),
        ("scene.toml", text("-3").into_bytes(), false, 100.0, -9.02),
        ("a.wav", b"RIFF".to_vec(), true, 100.0, -9.02),
        ("a.wav", wav_bytes(&clip(tone(150.0, 0.2, 0.25))), false, 150.0, -15.04),
    ] {
        save(name, &bytes);
        let outcomes: Vec<_> = (0..4)
            .inspect(|&size| std::fs::write(folder.path().join("busy.log"), vec![0; size]).unwrap())
            .filter_map(|_| watcher.poll(&mut engine))
            .collect();
        assert!(outcomes.len() == 1 && outcomes[0].is_err() == is_broken, "{name}: {outcomes:?}");
        assert!(outcomes[0].as_ref().err().is_none_or(|error| error.to_string().contains(name)));
        let more = hear(&mut engine, 1.003);
        tonegraph::testing::Take::from(clip(more.clone()))
            .check(&Expect::gain(hz, level_db).between(0.5, 1.0).tolerance_db(0.05))
            .unwrap();
        heard.extend(more);
    }
    assert_below(sharpest_bend(&heard), 0.003);
}

#[test]
fn the_starter_project_is_clean_and_replaces_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let path = tonegraph::init_project(folder.path()).unwrap();
    assert_eq!(warnings(&Loader::new(), folder.path()), [""; 0]);
    assert_eq!(Suite::new().accept(true).run(&path).unwrap()[0].failures, [""; 0]);
    std::fs::write(&path, "mine").unwrap();
    assert!(tonegraph::init_project(folder.path()).is_err());
    assert_eq!(std::fs::read(&path).unwrap(), b"mine");
}

#[test]
fn the_schema_takes_the_demo_and_the_manuals_scenes_and_refuses_slips() {
    let schema = jsonschema::validator_for(&serde_json::from_str(&tonegraph::json_schema()).unwrap()).unwrap();
    let faults = |text: &str| -> Vec<_> {
        let scene = serde_json::to_value(toml::from_str::<toml::Table>(text).unwrap()).unwrap();
        schema.iter_errors(&scene).map(|error| format!("{}: {error}", error.instance_path)).collect()
    };
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut scenes = vec![std::fs::read_to_string(root.join("cli/demo/demo.toml")).unwrap()];
    for page in ["scenes", "mixer", "sounds", "music", "world", "testing", "assets"] {
        let page = std::fs::read_to_string(root.join(format!("docs/{page}.md"))).unwrap();
        scenes.extend(page.split("```toml").skip(1).map(|rest| rest.split("```").next().unwrap().into()));
    }
    // That one is a preferences file.
    scenes.retain(|text| !text.contains("[bus.music]"));
    assert!(scenes.len() > 5);
    assert_eq!(scenes.iter().flat_map(|scene| faults(scene)).collect::<Vec<_>>(), [""; 0]);
    for slip in ["[[sound]]\nname = 'a'\ngain = 3", "[engine]\nmax_voices = 'many'", "[[expect]]\nthat = 'nice'"] {
        assert!(!faults(slip).is_empty(), "{slip}");
    }
}

#[test]
fn check_warns_of_odd_clips_and_unused_sounds() {
    let good = tone(100.0, 0.5, 0.5);
    for (samples, keys, played, warning) in [
        (good.clone(), "loop = true", "a", None),
        (good.iter().map(|x| (3.0 * x).clamp(-1.0, 1.0)).collect(), "", "a", Some("clips, first at 0.001 s")),
        (good[..23_900].to_vec(), "loop = true", "a", Some("clicks where it loops")),
        ([vec![0.0; 9600], good.clone()].concat(), "", "a", Some("starts with 200 ms of silence")),
        (good.clone(), "", "a.b", None),
        (good.clone(), "[[sound]]\nname = 'b'\nclips = ['a.wav']", "b", Some("plays the sound `a`")),
    ] {
        let text =
            format!("scene = {{ script = '0 play {played}' }}\n[[sound]]\nname = 'a'\nclips = ['a.wav']\n{keys}");
        let loader = Loader::new().embed("a.toml", text).embed("a.wav", wav_bytes(&clip(samples)));
        let warnings = warnings(&loader, "a.toml");
        assert_eq!(warnings.len(), usize::from(warning.is_some()), "{warnings:?}");
        assert!(warning.is_none_or(|part| warnings[0].contains(part)), "{warnings:?}");
    }
}
