use tonegraph::world::{Hit, ReverbPreset, Zone};
use tonegraph::{EventKind, Loader, Play};

use super::*;

const BURST: &str = "clips = ['burst']; loop = false";

fn zone(name: &str, [left, right]: [i32; 2], keys: &str) -> String {
    format!("[[zone]]; name = '{name}'; min = [{left}, -5, -5]; max = [{right}, 5, 5]; {keys};")
}

/// What follows a burst at 0.5 s, with the listener where `script` leaves it.
fn tail(tables: &str, script: &str, seconds: f64) -> Vec<f32> {
    render(MONO, BURST, tables, script, 0.6 + seconds).channel(0)[28_800..].to_vec()
}

fn decay_at(tail: &[f32], hz: f64) -> f64 {
    decay_s(&octave(tail, hz))
}

const BANG: &str = "0.5 play a at=0,0,-1";

#[test]
fn every_preset_has_its_decay() {
    for (preset, expected) in [
        ("small room", 0.35),
        ("room", 0.7),
        ("stone_room", 2.2),
        ("hallway", 1.4),
        ("hall", 2.8),
        ("outdoors", 1.2),
        ("underwater", 1.5),
    ] {
        let tail = tail(&zone("z", [-5, 5], &format!("reverb = '{preset}'")), BANG, expected * 1.2);
        assert_near(decay_at(&tail, 1000.0) / expected, 1.0, 0.15);
    }
}

#[test]
fn overrides_set_the_bass_the_treble_and_the_wander() {
    let ringing =
        tail(&zone("z", [-5, 5], "reverb = 'room'; decay_s = 1.5; low_decay = 1.8; high_decay = 0.4"), BANG, 3.0);
    let [low, middle, high] = [80.0, 1000.0, 12_000.0].map(|hz| decay_at(&ringing, hz));
    assert!(low > 1.5 * middle && high < 0.55 * middle && (1.35..1.65).contains(&middle), "{low} {middle} {high}");
    // A room that stands still can put out no frequency but the one that goes in.
    let impurity_db = |modulation: f32| {
        let tables = zone("z", [-5, 5], &format!("decay_s = 0.3; wet_db = 10; modulation = {modulation}"));
        thd_n_db(
            span(render(MONO, "clips = ['2000hz']", &tables, "0 play a at=0,0,-1", 2.0).channel(0), 1.0, 2.0),
            2000.0,
        )
    };
    assert!(impurity_db(0.0) < -80.0 && impurity_db(1.0) > -30.0);
}

#[test]
fn priority_then_size_picks_the_zone_among_thousands() {
    let mut engine = start(MONO, BURST, "", "");
    for index in 0..5000 {
        let x = index as f32 * 10.0;
        engine.define(Zone::new(&format!("cell.{index}"), [x, -1.0, -1.0], [x + 9.0, 1.0, 1.0])).unwrap();
    }
    engine.define(Zone::new("large", [-9.0; 3], [99_999.0, 9.0, 9.0]).reverb(ReverbPreset::Hall)).unwrap();
    engine.define(Zone::new("proud", [20_000.0, -5.0, -5.0], [30_000.0, 5.0, 5.0]).priority(1)).unwrap();
    for (x, expected, is_wet) in [
        (41_234.0, "cell.4123", false),
        (41_239.5, "large", true),
        (25_001.0, "proud", false),
        (-50.0, "outside", false),
    ] {
        engine.set_listener([x, 0.0, 0.0]).unwrap();
        hear(&mut engine, 12.0 * f64::from(expected == "proud") + 0.5);
        engine.play(Play::new("a").pose([x, 0.0, -1.0])).unwrap();
        assert_eq!(peak(span(&hear(&mut engine, 0.3), 0.1, 0.3)) > 1e-4, is_wet);
        let entered = |event: tonegraph::Event| {
            if let EventKind::ZoneEntered { zone, .. } = event.kind { Some(zone.to_string()) } else { None }
        };
        assert_eq!(events(&mut engine).into_iter().filter_map(entered).collect::<Vec<_>>(), [expected]);
    }
}

#[test]
fn a_tail_rings_on_unchanged_through_other_zones() {
    let tables = [(-5, "hall"), (5, "room"), (15, "hallway")]
        .map(|(left, preset)| zone(preset, [left, left + 10], &format!("reverb = '{preset}'")))
        .concat();
    let walk = format!("{BANG};0.7 listener at=10,0,0;1.1 listener at=20,0,0;1.5 listener at=99,0,0");
    assert!(tail(&tables, &walk, 2.0) == tail(&tables, BANG, 2.0));
}

#[test]
fn a_run_through_more_zones_than_there_are_rooms_does_not_click() {
    let tables: String = (0..12)
        .map(|index| {
            zone(
                &format!("z{index}"),
                [2 * index, 2 * index + 2],
                &format!("reverb = 'hall'; size = {}; transition_ms = 150", 0.4 + 0.1 * index as f32),
            )
        })
        .collect();
    let script = "0 play a at=12,0,0 fade_ms=50;0.2 listener at=23,0,0 over_s=1.2";
    assert_smooth(&render(MONO, &format!("{TONE};min_distance_m = 20;doppler = 0"), &tables, script, 2.0));
}

#[test]
fn the_send_follows_distance_occlusion_and_every_gain() {
    let room = zone("z", [-5, 5], "reverb = 'room'");
    let usual = rms(&tail(&room, BANG, 0.5));
    let wet_db = |tables: &str, script: &str| db(rms(&tail(tables, script, 0.5)) / usual);
    assert_near(wet_db(&room, "0.5 play a at=0,0,-16"), db(0.25), 0.01);
    assert_near(wet_db(&format!("{room}wet_db = -5"), BANG), -5.0, 0.01);
    assert_near(wet_db(&room, &format!("0.2 world reverb_db=-7;{BANG}")), -7.0, 0.01);
    let wall = format!("world = {{ occlusion_hz = 1e6 }};{room}[[wall]]; min = [-9, -9, -0.5]; max = [9, 9, -0.4]");
    assert_near(wet_db(&wall, BANG), -6.0, 0.01);
    for (tables, script) in [
        (room.clone(), "0.5 play a"),
        (room.clone(), "0.5 play a at=0,0,-1 privacy=2"),
        (format!("mixer = {{ profile = 'low' }};{room}[[profile]]; name = 'low'; reverb = false"), BANG),
    ] {
        assert_eq!(peak(&tail(&tables, script, 0.2)), 0.0);
    }
    assert_eq!(
        peak(render(MONO, NOISE, &room, "0 play a at=0,0,-1 privacy=2;0 listener privacy=3", 0.5).channel(0)),
        0.0
    );
    let own = render(MONO, &format!("{BURST};reverb_db = -4"), &room, BANG, 1.1);
    assert_near(db(rms(&own.channel(0)[28_800..]) / usual), -4.0, 0.01);
}

#[test]
fn a_portal_blends_by_distance_and_openness() {
    let door = |to: &str| format!("[[zone.portal]]; name = 'door'; to = '{to}'; at = [5, 0, 0]; radius_m = 4");
    let tables =
        zone("dry", [-5, 5], &door("wet")) + &zone("wet", [5, 15], &format!("reverb = 'room';{}", door("dry")));
    let power = |x: f32, more: &str| {
        let level = rms(&tail(&tables, &format!("0 listener at={x},0,0;0.5 play a at={x},0,-1;{more}"), 0.3));
        level * level
    };
    for (x, more, share) in [
        (0.0, "", 0.0),
        (3.0, "", 0.25),
        (4.999, "", 0.5),
        (5.001, "", 0.5),
        (7.0, "", 0.75),
        (3.0, "0.1 open door 0.4", 0.1),
        (7.0, "0.1 close door", 1.0),
    ] {
        assert_near(power(x, more) / power(12.0, ""), share, 0.002);
    }
}

#[test]
fn ambient_loops_cross_over_in_the_transition_time_and_a_shared_one_plays_on() {
    let sounds = "[[sound]]; name = 'hum'; clips = ['700hz']; [[sound]]; name = 'wind'; clips = ['250hz'];";
    let tables = zone("in", [-5, 5], "ambient = ['a', 'hum']")
        + sounds
        + "[outside]; ambient = ['a', 'wind']; transition_ms = 2000";
    let heard = render(MONO, TONE, &tables, "0.5 listener at=9,0,0", 3.0);
    for (end_s, hum_db, wind_db) in [(0.5, 0.0, -200.0), (1.6, -3.0, -3.0), (3.0, -200.0, 0.0)] {
        assert_near(gain_db(&heard, 0, 700.0, end_s).max(-90.0), f64::max(hum_db, -90.0), 0.2);
        assert_near(gain_db(&heard, 0, 250.0, end_s).max(-90.0), f64::max(wind_db, -90.0), 0.2);
        assert_near(gain_db(&heard, 0, 400.0, end_s), 0.0, 0.01);
    }
}

#[test]
fn a_zones_material_and_flags_choose_variants() {
    let keys = "clips = ['400hz']; variant = [{ when = ['material.stone'], clips = ['700hz'] }, { when = ['environment.outdoor'], clips = ['900hz'] }]; min_distance_m = 50";
    let tables = zone("crypt", [5, 15], "material = 'stone.wet'") + &zone("yard", [15, 25], "outdoor = true");
    for (script, hz) in [("0 play a", 400.0), ("0 play a at=9,0,0", 700.0), ("0 listener at=20,0,0;0 play a", 900.0)] {
        assert_near(gain_db(&render(MONO, keys, &tables, script, 0.3), 0, hz, 0.3), 0.0, 0.01);
    }
}

#[test]
fn a_level_brings_its_zones_walls_and_outside_reverb_and_takes_them_away() {
    let tables = "[[level]]; name = 'plain'; [[level]]; name = 'cave'; outside = { decay_s = 1 };\
                  [[level.zone]]; name = 'nook'; min = [9, -1, -1]; max = [11, 1, 1]; decay_s = 0.4;\
                  [[level.wall]]; min = [-9, -9, 2]; max = [9, 9, 3]";
    assert_near(decay_at(&tail(tables, &format!("0 level cave;{BANG}"), 1.5), 1000.0), 1.0, 0.12);
    assert_near(
        decay_at(&tail(tables, "0 level cave;0 listener at=10,0,0;0.5 play a at=10,0,-1", 1.0), 1000.0),
        0.4,
        0.06,
    );
    assert_eq!(peak(&tail(tables, &format!("0 level cave;0.1 level plain;{BANG}"), 0.2)), 0.0);
    let behind = |level: &str| {
        mono_gain_db(
            "reverb_db = -inf; min_distance_m = 9",
            tables,
            &format!("0 level cave;0.1 level {level};0.2 play a at=0,0,5"),
        )
    };
    assert!(behind("cave") < -6.0 && behind("plain") > -0.01);
}

#[test]
fn a_level_loads_without_a_file_of_zones_that_is_missing_or_invalid() {
    let is_wet = |zones: Option<&str>| {
        let text = "sound = [{ name = 'a', clips = ['a.wav'] }]\nlevel = [{ name = 'cave', zones = 'cave.zones.toml' }]\n\
                    scene = { script = \"0 level cave\\n0.1 play a at=0,0,-1\" }";
        let loader = Loader::new().embed("s.toml", text).embed("a.wav", wav_bytes(&clip(noise(480, 1))));
        let loader = zones.into_iter().fold(loader, |loader, zones| loader.embed("cave.zones.toml", zones));
        let heard = hear(&mut loader.load("s.toml").unwrap().offline().unwrap(), 0.4);
        assert!(peak(&heard) > 0.1);
        peak(span(&heard, 0.2, 0.4)) > 0.0
    };
    assert!(is_wet(Some("outside = { reverb = 'hall' }")));
    for zones in [
        None,
        Some("outside = {"),
        Some("outside = { reverb = 'hall' }\nwall = [{ min = [1, 1, 1], max = [0, 0, 0] }]"),
    ] {
        assert!(!is_wet(zones));
    }
}

#[test]
fn outside_all_zones_the_room_can_be_estimated_from_rays() {
    let decay_in_a_cube = |side_m: f32| {
        let mut engine = start(MONO, BURST, "world = { estimate_room = true }", "");
        engine.cast_rays(&mut |_, to: [f32; 3]| {
            let share = side_m / 2.0 / to.into_iter().fold(0.0, |most, value| value.abs().max(most));
            (share <= 1.0).then(|| Hit::new(to.map(|value| value * share), to))
        });
        hear(&mut engine, 0.5);
        engine.play(Play::new("a").pose([0.0, 0.0, -1.0])).unwrap();
        let tail = hear(&mut engine, 4.0).split_off(4800);
        if peak(&tail) > 0.0 { decay_at(&tail, 1000.0) } else { 0.0 }
    };
    // Sabine's formula, for walls that absorb 15%.
    for side_m in [4.0, 16.0] {
        assert_near(decay_in_a_cube(side_m) / (0.161 * f64::from(side_m) / 6.0 / 0.15), 1.0, 0.25);
    }
    assert_eq!(decay_in_a_cube(1000.0), 0.0);
    let walls: String = (0..6)
        .map(|face| {
            let corner = |near: i32, rest: i32| {
                [0, 1, 2]
                    .map(|axis| if axis == face / 2 { if face % 2 == 0 { near - 9 } else { near + 8 } } else { rest })
            };
            format!("[[wall]]; min = {:?}; max = {:?};", corner(0, -9), corner(1, 9))
        })
        .collect();
    assert!(decay_at(&tail(&format!("world = {{ estimate_room = true }};{walls}"), BANG, 3.0), 1000.0) > 2.0);
    assert_eq!(peak(&tail(&walls, BANG, 0.2)), 0.0);
}

#[test]
fn the_audit_finds_overlaps_and_one_way_or_dangling_portals() {
    let portal = |to: &str| format!("[[zone.portal]]; to = '{to}'; at = [0, 0, 0];");
    let tables = [
        zone("hall", [0, 10], &(portal("cellar") + &portal("atic") + &portal("outside"))),
        zone("cellar", [10, 20], ""),
        zone("attic", [15, 25], ""),
        zone("nested", [1, 2], ""),
        zone("ranked", [5, 12], "priority = 1"),
    ];
    let warnings = project("", TONE, &tables.concat(), "").unwrap().warnings();
    let warnings: Vec<_> = warnings
        .iter()
        .map(|warning| warning.to_string().lines().next().unwrap().split_once(": ").unwrap().1.to_owned())
        .collect();
    assert_eq!(warnings.len(), 3, "{warnings:?}");
    assert!(
        warnings[0].starts_with("zone `hall` has a portal to `atic`, which is no zone")
            && warnings[0].contains("`attic`")
    );
    assert_eq!(
        warnings[1..],
        [
            "zone `hall` has a portal to `cellar`, which has none back",
            "zone `attic` overlaps `cellar` at the same priority"
        ]
    );
}

#[test]
fn an_ambient_loop_comes_back_after_a_refusal_or_a_steal() {
    for (keys, script) in [("group = 'g'", "0.5 load g"), ("max_instances = 1", "0.2 play a as=h;0.6 stop h")] {
        let heard = render(MONO, &format!("{TONE};{keys}"), "outside = { ambient = ['a'] }", script, 1.5);
        assert_near(gain_db(&heard, 0, 400.0, 1.5), 0.0, 0.01);
    }
}
