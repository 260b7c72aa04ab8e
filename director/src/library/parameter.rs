//! A named number of the game's, and what it does to the mix.

use serde::{Deserialize, Serialize};
use tonegraph_graph::Graph;
use tonegraph_mixer_model::{Mixer, Name};

use super::curve::Points;
use crate::error::{Fault, MILLISECONDS, in_range, is_named};

/// A `[[parameter]]`, such as an engine's RPM. It has a global value, and each emitter can have its own.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Parameter {
    pub(crate) name: Name,
    pub(crate) initial: f32,
    pub(crate) smoothing_ms: f32,
    #[serde(rename = "curve")]
    pub(crate) curves: Vec<MixCurve>,
}

impl Default for Parameter {
    fn default() -> Self {
        Self::new("")
    }
}

impl Parameter {
    /// A parameter that starts at 0.
    pub fn new(name: &str) -> Self {
        Self { name: name.into(), initial: 0.0, smoothing_ms: 50.0, curves: Vec::new() }
    }

    tonegraph_graph::setters! {
        /// Its value until it is set.
        initial: f32,
        /// The time that what it moves takes to follow; 50 by default.
        smoothing_ms: f32,
    }

    /// Has its global value move something in the mix.
    pub fn curve(mut self, curve: MixCurve) -> Self {
        self.curves.push(curve);
        self
    }

    pub(crate) fn check(&self, mixer: &Mixer, graph: &Graph) -> Result<(), Fault> {
        is_named(&self.name)?;
        in_range("initial", self.initial, f32::MIN..=f32::MAX)?;
        in_range("smoothing_ms", self.smoothing_ms, MILLISECONDS)?;
        self.curves.iter().try_for_each(|curve| curve.check(mixer, graph))
    }
}

/// A `[[parameter.curve]]`: a parameter's effect on a bus's gain, on a send, or on any node's parameter.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MixCurve {
    bus: Option<Name>,
    send: Option<Name>,
    node: Option<String>,
    key: Option<String>,
    pub(crate) points: Points,
}

impl MixCurve {
    /// Adds decibels to a bus, at the end of its level layer.
    pub fn bus(bus: &str, points: impl Into<Vec<[f32; 2]>>) -> Self {
        Self { bus: Some(bus.into()), points: Points(points.into()), ..Self::default() }
    }

    /// Sets the decibels of a bus's send.
    pub fn send(bus: &str, to: &str, points: impl Into<Vec<[f32; 2]>>) -> Self {
        Self { send: Some(to.into()), ..Self::bus(bus, points) }
    }

    /// Sets a node's parameter.
    pub fn node(node: &str, key: &str, points: impl Into<Vec<[f32; 2]>>) -> Self {
        Self { node: Some(node.into()), key: Some(key.into()), points: Points(points.into()), ..Self::default() }
    }

    /// The bus whose own gain it moves.
    pub(crate) fn driven_bus(&self) -> Option<&Name> {
        self.bus.as_ref().filter(|_| self.send.is_none())
    }

    /// The node and the key that it sets.
    pub(crate) fn driven_param(&self) -> Option<(String, &str)> {
        let send =
            self.bus.as_ref().zip(self.send.as_ref()).map(|(bus, to)| (format!("bus/{bus}/send/{to}"), "gain_db"));
        send.or(self.node.clone().zip(self.key.as_deref()))
    }

    fn check(&self, mixer: &Mixer, graph: &Graph) -> Result<(), Fault> {
        let fault = |error: &dyn std::fmt::Display| ("curve", error.to_string());
        match (&self.bus, &self.send, &self.node, &self.key) {
            (Some(bus), _, None, None) => {
                mixer.bus(bus).map_err(|error| fault(&error)).and(self.points.check(-300.0..=120.0))?
            }
            (None, None, Some(_), Some(_)) => self.points.check(-1e30..=1e30)?,
            _ => return Err(fault(&"it needs a `bus`, a `bus` and a `send`, or a `node` and a `key`")),
        }
        let Some((node, key)) = self.driven_param() else { return Ok(()) };
        let param = graph.find_param(&node, key).map_err(|error| fault(&error))?;
        let key = graph.key_of(param);
        let Some((name, description)) = graph.get(param.node) else { return Ok(()) };
        for [_, value] in &self.points.0 {
            description.check_param(name, key, *value).map_err(|error| fault(&error))?;
        }
        Ok(())
    }
}
