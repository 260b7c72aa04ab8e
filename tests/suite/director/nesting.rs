//! Sounds made of sounds, and what a layer can have of its own.

use tonegraph::mixer::BusSend;
use tonegraph::sounds::{Sound, SoundLayer, Variant};

use super::*;

fn fault(text: &str) -> String {
    scene(text, &[("a.wav", &clip(vec![1.0]))]).err().unwrap().to_string()
}

/// What each of `count` plays of `a` gives, a tenth of a second apart.
fn takes(engine: &mut Offline, count: usize) -> Vec<Vec<(f32, usize)>> {
    let take = |_| {
        run(engine, "play a");
        runs(&hear(engine, 0.128))
    };
    (0..count).map(take).collect()
}

#[test]
fn gains_add_and_pitches_multiply_down_the_nesting() {
    let text = "engine = { output = 'mono', limiter = false }
        sound = [
            { name = 'outer', gain_db = -3, pitch = 1.5, sounds = ['middle'] },
            { name = 'middle', layer = [{ sounds = ['inner'], gain_db = -2, pitch = 0.5 }] },
            { name = 'inner', gain_db = -4, pitch = 1.2, clips = ['tone.wav'] },
        ]";
    let mut engine = scene(text, &[("tone.wav", &clip(tone(1000.0, 1.0, 1.0)))]).unwrap().offline().unwrap();
    run(&mut engine, "play outer gain_db=-1");
    assert_near(level_db(span(&hear(&mut engine, 0.6), 0.1, 0.6), 900.0), -10.0, 0.05);
}

#[test]
fn delays_add_up_under_one_handle() {
    let mut engine = steady_project(
        "sound = [
            { name = 'gun', layer = [{ sounds = ['crack'] }, { sounds = ['shells'], delay_ms = 100 }] },
            { name = 'crack', clips = ['1@480'] },
            { name = 'shells', layer = [{ clips = ['2@480'] }, { clips = ['4@480'], delay_ms = 50 }] },
        ]",
    );
    run(&mut engine, "play gun");
    let heard = runs(&hear(&mut engine, 0.2));
    assert_eq!(heard[..5], [(1.0, 480), (0.0, 4320), (2.0, 480), (0.0, 1920), (4.0, 480)]);
    assert_eq!(said(&events(&mut engine), "stopped"), ["{frame:7680,voice:0,sound:gun,reason:finished}"]);
}

#[test]
fn a_list_of_sounds_is_picked_from_and_each_picks_its_own_clips() {
    let mut engine = steady_project(
        "sound = [
            { name = 'a', sounds = ['b', 'c'], select = 'sequence' },
            { name = 'b', clips = ['1@100', '2@100'], select = 'sequence' },
            { name = 'c', clips = ['4@100'] },
        ]",
    );
    let levels: Vec<f32> = takes(&mut engine, 5).iter().map(|take| take[0].0).collect();
    assert_eq!(levels, [1.0, 4.0, 2.0, 4.0, 1.0]);
}

#[test]
fn the_context_reaches_an_inner_sounds_variants() {
    let mut engine = steady_project(
        "sound = [
            { name = 'a', clips = ['1@100'], variant = [{ when = ['wet'], sounds = ['splash'] }] },
            { name = 'splash', clips = ['2@100'], variant = [{ when = ['deep'], clips = ['4@100'] }] },
        ]",
    );
    for (context, level) in [("dry", 1.0), ("wet", 2.0), ("wet,deep", 4.0), ("deep", 1.0)] {
        run(&mut engine, &format!("play a context={context}"));
        assert_eq!(hear(&mut engine, 0.128)[0], level, "{context}");
    }
}

#[test]
fn a_cycle_is_named_from_end_to_end() {
    let message = fault(
        "sound = [
            { name = 'hen', layer = [{ sounds = ['egg'] }] },
            { name = 'egg', clips = ['a.wav'], variant = [{ when = ['warm'], sounds = ['chick'] }] },
            { name = 'chick', sounds = ['hen'] },
        ]",
    );
    assert!(["hen", "egg", "chick"].iter().all(|name| message.contains(name)), "{message}");
}

#[test]
fn an_unknown_inner_sound_gets_a_suggestion() {
    let message = fault("sound = [{ name = 'gun', sounds = ['crak'] }, { name = 'crack', clips = ['a.wav'] }]");
    assert!(message.contains("crak") && message.contains("`crack`"), "{message}");
}

#[test]
fn layers_that_double_at_each_depth_are_refused() {
    let doubling = |depth: usize| {
        let layer = format!("{{ sounds = ['s{}'] }}", depth + 1);
        format!("[[sound]]\nname = 's{depth}'\nlayer = [{layer}, {layer}]\n")
    };
    let text: String = (0..14).map(doubling).collect();
    let mut engine = steady_project(&format!("{text}[[sound]]\nname = 's14'\nclips = ['1@100']"));
    let message = engine.play("s0").unwrap_err().to_string();
    assert!(message.contains("256"), "{message}");
}

#[test]
fn a_layer_is_in_its_share_of_plays() {
    let mut engine =
        steady_project("sound = [{ name = 'a', clips = ['1@100'], layer = [{ clips = ['2@100'], chance = 0.3 }] }]");
    let with_layer = takes(&mut engine, 400).iter().filter(|take| take[0].0 == 3.0).count();
    // Three standard deviations of the binomial.
    assert!(with_layer.abs_diff(120) < 28, "{with_layer}");
}

#[test]
fn a_play_with_no_layer_left_is_refused_for_chance() {
    let mut engine = steady_project("sound = [{ name = 'a', layer = [{ clips = ['2@100'], chance = 0 }] }]");
    assert_eq!(takes(&mut engine, 1), [[(0.0, 6144)]]);
    assert_eq!(ends(&mut engine), [End::Refused(RefuseReason::Chance)]);
}

#[test]
fn a_layers_random_gain_and_delay_fill_their_ranges() {
    let mut engine = steady_project(
        "[[sound]]\nname = 'a'\nlayer = [{ clips = ['1@100'], random_gain_db = [-12, 0], random_delay_ms = [10, 50] }]",
    );
    let takes = takes(&mut engine, 100);
    let range = |values: Vec<f64>| [f64::min, f64::max].map(|pick| values.iter().copied().reduce(pick).unwrap());
    let [least_ms, most_ms] = range(takes.iter().map(|take| take[0].1 as f64 / 48.0).collect());
    let [least_db, most_db] = range(takes.iter().map(|take| db(take[1].0)).collect());
    assert!((10.0..14.0).contains(&least_ms) && (46.0..=50.0).contains(&most_ms), "{least_ms} {most_ms}");
    assert!((-12.0..-11.0).contains(&least_db) && (-1.0..=0.0).contains(&most_db), "{least_db} {most_db}");
}

#[test]
fn a_layers_random_pitch_leaves_the_other_layers_alone() {
    let text = "engine = { output = 'mono', limiter = false }
        sound = [{ name = 'a', clips = ['low.wav'], layer = [{ clips = ['high.wav'], random_pitch = [1.5, 1.5] }] }]";
    let [low, high] = [400.0, 2000.0].map(|hz| clip(tone(hz, 1.0, 0.5)));
    let mut engine = scene(text, &[("low.wav", &low), ("high.wav", &high)]).unwrap().offline().unwrap();
    run(&mut engine, "play a");
    let heard = hear(&mut engine, 0.5);
    for hz in [400.0, 3000.0] {
        assert_near(level_db(&heard, hz), db(0.5), 0.05);
    }
}

#[test]
fn a_layer_is_mixed_into_its_own_bus() {
    let mut engine = steady_project(
        "sound = [{ name = 'a', loop = true, clips = ['1@100'], layer = [{ clips = ['2@100'], bus = 'ambient' }] }]",
    );
    run(&mut engine, "play a;mute ambient");
    assert_eq!(settle(&mut engine, 0.1), 1.0);
    run(&mut engine, "unmute ambient;mute sfx");
    assert_eq!(settle(&mut engine, 0.1), 2.0);
}

#[test]
fn layers_blend_by_distance_as_the_listener_walks() {
    let mut engine = steady_project(
        "[[sound]]\nname = 'a'\nloop = true\nmin_distance_m = 100\nair_absorption = 0\ndoppler = 0
        layer = [
            { clips = ['1@100'], curve = [{ parameter = 'distance', target = 'blend', points = [[10, 1], [30, 0]] }] },
            { clips = ['4@100'], curve = [{ parameter = 'distance', target = 'blend', points = [[10, 0], [30, 1]] }] },
        ]",
    );
    run(&mut engine, "play a at=0,0,-5");
    assert_near(hear(&mut engine, 0.1)[0], 1.0, 1e-4);
    for (z, level) in [(15, 5.0 * 0.5f64.sqrt()), (40, 4.0), (0, 1.0)] {
        run(&mut engine, &format!("listener at=0,0,{z}"));
        assert_near(settle(&mut engine, 0.5), level, 1e-3);
    }
}

const SENDING: &str = "bus = [{ name = 'echo' }]
    [[sound]]\nname = 'a'\nloop = true\nclips = ['1@100']\ngain_db = -6.0206\nsends = [{ to = 'echo', gain_db = -6.0206 }]";

#[test]
fn a_sounds_send_follows_its_gain_and_the_buses_above_it() {
    let mut engine = steady_project(SENDING);
    run(&mut engine, "play a as=v");
    assert_near(hear(&mut engine, 0.1)[0], 0.75, 1e-4);
    for (commands, level) in [
        ("volume sfx gain_db=-20", 0.075),
        ("mute echo", 0.05),
        ("unmute echo;route v ui", 0.75),
        ("set v gain_db=-20", 0.075),
        ("pause bus/ui", 0.0),
    ] {
        run(&mut engine, commands);
        assert_near(settle(&mut engine, 0.1), level, 1e-4);
    }
}

#[test]
fn a_sounds_send_is_ducked_with_its_bus() {
    let duck = "duck = [{ name = 'd', trigger = 'ui', target = 'sfx', gain_db = -20 }]";
    let mut engine =
        steady_project(&format!("{duck}\n{SENDING}\n[[sound]]\nname = 'b'\nclips = ['8@96000']\nbus = 'ui'"));
    run(&mut engine, "play a;play b");
    assert_near(settle(&mut engine, 1.0), 8.075, 1e-4);
}

#[test]
fn a_loop_starts_anywhere() {
    let ramp = clip((0..RATE).map(|frame| frame as f32 / RATE as f32).collect());
    let text = "engine = { output = 'mono', limiter = false }
        sound = [{ name = 'a', clips = ['ramp.wav'], loop = true, random_start = true }]";
    let mut engine = scene(text, &[("ramp.wav", &ramp)]).unwrap().offline().unwrap();
    let mut quarters = [0; 4];
    for _ in 0..80 {
        run(&mut engine, "play a as=v");
        quarters[(4.0 * settle(&mut engine, 0.032)) as usize] += 1;
        run(&mut engine, "stop v");
        hear(&mut engine, 0.032);
    }
    assert!(quarters.iter().all(|&count| count > 8), "{quarters:?}");
}

#[test]
fn rust_says_what_a_file_says() {
    let mut from_file = steady_project(
        "bus = [{ name = 'echo' }]
        [[sound]]\nname = 'b'\nclips = ['1@100']
        [[sound]]\nname = 'a'\nsounds = ['b']\nsends = [{ to = 'echo', gain_db = -9 }]
        variant = [{ when = ['wet'], sounds = ['b'] }]
        layer = [{ sounds = ['b'], chance = 0.5, random_gain_db = [-6, 0], random_delay_ms = [5, 9], bus = 'ui' }]",
    );
    let mut from_rust = steady_project("bus = [{ name = 'echo' }]\nsound = [{ name = 'b', clips = ['1@100'] }]");
    let layer = SoundLayer::of_sounds(["b"]).chance(0.5).random_gain_db([-6.0, 0.0]).random_delay_ms([5.0, 9.0]);
    let sound = Sound::new("a").sounds(["b"]).send(BusSend::to("echo").gain_db(-9.0));
    from_rust.define(sound.variant(Variant::of_sounds("wet", ["b"])).layer(layer.bus("ui"))).unwrap();
    let expected = takes(&mut from_file, 10);
    assert_ne!(expected[1..], expected[..9]);
    assert_eq!(takes(&mut from_rust, 10), expected);
}
