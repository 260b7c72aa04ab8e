//! The pan law, and the node that applies it.

use serde::{Deserialize, Serialize};
use tonegraph_graph::Automation;
use tonegraph_graph::Block;
use tonegraph_graph::{Io, Layout, Node, NodeError, Param, Ports, Processor, Ramp, Route, Setup, Side, Tail, Width};

/// [`Layout::route`], with each side's power scaled so that the total stays constant. At 0 it changes nothing.
#[inline]
pub(crate) fn pan_route(from: Layout, channel: usize, to: Layout, pan: f32) -> Route {
    from.route(channel, to).map(|(target, share)| {
        let power = match to.side(target) {
            Side::Left => 1.0 - pan,
            Side::Right => 1.0 + pan,
            Side::Middle => 1.0,
        };
        (target, share * power.max(0.0).sqrt())
    })
}

/// Places its input between left and right at constant power. Its output has the engine's layout.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Pan {
    pan: f32,
}

impl Pan {
    /// From −1, left, to 1, right.
    pub fn new(pan: f32) -> Self {
        Self { pan }
    }
}

impl Node for Pan {
    fn kind(&self) -> &str {
        "pan"
    }

    fn ports(&self) -> Ports {
        Ports::converter(Width::Input, Width::Engine)
    }

    fn params(&self) -> Vec<Param> {
        vec![Param::new("pan", self.pan, -1.0..=1.0)]
    }

    fn prepare(&self, setup: &Setup) -> Result<Box<dyn Processor>, NodeError> {
        Ok(Box::new(PanProcessor { from: setup.layout, to: setup.engine_layout }))
    }
}

struct PanProcessor {
    from: Layout,
    to: Layout,
}

impl PanProcessor {
    fn pan_each_frame(&self, pans: &Block, io: &mut Io<'_>) {
        let inputs = io.input(0);
        let outputs = io.output(0);
        for (channel, input) in inputs.iter().enumerate() {
            for (frame, &pan) in pans.iter().enumerate() {
                for (target, gain) in pan_route(self.from, channel, self.to, pan) {
                    outputs[target][frame] += input[frame] * gain;
                }
            }
        }
    }
}

impl Processor for PanProcessor {
    fn process(&mut self, io: &mut Io<'_>) {
        let pan = match io.automation(0) {
            Automation::Ramp(pan) => pan,
            Automation::Frames(pans) => return self.pan_each_frame(pans, io),
        };
        for (channel, input) in io.input(0).iter().enumerate() {
            let [before, after] = [pan.start, pan.end].map(|pan| pan_route(self.from, channel, self.to, pan));
            for ((target, start), (_, end)) in before.into_iter().zip(after) {
                io.output(0)[target].add_scaled(input, Ramp { start, end });
            }
        }
    }

    fn tail(&self) -> Tail {
        Tail::NONE
    }

    fn loudest_input(&self) -> f32 {
        f32::INFINITY
    }
}
