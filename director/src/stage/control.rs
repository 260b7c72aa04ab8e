//! Commands on a play, which reach all its voices in one block.

use tonegraph_scheduler::{ControlError, Controller, StopReason, Tween};

use super::instance::{Instance, Levels, PartVoice};
use super::launch::check_levels;
use super::{Stage, fade};
use crate::play::InstanceKey;
use crate::{CurveTarget, DirectorError, VoiceId};

impl Stage {
    fn instance(&mut self, id: VoiceId) -> Option<&mut Instance> {
        self.instances.get_mut(id.key).filter(|instance| instance.number == id.number)
    }

    /// Whether a play has yet to end.
    pub fn is_playing(&mut self, id: VoiceId) -> bool {
        self.instance(id).is_some()
    }

    fn each_voice(
        &mut self,
        id: VoiceId,
        mut command: impl FnMut(&mut Controller, &PartVoice, &str) -> Result<(), ControlError>,
    ) -> Result<(), DirectorError> {
        let Some(instance) = self.instances.get(id.key).filter(|instance| instance.number == id.number) else {
            return Ok(());
        };
        self.controller.begin_group();
        let outcome =
            instance.voices.iter().try_for_each(|voice| command(&mut self.controller, voice, &instance.label));
        self.controller.end_group();
        Ok(outcome?)
    }

    /// A tween that names no time takes the sound's `fade_out_ms`. An explicit stop plays its `end`.
    pub(crate) fn stop(&mut self, id: VoiceId, mut tween: Tween, reason: StopReason) -> Result<(), DirectorError> {
        let Some(instance) = self.instance(id) else { return Ok(()) };
        if !tween.has_duration() && reason == StopReason::Explicit {
            let own = fade(instance.sound.as_ref().and_then(|sound| sound.definition.fade_out_ms));
            tween = tween.frame().map_or(own, |frame| own.at(frame));
        }
        self.controller.begin_group();
        let outcome = self.each_voice(id, |controller, part, _| controller.stop(part.voice, tween));
        if outcome.is_ok() {
            self.instances[id.key].reason.get_or_insert(reason);
            if reason == StopReason::Explicit {
                self.launch_ending(id, tween.frame().unwrap_or(0).max(self.time()));
            }
        }
        self.controller.end_group();
        outcome
    }

    pub(crate) fn set_paused(&mut self, id: VoiceId, is_paused: bool, tween: Tween) -> Result<(), DirectorError> {
        let command = if is_paused { Controller::pause } else { Controller::resume };
        self.each_voice(id, |controller, part, _| command(controller, part.voice, tween))
    }

    pub(crate) fn seek(&mut self, id: VoiceId, position_s: f64) -> Result<(), DirectorError> {
        self.each_voice(id, |controller, part, _| {
            controller.seek(part.voice, position_s, part.stream.as_ref().map(|stream| stream.open(position_s)))
        })
    }

    /// Crossfades a play to another bus.
    pub fn route(&mut self, id: VoiceId, bus: &str) -> Result<(), DirectorError> {
        let (input, _) = self.desk.input(Some(bus), self.controller.graph())?;
        self.instance(id).into_iter().for_each(|instance| instance.input = Some(input));
        self.each_voice(id, |controller, part, _| controller.route(part.voice, input))
    }

    /// Tweens a play's `gain_db`, `pitch` or `pan`, on top of its sound's, or a parameter of its template's effects.
    pub fn set_voice(&mut self, id: VoiceId, key: &str, value: f32, tween: Tween) -> Result<(), DirectorError> {
        let Some(instance) = self.instance(id) else { return Ok(()) };
        let (asked, target) = match key {
            "gain_db" => (Levels { gain_db: value, ..instance.asked }, CurveTarget::GainDb),
            "pitch" => (Levels { pitch: value, ..instance.asked }, CurveTarget::Pitch),
            "pan" => (Levels { pan: value, ..instance.asked }, CurveTarget::Pan),
            _ => {
                return self.each_voice(id, |controller, part, label| {
                    controller.set_voice(part.voice, label, (key, value), tween)
                });
            }
        };
        check_levels(&instance.label, asked)?;
        instance.asked = asked;
        self.controller.begin_group();
        let outcome = self.refresh(id.key, |_| [target], tween);
        self.controller.end_group();
        outcome
    }

    /// Sends each voice its present value of the targets that `stale` names, given the voice's curves.
    pub(super) fn refresh<T: IntoIterator<Item = CurveTarget>>(
        &mut self,
        key: InstanceKey,
        stale: impl Fn(&[crate::Curve]) -> T,
        tween: Tween,
    ) -> Result<(), DirectorError> {
        let instance = &self.instances[key];
        for part in &instance.voices {
            let curves = instance.sound.as_ref().map_or(&[][..], |sound| &sound.parts[part.part].curves);
            let levels = part.own.total(instance.asked, curves, |name| self.value_of(name, instance.emitter));
            for target in stale(curves) {
                match self.controller.set_voice(part.voice, &instance.label, levels.setting(target), tween) {
                    // A template of the program's own may have no filter.
                    Err(ControlError::Graph(_)) if target == CurveTarget::CutoffHz => {}
                    outcome => outcome?,
                }
            }
        }
        Ok(())
    }
}
