use tonegraph::sounds::{Emitter, Playback, PushSource};
use tonegraph::world::{Listener, Pose, Wall};
use tonegraph::{Layout, Play};

use super::*;

#[test]
fn each_rolloff_follows_its_formula() {
    for (keys, expected) in [
        ("", db(1.0 / 8.0)),
        ("min_distance_m = 2; rolloff_factor = 0.5", db(2.0 / 5.0)),
        ("min_distance_m = 20", 0.0),
        ("rolloff = 'linear'; max_distance_m = 15", db(0.5)),
        ("rolloff = 'exponential'", db(1.0 / 64.0)),
        ("rolloff = 'exponential'; rolloff_factor = 0.5", db(1.0 / 8f64.sqrt())),
        ("rolloff_curve = [[4, -3], [12, -23]]", -13.0),
        ("max_distance_m = 8.421053", db(0.5 / 8.0)),
    ] {
        assert_near(mono_gain_db(keys, "", "0 play a at=0,0,-8"), expected, 0.01);
    }
}

#[test]
fn units_per_metre_scale_every_distance_and_change_live() {
    let heard = render(
        MONO,
        TONE,
        "world = { units_per_metre = 100 }",
        "0 play a at=0,0,-400;0.5 world units_per_metre=50",
        1.0,
    );
    assert_near(gain_db(&heard, 0, 400.0, 0.5), db(1.0 / 4.0), 0.01);
    assert_near(gain_db(&heard, 0, 400.0, 1.0), db(1.0 / 8.0), 0.01);
    assert_smooth(&heard);
}

#[test]
fn a_cone_is_loud_ahead_and_quiet_behind() {
    let at = |facing: &str| {
        mono_gain_db("cone_deg = [90, 270]; cone_outer_db = -20", "", &format!("0 play a at=0,0,-1 facing={facing}"))
    };
    assert_near(at("0.5,0,1"), 0.0, 0.01);
    assert_near(at("1,0,0"), db(0.55), 0.01);
    assert_near(at("0,0,-1"), -20.0, 0.01);
}

#[test]
fn air_takes_more_treble_with_distance_unless_the_profile_says_no() {
    let treble_db = |tables: &str, metres: u32| {
        let heard = render(
            MONO,
            "clips = ['100+4000hz']; air_absorption = 1",
            tables,
            &format!("0 play a at=0,0,-{metres}"),
            0.5,
        );
        gain_db(&heard, 0, 4000.0, 0.5) - gain_db(&heard, 0, 100.0, 0.5)
    };
    assert_near(treble_db("", 1), 0.0, 0.001);
    // ISO 9613-1 gives 0.03 dB a metre.
    assert_near(treble_db("", 21), -0.6, 0.06);
    assert_below(treble_db("", 80), -1.7);
    assert_near(
        treble_db("mixer = { profile = 'low' }; [[profile]]; name = 'low'; air_absorption = false", 80),
        0.0,
        0.001,
    );
}

#[test]
fn the_blend_runs_from_direct_to_positional_and_can_be_tweened() {
    assert_near(mono_gain_db("spatial_blend = 0.5", "", "0 play a at=0,0,-10"), db(0.55), 0.01);
    assert_near(mono_gain_db("spatial_blend = 0", "", "0 play a at=0,0,-1000"), 0.0, 0.01);
    let heard = render(MONO, TONE, "", "0 play a as=v at=0,0,-10;0.2 set v spatial_blend=0 over_s=2", 3.0);
    assert_near(gain_db(&heard, 0, 400.0, 1.3), db(0.55), 0.3);
    assert_near(gain_db(&heard, 0, 400.0, 3.0), 0.0, 0.01);
    assert_smooth(&heard);
}

#[test]
fn a_third_person_view_attenuates_from_the_character_and_pans_from_the_camera() {
    let heard = render(
        "",
        TONE,
        "",
        "0 listener at=-10,0,0 attenuate_at=2,0,0;0 play a at=0,0,0;0.5 listener attenuate_at=head",
        1.0,
    );
    assert_near(gain_db(&heard, 1, 400.0, 0.5), db(0.5), 0.01);
    assert_eq!(peak(heard.channel(0)), 0.0);
    assert_near(gain_db(&heard, 1, 400.0, 1.0), -20.0, 0.01);
}

#[test]
fn of_several_listeners_the_nearest_hears_a_sound_and_none_hears_it_twice() {
    let script = "0 listener p1 at=-50,0,0;0 listener p2 at=50,0,0;0 play a as=v at=52,0,0;\
                  0.5 move v at=-54,0,0;1 listener p2 at=-50,0,0;1.5 listener p2 at=-53,0,0;2 listener remove p2";
    let heard = render("", TONE, "", script, 2.5);
    assert_near(gain_db(&heard, 1, 400.0, 0.5), db(0.5), 0.01);
    for (end_s, expected) in [(1.0, 0.25), (1.5, 0.25), (2.0, 1.0), (2.5, 0.25)] {
        assert_near(gain_db(&heard, 0, 400.0, end_s), db(expected), 0.01);
    }
    assert_smooth(&heard);
}

#[test]
fn a_position_applies_together_with_its_play() {
    let mut engine = offline(mono());
    let emitter = engine.add_emitter(Emitter::new().pose([0.0; 3])).unwrap();
    hear(&mut engine, 0.1);
    let steady = clip(vec![1.0; 4800]);
    engine.play(Play::new(&steady).emitter(emitter).pose([0.0, 0.0, -20.0])).unwrap();
    assert_near(peak(&hear(&mut engine, 0.2)), 0.05, 1e-6);
}

#[test]
fn voice_chat_has_range_directivity_occlusion_and_privacy() {
    let mut engine = offline(mono());
    engine
        .define(
            Playback::new("chat").min_distance_m(2.0).cone_deg([10.0, 20.0]).cone_outer_db(-10.0).air_absorption(0.0),
        )
        .unwrap();
    let speaker =
        engine.add_emitter(Emitter::new().pose(Pose::new().at([0.0, 0.0, -4.0]).facing([0.0, 0.0, 1.0]))).unwrap();
    let (source, mut writer) = PushSource::new(48_000, Layout::Mono, 50.0).unwrap();
    engine.play(Play::new(source).emitter(speaker).playback_3d("chat")).unwrap();
    writer.push(&[0.25; 2400]);
    let mut level_db = |engine: &mut Offline| {
        let packets = (0..50).map(|_| (writer.push(&[0.25; 480]), hear(engine, 0.01)).1);
        db(packets.last().unwrap()[479] / 0.25)
    };
    assert_near(level_db(&mut engine), db(0.5), 0.01);
    engine.move_emitter(speaker, Pose::new().facing([0.0, 0.0, -1.0])).unwrap();
    assert_near(level_db(&mut engine), db(0.5) - 10.0, 0.01);
    engine.define(Wall::new([-9.0, -9.0, -3.0], [9.0, 9.0, -2.0])).unwrap();
    assert_near(level_db(&mut engine), db(0.5) - 16.0, 0.01);
    engine.set_privacy(speaker, 7).unwrap();
    assert_eq!(level_db(&mut engine), f64::NEG_INFINITY);
    engine.set_listener(Listener::main().privacy(7)).unwrap();
    assert_near(level_db(&mut engine), db(0.5) - 16.0, 0.01);
}

#[test]
fn bad_values_are_refused_by_name() {
    for (keys, tables, script, expected) in [
        ("", "", "0 play a at=1,2", "not three numbers"),
        ("", "", "0 play a at=inf,0,0", "`at`: it must be from"),
        ("", "", "0 listener facing=0,0,0", "`facing`: a direction can't be 0,0,0"),
        ("", "", "0 play a as=v;1 move v at=0,0,0", "played without a position"),
        ("", "", "0 listener remove main", "last listener"),
        ("", "", "0 world dopler=2", "`doppler`"),
        ("", "", "0 open door", "no portal, wall or mesh named `door`"),
        ("cone_deg = [90, 45]", "", "", "`cone_deg`"),
        ("ambisonic = 'ambix'", "", "0 play a", "needs 4 channels"),
        ("", "world = { speed_of_sound = 0 }", "", "`speed_of_sound`"),
        ("", "[[wall]]; min = [0, 1, 0]; max = [1, 0, 1]", "", "its Y is below"),
        ("", "[[zone]]; name = 'z'; min = [0, 0, 0]", "", "`max`: it is missing"),
        ("", "[outside]; reverb = 'hal'", "", "`hall`"),
        ("", "[outside]; ambient = ['wind']", "", "no sound named `wind`"),
    ] {
        let error = project("", &format!("{TONE};{keys}"), tables, script).unwrap_err().to_string();
        assert!(error.starts_with("scene.toml:") && error.contains(expected), "{error}");
    }
}
