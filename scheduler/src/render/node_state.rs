//! A processor, with all that must survive a change of plan.

use std::sync::Arc;

use tonegraph_graph::Automation;
use tonegraph_graph::Readout;
use tonegraph_graph::{
    Block, Guard, Layout, MAX_AUDIO_PORTS, Param, Port, Processor, Ramp, Reading, Role, Signal, Triggers,
};

use super::overload::OverloadWatch;
use crate::ids::NodeKey;
use crate::settled::SettledNode;
use crate::tween::Smoothed;

/// In place of a block's number.
pub(super) const NEVER: u64 = u64::MAX;

pub(crate) struct NodeState {
    pub key: NodeKey,
    pub processor: Box<dyn Processor>,
    pub has_pure_gain: bool,
    pub can_only_delay: bool,
    pub inputs: Box<[PortState]>,
    pub outputs: Box<[PortState]>,
    pub audio_inputs: usize,
    /// Where each audio input is in this block.
    pub sources: [InputSamples; MAX_AUDIO_PORTS],
    pub output_ends: Box<[usize]>,
    pub params: Box<[(Param, Smoothed)]>,
    pub param_ramps: Box<[Ramp]>,
    pub control_ramps: Box<[Ramp]>,
    pub control_outputs: Box<[f32]>,
    /// The control outputs as their receivers last saw them, and the block in which that was.
    pub published: Box<[Ramp]>,
    pub published_block: u64,
    /// Each control output's frames, if any can have some, and a bit for each that had in that block.
    pub control_frames: Box<[Block]>,
    pub framed_outputs: u64,
    /// A bit for each of the first parameters that has a link.
    pub wired_params: u64,
    /// Audio went into one of its values when those were last worked out.
    pub had_audio_values: bool,
    pub readout: Option<Arc<Readout>>,
    pub triggers: Box<[Triggers]>,
    pub trigger_outputs: Box<[Triggers]>,
    /// A feedback node's last block, and whether that has yet to be put out.
    pub memory: Box<[Block]>,
    pub remembers_sound: bool,
    /// Frames rendered since an input last did anything.
    pub quiet_frames: u64,
    pub is_fresh: bool,
    /// A bit for each audio input with a link that is at all open.
    pub connected: u32,
    pub unsent_reading: Option<Reading>,
    pub next_fault_report: u64,
    pub overload: OverloadWatch,
    /// After a panic its processor is never called again, and its main input passes by.
    pub guard: Guard,
}

#[derive(Clone, Copy)]
pub(crate) struct PortState {
    pub signal: Signal,
    /// Its index among the ports of its signal.
    pub ordinal: usize,
    pub layout: Layout,
    /// The layout's channels.
    pub width: usize,
    /// Where its channels start among those of its side.
    pub first_channel: usize,
    pub resting_value: f32,
}

impl PortState {
    #[inline]
    pub fn channels(&self) -> std::ops::Range<usize> {
        self.first_channel..self.first_channel + self.width
    }
}

impl NodeState {
    /// Runs on the control side.
    pub fn new(key: NodeKey, placed: &SettledNode, engine: Layout, processor: Box<dyn Processor>) -> Self {
        let description = &placed.description;
        let inputs = number_ports(description.inputs(), placed.layout, engine);
        let outputs = number_ports(description.outputs(), placed.layout, engine);
        let count = |ports: &[PortState], signal| ports.iter().filter(|port| port.signal == signal).count();
        let params = description.params().iter().zip(description.values());
        let memory = if description.role() == Role::Feedback { placed.input_channels(engine) } else { 0 };
        let has_frames = description.outputs().iter().any(Port::has_frames);
        let published_values = description.published_values();
        Self {
            key,
            overload: OverloadWatch::new(processor.loudest_input()),
            has_pure_gain: processor.has_pure_gain(),
            can_only_delay: processor.can_only_delay(),
            processor,
            sources: [InputSamples::Silence; _],
            audio_inputs: count(&inputs, Signal::Audio),
            output_ends: outputs
                .iter()
                .filter(|port| port.signal == Signal::Audio)
                .map(|port| port.channels().end)
                .collect(),
            params: params.map(|(param, &value)| (param.clone(), Smoothed::new(param.to_rendered(value)))).collect(),
            param_ramps: vec![Ramp::ZERO; description.params().len()].into(),
            control_ramps: vec![Ramp::ZERO; count(&inputs, Signal::Control)].into(),
            control_outputs: vec![0.0; count(&outputs, Signal::Control)].into(),
            published: vec![Ramp::ZERO; count(&outputs, Signal::Control)].into(),
            published_block: NEVER,
            control_frames: vec![Block::SILENT; if has_frames { count(&outputs, Signal::Control) } else { 0 }].into(),
            framed_outputs: 0,
            wired_params: 0,
            had_audio_values: false,
            readout: (published_values > 0).then(|| Arc::new(Readout::new(published_values))),
            triggers: vec![Triggers::default(); count(&inputs, Signal::Event)].into(),
            trigger_outputs: vec![Triggers::default(); count(&outputs, Signal::Event)].into(),
            memory: vec![Block::SILENT; memory].into(),
            remembers_sound: false,
            quiet_frames: 0,
            is_fresh: true,
            connected: 0,
            unsent_reading: None,
            next_fault_report: 0,
            guard: Guard::default(),
            inputs,
            outputs,
        }
    }

    /// What a control output gives its receivers in a block.
    #[inline]
    pub fn control_output(&self, ordinal: usize, block: u64) -> Automation<'_> {
        if self.published_block != block {
            Ramp::steady(self.published[ordinal].end).into()
        } else if self.has_frames(ordinal) {
            Automation::Frames(&self.control_frames[ordinal])
        } else {
            self.published[ordinal].into()
        }
    }

    #[inline]
    fn has_frames(&self, ordinal: usize) -> bool {
        ordinal < 64 && self.framed_outputs >> ordinal & 1 == 1
    }

    /// Whether a control output's receivers have yet to see what it now is.
    #[inline]
    pub fn has_control_news(&self, ordinal: usize) -> bool {
        self.control_outputs[ordinal] != self.published[ordinal].end || self.has_frames(ordinal)
    }
}

pub(crate) fn number_ports(ports: &[Port], input: Layout, engine: Layout) -> Box<[PortState]> {
    let mut channels = 0;
    let number = |(index, port): (usize, &Port)| {
        let signal = port.signal();
        let layout = port.width().resolve(input, engine);
        let first_channel = channels;
        channels += if signal == Signal::Audio { layout.channels() } else { 0 };
        let ordinal = ports[..index].iter().filter(|earlier| earlier.signal() == signal).count();
        PortState {
            signal,
            ordinal,
            layout,
            width: layout.channels(),
            first_channel,
            resting_value: port.resting_value(),
        }
    };
    ports.iter().enumerate().map(number).collect()
}

/// Where an audio input's samples are.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum InputSamples {
    Silence,
    /// In its only sender's buffers, from this one on.
    Sender(u32),
    Sum,
}
