use serde::Serialize;
use tonegraph::custom::{Io, Node, NodeError, Ports, Processor, Setup, Tail};
use tonegraph::nodes::Reverb;
use tonegraph::{Layout, Offline, Tween};

use crate::support::*;

fn humming(extra: &str) -> Offline {
    let mut engine = offline(mono());
    run(&mut engine, &format!("add hum sine frequency_hz=130 gain_db=-6; {extra}"));
    engine
}

#[test]
fn two_effects_swap_places_without_a_click_or_a_hole() {
    let mut engine = humming("add a lowpass cutoff_hz=9000; add b gain; connect hum a; connect a b; connect b out");
    let mut out = hear(&mut engine, 0.2);
    let edit = engine.edit(|graph| {
        for (from, to) in [("hum", "a"), ("a", "b"), ("b", "out")] {
            graph.disconnect(from, to)?;
        }
        graph.chain(["hum", "b", "a", "out"])
    });
    edit.unwrap();
    out.extend(hear(&mut engine, 0.2));
    assert_below(sharpest_bend(&out[480..]), 0.005);
    assert_below(largest_difference(&out, &tone(130.0, 0.4, 0.5)), 0.03);
}

#[test]
fn a_removed_node_fades_out_unless_it_is_left_to_ring() {
    let after = |removal: &str| {
        let mut engine = with_effect(mono(), Reverb::new(3.0));
        feed(&mut engine, noise(4800, 1));
        hear(&mut engine, 0.2);
        run(&mut engine, removal);
        let out = hear(&mut engine, 1.0);
        (out, engine.plan().to_string().contains("fx: reverb"))
    };
    let (kept, _) = after("add idle gain");
    let (removed, _) = after("remove fx");
    let (rung, is_in_plan) = after("remove fx ring_out_s=0.5");
    assert_eq!(peak(span(&removed, 0.025, 1.0)), 0.0);
    assert_eq!(span(&rung, 0.0, 0.48), span(&kept, 0.0, 0.48));
    assert_eq!((peak(span(&rung, 0.53, 1.0)), is_in_plan), (0.0, false));
}

#[test]
fn swapping_in_a_whole_graph_keeps_what_is_the_same() {
    let mut engine = humming("add echo delay time_ms=100; connect hum echo; connect echo out");
    let mut out = hear(&mut engine, 0.2);
    let rebuilt = humming("add other noise; add echo delay time_ms=100; connect hum echo; connect echo out").graph();
    engine.set_graph(&rebuilt).unwrap();
    out.extend(hear(&mut engine, 0.2));
    assert_eq!(out, hear(&mut humming("add echo delay time_ms=100; connect hum echo; connect echo out"), 0.4));
}

#[test]
fn a_tween_carries_on_through_an_edit() {
    let render = |edit: &str| {
        let mut engine = humming("connect hum out");
        engine.set("hum", "gain_db", -30.0, Tween::seconds(0.4)).unwrap();
        let start = hear(&mut engine, 0.2);
        for line in edit.split_terminator(';') {
            run(&mut engine, line);
        }
        [start, hear(&mut engine, 0.3)].concat()
    };
    assert_eq!(render("add idle gain; connect idle out"), render(""));
}

#[test]
fn an_effect_widens_to_a_new_input_and_its_tail_survives() {
    let mut engine = with_effect(stereo(), tonegraph::nodes::Delay::new(300.0));
    feed(&mut engine, vec![1.0]);
    hear(&mut engine, 0.1);
    run(&mut engine, "connect bus/sfx fx");
    assert_near(hear(&mut engine, 0.3)[9600], 0.5f32.sqrt(), 1e-6);
}

#[test]
fn the_graph_shows_scheduled_tweens_in_the_order_in_which_they_are_heard() {
    let mut engine = humming("connect hum out");
    engine.set("hum", "gain_db", -30.0, Tween::default().at_frame(24_000)).unwrap();
    engine.set("hum", "gain_db", -10.0, Tween::default().at_frame(12_000)).unwrap();
    for expected_db in [-6.0, -10.0, -30.0] {
        let heard = hear(&mut engine, 0.2);
        let mut copy = offline(mono());
        copy.set_graph(&engine.graph()).unwrap();
        assert_near(db(peak(span(&heard, 0.15, 0.2))), expected_db, 0.01);
        assert_near(db(peak(&hear(&mut copy, 0.1))), expected_db, 0.01);
    }
}

#[derive(Clone, Serialize)]
struct Steady {
    #[serde(skip)]
    value: f32,
}

impl Node for Steady {
    fn kind(&self) -> &str {
        "steady"
    }

    fn ports(&self) -> Ports {
        Ports::source(Layout::Mono)
    }

    fn prepare(&self, _: &Setup) -> Result<Box<dyn Processor>, NodeError> {
        Ok(Box::new(self.clone()))
    }
}

impl Processor for Steady {
    fn process(&mut self, io: &mut Io<'_>) {
        io.output(0)[0].fill(self.value);
    }

    fn tail(&self) -> Tail {
        Tail::Endless
    }
}

#[test]
fn a_replacement_that_differs_only_in_a_skipped_field_is_heard() {
    let mut engine = offline(mono());
    for value in [0.25, 0.5] {
        engine
            .edit(|graph| {
                _ = graph.remove("steady");
                graph.add("steady", Steady { value })?;
                graph.connect("steady", "out")
            })
            .unwrap();
        assert_eq!(hear(&mut engine, 0.1)[4799], value);
    }
}
