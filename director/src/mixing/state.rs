//! A mixer with its nodes, and the edit that leads from one such to the next. None of it needs the engine's lock.

use tonegraph_graph::{Graph, GraphError};
use tonegraph_mixer_model::{BuildNode, Lowered, Mixer, MixerFeatures, Preferences, Snapshot};
use tonegraph_scheduler::Edit;

use crate::error::SoundError;

/// For how long a removed bus goes on sounding, while its voices move away and its tails die.
const REMOVED_BUS_RINGS_S: f32 = 2.0;

/// All that decides the mixer's nodes and their values.
#[derive(Clone)]
pub struct MixerState {
    /// The buses and rules.
    pub mixer: Mixer,
    /// The player's choices.
    pub preferences: Preferences,
    /// What the engine adds.
    pub features: MixerFeatures,
    /// What those come to.
    pub lowered: Lowered,
}

impl MixerState {
    /// Lowers a valid mixer.
    pub fn new(mixer: Mixer, preferences: Preferences, features: MixerFeatures) -> Self {
        let lowered = Lowered::new(&mixer, &preferences, &features);
        Self { mixer, preferences, features, lowered }
    }

    /// Brings a graph that holds `earlier`'s nodes to this one's.
    pub fn reshape<E: From<GraphError>>(
        &self,
        earlier: &Self,
        graph: &mut Edit,
        build: BuildNode<'_, E>,
    ) -> Result<(), E> {
        self.lowered.retract(&earlier.lowered, graph)?;
        for node in self.lowered.dropped_from(&earlier.lowered) {
            match Lowered::bus_of(node) {
                Some(bus) if !self.mixer.has_bus(bus) => graph.ring_out(node, REMOVED_BUS_RINGS_S)?,
                _ => graph.remove(node)?,
            }
        }
        for (removed, heir) in self.heirs(earlier) {
            graph.hand_over(&removed, &heir);
        }
        self.lowered.complete(&earlier.lowered, graph, build)
    }

    /// The input of each bus that has gone since `earlier`, with the input that takes over its voices.
    pub(crate) fn heirs(&self, earlier: &Self) -> Vec<(String, String)> {
        let removed = earlier.mixer.buses().filter(|bus| !self.mixer.has_bus(bus.name()));
        let with_heir = |bus: &tonegraph_mixer_model::Bus| {
            let heir = earlier.mixer.lineage(bus.name()).find(|above| self.mixer.has_bus(above.name()))?;
            Some((Lowered::input_of(bus.name()), Lowered::input_of(heir.name())))
        };
        removed.filter_map(with_heir).collect()
    }

    /// Refuses a snapshot that `earlier` lacks, if it sets a parameter that the graph lacks.
    pub fn check_new_snapshots(&self, earlier: &Self, graph: &Graph) -> Result<(), SoundError> {
        let mut new = self.mixer.snapshots().filter(|snapshot| !earlier.mixer.has_snapshot(snapshot));
        new.try_for_each(|snapshot| check_snapshot(snapshot, graph))
    }
}

fn check_snapshot(snapshot: &Snapshot, graph: &Graph) -> Result<(), SoundError> {
    let check = |(node, key, value): (&str, &str, f32)| {
        let param = graph.find_param(node, key)?;
        let (name, description) = graph.get(param.node).ok_or(GraphError::StaleHandle)?;
        description.check_param(name, graph.key_of(param), value).map(drop)
    };
    snapshot.parameters().try_for_each(check).map_err(|error| snapshot.refuse(error.to_string()).into())
}
