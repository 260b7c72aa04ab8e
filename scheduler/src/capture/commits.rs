//! Describes each commit for a recording, as a change from the one before.

use std::collections::BTreeMap;
use std::sync::Arc;

use tonegraph_graph::{Clip, Description, Graph, NodeParam};

use super::format::{self, Landing};
use crate::voice_graph::VoicePlan;

/// A commit as it is stored, with the clips that its new nodes name.
pub(crate) struct CommitRecord {
    pub(super) commit: format::Commit,
    pub(super) clips: Vec<Clip>,
}

#[derive(Default)]
pub(crate) struct CommitRecorder {
    last_graph: Option<Arc<Graph>>,
    /// What the compiler has learnt since the last commit.
    landings: Vec<Landing>,
}

fn edges_of(graph: &Graph) -> Vec<format::Edge> {
    graph.edges().map(|edge| graph.edge_names(edge)).map(|(from, to)| format::Edge { from, to }).collect()
}

/// Describes the whole of a voice's graph, and appends the clips that its nodes name.
pub(super) fn define_graph(number: u32, plan: &VoicePlan, clips: &mut Vec<Clip>) -> format::GraphDefinition {
    let graph = &plan.graph;
    let target = |param: NodeParam| Some(format!("{}:{}", graph.get(param.node)?.0, graph.key_of(param)));
    format::GraphDefinition {
        number,
        name: plan.name.to_string(),
        is_source: plan.input.is_none(),
        nodes: graph.nodes().map(|(_, name, node)| CommitRecorder::default().describe(name, node, clips)).collect(),
        edges: edges_of(graph),
        keys: graph.exposed("").filter_map(|(key, param)| Some((key.into(), target(param)?))).collect(),
    }
}

impl CommitRecorder {
    pub fn note_landing(&mut self, landing: Landing) {
        self.landings.push(landing);
    }

    /// Takes all that the compiler was given.
    pub fn record(
        &mut self,
        graph: &Arc<Graph>,
        ring_outs: &BTreeMap<Arc<str>, u32>,
        earliest_block: u64,
    ) -> CommitRecord {
        let mut clips = Vec::new();
        let nodes = graph.nodes().map(|(_, name, node)| self.describe(name, node, &mut clips)).collect();

        let ring_outs = ring_outs.iter().map(|(node, &blocks)| format::RingOut { node: node.to_string(), blocks });
        let commit = format::Commit {
            nodes,
            edges: edges_of(graph),
            output: graph.get(graph.output()).map(|(name, _)| name.to_string()).unwrap_or_default(),
            ring_outs: ring_outs.collect(),
            earliest_block,
            landings: std::mem::take(&mut self.landings),
        };
        self.last_graph = Some(graph.clone());
        CommitRecord { commit, clips }
    }

    fn describe(&self, name: &str, node: &Description, clips: &mut Vec<Clip>) -> format::Node {
        let earlier = self.last_graph.as_ref().and_then(|graph| Some(graph.get(graph.id(name).ok()?)?.1));
        let kept = earlier.filter(|earlier| earlier.same_structure(node));
        let definition = kept.is_none().then(|| {
            let own_clips = node.loaded_clips();
            let clip_names = own_clips.iter().map(|clip| clip.name().to_string()).collect();
            clips.extend(own_clips);
            format::Definition {
                kind: node.kind().into(),
                keys: serde_json::to_string(&node.config()).unwrap_or_default(),
                clip_names,
                is_successor: earlier.is_some_and(|earlier| earlier.same_keys(node)),
            }
        });
        let params = node.params().iter().zip(node.values()).enumerate();
        let changed = params.filter(|&(index, (_, &value))| kept.is_none_or(|kept| kept.values()[index] != value));
        let params = changed.map(|(_, (param, &value))| (param.name().into(), value)).collect();
        format::Node { name: name.into(), definition, params }
    }
}
