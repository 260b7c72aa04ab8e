use std::path::Path;

use tonegraph::Engine;
use tonegraph::mixer::{Chain, Preferences, db_to_slider, slider_to_db};

use super::*;

/// The gain of `music` in an engine that starts from the file, and then runs `lines`.
fn visit(path: &Path, lines: &[&str]) -> f32 {
    let (mut engine, mut renderer) = Engine::pulled(mono().preferences(path)).unwrap();
    engine.play(Play::new(&clip(vec![1.0])).bus("music")).unwrap();
    let mut first = [0.0];
    renderer.render(&mut first);
    for line in lines.iter() {
        run(&mut engine, line);
    }
    first[0]
}

#[test]
fn preferences_are_saved_and_hold_from_the_first_frame_but_not_offline() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("new/audio.toml");
    assert_eq!((visit(&path, &[]), path.exists()), (1.0, false));
    visit(&path, &["volume music slider=0.25"]);
    assert_near(visit(&path, &["mute all"]), 0.1, 1e-6);
    assert_eq!(visit(&path, &[]), 0.0);
    assert_eq!(offline(mono().preferences(&path)).preferences(), Preferences::default());
}

#[test]
fn a_change_is_saved_while_the_engine_runs() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("audio.toml");
    let (mut engine, _renderer) = Engine::pulled(mono().preferences(&path)).unwrap();
    run(&mut engine, "mono on");
    let has_appeared = |_| {
        std::thread::sleep(std::time::Duration::from_millis(10));
        path.exists()
    };
    assert!((0..3000).any(has_appeared));
}

#[test]
fn entries_for_unknown_buses_survive() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("audio.toml");
    std::fs::write(&path, "version = 1\ndevice = 'usb'\n[bus.radio]\ngain_db = -inf\nmute = true").unwrap();
    visit(&path, &["hdr off"]);
    let saved: Preferences = toml::from_str(&std::fs::read_to_string(&path).unwrap()).unwrap();
    assert_eq!((saved.volume_db("Radio"), saved.is_muted("radio")), (f32::NEG_INFINITY, true));
    assert_eq!((saved.chain, saved.device.as_deref()), (Some(Chain::Ldr), Some("usb")));
    assert_eq!(serde_json::from_str::<Preferences>(&serde_json::to_string(&saved).unwrap()).unwrap(), saved);
}

#[test]
fn a_damaged_file_gives_the_defaults_and_is_kept() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("audio.toml");
    for (number, damaged) in
        (1..).zip([&b"mute = tru"[..], b"version = 2\nmute = true", b"\xff\xfe", b"bus.music.gain_db = nan"])
    {
        std::fs::write(&path, damaged).unwrap();
        assert_eq!((visit(&path, &[]), std::fs::read(&path).unwrap()), (1.0, damaged.into()));
        visit(&path, &["mute music"]);
        assert_eq!(std::fs::read(folder.path().join(format!("audio.toml.damaged-{number}"))).unwrap(), damaged);
        assert_eq!(visit(&path, &[]), 0.0);
    }
}

#[test]
fn half_a_slider_is_ten_decibels() {
    assert_eq!([0.0, 0.5, 1.0].map(slider_to_db), [f32::NEG_INFINITY, -10.0, 0.0]);
    assert_near(db_to_slider(slider_to_db(0.3)), 0.3, 1e-6);
}
