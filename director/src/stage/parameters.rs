//! Game parameters, and the emitters that can have their own values of them.

use std::collections::BTreeMap;

use smallvec::SmallVec;
use tonegraph_mixer_model::{Change, Name};
use tonegraph_scheduler::{StopReason, Tween};

use super::{Stage, fade};
use crate::error::blame;
use crate::{Curve, DirectorError, Emitter, EmitterId, Goal, Parameter, VoiceId};

impl Stage {
    pub(crate) fn define_parameter(&mut self, parameter: Parameter) -> Result<(), DirectorError> {
        parameter.check(&self.desk.mixer, self.controller.graph()).map_err(blame("parameter", &parameter.name))?;
        let name = parameter.name.clone();
        let value = self.parameters.get(&name).map_or(parameter.initial, |(_, value)| *value);
        self.parameters.insert(name.clone(), (parameter, value));
        self.set_parameter(&name, value, None)
    }

    pub(super) fn parameter(&self, name: &Name) -> Result<&Parameter, DirectorError> {
        let unknown = || DirectorError::unknown("parameter", name, self.parameters.keys());
        self.parameters.get(name).map(|(parameter, _)| parameter).ok_or_else(unknown)
    }

    /// The emitter's own value, or else the global one.
    pub(super) fn value_of(&self, name: &Name, emitter: Option<EmitterId>) -> f32 {
        let own = emitter.and_then(|emitter| self.emitters.get(emitter)?.parameters.get(name));
        own.or_else(|| self.parameters.get(name).map(|(_, value)| value)).copied().unwrap_or(0.0)
    }

    /// Sets a parameter for one emitter, or globally.
    pub fn set_parameter(&mut self, name: &str, value: f32, emitter: Option<EmitterId>) -> Result<(), DirectorError> {
        let name = Name::from(name);
        let smoothing_ms = Some(self.parameter(&name)?.smoothing_ms).filter(|_| self.time() > 0);
        if !value.is_finite() {
            return Err(DirectorError::Invalid(format!("parameter `{name}` can't be {value}")));
        }
        let listeners = match emitter {
            Some(emitter) => {
                let emitter = self.emitters.get_mut(emitter).ok_or(DirectorError::StaleEmitter)?;
                emitter.parameters.insert(name.clone(), value);
                self.attached.range((emitter.number, 0)..=(emitter.number, u64::MAX))
            }
            None => {
                self.parameters.entry(name.clone()).and_modify(|(_, global)| *global = value);
                self.attached.range::<(u64, u64), _>(..)
            }
        };
        let listeners: SmallVec<[_; 8]> = listeners.map(|(_, &key)| key).collect();
        let stale = |curves: &[Curve]| {
            curves
                .iter()
                .filter(|curve| curve.parameter == name)
                .map(|curve| curve.target)
                .collect::<SmallVec<[_; 4]>>()
        };
        self.controller.begin_group();
        let outcome = listeners.into_iter().try_for_each(|key| self.refresh(key, stale, fade(smoothing_ms)));
        let outcome =
            outcome.and_then(|()| if emitter.is_none() { self.drive_mix(&name, smoothing_ms) } else { Ok(()) });
        self.controller.end_group();
        outcome
    }

    fn drive_mix(&mut self, name: &Name, smoothing_ms: Option<f32>) -> Result<(), DirectorError> {
        let ((parameter, value), mut buses) = (&self.parameters[name], BTreeMap::new());
        for curve in &parameter.curves {
            buses.extend(curve.driven_bus().filter(|bus| self.desk.mixer.has_bus(bus)).map(|bus| (bus, 0.0)));
            // The node may have been removed since.
            let _ = curve
                .driven_param()
                .map(|(node, key)| self.controller.set(&node, key, curve.points.at(*value), fade(smoothing_ms)));
        }
        if buses.is_empty() {
            return Ok(());
        }
        for (curve, value) in self
            .parameters
            .values()
            .flat_map(|(parameter, value)| parameter.curves.iter().map(move |curve| (curve, *value)))
        {
            curve
                .driven_bus()
                .and_then(|bus| buses.get_mut(bus))
                .into_iter()
                .for_each(|sum| *sum += curve.points.at(value));
        }
        let (mut mixer, preferences) = (self.desk.mixer.clone(), self.desk.preferences.clone());
        mixer.apply_all(&buses.into_iter().map(|(bus, gain_db)| Change::drive(bus, gain_db)).collect::<Vec<_>>())?;
        let over_s = smoothing_ms.filter(|&ms| fade(Some(ms)).has_duration()).map(|ms| f64::from(ms) / 1000.0);
        // Only gains change, so there is no node to build.
        self.desk
            .reconcile(Goal { mixer, preferences, over_s }, None, &mut self.controller, &|_, _, _, _, _| {
                Ok::<_, DirectorError>(())
            })
            .map(drop)
    }

    /// Adds an emitter.
    pub fn add_emitter(&mut self, emitter: Emitter) -> EmitterId {
        self.emitters_made += 1;
        self.emitters.insert(Emitter { number: self.emitters_made, ..emitter })
    }

    pub(crate) fn has_emitter(&self, emitter: EmitterId) -> bool {
        self.emitters.contains_key(emitter)
    }

    /// Adds a context tag to an emitter, or removes one.
    pub fn tag_emitter(&mut self, emitter: EmitterId, tag: &str, on: bool) -> Result<(), DirectorError> {
        let (tags, tag) =
            (&mut self.emitters.get_mut(emitter).ok_or(DirectorError::StaleEmitter)?.tags, Name::from(tag));
        tags.retain(|old| *old != tag);
        tags.extend(on.then_some(tag));
        Ok(())
    }

    /// Removes an emitter. Its loops are stopped, and its one-shots play out.
    pub fn remove_emitter(&mut self, emitter: EmitterId) -> Result<(), DirectorError> {
        let number = self.emitters.get(emitter).ok_or(DirectorError::StaleEmitter)?.number;
        let attached = self.attached.range((number, 0)..=(number, u64::MAX));
        let loops = attached.filter(|(_, key)| self.instances[**key].voices.iter().any(|voice| voice.is_looping));
        for id in loops.map(|(&(_, number), &key)| VoiceId { number, key }).collect::<Vec<_>>() {
            self.stop(id, Tween::default(), StopReason::Explicit)?;
        }
        // Those that play out keep the values that they have.
        let leftovers: Vec<_> =
            self.attached.range((number, 0)..=(number, u64::MAX)).map(|(&attachment, _)| attachment).collect();
        leftovers.iter().for_each(|attachment| _ = self.attached.remove(attachment));
        self.emitters.remove(emitter);
        Ok(())
    }
}
