//! The renderer trusts its commands, and a file that passes its checksums can still hold nonsense. This stands between.

use std::collections::HashSet;

use tonegraph_graph::voice::{MAX_VOICE_PARAMS, Placement, VoiceLimit};
use tonegraph_graph::{Clip, MAX_CHANNELS};

use super::{FeedShape, Note};
use crate::message::{Action, Swap, VoiceChange};
use crate::settings::MAX_VOICES;
use crate::voices::{BUILT_IN_PARAMS, MAX_BANKS, VoiceStart};
use crate::{Anchor, VoiceId};

/// Far beyond any run, and far from overflowing as frames.
pub(super) const MAX_BLOCK: u64 = 1 << 40;
/// A push source with every channel, at the highest rate and latency, has just under this.
const MAX_FEED_SAMPLES: usize = 1 << 30;

/// What the notes so far have given the renderer.
#[derive(Default)]
pub(super) struct Vetting {
    notes: usize,
    voices: usize,
    banks: usize,
    inputs: HashSet<u32>,
}

impl Vetting {
    pub fn see_swap(&mut self, swap: &Swap) {
        self.inputs.extend(swap.destinations.iter().map(|&(slot, ..)| slot));
    }

    /// Whether a controller could have sent this next. `clip` is the one that a play would take.
    pub fn admits(&mut self, note: &Note, clip: Option<&Clip>) -> bool {
        self.notes += 1;
        // A table doubles only when it is full.
        let could_need = |size: usize| size <= 2 * self.notes.max(MAX_VOICES);
        match note {
            Note::Commit(commit) => {
                commit.landings.iter().flatten().chain([&commit.block]).all(|&number| number <= MAX_BLOCK)
            }
            Note::Play { id, start, feed } => {
                self.is_voice(*id)
                    && clip.is_some_and(|clip| {
                        start.playhead.fits(if feed.is_some() { usize::MAX } else { clip.frames() })
                    })
                    && self.is_start(start)
                    && is_feed(feed)
            }
            Note::Do { action, .. } => self.is_action(action),
            Note::Seek { voice, feed, .. } => self.is_voice(*voice) && is_feed(feed),
            Note::Place(placings) => {
                placings.iter().all(|placing| self.is_voice(placing.voice) && is_placement(&placing.placement))
            }
            Note::AddBank { max_voices, .. } => {
                self.banks += 1;
                self.banks <= MAX_BANKS && (1..=MAX_VOICES).contains(max_voices)
            }
            Note::GrowVoices(voices) => could_need(*voices) && std::mem::replace(&mut self.voices, *voices) < *voices,
            Note::GrowAgenda(actions) => could_need(*actions),
        }
    }

    fn is_voice(&self, voice: VoiceId) -> bool {
        voice.slot() < self.voices
    }

    fn is_start(&self, start: &VoiceStart) -> bool {
        start.bank < self.banks
            && self.inputs.contains(&start.destination)
            && start.anchor.is_none_or(|(Anchor::Elapsed(voice, _) | Anchor::End(voice, _))| self.is_voice(voice))
            && start.elapsed.is_none_or(|frames| frames <= u64::MAX / 2)
            && start.params.iter().all(|value| value.is_finite())
            && start.placement.as_ref().is_none_or(is_placement)
    }

    fn is_action(&self, action: &Action) -> bool {
        let is_input = |slot: &u32| self.inputs.contains(slot);
        let is_limit = |limit: &VoiceLimit| limit.voices <= MAX_VOICES;
        match action {
            Action::SetParam { goal: value, .. } | Action::Trigger { value, .. } => value.is_finite(),
            Action::Voice { voice, change } => {
                self.is_voice(*voice)
                    && match change {
                        VoiceChange::Set { index, goal, .. } => {
                            *index < BUILT_IN_PARAMS + MAX_VOICE_PARAMS && goal.is_finite()
                        }
                        VoiceChange::Route(slot) => is_input(slot),
                        VoiceChange::Stop(_) | VoiceChange::Pause(_) | VoiceChange::Resume(_) => true,
                    }
            }
            Action::StopInput { .. } => true,
            Action::MoveVoices { to, .. } => is_input(to),
            Action::SetInputRules { slot, rules } => {
                [Some(*slot), rules.parent, rules.reverb, rules.bed].iter().flatten().all(is_input)
            }
            Action::LimitVoices(limit) => is_limit(limit),
        }
    }
}

fn is_feed(feed: &Option<(u64, FeedShape)>) -> bool {
    feed.is_none_or(|(_, FeedShape { channels, frames, .. })| {
        (1..=MAX_CHANNELS).contains(&channels) && (1..=MAX_FEED_SAMPLES / channels).contains(&frames)
    })
}

fn is_placement(placement: &Placement) -> bool {
    let Placement { direction, up, direct, speakers, own_filter, bed, reverb, doppler, muffle, tone } = *placement;
    let values = [direction, up, tone, [direct, speakers, own_filter], [bed, reverb, doppler], [muffle; 3]];
    values.as_flattened().iter().all(|value| value.is_finite())
}
