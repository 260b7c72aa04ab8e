//! The fuzz targets, on the same few hundred slips in the stored files in every run.

#[path = "../../fuzz/src/lib.rs"]
mod targets;

use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::support::seeded;

const CAPTURE: &[u8] = include_bytes!("../compat/stored/run.capture");

/// One of today's version, from the stored scene.
static NEW_CAPTURE: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run.capture");
    let loader = tonegraph::Loader::new().embed("scene.toml", targets::SCENE).embed("hum.wav", targets::CLIP);
    let scene = loader.load("scene.toml").unwrap();
    let mut engine = tonegraph::Offline::new(scene.settings().capture(&path)).unwrap();
    engine.load(&scene).unwrap();
    engine.render(0.2).unwrap();
    engine.finish_capture().unwrap();
    std::fs::read(path).unwrap()
});

static BANK: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("game.bank");
    let scene = tonegraph::Scene::load(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/compat/stored/scene.toml"));
    scene.unwrap().pack(&path, tonegraph::PackOptions::new()).unwrap();
    std::fs::read(path).unwrap()
});

static MANIFEST: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let mut zip = zip::ZipArchive::new(std::io::Cursor::new(&*BANK)).unwrap();
    std::io::read_to_string(zip.by_name("tonegraph-bank.json").unwrap()).unwrap().into()
});

fn with_other_bytes(file: &'static [u8]) -> impl Strategy<Value = Vec<u8>> {
    prop::collection::vec((any::<Index>(), prop_oneof![0..4u8, Just(127), any::<u8>()]), 1..4).prop_map(|changes| {
        let mut bytes = file.to_vec();
        for (at, byte) in changes {
            bytes[at.index(file.len())] = byte;
        }
        bytes
    })
}

/// Puts awkward words in the place of values.
fn with_other_values(text: &'static str) -> impl Strategy<Value = Vec<u8>> {
    const WORDS: &[&str] = &["0", "-1", "0.0001", "65536", "1e30", "-inf", "nan", "''", "'é/:'", "[]", "true"];
    let starts: Vec<_> = text.match_indices('=').map(|(at, _)| at + 1).collect();
    (select(starts), select(WORDS)).prop_map(move |(start, word)| {
        let value = text[start..].trim_start();
        [&text[..start], word, &value[value.find([' ', ',', '\n']).unwrap_or(value.len())..]].concat().into_bytes()
    })
}

#[test]
fn the_capture_target_gets_past_the_checksums() {
    let mut bytes = CAPTURE.to_vec();
    bytes[30] ^= 1;
    assert!(targets::capture(&bytes));
    assert!(targets::capture(&NEW_CAPTURE));
}

#[test]
fn the_bank_target_loads_a_whole_bank_and_a_whole_manifest() {
    assert!(targets::bank(&BANK));
    assert!(targets::bank(&MANIFEST));
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn bank(bytes in prop_oneof![with_other_bytes(&BANK), with_other_bytes(&MANIFEST)]) {
        targets::bank(&bytes);
    }

    #[test]
    fn audio(bytes in with_other_bytes(&targets::CLIP[..120])) {
        targets::audio(&bytes);
    }

    #[test]
    fn capture(bytes in with_other_bytes(CAPTURE)) {
        targets::capture(&bytes);
    }

    #[test]
fn new_capture(bytes in with_other_bytes(&NEW_CAPTURE)) {
    targets::capture(&bytes);
}

#[test]
fn preferences(bytes in with_other_values(include_str!("../compat/stored/preferences.toml"))) {
        targets::preferences(&bytes);
    }

    #[test]
    fn scene(bytes in with_other_values(targets::SCENE)) {
        targets::scene(&bytes);
    }

    #[test]
    fn script(bytes in with_other_values(targets::SCENE.split("\"\"\"").nth(1).unwrap())) {
        targets::script(&bytes);
    }
}
