//! The plain filter nodes.

use serde::{Deserialize, Serialize};
use tonegraph_graph::{Io, Node, NodeError, Param, Ports, Processor, Ramp, Registry, Setup, Tail};

use super::section::{FREQUENCIES, QS, Response, Section};

const KINDS: [(&str, Response); 5] = [
    ("lowpass", Response::Lowpass),
    ("highpass", Response::Highpass),
    ("bandpass", Response::Bandpass),
    ("notch", Response::Notch),
    ("allpass", Response::Allpass),
];

/// A second-order state-variable filter. Its kind is its constructor's name. A cutoff above Nyquist is clamped.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Filter {
    #[serde(skip)]
    response: Response,
    cutoff_hz: f32,
    q: f32,
}

impl Default for Filter {
    #[expect(clippy::approx_constant, reason = "the documented default, which is short in dumps")]
    fn default() -> Self {
        Self { response: Response::Lowpass, cutoff_hz: 1000.0, q: 0.7071 }
    }
}

impl Filter {
    /// Falls by 12 dB an octave above the cutoff.
    pub fn lowpass(cutoff_hz: f32) -> Self {
        Self { cutoff_hz, ..Self::default() }
    }

    /// Falls by 12 dB an octave below the cutoff.
    pub fn highpass(cutoff_hz: f32) -> Self {
        Self { response: Response::Highpass, ..Self::lowpass(cutoff_hz) }
    }

    /// Passes the cutoff at 0 dB, and falls on both sides.
    pub fn bandpass(cutoff_hz: f32) -> Self {
        Self { response: Response::Bandpass, ..Self::lowpass(cutoff_hz) }
    }

    /// Removes the cutoff.
    pub fn notch(cutoff_hz: f32) -> Self {
        Self { response: Response::Notch, ..Self::lowpass(cutoff_hz) }
    }

    /// Keeps every level, and inverts the phase at the cutoff.
    pub fn allpass(cutoff_hz: f32) -> Self {
        Self { response: Response::Allpass, ..Self::lowpass(cutoff_hz) }
    }

    tonegraph_graph::setters! {
        /// The resonance. The default, 0.7071, is the highest without a peak.
        q: f32,
    }

    pub(crate) fn register(registry: &mut Registry) {
        for (kind, response) in KINDS {
            registry.register_with(kind, move |keys: Self| Self { response, ..keys });
        }
    }
}

impl Node for Filter {
    fn kind(&self) -> &str {
        KINDS[self.response as usize].0
    }

    fn ports(&self) -> Ports {
        Ports::effect()
    }

    fn params(&self) -> Vec<Param> {
        vec![Param::new("cutoff_hz", self.cutoff_hz, FREQUENCIES), Param::new("q", self.q, QS)]
    }

    fn prepare(&self, setup: &Setup) -> Result<Box<dyn Processor>, NodeError> {
        Ok(Box::new(FilterProcessor(Section::new(self.response, setup))))
    }

    fn may_hide_state(&self) -> bool {
        false
    }
}

struct FilterProcessor(Section);

impl Processor for FilterProcessor {
    fn process(&mut self, io: &mut Io<'_>) {
        io.pass_through();
        self.0.process([io.automation(0), io.automation(1), Ramp::ZERO.into()], io.output(0));
    }

    fn tail(&self) -> Tail {
        if self.0.is_ringing() { Tail::Endless } else { Tail::NONE }
    }

    fn reset(&mut self) {
        self.0.reset();
    }
}
