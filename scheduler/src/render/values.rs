//! Works out a parameter or a control input from its edges. The main graph and voices' graphs share this.

use tonegraph_graph::{Automation, BLOCK_FRAMES, Block, Detail, Layout, Param, Ramp, ValueId};

use super::kernels;
use crate::tween::Motion;

/// What an edge brings in one block.
#[derive(Clone, Copy)]
pub(crate) enum Sent<'a> {
    Control(Automation<'a>),
    Audio(&'a [Block], Layout),
    /// It carries audio, and has none now.
    Silence,
}

#[derive(Clone, Copy)]
pub(crate) struct Arrival<'a> {
    pub sent: Sent<'a>,
    /// The edge's own fade.
    pub gain: Ramp,
}

/// What a value is without its edges.
#[derive(Clone, Copy)]
pub(crate) enum Base<'a> {
    /// A control input's, which edges take the place of.
    Resting(f32),
    /// A parameter's, which edges add to.
    Param(&'a Param, Motion),
}

pub(crate) struct Outcome {
    /// Where the straight line ends that a processor gets, unless it asks for frames.
    pub end: f32,
    pub has_audio: bool,
}

/// Moves a value on by a block, and adds it to `details` if it is no straight line.
///
/// `had_audio` is whether the last line's end was a sample of audio, from which no line must lead on.
#[inline(always)]
pub(crate) fn follow<'a>(
    value: ValueId,
    base: Base<'_>,
    arrivals: impl Iterator<Item = Arrival<'a>> + Clone,
    had_audio: bool,
    details: &mut Vec<Detail>,
) -> Outcome {
    let mut sum = 0.0;
    let mut weight = 0.0;
    let mut has_audio = false;
    let mut needs_frames = false;
    for Arrival { sent, gain } in arrivals.clone() {
        weight += gain.end;
        match sent {
            Sent::Control(control) => {
                sum += gain.end * control.end();
                needs_frames |= matches!(control, Automation::Frames(_));
            }
            Sent::Audio(..) => has_audio = true,
            Sent::Silence => needs_frames |= had_audio,
        }
    }
    let end = match base {
        Base::Resting(resting) => in_place_of(resting, sum, weight),
        Base::Param(param, motion) => {
            needs_frames |= motion.knee.is_some() || motion.follows_knee;
            // A line can't wait for a knee's frame, so it waits for the next block.
            param.modulate(motion.knee.map_or(motion.ramp.end, |knee| knee.value), sum)
        }
    };
    if !needs_frames && !has_audio {
        return Outcome { end, has_audio };
    }
    let frames = each_frame(base, arrivals);
    let end = if has_audio { frames[BLOCK_FRAMES - 1] } else { end };
    details.push(Detail { value, frames });
    Outcome { end, has_audio }
}

/// While edges fade in or out, the resting value makes up what they lack.
#[inline(always)]
fn in_place_of(resting: f32, sum: f32, weight: f32) -> f32 {
    (sum + resting * f32::max(1.0 - weight, 0.0)).clamp(f32::MIN, f32::MAX)
}

#[inline(always)]
fn each_frame<'a>(base: Base<'_>, arrivals: impl Iterator<Item = Arrival<'a>>) -> Block {
    let mut sum = [Block::SILENT];
    let mut weight = Ramp::ZERO;
    for Arrival { sent, gain } in arrivals {
        weight = Ramp { start: weight.start + gain.start, end: weight.end + gain.end };
        match sent {
            Sent::Control(control) => sum[0].add_scaled(&control.to_block(), gain),
            Sent::Audio(channels, layout) => kernels::mix((&mut sum, Layout::Mono), (channels, layout), gain),
            Sent::Silence => {}
        }
    }
    let [mut frames] = sum;
    match base {
        Base::Resting(resting) => {
            for (frame, value) in frames.iter_mut().enumerate() {
                *value = in_place_of(resting, *value, weight.at(frame));
            }
        }
        Base::Param(param, motion) => {
            for (value, own) in frames.iter_mut().zip(motion.to_block().0) {
                *value = param.modulate(own, *value);
            }
        }
    }
    frames
}
