use tonegraph::error::GraphError;
use tonegraph::nodes::{Compressor, Delay, Feedback, Filter, Gain, Lfo, Limiter, Oscillator, Sum};
use tonegraph::{Graph, GraphSpec};
use tonegraph_graph::Config;
use tonegraph_nodes::registry;

use crate::support::*;

fn echo() -> Result<Graph, GraphError> {
    let mut echo = Graph::subgraph();
    echo.add("delay", Delay::new(100.0))?;
    echo.add("return", Feedback::audio())?;
    echo.add("loss", Gain::new(-6.0))?;
    echo.chain(["in", "delay", "out"])?;
    echo.chain(["delay", "loss", "return", "delay"])?;
    Ok(echo)
}

fn patch() -> Result<Graph, GraphError> {
    let mut graph = Graph::new();
    graph.add("Bass", Oscillator::saw(55.0).gain_db(-9.0))?;
    graph.add("key", Oscillator::sine(2.0).gain_db(f32::NEG_INFINITY))?;
    graph.add("wobble", Lfo::new(0.5).depth(300.0))?;
    graph.add("say \"tone\"", Filter::lowpass(500.0))?;
    graph.add("duck", Compressor::new(-20.0, 4.0))?;
    graph.add_subgraph("echo", &echo()?)?;
    graph.chain(["bass", "say \"tone\"", "duck", "echo", "out"])?;
    graph.connect("key", "duck:sidechain")?;
    graph.connect("wobble", "say \"tone\":cutoff_hz")?;
    Ok(graph)
}

#[test]
fn the_description_and_the_plan_have_stable_dumps() {
    let graph = patch().unwrap();
    let mut engine = offline(tonegraph::Settings::new());
    engine.set_graph(&graph).unwrap();
    insta::assert_snapshot!("description", graph);
    insta::assert_snapshot!("description_dot", graph.diagram().to_dot());
    engine.mix(tonegraph::mixer::MixerConfig::new().default_buses(false)).unwrap();
    hear(&mut engine, 3.0);
    insta::assert_snapshot!("plan", engine.plan());
    insta::assert_snapshot!("plan_dot", engine.plan().to_dot());
}

#[test]
fn a_graph_survives_toml_and_json() {
    let graph = patch().unwrap();
    let from_toml: GraphSpec = toml::from_str(&toml::to_string(&graph).unwrap()).unwrap();
    let from_json: GraphSpec = serde_json::from_str(&serde_json::to_string(&graph).unwrap()).unwrap();
    let sound = |graph: &Graph| {
        let mut engine = offline(mono());
        engine.set_graph(graph).unwrap();
        hear(&mut engine, 0.3)
    };
    assert!(peak(&sound(&graph)) > 0.1);
    for spec in [from_toml, from_json] {
        let copy = tonegraph::Loader::new().build_graph(&spec).unwrap();
        assert_eq!(copy.to_string(), graph.to_string());
        assert_eq!(sound(&copy), sound(&graph));
    }
}

#[test]
fn a_graph_for_headphones_comes_back_whole_in_its_engine() {
    let mut engine = offline(stereo().headphones());
    let graph = engine.graph();
    let loader = tonegraph::Loader::new();
    engine.set_graph(&loader.build_graph(&serde_json::from_value(serde_json::json!(graph)).unwrap()).unwrap()).unwrap();
    assert_eq!(engine.graph().to_string(), graph.to_string());
}

#[test]
fn every_kind_builds_from_its_own_dump() {
    let registry = registry();
    let response = |name: &str| Ok(clip(vec![1.0]).named(name));
    for kind in registry.kinds() {
        let mut config = Config::new();
        match kind {
            "clip" => config.set_text("clip", "a.wav"),
            "convolution" => config.set_text("response", "a.wav"),
            "remix" => config.set_text("layout", "quad"),
            _ => {}
        }
        let node = registry.build("node", kind, &config, &response).unwrap();
        assert_eq!(node.kind(), kind);
        assert_eq!(registry.build("node", kind, &node.config(), &response).unwrap().config(), node.config());
    }
}

#[test]
fn errors_are_typed_and_name_nodes_and_ports() {
    let mut graph = patch().unwrap();
    let error = graph.connect("wobble", "duck:sidechain").unwrap_err();
    assert!(
        matches!(&error, GraphError::SignalMismatch { from, to, .. } if from == "wobble" && to == "duck:sidechain")
    );
    let error = graph.connect("key", "duck:sidechian").unwrap_err();
    assert_eq!(error.to_string(), "node `duck` has no input `sidechian`; did you mean `sidechain`?");
    assert!(matches!(graph.add("BASS", Sum::new()), Err(GraphError::DuplicateName { .. })));
    assert!(matches!(graph.set("duck", "ratio", f32::NAN), Err(GraphError::OutOfRange { param: "ratio", .. })));
    let key = graph.id("key").unwrap();
    graph.remove(key).unwrap();
    graph.add("key", Sum::new()).unwrap();
    assert_eq!(graph.connect(key, "out"), Err(GraphError::StaleHandle));
}

#[test]
fn a_failed_edit_changes_nothing() {
    let mut engine = offline(mono());
    engine.set_graph(&patch().unwrap()).unwrap();
    let before = (engine.graph().to_string(), engine.plan().to_string());
    let cycle = engine.edit(|graph| graph.remove("key").and_then(|_| graph.connect("echo", "duck"))).unwrap_err();
    assert!(["cycle", "duck", "echo/delay"].iter().all(|word| cycle.to_string().contains(word)), "{cycle}");
    let unprepared = engine.edit(|graph| graph.add("late", Limiter::new(0.0).lookahead_ms(900.0))).unwrap_err();
    assert!(unprepared.to_string().contains("lookahead_ms"));
    assert_eq!((engine.graph().to_string(), engine.plan().to_string()), before);
}

#[test]
fn a_feedback_node_delays_by_one_block() {
    let mut engine = with_effect(mono(), Sum::new());
    run(
        &mut engine,
        "add back feedback; add half gain gain_db=-6.0206; connect fx half; connect half back; connect back fx",
    );
    feed(&mut engine, vec![1.0]);
    let out = hear(&mut engine, 0.1);
    for turn in 0..8 {
        assert_near(out[128 * turn], 1.0 / f64::from(1 << turn), 1e-6);
    }
}

#[test]
fn latency_is_reported_and_aligned_on_request() {
    for (sum, expected) in [(Sum::new(), [0.25, 0.25]), (Sum::new().align(true), [0.0, 0.5])] {
        let mut engine = with_effect(mono(), sum);
        run(&mut engine, "add slow limiter lookahead_ms=5; connect input slow; connect slow fx");
        assert_eq!(engine.latency_frames("out").unwrap(), 240);
        feed(&mut engine, vec![0.25]);
        let out = hear(&mut engine, 0.02);
        assert_eq!([out[0], out[240]], expected);
    }
}
