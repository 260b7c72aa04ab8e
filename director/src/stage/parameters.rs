//! Game parameters, of which an emitter can have its own values.

use std::collections::BTreeMap;

use smallvec::SmallVec;
use tonegraph_mixer_model::{Change, Name};

use super::{Stage, fade};
use crate::error::blame;
use crate::set_with_twin;
use crate::{Curve, EmitterId, Goal, Parameter, SoundError};

impl Stage {
    pub(crate) fn define_parameter(&mut self, parameter: Parameter) -> Result<(), SoundError> {
        parameter.check(&self.desk.mixer, self.controller.graph()).map_err(blame("parameter", &parameter.name))?;
        let name = parameter.name.clone();
        let value = self.parameters.get(&name).map_or(parameter.initial, |(_, value)| *value);
        self.parameters.insert(name.clone(), (parameter, value));
        self.set_parameter(&name, value, None)
    }

    pub(super) fn parameter(&self, name: &Name) -> Result<&Parameter, SoundError> {
        let unknown = || SoundError::unknown("parameter", name, self.parameters.keys());
        self.parameters.get(name).map(|(parameter, _)| parameter).ok_or_else(unknown)
    }

    /// The emitter's own value, or else the global one.
    pub(super) fn value_of(&self, name: &Name, emitter: Option<EmitterId>) -> f32 {
        let own = emitter.and_then(|emitter| self.emitters.get(emitter)?.extras.as_ref()?.parameters.get(name));
        own.or_else(|| self.parameters.get(name).map(|(_, value)| value)).copied().unwrap_or(0.0)
    }

    /// Sets a parameter for one emitter, or globally.
    pub fn set_parameter(&mut self, name: &str, value: f32, emitter: Option<EmitterId>) -> Result<(), SoundError> {
        let name = Name::from(name);
        let smoothing_ms = Some(self.parameter(&name)?.smoothing_ms).filter(|_| self.time() > 0);
        if !value.is_finite() {
            return Err(SoundError::Invalid(format!("parameter `{name}` can't be {value}")));
        }
        let listeners: SmallVec<[_; 8]> = match emitter {
            Some(emitter) => {
                let body = self.body(emitter)?;
                body.extras.get_or_insert_default().parameters.insert(name.clone(), value);
                body.plays.iter().copied().collect()
            }
            None => {
                self.parameters.entry(name.clone()).and_modify(|(_, global)| *global = value);
                self.curved.values().copied().collect()
            }
        };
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

    fn drive_mix(&mut self, name: &Name, smoothing_ms: Option<f32>) -> Result<(), SoundError> {
        let ((parameter, value), mut buses) = (&self.parameters[name], BTreeMap::new());
        for curve in &parameter.curves {
            buses.extend(curve.driven_bus().filter(|bus| self.desk.mixer.has_bus(bus)).map(|bus| (bus, 0.0)));
            // The node may have been removed since.
            let _ = curve.driven_param().map(|(node, key)| {
                set_with_twin(&mut self.controller, &node, key, curve.points.at(*value), fade(smoothing_ms))
            });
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
                Ok::<_, SoundError>(())
            })
            .map(drop)
    }
}
