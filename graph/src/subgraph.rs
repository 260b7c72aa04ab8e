//! Using one graph inside another.

use slotmap::SecondaryMap;

use crate::endpoint::NodeRef;
use crate::suggest::hint;
use crate::{Description, Edge, Endpoint, Graph, GraphError, NodeParam, Sum, fold_name};

impl Graph {
    /// A graph with `in` and `out`, to be filled and then used with [`add_subgraph`](Self::add_subgraph).
    pub fn subgraph() -> Self {
        let mut graph = Self::new();
        graph.add("in", Sum::new()).expect("`in` is a free name");
        graph
    }

    /// Gives each copy of this graph the parameter `key`, which stands for `target`, written as `node:parameter`.
    ///
    /// It is set and wired by the copy's name. In a voice, a play and a curve can set it too.
    pub fn expose(&mut self, key: &str, target: &str) -> Result<(), GraphError> {
        self.expose_in("", key, target)
    }

    pub(crate) fn expose_in(&mut self, scope: &str, key: &str, target: &str) -> Result<(), GraphError> {
        let invalid = |cause| GraphError::InvalidName { name: key.chars().take(200).collect(), cause };
        if key.is_empty() || !key.chars().all(|letter| letter.is_alphanumeric() || "_-.".contains(letter)) {
            return Err(invalid("an exposed key is made of letters, digits, `_`, `-` and `.`"));
        } else if ["name", "kind", "in", "out"].contains(&&*fold_name(key)) {
            return Err(invalid("a copy of a sub-graph has a use of its own for that key"));
        }
        let (node, param) = target.split_once(':').ok_or(invalid("what it exposes is written as `NODE:PARAMETER`"))?;
        let target = self.find_param(node, param)?;
        self.exposures.insert(fold_name(scope).into(), fold_name(key).into(), target);
        Ok(())
    }

    /// Copies `inner` into this graph, with `name/` before each of its nodes' names.
    ///
    /// In an edge, `name` then stands for `name/in` or `name/out`, and `name:key` for an exposed parameter or for the
    /// inner node `name/key`.
    pub fn add_subgraph(&mut self, name: &str, inner: &Self) -> Result<(), GraphError> {
        let mut names = inner.nodes().map(|(_, inner, _)| format!("{name}/{inner}")).chain([name.into()]);
        if let Some(taken) = names.find(|name| self.contains(name)) {
            return Err(GraphError::DuplicateName { node: fold_name(&taken).into() });
        }
        let mut copies = SecondaryMap::new();
        for (id, inner_name, description) in inner.nodes() {
            // Inside another graph, `out` is as wide as what feeds it, not as wide as the engine.
            let is_out = **inner_name == *Self::OUT;
            let description = if is_out { Description::new(name, Sum::new())? } else { description.clone() };
            copies.insert(id.slot, self.add_description(&format!("{name}/{inner_name}"), description)?);
        }
        for edge in inner.edges() {
            self.insert_edge(Edge { from: copies[edge.from.slot], to: copies[edge.to.slot], ..edge })?;
        }
        for (scope, key, target) in inner.exposures.iter() {
            let scope = if scope.is_empty() { name.into() } else { format!("{name}/{scope}") };
            let target = NodeParam { node: copies[target.node.slot], ..target };
            self.exposures.insert(fold_name(&scope).into(), key.into(), target);
        }
        Ok(())
    }

    /// The keys that a sub-graph exposes. With the empty name, the graph's own.
    #[doc(hidden)]
    pub fn exposed(&self, name: &str) -> impl Iterator<Item = (&str, NodeParam)> + Clone + use<'_> {
        self.exposures.of(&fold_name(name))
    }

    /// Finds a node's parameter, or one that a sub-graph exposes.
    #[doc(hidden)]
    pub fn find_param<'a>(&self, node: impl Into<Endpoint<'a>>, key: &str) -> Result<NodeParam, GraphError> {
        let endpoint = node.into();
        let unknown_node = match self.id(endpoint) {
            Ok(node) => {
                let index = self.description_of(node).find_param(self.name_of(node), key)?;
                return Ok(NodeParam { node, index });
            }
            Err(error) => error,
        };
        let NodeRef::Name(name) = endpoint.node else { return Err(unknown_node) };
        let exposed = self.exposed(name);
        if name.is_empty() || exposed.clone().next().is_none() {
            return Err(unknown_node);
        }
        self.find_exposed(name, key).ok_or_else(|| GraphError::UnknownParam {
            node: name.into(),
            param: key.into(),
            hint: hint(key, exposed.map(|(key, _)| key)),
        })
    }

    pub(crate) fn find_exposed(&self, name: &str, key: &str) -> Option<NodeParam> {
        let key = fold_name(key);
        self.exposed(name).find(|(known, _)| *known == key).map(|(_, target)| target)
    }

    /// A parameter's key on its own node.
    #[doc(hidden)]
    pub fn key_of(&self, param: NodeParam) -> &'static str {
        self.description_of(param.node).params()[param.index].name()
    }
}
