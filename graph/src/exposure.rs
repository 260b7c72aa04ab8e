//! The parameters that sub-graphs offer as their own.

use std::collections::BTreeMap;

use crate::NodeId;

/// A parameter of one node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NodeParam {
    /// The node.
    pub node: NodeId,
    /// The parameter's place among the node's.
    pub index: usize,
}

/// By a sub-graph's name and its key. A graph's own keys are under the empty name.
#[derive(Clone, Debug, Default)]
pub(crate) struct Exposures(BTreeMap<String, BTreeMap<String, NodeParam>>);

impl Exposures {
    pub fn insert(&mut self, scope: String, key: String, target: NodeParam) {
        self.0.entry(scope).or_default().insert(key, target);
    }

    pub fn of(&self, scope: &str) -> impl Iterator<Item = (&str, NodeParam)> + Clone + use<'_> {
        self.0.get(scope).into_iter().flatten().map(|(key, &target)| (key.as_str(), target))
    }

    /// Each scope, key and target.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str, NodeParam)> {
        self.0.iter().flat_map(|(scope, keys)| keys.iter().map(move |(key, &target)| (&**scope, &**key, target)))
    }

    /// Forgets those of the sub-graphs round a node that has been removed, as far as they led to it.
    pub fn forget(&mut self, name: &str, node: NodeId) {
        let scopes = name.match_indices('/').map(|(end, _)| &name[..end]).chain([""]);
        for scope in scopes {
            let Some(keys) = self.0.get_mut(scope) else { continue };
            keys.retain(|_, target| target.node != node);
            if keys.is_empty() {
                self.0.remove(scope);
            }
        }
    }
}
