//! Stems, references, suites and their reports.

use tonegraph::testing::{Expect, Suite, Take, html_report, junit_report};

use crate::support::*;

fn take(taps: bool, more: &str) -> Take {
    let mut engine = offline(tonegraph::Settings::new());
    run(&mut engine, "add hum sine frequency_hz=100 gain_db=-12; connect hum bus/music");
    run(&mut engine, "add beep sine frequency_hz=900 gain_db=-20; connect beep bus/ui");
    if taps {
        engine.tap_buses().and_then(|()| engine.tap("beep")).unwrap();
    }
    run(&mut engine, more);
    engine.record(0.5).unwrap()
}

#[test]
fn stems_change_no_bit_and_line_up_with_the_mix() {
    let tapped = take(true, "volume ui gain_db=-6");
    tapped.compare(&take(false, "volume ui gain_db=-6"), None).unwrap();
    tapped.check(&Expect::gain(900.0, -20.0 - 6.0 - 3.01).stem("ui").tolerance_db(0.05)).unwrap();
    tapped.check(&Expect::silent().stem("sfx")).unwrap();
    assert!(tapped.check(&Expect::silent().stem("nothing")).unwrap_err().message.contains("not been tapped"));
    assert_below(largest_difference(tapped.stem("master").unwrap().channel(0), tapped.mix().channel(0)), 1e-6);
}

#[test]
fn a_stored_reference_names_the_first_stem_that_differs() {
    let folder = tempfile::tempdir().unwrap();
    take(true, "volume ui gain_db=-6").save(folder.path()).unwrap();
    let reference = Take::load(folder.path()).unwrap();
    let blamed = |lines| take(true, lines).compare(&reference, None).err().map(|failure| failure.stem.unwrap());
    assert_eq!(blamed("volume ui gain_db=-6"), None);
    assert_eq!(blamed("volume ui gain_db=-7").unwrap(), "ui");
    assert_eq!(blamed("volume ui gain_db=-6; set beep gain_db=-21").unwrap(), "beep");
    let muted = |lines| take(true, &format!("mute master; {lines}"));
    assert_eq!(muted("mute ui").compare(&muted("unmute ui"), None).unwrap_err().stem.unwrap(), "ui");
    let manifest = std::fs::read_to_string(folder.path().join("reference.json")).unwrap();
    assert!(manifest.contains(env!("CARGO_PKG_VERSION")));
}

#[test]
fn a_suite_compares_graph_and_sound_and_its_reports_keep_text_as_text() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, keys: &str, more: &str| {
        let nodes = format!("node = [{{ name = 'hum', kind = 'sine', {keys} }}, {more}]");
        let text = format!("{nodes}\nedge = [{{ from = 'hum', to = 'bus/ui' }}]\nscene = {{ duration_s = 0.2 }}");
        std::fs::write(folder.path().join(name), text).unwrap();
    };
    let names = ["a&b'.toml", "b.toml", "c.toml"];
    for name in names.iter() {
        write(name, "gain_db = -6", "");
    }
    let passes = |suite: Suite| -> Vec<_> {
        suite.run(folder.path()).unwrap().iter().map(|outcome| outcome.failures.is_empty()).collect()
    };
    assert_eq!(passes(Suite::new()), [false; 3], "there are no references");
    assert_eq!([passes(Suite::new().accept(true)), passes(Suite::new())], [[true; 3]; 2]);

    write(names[0], "gain_db = -7", "");
    write(names[1], "gain_db = -6", "{ name = 'idle', kind = 'lowpass' }");
    assert_eq!([1, 2].map(|index| passes(Suite::new().shard(index, 2))), [vec![false, true], vec![false]]);
    let outcomes = Suite::new().run(folder.path()).unwrap();
    assert!(outcomes[0].failures.concat().contains("in `ui`") && outcomes[1].failures.concat().contains("idle"));

    let xml = junit_report(&outcomes);
    let xml = roxmltree::Document::parse(&xml).unwrap();
    assert_eq!(xml.root_element().attribute("failures"), Some("2"));
    assert!(xml.descendants().filter_map(|node| node.attribute("name")).skip(1).eq(names));
    // The mix, `ui` and `master` each have three pictures and two players.
    let html = html_report(&outcomes[..1]);
    assert_eq!(["data:image/png", "data:audio/wav", "src="].map(|text| html.matches(text).count()), [9, 6, 15]);
    assert!(html.contains("a&amp;b"));
}

/// The failures of a scene that has had one script, and now has another.
fn failures_after(before: &str, after: &str) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    for (name, hz) in [("ping.wav", 900.0), ("pong.wav", 300.0)] {
        std::fs::write(folder.path().join(name), wav_bytes(&clip(tone(hz, 0.2, 0.25)))).unwrap();
    }
    let test = |script: &str, suite: Suite| {
        let text = format!(
            "bus = [{{ name = 'cellar', mute = true }}, {{ name = 'drips', parent = 'cellar' }}]
             sound = [{{ name = 'ping', clips = ['ping.wav'] }}, {{ name = 'pong', clips = ['pong.wav'] }}]
             scene = {{ duration_s = 8, script = \"{script}\" }}"
        );
        std::fs::write(folder.path().join("a.toml"), text).unwrap();
        suite.run(folder.path()).unwrap().remove(0).failures
    };
    assert!(test(before, Suite::new().accept(true)).is_empty());
    test(after, Suite::new())
}

#[test]
fn each_bus_that_differs_has_its_own_time() {
    let script = |gain_db| format!("1 play ping bus=drips gain_db={gain_db}\\n5 play ping bus=ui gain_db={gain_db}");
    let failures = failures_after(&script(0), &script(-3));
    let line_of = |bus| failures.iter().find(|line| line.contains(bus)).unwrap();
    assert!(line_of("`drips`").ends_with("from 1.00 to 1.20 s"), "{failures:?}");
    assert!(line_of("`ui`").ends_with("from 5.00 to 5.20 s"), "{failures:?}");
}

#[test]
fn the_bus_that_differs_most_comes_first_after_the_mix() {
    for (loud, quiet) in [("ui", "voice"), ("voice", "ui")] {
        let before = format!("1 play ping bus={loud}\\n1 play pong bus={quiet}");
        let after = format!("1 play ping bus={loud} gain_db=-20\\n1 play pong bus={quiet} gain_db=-1");
        let failures = failures_after(&before, &after);
        let place = |bus| failures.iter().position(|line| line.contains(&format!("`{bus}`"))).unwrap();
        assert!(failures[0].contains("the mix") && place(loud) < place(quiet), "{failures:?}");
    }
}

#[test]
fn the_larger_of_two_differences_comes_first() {
    let failures = failures_after("3 play ping\\n7 play ping", "3 play ping gain_db=-0.1\\n7 play pong");
    let places = ["from 7.00", "from 3.00"].map(|time| failures[0].find(time).unwrap());
    assert!(places[0] < places[1], "{failures:?}");
    let small_db = db(0.25 * 0.5f64.sqrt() * (1.0 - libm::exp10(-0.1 / 20.0)));
    assert!(failures[0].contains(&format!("by {small_db:.1} dBFS from 3.00")), "{failures:?}");
}

#[test]
fn the_svg_is_xml_that_names_every_node() {
    let plan = offline(stereo()).plan();
    let svg = plan.to_svg();
    let svg = roxmltree::Document::parse(&svg).unwrap();
    assert!(plan.nodes().count() > 5);
    assert!(plan.nodes().all(|(name, _)| svg.descendants().any(|node| node.text() == Some(name))));
}
