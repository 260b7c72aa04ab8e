//! The controller's commands for voice inputs, and the limits on voices.

use tonegraph_graph::voice::{InputRules, VoiceLimit};
use tonegraph_graph::{GraphError, NodeId, Role};

use super::Controller;
use crate::message::{Action, VoiceChange};
use crate::{ControlError, StopReason, Tween, VoiceId};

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
        let parent = rules.parent.map(|parent| self.destination(parent)).transpose()?;
        let rules = rules.with_parent(parent);
        self.act(Action::SetInputRules { slot: self.destination(input)?, rules }, None);
        Ok(())
    }

    /// Renders fewer voices than `max_voices`, or that many again.
    pub fn limit_voices(&mut self, limit: VoiceLimit) {
        let voices = limit.voices.clamp(1, self.settings.max_voices);
        self.act(Action::LimitVoices(VoiceLimit { voices, ..limit }), None);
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
