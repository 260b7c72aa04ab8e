//! `tempo` changes a play's speed, and keeps its pitch and its level.

use tonegraph::sounds::PushSource;
use tonegraph::{EventKind, Offline, Play, Tween};

use crate::support::*;

fn end_s(engine: &mut Offline) -> f64 {
    let end = events(engine).into_iter().find(|event| matches!(event.kind, EventKind::Stopped { .. }));
    end.unwrap().frame as f64 / RATE as f64
}

#[test]
fn a_tone_keeps_its_pitch_and_its_level() {
    for (tempo, pitch) in [(0.25, 1.0), (0.5, 1.0), (0.9, 1.5), (1.5, 1.0), (3.0, 0.5)] {
        for hz in [110.0, 440.0, 3000.0] {
            let mut engine = offline(mono());
            let length_s = 2.0 / f64::from(tempo * pitch);
            engine.play(Play::new(&clip(tone(hz, 2.0, 0.25))).tempo(tempo).pitch(pitch)).unwrap();
            let out = hear(&mut engine, length_s + 0.1);
            assert_near(level_db(span(&out, 0.2, 1.0), hz * f64::from(pitch)), db(0.25), 0.2);
            assert_near(end_s(&mut engine), length_s, 0.005);
        }
    }
}

#[test]
fn the_lowest_notes_keep_their_pitch() {
    for tempo in [0.25, 0.8, 1.5, 3.0] {
        for hz in [20.0, 30.87, 41.2, 46.5, 49.0] {
            let mut engine = offline(mono());
            engine.play(Play::new(&clip(bass_note(hz, 5.0 * f64::from(tempo)))).tempo(tempo)).unwrap();
            assert_bass_note(span(&hear(&mut engine, 5.0), 0.2, 4.2), hz);
        }
    }
}

#[test]
fn what_happens_in_a_clip_comes_at_the_tempos_time() {
    let mut engine = offline(mono());
    engine.play(Play::new(&clip([tone(400.0, 0.5, 0.25), tone(1500.0, 0.5, 0.25)].concat())).tempo(0.5)).unwrap();
    let out = hear(&mut engine, 2.0);
    assert_near(level_db(span(&out, 0.82, 0.92), 400.0), db(0.25), 0.2);
    assert_near(level_db(span(&out, 1.08, 1.18), 1500.0), db(0.25), 0.2);
}

#[test]
fn a_change_of_tempo_has_no_click_and_is_undone_whole() {
    let mut engine = offline(mono());
    let voice = engine.play(Play::new(&clip(tone(130.0, 4.0, 0.25)))).unwrap();
    let mut out = hear(&mut engine, 0.3);
    for tempo in [0.6, 2.0, 1.0] {
        engine.set_voice(voice, "tempo", tempo, Tween::default()).unwrap();
        out.extend(hear(&mut engine, 0.5));
    }
    assert_below(sharpest_bend(&out), 0.0025);
    assert_near(engine.status(voice).unwrap().position_s, 0.3 + 0.3 + 1.0 + 0.5, 0.02);
    assert_below(thd_n_db(span(&out, 1.5, 1.8), 130.0), -80.0);
}

#[test]
fn a_tempo_that_cant_be_is_refused() {
    let mut engine = offline(mono());
    assert!(engine.play(Play::new(&clip(vec![0.0; 9])).tempo(0.0)).unwrap_err().to_string().contains("tempo"));
    let (source, _writer) = PushSource::new(48_000, tonegraph::Layout::Mono, 50.0).unwrap();
    assert!(engine.play(Play::new(source).tempo(2.0)).unwrap_err().to_string().contains("tempo"));
}
