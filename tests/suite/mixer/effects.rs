//! One effect is added to a bus or removed, and a sub-graph is an effect like any other.

use tonegraph::mixer::{Change, Effect};
use tonegraph::nodes::{Distortion, Gain};
use tonegraph::{Graph, Offline, Play, Tween};

use crate::support::*;

fn effects_of(engine: &Offline) -> Vec<String> {
    let dump = engine.plan().to_string();
    let nodes = dump.lines().filter_map(|line| line.trim().strip_prefix("bus/sfx/effect/")?.split_once(": "));
    nodes.map(|(name, _)| name.into()).filter(|name: &String| !name.contains("leaving")).collect()
}

#[test]
fn the_other_effects_carry_on_when_one_comes_or_goes() {
    let mut engine = offline(mono());
    run(&mut engine, "effect add sfx delay time_ms=10;effect add sfx delay time_ms=500");
    run(&mut engine, "set bus/sfx/effect/delay.2 feedback=0.5");
    engine.play(Play::new(&clip(vec![0.5]))).unwrap();
    hear(&mut engine, 0.1);
    run(&mut engine, "effect remove sfx delay;effect add sfx gain name=trim before=delay.2 gain_db=-20");
    run(&mut engine, "effect add sfx invert");
    let out = hear(&mut engine, 1.0);
    assert_eq!([out[19_680], out[43_680]], [-0.5, -0.25]);
    assert_eq!(effects_of(&engine), ["trim", "delay.2", "invert"]);

    let error = engine.mix(Change::remove_effect("sfx", "trin")).unwrap_err().to_string();
    assert!(error.contains("did you mean `trim`?"), "{error}");
    assert!(engine.run(&"effect add sfx gain name=trim".parse().unwrap()).is_err());
}

#[test]
fn a_sub_graph_has_its_exposed_keys_and_a_mix_that_is_in_time() {
    let mut inner = Graph::subgraph();
    inner.add("fuzz", Distortion::new(20.0)).unwrap();
    inner.add("trim", Gain::new(0.0)).unwrap();
    inner.chain(["in", "fuzz", "trim", "out"]).unwrap();
    inner.expose("drive", "fuzz:drive_db").unwrap();
    let render = |effect: Effect, key: &str| {
        let mut engine = offline(mono());
        engine.mix(Change::add_effect("sfx", effect.name("fx"))).unwrap();
        engine.play(Play::new(&clip(noise(9600, 1)))).unwrap();
        hear(&mut engine, 0.05);
        engine.set("bus/sfx/effect/fx", key, 30.0, Tween::default()).unwrap();
        hear(&mut engine, 0.1)
    };
    let plain = render(Effect::new(Distortion::new(6.0)).unwrap().mix(0.4), "drive_db");
    let wrapped = render(Effect::new(inner).unwrap().param("drive", 6.0).mix(0.4), "drive");
    assert_below(largest_difference(&plain, &wrapped), 1e-6);
}

#[test]
fn an_exposed_key_is_given_in_a_table_and_takes_an_edge() {
    let text = "engine = { output = 'mono', limiter = false }
        node = [{ name = 'a', kind = 'hum', hz = 4000 }, { name = 'b', kind = 'sine', frequency_hz = 500, gain_db = 60 }]
        edge = [{ from = 'a', to = 'out' }, { from = 'b', to = 'a:hz' }]
        [[subgraph]]
        name = 'hum'
        expose = { hz = 'wave:frequency_hz' }
        node = [{ name = 'wave', kind = 'sine' }]
        edge = [{ from = 'wave', to = 'out' }]";
    let out = hear(&mut scene(text, &[]).unwrap().offline().unwrap(), 0.3);
    assert_near(level_db(&out, 4500.0), db(libm::jn(1, 2.0)), 0.05);

    let error = scene(&text.replace("hz = 4000", "hzz = 4000"), &[]).unwrap_err().to_string();
    assert!(error.contains("scene.toml:2") && error.contains("did you mean `hz`?"), "{error}");
}

#[test]
fn a_node_that_never_reaches_the_output_is_a_warning() {
    let text = "node = [
            { name = 'heard', kind = 'sine' }, { name = 'lost', kind = 'noise' }, { name = 'later', kind = 'saw' },
            { name = 'watched', kind = 'noise' }, { name = 'bands', kind = 'spectrum' }, { name = 'sway', kind = 'lfo' },
        ]
        edge = [{ from = 'heard', to = 'bus/ui' }, { from = 'watched', to = 'bands' }, { from = 'sway', to = 'heard:gain_db' }]
        subgraph = [{ name = 'part', node = [{ name = 'inner', kind = 'sine' }] }]
        scene.script = '1 connect later out'";
    let warnings: Vec<_> = scene(text, &[]).unwrap().warnings().iter().map(ToString::to_string).collect();
    assert_eq!(warnings.len(), 2, "{warnings:?}");
    assert!(warnings[0].contains("`inner` never reaches `out`") && warnings[1].contains("`lost` never reaches `out`"));
}
