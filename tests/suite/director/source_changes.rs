//! A voice's graph across joins, changes of its values, and spells as a virtual voice.

use tonegraph::sounds::PlayState;
use tonegraph::{Offline, StopReason};

use super::{End, ends};
use crate::support::*;

const PATCHES: &str = "
    [[subgraph]]
    name = 'key'
    expose = { attack_ms = 'shape:attack_ms', decay_ms = 'shape:decay_ms', sustain = 'shape:sustain' }
    node = [
        { name = 'hum', kind = 'sine', frequency_hz = 1000, gain_db = -12.0412 },
        { name = 'amp', kind = 'gain' },
        { name = 'shape', kind = 'envelope', attack_ms = 1, decay_ms = 300, sustain = 0 },
    ]
    edge = [{ from = 'hum', to = 'amp' }, { from = 'amp', to = 'out' }, { from = 'shape', to = 'amp:scale' }]

    [[subgraph]]
    name = 'busy'
    expose = { rate_hz = 'sway:rate_hz', bpm = 'beat:bpm', speed = 'bed:pitch' }
    node = [
        { name = 'bed', kind = 'clip', clip = 'long.wav', loop = true },
        { name = 'hit', kind = 'clip', clip = 'long.wav', start_s = 2.3, autoplay = false },
        { name = 'beat', kind = 'clock', bpm = 20, gate = 0.3 },
        { name = 'shape', kind = 'envelope', release_ms = 1500 },
        { name = 'sway', kind = 'lfo', rate_hz = 0.2 },
        { name = 'amp', kind = 'gain' },
    ]
    edge = [
        { from = 'beat', to = 'hit:trigger' }, { from = 'beat', to = 'shape:gate' },
        { from = 'shape', to = 'amp:scale' }, { from = 'sway', to = 'amp:scale' },
        { from = 'bed', to = 'amp' }, { from = 'amp', to = 'out' }, { from = 'hit', to = 'out' },
    ]

    [[sound]]
    name = 'b'
    source = { kind = 'sine', frequency_hz = 3000, gain_db = -12.0412 }";
const KEY: &str = "source = { kind = 'key' }";
const CLIP: &str = "source = { kind = 'clip', clip = 'whole.wav' }";

fn project_in(engine: &str, sound: &str) -> Offline {
    let whole = tone(1000.0, 1.0, 0.25);
    let (first, rest) = whole.split_at(12_011);
    let clips = [clip(whole.clone()), clip(first.to_vec()), clip(rest.to_vec()), clip(tone(3.7, 3.0, 0.25))];
    let files: Vec<_> = ["whole.wav", "first.wav", "rest.wav", "long.wav"].into_iter().zip(&clips).collect();
    let text = format!("engine = {{ output = 'mono', {engine} }}\n{PATCHES}\n[[sound]]\nname = 'a'\n{sound}");
    scene(&text, &files).unwrap().offline().unwrap()
}

fn project(sound: &str) -> Offline {
    project_in("limiter = false", sound)
}

/// Runs each step's commands, and then renders for its seconds.
fn perform(engine: &mut Offline, steps: &[(&str, f64)]) -> Vec<f32> {
    let mut out = Vec::new();
    for &(commands, seconds) in steps {
        run(engine, commands);
        out.extend(hear(engine, seconds));
    }
    out
}

fn last_sound_s(samples: &[f32]) -> f64 {
    samples.iter().rposition(|sample| sample.abs() > 1e-4).unwrap() as f64 / 48_000.0
}

#[test]
fn effects_carry_on_from_a_start_clip_as_if_the_two_were_one() {
    for effect in
        ["'compressor', threshold_db = -30", "'gate'", "'chorus'", "'distortion'", "'pitch_shift', semitones = 7"]
    {
        for play in ["play a", "play a pitch=1.3", "play a at=1,0,-2"] {
            let render = |clips: &str| {
                perform(&mut project(&format!("{clips}\neffects = [{{ kind = {effect} }}]")), &[(play, 0.6)])
            };
            let joined = render("start = ['first.wav']\nclips = ['rest.wav']");
            let difference = largest_difference(&joined, &render("clips = ['whole.wav']"));
            assert!(difference < 1e-4, "{effect}, {play}: {difference}");
        }
    }
}

#[test]
fn a_seek_and_the_next_line_go_by_a_sources_new_length() {
    for (sound, change, end_s) in [(KEY, "decay_ms=1500", 1.1), (CLIP, "pitch=0.5", 1.9), (CLIP, "tempo=0.5", 1.9)] {
        let mut engine = project(sound);
        let out = perform(&mut engine, &[("say a as=v;say b", 0.1), (&format!("set v {change}"), 2.0)]);
        assert_below(level_db(span(&out, 0.0, end_s - 0.02), 3000.0), -70.0);
        assert_near(level_db(span(&out, end_s + 0.04, end_s + 0.14), 3000.0), db(0.25), 0.1);
    }
    let out = perform(&mut project(KEY), &[("play a as=v;set v decay_ms=1500", 0.5), ("seek v 0.5", 1.5)]);
    assert_near(last_sound_s(&out), 1.5, 0.02);
}

#[test]
fn a_note_that_is_given_a_sustain_becomes_a_loop() {
    let mut engine = project(KEY);
    perform(&mut engine, &[("play a as=v", 0.1), ("set v sustain=0.5", 0.5), ("voices 1;play b gain_db=6", 0.1)]);
    let voice = engine.voice_named("v").unwrap().unwrap();
    assert_eq!(engine.status(voice).unwrap().state, PlayState::Virtual);
}

#[test]
fn a_loop_comes_round_at_its_envelopes_pace() {
    let sound = "source = { kind = 'key', attack_ms = 0, decay_ms = 0.4 }\nloop = true";
    let out = perform(&mut project(sound), &[("play a as=v", 0.2), ("set v decay_ms=2.5", 0.4)]);
    // 19 frames, and then 120, make the sidebands of the tone.
    assert!(level_db(span(&out, 0.0, 0.19), 1000.0 + 48_000.0 / 19.0) > -35.0);
    assert!(level_db(span(&out, 0.3, 0.6), 1400.0) > -35.0);
}

#[test]
fn new_times_leave_a_held_note_at_its_level() {
    let sound = "source = { kind = 'key', sustain = 0.2 }";
    let changed = perform(&mut project(sound), &[("play a as=v", 0.6), ("set v attack_ms=2000 decay_ms=2000", 0.5)]);
    assert_eq!(changed, perform(&mut project(sound), &[("play a", 1.1)]));
}

#[test]
fn a_clip_source_has_a_tempo() {
    let out = perform(&mut project(CLIP), &[("play a tempo=2", 1.0)]);
    assert_near(last_sound_s(&out), 0.5, 0.005);
    assert_near(level_db(span(&out, 0.1, 0.4), 1000.0), db(0.25), 0.1);
}

#[test]
fn clips_lfos_and_clocked_notes_come_back_where_they_would_have_been() {
    for change in ["pan=0", "pitch=1.5", "speed=2", "rate_hz=0.7", "rate_hz=0 over_s=0.2", "bpm=70"] {
        // A note's age goes by the clock's present pace, so that is changed ahead of the latest beat.
        for wait_s in [0.05, 0.6].into_iter().filter(|&wait_s| wait_s > 0.5 || change != "bpm=70") {
            let render = |others: &str| {
                let steps =
                    [("play a as=v", 0.4), (&*format!("set v {change}"), 0.2 + wait_s), (others, 0.1), ("stop w", 0.4)];
                let out = perform(&mut project("source = { kind = 'busy' }"), &steps);
                out[out.len() - 9600..].to_vec()
            };
            let difference = largest_difference(&render("voices 1;play b as=w gain_db=6"), &render("play b as=w"));
            assert!(difference < 0.01, "{change} after {wait_s} s: {difference}");
        }
    }
}

#[test]
fn a_tail_neither_ducks_nor_keeps_a_voice_from_a_new_sound() {
    let sound = "clips = ['first.wav']\neffects = [{ kind = 'reverb', decay_s = 2, mix = 0.2 }]\nbus = 'dialogue'
        [[duck]]\nname = 'talk'\ntrigger = 'dialogue'\ntarget = 'music'\ngain_db = -12\nrelease_ms = 50";
    let out = perform(&mut project(sound), &[("play b bus=music;play a gain_db=-40", 1.2)]);
    assert_near(level_db(span(&out, 0.2, 0.25), 3000.0), db(0.25) - 12.0, 0.5);
    assert_near(level_db(span(&out, 1.0, 1.2), 3000.0), db(0.25), 0.1);

    let mut engine = project(sound);
    perform(&mut engine, &[("voices 1;play a", 1.0), ("play b bus=dialogue gain_db=-3", 0.1)]);
    assert_eq!(ends(&mut engine), [End::Stopped(StopReason::Reclaimed)]);
}

#[test]
fn a_sources_own_gain_moves_the_window_as_its_sounds_does() {
    let render = |sound: &str| {
        perform(&mut project_in("limiter = true", sound), &[("play a as=v;play b", 0.3), ("stop v", 0.3)])
    };
    let by_source = render("source = { kind = 'sine', gain_db = 20 }");
    let by_sound = render("source = { kind = 'sine' }\ngain_db = 20");
    assert_below(largest_difference(&by_source, &by_sound), 1e-4);
}

#[test]
fn a_locale_has_a_source() {
    let mut engine = project("clips = ['whole.wav']\nlocale.fr.source = { kind = 'sine', frequency_hz = 500 }");
    assert_near(level_db(&perform(&mut engine, &[("locale fr;play a", 0.2)]), 500.0), 0.0, 0.1);
}

#[test]
fn a_spatial_node_falls_silent_with_its_emitter() {
    let graph = "clips = ['whole.wav']
        [[node]]\nname = 'hum'\nkind = 'sine'\n[[node]]\nname = 'place'\nkind = 'spatial'\nemitter = 'car'
        [[edge]]\nfrom = 'hum'\nto = 'place'\n[[edge]]\nfrom = 'place'\nto = 'out'";
    let add = "emitter add car at=0,0,-1";
    let out = perform(&mut project(graph), &[(add, 0.2), ("emitter remove car", 0.2), (add, 0.2)]);
    assert_below(level_db(span(&out, 0.3, 0.4), 440.0), -120.0);
    assert_near(level_db(span(&out, 0.5, 0.6), 440.0), level_db(span(&out, 0.1, 0.2), 440.0), 0.01);
}

#[test]
fn an_effect_that_is_added_under_a_snapshot_takes_its_value() {
    let mixer = "clips = ['whole.wav']\n[[bus]]\nname = 'sfx'\neffects = [{ kind = 'gain' }]
        [[snapshot]]\nname = 'far'\nset = { 'bus/sfx/effect/gain' = { gain_db = -20 } }";
    let steps = [
        ("play b;snapshot far on", 0.5),
        ("effect remove sfx gain", 0.1),
        ("effect add sfx gain gain_db=-6", 1.0),
        ("snapshot far off", 1.0),
    ];
    let out = perform(&mut project(mixer), &steps);
    assert_near(level_db(span(&out, 1.4, 1.6), 3000.0), db(0.25) - 20.0, 0.01);
    assert_near(level_db(span(&out, 2.4, 2.6), 3000.0), db(0.25) - 6.0, 0.01);
}
