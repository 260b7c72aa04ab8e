//! Captures of format version 1 replay, and sound as they did but for mended faults.

use tonegraph::testing::Take;
use tonegraph::{Clip, Loader, Replay, Settings, load_clip};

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

#[test]
fn clips_that_are_now_decoded_differently_replay_as_they_are_now_heard() -> Outcome {
    let replayed = open("clips").render()?;
    // Its file of two rates is now refused.
    let mut engine = Loader::new().allow_missing_clips(true).load(stored("captures/clips.toml"))?.offline()?;
    let live = engine.render(0.6)?;
    // A replay keeps its release's resampler, so for this it is given the engine's own.
    let mut replay = Some(open("clips"));
    engine.add_voice_template("lent", |voice| {
        replay = replay.take().map(|replay| replay.voice_template("default", |_| voice.clone()));
        voice
    })?;
    let as_live = replay.unwrap().render()?;
    let part = |clip: &Clip, from_s: f64, to_s: f64| {
        let frames = (from_s * 8000.0) as usize..(to_s * 8000.0) as usize;
        Clip::new(8000, (0..2).map(|channel| clip.channel(channel)[frames.clone()].to_vec()).collect())
    };
    // The first three were heard on the wrong speakers, or as noise.
    assert_same(part(&as_live, 0.0, 0.6)?, part(&live, 0.0, 0.6)?)?;
    assert!(assert_same(part(&replayed, 0.0, 0.6)?, part(&heard("clips"), 0.0, 0.6)?).is_err());
    // The others started right, and were cut short.
    for start_s in [0.6, 0.9, 1.2] {
        assert_same(part(&replayed, start_s, start_s + 0.05)?, part(&heard("clips"), start_s, start_s + 0.05)?)?;
    }
    Ok(())
}

#[test]
#[cfg(feature = "opus")]
fn an_opus_clip_replays_with_its_headers_gain() -> Outcome {
    let then = heard("opus");
    let quieter = |channel: usize| then.channel(channel).iter().map(|sample| sample * 0.501_187).collect();
    assert_same(open("opus").render()?, Clip::new(8000, vec![quieter(0), quieter(1)])?)
}

#[test]
fn a_clip_that_has_really_changed_is_named() -> Outcome {
    let folder = tempfile::tempdir()?;
    for file in std::fs::read_dir(stored("captures"))? {
        let file = file?;
        std::fs::copy(file.path(), folder.path().join(file.file_name()))?;
    }
    std::fs::copy(stored("captures/song.flac"), folder.path().join("tagged.flac"))?;
    let error = Replay::open(folder.path().join("clips.capture")).and_then(Replay::render).unwrap_err();
    assert!(error.to_string().contains("tagged.flac"), "{error}");
    Ok(())
}

#[test]
fn a_response_with_a_channel_for_each_of_four_speakers_replays_as_that() -> Outcome {
    assert_same(open("quad").render()?, heard("quad"))
}
