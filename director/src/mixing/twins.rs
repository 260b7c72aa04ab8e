//! Keeps the mixer's twins the same as the effects and sends that they copy.

use std::collections::BTreeSet;

use smallvec::SmallVec;
use tonegraph_graph::{Endpoint, Graph, NodeId};
use tonegraph_mixer_model::Lowered;
use tonegraph_scheduler::{ControlError, Controller, ParamHandle, Tween};

fn twins_of(node: &str, graph: &Graph) -> SmallVec<[NodeId; 3]> {
    match node.split('/').nth(2) {
        Some("effect" | "send") => Lowered::twins_of(node).filter_map(|twin| graph.id(&twin).ok()).collect(),
        _ => SmallVec::new(),
    }
}

fn is_twin(node: &str) -> bool {
    node.split('/').nth(2).is_some_and(|part| Lowered::TWIN_PARTS.contains(&part))
}

/// Tweens a node's parameter, and its twins'.
pub fn set_with_twin<'a>(
    controller: &mut Controller,
    node: impl Into<Endpoint<'a>>,
    key: &str,
    value: f32,
    tween: Tween,
) -> Result<(), ControlError> {
    let ParamHandle { node, name: key } = controller.param(node, key)?;
    let graph = controller.graph();
    let twins = graph.get(node).map(|(name, _)| twins_of(name, graph)).unwrap_or_default();
    controller.set(node, key, value, tween)?;
    for twin in twins {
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
    let own_part = if is_twin(node) { part.split_once('/')?.1 } else { part };
    let inner = own_part.strip_prefix("effect/")?;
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
        if is_twin(receiver) {
            present.insert((from, to));
        } else {
            let is_there = |twin: &String| graph.contains(twin.split(':').next().unwrap_or_default());
            wanted.extend(Lowered::twins_of(&to).filter(is_there).map(|twin| (from.clone(), twin)));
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
        for twin in twins_of(name, graph) {
            settings.extend(node.params().iter().zip(node.values()).map(|(param, &value)| (twin, param.name(), value)));
        }
    }
    for (twin, key, value) in settings {
        // As above.
        let _ = graph.set(twin, key, value);
    }
}
