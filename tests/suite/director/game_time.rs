//! A bus's speed, and stopping by bus or by name.

use super::*;

fn end_frames(engine: &mut Offline) -> Vec<(String, u64)> {
    let end = |event: tonegraph::Event| match event.kind {
        EventKind::Stopped { sound, .. } => Some((sound.to_string(), event.frame)),
        _ => None,
    };
    events(engine).into_iter().filter_map(end).collect()
}

#[test]
fn speeds_multiply_down_the_tree_and_leave_other_buses_alone() {
    let text = "engine = { output = 'mono', limiter = false }
        bus = [{ name = 'guns', parent = 'sfx' }]
        sound = [{ name = 'a', clips = ['tone.wav'], loop = true }]";
    let mut engine = scene(text, &[("tone.wav", &clip(tone(1000.0, 1.0, 0.25)))]).unwrap().offline().unwrap();
    run(&mut engine, "play a bus=guns;play a bus=sfx;play a bus=ui");
    hear(&mut engine, 0.1);
    run(&mut engine, "speed sfx 0.5;speed guns 1.5");
    let heard = hear(&mut engine, 0.6);
    for hz in [500.0, 750.0, 1000.0] {
        assert_near(level_db(span(&heard, 0.1, 0.6), hz), db(0.25), 0.05);
    }
    assert_below(sharpest_bend(&heard), 0.015);
}

#[test]
fn a_layers_delay_is_slowed_too() {
    let mut engine = steady_project("sound = [{ name = 'a', layer = [{ clips = ['1@4800'], delay_ms = 100 }] }]");
    run(&mut engine, "speed sfx 0.5;play a");
    let heard = hear(&mut engine, 0.5);
    assert!(heard.iter().position(|&sample| sample > 0.5).unwrap().abs_diff(9600) <= 1);
    assert!(end_frames(&mut engine)[0].1.abs_diff(19_200) <= 1);
}

#[test]
fn a_glide_of_speed_ends_a_sound_where_its_integral_says() {
    let mut engine = steady_project("sound = [{ name = 'a', clips = ['1@96000'] }]");
    run(&mut engine, "play a");
    hear(&mut engine, 0.512);
    run(&mut engine, "speed sfx 2 over_s=0.5");
    hear(&mut engine, 2.0);
    let end_s = 0.512 + 0.5 + (2.0 - 0.512 - 0.5 * 1.5) / 2.0;
    assert_near(end_frames(&mut engine)[0].1 as f64 / RATE as f64, end_s, 0.003);
}

#[test]
fn beats_follow_the_musics_speed() {
    let mut engine = steady_project(
        "sound = [{ name = 'a', clips = ['1@480000'] }]\nplaylist = [{ name = 'p', tracks = ['a'], bpm = 120 }]",
    );
    run(&mut engine, "speed music 0.5;music play p");
    hear(&mut engine, 2.1);
    let beats = said(&events(&mut engine), "beat");
    assert_eq!(beats, ["{frame:0,bar:1,beat:1}", "{frame:48000,bar:1,beat:2}", "{frame:96000,bar:1,beat:3}"]);
}

#[test]
fn a_loop_out_of_earshot_keeps_its_buses_time() {
    let ramp = clip((0..10 * RATE).map(|frame| frame as f32 / RATE as f32).collect());
    let text = "engine = { output = 'mono', limiter = false }
        sound = [{ name = 'a', clips = ['ramp.wav'], loop = true, max_distance_m = 10, air_absorption = 0 }]";
    let mut engine = scene(text, &[("ramp.wav", &ramp)]).unwrap().offline().unwrap();
    run(&mut engine, "play a at=500,0,0");
    hear(&mut engine, 1.0);
    run(&mut engine, "speed sfx 0.25");
    hear(&mut engine, 2.0);
    run(&mut engine, "listener at=500,0,1");
    assert_near(settle(&mut engine, 1.0), 1.75, 0.01);
}

#[test]
fn an_impossible_speed_is_refused() {
    let mut engine = steady_project("");
    for factor in ["0", "-1", "1000"] {
        let outcome = format!("speed sfx {factor}").parse().and_then(|command| engine.run(&command));
        assert!(outcome.unwrap_err().to_string().contains("0.01"));
    }
}

const LOOPS: &str = "bus = [{ name = 'guns', parent = 'sfx' }]
    playlist = [{ name = 'p', tracks = ['tune'], crossfade_ms = 0 }]
    sound = [
        { name = 'gun', clips = ['1@100'], loop = true, bus = 'guns' },
        { name = 'gun.big', clips = ['2@100'], loop = true },
        { name = 'gunner', clips = ['4@100'], loop = true, bus = 'ui' },
        { name = 'tune', clips = ['8@9600'] },
    ]";

#[test]
fn a_stop_takes_a_bus_with_its_children_or_a_sound_with_those_below_its_name() {
    for (target, level) in
        [("bus/guns", 14.0), ("bus/sfx", 12.0), ("bus/music", 7.0), ("sound/gun", 12.0), ("sound/tune", 7.0)]
    {
        let mut engine = steady_project(LOOPS);
        run(&mut engine, "play gun;play gun.big;play gunner;music play p");
        assert_eq!(settle(&mut engine, 0.1), 15.0);
        run(&mut engine, &format!("stop {target} fade_ms=50"));
        assert_eq!(settle(&mut engine, 0.5), level, "{target}");
    }
}

#[test]
fn a_scripts_play_can_loop_and_outrank_another() {
    let mut engine = steady_project("sound = [{ name = 'a', clips = ['1@100'] }, { name = 'b', clips = ['2@100'] }]");
    run(&mut engine, "voices 1;play a loop=true priority=5;play b loop=true");
    assert_eq!(settle(&mut engine, 0.5), 1.0);
}
