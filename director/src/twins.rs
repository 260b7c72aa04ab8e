//! Keeps the parameters of the mixer's twins the same as those of the effects and sends that they copy.

use tonegraph_graph::{Endpoint, Graph, NodeId};
use tonegraph_mixer_model::Lowered;
use tonegraph_scheduler::{ControlError, Controller, Tween};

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
    let graph = controller.graph();
    let node = graph.id(node)?;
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
    let mut settings = Vec::new();
    for (_, name, node) in graph.nodes() {
        let Some(twin) = twin_of(name, graph) else { continue };
        let config = node.config();
        settings
            .extend(node.params().iter().filter_map(|param| Some((twin, param.name(), config.number(param.name())?))));
    }
    for (twin, key, value) in settings {
        // As above.
        let _ = graph.set(twin, key, value);
    }
}
