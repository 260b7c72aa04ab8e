//! Wires each `spatial` node's feeds to the reverb and to the paths, as a placed voice's are.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use tonegraph_graph::{Edge, Graph, NodeId, Role};
use tonegraph_mixer_model::Lowered;

/// An output of a `spatial` node, and the input that each bus has for it.
struct Feed {
    port: usize,
    name: &'static str,
    input_of: fn(&str) -> String,
}

const FEEDS: [Feed; 2] = [
    Feed { port: 1, name: "reverb", input_of: Lowered::reverb_input_of },
    Feed { port: 2, name: "paths", input_of: Lowered::paths_input_of },
];

/// Has each feed go to the first bus that its node leads to, as part of an edit. One that the program has wired is left alone.
pub fn wire_reverb_feeds(graph: &mut Graph) {
    let placed = graph.nodes().filter(|(_, _, node)| node.role() == Role::Placed);
    let placed: Vec<_> = placed.map(|(id, name, _)| (id, name.clone())).collect();
    if placed.is_empty() {
        return;
    }
    let mut outgoing: BTreeMap<NodeId, Vec<Edge>> = BTreeMap::new();
    for edge in graph.edges() {
        outgoing.entry(edge.from).or_default().push(edge);
    }
    for (node, name, Feed { port, name: output, input_of }) in
        placed.iter().flat_map(|(node, name)| FEEDS.map(|feed| (*node, name, feed)))
    {
        let feed = format!("{name}:{output}");
        let feeds = outgoing.get(&node).into_iter().flatten().filter(|edge| edge.from_port == port);
        let present: Vec<String> = feeds.map(|&edge| graph.edge_names(edge).1).collect();
        if !present.iter().all(|input| Lowered::bus_of(input).is_some_and(|bus| *input == input_of(bus))) {
            continue;
        }
        let wanted = first_bus(node, &outgoing, graph).map(input_of);
        for input in present.iter().filter(|&input| Some(input) != wanted.as_ref()) {
            let _ = graph.disconnect(&feed, input);
        }
        if let Some(input) = wanted {
            // It may be wired already, and a world without reverb has no such input.
            let _ = graph.connect(&feed, &input);
        }
    }
}

fn first_bus<'a>(from: NodeId, outgoing: &BTreeMap<NodeId, Vec<Edge>>, graph: &'a Graph) -> Option<&'a str> {
    let mut seen = BTreeSet::from([from]);
    let mut next = VecDeque::from([from]);
    while let Some(node) = next.pop_front() {
        for edge in outgoing.get(&node).into_iter().flatten().filter(|edge| (edge.from_port, edge.to_port) == (0, 0)) {
            let name = graph.get(edge.to)?.0;
            if let Some(bus) = Lowered::bus_of(name) {
                // One that is a bus's effect would hear its own reverb if that bus is `master`.
                return (**name == Lowered::input_of(bus)).then_some(bus);
            }
            next.extend(seen.insert(edge.to).then_some(edge.to));
        }
    }
    None
}
