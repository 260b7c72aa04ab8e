//! What the command line writes, under awkward names and limits.

use std::path::Path;
use std::process::{Command, Output};

use tempfile::TempDir;

fn project(scene: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.toml"), scene).unwrap();
    folder
}

/// Runs a shell's line, in which `$0` is the program.
fn shell(folder: &Path, line: &str) -> Output {
    Command::new("sh").current_dir(folder).args(["-c", line, env!("CARGO_BIN_EXE_tonegraph")]).output().unwrap()
}

#[track_caller]
fn succeed(folder: &Path, line: &str) {
    let output = shell(folder, line);
    assert!(output.status.success(), "{output:?}");
}

const SHORT: &str = "scene.duration_s = 0.1";

#[test]
fn events_on_standard_output_are_added_to_a_log() {
    let folder = project(SHORT);
    succeed(folder.path(), "echo before >log; \"$0\" render a.toml -o a.wav --events /dev/stdout >>log");
    let log = std::fs::read_to_string(folder.path().join("log")).unwrap();
    assert!(log.starts_with("before\n{") && log.contains("engine_ready") && !log.contains("Wrote"), "{log}");
}

#[test]
fn a_link_is_written_through_although_its_file_is_not_there_yet() {
    let folder = project(SHORT);
    succeed(folder.path(), "ln -s real.wav link.wav; \"$0\" render a.toml -o link.wav");
    assert!(folder.path().join("link.wav").is_symlink());
    assert_eq!(tonegraph::load_clip(folder.path().join("real.wav")).unwrap().frames(), 4800);
}

#[test]
fn no_wav_file_gets_another_formats_name() {
    let folder = project(SHORT);
    for name in ["a.aac", "a.AIF", "a.caf", "a.mp3", "a.wma"] {
        assert_eq!(shell(folder.path(), &format!("\"$0\" render a.toml -o {name}")).status.code(), Some(2));
        assert!(!folder.path().join(name).exists());
    }
}

#[test]
fn an_odd_number_of_bytes_is_padded() {
    let folder = project("engine = { output = 'mono', sample_rate = 11025 }\nscene.duration_s = 1");
    succeed(folder.path(), "\"$0\" render a.toml -o a.wav --format 24");
    let bytes = std::fs::read(folder.path().join("a.wav")).unwrap();
    assert_eq!((bytes.len() % 2, &bytes[4..8]), (0, &(bytes.len() as u32 - 8).to_le_bytes()[..]));
    assert_eq!(tonegraph::decode_clip("a", bytes).unwrap().frames(), 11_025);
}

#[test]
fn buses_with_long_names_have_a_stem_each() {
    let forest = "森".repeat(100);
    let folder = project(&format!("{SHORT}\nbus = [{{ name = '{forest}北' }}, {{ name = '{forest}南' }}]"));
    succeed(folder.path(), "\"$0\" render a.toml -o a.wav --stems stems");
    assert_eq!(folder.path().join("stems").read_dir().unwrap().count(), 7 + 2);
}

#[test]
fn a_long_scene_is_tested_in_less_memory_than_its_sound_takes() {
    // Its samples come to 460 MB.
    let folder = project("scene.duration_s = 1200");
    succeed(folder.path(), "ulimit -d 200000; \"$0\" test a.toml --accept");
}
