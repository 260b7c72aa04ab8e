//! What a processor reads and writes during one block.

use crate::{Automation, Block, Detail, EngineContext, Ramp, Readout, Trigger, Triggers, ValueId, VoiceContext};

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
    /// A ducker's own part in that, where other rules have a say too.
    #[doc(hidden)]
    pub own_value: f32,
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
    pub mean_params: &'a [f32],
    pub controls: &'a [Ramp],
    /// The parameters and control inputs that are no straight line in this block.
    pub details: &'a [Detail],
    /// A bit for each of the first parameters that has an edge.
    pub wired_params: u64,
    pub control_outputs: &'a mut [f32],
    /// One for each control output, if any of those can have frames.
    pub control_frames: &'a mut [Block],
    /// A bit for each of them that has been written.
    pub framed_outputs: u64,
    pub triggers: &'a [Triggers],
    pub trigger_outputs: &'a mut [Triggers],
    pub reading: Option<Reading>,
    pub readout: Option<&'a Readout>,
    pub engine: &'a EngineContext,
    pub voice: VoiceContext,
}

/// No ports, outside any voice.
impl Default for IoParts<'_> {
    #[inline(always)]
    fn default() -> Self {
        static ENGINE: EngineContext = EngineContext::new();
        Self {
            mean_params: &[],
            frame: 0,
            inputs: &[],
            connected: 0,
            outputs: &mut [],
            output_ends: &[],
            params: &[],
            controls: &[],
            details: &[],
            wired_params: 0,
            control_outputs: &mut [],
            control_frames: &mut [],
            framed_outputs: 0,
            triggers: &[],
            trigger_outputs: &mut [],
            reading: None,
            readout: None,
            engine: &ENGINE,
            voice: VoiceContext::NONE,
        }
    }
}

impl IoParts<'_> {
    /// Gives each control output that has frames the value of its last, once the processor has run.
    #[inline(always)]
    pub fn settle_controls(&mut self) {
        if self.framed_outputs == 0 {
            return;
        }
        for (index, (value, frames)) in self.control_outputs.iter_mut().zip(&*self.control_frames).enumerate() {
            if self.framed_outputs >> index & 1 == 1 {
                *value = if frames.peak().is_finite() { frames[frames.len() - 1] } else { f32::NAN };
            }
        }
    }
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

    /// A parameter, in the order of [`Node::params`](crate::Node::params), as a straight line across the block.
    #[inline]
    pub fn param(&self, index: usize) -> Ramp {
        self.parts.params[index]
    }

    /// In a voice's first block, a parameter's mean over the time that has elapsed. At other times, its value.
    pub fn mean_param(&self, index: usize) -> f32 {
        self.parts.mean_params.get(index).copied().unwrap_or(self.param(index).end)
    }

    /// A control input.
    #[inline]
    pub fn control(&self, index: usize) -> Ramp {
        self.parts.controls[index]
    }

    /// A parameter to the frame, for a node that audio edges and envelopes are to drive exactly.
    #[inline]
    pub fn automation(&self, index: usize) -> Automation<'a> {
        self.detail(ValueId::Param(index)).unwrap_or(self.param(index).into())
    }

    /// A control input to the frame.
    #[inline]
    pub fn control_automation(&self, index: usize) -> Automation<'a> {
        self.detail(ValueId::Control(index)).unwrap_or(self.control(index).into())
    }

    #[inline]
    fn detail(&self, value: ValueId) -> Option<Automation<'a>> {
        self.parts.details.iter().find(|detail| detail.value == value).map(|detail| Automation::Frames(&detail.frames))
    }

    /// Whether one of the first 64 parameters has an edge.
    #[inline]
    pub fn is_modulated(&self, index: usize) -> bool {
        index < 64 && self.parts.wired_params >> index & 1 == 1
    }

    /// The voice that the node runs in. Outside one, its pitch and its tempo are 1, and it never starts.
    #[inline]
    pub fn voice(&self) -> VoiceContext {
        self.parts.voice
    }

    /// Each frame of a [`Port::envelope`](crate::Port::envelope), to be written whole. The output then keeps the last.
    #[inline]
    pub fn control_frames(&mut self, index: usize) -> &mut Block {
        self.parts.framed_outputs |= 1 << index;
        &mut self.parts.control_frames[index]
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

    /// Shows the game up to [`Node::published_values`](crate::Node::published_values) values of the node's own. It gets
    /// the latest from `Engine::values`. In a voice, nobody sees them.
    #[inline]
    pub fn publish(&mut self, values: &[f32]) {
        if let Some(readout) = self.parts.readout {
            readout.write(values);
        }
    }
}
