//! Runs a plan, one block at a time, visiting only the ops that have something to do.

use std::ops::Range;
use std::time::Instant;

use fearless_simd::{Level, dispatch};
use tonegraph_graph::units::flush;
use tonegraph_graph::voice::Destinations;

use tonegraph_graph::{
    BLOCK_FRAMES, Block, Io, IoParts, Layout, MAX_AUDIO_PORTS, MAX_CHANNELS, Ramp, Signal, Tail, Trigger,
};
use tonegraph_graph::{EngineContext, VoiceContext};

use super::inputs::Gatherer;
use super::node_state::InputSamples;
use super::node_state::NEVER;
use super::node_state::PortState;
use super::overload::Verdict;
use super::resting::{self, scale_along};
use super::{LinkChange, LinkState, NodeState, Swap, kernels};
use crate::action::NodePlacing;
use crate::event::{Cost, Fault};
use crate::ids::NodeKey;
use crate::plan::{Plan, Step, Workspace};
use crate::report::{News, Reporter};
use crate::settings::Settings;
use crate::tween::Glide;

static SILENCE: [Block; MAX_CHANNELS] = [Block::SILENT; MAX_CHANNELS];

/// What an op did to its outputs.
enum Outcome {
    Idle,
    /// It wrote the main output of `op` alone, which is itself or the end of a run of resting ops, and knows the peak.
    Scaled {
        op: usize,
        peak: f32,
    },
    /// Its main output is its sounding input, held back a little.
    Delayed,
    Written,
}

impl Workspace {
    /// The peak of what an audio input has been sent.
    #[inline(always)]
    fn input_peak(&self, source: InputSamples, port: &PortState) -> f32 {
        match source {
            InputSamples::Silence => 0.0,
            InputSamples::Sender(first) if !self.peaks[first as usize].is_nan() => self.peaks[first as usize],
            InputSamples::Sender(first) => kernels::peak(&self.buffers[first as usize..][..port.width]),
            InputSamples::Sum => kernels::peak(&self.sums[port.channels()]),
        }
    }

    /// Writes the main input times `gain` to the buffers `own`, and returns the peak.
    #[inline(always)]
    fn scale(&mut self, own: Range<usize>, source: InputSamples, gain: Ramp) -> f32 {
        let (inputs, outputs) = self.input_and_outputs(own, source);
        kernels::scale(outputs, inputs, gain)
    }

    /// The buffers from the main input's first on, and the buffers `own`.
    #[inline(always)]
    fn input_and_outputs(&mut self, own: Range<usize>, source: InputSamples) -> (&[Block], &mut [Block]) {
        let (before, rest) = self.buffers.split_at_mut(own.start);
        let (outputs, after) = rest.split_at_mut(own.len());
        let inputs = match source {
            InputSamples::Silence => &SILENCE,
            InputSamples::Sender(first) if (first as usize) < own.start => &before[first as usize..],
            InputSamples::Sender(first) => &after[first as usize - own.end..],
            InputSamples::Sum => &self.sums[..],
        };
        (inputs, outputs)
    }
}

pub(crate) struct Executor {
    plan: Plan,
    nodes: Vec<Option<Box<NodeState>>>,
    links: Vec<LinkState>,
    pub destinations: Destinations,
    pub context: EngineContext,
    level: Level,
    ramp_blocks: u32,
    sample_rate: u32,
    /// The block under way.
    block: u64,
}

impl Executor {
    /// Runs on the control side.
    pub fn new(settings: &Settings, first: Swap) -> Self {
        let Swap { plan, larger_nodes, larger_links, mut nodes, mut destinations, links } = first;
        let (arena, mix_buffers) = larger_nodes.unwrap_or_default();
        let mut executor = Self {
            plan,
            nodes: arena,
            links: larger_links.unwrap_or_default(),
            destinations: mix_buffers,
            context: EngineContext::new(),
            level: settings.level(),
            ramp_blocks: settings.ramp_blocks(),
            sample_rate: settings.sample_rate,
            block: 0,
        };
        executor.exchange(&mut nodes, &mut destinations, &links);
        executor
    }

    /// Takes on a new plan, and leaves all that it replaces in `swap`.
    pub fn swap(&mut self, swap: &mut Swap) {
        if let Some((nodes, destinations)) = &mut swap.larger_nodes {
            nodes[..self.nodes.len()].swap_with_slice(&mut self.nodes);
            std::mem::swap(nodes, &mut self.nodes);
            destinations.adopt(&mut self.destinations);
            std::mem::swap(destinations, &mut self.destinations);
        }
        if let Some(links) = &mut swap.larger_links {
            links[..self.links.len()].copy_from_slice(&self.links);
            std::mem::swap(links, &mut self.links);
        }
        self.exchange(&mut swap.nodes, &mut swap.destinations, &swap.links);
        std::mem::swap(&mut self.plan, &mut swap.plan);
    }

    fn exchange(
        &mut self,
        nodes: &mut [(u32, Option<Box<NodeState>>)],
        destinations: &mut [(u32, Layout, Vec<Block>)],
        links: &[(u32, LinkChange)],
    ) {
        for (slot, node) in nodes {
            std::mem::swap(&mut self.nodes[*slot as usize], node);
        }
        for (slot, layout, channels) in destinations {
            self.destinations.exchange(*slot, *layout, channels);
        }
        for &(slot, change) in links {
            self.links[slot as usize].apply(change, self.block, self.ramp_blocks);
        }
    }

    pub fn set_param(&mut self, key: NodeKey, index: usize, goal: f32, glide: Glide) {
        // A node of the first block has been heard by any later frame of it. One that an edit adds is still fading in.
        let has_been_heard = self.block == 0 && glide.offset > 0;
        if let Some(node) = self.wake(key).filter(|node| index < node.params.len()) {
            node.params[index].1.set(goal, glide.unless_unheard(node.is_fresh && !has_been_heard));
        }
    }

    pub fn place(&mut self, placing: &NodePlacing) {
        if let Some(node) = self.wake(placing.node) {
            node.guard.run(|| node.processor.place(placing.part, &placing.placement, placing.blocks));
            node.quiet_frames = 0;
        }
    }

    pub fn trigger(&mut self, key: NodeKey, port: usize, trigger: Trigger) {
        let takes_it = |node: &&mut NodeState| node.inputs.get(port).is_some_and(|port| port.signal == Signal::Event);
        if let Some(node) = self.wake(key).filter(takes_it) {
            node.triggers[node.inputs[port].ordinal].push(trigger);
        }
    }

    fn wake(&mut self, key: NodeKey) -> Option<&mut NodeState> {
        let node = self.nodes.get_mut(key.slot as usize)?.as_deref_mut().filter(|node| node.key == key)?;
        self.plan.work.mark_changed(self.plan.op_of_slot[key.slot as usize]? as usize);
        Some(node)
    }

    /// Renders the next block into `output`, interleaved.
    pub fn render(&mut self, output: &mut [f32], reporter: &mut Reporter, is_timed: bool) {
        dispatch!(self.level, _ => self.render_block(output, reporter, is_timed));
    }

    #[inline(always)]
    fn render_block(&mut self, output: &mut [f32], reporter: &mut Reporter, is_timed: bool) {
        self.advance_links();
        for &slot in self.destinations.changed() {
            if let Some(op) = self.plan.op_of_slot[slot as usize] {
                self.plan.work.awake.insert(op as usize);
            }
        }
        if self.destinations.loudest_voice() > 0.0 {
            for &op in &self.plan.hearing_ops {
                self.plan.work.awake.insert(op);
            }
        }
        let mut next = 0;
        let mut heard = None;
        while let Some(op) = self.plan.work.awake.first_in(next..self.plan.ops.len()) {
            next = op + 1;
            if op == self.plan.output_op && !is_timed {
                heard = resting::passed_to_output(&self.plan, &self.links);
                if heard.is_some() {
                    break;
                }
            }
            let as_before =
                if is_timed { None } else { resting::take_voices_as_before(&mut self.plan, &self.destinations, op) };
            let sounding = match as_before {
                Some((end, peak)) => self.announce(end, peak).then_some(end),
                None => self.visit(op, reporter, is_timed),
            };
            if sounding == Some(self.plan.output_op) {
                heard = Some(self.plan.ops[self.plan.output_op].buffers.clone());
            }
        }
        let work = &mut self.plan.work;
        if let Some(buffers) = heard {
            kernels::interleave(&work.buffers[buffers], output);
        } else {
            output.fill(0.0);
        }
        work.awake.clear();
        work.carrying.clear();
        std::mem::swap(&mut work.awake, &mut work.awake_next);
        self.destinations.clear();
        self.block += 1;
    }

    /// Runs an op's node. Returns the op whose buffers hold its sound, if it made any.
    #[inline(always)]
    fn visit(&mut self, op: usize, reporter: &mut Reporter, is_timed: bool) -> Option<usize> {
        // Out of the arena while it runs, so that it can read its senders there.
        let slot = self.plan.ops[op].slot as usize;
        let mut node = self.nodes[slot].take()?;
        let started = is_timed.then(Instant::now);
        let (written, sounds) = match self.run(op, &mut node, reporter, is_timed) {
            Outcome::Idle => (op, false),
            Outcome::Scaled { op, peak } if peak.is_finite() => (op, self.announce(op, peak)),
            Outcome::Delayed => (op, self.announce(op, f32::NAN)),
            _ => (op, self.publish(op, &mut node, reporter)),
        };
        if node.guard.take_news() {
            reporter.send(self.block * BLOCK_FRAMES as u64, News::NodeFault(node.key, Fault::Panic));
        }
        if let Some(started) = started {
            self.report_cost(op, (node.key, started, sounds), reporter);
        }
        self.nodes[slot] = Some(node);
        sounds.then_some(written)
    }

    #[cold]
    fn report_cost(&self, op: usize, (key, started, sounds): (NodeKey, Instant, bool), reporter: &mut Reporter) {
        let nanoseconds = started.elapsed().as_nanos() as u32;
        let peak = if sounds { kernels::peak(&self.plan.work.buffers[self.plan.ops[op].buffers.clone()]) } else { 0.0 };
        reporter.offer(self.block * BLOCK_FRAMES as u64, News::Cost(Some(key), Cost { nanoseconds, peak }));
    }

    #[inline(always)]
    fn advance_links(&mut self) {
        let mut next = 0;
        while let Some(index) = self.plan.work.fading.first_in(next..self.plan.links.len()) {
            next = index + 1;
            let link = &self.plan.links[index];
            let state = &mut self.links[link.slot as usize];
            self.plan.work.note_change(link.to_op as usize);
            if !state.advance(self.block, self.ramp_blocks) {
                self.plan.work.fading.remove(index);
            } else if !state.gain.is_steady() {
                self.plan.work.awake.insert(link.to_op as usize);
            }
        }
    }

    #[inline(always)]
    fn run(&mut self, op: usize, node: &mut NodeState, reporter: &mut Reporter, is_timed: bool) -> Outcome {
        let step = self.plan.ops[op].step;
        if step == Step::Recall {
            self.plan.work.buffers[self.plan.ops[op].buffers.clone()].copy_from_slice(&node.memory);
            let has_news = std::mem::take(&mut node.remembers_sound)
                || (0..node.published.len()).any(|ordinal| node.has_control_news(ordinal));
            return if has_news { Outcome::Written } else { Outcome::Idle };
        }
        let is_active = Gatherer { plan: &mut self.plan, nodes: &self.nodes, links: &self.links, block: self.block }
            .gather(op, node);
        let source = node.sources[0];
        if node.can_only_delay && self.delay(op, node, source) {
            return Outcome::Delayed;
        }
        let gain = match step {
            Step::Process if !self.plan.work.details.is_empty() => None,
            Step::Process => {
                node.guard.run(|| node.processor.plain_gain(&node.param_ramps, &node.control_ramps)).flatten()
            }
            Step::HearVoices => {
                node.control_outputs[0] = self.destinations.loudest_voice();
                if node.control_outputs[0] > 0.0 {
                    self.plan.work.awake_next.insert(op);
                }
                return Outcome::Written;
            }
            Step::TakeVoices => return self.take_voices(op, node, source, is_timed),
            _ => {
                self.shut_out_overload(node, reporter);
                self.remember(node, (node.sources[0], is_active));
                return Outcome::Idle;
            }
        };
        let resting_gain = gain.filter(|gain| gain.is_steady() && node.has_pure_gain);
        self.plan.work.set_resting_gain(op, resting_gain.map_or(f32::NAN, |gain| gain.end));
        match gain {
            Some(_) if source == InputSamples::Silence => Outcome::Idle,
            Some(gain) => {
                let (op, peak) = scale_along(
                    &mut self.plan,
                    &self.links,
                    (op, gain),
                    source,
                    is_timed,
                    #[inline(always)]
                    |work, own, gain| work.scale(own, source, gain),
                );
                Outcome::Scaled { op, peak }
            }
            None => self.process(op, node, is_active, reporter),
        }
    }

    /// Offers a node the short way of [`only_delay`](tonegraph_graph::Processor::only_delay). Returns whether it took it.
    #[inline(always)]
    fn delay(&mut self, op: usize, node: &mut NodeState, source: InputSamples) -> bool {
        let work = &mut self.plan.work;
        if source == InputSamples::Silence || work.changed.contains(op) {
            return false;
        }
        let peak = work.input_peak(source, &node.inputs[0]);
        let (inputs, outputs) = work.input_and_outputs(self.plan.ops[op].buffers.clone(), source);
        let inputs = &inputs[..outputs.len()];
        if node.guard.run(|| node.processor.only_delay(&node.param_ramps, inputs, peak, outputs)) != Some(true) {
            return false;
        }
        node.quiet_frames = 0;
        work.awake_next.insert(op);
        true
    }

    /// Replaces an input that is far too loud by silence, since the node's memory of it would drown the mix long after.
    #[inline(always)]
    fn shut_out_overload(&self, node: &mut NodeState, reporter: &mut Reporter) {
        if node.overload.loudest_input == f32::INFINITY {
            return;
        }
        let mut highest = 0.0f32;
        for port in node.inputs.iter().filter(|port| port.signal == Signal::Audio) {
            let source = &mut node.sources[port.ordinal];
            let peak = self.plan.work.input_peak(*source, port);
            if peak > node.overload.loudest_input {
                *source = InputSamples::Silence;
            }
            highest = highest.max(peak);
        }
        match node.overload.judge(highest) {
            // What led up to it is likely to be far too loud as well.
            Verdict::OverloadBegins => self.reset(node, reporter),
            Verdict::SpikeHasPassed if self.rings_for_long(node) => self.reset(node, reporter),
            _ => {}
        }
    }

    fn rings_for_long(&self, node: &mut NodeState) -> bool {
        Verdict::calls_for_reset(node.guard.run(|| node.processor.tail()), self.sample_rate)
    }

    #[cold]
    fn reset(&self, node: &mut NodeState, reporter: &mut Reporter) {
        node.guard.run(|| node.processor.reset());
        let frame = self.block * BLOCK_FRAMES as u64;
        if frame >= node.next_fault_report {
            reporter.send(frame, News::NodeFault(node.key, Fault::NotFinite));
            node.next_fault_report = frame + u64::from(self.sample_rate);
        }
    }

    #[inline(always)]
    fn process(&mut self, op: usize, node: &mut NodeState, is_active: bool, reporter: &mut Reporter) -> Outcome {
        self.shut_out_overload(node, reporter);
        let is_ringing = |node: &mut NodeState| {
            let tail = node.guard.run(|| node.processor.tail()).unwrap_or(Tail::NONE);
            !matches!(tail, Tail::Frames(frames) if node.quiet_frames >= frames)
        };
        let runs = is_active || is_ringing(node);
        let frame = self.block * BLOCK_FRAMES as u64;
        if runs {
            let Workspace { buffers, sums, details, .. } = &mut self.plan.work;
            let own = self.plan.ops[op].buffers.clone();
            let (before, rest) = buffers.split_at_mut(own.start);
            let (outputs, after) = rest.split_at_mut(own.len());
            let mut inputs: [&[Block]; MAX_AUDIO_PORTS] = Default::default();
            for port in node.inputs.iter().filter(|port| port.signal == Signal::Audio) {
                let from_first: &[Block] = match node.sources[port.ordinal] {
                    InputSamples::Silence => &SILENCE,
                    InputSamples::Sender(first) if (first as usize) < own.start => &before[first as usize..],
                    InputSamples::Sender(first) => &after[first as usize - own.end..],
                    InputSamples::Sum => &sums[port.first_channel..],
                };
                inputs[port.ordinal] = &from_first[..port.width];
            }
            outputs.fill(Block::SILENT);
            for triggers in &mut node.trigger_outputs {
                reporter.count_lost(triggers.clear());
            }
            let parts = IoParts {
                mean_params: &[],
                frame,
                inputs: &inputs[..node.audio_inputs],
                connected: node.connected,
                outputs,
                output_ends: &node.output_ends,
                params: &node.param_ramps,
                controls: &node.control_ramps,
                details,
                wired_params: node.wired_params,
                control_outputs: &mut node.control_outputs,
                control_frames: &mut node.control_frames,
                framed_outputs: 0,
                triggers: &node.triggers,
                trigger_outputs: &mut node.trigger_outputs,
                reading: node.unsent_reading,
                readout: node.readout.as_deref(),
                engine: &self.context,
                voice: VoiceContext::NONE,
            };
            let mut io = Io { parts };
            if node.guard.run(|| node.processor.process(&mut io)).is_none() {
                kernels::bypass(&mut io.parts);
            }
            io.parts.settle_controls();
            node.framed_outputs = io.parts.framed_outputs;
            node.unsent_reading = io.parts.reading;
            for triggers in &mut node.triggers {
                reporter.count_lost(triggers.clear());
            }
            node.quiet_frames = if is_active { 0 } else { node.quiet_frames + BLOCK_FRAMES as u64 };
        }
        node.unsent_reading.take_if(|&mut reading| reporter.offer(frame, News::Reading(node.key, reading)));
        if node.unsent_reading.is_some() || (runs && is_ringing(node)) {
            self.plan.work.awake_next.insert(op);
        }
        if runs { Outcome::Written } else { Outcome::Idle }
    }

    #[inline(always)]
    fn take_voices(&mut self, op: usize, node: &mut NodeState, source: InputSamples, is_timed: bool) -> Outcome {
        let voices = self.destinations.voices(node.key.slot);
        node.control_outputs[0] = voices as f32;
        let gain = node.param_ramps[0];
        let layout = node.outputs[0].layout;
        let has_news = node.has_control_news(0);
        let stays = is_timed || has_news;
        let Self { plan, links, destinations, .. } = self;
        // While voices play into it, it is awake in every block.
        plan.work.set_resting_gain(op, 1.0);
        let mix = destinations.mix(node.key.slot);
        let outcome = match (source, mix) {
            (InputSamples::Silence, Some(mix)) => scale_along(
                plan,
                links,
                (op, gain),
                source,
                stays,
                #[inline(always)]
                |work, own, gain| kernels::scale(&mut work.buffers[own], mix, gain),
            ),
            (_, None) => scale_along(
                plan,
                links,
                (op, Ramp::UNITY),
                source,
                stays,
                #[inline(always)]
                |work, own, gain| work.scale(own, source, gain),
            ),
            (_, Some(mix)) => {
                let own = plan.ops[op].buffers.clone();
                plan.work.scale(own.clone(), source, Ramp::UNITY);
                kernels::mix((&mut plan.work.buffers[own.clone()], layout), (mix, layout), gain);
                (op, kernels::peak(&plan.work.buffers[own]))
            }
        };
        let took_only_voices = source == InputSamples::Silence && mix.is_some() && !stays;
        resting::note_voices(&mut plan.work, op, took_only_voices.then_some(voices));
        if has_news { Outcome::Written } else { Outcome::Scaled { op: outcome.0, peak: outcome.1 } }
    }

    fn remember(&mut self, node: &mut NodeState, (source, is_active): (InputSamples, bool)) {
        let work = &mut self.plan.work;
        let input = match source {
            InputSamples::Silence => &[],
            InputSamples::Sender(first) => &work.buffers[first as usize..][..node.memory.len()],
            InputSamples::Sum => &work.sums[..node.memory.len()],
        };
        for (memory, input) in node.memory.iter_mut().zip(input) {
            memory.0 = input.map(flush);
            node.remembers_sound = true;
        }
        for (output, input) in node.control_outputs.iter_mut().zip(&node.control_ramps) {
            *output = flush(input.end);
        }
        if let Some(recall) = self.plan.op_of_slot[node.key.slot as usize].filter(|_| is_active) {
            work.awake_next.insert(recall as usize);
        }
    }

    /// [`publish`](Self::publish) for an op whose only news is its main output. One whose peak is NaN is taken to sound.
    #[inline(always)]
    fn announce(&mut self, op: usize, peak: f32) -> bool {
        let work = &mut self.plan.work;
        let sounds = peak >= f32::MIN_POSITIVE || peak.is_nan();
        work.peaks[self.plan.ops[op].buffers.start] = peak;
        for index in self.plan.feeds.of(op).filter(|&index| sounds && self.plan.links[index].from_port == 0) {
            work.awake.insert(self.plan.links[index].to_op as usize);
            work.carrying.insert(index);
        }
        sounds
    }

    /// Checks what the op put out, and wakes those whom it concerns. Returns whether it made sound.
    #[inline(always)]
    fn publish(&mut self, op: usize, node: &mut NodeState, reporter: &mut Reporter) -> bool {
        let outputs = &self.plan.work.buffers[self.plan.ops[op].buffers.clone()];
        let mut peaks = [0.0; MAX_AUDIO_PORTS];
        for port in node.outputs.iter().filter(|port| port.signal == Signal::Audio) {
            peaks[port.ordinal] = kernels::peak(&outputs[port.channels()]);
        }
        let triggers = node.trigger_outputs.iter().flat_map(|triggers| triggers.iter().map(|trigger| &trigger.value));
        if !peaks.iter().chain(&node.control_outputs).chain(triggers).all(|value| value.is_finite()) {
            peaks.fill(0.0);
            node.control_outputs.fill(0.0);
            node.framed_outputs = 0;
            for triggers in &mut node.trigger_outputs {
                reporter.count_lost(triggers.clear());
            }
            self.reset(node, reporter);
        }
        let work = &mut self.plan.work;
        for port in node.outputs.iter().filter(|port| port.signal == Signal::Audio) {
            work.peaks[self.plan.ops[op].buffers.start + port.first_channel] = peaks[port.ordinal];
        }
        // Denormals count as silence, so that the host's flush-to-zero mode can't change who is skipped.
        let sounds = |ordinal: usize| peaks[ordinal] >= f32::MIN_POSITIVE;
        for index in self.plan.feeds.of(op) {
            let link = &self.plan.links[index];
            let port = node.outputs[usize::from(link.from_port)];
            let has_news = match port.signal {
                Signal::Audio => sounds(port.ordinal),
                Signal::Event => !node.trigger_outputs[port.ordinal].is_empty(),
                Signal::Control => node.has_control_news(port.ordinal),
            };
            if has_news {
                work.awake.insert(link.to_op as usize);
                match port.signal {
                    Signal::Control => work.note_change(link.to_op as usize),
                    _ => work.carrying.insert(index),
                }
            }
        }
        for (published, &value) in node.published.iter_mut().zip(&node.control_outputs) {
            // A node's first value has none before it to come from.
            *published = if node.published_block == NEVER { Ramp::steady(value) } else { published.then(value) };
        }
        node.published_block = self.block;
        sounds(0)
    }
}
