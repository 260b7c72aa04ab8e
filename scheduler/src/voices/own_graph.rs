//! What a voice keeps of its graph, whether or not it has an instance of that.

use smallvec::SmallVec;
use tonegraph_graph::{Layout, VoiceStart};

use crate::tween::{Glide, Smoothed};
use crate::voice_graph::{Cue, Instance, VoicePlan};

/// A voice's graph, checked and in the renderer's units.
#[derive(Clone)]
pub(crate) struct GraphSpec {
    /// Its pool's.
    pub slot: u32,
    pub layout: Layout,
    /// It makes the sound, and the voice has no clip.
    pub is_source: bool,
    /// Its envelopes are opened again each time that the voice's playhead comes round.
    pub repeats: bool,
    pub has_gates: bool,
    pub seed: u64,
    pub params: SmallVec<[f32; 8]>,
}

impl GraphSpec {
    /// One that has yet to be given its slot.
    pub fn new(plan: &VoicePlan, seed: u64, repeats: bool, params: SmallVec<[f32; 8]>) -> Self {
        let is_source = plan.input.is_none();
        Self { slot: 0, layout: plan.output_layout(), is_source, repeats, has_gates: plan.has_gates(), seed, params }
    }
}

pub(super) struct OwnGraph {
    pub slot: u32,
    pub layout: Layout,
    pub is_source: bool,
    pub has_gates: bool,
    repeats: bool,
    seed: u64,
    params: Box<[Smoothed]>,
    /// Once its envelopes have been released, the play's fade as it was then. The stop's own fade passes it by.
    pub fade_at_release: Option<f32>,
}

impl OwnGraph {
    /// Runs on the control side.
    pub fn new(spec: &GraphSpec) -> Self {
        let &GraphSpec { slot, layout, is_source, repeats, has_gates, seed, .. } = spec;
        let params = spec.params.iter().copied().map(Smoothed::new).collect();
        Self { slot, layout, is_source, has_gates, repeats, seed, params, fade_at_release: None }
    }

    pub fn set_param(&mut self, index: usize, goal: f32, glide: Glide) {
        self.params[index].set(goal, glide);
    }

    /// Has an instance start from this frame of the coming block, as if it had sounded for `elapsed_frames`.
    pub fn start(&self, instance: &mut Instance, offset: usize, elapsed_frames: f64) {
        let mut start = VoiceStart::default();
        start.offset = offset;
        start.elapsed_frames = elapsed_frames.max(0.0);
        start.seed = self.seed;
        instance.cue = Cue { start: Some(start), repeats: self.repeats, ..Cue::default() };
        instance.set_params(self.params.iter().map(|param| crate::tween::Motion::steady(param.value())));
    }

    /// Moves its parameters on by a block, and returns whether any was moving.
    #[inline]
    pub fn advance(&mut self, instance: Option<&mut Instance>) -> bool {
        let was_moving = self.params.iter().any(Smoothed::is_moving);
        match instance {
            Some(instance) => instance.set_params(self.params.iter_mut().map(Smoothed::advance_exactly)),
            None => {
                for param in &mut self.params {
                    param.advance();
                }
            }
        }
        was_moving
    }
}
