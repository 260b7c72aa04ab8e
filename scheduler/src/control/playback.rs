//! The controller's commands for voices.

use basedrop::Owned;
use tonegraph_graph::Playhead;
use tonegraph_graph::units::seconds_to_frames;
use tonegraph_graph::voice::{MAX_VOICE_PARAMS, VoiceTemplate};

use super::Controller;
use crate::capture::format;
use crate::message::{Action, Command, VoiceChange};
use crate::tween::Glide;
use crate::voices::{BUILT_IN_PARAMS, Voice, VoiceStart};
use crate::{ControlError, Feed, Placing, Play, Tween, VoiceId};

/// What the control side remembers of a voice until its stop is polled.
pub(super) struct Playing {
    clip_rate: u32,
    template: usize,
}

impl Controller {
    /// Adds a voice template, which plays then choose by name. The first is the default.
    pub fn add_template(&mut self, name: &str, template: VoiceTemplate) -> Result<(), ControlError> {
        let bank = self.templates.add(name, template, &self.settings)?;
        if let Some(recorder) = &mut self.outbox.recorder {
            recorder.note_banks(format::Command::AddTemplate { name: tonegraph_graph::fold_name(name).into() }, 1);
        }
        self.outbox.push(Command::AddBank(Some(Box::new(bank))));
        self.outbox.flush();
        Ok(())
    }

    /// Whether there is a voice template of this name.
    pub fn has_template(&self, name: &str) -> bool {
        self.templates.find(name).is_ok()
    }

    /// Plays a clip. It never recompiles.
    pub fn play(&mut self, play: Play<'_>) -> Result<VoiceId, ControlError> {
        let template = play.template.map_or(Ok(0), |name| self.templates.find(name))?;
        let start = self.check_play(&play, template)?;
        let id = VoiceId { key: self.voices.insert(Playing { clip_rate: play.clip.sample_rate(), template }) };
        if id.slot() >= self.voice_capacity {
            self.voice_capacity = (2 * self.voice_capacity).max(2 * self.settings.max_voices).max(64);
            self.outbox.push(Command::grow_voices(self.voice_capacity));
        }
        let (feed, noted) = self.adopt(play.feed.map(|(feed, _)| feed));
        if let Some(recorder) = &mut self.outbox.recorder {
            recorder.note_play(
                id,
                &start,
                &play.clip,
                noted,
                self.templates.name(template),
                self.templates.params(template),
            );
        }
        self.outbox
            .push(Command::Play(Some(Owned::new(self.garbage.handle(), Voice::new(id, start, play.clip, feed)))));
        self.outbox.flush();
        Ok(id)
    }

    /// Readies a feed for the renderer, and returns it with its stored form if it is being recorded.
    fn adopt(&mut self, mut feed: Option<Feed>) -> (Option<Owned<Feed>>, Option<format::Feed>) {
        let stored = self.outbox.recorder.as_mut().zip(feed.as_mut()).map(|(recorder, feed)| recorder.watch(feed));
        (feed.map(|feed| Owned::new(self.garbage.handle(), feed)), stored)
    }

    fn check_play(&self, play: &Play<'_>, template: usize) -> Result<VoiceStart, ControlError> {
        let mut params = [0.0; BUILT_IN_PARAMS + MAX_VOICE_PARAMS];
        for (index, param) in self.templates.params(template).iter().enumerate() {
            let value = play.built_in.get(index).copied().unwrap_or(param.value());
            param.check(play.label, value)?;
            params[index] = param.to_rendered(value);
        }
        for &(name, value) in play.params {
            let (index, value) = self.templates.resolve(template, play.label, name, value)?;
            params[index] = value;
        }
        ControlError::check_seconds("start_s", play.start_s)?;
        let mut playhead =
            Playhead::new(play.feed.as_ref().map_or(play.clip.frames(), |(_, frames)| *frames), play.repeat.clone());
        playhead.seek(seconds_to_frames(play.start_s, play.clip.sample_rate()));
        playhead.set_pitch(play.built_in[1], play.clip.sample_rate(), self.settings.sample_rate);
        playhead.skip(play.elapsed.unwrap_or(0));
        Ok(VoiceStart {
            playhead,
            frame: play.frame,
            anchor: play.anchor,
            bank: self.templates.bank(template),
            destination: self.destination(play.input)?,
            priority: play.priority,
            keeps_time: play.keeps_time,
            groups: play.groups,
            placement: play.placement,
            ambisonic: play.ambisonic,
            elapsed: play.elapsed,
            is_culled: play.is_culled,
            params,
            fade_in: play.fade_in.map(|tween| tween.glide(&self.settings)).transpose()?,
        })
    }

    /// Moves voices.
    pub fn place(&mut self, placings: Vec<Placing>) {
        if !placings.is_empty() {
            self.outbox.push(Command::Place(placings));
            self.outbox.flush();
        }
    }

    /// Fades a voice out and ends it.
    pub fn stop(&mut self, voice: VoiceId, tween: Tween) -> Result<(), ControlError> {
        self.tween_voice(voice, tween, VoiceChange::Stop)
    }

    /// Fades a voice out and freezes its playhead. One that has yet to start waits that much longer.
    pub fn pause(&mut self, voice: VoiceId, tween: Tween) -> Result<(), ControlError> {
        self.tween_voice(voice, tween, VoiceChange::Pause)
    }

    /// Fades a paused voice back in.
    pub fn resume(&mut self, voice: VoiceId, tween: Tween) -> Result<(), ControlError> {
        self.tween_voice(voice, tween, VoiceChange::Resume)
    }

    /// Fades a voice out, moves its playhead, and fades it in. A fed voice needs a `feed` from the new position.
    pub fn seek(&mut self, voice: VoiceId, position_s: f64, feed: Option<Feed>) -> Result<(), ControlError> {
        ControlError::check_seconds("position_s", position_s)?;
        if let Some(playing) = self.voices.get(voice.key) {
            let clip_frame = seconds_to_frames(position_s, playing.clip_rate);
            let (feed, noted) = self.adopt(feed);
            if let Some(recorder) = &mut self.outbox.recorder {
                recorder.note_seek(noted);
            }
            self.outbox.push(Command::Seek { voice, clip_frame, feed });
            self.outbox.flush();
        }
        Ok(())
    }

    /// Tweens a voice's `gain_db`, `pitch` or `pan`, or a parameter of one of its template's effects. Errors call it `label`.
    pub fn set_voice(
        &mut self,
        voice: VoiceId,
        label: &str,
        (param, value): (&str, f32),
        tween: Tween,
    ) -> Result<(), ControlError> {
        let Some(playing) = self.voices.get(voice.key) else { return Ok(()) };
        let (index, goal) = self.templates.resolve(playing.template, label, param, value)?;
        self.tween_voice(voice, tween, |glide| VoiceChange::Set { index, goal, glide })
    }

    fn tween_voice(
        &mut self,
        voice: VoiceId,
        tween: Tween,
        change: impl FnOnce(Glide) -> VoiceChange,
    ) -> Result<(), ControlError> {
        let change = change(self.glide_of(tween)?);
        if self.voices.contains_key(voice.key) {
            self.act(Action::Voice { voice, change }, tween.frame());
        }
        Ok(())
    }
}
