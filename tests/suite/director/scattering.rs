//! Sounds that play again and again.

use tonegraph::sounds::PlayState;

use super::*;

const STEADY: &str =
    "sound = [{ name = 'a', clips = ['1@100', '2@100'], select = 'sequence', scatter = { every_s = [0.1, 0.1] } }]";
const RANDOM: &str = "sound = [{ name = 'a', clips = ['1@100'], scatter = { every_s = [0.05, 0.3] } }]";

fn onsets(samples: &[f32]) -> Vec<usize> {
    (0..samples.len()).filter(|&frame| samples[frame] != 0.0 && (frame == 0 || samples[frame - 1] == 0.0)).collect()
}

#[test]
fn each_call_comes_on_its_frame_with_a_new_pick() {
    let mut engine = steady_project(STEADY);
    run(&mut engine, "play a");
    let heard = runs(&hear(&mut engine, 0.25));
    assert_eq!(heard[..5], [(1.0, 100), (0.0, 4700), (2.0, 100), (0.0, 4700), (1.0, 100)]);
}

#[test]
fn the_program_hears_of_one_play() {
    let mut engine = steady_project(STEADY);
    run(&mut engine, "play a as=v");
    hear(&mut engine, 0.55);
    let voice = engine.voice_named("v").unwrap().unwrap();
    assert_eq!(engine.status(voice).unwrap().state, PlayState::Playing);
    assert!(engine.explain(voice).unwrap().to_string().contains("scatters"));
    run(&mut engine, "stop v");
    assert_eq!(peak(&hear(&mut engine, 0.5)), 0.0);
    assert_eq!(said(&engine.history(), "started").len(), 1);
    assert_eq!(ends(&mut engine), [End::Stopped(StopReason::Explicit)]);
}

#[test]
fn a_pause_puts_off_every_later_call_by_its_length() {
    for target in ["v", "bus/sfx"] {
        let mut engine = steady_project(STEADY);
        run(&mut engine, "play a as=v");
        hear(&mut engine, 0.128);
        run(&mut engine, &format!("pause {target}"));
        assert_eq!(peak(&hear(&mut engine, 0.512)), 0.0);
        run(&mut engine, &format!("resume {target}"));
        assert_eq!(onsets(&hear(&mut engine, 0.2)), [9600 - 6144, 14_400 - 6144]);
    }
}

#[test]
fn after_a_seek_the_calls_are_those_that_would_have_come() {
    let mut whole = steady_project(RANDOM);
    run(&mut whole, "play a");
    let whole = hear(&mut whole, 22.0);
    let mut engine = steady_project(RANDOM);
    run(&mut engine, "play a as=v");
    hear(&mut engine, 0.128);
    run(&mut engine, "seek v 20");
    assert_eq!(onsets(&hear(&mut engine, 2.0)), onsets(span(&whole, 20.0, 22.0)));
}

#[test]
fn its_buses_speed_sets_its_pace() {
    let mut engine = steady_project(STEADY);
    run(&mut engine, "speed sfx 0.5;play a");
    let heard: Vec<f32> = hear(&mut engine, 0.5).iter().map(|&sample| f32::from(sample > 0.5)).collect();
    let frames = onsets(&heard);
    assert!(frames.len() == 3 && frames[2].abs_diff(19_200) <= 2, "{frames:?}");
}

#[test]
fn calls_lie_on_a_ring_round_the_play() {
    let mut engine = steady_project(
        "[[sound]]\nname = 'a'\nclips = ['1@100']\nair_absorption = 0
        scatter = { every_s = [0.05, 0.05], distance_m = [5, 5] }",
    );
    run(&mut engine, "play a at=0,0,-15");
    let heard = hear(&mut engine, 10.0);
    let distances_m: Vec<f32> = onsets(&heard).iter().map(|frame| 1.0 / heard[frame + 50]).collect();
    assert_eq!(distances_m.len(), 200);
    assert_near(distances_m.iter().copied().fold(f32::MAX, f32::min), 10.0, 0.05);
    assert_near(distances_m.iter().copied().fold(0.0, f32::max), 20.0, 0.05);
}

#[test]
fn without_a_place_the_ring_follows_the_listener() {
    let mut engine = steady_project(
        "[[sound]]\nname = 'a'\nclips = ['1@100']\nair_absorption = 0
        scatter = { every_s = [0.1, 0.1], distance_m = [4, 4] }",
    );
    run(&mut engine, "play a");
    hear(&mut engine, 0.05);
    run(&mut engine, "listener at=5000,0,0");
    assert_near(peak(&hear(&mut engine, 0.3)), 0.25, 1e-3);
}

#[test]
fn out_of_earshot_it_sleeps_and_keeps_its_time() {
    let text = "[[sound]]\nname = 'a'\nclips = ['1@100']\nmax_distance_m = 20\nair_absorption = 0
        scatter = { every_s = [0.05, 0.3], distance_m = [2, 3] }";
    let [mut near, mut far] = [0, 500].map(|x| {
        let mut engine = steady_project(text);
        run(&mut engine, &format!("listener at={x},0,0;play a as=v at=0,0,0"));
        hear(&mut engine, 2.0);
        engine
    });
    let voice = far.voice_named("v").unwrap().unwrap();
    assert_eq!(far.status(voice).unwrap().state, PlayState::Virtual);
    run(&mut far, "listener at=0,0,0");
    let [near, far] = [&mut near, &mut far].map(|engine| onsets(span(&hear(engine, 3.0), 0.5, 3.0)));
    assert!(near.len() > 8);
    assert_eq!(far, near);
}

#[test]
fn it_ends_with_its_level() {
    let mut engine = steady_project(&format!("level = [{{ name = 'x' }}, {{ name = 'y' }}]\n{STEADY}"));
    run(&mut engine, "level x;play a");
    hear(&mut engine, 0.25);
    run(&mut engine, "level y");
    assert_eq!(peak(&hear(&mut engine, 0.5)), 0.0);
    assert_eq!(ends(&mut engine), [End::Stopped(StopReason::LevelChange)]);
}

#[test]
fn a_bed_and_its_scattered_layer_share_a_handle() {
    let mut engine = steady_project(
        "sound = [
            { name = 'wood', layer = [{ clips = ['4@100'], loop = true }, { sounds = ['bird'], delay_ms = 50 }] },
            { name = 'bird', clips = ['1@100'], scatter = { every_s = [0.1, 0.1] } },
        ]",
    );
    run(&mut engine, "play wood as=v");
    assert_eq!(runs(&hear(&mut engine, 0.2))[..4], [(4.0, 2400), (5.0, 100), (4.0, 4700), (5.0, 100)]);
    run(&mut engine, "set v gain_db=-20");
    assert_near(peak(span(&hear(&mut engine, 0.3), 0.1, 0.3)), 0.5, 1e-4);
    run(&mut engine, "stop v");
    assert_eq!(peak(span(&hear(&mut engine, 0.3), 0.05, 0.3)), 0.0);
}

#[test]
fn it_is_refused_as_a_line() {
    let mut engine = steady_project(STEADY);
    let error = engine.say("a", tonegraph::sounds::LinePriority::Normal).unwrap_err();
    assert!(error.to_string().contains("scattered"), "{error}");
}
