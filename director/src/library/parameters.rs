//! Every game parameter, with its global value.

use std::collections::HashMap;

use tonegraph_mixer_model::Name;

use super::{MixCurve, Parameter};
use crate::error::SoundError;
use crate::ids::{EngineId, ParameterId};

/// The parameter that every placed sound has, unless the project defines one of this name.
pub(crate) const DISTANCE: &str = "distance";

/// A game parameter, by its name or by a [`ParameterId`].
#[derive(Clone, Copy, Debug)]
pub enum ParameterRef<'a> {
    /// It is looked up on each call.
    Name(&'a str),
    /// It has been looked up.
    Id(ParameterId),
}

impl<'a, T: AsRef<str> + ?Sized> From<&'a T> for ParameterRef<'a> {
    fn from(name: &'a T) -> Self {
        Self::Name(name.as_ref())
    }
}

impl From<ParameterId> for ParameterRef<'_> {
    fn from(id: ParameterId) -> Self {
        Self::Id(id)
    }
}

/// The game parameters.
pub struct Parameters {
    all: Vec<(Parameter, f32)>,
    indices: HashMap<Name, usize>,
    /// The places of those that have been removed. Each gets its own back, so that its id stays good.
    vacated: HashMap<Name, usize>,
    engine: EngineId,
}

impl Parameters {
    pub(super) fn new(engine: EngineId) -> Self {
        Self { all: Vec::new(), indices: HashMap::new(), vacated: HashMap::new(), engine }
    }

    /// One that was defined before keeps its value.
    pub(crate) fn insert(&mut self, parameter: Parameter) -> ParameterId {
        if let Some(index) = self.vacated.remove(&parameter.name) {
            self.indices.insert(parameter.name.clone(), index);
            self.all[index].1 = parameter.initial;
        }
        let index = *self.indices.entry(parameter.name.clone()).or_insert(self.all.len());
        match self.all.get_mut(index) {
            Some((old, _)) => *old = parameter,
            None => {
                let initial = parameter.initial;
                self.all.push((parameter, initial));
            }
        }
        ParameterId { index, engine: self.engine }
    }

    /// Returns the curves by which it moved the mix.
    pub(crate) fn remove(&mut self, name: &Name) -> Vec<MixCurve> {
        let Some(index) = self.indices.remove(name) else { return Vec::new() };
        self.vacated.insert(name.clone(), index);
        std::mem::take(&mut self.all[index].0.curves)
    }

    /// Looks one up, or checks that an id is this engine's.
    pub fn id<'a>(&self, parameter: impl Into<ParameterRef<'a>>) -> Result<ParameterId, SoundError> {
        match parameter.into() {
            ParameterRef::Id(id) => self.engine.check(id.engine).map(|()| id),
            ParameterRef::Name(name) => {
                let index = self.indices.get(&*tonegraph_graph::fold_name(name));
                let index =
                    *index.ok_or_else(|| SoundError::unknown("parameter", &Name::from(name), self.indices.keys()))?;
                Ok(ParameterId { index, engine: self.engine })
            }
        }
    }

    pub(crate) fn definition(&self, id: ParameterId) -> &Parameter {
        &self.all[id.index].0
    }

    pub(crate) fn value(&self, id: ParameterId) -> f32 {
        self.all[id.index].1
    }

    pub(crate) fn value_of(&self, name: &Name) -> Option<f32> {
        self.indices.get(name).map(|&index| self.all[index].1)
    }

    /// Each with its global value, in the order in which they were first defined.
    pub(crate) fn iter(&self) -> impl Iterator<Item = &(Parameter, f32)> {
        self.all.iter().filter(|(parameter, _)| self.indices.contains_key(&parameter.name))
    }

    pub(crate) fn set(&mut self, id: ParameterId, value: f32) {
        self.all[id.index].1 = value;
    }

    /// What all their curves together add to a bus.
    pub(crate) fn gain_db_of(&self, bus: &Name) -> f32 {
        let mut gain_db = 0.0;
        for (parameter, value) in &self.all {
            for curve in parameter.curves.iter().filter(|curve| curve.driven_bus() == Some(bus)) {
                gain_db += curve.points.at(*value);
            }
        }
        gain_db
    }
}
