//! What gives a sub-graph the `mix` that every other effect has.

use serde::{Deserialize, Serialize};
use tonegraph_graph::{
    Config, Graph, GraphError, Io, MIX, Node, NodeError, Param, Port, Ports, Processor, Setup, Sum, Tail,
};

use super::Gain;

/// Splits one value into the scales of two gains. The control output `wet` is `mix`, and `dry` is `1 − mix`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Crossfade {
    mix: f32,
}

impl Default for Crossfade {
    fn default() -> Self {
        Self::new(1.0)
    }
}

impl Crossfade {
    /// `mix` is from 0 to 1.
    pub fn new(mix: f32) -> Self {
        Self { mix }
    }
}

impl Node for Crossfade {
    fn kind(&self) -> &str {
        "crossfade"
    }

    fn ports(&self) -> Ports {
        Ports::new().output(Port::control("wet", 1.0)).output(Port::control("dry", 0.0))
    }

    fn params(&self) -> Vec<Param> {
        vec![Param::new(MIX, self.mix, 0.0..=1.0)]
    }

    fn prepare(&self, _: &Setup) -> Result<Box<dyn Processor>, NodeError> {
        Ok(Box::new(self.clone()))
    }
}

impl Processor for Crossfade {
    fn process(&mut self, io: &mut Io<'_>) {
        let mix = io.param(0).end;
        io.set_control(0, mix);
        io.set_control(1, 1.0 - mix);
    }

    fn tail(&self) -> Tail {
        Tail::Endless
    }
}

/// Adds a copy of a sub-graph with values for its exposed keys. Given a `mix`, it gets the nodes that blend it with its input.
#[doc(hidden)]
pub fn add_copy(graph: &mut Graph, name: &str, inner: &Graph, keys: &Config) -> Result<(), GraphError> {
    let needs_mix = keys.keys().any(|key| key == MIX) && inner.exposed("").all(|(key, _)| key != MIX);
    if needs_mix && inner.contains("in") {
        graph.add_subgraph(name, &with_mix(inner)?)?;
    } else {
        graph.add_subgraph(name, inner)?;
    }
    for key in keys.keys() {
        if !graph.exposed(name).any(|(known, _)| known.eq_ignore_ascii_case(key)) {
            let hint = tonegraph_graph::suggest::hint(key, graph.exposed(name).map(|(known, _)| known));
            let cause = format!("its sub-graph exposes no `{key}`{hint}");
            return Err(GraphError::InvalidKey { node: name.into(), key: key.into(), cause });
        }
        graph.set(name, key, keys.parameter(name, key)?)?;
    }
    Ok(())
}

fn with_mix(inner: &Graph) -> Result<Graph, GraphError> {
    let mut graph = inner.clone();
    graph.add("mix/fade", Crossfade::default())?;
    graph.add("mix/wet", Gain::new(0.0))?;
    graph.add("mix/dry", Gain::new(0.0))?;
    graph.add("mix/sum", Sum::new().align(true))?;
    for (from, _) in inner.edges().map(|edge| inner.edge_names(edge)).filter(|(_, to)| to == Graph::OUT) {
        graph.disconnect(&from, Graph::OUT)?;
        graph.connect(&from, "mix/wet")?;
    }
    graph.chain(["in", "mix/dry", "mix/sum", Graph::OUT])?;
    graph.connect("mix/wet", "mix/sum")?;
    graph.connect("mix/fade:wet", "mix/wet:scale")?;
    graph.connect("mix/fade:dry", "mix/dry:scale")?;
    graph.expose(MIX, "mix/fade:mix")?;
    Ok(graph)
}
