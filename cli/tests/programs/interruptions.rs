//! A write that fails, or a process that dies in one, leaves the old file whole.

use std::io::Write;
use std::os::unix::process::ExitStatusExt;
use std::process::{Output, Stdio};

use crate::pulse::Pulse;

/// A write past the limit on a file's size fails as on a full disk or, unless its signal is ignored, kills the process.
fn with_room(pulse: &Pulse, blocks: u32, dies: bool, arguments: &str, typed: &str) -> Output {
    let line =
        format!("{} ulimit -c 0; ulimit -f {blocks}; exec \"$0\" {arguments}", if dies { "" } else { "trap '' XFSZ;" });
    let mut shell = pulse.command("sh");
    shell.args(["-c", &line, env!("CARGO_BIN_EXE_tonegraph")]);
    let mut child = shell.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(typed.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.signal().is_some(), dies, "{output:?}");
    output
}

#[test]
fn the_old_output_survives() {
    let pulse = Pulse::absent();
    std::fs::write(pulse.folder().join("out.wav"), "old").unwrap();
    let full = with_room(&pulse, 100, false, "demo -o out.wav", "");
    assert!(
        full.status.code() == Some(2) && String::from_utf8_lossy(&full.stderr).contains("out.wav: it can't be written")
    );
    assert!(pulse.folder().read_dir().unwrap().flatten().all(|file| file.path().extension() != Some("part".as_ref())));
    with_room(&pulse, 100, true, "demo -o out.wav", "");
    assert_eq!(std::fs::read(pulse.folder().join("out.wav")).unwrap(), b"old");
    assert_eq!(pulse.folder().read_dir().unwrap().count(), 2, "only that and `alsa.conf` are there, and no draft");
}

#[test]
fn the_old_preferences_survive() {
    const OLD: &str = "mono = true\n";
    let pulse = Pulse::start(48_000);
    let path = pulse.folder().join("player.toml");
    let typed = "volume music gain_db=-3\nquit\n";
    std::fs::write(&path, OLD).unwrap();
    std::fs::write(pulse.folder().join("scene.toml"), "engine.preferences = 'player.toml'").unwrap();
    let full = with_room(&pulse, 0, false, "play scene.toml", typed);
    assert!(String::from_utf8_lossy(&full.stderr).contains("the preferences were not saved"), "{full:?}");
    with_room(&pulse, 0, true, "play scene.toml", typed);
    assert_eq!(std::fs::read_to_string(&path).unwrap(), OLD);
    with_room(&pulse, 100, false, "play scene.toml", typed);
    let saved = std::fs::read_to_string(&path).unwrap();
    assert!(saved.contains(OLD) && saved.contains("gain_db = -3"), "{saved}");
}
