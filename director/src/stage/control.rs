//! Commands on a play, which reach all its voices in one block.

use tonegraph_graph::fold_name;
use tonegraph_graph::units::db_to_amplitude;
use tonegraph_scheduler::{self as scheduler, ControlError, Controller, StopReason, Tween};

use super::instance::{Instance, Levels, PartVoice};
use super::launch::check_levels;
use super::{Stage, fade};
use crate::play::InstanceKey;
use crate::{CurveTarget, SoundError, VoiceId};

/// Whether a tween is over too soon for anyone to come into earshot meanwhile.
pub(super) fn is_brief(tween: Tween) -> bool {
    tween.frame().is_none() && tween.duration_s().is_none_or(|seconds| seconds <= 0.25)
}

impl Stage {
    pub(super) fn instance(&mut self, id: VoiceId) -> Option<&mut Instance> {
        self.instances.get_mut(id.key).filter(|instance| instance.number == id.number)
    }

    /// Whether a play has yet to end.
    pub fn is_playing(&mut self, id: VoiceId) -> bool {
        self.instance(id).is_some_and(|instance| !instance.is_over)
    }

    fn each_voice(
        &mut self,
        id: VoiceId,
        mut command: impl FnMut(&mut Controller, scheduler::VoiceId, &PartVoice, &str) -> Result<(), ControlError>,
    ) -> Result<(), SoundError> {
        if self.instance(id).is_none() {
            return Ok(());
        }
        self.controller.begin_group();
        let outcome = self.pin(id).and_then(|()| {
            let instance = &self.instances[id.key];
            let mut voices = instance.voices.iter().filter_map(|part| Some((part.voice?, part)));
            Ok(voices.try_for_each(|(voice, part)| command(&mut self.controller, voice, part, &instance.label))?)
        });
        self.controller.end_group();
        outcome
    }

    /// A tween that names no time takes the sound's `fade_out_ms`. An explicit stop plays its `end`.
    pub(crate) fn stop(&mut self, id: VoiceId, mut tween: Tween, reason: StopReason) -> Result<(), SoundError> {
        let Some(instance) = self.instance(id) else { return Ok(()) };
        if !tween.has_duration() && reason == StopReason::Explicit {
            let own = fade(instance.sound.as_ref().and_then(|sound| sound.definition.fade_out_ms));
            tween = tween.frame().map_or(own, |frame| own.at_frame(frame));
        }
        let frame = tween.frame().unwrap_or(0).max(self.time());
        // A sleeper that is to stop later, or slowly, may be heard until then.
        if self.is_asleep(id.key) && frame == self.time() && is_brief(tween) && self.bow_out(id, frame, reason) {
            return Ok(());
        }
        self.controller.begin_group();
        let outcome = self.each_voice(id, |controller, voice, _, _| controller.stop(voice, tween));
        if outcome.is_ok() {
            self.instances[id.key].reason.get_or_insert(reason);
            self.bow_out(id, frame, reason);
            if reason == StopReason::Explicit {
                self.launch_ending(id, frame);
            }
        }
        self.controller.end_group();
        outcome
    }

    pub(crate) fn set_paused(&mut self, id: VoiceId, is_paused: bool, tween: Tween) -> Result<(), SoundError> {
        let command = if is_paused { Controller::pause } else { Controller::resume };
        self.each_voice(id, |controller, voice, _, _| command(controller, voice, tween))?;
        if let Some(instance) = self.instance(id) {
            instance.is_paused = is_paused;
        }
        Ok(())
    }

    pub(crate) fn seek(&mut self, id: VoiceId, position_s: f64) -> Result<(), SoundError> {
        self.controller.check_backlog()?;
        self.each_voice(id, |controller, voice, part, _| {
            controller.seek(voice, position_s, part.stream.as_ref().map(|stream| stream.open(position_s)))
        })
    }

    /// Crossfades a play to another bus.
    pub fn route(&mut self, id: VoiceId, bus: &str) -> Result<(), SoundError> {
        let input = self.desk.input(Some(bus), self.controller.graph())?;
        self.each_voice(id, |controller, voice, _, _| controller.route(voice, input.node))?;
        if let Some(instance) = self.instance(id) {
            instance.input = Some(input.node_name);
        }
        Ok(())
    }

    /// Tweens a play's `gain_db`, `pitch` or `pan`, on top of its sound's, or a parameter of its template's effects.
    pub fn set_voice(&mut self, id: VoiceId, key: &str, value: f32, tween: Tween) -> Result<(), SoundError> {
        let Some(instance) = self.instance(id) else { return Ok(()) };
        let key = &*fold_name(key);
        let (asked, target) = match key {
            "gain_db" => (Levels { gain_db: value, ..instance.asked }, CurveTarget::GainDb),
            "pitch" => (Levels { pitch: value, ..instance.asked }, CurveTarget::Pitch),
            "pan" => (Levels { pan: value, ..instance.asked }, CurveTarget::Pan),
            "spatial_blend" => return self.tween_spot(id, (0, key), value, tween),
            "spread" => return self.tween_spot(id, (1, key), value, tween),
            _ => {
                return self.each_voice(id, |controller, voice, _, label| {
                    controller.set_voice(voice, label, (key, value), tween)
                });
            }
        };
        check_levels(&instance.label, asked)?;
        if target == CurveTarget::Pitch || !is_brief(tween) {
            self.pin(id)?;
        }
        self.instances[id.key].asked = asked;
        self.controller.begin_group();
        let outcome = self.refresh(id.key, |_| [target], tween);
        self.controller.end_group();
        outcome
    }

    fn tween_spot(
        &mut self,
        id: VoiceId,
        (index, key): (usize, &str),
        value: f32,
        tween: Tween,
    ) -> Result<(), SoundError> {
        if !(0.0..=1.0).contains(&value) {
            return Err(SoundError::Invalid(format!("`{key}` must be from 0 to 1, not {value}")));
        }
        self.pin(id)?;
        let (time, instance) = (self.time(), &self.instances[id.key]);
        let end = tween.frame().unwrap_or(0).max(time) + self.frames(tween.duration_s().unwrap_or(0.0).min(1e6));
        if !instance.emitter.is_some_and(|emitter| self.emitters[emitter].is_placed) || instance.spot.is_none() {
            return Err(SoundError::Invalid(format!(
                "`{}` was played without a position, so it has no `{key}`",
                instance.label
            )));
        }
        if let Some(heard) = self.instances[id.key].heard().filter(|heard| !heard.is_field) {
            (heard.tweens[index], heard.updated_at) = (Some((value, end)), heard.updated_at.map(|_| time));
        }
        self.world.urgent.insert(id.key);
        self.world.pace.hurry(time);
        self.world.pace.stay_until(end + self.frames(1.0));
        Ok(())
    }

    /// Sends each voice its present value of the targets that `stale` names, given the voice's curves.
    pub(super) fn refresh<T: IntoIterator<Item = CurveTarget>>(
        &mut self,
        key: InstanceKey,
        stale: impl Fn(&[crate::Curve]) -> T,
        tween: Tween,
    ) -> Result<(), SoundError> {
        let (instance, mut loudest_db) = (&self.instances[key], f32::NEG_INFINITY);
        for part in &instance.voices {
            let curves = instance.curves(part);
            let levels = part.own.total(instance.asked, curves, |name| self.value_of(name, instance.emitter));
            loudest_db = loudest_db.max(levels.gain_db);
            let Some(voice) = part.voice else { continue };
            for target in stale(curves) {
                match self.controller.set_voice(voice, &instance.label, levels.setting(target), tween) {
                    // A template of the program's own may have no filter.
                    Err(ControlError::Graph(_)) if target == CurveTarget::CutoffHz => {}
                    outcome => outcome?,
                }
            }
        }
        let time = self.time();
        if let Some(spot) = &mut self.instances[key].spot {
            spot.loudness = db_to_amplitude(loudest_db);
            self.world.pace.stir(time);
        }
        Ok(())
    }
}
