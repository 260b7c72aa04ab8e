//! The gain node.

use serde::{Deserialize, Serialize};
use tonegraph_graph::{Automation, Role};
use tonegraph_graph::{Io, Node, NodeError, Param, Port, Ports, Processor, Ramp, Setup, Tail};

/// Changes the level. Its control input `scale` multiplies the amplitude, sample by sample.
///
/// An [`Envelope`](crate::Envelope) there shapes a note, and audio there gives ring modulation.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Gain {
    gain_db: f32,
}

impl Gain {
    /// A gain in decibels, down to `-inf`.
    pub fn new(gain_db: f32) -> Self {
        Self { gain_db }
    }
}

impl Node for Gain {
    fn kind(&self) -> &str {
        "gain"
    }

    fn ports(&self) -> Ports {
        Ports::effect().input(Port::control("scale", 1.0))
    }

    fn params(&self) -> Vec<Param> {
        vec![Param::gain("gain_db", self.gain_db)]
    }

    fn prepare(&self, _: &Setup) -> Result<Box<dyn Processor>, NodeError> {
        Ok(Box::new(GainProcessor))
    }

    fn role(&self) -> Role {
        Role::Amplifier
    }
}

struct GainProcessor;

impl Processor for GainProcessor {
    fn process(&mut self, io: &mut Io<'_>) {
        let gains = match (io.automation(0), io.control_automation(0)) {
            (Automation::Ramp(gain), Automation::Ramp(scale)) => Automation::from(gain.times(scale)).to_block(),
            (gain, scale) => {
                let mut gains = gain.to_block();
                scale.scale(&mut gains);
                gains
            }
        };
        io.pass_through();
        for output in io.output(0) {
            Automation::Frames(&gains).scale(output);
        }
    }

    fn has_pure_gain(&self) -> bool {
        true
    }

    fn plain_gain(&self, params: &[Ramp], controls: &[Ramp]) -> Option<Ramp> {
        Some(params[0].times(controls[0]))
    }

    fn tail(&self) -> Tail {
        Tail::NONE
    }
}
