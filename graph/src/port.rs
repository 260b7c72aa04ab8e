//! Typed inputs and outputs.

use std::sync::{Mutex, PoisonError};

use crate::Layout;

/// The most audio inputs, and the most audio outputs, that one node can have.
pub const MAX_AUDIO_PORTS: usize = 8;

/// What travels through a port.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signal {
    /// Samples. Several edges into one input are summed.
    Audio,
    /// One value a block, which its consumer sees as a ramp. An envelope's has one for each frame where it must.
    Control,
    /// [`Trigger`](crate::Trigger)s, each on a frame of its own.
    Event,
}

impl Signal {
    /// What dumps and errors call it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Audio => "audio",
            Self::Control => "control",
            Self::Event => "event",
        }
    }
}

/// How an audio port gets its layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Width {
    /// Always this one.
    Fixed(Layout),
    /// The widest that is connected to the node's first input, or mono.
    Input,
    /// The engine's output layout.
    Engine,
    /// As `Input`, but mono becomes the engine's output layout.
    #[doc(hidden)]
    Spread,
}

impl Width {
    /// The layout, given the node's input layout and the engine's.
    #[inline]
    #[doc(hidden)]
    pub fn resolve(self, input: Layout, engine: Layout) -> Layout {
        match self {
            Self::Fixed(layout) => layout,
            Self::Spread if input == Layout::Mono => engine,
            Self::Input | Self::Spread => input,
            Self::Engine => engine,
        }
    }
}

impl From<Layout> for Width {
    fn from(layout: Layout) -> Self {
        Self::Fixed(layout)
    }
}

/// A named input or output.
#[derive(Clone, Debug, PartialEq)]
pub struct Port {
    name: &'static str,
    signal: Signal,
    width: Width,
    resting_value: f32,
    has_frames: bool,
}

impl Port {
    /// An audio port.
    pub fn audio(name: &'static str, width: impl Into<Width>) -> Self {
        Self { name, signal: Signal::Audio, width: width.into(), resting_value: 0.0, has_frames: false }
    }

    /// A control port. As an input it reads `resting_value` while nothing is connected, and else the sum of its edges.
    pub fn control(name: &'static str, resting_value: f32) -> Self {
        Self { name, signal: Signal::Control, width: Width::Input, resting_value, has_frames: false }
    }

    /// A control output that can have a value for each frame, through [`Io::control_frames`](crate::Io::control_frames).
    pub fn envelope(name: &'static str) -> Self {
        Self { has_frames: true, ..Self::control(name, 0.0) }
    }

    /// Whether it is such an output.
    #[doc(hidden)]
    pub fn has_frames(&self) -> bool {
        self.has_frames
    }

    /// An event port.
    pub fn event(name: &'static str) -> Self {
        Self { name, signal: Signal::Event, width: Width::Input, resting_value: 0.0, has_frames: false }
    }

    /// The name that follows the colon in `node:port`.
    #[doc(hidden)]
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// What it carries.
    #[inline]
    #[doc(hidden)]
    pub fn signal(&self) -> Signal {
        self.signal
    }

    /// How it gets its layout, if it carries audio.
    #[inline]
    #[doc(hidden)]
    pub fn width(&self) -> Width {
        self.width
    }

    /// A control port's value while nothing drives it.
    #[doc(hidden)]
    pub fn resting_value(&self) -> f32 {
        self.resting_value
    }
}

/// A node's ports. The first input and the first output are its main ones, which an edge need not name.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ports {
    pub(crate) inputs: Vec<Port>,
    pub(crate) outputs: Vec<Port>,
}

impl Ports {
    /// No ports yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// One audio output.
    pub fn source(width: impl Into<Width>) -> Self {
        Self::new().output(Port::audio("out", width))
    }

    /// One audio input and one audio output, both as wide as what is connected.
    pub fn effect() -> Self {
        Self::converter(Width::Input, Width::Input)
    }

    /// One audio input and one audio output, each with a width of its own.
    pub fn converter(input: impl Into<Width>, output: impl Into<Width>) -> Self {
        Self::source(output).input(Port::audio("in", input))
    }

    /// One copy for all nodes that have these ports. A program has few such sets, so they are never freed.
    pub(crate) fn shared(self) -> &'static Self {
        static KNOWN: Mutex<Vec<&Ports>> = Mutex::new(Vec::new());
        let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
        known.iter().copied().find(|ports| **ports == self).unwrap_or_else(|| {
            let ports = Box::leak(Box::new(self));
            known.push(ports);
            ports
        })
    }

    /// Adds an input.
    pub fn input(mut self, port: Port) -> Self {
        self.inputs.push(port);
        self
    }

    /// Adds an output.
    pub fn output(mut self, port: Port) -> Self {
        self.outputs.push(port);
        self
    }
}
