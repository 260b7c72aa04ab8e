//! What a processor reads and writes during one block.

use crate::{Block, Ramp, Trigger, Triggers};

/// What a node reports to the control side.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Reading {
    /// The recent peak, as an amplitude.
    pub peak: f32,
    /// The recent root mean square.
    pub rms: f32,
    /// What a control node puts out, in its own unit.
    pub value: f32,
    /// Whether it is at work. A change of this is an event.
    pub is_active: bool,
}

impl Reading {
    /// A reading of these levels.
    pub fn new(peak: f32, rms: f32) -> Self {
        Self { peak, rms, ..Self::default() }
    }

    /// A reading of a control value.
    pub fn of_value(value: f32, is_active: bool) -> Self {
        Self { value, is_active, ..Self::default() }
    }
}

/// The buffers behind an [`Io`], for code that runs processors.
#[doc(hidden)]
#[derive(Default)]
pub struct IoParts<'a> {
    pub frame: u64,
    pub inputs: &'a [&'a [Block]],
    /// A bit for each audio input that has an edge.
    pub connected: u32,
    /// Every audio output's channels, end to end.
    pub outputs: &'a mut [Block],
    /// Where each audio output's channels end.
    pub output_ends: &'a [usize],
    pub params: &'a [Ramp],
    pub controls: &'a [Ramp],
    pub control_outputs: &'a mut [f32],
    pub triggers: &'a [Triggers],
    pub trigger_outputs: &'a mut [Triggers],
    pub reading: Option<Reading>,
}

/// A processor's ports and parameters for one block.
///
/// Each index counts only ports of its own signal, in the order declared: `input(1)` is the second *audio* input.
/// An index that the node did not declare panics.
pub struct Io<'a> {
    #[doc(hidden)]
    pub parts: IoParts<'a>,
}

impl std::fmt::Debug for Io<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Io").field("frame", &self.frame()).finish_non_exhaustive()
    }
}

impl<'a> Io<'a> {
    /// The engine's clock at the start of this block.
    #[inline]
    pub fn frame(&self) -> u64 {
        self.parts.frame
    }

    /// An audio input's channels.
    #[inline]
    pub fn input(&self, index: usize) -> &'a [Block] {
        self.parts.inputs[index]
    }

    /// Whether an audio input has an edge, even a silent one.
    #[inline]
    pub fn is_connected(&self, index: usize) -> bool {
        self.parts.connected >> index & 1 == 1
    }

    /// An audio output's channels.
    #[inline]
    pub fn output(&mut self, index: usize) -> &mut [Block] {
        let ends = self.parts.output_ends;
        let start = index.checked_sub(1).map_or(0, |before| ends[before]);
        &mut self.parts.outputs[start..ends[index]]
    }

    /// Each channel of the main input, with the same channel of the main output.
    #[inline]
    pub fn channels(&mut self) -> impl Iterator<Item = (&'a Block, &mut Block)> {
        self.input(0).iter().zip(self.output(0))
    }

    /// Copies the main input to the main output, for a node that then works in place.
    #[inline]
    pub fn pass_through(&mut self) {
        for (input, output) in self.channels() {
            *output = *input;
        }
    }

    /// A parameter, in the order of [`Node::params`](crate::Node::params).
    #[inline]
    pub fn param(&self, index: usize) -> Ramp {
        self.parts.params[index]
    }

    /// A control input.
    #[inline]
    pub fn control(&self, index: usize) -> Ramp {
        self.parts.controls[index]
    }

    /// Sets a control output, which keeps its value until it is set again.
    #[inline]
    pub fn set_control(&mut self, index: usize, value: f32) {
        self.parts.control_outputs[index] = value;
    }

    /// An event input's triggers, in order of time.
    #[inline]
    pub fn triggers(&self, index: usize) -> &'a [Trigger] {
        &self.parts.triggers[index]
    }

    /// Sends a trigger from an event output.
    #[inline]
    pub fn emit(&mut self, index: usize, trigger: Trigger) {
        self.parts.trigger_outputs[index].push(trigger);
    }

    /// Reports levels to the control side, where the latest reading can be looked up by the node's name.
    #[inline]
    pub fn report(&mut self, reading: Reading) {
        self.parts.reading = Some(reading);
    }
}
