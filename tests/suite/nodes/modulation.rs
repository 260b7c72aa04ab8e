use tonegraph::Offline;
use tonegraph::custom::Node;
use tonegraph::nodes::{Envelope, Gain, Lfo, Waveform};

use crate::support::*;

/// An engine whose output is what `control` does to a steady 1, through one port of a gain.
fn driving(port: &str, control: impl Node) -> Offline {
    let mut engine = with_effect(mono(), Gain::new(0.0));
    engine.edit(|graph| graph.add("control", control).and_then(|control| graph.connect(control, port))).unwrap();
    feed(&mut engine, vec![1.0; 2 * RATE]);
    engine
}

#[test]
fn an_lfo_draws_its_wave() {
    let out = hear(&mut driving("fx:scale", Lfo::new(3.0).depth(0.5)), 1.0);
    assert_below(largest_difference(&out[128..47_999], &tone(3.0, 1.0, 0.5)[129..]), 2e-4);
}

#[test]
fn a_control_edge_adds_to_a_parameter_in_its_unit() {
    let out = hear(&mut driving("fx:gain_db", Lfo::new(1.0).waveform(Waveform::Square).depth(6.0).offset(-6.0)), 1.0);
    assert_near(db(out[12_000]), 0.0, 1e-4);
    assert_near(db(out[36_000]), -12.0, 1e-4);
}

#[test]
fn an_envelope_keeps_its_times() {
    let envelope = Envelope::new().attack_ms(100.0).decay_ms(200.0).sustain(0.5).release_ms(400.0);
    let mut engine = driving("fx:scale", envelope);
    engine.trigger("control", 0.8, Some(4800)).unwrap();
    engine.trigger("control", 0.0, Some(28_800)).unwrap();
    let out = hear(&mut engine, 1.2);
    for (seconds, level) in [(0.09, 0.0), (0.15, 0.4), (0.3, 0.6), (0.5, 0.4), (0.8, 0.2), (1.01, 0.0)] {
        assert_near(span(&out, seconds, 1.2)[0], level, 1e-3);
    }
}
