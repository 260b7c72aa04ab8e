//! Dumps and pictures that leave out what is at its defaults.

use std::collections::BTreeSet;

use tonegraph::Offline;
use tonegraph::mixer::BusSend;
use tonegraph::sounds::{Sound, SoundLayer};
use tonegraph::testing::Suite;

use crate::support::*;

fn folded(engine: &Offline) -> BTreeSet<String> {
    engine.fold(&engine.plan()).to_string().lines().map(String::from).collect()
}

#[test]
fn one_oscillator_takes_a_few_lines_and_one_more_node_changes_a_few() {
    let mut engine = offline(stereo());
    run(&mut engine, "add hum sine; connect hum bus/ambient");
    let before = folded(&engine);
    run(&mut engine, "add air noise; connect air bus/ambient");
    let after = folded(&engine);
    assert!(before.len() <= 25, "{before:#?}");
    assert!((2..=6).contains(&before.symmetric_difference(&after).count()), "{before:#?} {after:#?}");
}

#[test]
fn whatever_is_changed_unfolds() {
    let changes = ["gain ui gain_db=-3", "effect add sfx lowpass", "bus add steps parent=sfx", "mute music", "mono on"];
    for change in changes {
        let mut engine = offline(stereo());
        let before = folded(&engine);
        run(&mut engine, change);
        hear(&mut engine, 0.1);
        assert_ne!(before, folded(&engine), "{change}");
    }
}

#[test]
fn a_reference_notices_a_sound_or_a_clip_that_is_never_played() {
    let folder = tempfile::tempdir().unwrap();
    let write = |keys: &str, seed| {
        let text = format!("sound = [{{ name = 'step', clips = ['a.wav'], {keys} }}]\nscene = {{ duration_s = 0.1 }}");
        std::fs::write(folder.path().join("a.toml"), text).unwrap();
        std::fs::write(folder.path().join("a.wav"), wav_bytes(&clip(noise(100, seed)))).unwrap();
    };
    let passes = |suite: Suite| suite.run(folder.path()).unwrap()[0].failures.is_empty();
    write("gain_db = -1", 1);
    assert!(passes(Suite::new().accept(true)) && passes(Suite::new()));
    for (keys, seed) in [("gain_db = -2", 1), ("gain_db = -1", 2)] {
        write(keys, seed);
        assert!(!passes(Suite::new()), "{keys}, {seed}");
    }
}

#[test]
fn the_picture_leads_a_sounds_own_nodes_to_its_bus() {
    let text = "level = [{ name = 'cave' }]
        sound = [
            { name = 'beep', bus = 'ui', source = { kind = 'sine' } },
            { name = 'wind', bus = 'ambient', level = 'cave', source = { kind = 'noise' } },
        ]";
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.toml"), text).unwrap();
    let mut engine = tonegraph::Scene::load(folder.path().join("a.toml")).unwrap().offline().unwrap();
    run(&mut engine, "level cave");
    let picture = engine.picture(Some("wind")).unwrap();
    let is_wired = |from: &str, to: &str| picture.edges().any(|edge| edge.0.starts_with(from) && edge.1 == to);
    assert!(is_wired("sound/beep/", "sound beep") && is_wired("sound beep", "bus/ui/in"), "{picture}");
    assert!(is_wired("sound/cave/wind/", "sound wind") && is_wired("sound wind", "bus/ambient/in"), "{picture}");
    let lit = |prefix: &str| picture.nodes.iter().any(|node| node.is_lit && node.name.starts_with(prefix));
    assert_eq!(["sound/cave/wind/", "bus/ambient/", "sound/beep/", "bus/ui/"].map(lit), [true, true, false, false]);
}

#[test]
fn the_lit_way_follows_a_sounds_layers_and_sends() {
    let mut engine = offline(stereo());
    run(&mut engine, "bus add hall");
    let layer = |bus| SoundLayer::of_source(tonegraph::nodes::Oscillator::sine(200.0)).bus(bus);
    engine.define(Sound::new("gun").layer(layer("ui")).layer(layer("voice")).send(BusSend::to("hall"))).unwrap();
    let picture = engine.picture(Some("gun")).unwrap();
    let is_lit = |bus| picture.nodes.iter().any(|node| node.is_lit && node.name == format!("bus/{bus}/in"));
    assert_eq!(["ui", "voice", "hall", "master", "sfx"].map(is_lit), [true, true, true, true, false]);
}

#[test]
fn the_lit_way_follows_a_name_to_its_parent_and_a_sound_to_its_inner_ones() {
    let mut engine = offline(stereo());
    let inner = Sound::new("inner").source(tonegraph::nodes::Oscillator::sine(200.0));
    engine.define(inner.bus("ui").send(BusSend::to("ambient"))).unwrap();
    engine.define(Sound::new("outer").sounds(["inner"])).unwrap();
    let picture = engine.picture(Some("Outer.child")).unwrap();
    let is_lit = |bus| picture.nodes.iter().any(|node| node.is_lit && node.name == format!("bus/{bus}/in"));
    assert_eq!(["ui", "ambient", "sfx"].map(is_lit), [true, true, false]);
}

#[test]
fn only_a_silent_layer_reads_as_minus_infinity() {
    let mut engine = offline(stereo());
    run(&mut engine, "gain ui gain_db=-3; volume sfx gain_db=-4; mute music");
    let lines = folded(&engine);
    let silent: Vec<_> = lines.iter().filter(|line| line.contains("-inf")).collect();
    assert!(matches!(silent[..], [line] if line.contains("bus/music/layer/user")), "{lines:#?}");
}

#[test]
fn a_reference_notices_keys_that_no_node_shows() {
    let folder = tempfile::tempdir().unwrap();
    let failures = |bus_keys: &str, table: &str, suite: Suite| {
        let text = format!("bus = [{{ name = 'ui', {bus_keys} }}]\n{table}\nscene = {{ duration_s = 0.1 }}");
        std::fs::write(folder.path().join("a.toml"), text).unwrap();
        suite.run(folder.path()).unwrap()[0].failures.concat()
    };
    assert_eq!(failures("mute = false", "", Suite::new().accept(true)), "");
    for keys in ["max_voices = 2", "loading_db = -3", "persistent = false"] {
        assert!(failures(keys, "", Suite::new()).contains("the definitions differ"), "{keys}");
    }
    let wall = "wall = [{ min = [0, 0, 0], max = [1, 1, 1] }]";
    for table in ["mixer = { default_bus = 'ui' }", "world = { occlusion_db = -3 }", "engine = { seed = 9 }", wall] {
        assert!(failures("mute = false", table, Suite::new()).contains("the definitions differ"), "{table}");
    }
}

#[test]
fn no_wire_of_the_demos_picture_runs_behind_a_box() {
    let engine = tonegraph::Scene::load("cli/demo/demo.toml").unwrap().offline().unwrap();
    let svg = engine.picture(Some("crow")).unwrap().to_svg();
    let svg = roxmltree::Document::parse(&svg).unwrap();
    let numbers =
        |text: &str| -> Vec<f64> { text.split([' ', ',', '(', ')']).filter_map(|word| word.parse().ok()).collect() };
    let boxes: Vec<_> = (svg.descendants().filter(|node| node.has_attribute("transform")))
        .map(|group| {
            let corner = numbers(group.attribute("transform").unwrap());
            let frame = group.children().find(|node| node.has_tag_name("rect")).unwrap();
            let [width, height] = ["width", "height"].map(|key| numbers(frame.attribute(key).unwrap())[0]);
            (corner[0] + 2.0..corner[0] + width - 2.0, corner[1] + 2.0..corner[1] + height - 2.0)
        })
        .collect();
    let wires: Vec<_> = svg.descendants().filter(|node| node.has_attribute("marker-end")).collect();
    assert!(boxes.len() > 10 && wires.len() > 10);
    for wire in wires {
        for ends in numbers(wire.attribute("points").unwrap()).windows(4).step_by(2) {
            for share in (0..50).map(|step| f64::from(step) / 50.0) {
                let [x, y] = [0, 1].map(|axis| ends[axis] + share * (ends[axis + 2] - ends[axis]));
                let is_hidden = boxes.iter().any(|(across, down)| across.contains(&x) && down.contains(&y));
                assert!(!is_hidden, "{:?}", wire.first_child().and_then(|title| title.text()));
            }
        }
    }
}
