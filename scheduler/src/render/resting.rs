//! Passes by the ops that would only hand a signal on.
//!
//! Most of a mixer is gains at 0 dB and inputs with no voices. A signal is written once, into the last op of such a run,
//! with the same bits as if each had copied it. A run is kept from block to block until something changes.

use std::ops::Range;

use tonegraph_graph::Ramp;
use tonegraph_graph::voice::Destinations;

use super::node_state::InputSamples;
use super::{LinkState, kernels};
use crate::plan::{Plan, Workspace};

/// Where an op's signal last went.
#[derive(Clone, Copy)]
pub(crate) struct Run {
    entry: Entry,
    /// The last op that the signal can be written into, and the gain up to there.
    end: (usize, Ramp),
    /// For a voice input that took nothing but voices, how many those were.
    voices: Option<u32>,
}

/// All that decides where a run ends.
#[derive(Clone, Copy, PartialEq)]
struct Entry {
    changes: u64,
    /// An op that has yet to run may add to the run, or read a buffer that the run's end shares.
    next_awake: usize,
    source: InputSamples,
    gain: Ramp,
}

/// Has `scale` write an op's output at a gain, and return the peak. Returns the op whose buffers hold it, and that peak.
///
/// With `stays`, that is the op itself.
#[inline(always)]
pub(super) fn scale_along(
    plan: &mut Plan,
    links: &[LinkState],
    own: (usize, Ramp),
    source: InputSamples,
    stays: bool,
    scale: impl Fn(&mut Workspace, Range<usize>, Ramp) -> f32,
) -> (usize, f32) {
    let (mut op, mut gain) = if stays { own } else { end_of_run(plan, links, own, source) };
    loop {
        let peak = scale(&mut plan.work, plan.ops[op].buffers.clone(), gain);
        // A fault is looked for in the buffers of the op that ran.
        if peak.is_finite() || op == own.0 {
            return (op, peak);
        }
        (op, gain) = own;
    }
}

#[inline(always)]
fn next_awake(plan: &Plan, op: usize) -> usize {
    plan.work.awake.first_in(op + 1..plan.ops.len()).unwrap_or(usize::MAX)
}

#[inline(always)]
fn end_of_run(plan: &mut Plan, links: &[LinkState], (op, gain): (usize, Ramp), source: InputSamples) -> (usize, Ramp) {
    let entry = Entry { changes: plan.work.changes, next_awake: next_awake(plan, op), source, gain };
    if let Some(run) = plan.work.runs[op].as_ref().filter(|run| run.entry == entry) {
        return run.end;
    }
    let end = follow_run(plan, links, op, entry);
    plan.work.runs[op] = Some(Run { entry, end, voices: None });
    end
}

fn follow_run(plan: &Plan, links: &[LinkState], mut op: usize, entry: Entry) -> (usize, Ramp) {
    let Entry { next_awake, source, mut gain, .. } = entry;
    let work = &plan.work;
    let mut end = (op, gain);
    let width = plan.ops[op].buffers.len();
    while let Some(index) = plan.ops[op].sole_link {
        let link = &plan.links[index as usize];
        op = link.to_op as usize;
        let resting_gain = work.resting_gains[op];
        // Two gains would round differently as one, and a boost would lift denormals that the host may have flushed.
        let is_exact = resting_gain == 1.0 || (gain == Ramp::UNITY && resting_gain.abs() < 1.0);
        if !is_exact || op >= next_awake || work.changed.contains(op) || links[link.slot as usize].gain != Ramp::UNITY {
            break;
        }
        if resting_gain != 1.0 {
            gain = Ramp::steady(resting_gain);
        }
        let buffers = &plan.ops[op].buffers;
        let holds_source = matches!(source, InputSamples::Sender(first)
            if (first as usize) < buffers.end && buffers.start < first as usize + width);
        if !holds_source {
            end = (op, gain);
        }
    }
    end
}

/// Notes how many voices a voice input's run has just taken, if it took nothing else.
#[inline(always)]
pub(super) fn note_voices(work: &mut Workspace, op: usize, voices: Option<u32>) {
    if let Some(run) = &mut work.runs[op] {
        run.voices = voices;
    }
}

/// [`scale_along`] for a voice input that is as it was in an earlier block, so that its node need not be looked at.
#[inline(always)]
pub(super) fn take_voices_as_before(plan: &mut Plan, destinations: &Destinations, op: usize) -> Option<(usize, f32)> {
    let Run { entry, end: (end, gain), voices } = plan.work.runs[op].as_ref()?;
    let slot = plan.ops[op].slot;
    let is_as_before = *voices == Some(destinations.voices(slot))
        && entry.changes == plan.work.changes
        && entry.next_awake == next_awake(plan, op)
        && !plan.work.changed.contains(op)
        && plan.work.carrying.first_in(plan.ops[op].links.clone()).is_none();
    let mix = destinations.mix(slot).filter(|_| is_as_before)?;
    let peak = kernels::scale(&mut plan.work.buffers[plan.ops[*end].buffers.clone()], mix, *gain);
    peak.is_finite().then_some((*end, peak))
}

/// The buffers of the one sender whose sound the output would only copy.
#[inline(always)]
pub(super) fn passed_to_output(plan: &Plan, links: &[LinkState]) -> Option<Range<usize>> {
    let Plan { work, output_op, .. } = plan;
    let output = &plan.ops[*output_op];
    let index = work.carrying.first_in(output.links.clone())?;
    let link = &plan.links[index];
    let is_copy = link.is_straight
        && links[link.slot as usize].gain == Ramp::UNITY
        && work.resting_gains[*output_op] == 1.0
        && !work.changed.contains(*output_op)
        && work.carrying.first_in(index + 1..output.links.end).is_none()
        // A later op could write over the sender's buffers.
        && next_awake(plan, *output_op) == usize::MAX
        && plan.feeds.of(*output_op).next().is_none();
    let first = link.first_buffer as usize;
    is_copy.then_some(first..first + output.buffers.len())
}
