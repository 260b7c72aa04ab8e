use tonegraph::world::{Hit, RayCaster};
use tonegraph::{Play, Tween};

use super::*;

const WALL: &str = "[[wall]]; name = 'door'; min = [-20, -20, -3]; max = [20, 20, -2]";
const TWO_TONES: &str = "clips = ['100+4000hz']; min_distance_m = 30";
const POOL: &str =
    "[[zone]]; name = 'pool'; min = [-9, -9, -9]; max = [9, -1, 9]; underwater = true; transition_ms = 50";

fn one_pole_db(hz: f64, cutoff_hz: f64) -> f64 {
    -db(1.0 + (hz / cutoff_hz) * (hz / cutoff_hz)) / 2.0
}

/// Checks the gain and the lowpass that this much occlusion should bring.
#[track_caller]
fn assert_occluded(heard: &Clip, end_s: f64, amount: f64) {
    for hz in [100.0, 4000.0] {
        assert_near(gain_db(heard, 0, hz, end_s), -6.0 * amount + one_pole_db(hz, 1000.0 / amount), 0.12);
    }
}

#[test]
fn a_wall_occludes_by_its_strength_and_by_every_factor() {
    let behind = "0 play a at=0,0,-5";
    let zone = format!("{WALL}; [[zone]]; name = 'z'; min = [-1, -1, -1]; max = [1, 1, 1]; occlusion = 0.25");
    for (keys, tables, script, amount) in [
        ("", WALL, behind, 1.0),
        ("", WALL, "0 play a at=0,0,-1", 0.0),
        ("", &format!("{WALL}; strength = 0.5"), behind, 0.5),
        ("occlusion = 0.5", WALL, behind, 0.5),
        ("", &zone, behind, 0.25),
        ("", WALL, "0 play a at=0,0,-5;0.1 world occlusion=2", 2.0),
        ("", WALL, "0 play a at=0,0,-5;0.1 open door 0.75", 0.25),
        (
            "",
            &format!("mixer = {{ profile = 'low' }}; {WALL}; [[profile]]; name = 'low'; occlusion = false"),
            behind,
            0.0,
        ),
        ("", POOL, "0 play a at=0,-3,0", 0.7),
    ] {
        assert_occluded(&render(MONO, &format!("{TWO_TONES};{keys}"), tables, script, 0.5), 0.5, amount);
    }
}

#[test]
fn it_is_there_from_a_sounds_first_frame_and_eases_over_100_ms_later() {
    let heard = render(MONO, &format!("{TONE};min_distance_m = 9"), WALL, "0 play a at=0,0,-5;0.3 open door", 0.6);
    let level = |at_s: f64| db(peak(span(heard.channel(0), at_s, at_s + 0.0025)) / 0.25);
    assert_near(level(0.0), -6.0 + one_pole_db(400.0, 1000.0), 0.3);
    assert_near(level(0.36), -3.0, 1.2);
    assert_near(level(0.44), 0.0, 0.01);
    assert_smooth(&heard);
}

#[test]
fn an_edge_occludes_in_part() {
    let edge = "[[wall]]; min = [0, -20, -3]; max = [20, 20, -2.9]";
    let gains = [-2.0, -0.3, -0.1, 0.1, 0.3, 2.0]
        .map(|x| mono_gain_db("min_distance_m = 30", edge, &format!("0 play a at={x},0,-4")));
    assert!(gains.windows(2).all(|pair| pair[1] < pair[0] - 0.5), "{gains:?}");
    assert_near(gains[0], 0.0, 0.01);
    assert_near(gains[5], -6.0 + one_pole_db(400.0, 1000.0), 0.05);
}

#[test]
fn an_impact_on_a_visible_wall_is_clear_and_one_on_its_far_side_is_not() {
    for (at, amount) in [("0,0,-2", 0.0), ("19,0,-2.03", 0.0), ("19,0,-1.9", 0.0), ("0,0,-3", 1.0)] {
        assert_occluded(&render(MONO, TWO_TONES, WALL, &format!("0 play a at={at}"), 0.3), 0.3, amount);
    }
}

#[test]
fn the_games_rays_are_cast_on_its_thread_within_the_budget_and_reach_every_sound() {
    let mut engine = start(MONO, TWO_TONES, "world = { rays_per_update = 20 }", "");
    for index in 0..30 {
        _ = engine.play(Play::new("a").pose([index as f32 / 10.0, 0.0, -5.0]).gain_db(db(1.0 / 30.0) as f32)).unwrap();
    }
    let game = std::thread::current().id();
    for _ in 0..10 {
        let mut rays = 0;
        engine.cast_rays(&mut |from: [f32; 3], to: [f32; 3]| {
            rays += u32::from(std::thread::current().id() == game);
            Some(Hit::new([0, 1, 2].map(|axis| (from[axis] + to[axis]) / 2.0), [0.0, 0.0, 1.0]).strength(0.5))
        });
        assert_eq!(rays, 20);
        hear(&mut engine, 1.0 / 60.0);
    }
    assert_occluded(&engine.render(0.3).unwrap(), 0.3, 0.5);
}

#[test]
fn the_games_liquid_sets_a_floor() {
    struct Sea;
    impl RayCaster for Sea {
        fn cast(&mut self, _: [f32; 3], _: [f32; 3]) -> Option<Hit> {
            None
        }

        fn is_in_liquid(&mut self, point: [f32; 3]) -> bool {
            point[1] < -1.0
        }
    }
    let mut engine = start(MONO, TWO_TONES, "world = { liquid_occlusion = 0.4 }", "");
    engine.play(Play::new("a").pose([0.0, -3.0, 0.0])).unwrap();
    engine.cast_rays(&mut Sea);
    assert_occluded(&engine.render(0.3).unwrap(), 0.3, 0.4);
}

#[test]
fn under_water_each_class_has_its_tone() {
    let treble_db = |keys: &str, play: &str| {
        let script =
            format!("0 play a {play};0.3 listener at=0,-3,0;0.7 listener at=0,0,0;0.7 world liquid_occlusion=0");
        let heard = render(MONO, &format!("{TWO_TONES};occlusion = 0;{keys}"), POOL, &script, 1.3);
        for end_s in [0.3, 1.3] {
            assert_near(gain_db(&heard, 0, 4000.0, end_s), 0.0, 0.001);
        }
        gain_db(&heard, 0, 4000.0, 0.7)
    };
    let two_poles_db = |cutoff_hz: f64| 2.0 * one_pole_db(4000.0, cutoff_hz * 1.554);
    for (keys, play, expected) in [
        ("", "at=0,-3,-1", two_poles_db(500.0)),
        ("bus = 'music'", "", 0.0),
        ("bus = 'music'; class = 'world'", "", two_poles_db(500.0)),
        ("class = 'player'", "", two_poles_db(1200.0)),
        ("bus = 'ui'", "", 0.0),
        ("class = 'ui'", "at=0,-3,-1", 0.0),
    ] {
        assert_near(treble_db(keys, play), expected, 0.25);
    }
    let late = render(MONO, TWO_TONES, POOL, "0 listener at=0,-3,0;0.1 play a", 0.31);
    assert_near(gain_db(&late, 0, 4000.0, 0.31), two_poles_db(500.0), 0.25);
}

#[test]
fn a_tone_can_be_a_band_pass_which_the_zone_scales_and_which_sets_in_smoothly() {
    let tables = |strength: f32| {
        format!(
            "[[tone]]; environment = 'outdoor'; highpass_hz = 200; lowpass_hz = 3000; gain_db = -2;\
             [[zone]]; name = 'yard'; min = [1, -1, -1]; max = [3, 1, 1]; outdoor = true; tone = {strength}; transition_ms = 20"
        )
    };
    for strength in [1.0, 0.5] {
        let heard = render(
            MONO,
            "clips = ['50+200+800+3000+6000hz']",
            &tables(strength),
            "0 play a;0.1 listener at=2,0,0",
            0.5,
        );
        let strength = f64::from(strength);
        for hz in [50.0, 200.0, 800.0, 3000.0, 6000.0] {
            let passed = one_pole_db(hz, 3000.0 * 1.554 / strength) + one_pole_db(200.0 * strength / 1.554, hz);
            assert_near(gain_db(&heard, 0, hz, 0.5), 2.0 * passed - 2.0 * strength, 0.4);
        }
    }
    assert_smooth(&render(MONO, TONE, &tables(1.0), "0 play a;0.1 listener at=2,0,0;0.3 listener at=0,0,0", 0.5));
}

/// A wall across z = −2.
fn games_wall(from: [f32; 3], to: [f32; 3]) -> Option<Hit> {
    let share = (-2.0 - from[2]) / (to[2] - from[2]);
    let point = [0, 1, 2].map(|axis| from[axis] + share * (to[axis] - from[axis]));
    (0.0..=1.0).contains(&share).then(|| Hit::new(point, [0.0, 0.0, 1.0]))
}

/// An engine whose game has been casting rays for a while.
fn casting(keys: &str) -> Offline {
    let mut engine = start(MONO, &format!("clips = ['6000hz']; min_distance_m = 30; {keys}"), "", "");
    for _ in 0..5 {
        engine.cast_rays(&mut games_wall);
        hear(&mut engine, 0.016);
    }
    engine
}

#[test]
fn a_sound_behind_the_games_wall_is_never_heard_clear() {
    for (keys, wait_s) in [("loop = false", 0.0), ("loop = false", 0.012), ("", 0.0), ("", 0.012)] {
        let mut engine = casting(keys);
        engine.play(Play::new("a").pose([0.0, 0.0, -4.0])).unwrap();
        let mut heard = hear(&mut engine, wait_s);
        engine.cast_rays(&mut games_wall);
        heard.extend(hear(&mut engine, 0.3));
        let settled = peak(span(&heard, 0.2, 0.3));
        assert!(settled > 0.0 && db(settled / 0.25) < -20.0);
        assert_below(db(peak(&heard) / settled), 5.0);
    }
}

#[test]
fn a_one_shot_in_the_open_waits_for_its_ray_and_keeps_its_attack() {
    let play = Play::new("a").pose([0.0, 0.0, -1.0]);
    let mut plain = start(MONO, "clips = ['6000hz']; min_distance_m = 30; loop = false", "", "");
    hear(&mut plain, 0.08);
    plain.play(play.clone()).unwrap();
    let expected = hear(&mut plain, 0.1);
    for wait_s in [0.0, 0.016] {
        let mut engine = casting("loop = false");
        engine.play(play.clone()).unwrap();
        assert_eq!(peak(&hear(&mut engine, wait_s)), 0.0);
        engine.cast_rays(&mut games_wall);
        assert_below(largest_difference(&hear(&mut engine, 0.1), &expected), 1e-6);
    }
}

#[test]
fn nothing_waits_long_for_a_game_that_has_stopped_casting() {
    for keys in ["loop = false", ""] {
        let mut engine = casting(keys);
        engine.play(Play::new("a").pose([0.0, 0.0, -1.0])).unwrap();
        assert_near(gain_db(&engine.render(0.35).unwrap(), 0, 6000.0, 0.35), 0.0, 0.01);
    }
}

#[test]
fn a_pause_outlasts_the_wait_for_a_ray() {
    let mut engine = casting("loop = false");
    let voice = engine.play(Play::new("a").pose([0.0, 0.0, -1.0])).unwrap();
    engine.pause(voice, Tween::default()).unwrap();
    engine.cast_rays(&mut games_wall);
    assert_eq!(peak(&hear(&mut engine, 0.3)), 0.0);
    engine.resume(voice, Tween::default()).unwrap();
    assert_near(gain_db(&engine.render(0.3).unwrap(), 0, 6000.0, 0.3), 0.0, 0.01);
}

#[test]
fn under_water_music_and_narration_stay_clear_but_a_voice_nearby_does_not() {
    let treble_db = |command: &str| {
        let script = format!("0 listener at=0,-3,0;0 {command}");
        gain_db(&render(MONO, &format!("{TWO_TONES}; loop = false"), POOL, &script, 0.5), 0, 4000.0, 0.5)
    };
    for command in ["play a bus=music", "play a bus=music at=0,-3,-1", "play a bus=dialogue", "say a"] {
        assert_near(treble_db(command), 0.0, 0.001);
    }
    assert_below(treble_db("say a at=0,-3,-1"), -15.0);
}

#[test]
fn a_game_can_take_its_rays_and_answer_them_frames_later() {
    let mut engine = start(MONO, TWO_TONES, "world = { rays_per_update = 20 }", "");
    for index in 0..12 {
        _ = engine.play(Play::new("a").pose([index as f32 / 10.0, 0.0, -5.0]).gain_db(db(1.0 / 12.0) as f32)).unwrap();
    }
    // Each batch is for other sounds, although none has been answered.
    let batches = [(); 3].map(|()| engine.take_rays());
    hear(&mut engine, 0.03);
    assert_eq!(
        engine.answer_rays(batches[0].clone(), &[]).unwrap_err().to_string(),
        "the batch has 20 rays, and there are 0 answers"
    );
    for batch in batches {
        let hits: Vec<_> = batch.rays().iter().map(|ray| games_wall(ray.from, ray.to)).collect();
        engine.answer_rays(batch, &hits).unwrap();
    }
    assert_occluded(&engine.render(0.3).unwrap(), 0.3, 1.0);
}

#[test]
fn a_game_can_set_a_sounds_occlusion_in_place_of_the_walls() {
    for (wall, by_the_wall) in [(WALL.into(), true), (format!("{WALL}; material = 'brick'"), false)] {
        let mut engine = start(MONO, TWO_TONES, &wall, "");
        let voice = engine.play(Play::new("a").pose([0.0, 0.0, -5.0]).occlusion(0.25)).unwrap();
        assert_occluded(&engine.render(0.21).unwrap(), 0.21, 0.25);
        engine.set_voice_occlusion(voice, 0.5).unwrap();
        assert_occluded(&engine.render(0.4).unwrap(), 0.4, 0.5);
        engine.set_voice_occlusion(voice, None).unwrap();
        let heard = engine.render(0.4).unwrap();
        if by_the_wall {
            assert_occluded(&heard, 0.4, 1.0);
        } else {
            assert_below(gain_db(&heard, 0, 4000.0, 0.4), -28.0);
        }
        assert!(engine.set_voice_occlusion(voice, f32::NAN).is_err());
    }
    assert_occluded(&render(MONO, TWO_TONES, "", "0 play a as=h at=0,0,-5;0.1 occlude h 0.5", 0.5), 0.5, 0.5);
}
