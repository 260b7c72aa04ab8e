//! A lowpass inside each voice.

use tonegraph_graph::voice::VoiceEffect;
use tonegraph_graph::{Block, Layout, NodeError, Param, Ramp, Setup};

use crate::filters::{Response, Section};

/// A second-order lowpass for a voice template, with the parameter `cutoff_hz`.
#[derive(Clone)]
pub struct VoiceLowpass(Section);

impl Default for VoiceLowpass {
    fn default() -> Self {
        Self(Section::new(Response::Lowpass, &Setup::new(48_000, Layout::Mono)))
    }
}

impl VoiceEffect for VoiceLowpass {
    fn kind(&self) -> &str {
        "lowpass"
    }

    fn params(&self) -> Vec<Param> {
        vec![Param::new("cutoff_hz", 24_000.0, 1.0..=1e6)]
    }

    fn prepare(&mut self, setup: &Setup) -> Result<(), NodeError> {
        self.0 = Section::new(Response::Lowpass, setup);
        Ok(())
    }

    fn reset(&mut self) {
        self.0.reset();
    }

    fn process(&mut self, samples: &mut Block, params: &[Ramp]) {
        self.0.process(
            [params[0], Ramp::steady(std::f32::consts::FRAC_1_SQRT_2), Ramp::ZERO].map(Into::into),
            std::slice::from_mut(samples),
        );
    }
}
