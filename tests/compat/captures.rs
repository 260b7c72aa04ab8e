//! Captures of format version 1 replay, and sound as they did but for mended faults.

use tonegraph::testing::Take;
use tonegraph::{Clip, Replay, Settings, load_clip};

use crate::recorded_program::{self, Affine};
use crate::{Outcome, stored};

/// What was heard is stored in 16 bits.
const TOLERANCE_DB: f32 = -84.0;

fn open(name: &str) -> Replay {
    Replay::open(stored(&format!("captures/{name}.capture"))).unwrap()
}

fn heard(name: &str) -> Clip {
    load_clip(stored(&format!("captures/{name}.heard.flac"))).unwrap()
}

fn assert_same(replayed: Clip, heard: Clip) -> Outcome {
    Ok(Take::from(replayed).compare(&heard.into(), Some(TOLERANCE_DB))?)
}

#[test]
fn every_command_of_a_script_replays() -> Outcome {
    assert_same(open("commands").render()?, heard("commands"))
}

#[test]
fn commands_find_their_nodes_although_other_nodes_have_changed_width() -> Outcome {
    assert_same(open("widths").render()?, heard("widths"))
}

#[test]
fn the_calls_of_a_program_replay() -> Outcome {
    let replay = open("program").voice_template("affine", |voice| voice.with_effect(Affine));
    assert_same(replay.render()?, heard("program"))
}

#[test]
fn that_program_gives_a_capture_that_replays_to_the_bit() -> Outcome {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("program.capture");
    let heard = recorded_program::run(Settings::new().capture(&path))?;
    let replay = Replay::open(path)?.voice_template("affine", |voice| voice.with_effect(Affine));
    Ok(Take::from(replay.render()?).compare(&heard.into(), None)?)
}
