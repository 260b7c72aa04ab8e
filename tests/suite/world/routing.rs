use tonegraph::{Engine, Simd};

use super::*;

const BED: &str = "output = 'headphones'; hrtf_voices = 0";
const NESTED: &str = "[[bus]]; name = 'steps'; parent = 'sfx';";
const ROOM: &str = "[outside]; decay_s = 0.1; wet_db = 10;";

#[test]
fn the_bed_and_the_reverb_obey_the_whole_bus_chain() {
    let ducked = "[[duck]]; name = 'd'; trigger = 'ui'; target = 'sfx'; gain_db = -9; attack_ms = 10; [[sound]]; name = 'b'; clips = ['3000hz']; loop = true; bus = 'ui';";
    // A source that faces away with a shut cone is heard only through the reverb.
    let only_wet = format!("{TONE};bus = 'steps'; cone_deg = [1, 2]; cone_outer_db = -inf");
    for (engine, keys, room) in [(BED, &format!("{TONE};bus = 'steps'"), ""), (MONO, &only_wet, ROOM)] {
        let level_db = |command: &str| {
            let heard = render(
                engine,
                keys,
                &format!("{room}{NESTED}{ducked}"),
                &format!("0 play a at=0,0,-1;0.1 {command}"),
                0.9,
            );
            gain_db(&heard, 0, 400.0, 0.9)
        };
        let usual = level_db("tag add nothing");
        assert!(usual > -20.0);
        for (command, expected) in [
            ("volume steps gain_db=-4", -4.0),
            ("volume sfx gain_db=-5", -5.0),
            ("volume master gain_db=-7", -7.0),
            ("play b", -9.0),
        ] {
            assert_near(level_db(command) - usual, expected, 0.02);
        }
        for command in ["mute sfx", "loading on", "mute all", "solo ui", "pause bus/sfx"] {
            assert_below(level_db(command), -120.0);
        }
    }
}

#[test]
fn a_bus_with_an_insert_or_a_tap_hears_its_own_bed() {
    let level_db =
        |keys: &str, tables: &str, script: &str, hz| gain_db(&render(BED, keys, tables, script, 0.8), 0, hz, 0.8);
    let high = "clips = ['4000hz']";
    let play = "0 play a at=0,0,-1";
    let filtered = "[[bus]]; name = 'sfx'; effects = [{ kind = 'lowpass', cutoff_hz = 400 }]";
    assert_near(level_db(high, filtered, play, 4000.0) - level_db(high, "", play, 4000.0), -40.4, 0.2);

    let tapped = "[[node]]; name = 'hum'; kind = 'sine'; frequency_hz = 700; gain_db = -12.0412;\
                  [[node]]; name = 'comp'; kind = 'compressor'; threshold_db = -40;\
                  [[edge]]; from = 'hum'; to = 'comp'; [[edge]]; from = 'comp'; to = 'out'; [[edge]]; from = 'bus/sfx'; to = 'comp:sidechain'";
    assert_below(level_db(TONE, tapped, play, 700.0) - level_db(TONE, tapped, "", 700.0), -10.0);
}

#[test]
fn a_positional_voice_moves_between_buses_without_a_click() {
    for engine in ["", BED, HEADPHONES] {
        let script =
            "0 play a as=v at=1,0,-1 bus=steps fade_ms=20;0 volume ui gain_db=-10;0.3 bus remove steps;0.6 route v ui";
        let heard = render(engine, TONE, &format!("{ROOM}{NESTED}"), script, 1.2);
        assert_near(gain_db(&heard, 1, 400.0, 1.2) - gain_db(&heard, 1, 400.0, 0.6), -10.0, 0.05);
        assert_smooth(&heard);
    }
}

fn busy_scene() -> Scene {
    let crowd: String = (0..60)
        .map(|index| {
            format!(
                "0 play a as=v{index} at={},1,{} pitch=1.{index};0.{index} play b at={0},0,2;",
                index % 9 * 3 - 12,
                index / 9 * 5 - 15
            )
        })
        .collect();
    let script = format!(
        "{crowd}0.1 listener at=9,0,-14 facing=1,0,0 over_s=0.8;0.3 move v7 at=0,0,0 over_s=0.4;0.5 stop v9;0.6 listener at=0,-3,0"
    );
    let tables = "[[sound]]; name = 'b'; clips = ['burst']; [[wall]]; min = [2, -9, -9]; max = [3, 9, 9]; [outside]; reverb = 'hall';\
                  [[zone]]; name = 'pool'; min = [-9, -9, -9]; max = [9, -1, 9]; underwater = true; reverb = 'underwater'; ambient = ['a']";
    project(
        "output = 'headphones'; hrtf_voices = 4; max_voices = 24",
        &format!("{NOISE};air_absorption = 1"),
        tables,
        &script,
    )
    .unwrap()
}

#[test]
fn a_busy_world_gives_the_same_bits_at_any_callback_size_and_simd_level_and_live_with_no_allocation() {
    let scene = busy_scene();
    let offline_bits = |callback: usize, simd: Simd| {
        let mut engine = offline(scene.settings().simd(simd));
        let mut output = vec![0.0; 2 * RATE];
        engine.load(&scene).unwrap();
        engine.set_callback_frames(callback);
        engine.render_into(&mut output).unwrap();
        output
    };
    let expected = offline_bits(128, Simd::Best);
    assert!(rms(&expected) > 0.01);
    assert!(
        [(37, Simd::Best), (96_000, Simd::Best), (512, Simd::Baseline)]
            .into_iter()
            .all(|(callback, simd)| offline_bits(callback, simd) == expected)
    );

    let (mut engine, mut renderer) = Engine::pulled(scene.settings()).unwrap();
    let mut output = vec![0.0; 2 * RATE];
    engine.load(&scene).unwrap();
    for callback in output.chunks_mut(2 * 480) {
        engine.update();
        assert_eq!(render_counting(&mut renderer, callback), 0);
    }
    assert!(output == expected);
}
