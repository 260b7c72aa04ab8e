//! A user's code that panics is bypassed and named, whichever of its methods it was.

use serde::Serialize;
use tonegraph::custom::{Block, Io, Node, NodeError, Ports, Processor, Ramp, Setup, Tail, VoiceEffect};
use tonegraph::{EventKind, Offline, Play};

use crate::support::*;

/// It spoils its output, and panics in the method that it names.
#[derive(Clone, Serialize)]
struct Broken {
    method: &'static str,
}

impl Broken {
    fn enter(&self, method: &str) {
        assert_ne!(self.method, method, "a bug of the user's");
    }
}

impl Node for Broken {
    fn kind(&self) -> &str {
        "broken"
    }

    fn ports(&self) -> Ports {
        Ports::effect()
    }

    fn prepare(&self, _: &Setup) -> Result<Box<dyn Processor>, NodeError> {
        self.enter("prepare");
        Ok(Box::new(self.clone()))
    }
}

impl Processor for Broken {
    fn process(&mut self, io: &mut Io<'_>) {
        io.output(0)[0][0] = f32::NAN;
        self.enter("process");
    }

    fn tail(&self) -> Tail {
        self.enter("tail");
        Tail::NONE
    }

    fn plain_gain(&self, _: &[Ramp], _: &[Ramp]) -> Option<Ramp> {
        self.enter("plain_gain");
        None
    }

    fn reset(&mut self) {
        self.enter("reset");
    }
}

impl VoiceEffect for Broken {
    fn kind(&self) -> &str {
        "broken"
    }

    fn reset(&mut self) {
        self.enter("reset");
    }

    fn process(&mut self, samples: &mut Block, _: &[Ramp]) {
        samples[0] = 9.0;
        self.enter("process");
    }
}

fn panicked(engine: &mut Offline) -> Vec<String> {
    let name = |event: tonegraph::Event| match event.kind {
        EventKind::NodePanicked { node, .. } => Some(node.to_string()),
        _ => None,
    };
    events(engine).into_iter().filter_map(name).collect()
}

#[test]
fn a_node_is_bypassed_and_named_once() {
    // `reset` follows a block that was silenced for its NaN.
    for (method, lost_frames) in [("process", 0), ("tail", 0), ("plain_gain", 0), ("reset", 128)] {
        let mut engine = with_effect(mono(), Broken { method });
        feed(&mut engine, vec![0.5; 96_000]);
        assert!(hear(&mut engine, 2.0)[lost_frames..].iter().all(|&sample| sample == 0.5), "{method}");
        assert_eq!(panicked(&mut engine), ["fx"], "{method}");
    }
}

#[test]
fn a_voice_effect_is_bypassed_and_named_once() {
    for method in ["process", "reset"] {
        let mut engine = offline(mono());
        engine.add_voice_template("odd", |voice| voice.with_effect(Broken { method })).unwrap();
        engine.play(Play::new(&clip(vec![0.25; 96_000])).template("odd")).unwrap();
        assert!(hear(&mut engine, 2.0) == [0.25; 96_000], "{method}");
        assert_eq!(panicked(&mut engine), ["voice/odd/broken"], "{method}");
    }
}

#[test]
fn a_node_that_panics_as_it_is_prepared_fails_its_edit() {
    let mut engine = offline(mono());
    let error = engine.edit(|graph| graph.add("fx", Broken { method: "prepare" })).unwrap_err();
    assert_eq!(error.to_string(), "node `fx` can't be built: it panicked");
    assert!(!engine.graph().contains("fx"));
}

#[test]
fn the_engine_goes_on_after_a_panic_inside_together() {
    let mut engine = offline(mono());
    let steady = Play::new(&clip(vec![0.25; 99])).looping(true);
    let calls = |engine: &mut tonegraph::Engine| {
        engine.play(steady.clone()).unwrap();
        engine.together(|engine| engine.edit::<()>(|_| std::panic::resume_unwind(Box::new("a bug in the game"))))
    };
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| engine.together(calls))).unwrap_err();
    engine.play(steady).unwrap();
    assert_eq!(hear(&mut engine, 0.1)[4799], 0.5);
}
