//! Takes one voice's graph through a block.
//!
//! It gives the same samples as the main graph's executor. It has no edges to fade and no idle parts to avoid, but must
//! know when the voice's output can no longer sound.

use tonegraph_graph::units::flush;
use tonegraph_graph::{
    Automation, BLOCK_FRAMES, Block as Samples, Detail, EngineContext, Io, IoParts, MAX_AUDIO_PORTS, MAX_CHANNELS,
    Ramp, Tail, Trigger, Triggers, VoiceContext, random,
};

use super::instance::{Instance, NodeRun};
use super::plan::{AudioInput, Op, PlanNode, Step, ValueSender, VoicePlan};
use crate::event::Fault;
use crate::render::values::{Arrival, Base, Sent, follow};
use crate::render::{Verdict, kernels};
use crate::tween::Motion;

static SILENCE: [Samples; MAX_CHANNELS] = [Samples::SILENT; MAX_CHANNELS];
/// −140 dB. What is quieter keeps no voice alive.
const FAINT: f32 = 1e-7;
/// An effect that claims to go on for ever counts as over once it has been that quiet for this long.
const PATIENCE_S: u32 = 2;

/// What lasts only while one voice runs. All voices of a plan share it, so it stays in the cache.
pub(super) struct Workspace {
    buffers: Box<[Samples]>,
    /// That of each audio output. A silent one's buffers are stale.
    peaks: Box<[f32]>,
    /// Each control output's value while its node runs, its frames, and whether it has those.
    control_values: Box<[f32]>,
    control_frames: Box<[Samples]>,
    is_framed: Box<[bool]>,
    triggers: Box<[Triggers]>,
    details: Vec<Detail>,
    /// The mean of each parameter, in a voice's first block.
    means: Box<[f32]>,
}

impl Workspace {
    /// Runs on the control side.
    pub fn new(plan: &VoicePlan) -> Self {
        let sizes = plan.sizes;
        Self {
            buffers: vec![Samples::SILENT; sizes.buffers].into(),
            peaks: vec![0.0; sizes.signals].into(),
            control_values: vec![0.0; sizes.control_outputs].into(),
            control_frames: vec![Samples::SILENT; sizes.control_outputs].into(),
            is_framed: vec![false; sizes.control_outputs].into(),
            triggers: vec![Triggers::default(); sizes.trigger_lists].into(),
            details: Vec::with_capacity(plan.ops.iter().map(|op| op.driven.len()).max().unwrap_or(0)),
            means: plan.defaults.clone().into(),
        }
    }

    /// Where the voice's clip goes, if it has one and that is heard.
    #[inline(always)]
    pub fn clip_buffers(&mut self, plan: &VoicePlan) -> &mut [Samples] {
        let op = plan.input.and_then(|_| plan.ops.iter().find(|op| op.step == Step::TakeClip));
        &mut self.buffers[op.map_or(0..0, |op| op.buffers.clone())]
    }

    pub fn output_peak(&self, plan: &VoicePlan) -> f32 {
        self.peaks[plan.output.index]
    }

    /// What the voice put out. It is empty if that is silence.
    #[inline(always)]
    pub fn output(&self, plan: &VoicePlan) -> &[Samples] {
        if sounds(self.peaks[plan.output.index]) { &self.buffers[plan.output.buffers()] } else { &[] }
    }
}

/// Denormals count as silence, as they do in the main graph.
#[inline(always)]
fn sounds(peak: f32) -> bool {
    peak >= f32::MIN_POSITIVE
}

/// What one block brings a voice's graph.
pub(crate) struct Block<'a> {
    pub frame: u64,
    pub engine: &'a EngineContext,
    pub doppler: f32,
    pub has_clip_ended: bool,
}

/// How a voice's graph stands after a block.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Progress {
    Sounding,
    /// Its clip or its source has ended, and its tails have this peak.
    Ringing(f32),
    /// Its envelopes have been released and have ended, but they don't silence it.
    Released,
    /// It can't sound any more.
    Silent,
}

/// Runs every op. `fault` is told of each node that goes wrong.
#[inline(always)]
pub(super) fn run(
    plan: &VoicePlan,
    instance: &mut Instance,
    work: &mut Workspace,
    block: &Block<'_>,
    fault: &mut dyn FnMut(usize, Fault),
) -> Progress {
    let cue = instance.cue;
    let pitch = cue.pitch * block.doppler;
    if cue.start.is_some() {
        instance.reset();
        instance.pitch = Ramp::steady(pitch);
        for (param, &mean) in plan.params.iter().zip(&instance.means) {
            work.means[param.value] = mean;
        }
    }
    instance.pitch = instance.pitch.then(pitch);
    let mut voice = VoiceContext::NONE;
    voice.pitch = instance.pitch;
    voice.tempo = cue.tempo;
    voice.stretch = cue.stretch;
    voice.start = cue.start;

    let follows_params = std::mem::take(&mut instance.has_moving_params);
    let mut runner = Runner { plan, instance, work, block, voice, follows_params, fault };
    for op in &plan.ops {
        runner.visit(op);
    }
    instance.cue.start = None;
    instance.cue.reopenings = 0;
    instance.cue.release = None;

    let has_ended = |(node, run): (&PlanNode, &NodeRun)| node.gate.is_none() || run.life == 0;
    if instance.nodes[plan.output.node].life == 0 && (cue.is_released || !cue.repeats) {
        Progress::Silent
    } else if cue.is_released && !plan.ends_on_release && plan.nodes.iter().zip(&instance.nodes).all(has_ended) {
        Progress::Released
    } else {
        Progress::Sounding
    }
}

struct Runner<'a> {
    plan: &'a VoicePlan,
    instance: &'a mut Instance,
    work: &'a mut Workspace,
    block: &'a Block<'a>,
    voice: VoiceContext,
    /// The parameters that only the play moves must be looked at too.
    follows_params: bool,
    fault: &'a mut dyn FnMut(usize, Fault),
}

/// Where each audio input's first channel is, unless it is silent, and the highest peak among them.
#[derive(Default)]
struct Inputs {
    first_buffers: [Option<u32>; MAX_AUDIO_PORTS],
    peak: f32,
}

impl Runner<'_> {
    #[inline(always)]
    fn visit(&mut self, op: &Op) {
        match op.step {
            Step::Process => self.process(op),
            Step::TakeClip => {
                let peak = kernels::peak(&self.work.buffers[op.buffers.clone()]);
                self.work.peaks[op.outputs[0].index] = if peak.is_finite() { peak } else { 0.0 };
                let goes_on = !self.block.has_clip_ended || sounds(peak);
                self.instance.nodes[op.node].life = if goes_on { u16::MAX } else { 0 };
            }
            Step::Recall => self.recall(op),
            Step::Remember => self.remember(op),
        }
    }

    #[inline(always)]
    fn process(&mut self, op: &Op) {
        let node = &self.plan.nodes[op.node];
        let mut is_active = self.follow_values(op) | self.voice.start.is_some();
        is_active |= self.gather_triggers(op, node);
        let mut inputs = self.gather_audio(op);
        is_active |= inputs.first_buffers[..op.inputs.len()].iter().any(Option::is_some);

        let Instance { nodes, values, .. } = &mut *self.instance;
        let run = &mut nodes[op.node];
        let may_be_plain = !op.inputs.is_empty() && !op.outputs.is_empty() && self.work.details.is_empty();
        let plain_gain = || run.processor.plain_gain(&values[node.params.clone()], &values[node.controls.clone()]);
        if let Some(gain) = may_be_plain.then(|| run.guard.run(plain_gain)).flatten().flatten() {
            self.stay_idle(op);
            self.scale(op, inputs.first_buffers[0], gain);
        } else {
            self.shut_out_overload(op, &mut inputs);
            let run = &mut self.instance.nodes[op.node];
            if is_active || is_ringing(run) {
                run.quiet_frames = if is_active { 0 } else { run.quiet_frames.saturating_add(BLOCK_FRAMES as u32) };
                self.call(op, node, &inputs);
            } else {
                self.stay_idle(op);
            }
        }
        if self.instance.nodes[op.node].guard.take_news() {
            (self.fault)(op.node, Fault::Panic);
        }
        self.judge_life(op, node);
    }

    /// Moves the op's parameters and control inputs on, and returns whether any changed.
    #[inline(always)]
    fn follow_values(&mut self, op: &Op) -> bool {
        let Workspace { buffers, peaks, control_frames, is_framed, details, .. } = &mut *self.work;
        let Instance { nodes, values, controls, exposed, has_moving_params, .. } = &mut *self.instance;
        details.clear();
        let arrival = |sender: &ValueSender| {
            let sent = match *sender {
                ValueSender::Control(index) if is_framed[index] => {
                    Sent::Control(Automation::Frames(&control_frames[index]))
                }
                ValueSender::Control(index) => Sent::Control(controls[index].into()),
                ValueSender::Audio(signal) if sounds(peaks[signal.index]) => {
                    Sent::Audio(&buffers[signal.buffers()], signal.layout)
                }
                ValueSender::Audio(_) => Sent::Silence,
            };
            Arrival { sent, gain: Ramp::UNITY }
        };
        let had_audio = std::mem::take(&mut nodes[op.node].had_audio_values);
        let mut has_changed = false;
        for driven in op.driven.iter().filter(|driven| self.follows_params || !driven.senders.is_empty()) {
            let default = self.plan.defaults[driven.value];
            let motion = driven.exposed.map_or(Motion::steady(default), |index| exposed[index]);
            let base = driven.param.as_ref().map_or(Base::Resting(default), |param| Base::Param(param, motion));
            let outcome = follow(driven.id, base, driven.senders.iter().map(arrival), had_audio, details);
            let ramp = &mut values[driven.value];
            *ramp = if self.voice.start.is_some() { Ramp::steady(outcome.end) } else { ramp.then(outcome.end) };
            nodes[op.node].had_audio_values |= outcome.has_audio;
            has_changed |= !ramp.is_steady();
            if let Some(index) = driven.exposed {
                exposed[index] = Motion::steady(motion.ramp.end);
                *has_moving_params |= !ramp.is_steady();
            }
        }
        has_changed || !details.is_empty()
    }

    /// Returns whether the op has any.
    #[inline(always)]
    fn gather_triggers(&mut self, op: &Op, node: &PlanNode) -> bool {
        let triggers = &mut self.work.triggers;
        for list in &mut triggers[op.trigger_inputs.clone()] {
            list.clear();
        }
        for edge in &op.event_edges {
            for index in 0..triggers[edge.from].len() {
                let trigger = triggers[edge.from][index];
                triggers[edge.to].push(trigger);
            }
        }
        if let Some(gate) = node.gate {
            let cue = &self.instance.cue;
            let list = &mut triggers[op.trigger_inputs.start + gate];
            let opening = cue.start.map(|start| start.offset);
            if let Some(offset) = opening {
                list.push(Trigger::new(offset, 1.0).aged(cue.open_frames));
            }
            let mut reopenings = cue.reopenings;
            while reopenings != 0 {
                list.push(Trigger::new(reopenings.trailing_zeros() as usize, 1.0));
                reopenings &= reopenings - 1;
            }
            if let Some(offset) = cue.release {
                list.push(Trigger::new(offset.max(opening.unwrap_or(0)), 0.0));
            }
        }
        triggers[op.trigger_inputs.clone()].iter().any(|list| !list.is_empty())
    }

    #[inline(always)]
    fn gather_audio(&mut self, op: &Op) -> Inputs {
        let mut inputs = Inputs::default();
        for (first_buffer, input) in inputs.first_buffers.iter_mut().zip(&op.inputs) {
            if let Some((first, peak)) = self.sum(input) {
                *first_buffer = Some(first as u32);
                inputs.peak = inputs.peak.max(peak);
            }
        }
        inputs
    }

    /// The first buffer and the peak of what an input is sent, unless that is silence.
    #[inline(always)]
    fn sum(&mut self, input: &AudioInput) -> Option<(usize, f32)> {
        let Workspace { buffers, peaks, .. } = &mut *self.work;
        let mut senders = input.senders.iter().filter(|sender| sounds(peaks[sender.index]));
        let first = senders.next()?;
        if input.sum.is_empty() {
            return Some((first.first_buffer, peaks[first.index]));
        }
        let (earlier, sum) = buffers[..input.sum.end].split_at_mut(input.sum.start);
        sum.fill(Samples::SILENT);
        for sender in std::iter::once(first).chain(senders) {
            kernels::mix((sum, input.layout), (&earlier[sender.buffers()], sender.layout), Ramp::UNITY);
        }
        Some((input.sum.start, kernels::peak(sum)))
    }

    /// Replaces an input that is far too loud by silence, and clears a long tail of a spike.
    #[inline(always)]
    fn shut_out_overload(&mut self, op: &Op, inputs: &mut Inputs) {
        let run = &mut self.instance.nodes[op.node];
        if op.inputs.is_empty() || run.overload.loudest_input == f32::INFINITY {
            return;
        }
        if inputs.peak > run.overload.loudest_input {
            inputs.first_buffers.fill(None);
        }
        let sample_rate = self.plan.compiler.settings.sample_rate;
        match run.overload.judge(inputs.peak) {
            Verdict::OverloadBegins => self.reset(op),
            Verdict::SpikeHasPassed
                if Verdict::calls_for_reset(run.guard.run(|| run.processor.tail()), sample_rate) =>
            {
                self.reset(op)
            }
            _ => {}
        }
    }

    #[cold]
    fn reset(&mut self, op: &Op) {
        let run = &mut self.instance.nodes[op.node];
        run.guard.run(|| run.processor.reset());
        (self.fault)(op.node, Fault::NotFinite);
    }

    #[inline(always)]
    fn stay_idle(&mut self, op: &Op) {
        for output in &op.outputs {
            self.work.peaks[output.index] = 0.0;
        }
        for index in op.control_outputs.clone() {
            self.instance.controls[index] = Ramp::steady(self.instance.controls[index].end);
            self.work.is_framed[index] = false;
        }
        for list in &mut self.work.triggers[op.trigger_outputs.clone()] {
            list.clear();
        }
    }

    #[inline(always)]
    fn scale(&mut self, op: &Op, first_buffer: Option<u32>, gain: Ramp) {
        let Some(first_buffer) = first_buffer.filter(|_| gain != Ramp::ZERO) else { return };
        let output = op.outputs[0];
        let (earlier, own) = self.work.buffers[..output.buffers().end].split_at_mut(output.first_buffer);
        let peak = kernels::scale(own, &earlier[first_buffer as usize..], gain);
        if peak.is_finite() {
            self.work.peaks[output.index] = peak;
        } else {
            self.reset(op);
        }
    }

    #[inline(always)]
    fn call(&mut self, op: &Op, node: &PlanNode, inputs: &Inputs) {
        let Workspace { buffers, peaks, control_values, control_frames, is_framed, triggers, details, means } =
            &mut *self.work;
        let Instance { nodes, values, controls, .. } = &mut *self.instance;
        let (earlier, outputs) = buffers[..op.buffers.end].split_at_mut(op.buffers.start);
        let mut channels: [&[Samples]; MAX_AUDIO_PORTS] = Default::default();
        for ((channels, input), first_buffer) in channels.iter_mut().zip(&op.inputs).zip(inputs.first_buffers) {
            let from_first = first_buffer.map_or(&SILENCE[..], |first| &earlier[first as usize..]);
            *channels = &from_first[..input.layout.channels()];
        }
        let (trigger_inputs, trigger_outputs) =
            triggers[..op.trigger_outputs.end].split_at_mut(op.trigger_outputs.start);
        outputs.fill(Samples::SILENT);
        for list in trigger_outputs.iter_mut() {
            list.clear();
        }
        for index in op.control_outputs.clone() {
            control_values[index] = controls[index].end;
        }
        let mut voice = self.voice;
        if let Some(start) = &mut voice.start {
            start.seed = random::nth(start.seed, op.node as u64);
        }

        let parts = IoParts {
            frame: self.block.frame,
            inputs: &channels[..op.inputs.len()],
            connected: op.connected,
            outputs,
            output_ends: &op.output_ends,
            params: &values[node.params.clone()],
            mean_params: if voice.start.is_some() { &means[node.params.clone()] } else { &[] },
            controls: &values[node.controls.clone()],
            details,
            wired_params: op.wired_params,
            control_outputs: &mut control_values[op.control_outputs.clone()],
            control_frames: &mut control_frames[op.control_outputs.clone()],
            framed_outputs: 0,
            triggers: &trigger_inputs[op.trigger_inputs.clone()],
            trigger_outputs,
            reading: None,
            readout: None,
            engine: self.block.engine,
            voice,
        };
        let mut io = Io { parts };
        let run = &mut nodes[op.node];
        if run.guard.run(|| run.processor.process(&mut io)).is_none() {
            kernels::bypass(&mut io.parts);
        }
        io.parts.settle_controls();

        let framed_outputs = io.parts.framed_outputs;
        let mut is_finite = io.parts.trigger_outputs.iter().all(|list| list.iter().all(|one| one.value.is_finite()));
        for output in &op.outputs {
            peaks[output.index] = kernels::peak(&buffers[output.buffers()]);
            is_finite &= peaks[output.index].is_finite();
        }
        for (ordinal, index) in op.control_outputs.clone().enumerate() {
            let value = control_values[index];
            controls[index] =
                if self.voice.start.is_some() { Ramp::steady(value) } else { controls[index].then(value) };
            is_framed[index] = ordinal < 64 && framed_outputs >> ordinal & 1 == 1;
            is_finite &= value.is_finite();
        }
        if !is_finite {
            controls[op.control_outputs.clone()].fill(Ramp::ZERO);
            self.stay_idle(op);
            self.reset(op);
        }
    }

    /// Works out whether a node can still sound, or move.
    #[inline(always)]
    fn judge_life(&mut self, op: &Op, node: &PlanNode) {
        let Instance { nodes, values, .. } = &mut *self.instance;
        let is_shut = !node.openers.is_empty()
            && values[node.controls.start].end == 0.0
            && node.openers.iter().all(|&opener| nodes[opener].life == 0);
        let fed = if is_shut { 0 } else { node.feeders.iter().map(|&feeder| nodes[feeder].life).max().unwrap_or(0) };
        let run = &mut nodes[op.node];
        if fed == u16::MAX {
            run.silent_frames = 0;
            run.life = fed;
            return;
        }

        let has_sound = op.outputs.iter().any(|output| self.work.peaks[output.index] > FAINT);
        run.silent_frames =
            if has_sound || fed > 0 { 0 } else { run.silent_frames.saturating_add(BLOCK_FRAMES as u32) };
        let rings = match run.guard.run(|| run.processor.tail()).unwrap_or(Tail::NONE) {
            // A modulated effect is never left alone for long enough, so its silence counts too.
            Tail::Frames(frames) if node.takes_audio => u64::from(run.quiet_frames.max(run.silent_frames)) < frames,
            Tail::Frames(frames) => u64::from(run.quiet_frames) < frames,
            _ if node.takes_audio && node.fresh_tail == Tail::Endless => {
                run.silent_frames < PATIENCE_S * self.plan.compiler.settings.sample_rate
            }
            _ => true,
        };
        run.life = if rings { u16::MAX } else { fed };
    }

    fn recall(&mut self, op: &Op) {
        let memory = &self.instance.memory[op.memory.clone()];
        self.work.buffers[op.buffers.clone()].copy_from_slice(memory);
        if let Some(output) = op.outputs.first() {
            self.work.peaks[output.index] = kernels::peak(memory);
        }
        let first_control = self.plan.nodes[op.node].controls.start;
        for index in op.control_outputs.clone() {
            let value = if self.voice.start.is_some() { 0.0 } else { flush(self.instance.values[first_control].end) };
            self.instance.controls[index] = self.instance.controls[index].then(value);
            self.work.is_framed[index] = false;
        }
    }

    fn remember(&mut self, op: &Op) {
        self.follow_values(op);
        let mut inputs = self.gather_audio(op);
        self.shut_out_overload(op, &mut inputs);
        let Instance { nodes, memory, .. } = &mut *self.instance;
        let sent = inputs.first_buffers[0].map_or(&SILENCE[..], |first| &self.work.buffers[first as usize..]);
        for (memory, sent) in memory[op.memory.clone()].iter_mut().zip(sent) {
            memory.0 = sent.map(flush);
        }
        let fed = self.plan.nodes[op.node].feeders.iter().map(|&feeder| nodes[feeder].life).max().unwrap_or(0);
        // Life that has been through as many feedback nodes as there are ops can only be going round.
        let is_going_round = usize::from(u16::MAX - fed) >= self.plan.ops.len();
        nodes[op.node].life = match inputs.peak > FAINT {
            true => u16::MAX,
            false if is_going_round => 0,
            false => fed - 1,
        };
    }
}

#[inline(always)]
fn is_ringing(run: &mut NodeRun) -> bool {
    let tail = run.guard.run(|| run.processor.tail()).unwrap_or(Tail::NONE);
    !matches!(tail, Tail::Frames(frames) if u64::from(run.quiet_frames) >= frames)
}
