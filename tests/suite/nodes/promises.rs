//! `check_node` passes every built-in node, and finds each kind of fault.

use serde::Serialize;
use tonegraph::custom::*;
use tonegraph::nodes::SampleEffect;
use tonegraph::testing::{check_description, check_node};
use tonegraph_graph::Config;

use crate::support::*;

#[test]
fn every_built_in_node_keeps_the_promises() {
    let registry = tonegraph_director::registry();
    let clips = |_: &str| Ok(clip(noise(3000, 1)));
    let mut faults = Vec::new();
    for kind in registry.kinds() {
        let mut keys = Config::new();
        match kind {
            "clip" => keys.set_text("clip", "a"),
            "convolution" => keys.set_text("response", "a"),
            "remix" => keys.set_text("layout", "quad"),
            _ => {}
        }
        let node = registry.build(kind, kind, &keys, &clips).unwrap();
        faults.extend(check_description(&node).err().map(|error| error.to_string()));
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[derive(Clone, Copy, PartialEq, Serialize)]
enum Flaw {
    None,
    Allocates,
    ForgetsToReset,
    HidesItsTail,
    DividesByZero,
    Panics,
}

/// A one-pole lowpass.
#[derive(Clone, Serialize)]
struct Flawed {
    flaw: Flaw,
    #[serde(skip)]
    level: f32,
}

impl Node for Flawed {
    fn kind(&self) -> &str {
        "flawed"
    }

    fn ports(&self) -> Ports {
        Ports::converter(tonegraph::Layout::Mono, tonegraph::Layout::Mono)
    }

    fn params(&self) -> Vec<Param> {
        vec![Param::new("frames", 100.0, if self.flaw == Flaw::DividesByZero { 0.0..=100.0 } else { 1.0..=100.0 })]
    }

    fn prepare(&self, _: &Setup) -> Result<Box<dyn Processor>, NodeError> {
        Ok(Box::new(self.clone()))
    }
}

impl Processor for Flawed {
    fn process(&mut self, io: &mut Io<'_>) {
        let frames = io.param(0).end;
        assert!(self.flaw != Flaw::Panics || frames > 1.0);
        if self.flaw == Flaw::Allocates {
            std::hint::black_box(vec![0.0; 8]);
        }
        io.pass_through();
        for sample in io.output(0)[0].iter_mut() {
            self.level += (*sample - self.level) / frames;
            *sample = self.level;
        }
    }

    fn tail(&self) -> Tail {
        Tail::Frames(if self.flaw == Flaw::HidesItsTail { 100 } else { 2000 })
    }

    fn reset(&mut self) {
        if self.flaw != Flaw::ForgetsToReset {
            self.level = 0.0;
        }
    }
}

#[test]
fn each_flaw_is_named() {
    check_node(Flawed { flaw: Flaw::None, level: 0.0 }).unwrap();
    for (flaw, complaint) in [
        (Flaw::Allocates, "node `flawed`: `process` allocates or frees memory"),
        (Flaw::ForgetsToReset, "node `flawed`: after `reset` it differs from a new one, first in block 0"),
        (Flaw::HidesItsTail, "node `flawed`: its `tail` is over 128 frames after its input, and it puts out"),
        (Flaw::DividesByZero, "node `flawed`: it puts out NaN or infinity, at 48000 Hz with frames=0.0"),
        (Flaw::Panics, "node `flawed`: `process` panics, at 48000 Hz with frames=1.0"),
    ] {
        let error = check_node(Flawed { flaw, level: 0.0 }).unwrap_err().to_string();
        assert!(error.starts_with(complaint) && !error.contains('\n'), "{error}");
    }
}

#[test]
fn a_closure_is_reset_to_what_it_captured() {
    let mut last = 0.0;
    let difference = SampleEffect::new("difference", move |sample, _| sample - std::mem::replace(&mut last, sample));
    assert!(check_node(difference.clone()).unwrap_err().to_string().contains("`tail`"));
    check_node(difference.tail_s(0.001)).unwrap();
}
