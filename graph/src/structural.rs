//! The nodes that shape a graph and leave its sound alone.

use serde::{Deserialize, Serialize};

use crate::{Io, Layout, Node, NodeError, Param, Port, Ports, Processor, Ramp, Role, Setup, Tail, Width};

/// Adds its inputs, as every audio input does. It names a meeting point, converts a layout, or aligns latencies.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sum {
    layout: Option<Layout>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    align: bool,
    #[serde(skip)]
    is_output: bool,
}

impl Sum {
    /// A sum that is as wide as its widest input.
    pub fn new() -> Self {
        Self::default()
    }

    /// A sum that is as wide as the engine's output, like `out`.
    pub fn output() -> Self {
        Self { is_output: true, ..Self::default() }
    }

    /// Mixes its inputs up or down to `layout`.
    pub fn layout(self, layout: Layout) -> Self {
        Self { layout: Some(layout), ..self }
    }

    /// Sets whether each input is delayed to match the one with the most latency.
    pub fn align(self, align: bool) -> Self {
        Self { align, ..self }
    }

    pub(crate) fn into_output(self) -> Self {
        Self { is_output: true, ..self }
    }
}

impl Node for Sum {
    fn kind(&self) -> &str {
        if self.is_output { "output" } else { "sum" }
    }

    fn ports(&self) -> Ports {
        let width = self.layout.map_or(if self.is_output { Width::Engine } else { Width::Input }, Width::Fixed);
        Ports::converter(width, width)
    }

    fn prepare(&self, _: &Setup) -> Result<Box<dyn Processor>, NodeError> {
        Ok(Box::new(PassThrough))
    }

    fn role(&self) -> Role {
        if self.align { Role::AlignInputs } else { Role::Junction }
    }

    fn may_hide_state(&self) -> bool {
        false
    }
}

/// Puts out what it received one block earlier. A cycle is allowed if it passes through one.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Feedback {
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    control: bool,
}

impl Feedback {
    /// Carries audio.
    pub fn audio() -> Self {
        Self { control: false }
    }

    /// Carries a control value.
    pub fn control() -> Self {
        Self { control: true }
    }
}

impl Node for Feedback {
    fn kind(&self) -> &str {
        "feedback"
    }

    fn ports(&self) -> Ports {
        if self.control {
            Ports::new().input(Port::control("in", 0.0)).output(Port::control("out", 0.0))
        } else {
            Ports::effect()
        }
    }

    fn prepare(&self, _: &Setup) -> Result<Box<dyn Processor>, NodeError> {
        Ok(Box::new(PassThrough))
    }

    fn role(&self) -> Role {
        Role::Feedback
    }

    fn may_hide_state(&self) -> bool {
        false
    }
}

/// Where voices enter the graph: it adds those that are played into it to its input.
///
/// Its parameter `voices_db` is a gain on them, and its control output `voices` counts those that are sounding.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct VoiceInput {
    layout: Option<Layout>,
    voices_db: f32,
}

impl VoiceInput {
    /// An input that is as wide as the engine's output.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the gain on its voices.
    pub fn voices_db(self, voices_db: f32) -> Self {
        Self { voices_db, ..self }
    }

    /// Pans its voices into `layout`.
    pub fn layout(self, layout: Layout) -> Self {
        Self { layout: Some(layout), ..self }
    }
}

impl Node for VoiceInput {
    fn kind(&self) -> &str {
        "voice_input"
    }

    fn ports(&self) -> Ports {
        let width = self.layout.map_or(Width::Engine, Width::Fixed);
        Ports::converter(width, width).output(Port::control("voices", 0.0))
    }

    fn params(&self) -> Vec<Param> {
        vec![Param::gain("voices_db", self.voices_db)]
    }

    fn prepare(&self, _: &Setup) -> Result<Box<dyn Processor>, NodeError> {
        Ok(Box::new(PassThrough))
    }

    fn role(&self) -> Role {
        Role::VoiceInput
    }

    fn may_hide_state(&self) -> bool {
        false
    }
}

struct PassThrough;

impl Processor for PassThrough {
    fn process(&mut self, io: &mut Io<'_>) {
        io.pass_through();
    }

    fn has_pure_gain(&self) -> bool {
        true
    }

    fn plain_gain(&self, _: &[Ramp], _: &[Ramp]) -> Option<Ramp> {
        Some(Ramp::UNITY)
    }

    fn tail(&self) -> Tail {
        Tail::NONE
    }
}

/// Puts out the peak of the loudest voice whose gain is above 0 dB, as an amplitude. It is the key of a mix's HDR window.
///
/// That gain is its sound's, its play's and its distance's together. Its bus has no say.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LoudestVoice {}

impl LoudestVoice {
    /// It has no keys.
    pub fn new() -> Self {
        Self::default()
    }
}

impl Node for LoudestVoice {
    fn kind(&self) -> &str {
        "loudest_voice"
    }

    fn ports(&self) -> Ports {
        Ports::new().output(Port::control("out", 0.0))
    }

    fn prepare(&self, _: &Setup) -> Result<Box<dyn Processor>, NodeError> {
        Ok(Box::new(self.clone()))
    }

    fn role(&self) -> Role {
        Role::LoudestVoice
    }
}

/// The renderer sets its output.
impl Processor for LoudestVoice {
    fn process(&mut self, _: &mut Io<'_>) {}

    fn tail(&self) -> Tail {
        Tail::NONE
    }
}
