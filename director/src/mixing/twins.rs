//! Keeps the mixer's twins the same as the effects and sends that they copy.

use std::collections::BTreeSet;

use tonegraph_graph::{Endpoint, Graph, NodeId};
use tonegraph_mixer_model::Lowered;
use tonegraph_scheduler::{ControlError, Controller, ParamHandle, Tween};

fn twin_of(node: &str, graph: &Graph) -> Option<NodeId> {
    let is_copied = matches!(node.split('/').nth(2), Some("effect" | "send"));
    graph.id(&*is_copied.then(|| Lowered::twin_of(node))??).ok()
}

/// Tweens a node's parameter, and its twin's.
pub fn set_with_twin<'a>(
    controller: &mut Controller,
    node: impl Into<Endpoint<'a>>,
    key: &str,
    value: f32,
    tween: Tween,
) -> Result<(), ControlError> {
    let ParamHandle { node, name: key } = controller.param(node, key)?;
    let graph = controller.graph();
    let twin = graph.get(node).and_then(|(name, _)| twin_of(name, graph));
    controller.set(node, key, value, tween)?;
    if let Some(twin) = twin {
        // The program may have put another kind of node in the first one's place.
        let _ = controller.set(twin, key, value, tween);
    }
    Ok(())
}

/// Brings every twin up to date, as part of an edit.
pub fn match_twins(graph: &mut Graph) {
    match_parameters(graph);
    match_side_edges(graph);
}

/// The effect that a node is or lies in, as `bus/BUS/effect/NAME` or as that one's twin.
fn effect_of(node: &str) -> Option<&str> {
    let (_, part) = node.strip_prefix("bus/")?.split_once('/')?;
    let inner = part.strip_prefix("key/").unwrap_or(part).strip_prefix("effect/")?;
    let name_start = node.len() - inner.len();
    let name_length = inner.find('/').unwrap_or(inner.len());
    Some(&node[..name_start + name_length])
}

/// Gives each effect's twin the same sidechains and modulation.
fn match_side_edges(graph: &mut Graph) {
    let mut wanted = BTreeSet::new();
    let mut present = BTreeSet::new();
    for edge in graph.edges().filter(|edge| edge.to_port > 0) {
        let Some(((sender, _), (receiver, _))) = graph.get(edge.from).zip(graph.get(edge.to)) else { continue };
        // A sub-graph's twin has its own inner edges.
        if effect_of(receiver).is_none_or(|effect| effect_of(sender) == Some(effect)) {
            continue;
        }
        let (from, to) = graph.edge_names(edge);
        if receiver.split('/').nth(2) == Some("key") {
            present.insert((from, to));
        } else if twin_of(receiver, graph).is_some() {
            wanted.extend(Lowered::twin_of(&to).map(|twin| (from, twin)));
        }
    }
    // The program may have put another kind of node in an effect's place, whose ports its twin lacks.
    for (from, to) in present.difference(&wanted) {
        let _ = graph.disconnect(from, to);
    }
    for (from, to) in wanted.difference(&present) {
        let _ = graph.connect(from, to);
    }
}

fn match_parameters(graph: &mut Graph) {
    let mut settings = Vec::new();
    for (_, name, node) in graph.nodes() {
        let Some(twin) = twin_of(name, graph) else { continue };
        settings.extend(node.params().iter().zip(node.values()).map(|(param, &value)| (twin, param.name(), value)));
    }
    for (twin, key, value) in settings {
        // As above.
        let _ = graph.set(twin, key, value);
    }
}
