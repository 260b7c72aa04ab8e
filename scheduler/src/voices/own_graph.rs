//! What a voice keeps of its graph, whether or not it has an instance of that.

use smallvec::SmallVec;
use tonegraph_graph::{Layout, VoiceStart};

use crate::tween::{Glide, Motion, Smoothed};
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

/// What it takes to tell a value's mean over time, which need only be looked at when the value changes.
#[derive(Clone, Copy, Default)]
struct History {
    value: f32,
    /// The sum of each change times the time at which it came.
    lag: f64,
}

impl History {
    fn steady(value: f32) -> Self {
        Self { value, lag: 0.0 }
    }

    #[inline]
    fn follow(&mut self, value: f32, elapsed_frames: f64) {
        self.lag += f64::from(value - self.value) * elapsed_frames;
        self.value = value;
    }

    fn mean(self, elapsed_frames: f64) -> f64 {
        f64::from(self.value) - if elapsed_frames > 0.0 { self.lag / elapsed_frames } else { 0.0 }
    }
}

/// A play's pitch, and a voice's own on top of that.
#[derive(Clone, Copy)]
pub(super) struct Pitches {
    pub of_play: f32,
    pub of_voice: f32,
}

pub(super) struct OwnGraph {
    pub slot: u32,
    pub layout: Layout,
    pub is_source: bool,
    pub has_gates: bool,
    pub repeats: bool,
    /// It carries on from its play's lead-in, with the same instance if it can.
    pub follows_lead_in: bool,
    /// It is a lead-in's, and has given its instance away.
    pub has_handed_on: bool,
    /// How loud its tails have lately been, once only those are left.
    pub ringing: Option<f32>,
    seed: u64,
    params: Box<[(Smoothed, History)]>,
    play_pitch: History,
    voice_pitch: History,
    /// Once its envelopes have been released, the play's fade as it was then. The stop's own fade passes it by.
    pub fade_at_release: Option<f32>,
}

impl OwnGraph {
    /// Runs on the control side.
    pub fn new(spec: &GraphSpec) -> Self {
        let &GraphSpec { slot, layout, is_source, repeats, has_gates, seed, .. } = spec;
        Self {
            slot,
            layout,
            is_source,
            has_gates,
            repeats,
            follows_lead_in: false,
            has_handed_on: false,
            ringing: None,
            seed,
            params: spec.params.iter().map(|&value| (Smoothed::new(value), History::steady(value))).collect(),
            play_pitch: History::steady(1.0),
            voice_pitch: History::steady(1.0),
            fade_at_release: None,
        }
    }

    pub fn set_param(&mut self, index: usize, goal: f32, glide: Glide) {
        self.params[index].0.set(goal, glide);
    }

    /// After a seek, it sounds as if its values had always been what they are.
    pub fn forget_history(&mut self, pitches: Pitches) {
        for (param, history) in &mut self.params {
            *history = History::steady(param.value());
        }
        self.play_pitch = History::steady(pitches.of_play);
        self.voice_pitch = History::steady(pitches.of_voice);
        self.ringing = None;
    }

    /// For how long it has sounded, at a tempo of 1, once its play's timeline has moved on by `positions`.
    #[inline]
    pub fn elapsed_frames(&self, positions: f64) -> f64 {
        ((positions + self.play_pitch.lag) / f64::from(self.play_pitch.value)).max(0.0)
    }

    /// Has an instance start from this frame of the coming block, with its envelopes as if opened `open_frames` ago.
    pub fn start(&self, instance: &mut Instance, offset: usize, elapsed_frames: f64, open_frames: f64) {
        let mut start = VoiceStart::default();
        start.offset = offset;
        start.elapsed_frames = elapsed_frames;
        start.mean_pitch = self.play_pitch.mean(elapsed_frames) * self.voice_pitch.mean(elapsed_frames);
        start.seed = self.seed;
        instance.cue = Cue { start: Some(start), open_frames, repeats: self.repeats, ..Cue::default() };
        instance.set_params(self.params.iter().map(|(param, _)| Motion::steady(param.value())));
        instance.set_means(self.params.iter().map(|(_, history)| history.mean(elapsed_frames) as f32));
    }

    /// Moves its parameters on by a block, and returns whether any was moving.
    #[inline]
    pub fn advance(&mut self, instance: Option<&mut Instance>, positions: f64, pitches: Pitches) -> bool {
        let was_moving = self.params.iter().any(|(param, _)| param.is_moving());
        match instance {
            Some(instance) => instance.set_params(self.params.iter_mut().map(|(param, _)| param.advance_exactly())),
            None => {
                for (param, _) in &mut self.params {
                    param.advance();
                }
            }
        }
        let elapsed_frames = self.elapsed_frames(positions);
        for (param, history) in &mut self.params {
            history.follow(param.value(), elapsed_frames);
        }
        self.play_pitch.follow(pitches.of_play, elapsed_frames);
        self.voice_pitch.follow(pitches.of_voice, elapsed_frames);
        was_moving
    }

    pub fn note_ringing(&mut self, peak: f32) {
        // The gap between two echoes is not silence, so the level falls by about 60 dB a second at most.
        const KEPT_EACH_BLOCK: f32 = 0.98;
        self.ringing = Some((self.ringing.unwrap_or(1.0) * KEPT_EACH_BLOCK).max(peak).min(1.0));
    }
}
