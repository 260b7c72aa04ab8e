//! The commands on plays: each is checked, put into the renderer's units and queued.

use smallvec::SmallVec;
use std::sync::Arc;

use basedrop::Owned;
use tonegraph_graph::NodeId;
use tonegraph_graph::units::db_to_amplitude;

use super::outbox::Outbox;
use super::recipe::{PlayRecipe, VoiceSource};
use super::sent_plays::{SentPlays, SentVoice};
use super::voice_spec::{check_voices, template_of, voice_spec};
use crate::action::{Action, Placing, PlayChange};
use crate::capture::VoiceNames;
use crate::control::ENDLESS_FRAMES;
use crate::error::ControlError;
use crate::event::StopReason;
use crate::feed::{Feed, Stream};
use crate::ids::PlayId;
use crate::message::Command;
use crate::rules::{Level, MusicChange, VoiceRole};
use crate::running_graph::RunningGraph;
use crate::settings::Settings;
use crate::templates::Templates;
use crate::tween::Tween;
use crate::voices::{PlaySpec, Span, Voice, VoiceSpec};

/// Sends a [`Controller`](crate::Controller)'s commands on plays.
pub struct PlaySender<'a> {
    pub(super) settings: &'a Settings,
    pub(super) running: &'a RunningGraph,
    pub(super) templates: &'a Templates,
    pub(super) plays: &'a mut SentPlays,
    pub(super) outbox: &'a mut Outbox,
}

impl PlaySender<'_> {
    /// Plays a recipe, and takes its voices' sources. It never recompiles.
    pub fn play(&mut self, recipe: &mut PlayRecipe<'_>) -> Result<PlayId, ControlError> {
        let spec = PlaySpec {
            start: recipe.start,
            position: recipe.position,
            destination: self.running.input_slot(recipe.input)?,
            levels: [db_to_amplitude(recipe.gain_db), recipe.pitch, recipe.pan, recipe.sound_pitch, recipe.tempo],
            fade_in: recipe.fade_in.map(|tween| tween.glide(self.settings)).transpose()?,
            priority: recipe.priority,
            keeps_time: recipe.keeps_time,
            groups: recipe.groups,
            placement: recipe.placement,
            is_culled: recipe.is_culled,
            is_return: recipe.is_return,
            score: recipe.score.take(),
        };
        // Nothing may fail once the play has its slot.
        for input in recipe.voices.iter().filter_map(|voice| voice.input) {
            self.running.input_slot(input)?;
        }
        let mut graphs = check_voices(recipe, self.templates)?;
        if !graphs.is_empty() {
            let slots = graphs.iter_mut().flatten().map(|(plan, spec)| (&*plan, &mut spec.slot));
            self.plays
                .pools
                .reserve_all(slots, self.settings, |command| self.outbox.push_growth(Command::Spares(command)))?;
        }

        let mut play = self.plays.allocate(&spec, self.settings.max_voices, self.outbox);
        let id = play.id();
        if let Some(recorder) = &mut self.outbox.recorder {
            recorder.note_play(id, &spec);
        }
        let mut lead_in_end = 0.0;
        let mut ends: SmallVec<[f64; 4]> = SmallVec::new();
        for index in 0..recipe.voices.len() {
            let template = template_of(&recipe.voices[index], self.templates)?;
            let waits_until = recipe.voices[index].follows.map_or(lead_in_end, |leader| ends[leader]);
            let mut voice =
                voice_spec(&recipe.voices[index], template, recipe, waits_until, self.settings, self.templates)?;
            voice.input = recipe.voices[index].input.map(|input| self.running.input_slot(input)).transpose()?;
            ends.push(voice.span.end());
            if voice.role == VoiceRole::LeadIn {
                lead_in_end = voice.span.end();
            }
            voice.graph = graphs.get_mut(index).and_then(Option::take).map(|(_, graph)| graph);
            let source = std::mem::replace(&mut recipe.voices[index].source, VoiceSource::Clip);
            play.add_voice(self.make_voice(id, voice, template, source, spec.position));
        }
        self.outbox.push(Command::Play(id, Some(play)));
        Ok(id)
    }

    /// Opens a voice's stream at the play's `position`, and notes what later commands need.
    fn make_voice(
        &mut self,
        play: PlayId,
        spec: VoiceSpec,
        template: usize,
        source: VoiceSource,
        position: f64,
    ) -> Voice {
        let mut sent = SentVoice { template, pool: spec.graph.as_ref().map(|graph| graph.slot), stream: None };
        let mut feed = match source {
            VoiceSource::Clip | VoiceSource::Generated { .. } => None,
            VoiceSource::Live(feed) => Some(*feed),
            VoiceSource::Stream(stream) if spec.role == VoiceRole::Ending => Some(open(&stream, &spec.span, 0.0)),
            VoiceSource::Stream(stream) => {
                let feed = open(&stream, &spec.span, position);
                sent.stream = Some(Box::new((stream, spec.span)));
                Some(feed)
            }
        };
        if let Some(recorder) = &mut self.outbox.recorder {
            let graph = sent.pool.and_then(|slot| self.plays.pools.plan(slot)).cloned();
            let names = VoiceNames { template: self.templates.params(template).clone(), graph };
            recorder.note_voice(&spec, feed.as_mut(), self.templates.name(template), names);
        }
        self.plays.add_voice(play, sent);
        Voice::new(spec, feed.map(|feed| Owned::new(&self.plays.collector, feed)))
    }

    /// Fades a play out and ends it.
    pub fn stop(&mut self, play: PlayId, reason: StopReason, tween: Tween) -> Result<(), ControlError> {
        let change = PlayChange::Stop { reason, glide: self.outbox.glide_of(tween, self.settings)? };
        // An ending starts on the very frame of a script's stop.
        self.change(play, change, tween.frame().or(self.outbox.held_frame));
        Ok(())
    }

    /// Refuses a play, if it is still waiting for its turn.
    pub fn cancel(&mut self, play: PlayId) {
        self.change(play, PlayChange::Cancel, None);
    }

    /// Fades a play out and stops its clock, or undoes that. One that has yet to start waits that much longer.
    pub fn set_paused(&mut self, play: PlayId, is_paused: bool, tween: Tween) -> Result<(), ControlError> {
        let glide = self.outbox.glide_of(tween, self.settings)?;
        self.change(play, if is_paused { PlayChange::Pause(glide) } else { PlayChange::Resume(glide) }, tween.frame());
        Ok(())
    }

    /// Fades a play out, moves it to a position, and fades it in.
    pub fn seek(&mut self, play: PlayId, position: f64) {
        let Some(sent) = self.plays.get(play) else { return };
        let reopen = |voice: &SentVoice| voice.stream.as_deref().map(|(stream, span)| open(stream, span, position));
        let mut feeds: Vec<Option<Feed>> = Vec::new();
        if sent.voices.iter().any(|voice| voice.stream.is_some()) {
            feeds.extend(sent.voices.iter().map(reopen));
        }
        if let Some(recorder) = &mut self.outbox.recorder {
            recorder.note_seek(&mut feeds);
        }
        let feeds = feeds.into_iter().map(|feed| Some(Owned::new(&self.plays.collector, feed?))).collect();
        self.outbox.push(Command::Seek { play, position, feeds });
    }

    /// Tweens what acts on all of a play's voices. A gain is in decibels.
    pub fn set_level(&mut self, play: PlayId, level: Level, value: f32, tween: Tween) -> Result<(), ControlError> {
        let goal = if level == Level::Gain { db_to_amplitude(value) } else { value };
        self.change(
            play,
            PlayChange::SetLevel { level, goal, glide: self.outbox.glide_of(tween, self.settings)? },
            self.outbox.exact_frame(tween.frame()),
        );
        Ok(())
    }

    /// Tweens one voice's `gain_db`, `pitch` or `pan`, or a parameter of its template's effects. Errors call the play `label`.
    pub fn set_voice(
        &mut self,
        play: PlayId,
        voice: usize,
        label: &str,
        param: &str,
        value: f32,
        tween: Tween,
    ) -> Result<(), ControlError> {
        let glide = self.outbox.glide_of(tween, self.settings)?;
        if let Some(sent) = self.plays.get(play).and_then(|play| play.voices.get(voice)) {
            let (index, goal) = self.templates.resolve(sent.template, label, param, value)?;
            self.change(
                play,
                PlayChange::SetVoice { voice, index, goal, glide },
                self.outbox.exact_frame(tween.frame()),
            );
        }
        Ok(())
    }

    /// Tweens a key of one voice's graph, if that has it. Errors call the play `label`.
    pub fn set_graph(
        &mut self,
        play: PlayId,
        voice: usize,
        label: &str,
        key: &str,
        value: f32,
        tween: Tween,
    ) -> Result<(), ControlError> {
        let glide = self.outbox.glide_of(tween, self.settings)?;
        let pool = self.plays.get(play).and_then(|play| play.voices.get(voice)?.pool);
        if let Some(plan) = pool.and_then(|slot| self.plays.pools.plan(slot))
            && let Some((index, goal)) = plan.resolve(label, key, value)?
        {
            self.change(
                play,
                PlayChange::SetGraph { voice, index, goal, glide },
                self.outbox.exact_frame(tween.frame()),
            );
        }
        Ok(())
    }

    /// Says how long a voice's source lasts once a tween has changed its values, as a recipe does at first.
    pub fn set_length(&mut self, play: PlayId, voice: usize, frames: usize, repeats: bool, tween: Tween) {
        if self.plays.get(play).is_some_and(|play| voice < play.voices.len()) {
            let change = PlayChange::SetLength { voice, frames: frames.clamp(1, ENDLESS_FRAMES), repeats };
            self.change(play, change, self.outbox.exact_frame(tween.frame()));
        }
    }

    /// Crossfades a play to another voice input.
    pub fn route(&mut self, play: PlayId, input: NodeId) -> Result<(), ControlError> {
        self.change(play, PlayChange::Route(self.running.input_slot(input)?), None);
        Ok(())
    }

    fn change(&mut self, play: PlayId, change: PlayChange, frame: Option<u64>) {
        if self.plays.contains(play) {
            self.outbox.push_action(Action::Play { play, change }, frame);
        }
    }

    /// Moves plays.
    pub fn place(&mut self, placings: Vec<Placing>) {
        if !placings.is_empty() {
            self.outbox.push(Command::Place(placings));
        }
    }

    /// Steers the music.
    pub fn change_music(&mut self, change: MusicChange) {
        self.outbox.push_action(Action::Music(change), None);
    }
}

/// A feed from where a position lies in a stream, or from its start if the timeline has yet to reach that.
fn open(stream: &Arc<dyn Stream>, span: &Span, position: f64) -> Feed {
    let place = span.locate(position).max(0);
    let mut playhead = span.playhead;
    playhead.move_to(place);
    let mut feed = stream.clone().open(playhead.frame() as usize, playhead.repeat());
    feed.first_frame = (place >> 32) as i64;
    feed
}
