//! For how long a voice's graph goes on, as far as that can be told without running it. Tails are left out.

use smallvec::{SmallVec, smallvec};
use tonegraph_graph::Tail;

use super::plan::{PlanNode, Step, VoicePlan};

/// With these values for its parameters and at this pitch and tempo, if it ends by itself. Its seconds pass at that tempo.
pub(super) fn length_s(plan: &VoicePlan, exposed: &[f32], pitch: f32, tempo: f32) -> Option<f64> {
    let mut values: SmallVec<[f32; 32]> = plan.defaults[..].into();
    for (param, &value) in plan.params.iter().zip(exposed) {
        values[param.value] = value;
    }
    let sample_rate = f64::from(plan.compiler.settings.sample_rate);
    let seconds = propagate(plan, |node| {
        let declared = node.settled.description.length_s(&values[node.params.clone()], pitch);
        let seconds = match node.fresh_tail {
            _ if node.takes_audio => 0.0,
            Tail::Frames(frames) if node.gate.is_none() => {
                let triggered = declared.filter(|_| !node.feeders.is_empty());
                triggered.unwrap_or(frames as f64 / sample_rate / f64::from(pitch))
            }
            _ => declared.filter(|seconds| *seconds >= 0.0).unwrap_or(f64::INFINITY),
        };
        // A source that knows nothing of voices has no tempo.
        if node.is_resampled { seconds * f64::from(tempo) } else { seconds }
    });
    seconds.is_finite().then_some(seconds)
}

/// Whether the output ends with the envelopes that the play has opened, however long its other sources go on.
pub(super) fn ends_on_release(plan: &VoicePlan) -> bool {
    let clip = plan.ops.iter().find(|op| op.step == Step::TakeClip).map(|op| &plan.nodes[op.node]);
    let goes_on = |node: &PlanNode| {
        let is_source = !node.takes_audio && node.gate.is_none() && node.fresh_tail != Tail::NONE;
        is_source || clip.is_some_and(|clip| std::ptr::eq(clip, node))
    };
    propagate(plan, |node| if goes_on(node) { f64::INFINITY } else { 0.0 }).is_finite()
}

/// The output's length, given for how long each node goes on after those that feed it.
fn propagate(plan: &VoicePlan, own_s: impl Fn(&PlanNode) -> f64) -> f64 {
    let mut lengths: SmallVec<[f64; 16]> = smallvec![0.0; plan.nodes.len()];
    // Each round gets through one more feedback node.
    for _ in 0..=plan.ops.iter().filter(|op| op.step == Step::Recall).count() {
        for (index, node) in plan.nodes.iter().enumerate() {
            let longest = |senders: &[usize]| senders.iter().map(|&sender| lengths[sender]).reduce(f64::max);
            let fed = longest(&node.feeders).unwrap_or(0.0);
            lengths[index] = fed.min(longest(&node.openers).unwrap_or(f64::INFINITY)) + own_s(node);
        }
    }
    lengths[plan.output.node]
}
