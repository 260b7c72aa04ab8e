//! A bus's or an output chain's insert.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use tonegraph_graph::{Config, Graph, GraphError, MIX, Patch, PatchContents, Registry};

use crate::Name;

/// Adds a node or a sub-graph to a graph, given its name, its kind, its keys and the folder that its paths start from.
pub type BuildNode<'a, E> = &'a dyn Fn(&mut Graph, &str, &str, &Config, &Path) -> Result<(), E>;

pub(crate) static BUILT_IN: LazyLock<Registry> = LazyLock::new(tonegraph_nodes::registry);

/// An insert effect: a kind of node, or a sub-graph, and its keys. On a bus, its node is `bus/BUS/effect/NAME`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Effect {
    pub(crate) kind: Name,
    pub(crate) name: Option<Name>,
    /// What the paths in its keys are relative to.
    #[serde(default, skip_serializing_if = "is_empty")]
    pub(crate) folder: PathBuf,
    #[serde(flatten)]
    pub(crate) config: Config,
    /// One from Rust needs neither a registered kind nor files for its clips.
    #[serde(skip)]
    contents: Option<PatchContents>,
}

/// One that has been serialised is still the same effect.
impl PartialEq for Effect {
    fn eq(&self, other: &Self) -> bool {
        (&self.kind, &self.folder, &self.config) == (&other.kind, &other.folder, &other.config)
            && self.node_name() == other.node_name()
            && self.contents.as_ref().zip(other.contents.as_ref()).is_none_or(|(own, other)| own.is_same_as(other))
    }
}

fn is_empty(path: &Path) -> bool {
    path.as_os_str().is_empty()
}

impl Effect {
    /// Any node or sub-graph as an effect. It serialises as its kind and keys, which an engine that reads those must know.
    pub fn new(patch: impl Patch) -> Result<Self, GraphError> {
        let contents = patch.describe()?;
        let effect = match &contents {
            PatchContents::Node(node) => Self::of_kind(node.kind(), node.config()),
            PatchContents::Subgraph(_) => Self::of_kind("subgraph", Config::new()),
        };
        Ok(Self { contents: Some(contents), ..effect })
    }

    #[doc(hidden)]
    pub fn of_kind(kind: &str, config: Config) -> Self {
        Self { kind: kind.into(), name: None, folder: PathBuf::new(), config, contents: None }
    }

    tonegraph_graph::setters! {
    /// Its name, if not its kind's.
    name: &str => Name::from,
    }

    /// Blends it with its input, as `(1 − mix) × input + mix × output`.
    pub fn mix(self, mix: f32) -> Self {
        self.param(MIX, mix)
    }

    /// Sets one of its parameters, or a key that its sub-graph exposes.
    pub fn param(mut self, key: &str, value: f32) -> Self {
        self.config.set_number(key, value);
        self
    }

    /// What its node is called, unless an earlier effect has taken that.
    #[doc(hidden)]
    pub fn node_name(&self) -> &str {
        self.name.as_ref().unwrap_or(&self.kind)
    }

    /// The first of `name`, `name.2`, `name.3` and so on that is not taken.
    #[doc(hidden)]
    pub fn free_name(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
        let numbered = (2..).map(|number| format!("{name}.{number}"));
        std::iter::once(name.into()).chain(numbered).find(|name| !is_taken(name)).unwrap_or_default()
    }

    #[doc(hidden)]
    pub fn define_in(&mut self, folder: &Path) {
        self.folder = folder.into();
    }

    /// Adds its node or its sub-graph. `build` does so for one that is given by its kind.
    #[doc(hidden)]
    pub fn add_to<E: From<GraphError>>(&self, graph: &mut Graph, name: &str, build: BuildNode<'_, E>) -> Result<(), E> {
        match &self.contents {
            None => build(graph, name, &self.kind, &self.config, &self.folder)?,
            Some(PatchContents::Subgraph(inner)) => tonegraph_nodes::add_copy(graph, name, inner, &self.config)?,
            Some(PatchContents::Node(node)) => {
                graph.add_description(name, node.clone())?;
                let own_keys = node.config();
                for key in self.config.keys().filter(|key| self.config.number(key) != own_keys.number(key)) {
                    graph.set(name, key, self.config.parameter(name, key)?)?;
                }
            }
        }
        Ok(())
    }

    fn is_built_in(&self) -> bool {
        BUILT_IN.kinds().any(|kind| *kind == *self.kind)
    }

    /// Whether it only changes the level of each frequency, and so can be copied onto a feed to a room.
    pub(crate) fn is_filter(&self) -> bool {
        ["lowpass", "highpass", "bandpass", "notch", "eq", "gain", "occlusion"].contains(&&*self.kind)
    }

    /// A tap has one reader, and leaves the sound as it is.
    pub(crate) fn can_run_twice(&self) -> bool {
        *self.kind != *"tap"
    }

    /// It goes by the kind alone, so that a mixer that has been serialised gives the same graph.
    pub(crate) fn may_have_latency(&self) -> bool {
        ["limiter", "distortion"].contains(&&*self.kind) || !self.is_built_in()
    }
}
