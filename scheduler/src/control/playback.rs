//! The controller's commands for voices.

use std::collections::VecDeque;
use std::sync::Arc;

use basedrop::Owned;
use tonegraph_graph::units::seconds_to_frames;
use tonegraph_graph::voice::{MAX_VOICE_PARAMS, VoiceTemplate};
use tonegraph_graph::{NodeId, Playhead};

use super::Controller;
use crate::message::{Action, Command, VoiceChange};
use crate::tween::Glide;
use crate::voices::{BUILT_IN_PARAMS, Voice, VoiceStart, VoiceTable};
use crate::{ControlError, Play, Tween, VoiceId};

/// What the control side remembers of a voice until its stop is reported.
pub(super) struct Playing {
    pub sound: Arc<str>,
    pub clip: Arc<str>,
    clip_rate: u32,
    bank: usize,
}

impl Controller {
    /// Adds a voice template, which plays then choose by name. The first is the default.
    pub fn add_template(&mut self, name: &str, template: VoiceTemplate) -> Result<(), ControlError> {
        let bank = self.templates.add(name, template, &self.settings)?;
        self.outbox.push(Command::AddBank(Some(Box::new(bank))));
        self.outbox.flush();
        Ok(())
    }

    /// Plays a clip, into `default_input` unless the play names another. It never recompiles.
    pub fn play(&mut self, play: Play, default_input: NodeId) -> Result<VoiceId, ControlError> {
        self.receive();
        let sound = play.label.clone().unwrap_or_else(|| play.clip.name().clone());
        let start = self.check_play(play, &sound, default_input)?;
        let playing =
            Playing { sound, clip: start.clip.name().clone(), clip_rate: start.clip.sample_rate(), bank: start.bank };
        let id = VoiceId { number: self.plays, key: self.voices.insert(playing) };
        self.plays += 1;
        if id.slot() >= self.voice_capacity {
            self.voice_capacity = (2 * self.voice_capacity).max(2 * self.settings.max_voices).max(64);
            let larger =
                (VoiceTable::with_capacity(self.voice_capacity), VecDeque::with_capacity(2 * self.voice_capacity));
            self.outbox.push(Command::GrowVoices(Box::new(larger)));
        }
        self.outbox.push(Command::Play(Some(Owned::new(self.garbage.handle(), Voice::new(id, start)))));
        self.outbox.flush();
        Ok(id)
    }

    fn check_play(&self, play: Play, sound: &str, default_input: NodeId) -> Result<VoiceStart, ControlError> {
        let bank = play.template.map_or(Ok(0), |name| self.templates.find(&name))?;
        let destination = self.destination(play.input.unwrap_or(default_input))?;

        let owner = if sound.is_empty() { "a voice" } else { sound };
        let mut params = [0.0; BUILT_IN_PARAMS + MAX_VOICE_PARAMS];
        for (index, param) in self.templates.params(bank).iter().enumerate() {
            let value = play.built_in.get(index).copied().unwrap_or(param.value());
            param.check(owner, value)?;
            params[index] = param.to_rendered(value);
        }
        for (name, value) in &play.params {
            let (index, value) = self.templates.resolve(bank, owner, name, *value)?;
            params[index] = value;
        }
        ControlError::check_seconds("start_s", play.start_s)?;
        let mut playhead = Playhead::new(play.clip.frames(), play.repeat);
        playhead.seek(seconds_to_frames(play.start_s, play.clip.sample_rate()));
        let fade_in = play.fade_in.map(|tween| tween.glide(&self.settings)).transpose()?;
        Ok(VoiceStart {
            clip: play.clip,
            playhead,
            frame: play.frame,
            bank,
            destination,
            priority: play.priority,
            params,
            fade_in,
        })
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

    /// Fades a voice out, moves its playhead, and fades it in. `frame` is when, on the engine's clock.
    pub fn seek(&mut self, voice: VoiceId, position_s: f64, frame: Option<u64>) -> Result<(), ControlError> {
        ControlError::check_seconds("position_s", position_s)?;
        if let Some(playing) = self.voices.get(voice.key) {
            let change = VoiceChange::Seek { clip_frame: seconds_to_frames(position_s, playing.clip_rate) };
            self.act(Action::Voice { voice, change }, frame);
        }
        Ok(())
    }

    /// Tweens a voice's `gain_db`, `pitch` or `pan`, or a parameter of one of its template's effects.
    pub fn set_voice(&mut self, voice: VoiceId, param: &str, value: f32, tween: Tween) -> Result<(), ControlError> {
        let Some(playing) = self.voices.get(voice.key) else { return Ok(()) };
        let (index, goal) = self.templates.resolve(playing.bank, &playing.sound, param, value)?;
        self.tween_voice(voice, tween, |glide| VoiceChange::Set { index, goal, glide })
    }

    /// Whether a voice's end has yet to be reported.
    pub fn is_playing(&mut self, voice: VoiceId) -> bool {
        self.receive();
        self.voices.contains_key(voice.key)
    }

    fn tween_voice(
        &mut self,
        voice: VoiceId,
        tween: Tween,
        change: impl FnOnce(Glide) -> VoiceChange,
    ) -> Result<(), ControlError> {
        let change = change(tween.glide(&self.settings)?);
        if self.voices.contains_key(voice.key) {
            self.act(Action::Voice { voice, change }, tween.frame());
        }
        Ok(())
    }
}
