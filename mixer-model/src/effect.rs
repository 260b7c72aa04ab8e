//! A bus's or an output chain's insert.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use tonegraph_graph::{Config, Description, GraphError, Node, Registry};

use crate::Name;

/// An insert effect: a kind of node, or a sub-graph, and its keys. Its node is `bus/BUS/effect/NAME`.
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
    pub(crate) node: Option<Description>,
}

/// One that has been serialised is still the same effect.
impl PartialEq for Effect {
    fn eq(&self, other: &Self) -> bool {
        (&self.kind, &self.name, &self.folder, &self.config) == (&other.kind, &other.name, &other.folder, &other.config)
            && self.node.as_ref().zip(other.node.as_ref()).is_none_or(|(own, other)| own.same_structure(other))
    }
}

fn is_empty(path: &Path) -> bool {
    path.as_os_str().is_empty()
}

impl Effect {
    /// Any node as an effect. It serialises as its kind and keys, which an engine that reads those must know.
    pub fn new(node: impl Node) -> Result<Self, GraphError> {
        let kind = Name::from(node.kind());
        let node = Description::new(&kind, node)?;
        Ok(Self { config: node.config(), kind, name: None, folder: PathBuf::new(), node: Some(node) })
    }

    tonegraph_graph::setters! {
        /// Its name, if not its kind's.
        name: &str => Name::from,
    }

    fn is_built_in(&self) -> bool {
        static KINDS: LazyLock<Registry> = LazyLock::new(tonegraph_nodes::registry);
        KINDS.kinds().any(|kind| *kind == *self.kind)
    }

    /// A tap has one reader, and leaves the sound as it is.
    pub(crate) fn can_run_twice(&self) -> bool {
        *self.kind != *"tap"
    }

    /// It goes by the kind alone, so that a mixer that has been serialised gives the same graph.
    pub(crate) fn may_have_latency(&self) -> bool {
        *self.kind == *"limiter" || !self.is_built_in()
    }
}
