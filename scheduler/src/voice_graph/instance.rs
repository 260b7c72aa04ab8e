//! One voice's processors and values.

use basedrop::Owned;
use tonegraph_graph::{Block, GraphError, Guard, Processor, Ramp, Tail, VoiceStart};

use super::plan::{PlanNode, VoicePlan};
use crate::render::OverloadWatch;
use crate::tween::Motion;

/// More than this for one voice is far beyond any use.
const MAX_BYTES: usize = 256 << 20;
/// About what a processor takes that doesn't say.
const NODE_BYTES: usize = 512;

pub(crate) struct Instance {
    /// Its pool's.
    pub slot: u32,
    pub cue: Cue,
    /// How each of the plan's parameters moves in the coming block.
    pub(super) exposed: Box<[Motion]>,
    /// The mean of each of those over the time that has elapsed when it starts.
    pub(super) means: Box<[f32]>,
    /// Any of those may differ from the last block's.
    pub(super) has_moving_params: bool,
    pub(super) nodes: Box<[NodeRun]>,
    /// Every node's parameters and control inputs.
    pub(super) values: Box<[Ramp]>,
    /// Every node's control outputs, as their receivers see them.
    pub(super) controls: Box<[Ramp]>,
    pub(super) memory: Box<[Block]>,
    /// The last of a lead-in's clip, which is added to the voice's own while `has_lead_in`.
    pub lead_in: Box<[Block]>,
    pub has_lead_in: bool,
    pub(super) pitch: Ramp,
    pub(super) is_used: bool,
    /// The next in its pool's list of those that are not in use.
    pub(super) next_spare: Option<Owned<Instance>>,
}

/// What a voice tells its instance.
#[derive(Clone, Copy, Default)]
pub(crate) struct Cue {
    /// It is to start, or to start again, in the coming block.
    pub start: Option<VoiceStart>,
    /// How long before that start its envelopes were last opened.
    pub open_frames: f64,
    /// A bit for each frame of the coming block on which they are opened again, as a loop comes round.
    pub reopenings: u128,
    /// The frame of the coming block on which they are released.
    pub release: Option<usize>,
    pub is_released: bool,
    /// Its envelopes are opened again and again, so their end is not its end.
    pub repeats: bool,
    /// Its end has been reported.
    pub is_over: bool,
    /// Without Doppler.
    pub pitch: f32,
    pub tempo: f32,
    /// The part of that which keeps the pitch.
    pub stretch: f32,
}

pub(super) struct NodeRun {
    pub processor: Box<dyn Processor>,
    pub guard: Guard,
    pub overload: OverloadWatch,
    /// Frames rendered since an input last did anything.
    pub quiet_frames: u32,
    /// Frames since an effect that can't tell its tail last made sound.
    pub silent_frames: u32,
    /// It can still sound while this is above 0. Each feedback node on the way takes one off, so no cycle keeps itself alive.
    pub life: u16,
    pub had_audio_values: bool,
}

impl Instance {
    /// Runs on the control side.
    pub(super) fn new(plan: &VoicePlan, slot: u32) -> Result<Self, GraphError> {
        if plan.instance_bytes > MAX_BYTES {
            let cause =
                format!("each voice would take {} MiB, and the most is {}", plan.instance_bytes >> 20, MAX_BYTES >> 20);
            return Err(GraphError::InvalidNode { node: plan.name.to_string(), cause });
        }
        Ok(Self {
            slot,
            cue: Cue::default(),
            exposed: vec![Motion::default(); plan.params.len()].into(),
            means: vec![0.0; plan.params.len()].into(),
            has_moving_params: true,
            nodes: plan.nodes.iter().map(|node| NodeRun::new(node, plan)).collect::<Result<_, _>>()?,
            values: plan.defaults.iter().copied().map(Ramp::steady).collect(),
            controls: vec![Ramp::ZERO; plan.sizes.control_outputs].into(),
            memory: vec![Block::SILENT; plan.sizes.memory].into(),
            lead_in: vec![Block::SILENT; plan.input_channels()].into(),
            has_lead_in: false,
            pitch: Ramp::UNITY,
            is_used: false,
            next_spare: None,
        })
    }

    pub(super) fn bytes(plan: &VoicePlan) -> usize {
        let bytes = |node: &PlanNode| {
            let setup = plan.compiler.settings.setup("", node.settled.layout);
            let resampler =
                if node.is_resampled { plan.compiler.reader.resampled_bytes(channels(node, plan)) } else { 0 };
            node.settled.description.memory_bytes(&setup).saturating_add(NODE_BYTES + resampler)
        };
        let blocks = plan.sizes.memory + plan.input_channels();
        plan.nodes.iter().map(bytes).fold(blocks * size_of::<Block>(), usize::saturating_add)
    }

    /// Each node's tail before it has had any input.
    pub(super) fn fresh_tails(plan: &VoicePlan) -> Result<Vec<Tail>, GraphError> {
        let tail = |node: &mut NodeRun| node.guard.run(|| node.processor.tail()).unwrap_or(Tail::NONE);
        Ok(Self::new(plan, 0)?.nodes.iter_mut().map(tail).collect())
    }

    /// Sets how each parameter moves in the coming block.
    #[inline]
    pub fn set_params(&mut self, motions: impl Iterator<Item = Motion>) {
        for (stored, motion) in self.exposed.iter_mut().zip(motions) {
            *stored = motion;
        }
        self.has_moving_params = true;
    }

    pub fn set_means(&mut self, means: impl Iterator<Item = f32>) {
        for (stored, mean) in self.means.iter_mut().zip(means) {
            *stored = mean;
        }
    }

    /// Goes back to how it was made.
    pub(super) fn reset(&mut self) {
        for node in &mut self.nodes {
            if self.is_used {
                node.guard.run(|| node.processor.reset());
            }
            node.overload = OverloadWatch::new(node.overload.loudest_input);
            node.quiet_frames = 0;
            node.silent_frames = 0;
            node.life = u16::MAX;
            node.had_audio_values = false;
        }
        self.controls.fill(Ramp::ZERO);
        self.memory.fill(Block::SILENT);
        self.has_moving_params = true;
        self.is_used = true;
    }
}

fn channels(node: &PlanNode, plan: &VoicePlan) -> usize {
    node.settled.output_channels_before(node.settled.description.outputs().len(), plan.compiler.settings.layout)
}

impl NodeRun {
    fn new(node: &PlanNode, plan: &VoicePlan) -> Result<Self, GraphError> {
        let settled = &node.settled;
        let setup = plan.compiler.settings.setup(&settled.path, settled.layout);
        let invalid = |cause: String| GraphError::InvalidNode { node: settled.path.to_string(), cause };
        let mut processor = settled.description.prepare(&setup).map_err(|cause| invalid(cause.to_string()))?;
        if node.is_resampled {
            processor = plan.compiler.reader.resample(processor, channels(node, plan), settled.values(), &setup);
        }
        Ok(Self {
            overload: OverloadWatch::new(processor.loudest_input()),
            processor,
            guard: Guard::default(),
            quiet_frames: 0,
            silent_frames: 0,
            life: 0,
            had_audio_values: false,
        })
    }
}
