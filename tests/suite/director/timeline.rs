//! Parts, fades, tracks, beats and lines follow what really sounds. The general laws are in `laws`.

use tonegraph::sounds::PlayState;
use tonegraph::{Event, Play, Tween};

use super::*;

const SPEED: &str = "curve = [{ parameter = 'speed', target = 'pitch', points = [[0.5, 0.5], [2, 2]] }]";
const PARAMETER: &str = "parameter = [{ name = 'speed', initial = 1, smoothing_ms = 0 }]";

fn times_of(events: &[Event], is_wanted: impl Fn(&EventKind) -> bool) -> Vec<f64> {
    events.iter().filter(|event| is_wanted(&event.kind)).map(|event| event.frame as f64 / RATE as f64).collect()
}

fn starts_of(events: &[Event], name: &str) -> Vec<f64> {
    times_of(events, |kind| matches!(kind, EventKind::Started { sound, .. } if &**sound == name))
}

fn beats(engine: &mut Offline) -> Vec<f64> {
    times_of(&events(engine), |kind| matches!(kind, EventKind::Beat { .. }))
}

fn motor() -> Offline {
    steady_project("sound = [{ name = 'motor', start = ['0.5@12000'], clips = ['0.5@4800'], loop = true }]")
}

#[test]
fn a_fade_in_carries_on_from_the_start_clip_into_the_loop() {
    let mut engine = motor();
    run(&mut engine, "play motor fade_ms=2000");
    assert_near(settle(&mut engine, 1.0), 0.25, 0.002);
}

#[test]
fn a_fade_out_carries_on_from_the_start_clip_into_the_loop() {
    let mut engine = motor();
    run(&mut engine, "play motor as=m");
    hear(&mut engine, 0.1);
    run(&mut engine, "stop m fade_ms=2000");
    assert_near(settle(&mut engine, 1.0), 0.25, 0.002);
}

#[test]
fn a_status_has_the_position_that_a_seek_takes() {
    let mut engine = motor();
    let voice = engine.play(Play::new("motor").pitch(2.0)).unwrap();
    assert_eq!(engine.status(voice).unwrap().state, PlayState::Waiting);
    hear(&mut engine, 0.08);
    let status = engine.status(voice).unwrap();
    assert_eq!((status.state, status.length_s), (PlayState::Playing, 0.35));
    assert_near(status.position_s, 0.16, 1e-9);

    // 0.48 s along the timeline is 0.03 s into the third pass of the loop.
    hear(&mut engine, 0.16);
    assert_near(engine.status(voice).unwrap().position_s, 0.28, 1e-9);
    engine.pause(voice, Tween::default()).unwrap();
    hear(&mut engine, 0.08);
    let paused = engine.status(voice).unwrap();
    hear(&mut engine, 0.08);
    assert_eq!((paused.state, paused), (PlayState::Paused, engine.status(voice).unwrap()));

    engine.stop(voice, Tween::default()).unwrap();
    hear(&mut engine, 0.08);
    assert_eq!(engine.status(voice).unwrap().state, PlayState::Stopped);
    assert_eq!(engine.explain(voice).unwrap().stop_reason, Some(StopReason::Explicit));
}

#[test]
fn resumed_music_counts_its_intro() {
    let mut engine = steady_project(
        "sound = [{ name = 'calm', start = ['0.1@48000'], clips = ['0.2@48000'] }, { name = 'fight', clips = ['0.4@480000'] }]
        playlist = [{ name = 'calm', state = 'calm', tracks = ['calm'], crossfade_ms = 0, reentry = 'resume', loop = false },
            { name = 'fight', state = 'fight', tracks = ['fight'], crossfade_ms = 0 }]",
    );
    for (state, seconds) in [("calm", 1.6), ("fight", 0.8)] {
        engine.set_state(state);
        hear(&mut engine, seconds);
    }
    engine.set_state("calm");
    let heard = hear(&mut engine, 1.0);
    assert_eq!(heard[9600], 0.2);
    assert_eq!(heard.iter().rposition(|&sample| sample != 0.0), Some(19_199));
}

#[test]
fn the_next_track_follows_one_whose_pitch_has_changed() {
    for speed in [0.5, 2.0] {
        let mut engine = steady_project(&format!(
            "{PARAMETER}\nsound = [{{ name = 'a', clips = ['0.25@96000'], {SPEED} }}, {{ name = 'b', clips = ['0.25@480000'] }}]
            playlist = [{{ name = 'p', state = 'game', tracks = ['a', 'b'], crossfade_ms = 0 }}]"
        ));
        engine.set_state("game");
        hear(&mut engine, 1.0);
        engine.set_parameter("speed", speed, None).unwrap();
        let heard = hear(&mut engine, 3.0);
        assert_near(starts_of(&events(&mut engine), "b")[0], 1.0 + 1.0 / speed, 0.01);
        // The two edges are resampled differently, so they don't cancel on the frames next to the join.
        let gap_or_overlap = heard.iter().filter(|sample| !(0.2..0.3).contains(*sample)).count();
        assert!(gap_or_overlap <= 2, "{gap_or_overlap} frames");
    }
}

#[test]
fn beats_follow_the_pitch() {
    let mut engine = steady_project(&format!(
        "{PARAMETER}\nsound = [{{ name = 'a', clips = ['0.25@480000'], {SPEED} }}]
        playlist = [{{ name = 'p', state = 'game', tracks = ['a'], bpm = 120 }}]"
    ));
    run(&mut engine, "state game");
    hear(&mut engine, 0.7);
    run(&mut engine, "param speed 1.25");
    hear(&mut engine, 2.0);
    let beats = beats(&mut engine);
    assert_eq!(beats.len(), 7);
    for pair in beats[2..].windows(2) {
        assert_near(pair[1] - pair[0], 0.4, 1e-4);
    }
}

#[test]
fn beats_stand_still_while_the_tracks_own_bus_is_paused() {
    let mut engine = steady_project(
        "bus = [{ name = 'score', parent = 'music' }]
        sound = [{ name = 'a', clips = ['0.25@480000'], bus = 'score' }]
        playlist = [{ name = 'p', state = 'game', tracks = ['a'], bpm = 120 }]",
    );
    for (command, seconds) in [("state game", 0.8), ("pause bus/score", 2.0), ("resume bus/score", 0.5)] {
        run(&mut engine, command);
        hear(&mut engine, seconds);
    }
    let beats = beats(&mut engine);
    assert_eq!((beats.len(), &beats[..2]), (3, &[0.0, 0.5][..]));
    assert_near(beats[2], 3.0, 0.011);
}

#[test]
fn a_change_of_level_leaves_stopped_music_stopped() {
    let mut engine = steady_project(
        "level = [{ name = 'cellar' }]\nsound = [{ name = 'a', clips = ['0.25@480000'] }]
        playlist = [{ name = 'p', state = 'game', tracks = ['a'], crossfade_ms = 0 }]",
    );
    for (command, level) in [("state game", 0.25), ("music stop", 0.0), ("level cellar", 0.0)] {
        run(&mut engine, command);
        assert_eq!(settle(&mut engine, 0.5), level);
    }
}

#[test]
fn skipping_the_last_track_ends_a_playlist_that_was_asked_for_twice() {
    let mut engine = steady_project(
        "sound = [{ name = 'a', clips = ['0.25@480000'] }]
        playlist = [{ name = 'p', state = 'game', tracks = ['a'], crossfade_ms = 0, loop = false }]",
    );
    for (command, level) in [("state game", 0.25), ("state game", 0.25), ("music next", 0.0)] {
        run(&mut engine, command);
        assert_eq!(settle(&mut engine, 0.1), level);
    }
}

#[test]
fn a_cooldown_does_not_break_up_a_playlist() {
    let mut engine = steady_project(
        "sound = [{ name = 'a', clips = ['0.25@9600'], cooldown_ms = 5000 }]
        playlist = [{ name = 'p', state = 'game', tracks = ['a'], crossfade_ms = 0 }]",
    );
    engine.set_state("game");
    assert_eq!(runs(&hear(&mut engine, 1.0)), [(0.25, 48_000)]);
}

#[test]
fn a_line_that_a_change_of_level_cuts_does_not_hold_up_the_next() {
    let mut engine = steady_project(
        "level = [{ name = 'cellar' }]
        sound = [{ name = 'long', clips = ['0.25@480000'], bus = 'voice' }, { name = 'short', clips = ['0.5@4800'] }]",
    );
    for command in ["say long", "level cellar", "say short"] {
        run(&mut engine, command);
        hear(&mut engine, 0.4);
    }
    assert_eq!(starts_of(&events(&mut engine), "short"), [0.8]);
}

fn hum() -> Offline {
    let mut engine = steady_project("sound = [{ name = 'hum', clips = ['0.5@4800'], loop = true }]");
    run(&mut engine, "play hum as=h");
    hear(&mut engine, 0.2);
    engine
}

#[test]
fn a_paused_bus_silences_a_play_that_is_pausing_slowly() {
    for commands in [["pause h fade_ms=2000", "pause bus/sfx"], ["pause bus/sfx", "pause h fade_ms=2000"]] {
        let mut engine = hum();
        for command in commands {
            run(&mut engine, command);
            hear(&mut engine, 0.004);
        }
        assert_eq!(settle(&mut engine, 0.02), 0.0);
    }
}

#[test]
fn a_seek_leaves_the_fade_of_a_resume_alone() {
    let mut engine = hum();
    run(&mut engine, "pause h");
    hear(&mut engine, 0.2);
    run(&mut engine, "seek h 0; resume h fade_ms=2000");
    assert_near(settle(&mut engine, 0.4), 0.1, 0.001);
    run(&mut engine, "seek h 0.05");
    assert_near(settle(&mut engine, 0.4), 0.2, 0.001);
}

#[test]
fn a_line_that_interrupts_takes_the_speakers_voice() {
    let mut engine = steady_project(
        "bus = [{ name = 'dialogue', max_voices = 1, stealing = 'refuse' }]
        sound = [{ name = 'a', clips = ['0.5@48000'] }, { name = 'b', clips = ['0.25@48000'] }]",
    );
    for (command, level) in [("say a", 0.5), ("say b priority=high", 0.25)] {
        run(&mut engine, command);
        assert_eq!(settle(&mut engine, 0.1), level);
    }
}

fn two_playlists(keys: &str) -> Offline {
    steady_project(&format!(
        "sound = [{{ name = 'a', clips = ['0.25@480000'] }}, {{ name = 'hit', clips = ['0.5@4800'] }}]
        playlist = [{{ name = 'p', state = 'p', tracks = ['a'], {keys} }}, {{ name = 'q', state = 'q', tracks = ['a'], {keys} }}]"
    ))
}

#[test]
fn stopping_the_music_hurries_a_crossfade() {
    let mut engine = two_playlists("crossfade_ms = 3000");
    for command in ["state p", "state q", "music stop fade_ms=100"] {
        run(&mut engine, command);
        hear(&mut engine, 0.12);
    }
    assert_eq!(settle(&mut engine, 0.01), 0.0);
}

#[test]
fn a_stinger_is_cancelled_if_its_track_is_left_before_its_bar() {
    for (switch, starts) in [("now", &[][..]), ("bar", &[2.0])] {
        let mut engine = two_playlists(&format!("crossfade_ms = 0, bpm = 120, switch = '{switch}'"));
        for command in ["state p", "stinger hit on=bar", "state q"] {
            run(&mut engine, command);
            hear(&mut engine, 0.8);
        }
        assert_eq!(starts_of(&events(&mut engine), "hit"), starts);
    }
}
