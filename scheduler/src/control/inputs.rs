//! The controller's commands for voice inputs, and the limits on voices.

use tonegraph_graph::voice::{InputRules, VoiceLimit};
use tonegraph_graph::{GraphError, NodeId, Role};

use super::Controller;
use crate::capture::format;
use crate::message::{Action, Command, VoiceChange};

use crate::{ControlError, PoolStats, Settings, StopReason, Tween, VoiceId};

impl Controller {
    /// Crossfades a voice to another voice input.
    pub fn route(&mut self, voice: VoiceId, input: NodeId) -> Result<(), ControlError> {
        let change = VoiceChange::Route(self.destination(input)?);
        if self.voices.contains_key(voice.key) {
            self.act(Action::Voice { voice, change }, None);
        }
        Ok(())
    }

    /// Fades out and ends every voice of an input, even those that have yet to start.
    pub fn stop_input(&mut self, input: NodeId, reason: StopReason, tween: Tween) -> Result<(), ControlError> {
        let (slot, glide) = (self.destination(input)?, tween.glide(&self.settings)?);
        self.act(Action::StopInput { slot, reason, glide }, tween.frame());
        Ok(())
    }

    /// Pauses, resumes or limits an input's voices.
    pub fn set_input_rules(&mut self, input: NodeId, rules: InputRules<NodeId>) -> Result<(), ControlError> {
        let rules = rules.renamed(|&other| self.destination(other))?;
        self.act(Action::SetInputRules { slot: self.destination(input)?, rules }, None);
        Ok(())
    }

    /// Sets how many voices are rendered at once. Beyond `max_voices`, the pool grows.
    pub fn limit_voices(&mut self, limit: VoiceLimit) -> Result<(), ControlError> {
        Settings { max_voices: limit.voices, ..self.settings }.check()?;
        if limit.voices > self.settings.max_voices {
            let larger = self.settings.grown_for(limit.voices);
            let banks = self.templates.rebuild(&larger)?;
            if let Some(recorder) = &mut self.outbox.recorder {
                recorder.note_banks(format::Command::GrowPool { max_voices: larger.max_voices }, banks.len());
            }
            for bank in banks {
                self.outbox.push(Command::AddBank(Some(Box::new(bank))));
            }
            self.settings = larger;
            self.growths += 1;
        }
        self.voice_limit = limit.voices;
        self.act(Action::LimitVoices(limit), None);
        Ok(())
    }

    /// How the voice pool is doing.
    pub fn pool_stats(&self) -> PoolStats {
        self.gauges.read(self.voice_limit, self.growths)
    }

    pub(super) fn destination(&self, input: NodeId) -> Result<u32, ControlError> {
        let (path, _) = self.graph.get(input).ok_or(GraphError::StaleHandle)?;
        self.input_slot(path).ok_or_else(|| ControlError::NotAVoiceInput { node: path.to_string() })
    }

    pub(super) fn input_slot(&self, path: &str) -> Option<u32> {
        let instance = self.compiler.topology.current(path)?;
        (instance.placed.description.role() == Role::VoiceInput).then_some(instance.key.slot)
    }
}
