//! A node of any kind, as a graph stores it.

use std::fmt;
use std::sync::Arc;

use crate::Readout;
use crate::dry_wet::{self, DryWet, MIX};
use crate::suggest::hint;
use crate::{
    Clip, Config, GraphError, Guard, MAX_AUDIO_PORTS, Node, NodeError, Param, Port, Ports, Processor, Role, Setup,
    Signal, random,
};

/// The most latency that an effect's dry signal is kept in time with.
const MAX_DRY_DELAY_S: u32 = 10;

/// A checked [`Node`] of any kind, with its current parameter values. Cloning it is cheap.
#[derive(Clone)]
pub struct Description {
    structure: Arc<Structure>,
    values: Arc<[f32]>,
    /// The compiler asks for these two again and again, so they are not behind a pointer of each node's own.
    ports: &'static Ports,
    role: Role,
    /// Counts renewals, each of which makes it a different node to the compiler.
    generation: u64,
    /// Another node with the same keys may still sound different.
    may_hide_state: bool,
}

/// Everything that a running processor cannot change.
#[derive(Clone)]
struct Structure {
    node: Arc<dyn AnyNode>,
    kind: String,
    config: Config,
    params: Vec<Param>,
    /// The last parameter is a `mix` that the node itself knows nothing of.
    is_blended: bool,
    fingerprint: u64,
}

trait AnyNode: Send + Sync {
    fn build(&self, setup: &Setup) -> Result<Box<dyn Processor>, NodeError>;
    fn latency(&self, sample_rate: u32) -> u32;
    fn clips(&self) -> Vec<Clip>;
    fn memory(&self, setup: &Setup) -> usize;
    fn published(&self) -> usize;
    fn length(&self, params: &[f32], pitch: f32) -> Option<f64>;
    fn follows(&self) -> bool;
}

impl<N: Node> AnyNode for N {
    fn build(&self, setup: &Setup) -> Result<Box<dyn Processor>, NodeError> {
        self.prepare(setup)
    }

    fn latency(&self, sample_rate: u32) -> u32 {
        self.latency_frames(sample_rate)
    }

    fn clips(&self) -> Vec<Clip> {
        self.loaded_clips()
    }

    fn memory(&self, setup: &Setup) -> usize {
        self.memory_bytes(setup)
    }

    fn published(&self) -> usize {
        self.published_values()
    }

    fn length(&self, params: &[f32], pitch: f32) -> Option<f64> {
        self.length_s(params, pitch)
    }

    fn follows(&self) -> bool {
        self.follows_voice()
    }
}

impl Description {
    /// Checks `node`. Errors call it `name`.
    pub fn new(name: &str, node: impl Node) -> Result<Self, GraphError> {
        let invalid = |cause: String| GraphError::InvalidNode { node: name.into(), cause };
        let ports = node.ports();
        let mut params = node.params();
        let mut config = Config::of(&node).map_err(invalid)?;
        for param in &params {
            param.check(name, param.value())?;
            config.remove(param.name());
        }
        if let Some(key) = config.keys().find(|key| ["name", "kind"].contains(key)) {
            return Err(invalid(format!("its configuration can't have the reserved key `{key}`")));
        }
        for side in [&ports.inputs, &ports.outputs] {
            if side.iter().filter(|port| port.signal() == Signal::Audio).count() > MAX_AUDIO_PORTS {
                return Err(invalid(format!("it has more than {MAX_AUDIO_PORTS} audio ports on one side")));
            }
        }
        if ports.outputs.iter().filter(|port| port.signal() == Signal::Control).skip(64).any(Port::has_frames) {
            return Err(invalid("only its first 64 control outputs can be envelopes".into()));
        } else if node.published_values() > Readout::MAX_VALUES {
            return Err(invalid(format!("it publishes more than {} values", Readout::MAX_VALUES)));
        }
        let role = node.role();
        let mut names = params.iter().map(Param::name).chain(ports.inputs.iter().map(Port::name));
        let has_own_mix = names.any(|name| name == MIX) || config.keys().any(|key| key == MIX);
        let is_structural = !matches!(role, Role::Process | Role::Amplifier | Role::Placed);
        let is_blended = dry_wet::is_effect(&ports) && !is_structural && !has_own_mix;
        if is_blended {
            params.push(dry_wet::param());
        }
        let values = params.iter().map(Param::value).collect();
        let own_fingerprint = node.fingerprint();
        let may_hide_state = own_fingerprint == 0 && node.may_hide_state();
        let of_clip =
            |clip: &Clip| [clip.fingerprint(), clip.loop_frames().start as u64, clip.loop_frames().end as u64];
        let fingerprint = node.loaded_clips().iter().flat_map(of_clip).fold(own_fingerprint, random::nth);
        let structure =
            Structure { kind: node.kind().into(), node: Arc::new(node), config, params, is_blended, fingerprint };
        Ok(Self { structure: Arc::new(structure), values, ports: ports.shared(), role, generation: 0, may_hide_state })
    }

    /// The same, for a node that was built from its keys alone.
    pub(crate) fn without_hidden_state(self) -> Self {
        Self { may_hide_state: false, ..self }
    }

    /// The same node under another kind's name.
    pub(crate) fn of_kind(self, kind: &str) -> Self {
        Self { structure: Arc::new(Structure { kind: kind.into(), ..Structure::clone(&self.structure) }), ..self }
    }

    pub(crate) fn is_blended(&self) -> bool {
        self.structure.is_blended
    }

    /// See [`Node::kind`].
    pub fn kind(&self) -> &str {
        &self.structure.kind
    }

    /// Its inputs. In an [`Edge`](crate::Edge), the parameters are numbered on from these.
    #[inline]
    pub fn inputs(&self) -> &[Port] {
        &self.ports.inputs
    }

    /// Its outputs.
    #[inline]
    pub fn outputs(&self) -> &[Port] {
        &self.ports.outputs
    }

    /// Its parameters, as declared.
    pub fn params(&self) -> &[Param] {
        &self.structure.params
    }

    /// Each parameter's current value.
    #[inline]
    pub fn values(&self) -> &[f32] {
        &self.values
    }

    /// Its whole configuration, with the current values. An effect's `mix` is left out while it is 1.
    pub fn config(&self) -> Config {
        let mut config = self.structure.config.clone();
        for (param, &value) in self.params().iter().zip(self.values()) {
            config.set_number(param.name(), value);
        }
        if self.is_blended() && self.values.last() == Some(&1.0) {
            config.remove(MIX);
        }
        config
    }

    /// Changes a parameter, and returns its index. Errors call the node `name`.
    pub fn set(&mut self, name: &str, param: &str, value: f32) -> Result<usize, GraphError> {
        let index = self.check_param(name, param, value)?;
        Arc::make_mut(&mut self.values)[index] = value;
        Ok(index)
    }

    /// The index of a parameter, if it can take this value. Errors call the node `name`.
    pub fn check_param(&self, name: &str, param: &str, value: f32) -> Result<usize, GraphError> {
        let index = self.find_param(name, param)?;
        self.params()[index].check(name, value)?;
        Ok(index)
    }

    /// The index of a parameter. Errors call the node `name`.
    pub fn find_param(&self, name: &str, param: &str) -> Result<usize, GraphError> {
        let names = || self.params().iter().map(Param::name);
        names().position(|known| known.eq_ignore_ascii_case(param)).ok_or_else(|| GraphError::UnknownParam {
            node: name.into(),
            param: param.into(),
            hint: hint(param, names()),
        })
    }

    /// The name and signal of an input or parameter.
    pub fn input(&self, index: usize) -> Option<(&'static str, Signal)> {
        match self.inputs().get(index) {
            Some(port) => Some((port.name(), port.signal())),
            None => self.params().get(index - self.inputs().len()).map(|param| (param.name(), Signal::Control)),
        }
    }

    /// How an edge writes an input of this node if it is called `name`. The main input goes unnamed.
    pub fn input_label(&self, name: &str, index: usize) -> String {
        match self.input(index) {
            Some((port, _)) if index > 0 || self.inputs().is_empty() => format!("{name}:{port}"),
            _ => name.into(),
        }
    }

    /// How an edge writes an output of this node if it is called `name`. The main output goes unnamed.
    pub fn output_label(&self, name: &str, index: usize) -> String {
        match self.outputs().get(index) {
            Some(port) if index > 0 => format!("{name}:{}", port.name()),
            _ => name.into(),
        }
    }

    /// Whether a processor built from one can carry on as the other.
    #[inline]
    pub fn same_structure(&self, other: &Self) -> bool {
        let is_in_doubt = self.may_hide_state || other.may_hide_state;
        self.same_keys(other) && (!is_in_doubt || Arc::ptr_eq(&self.structure, &other.structure))
    }

    /// Whether they are alike in all that can be seen, but for the values of their parameters.
    #[inline]
    pub fn same_keys(&self, other: &Self) -> bool {
        let a = &self.structure;
        let b = &other.structure;
        if self.generation != other.generation {
            return false;
        }
        Arc::ptr_eq(a, b)
            || (&a.kind, &a.config, self.ports, a.fingerprint) == (&b.kind, &b.config, other.ports, b.fingerprint)
                && a.params.len() == b.params.len()
                && a.params.iter().zip(&b.params).all(|(a, b)| a.same_but_for_value(b))
    }

    /// See [`Node::prepare`].
    pub fn prepare(&self, setup: &Setup) -> Result<Box<dyn Processor>, NodeError> {
        let build = || -> Result<Box<dyn Processor>, NodeError> {
            let processor = self.structure.node.build(setup)?;
            if !self.is_blended() {
                return Ok(processor);
            }
            let latency = self.latency_frames(setup.sample_rate).min(MAX_DRY_DELAY_S * setup.sample_rate);
            Ok(Box::new(DryWet::new(processor, self.params().len() - 1, self.ports, latency as usize, setup)))
        };
        Guard::default().run(build).unwrap_or_else(|| Err("it panicked".into()))
    }

    /// See [`Node::published_values`].
    pub fn published_values(&self) -> usize {
        self.structure.node.published()
    }

    /// See [`Node::length_s`].
    pub fn length_s(&self, params: &[f32], pitch: f32) -> Option<f64> {
        self.structure.node.length(params, pitch)
    }

    /// See [`Node::follows_voice`].
    pub fn follows_voice(&self) -> bool {
        self.structure.node.follows()
    }

    /// See [`Node::latency_frames`].
    pub fn latency_frames(&self, sample_rate: u32) -> u32 {
        self.structure.node.latency(sample_rate)
    }

    /// See [`Node::loaded_clips`].
    pub fn loaded_clips(&self) -> Vec<Clip> {
        self.structure.node.clips()
    }

    /// See [`Node::memory_bytes`].
    pub fn memory_bytes(&self, setup: &Setup) -> usize {
        self.structure.node.memory(setup)
    }

    /// The same, as a node that can't carry on with the processor of `earlier`, even if it has the same keys.
    #[doc(hidden)]
    pub fn succeeding(self, earlier: &Self) -> Self {
        Self { generation: earlier.generation, may_hide_state: true, ..self }
    }

    pub(crate) fn renew(&mut self) {
        self.generation += 1;
    }

    /// The same, as a node that differs from all of other generations.
    #[doc(hidden)]
    pub fn of_generation(self, generation: u64) -> Self {
        Self { generation, ..self }
    }

    #[doc(hidden)]
    #[inline]
    pub fn role(&self) -> Role {
        self.role
    }
}

/// The kind, then the configuration.
impl fmt::Display for Description {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(format!("{} {}", self.kind(), self.config()).trim_end())
    }
}

impl fmt::Debug for Description {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}
