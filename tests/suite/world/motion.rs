use tonegraph::Play;
use tonegraph::sounds::Emitter;
use tonegraph::world::Pose;

use super::*;

const KILOHERTZ: &str = "clips = ['1000hz']; max_distance_m = 1000";

/// From the first and the last upward zero crossing.
fn frequency(samples: &[f32]) -> f64 {
    let crossing = |(at, pair): (usize, &[f32])| {
        (pair[0] <= 0.0 && pair[1] > 0.0).then(|| at as f64 + f64::from(pair[0] / (pair[0] - pair[1])))
    };
    let crossings: Vec<_> = samples.windows(2).enumerate().filter_map(crossing).collect();
    (crossings.len() - 1) as f64 * RATE as f64 / (crossings[crossings.len() - 1] - crossings[0])
}

fn shifted(keys: &str, tables: &str, script: &str) -> f64 {
    frequency(span(render(MONO, &format!("{KILOHERTZ};{keys}"), tables, script, 1.0).channel(0), 0.6, 1.0))
}

#[test]
fn doppler_follows_both_bodies() {
    let coming = "0 play a at=0,0,-50 velocity=0,0,34.3";
    for (keys, tables, script, expected) in [
        ("", "", coming, 1000.0 / 0.9),
        ("", "", "0 play a at=0,0,-50;0 listener velocity=0,0,-34.3", 1100.0),
        ("", "", "0 play a at=0,0,-50 velocity=0,0,-34.3;0 listener velocity=0,0,-34.3", 1000.0),
        ("", "", "0 play a at=0,0,-50 velocity=34.3,0,0", 1000.0),
        ("", "", "0 play a at=0,0,-100;0 listener at=0,0,-68.6 over_s=2", 1100.0),
        ("doppler = 0.5", "", coming, 1000.0 / 0.95),
        ("", "world = { units_per_metre = 2 }", coming, 1000.0 / 0.95),
        ("", "", &format!("{coming};0.1 world doppler=2"), 1000.0 / 0.8),
        ("", "", &format!("{coming};0.1 world speed_of_sound=686"), 1000.0 / 0.95),
        ("", "mixer = { profile = 'low' }; [[profile]]; name = 'low'; doppler = false", coming, 1000.0),
        ("", "", "0 play a at=0,0,-50 velocity=0,0,5000", 2000.0),
    ] {
        assert_near(shifted(keys, tables, script), expected, 0.1);
    }
}

#[test]
fn a_velocity_is_derived_from_a_jittery_game_loop_and_ends_with_the_motion() {
    let mut engine = start(MONO, KILOHERTZ, "", "");
    let car = engine.add_emitter(Emitter::new().pose([0.0, 0.0, -100.0])).unwrap();
    engine.play(Play::new("a").emitter(car)).unwrap();
    let mut heard = Vec::new();
    for frame in 0..90 {
        engine.move_emitter(car, [0.0, 0.0, -100.0 + 34.3 * frame as f32 / 60.0]).unwrap();
        // As when the clock moves by callbacks of 10 ms.
        heard.extend(hear(&mut engine, [0.02, 0.02, 0.01][frame % 3]));
    }
    for tenth in 7..15 {
        assert_near(frequency(span(&heard, f64::from(tenth) / 10.0, f64::from(tenth + 1) / 10.0)), 1000.0 / 0.9, 4.0);
    }
    assert_near(frequency(span(&hear(&mut engine, 1.0), 0.7, 1.0)), 1000.0, 0.01);
}

#[test]
fn a_teleport_or_an_impossible_step_leaves_the_playhead_alone() {
    let moved = |poses: [Pose; 2]| {
        let mut engine = start(MONO, NOISE, "", "");
        let voice = engine.play(Play::new("a").pose(poses[0])).unwrap();
        for pose in [poses[0], poses[0], poses[1]] {
            hear(&mut engine, 0.016);
            engine.move_voice(voice, pose).unwrap();
        }
        span(&hear(&mut engine, 0.5), 0.1, 0.5).to_vec()
    };
    let at = |z: f32| Pose::new().at([0.0, 0.0, z]);
    assert_eq!(moved([at(-58.0), at(-60.0).teleport()]), moved([at(-60.0); 2]));
    assert_eq!(moved([at(-10.0), at(-60.0)]), moved([at(-60.0); 2]));
    assert_ne!(moved([at(-58.0), at(-60.0)]), moved([at(-60.0); 2]));
}

#[test]
fn a_sudden_start_bends_the_pitch_smoothly() {
    let heard = render(MONO, KILOHERTZ, "", "0 play a as=v at=0,0,-200;0.2 move v at=0,0,-100 over_s=1", 0.8);
    let pitches: Vec<_> = span(heard.channel(0), 0.15, 0.75).chunks(240).map(frequency).collect();
    assert!(pitches.windows(2).all(|pair| (-1.0..60.0).contains(&(pair[1] - pair[0]))), "{pitches:?}");
    assert_near(pitches[pitches.len() - 1], 1000.0 * 343.0 / 243.0, 1.0);
}

#[test]
fn a_turn_leaves_a_glide_alone() {
    for script in [
        "0 listener at=0,0,7 over_s=0.4;0.1 listener facing=1,0,0 over_s=0.1",
        "0 move v at=0,0,-8 over_s=0.4;0.1 move v facing=1,0,0 over_s=0.1",
    ] {
        assert_near(mono_gain_db("doppler = 0", "", &format!("0 play a as=v at=0,0,-1;{script}")), db(0.125), 0.01);
    }
}

#[test]
fn bodies_that_move_together_keep_their_pitch_although_callbacks_fall_between_their_moves() {
    let mut engine = start(MONO, KILOHERTZ, "", "");
    let emitter = engine.add_emitter(Emitter::new().pose([0.0, 0.0, -10.0])).unwrap();
    engine.play(Play::new("a").emitter(emitter)).unwrap();
    let mut heard = Vec::new();
    // 120 m/s, at 60 frames a second, with callbacks of 512 frames.
    for frame in 0..180 {
        let mut catch_up = |engine: &mut Offline| {
            while heard.len() < 800 * frame {
                heard.extend(hear(engine, 512.0 / 48_000.0));
            }
        };
        if frame % 10 < 5 {
            catch_up(&mut engine);
        }
        engine.set_listener([0.0, 0.0, -2.0 * frame as f32]).unwrap();
        catch_up(&mut engine);
        engine.move_emitter(emitter, [0.0, 0.0, -2.0 * frame as f32 - 10.0]).unwrap();
    }
    for window in heard[48_000..].chunks_exact(1200) {
        assert_near(frequency(window), 1000.0, 1.0);
    }
}

#[test]
fn doppler_follows_the_point_of_attenuation_and_not_the_camera() {
    let pitch = |glide: &str| {
        let script =
            format!("0 listener at=0,0,8 attenuate_at=0,0,0;0 play a at=100,0,0;0.2 listener {glide} over_s=1");
        frequency(span(render(MONO, KILOHERTZ, "", &script, 1.0).channel(0), 0.7, 1.0))
    };
    assert_near(pitch("at=30,0,0"), 1000.0, 0.01);
    assert_near(pitch("attenuate_at=34.3,0,0"), 1100.0, 1.0);
}

#[test]
fn the_point_of_attenuation_glides_away_from_the_head_and_back() {
    let script =
        "0 play a at=0,0,-21;0.2 listener attenuate_at=0,0,-20 over_s=2;2.5 listener attenuate_at=head over_s=2";
    let heard = render(MONO, &format!("{TONE}; doppler = 0"), "", script, 5.0);
    for (middle_s, distance_m) in [(0.7, 16.0), (1.2, 11.0), (2.35, 1.0), (3.5, 11.0), (4.8, 21.0)] {
        assert_near(gain_db(&heard, 0, 400.0, middle_s + 0.1), -db(distance_m), 0.3);
    }
}

#[test]
fn a_listener_rolls_over_the_glides_time() {
    let balance_db = |script: &str, end_s: f64| {
        let heard = render("", TONE, "", &format!("0 play a at=2,1,0;{script}"), end_s);
        gain_db(&heard, 1, 400.0, end_s) - gain_db(&heard, 0, 400.0, end_s)
    };
    let glide = "0.2 listener up=1,0,0 over_s=4";
    assert_near(balance_db(glide, 2.3), balance_db("0 listener up=1,1,0", 0.5), 0.3);
    assert_near(balance_db(glide, 4.6), balance_db("0 listener up=1,0,0", 0.5), 0.001);
}

#[test]
fn a_heading_and_an_up_that_glide_together_turn_as_one() {
    for goal in ["facing=0,0,1 up=0,-1,0", "facing=0,1,0 up=0,0,-1"] {
        let heard = render("", TONE, "", &format!("0 play a at=2,0,-1;0.2 listener {goal} over_s=2"), 2.5);
        let levels: Vec<_> = heard.channel(1).chunks(960).map(|window| rms(window) as f32).collect();
        assert_below(largest_difference(&levels[1..], &levels[..levels.len() - 1]), 0.003);
    }
}
