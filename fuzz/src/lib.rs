//! What must hold for any input. The fuzz targets call these, and so do the seeded tests in `tests/suite/fuzzed.rs`.

use std::io::{Cursor, Write};

use tonegraph::mixer::Preferences;
use tonegraph::{Command, Loader, Offline, Replay, Settings, decode_clip};

/// The scene of format version 1, which has every table. Its script comes last.
pub const SCENE: &str = include_str!("../../tests/compat/stored/scene.toml");
/// The one clip that it plays.
pub const CLIP: &[u8] = include_bytes!("../../tests/compat/stored/hum.wav");

/// A file decodes, or gives an error that names it.
pub fn audio(bytes: &[u8]) {
    if let Err(error) = decode_clip("input", bytes) {
        assert!(error.to_string().starts_with("input: "), "{error}");
    }
}

/// A bank loads and renders, or gives an error. The bytes are also tried as the manifest of an archive that is whole.
/// Returns whether either loaded.
pub fn bank(bytes: &[u8]) -> bool {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in [("tonegraph-bank.json", bytes), ("scene.toml", SCENE.as_bytes()), ("hum.wav", CLIP)] {
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(content).unwrap();
    }
    let loads = |bank: &[u8]| {
        let scene = Loader::new().embed("input.bank", bank).load("input.bank");
        let outcome = scene.and_then(|scene| scene.offline()?.render(0.02));
        assert!(outcome.as_ref().err().is_none_or(|error| error.to_string().contains(".bank")), "{outcome:?}");
        outcome.is_ok()
    };
    loads(bytes) | loads(&zip.finish().unwrap().into_inner())
}

/// A scene renders numbers, or gives an error that names it.
pub fn scene(bytes: &[u8]) {
    // It would search the disk.
    if bytes.windows(7).any(|word| word == b"include") {
        return;
    }
    match Loader::new().embed("scene.toml", bytes).embed("hum.wav", CLIP).load("scene.toml") {
        Ok(scene) => drop(scene.offline().and_then(|mut engine| engine.render(0.1)).unwrap()),
        Err(error) => assert!(error.to_string().starts_with("scene.toml"), "{error}"),
    }
}

/// Each line that parses also runs without a panic, whether or not it is refused.
pub fn script(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let definitions = SCENE.split("[scene]").next().unwrap();
    let with_script = |definitions: &str| format!("{definitions}[scene]\nscript = {}", toml::Value::from(&*text));
    let commands: Vec<Command> = text.lines().filter_map(|line| line.split_once(' ')?.1.parse().ok()).collect();
    // Loading the definitions takes far longer than parsing.
    if commands.is_empty() {
        return scene(with_script("engine.max_voices = 1\n").as_bytes());
    }
    scene(with_script(definitions).as_bytes());
    let scene = Loader::new().embed("scene.toml", definitions).embed("hum.wav", CLIP).load("scene.toml");
    let mut engine = scene.unwrap().offline().unwrap();
    for command in commands {
        let _ = engine.run(&command);
        engine.render(0.02).unwrap();
    }
}

/// Preferences that can be read can be used, and are the same once saved and read again.
pub fn preferences(bytes: &[u8]) {
    let Ok(read) = toml::from_slice::<Preferences>(bytes) else { return };
    assert_eq!(toml::from_str::<Preferences>(&toml::to_string(&read).unwrap()).unwrap(), read);
    let mut engine = Offline::new(Settings::new().max_voices(1)).unwrap();
    engine.change_preferences(|preferences| *preferences = read).unwrap();
    engine.render(0.01).unwrap();
}

/// A capture replays or is refused, even when its checksums are right. Returns whether it replayed.
pub fn capture(bytes: &[u8]) -> bool {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("input");
    std::fs::write(&file, resealed(bytes)).and_then(|()| std::fs::write(folder.path().join("hum.wav"), CLIP)).unwrap();
    let outcome = Replay::open(&file).and_then(Replay::render).map_err(|error| error.to_string());
    assert!(!outcome.as_ref().is_err_and(|message| message.contains("the renderer")), "{outcome:?}");
    outcome.is_ok()
}

/// Mends each frame's checksum, and leaves out those that would make the replay last minutes.
fn resealed(bytes: &[u8]) -> Vec<u8> {
    let (head, mut rest) = bytes.split_at(bytes.len().min(22));
    let mut sealed = head.to_vec();
    while let Some((head, later)) = rest.split_first_chunk::<16>() {
        let frame;
        (frame, rest) = later.split_at((u32::from_le_bytes(head.as_chunks().0[0]) as usize).min(later.len()));
        let (words, odd) = frame.as_chunks::<8>();
        let numbers = words.iter().copied().map(u64::from_le_bytes).chain(odd.iter().map(|&byte| byte.into()));
        let checksum = numbers.fold(frame.len() as u64, tonegraph_graph::random::nth);
        if !is_far_ahead(frame) {
            sealed.extend([&(frame.len() as u64).to_le_bytes(), &checksum.to_le_bytes(), frame].concat());
        }
    }
    sealed
}

/// Whether it is a record that says "until" a late block.
fn is_far_ahead(frame: &[u8]) -> bool {
    let value =
        |bytes: &[u8]| bytes.iter().rfold(0usize, |sum, byte| sum.saturating_mul(128) | usize::from(byte & 127));
    let mut varints = frame.split_inclusive(|&byte| byte < 128).map(value);
    let kind = varints.next();
    let clips = varints.next().unwrap_or(0);
    kind == Some(3) && varints.nth(clips) == Some(2) && varints.next() > Some(200)
}
