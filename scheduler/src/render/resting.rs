//! Passes by the ops that would only hand a signal on.
//!
//! Most of a mixer is gains at 0 dB and inputs with no voices. A signal is written once, into the last op of such a run,
//! with the same bits as if each had copied it.

use std::ops::Range;

use tonegraph_graph::Ramp;

use super::LinkState;
use super::node_state::InputSamples;
use crate::plan::{Plan, Workspace};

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
    let (mut op, mut gain) = if stays { own } else { end_of_rest(plan, links, own, source) };
    loop {
        let peak = scale(&mut plan.work, plan.ops[op].buffers.clone(), gain);
        // A fault is looked for in the buffers of the op that ran.
        if peak.is_finite() || op == own.0 {
            return (op, peak);
        }
        (op, gain) = own;
    }
}

/// The last op that a signal can be written into, and the gain up to there.
#[inline(always)]
fn end_of_rest(plan: &Plan, links: &[LinkState], own: (usize, Ramp), source: InputSamples) -> (usize, Ramp) {
    let work = &plan.work;
    let (mut op, mut gain) = own;
    let mut end = own;
    let width = plan.ops[op].buffers.len();
    // An op that has yet to run may add to the run, or read a buffer that the run's end shares.
    let next_awake = work.awake.first_in(op + 1..plan.ops.len()).unwrap_or(usize::MAX);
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
