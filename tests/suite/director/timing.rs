//! Markers, and what a game can ask in order to keep its picture in time.

use std::time::{Duration, Instant};

use tonegraph::{Engine, Loader, Settings};

use super::*;

fn markers(engine: &mut Offline) -> Vec<(String, u64)> {
    let marker = |event: tonegraph::Event| match event.kind {
        EventKind::Marker { name, .. } => Some((name.to_string(), event.frame)),
        _ => None,
    };
    events(engine).into_iter().filter_map(marker).collect()
}

fn marker_frames(engine: &mut Offline) -> Vec<u64> {
    markers(engine).into_iter().map(|(_, frame)| frame).collect()
}

/// Adds a `cue ` chunk, and a label for each point that has a name.
fn with_cue_points(mut wav: Vec<u8>, points: &[(&str, u32)]) -> Vec<u8> {
    let chunk =
        |id: &[u8], body: Vec<u8>| [id, &(body.len() as u32).to_le_bytes(), &body, &[0][..body.len() % 2]].concat();
    let mut cues = (points.len() as u32).to_le_bytes().to_vec();
    let mut labels = b"adtl".to_vec();
    for (number, &(name, frame)) in (1u32..).zip(points) {
        cues.extend([number, frame, u32::from_le_bytes(*b"data"), 0, 0, frame].into_iter().flat_map(u32::to_le_bytes));
        if !name.is_empty() {
            labels.extend(chunk(b"labl", [&number.to_le_bytes(), name.as_bytes(), &[0]].concat()));
        }
    }
    wav.extend([chunk(b"cue ", cues), chunk(b"LIST", labels)].concat());
    let size = wav.len() as u32 - 8;
    wav[4..8].copy_from_slice(&size.to_le_bytes());
    wav
}

#[test]
fn a_wav_files_labelled_cue_points_are_markers_however_it_is_kept() {
    let wav = wav_bytes(&Clip::new(24_000, vec![vec![0.1; 24_000]]).unwrap());
    let wav = with_cue_points(wav, &[("drop", 18_000), ("", 9000), ("début", 6000)]);
    for key in ["", "stream = true", "compressed = true"] {
        let text = format!("[[sound]]\nname = 'a'\nclips = ['a.wav']\n{key}");
        let scene = Loader::new().embed("a.wav", wav.clone()).embed("scene.toml", text).load("scene.toml").unwrap();
        let mut engine = scene.offline().unwrap();
        run(&mut engine, "play a");
        hear(&mut engine, 1.0);
        assert_eq!(markers(&mut engine), [("début".into(), 12_000), ("drop".into(), 36_000)], "{key}");
    }
}

const MARKED: &str = "sound = [{ name = 'a', clips = ['1@48000'], loop = true, markers = { hit = 0.5 } }]";

#[test]
fn a_marker_comes_round_with_its_loop_at_the_plays_pitch() {
    let mut engine = steady_project(MARKED);
    run(&mut engine, "play a pitch=2");
    hear(&mut engine, 1.5);
    assert_eq!(marker_frames(&mut engine), [12_000, 36_000, 60_000]);
}

#[test]
fn a_marker_waits_in_a_pause_and_is_skipped_by_a_seek() {
    for (commands, expected_s) in [(["pause v", "resume v"], 1.5), (["seek v 0.6", "set v pan=0"], 1.1)] {
        let mut engine = steady_project(MARKED);
        run(&mut engine, "play a as=v");
        for (seconds, command) in [0.2, 1.0].into_iter().zip(commands) {
            hear(&mut engine, seconds);
            run(&mut engine, command);
        }
        hear(&mut engine, 0.6);
        let frames = marker_frames(&mut engine);
        assert_eq!(frames.len(), 1);
        assert_near(frames[0] as f64 / RATE as f64, expected_s, 0.015);
    }
}

#[test]
fn a_marker_is_reported_while_its_play_is_out_of_earshot() {
    let mut engine = steady_project(MARKED);
    run(&mut engine, "play a at=5000,0,0");
    assert_eq!(peak(&hear(&mut engine, 2.0)), 0.0);
    assert_eq!(marker_frames(&mut engine), [24_000, 72_000]);
}

const SONG: &str = "sound = [{ name = 'song', clips = ['1@480000'], pitch = 1.25, markers = { drop = 3.3 } }]
    playlist = [{ name = 'p', tracks = [{ sound = 'song', pickup_beats = 1 }], bpm = 96, beats_per_bar = 3 }]";

#[test]
fn a_forecast_has_the_events_that_then_come() {
    let mut engine = steady_project(SONG);
    run(&mut engine, "music play p");
    hear(&mut engine, 0.7);
    events(&mut engine);
    let now = engine.now();
    let forecast = engine.forecast(now..now + 3 * RATE as u64);
    hear(&mut engine, 3.0);
    let came = events(&mut engine);
    for (kind, count) in [("beat", 6), ("bar", 2), ("marker", 1)] {
        assert_eq!(said(&forecast, kind).len(), count);
        assert_eq!(said(&forecast, kind), said(&came, kind));
    }
}

#[test]
fn the_musics_position_is_counted_as_a_musician_does() {
    let mut engine = steady_project(SONG);
    assert_eq!(engine.music_position(0), None);
    run(&mut engine, "music play p");
    hear(&mut engine, 2.5);
    // At its pitch a beat takes half a second, so this is four and a quarter beats after the pick-up.
    let position = engine.music_position(engine.frames(2.625)).unwrap();
    let beat = position.beat.unwrap();
    assert_eq!((beat.bar, beat.beat), (2, 2));
    assert_near(beat.fraction, 0.25, 1e-6);
    assert_near(beat.bpm, 120.0, 1e-6);
    assert_near(position.position_s, 2.625 * 1.25, 1e-6);
}

#[test]
fn a_lines_level_follows_its_clip_whatever_the_gains() {
    let speech = clip([tone(300.0, 0.5, 0.8), vec![0.0; 24_000]].concat());
    let text = "sound = [{ name = 'hello', clips = ['a.wav'], gain_db = -20 }]";
    let mut engine = scene(text, &[("a.wav", &speech)]).unwrap().offline().unwrap();
    run(&mut engine, "volume dialogue gain_db=-30;say hello as=v");
    let line = engine.voice_named("v").unwrap().unwrap();
    hear(&mut engine, 0.3);
    assert_near(engine.status(line).unwrap().level, 0.8 * 0.5f64.sqrt(), 0.02);
    hear(&mut engine, 0.4);
    assert_below(engine.status(line).unwrap().level, 0.01);
}

#[test]
fn a_hosts_timestamps_date_a_frame_of_the_output() {
    let (mut engine, mut renderer) = Engine::pulled(Settings::new().output(tonegraph::Layout::Mono)).unwrap();
    let clock = engine.clock();
    assert_eq!(clock.instant_of(0), None);
    engine.play(tonegraph::Play::new(&clip(vec![0.5])).at_frame(10_000)).unwrap();
    let start = Instant::now() + Duration::from_secs(100);
    let mut output = vec![0.0; 14_400];
    for (index, callback) in output.chunks_mut(480).enumerate() {
        renderer.set_output_time(start + Duration::from_millis(10 * index as u64));
        renderer.render(callback);
    }
    let click = output.iter().position(|&sample| sample > 0.25).unwrap();
    assert!(click > 10_000, "the limiter has latency");
    assert_eq!(clock.frame_at(start + Duration::from_secs_f64(click as f64 / RATE as f64)), Some(10_000));
}
