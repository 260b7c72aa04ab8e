//! The binary, as a user runs it.

use std::path::Path;
use std::process::Command;

/// The exit status, and all that was printed.
fn tonegraph(folder: &Path, arguments: &str) -> (i32, String) {
    let output = Command::new(env!("CARGO_BIN_EXE_tonegraph")).current_dir(folder).args(arguments.split(' ')).output();
    let output = output.unwrap();
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    (output.status.code().unwrap(), printed.replace(std::path::MAIN_SEPARATOR, "/"))
}

const HUM: &str = "node = [{ name = 'hum', kind = 'sine', gain_db = -6 }]\nedge = [{ from = 'hum', to = 'out' }]\nscene = { duration_s = 1 }\n";

#[test]
fn the_demo_needs_no_files() {
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(tonegraph(folder.path(), "demo -o demo.wav"), (0, "Wrote 14.00 s to demo.wav\n".into()));
    let demo = tonegraph::load_clip(folder.path().join("demo.wav")).unwrap();
    assert!(demo.channel(0).chunks(48_000).take(12).all(|second| second.iter().any(|sample| sample.abs() > 0.02)));
}

#[test]
fn render_writes_the_format_that_is_asked_for() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("hum.toml"), HUM).unwrap();
    for (format, bytes) in [("16", 2), ("24", 3), ("float", 4)] {
        assert_eq!(tonegraph(folder.path(), &format!("render hum.toml -o hum.wav --format {format}")).0, 0);
        assert_eq!(folder.path().join("hum.wav").metadata().unwrap().len() / 96_000, bytes);
    }
}

#[test]
fn check_reports_each_scene_of_a_folder_and_graph_prints_one() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("bad.toml"), HUM.replace("'out'", "'oot'")).unwrap();
    std::fs::write(folder.path().join("good.toml"), HUM).unwrap();
    let (status, printed) = tonegraph(folder.path(), "check .");
    assert!(status == 2 && printed.contains("good.toml") && printed.contains("bad.toml:2: "), "{printed}");
    assert!(tonegraph(folder.path(), "graph good.toml").1.contains("hum -> out"));
    assert!(tonegraph(folder.path(), "graph good.toml --dot").1.starts_with("digraph"));
    assert_eq!(tonegraph(folder.path(), "render bad.toml -o a.wav").0, 2);
}

#[test]
fn the_manuals_walk_from_a_scene_to_a_failure_to_the_fix() {
    let folder = tempfile::tempdir().unwrap();
    let run = |arguments| tonegraph(folder.path(), arguments);
    let scene = folder.path().join("game/scene.toml");
    let edit = |from, to| std::fs::write(&scene, std::fs::read_to_string(&scene).unwrap().replace(from, to)).unwrap();
    assert_eq!(["init game", "test game", "test game --accept", "test game"].map(|line| run(line).0), [0, 1, 0, 0]);
    edit("gain_db = -6", "gain_db = -12");
    let (status, printed) = run("test game --junit results.xml");
    assert!(status == 1 && printed.contains("scene.toml:57: ") && printed.contains("in `music`"), "{printed}");
    assert!(std::fs::read_to_string(folder.path().join("results.xml")).unwrap().contains("failures=\"1\""));
    assert!(folder.path().join("tonegraph-report.html").exists());
    assert_eq!(run("test game --accept").0, 1);
    edit("depth_db = 6", "depth_db = 12");
    assert_eq!(["test game --accept", "test game", "test game --shard 3/2"].map(|line| run(line).0), [0, 0, 2]);
    assert!(!folder.path().join("tonegraph-report.html").exists());
    std::fs::copy(&scene, folder.path().join("game/other.toml")).unwrap();
    assert_eq!(run("test game --accept").0, 0);
    edit("[scene]", "[Scene]");
    assert_eq!(run("test game").0, 2, "a scene that has a reference can't drop out unseen");
}

#[test]
fn a_render_has_stems_a_picture_and_a_capture_that_diff_finds_equal() {
    let folder = tempfile::tempdir().unwrap();
    for (line, status) in [
        ("init", 0),
        ("render scene.toml -o a.wav --stems stems --png a.png --capture a.capture", 0),
        ("replay a.capture -o b.wav", 0),
        ("diff a.wav b.wav", 0),
        ("diff a.wav stems/stem-music.wav", 1),
        ("diff a.wav stems/stem-master.wav --tolerance-db -120", 0),
        ("diff a.wav absent.wav", 2),
        ("replay a.capture -o a.capture", 2),
        ("replay a.capture -o clips/ping.wav", 2),
        ("test . --junit scene.toml", 2),
        ("diff a.wav b.wav --tolerance-db 90", 2),
        ("render scene.toml -o a.wav --capture a.capture", 0),
        ("render scene.toml -o a.wav --capture a.capture", 0),
        ("replay a.capture.previous-1 -o b.wav", 0),
        ("replay a.capture.previous-2 -o b.wav", 0),
    ] {
        let outcome = tonegraph(folder.path(), line);
        assert_eq!(outcome.0, status, "{line}: {}", outcome.1);
    }
    assert!(std::fs::read(folder.path().join("a.png")).unwrap().starts_with(b"\x89PNG"));
}

#[test]
fn the_manuals_walk_from_a_folder_to_a_bank_to_sound() {
    let folder = tempfile::tempdir().unwrap();
    let run = |arguments| tonegraph(folder.path(), arguments);
    std::fs::create_dir_all(folder.path().join("sounds/bells")).unwrap();
    for name in ["small1.flac", "small2.flac"] {
        std::fs::write(folder.path().join("sounds/bells").join(name), include_bytes!("../demo/bell.flac")).unwrap();
    }
    assert_eq!(run("import sounds"), (0, "Added 2 clips, with 1 new sound in sounds/sounds.toml\n".into()));
    assert_eq!(run("import sounds"), (0, "There is nothing new.\n".into()));
    assert!(run("check sounds").1.contains("group `resident` takes"));
    let scene = "include = ['sounds']\nscene = { duration_s = 0.5, script = '0 play bells.small' }";
    std::fs::write(folder.path().join("game.toml"), scene).unwrap();
    for (line, status) in [
        ("render game.toml -o loose.wav", 0),
        ("pack game.toml -o game.bank", 0),
        ("pack game.toml -o game.toml", 2),
        ("pack game.toml --group absent -o other.bank", 2),
        ("pack sounds --split -o banks", 0),
        ("check game.bank banks/resident.bank", 0),
        ("graph game.bank", 0),
        ("test game.bank --accept", 0),
        ("test game.bank", 0),
        ("render game.bank -o game.bank", 2),
        ("render game.bank -o packed.wav --capture run.capture", 0),
        ("replay run.capture -o replayed.wav", 0),
        ("diff loose.wav packed.wav", 0),
        ("diff loose.wav replayed.wav", 0),
    ] {
        let outcome = run(line);
        assert_eq!(outcome.0, status, "{line}: {}", outcome.1);
    }
}

#[test]
fn map_draws_a_placed_sound_and_says_when_there_is_none() {
    let folder = tempfile::tempdir().unwrap();
    let demo = concat!(env!("CARGO_MANIFEST_DIR"), "/demo");
    for file in std::fs::read_dir(demo).unwrap().map(Result::unwrap) {
        std::fs::copy(file.path(), folder.path().join(file.file_name())).unwrap();
    }
    let (status, printed) = tonegraph(folder.path(), "map demo.toml -o map.png --sound machine --time 8");
    assert!(status == 0 && printed.starts_with("Wrote map.png, of `machine` at "), "{printed}");
    assert!(std::fs::read(folder.path().join("map.png")).unwrap().starts_with(b"\x89PNG"));

    std::fs::write(folder.path().join("hum.toml"), HUM).unwrap();
    let (status, printed) = tonegraph(folder.path(), "map hum.toml -o hum.png");
    assert!(status == 2 && printed.contains("no sound plays with a position"), "{printed}");
    assert!(!folder.path().join("hum.png").exists());
}
