//! Through the walls, and round them.

use tonegraph::world::{Mesh, Pose, Triangles};
use tonegraph::{Engine, Play};

use super::geometry::*;
use super::*;

const BEHIND: &str = "0 play a at=0,0,-10";

fn over_the_screen_db(top: f64, factor: f64) -> [f64; 3] {
    let length_m = 2.0 * (25.0 + top * top).sqrt();
    maekawa_db(length_m - 10.0).map(|loss_db| -factor * loss_db - db(length_m))
}

#[test]
fn each_wall_takes_its_materials_share_in_each_band() {
    for transmission_db in [[-8.0, -14.0, -20.0], [-3.0, -3.0, -3.0], [-10.0, -13.0, -13.0], [-8.0, -6.0, -6.0]] {
        for count in 1..=3 {
            let wall = |index: i32| {
                format!(
                    "[[wall]]; min = [-300, -300, {}]; max = [300, 300, {}]; material = 'm';",
                    -2.2 - 2.0 * f64::from(index),
                    -2 - 2 * index
                )
            };
            let tables = format!(
                "[[material]]; name = 'm'; transmission_db = {transmission_db:?};{}",
                String::from_iter((0..count).map(wall))
            );
            let expected = transmission_db.map(|db| f64::from(count) * db - 20.0);
            assert_bands(band_gains_db(&render(MONO, BANDS, &tables, BEHIND, 0.3), 0.3), expected, 1.0);
        }
    }
}

#[test]
fn the_clear_shares_of_walls_that_have_no_material_multiply() {
    let wall = |z: i32| format!("[[wall]]; min = [-9, -9, {}]; max = [9, 9, {z}]; strength = 0.5;", z - 1);
    let tables = format!("world = {{ occlusion_hz = 1e6 }};{}{}{}", wall(-1), wall(-3), wall(-5));
    assert_near(mono_gain_db("min_distance_m = 30", &tables, BEHIND), -6.0 * (1.0 - 0.125), 0.01);
}

#[test]
fn a_screen_casts_maekawas_shadow_from_the_sounds_first_frame() {
    for top in [1.0, 4.0] {
        let heard = render_in(&screen(top), MONO, BANDS, &format!("{LEAD}{MESH}"), "0.1 play a at=0,0,-10", 0.5);
        assert_bands(band_gains_db(&heard, 0.5), over_the_screen_db(top, 1.0), 0.4);
        let samples = heard.channel(0);
        assert_near(db(peak(span(samples, 0.1, 0.11)) / peak(span(samples, 0.3, 0.5))), 0.0, 2.0);
    }
}

#[test]
fn each_factor_scales_the_loss_in_decibels() {
    let gains_db = |keys: &str, script: &str| {
        band_gains_db(
            &render_in(
                &screen(2.0),
                MONO,
                &format!("{BANDS};{keys}"),
                &format!("{LEAD}{MESH}"),
                &format!("{BEHIND};{script}"),
                0.5,
            ),
            0.5,
        )
    };
    assert_bands(gains_db("", "0.1 world diffraction=0.5"), over_the_screen_db(2.0, 0.5), 0.3);
    assert_bands(gains_db("occlusion = 0.5", ""), over_the_screen_db(2.0, 0.5), 0.5);
    assert_bands(gains_db("", "0.1 world occlusion=0"), [-20.0; 3], 0.01);
}

#[test]
fn a_level_in_other_units_sounds_the_same() {
    let in_centimetres: Vec<Quad> =
        screen(2.0).iter().map(|quad| quad.map(|corner| corner.map(|value| 100.0 * value))).collect();
    let tables = format!("world = {{ units_per_metre = 100 }};{LEAD}{MESH}");
    for (quads, scale) in [(in_centimetres, ""), (screen(2.0), "scale = 100")] {
        let heard = render_in(&quads, MONO, BANDS, &format!("{tables}{scale}"), "0 play a at=0,0,-1000", 0.3);
        assert_bands(band_gains_db(&heard, 0.3), over_the_screen_db(2.0, 1.0), 0.4);
    }
}

#[test]
fn a_sound_next_door_comes_from_the_doorway_on_speakers_and_on_headphones() {
    let source = "source = { kind = 'noise', gain_db = -12 }";
    for (engine, keys) in
        [("", NOISE), (HEADPHONES, NOISE), ("output = 'headphones'; hrtf_voices = 0", NOISE), ("", source)]
    {
        let left_db = |tables: &str| {
            let heard = render_in(&two_rooms(), engine, keys, tables, "0 listener at=1,0,-3;0 play a at=6,0,-9", 0.3);
            db(rms(&octave(heard.channel(0), 2000.0)) / rms(&octave(heard.channel(1), 2000.0)))
        };
        assert!(left_db("") < -3.0 && left_db(&format!("{LEAD}{MESH}")) > 3.0, "{engine} {keys}");
    }
}

#[test]
fn a_door_changes_the_sound_within_100_ms() {
    let script = "0 play a at=3,0,-9;0.5 open door;1 open door 0.25;1.5 close door";
    let heard = render_in(&two_rooms(), MONO, "clips = ['1000hz']", &format!("{LEAD}{MESH}{DOOR}"), script, 1.7);
    let level_db = |at_s: f64| db(peak(span(heard.channel(0), at_s, at_s + 0.002)));
    assert_eq!(peak(span(heard.channel(0), 0.0, 0.5)), 0.0);
    assert_near(level_db(0.6), level_db(0.95), 0.1);
    assert_near(level_db(1.1), level_db(0.95) - 6.0, 0.3);
    assert_below(level_db(1.6), -150.0);
    assert_below(sharpest_bend(heard.channel(0)) / peak(heard.channel(0)), 0.02);
}

#[test]
fn a_shut_door_that_is_thinner_than_its_wall_is_where_the_sound_comes_from() {
    let door = DOOR.replace("lead", "wood");
    let heard = render_in(
        &two_rooms(),
        "",
        NOISE,
        &format!("{LEAD}{MESH}{door}"),
        "0 listener at=1,0,-3;0 play a at=6,0,-9",
        0.3,
    );
    assert!(rms(heard.channel(0)) > 2.0 * rms(heard.channel(1)));
}

#[test]
fn walking_into_a_shadow_and_out_again_is_smooth() {
    let corner = [rectangle([-80.0, -80.0, -5.0], [0.0, 80.0, -5.0])];
    let script = "0 listener at=1,0,0;0 play a at=0,0,-10;0 listener at=-4,0,0 over_s=4;4 listener at=1,0,0 over_s=4";
    let heard = render_in(&corner, MONO, "clips = ['1000hz']; doppler = 0", &format!("{LEAD}{MESH}"), script, 8.2);
    let levels_db: Vec<f64> = heard.channel(0).chunks(960).map(|part| db(rms(part))).collect();
    assert_below(levels_db.windows(2).map(|two| (two[0] - two[1]).abs()).fold(0.0, f64::max), 0.8);
    assert_near(levels_db[0] - levels_db[203], maekawa_db(5.0 + 41f64.sqrt() - 116f64.sqrt())[1] + db(1.135), 1.0);
}

#[test]
fn a_wall_that_has_no_material_occludes_the_route_and_not_the_straight_line() {
    let gain_with = |wall: &str| {
        let tables = format!("world = {{ occlusion_hz = 1e6 }};{LEAD}{MESH}[[wall]];{wall}");
        band_gains_db(&render_in(&screen(4.0), MONO, BANDS, &tables, BEHIND, 0.3), 0.3)[1]
            - over_the_screen_db(4.0, 1.0)[1]
    };
    assert_near(gain_with("min = [-1, -1, -3]; max = [1, 0.5, -2]"), 0.0, 0.2);
    assert_near(gain_with("min = [-1, 1, -3]; max = [1, 4, -2]"), -6.0, 0.2);
}

fn screen_triangles() -> Triangles {
    Triangles::new(&screen(2.0)[0], &[[0, 1, 2], [0, 2, 3]]).unwrap()
}

#[test]
fn a_mesh_can_be_added_moved_and_removed_while_a_sound_plays() {
    let mut engine = start(MONO, BANDS, LEAD, BEHIND);
    let mut heard = hear(&mut engine, 0.1);
    let mut settle = |engine: &mut Offline| {
        let part = engine.render(0.4).unwrap();
        heard.extend(part.channel(0));
        band_gains_db(&part, 0.4)
    };
    engine.define(Mesh::new(&screen_triangles()).name("screen").material("lead")).unwrap();
    assert_bands(settle(&mut engine), over_the_screen_db(2.0, 1.0), 0.4);
    engine.move_mesh("screen", [0.0, 2.0, 0.0]).unwrap();
    assert_bands(settle(&mut engine), over_the_screen_db(4.0, 1.0), 0.4);
    engine.move_mesh("screen", Pose::new().facing([0.0, 0.0, 1.0]).over_s(0.05)).unwrap();
    assert_bands(settle(&mut engine), [-20.0; 3], 0.01);
    run(&mut engine, "move screen facing=0,0,-1");
    assert_bands(settle(&mut engine), over_the_screen_db(4.0, 1.0), 0.4);
    engine.remove_mesh("screen").unwrap();
    assert_bands(settle(&mut engine), [-20.0; 3], 0.01);
    assert_below(sharpest_bend(&heard[256..]), 0.008);
    assert_eq!(engine.remove_mesh("screen").unwrap_err().to_string(), "there is no mesh named `screen`");
}

#[test]
fn a_levels_meshes_come_and_go_with_it() {
    let tables = format!(
        "{LEAD}[[level]]; name = 'open'; [[level]]; name = 'walled'; [[level.mesh]]; file = 'level.obj'; material = 'lead'"
    );
    let script = "0 level walled;0 play a at=0,0,-10;0.4 level open;0.5 play a at=0,0,-10";
    let heard = render_in(&screen(2.0), MONO, BANDS, &tables, script, 2.0);
    assert_bands(band_gains_db(&heard, 0.4), over_the_screen_db(2.0, 1.0), 0.4);
    assert_bands(band_gains_db(&heard, 2.0), [-20.0; 3], 0.01);
}

#[test]
fn a_saved_game_has_its_moved_meshes_and_its_sizes() {
    let scene = level(&screen(2.0), MONO, BANDS, &format!("{LEAD}{MESH} name = 'screen'"), "");
    let mut engine = scene.offline().unwrap();
    run(&mut engine, "move screen at=0,2,0;play a at=9,0,-10 size=30,0,0");
    hear(&mut engine, 0.1);
    let saved = serde_json::to_string(&engine.save()).unwrap();
    let mut later = scene.offline().unwrap();
    assert!(later.restore(&serde_json::from_str(&saved).unwrap()).unwrap().missing.is_empty());
    assert_bands(band_gains_db(&later.render(0.4).unwrap(), 0.4), over_the_screen_db(4.0, 1.0), 0.4);
}

#[test]
fn a_listener_who_jumps_into_earshot_hears_nothing_through_a_sealed_wall() {
    let script = "0 listener at=500,0,0;0 play a at=3,0,-9;0.2 listener at=0,0,0";
    for keys in [NOISE, "clips = ['noise']; cull = false"] {
        assert_eq!(
            peak(render_in(&two_rooms(), MONO, keys, &format!("{LEAD}{MESH}{DOOR}{MEASURED}"), script, 0.6).channel(0)),
            0.0
        );
    }
}

#[test]
fn a_live_one_shot_waits_for_its_paths_and_keeps_its_attack() {
    let scene = level(&screen(2.0), MONO, BURST, &format!("{LEAD}{MESH}"), "");
    let play = Play::new("a").pose([0.0, 0.0, -10.0]);
    let mut offline = scene.offline().unwrap();
    hear(&mut offline, 0.096);
    offline.play(play.clone()).unwrap();
    let expected = hear(&mut offline, 0.06);

    let (mut engine, mut renderer) = Engine::pulled(scene.settings()).unwrap();
    engine.load(&scene).unwrap();
    let mut live = vec![0.0; 9600];
    for (index, callback) in live.chunks_mut(128).enumerate() {
        if index == 20 {
            engine.play(play.clone()).unwrap();
        } else {
            engine.update();
        }
        assert_eq!(render_counting(&mut renderer, callback), 0);
    }
    let first = live.iter().position(|&sample| sample != 0.0).unwrap();
    assert!((20 * 128..23 * 128).contains(&first), "{first}");
    assert_below(largest_difference(&live[first..][..expected.len()], &expected), 1e-6);
}

#[test]
fn a_spatial_node_is_hidden_as_a_voice_is() {
    let nodes = "[[node]]; name = 'hum'; kind = 'sine'; frequency_hz = 1000; gain_db = -12.0412;\
        [[node]]; name = 'place'; kind = 'spatial'; at = [0, 0, -10]; air_absorption = 0;\
        [[edge]]; from = 'hum'; to = 'place'; [[edge]]; from = 'place'; to = 'bus/sfx';";
    let heard = render_in(&screen(2.0), MONO, TONE, &format!("{LEAD}{MESH}{nodes}"), "", 0.4);
    assert_near(gain_db(&heard, 0, 1000.0, 0.4), over_the_screen_db(2.0, 1.0)[1], 0.4);
}

#[test]
fn explain_names_the_walls_and_the_path() {
    let tables = format!("{LEAD}[[mesh]]; file = 'level.obj'; material = 'brick'");
    let mut engine = level(&screen(2.0), MONO, BANDS, &tables, "").offline().unwrap();
    let voice = engine.play(Play::new("a").pose([0.0, 0.0, -10.0])).unwrap();
    let heard = engine.render(0.3).unwrap();
    let explanation = engine.explain(voice).unwrap();
    assert_near(explanation.total_db(), gain_db(&heard, 0, 1000.0, 0.3), 0.1);
    let text = explanation.to_string();
    assert!(
        text.contains("through mesh `level.obj` (brick) at -26.0 dB; round 0,2,-5 in 10.8 m at -20.3 dB"),
        "{text}"
    );
    assert_eq!(engine.inspect().voices[0].routes, [[[0.0, 0.0, -10.0], [0.0, 2.0, -5.0], [0.0, 0.0, 0.0]]]);
}

#[test]
fn a_map_has_the_level_that_a_listener_would_hear() {
    let scene = level(&two_rooms(), MONO, "clips = ['1000hz']", &format!("{LEAD}{MESH}"), "");
    for point in [[2.0, 0.0, 0.0], [-2.5, 0.0, 1.0], [5.0, 1.0, -15.0]] {
        let mut engine = scene.offline().unwrap();
        let voice = engine.play(Play::new("a").pose([3.0, 0.0, -9.0])).unwrap();
        let mut map = engine.map(voice).unwrap();
        engine.set_listener(point).unwrap();
        assert_near(map.level_db(point), gain_db(&engine.render(0.4).unwrap(), 0, 1000.0, 0.4), 0.2);
        assert_eq!(map.level_db([20.0, 0.0, 0.0]), f32::NEG_INFINITY);
    }
}
