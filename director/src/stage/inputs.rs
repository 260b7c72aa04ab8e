//! The node and the bus that a play is on.

use std::collections::HashMap;
use std::sync::Arc;

use tonegraph_graph::NodeId;
use tonegraph_mixer_model::{Lowered, Mixer, Name};

use super::{Instance, Stage};

/// By the input of a bus that is being removed, the input that takes over its voices.
pub(crate) type Heirs = HashMap<Arc<String>, Arc<String>>;

impl Stage {
    pub(super) fn input_of(&self, instance: &Instance) -> Option<NodeId> {
        self.controller.graph().id(instance.input.as_ref()?.as_str()).ok()
    }

    /// `None` for a play into an input of the program's own.
    pub(super) fn bus_of(&self, instance: &Instance) -> Option<Name> {
        let bus = instance.input.as_ref()?.strip_prefix("bus/")?.strip_suffix("/in")?;
        self.desk.mixer.has_bus(bus).then(|| bus.into())
    }

    /// Call it while the desk still has the earlier mixer.
    pub(crate) fn heirs_in(&self, next: &Mixer) -> Heirs {
        let earlier = &self.desk.mixer;
        let heir_of = |bus: &Name| earlier.lineage(bus).find(|above| next.has_bus(above.name()));
        let input = |bus: &Name| Arc::from(Lowered::input_of(bus));
        let removed = earlier.buses().map(|bus| bus.name()).filter(|bus| !next.has_bus(bus));
        removed.filter_map(|bus| Some((input(bus), input(heir_of(bus)?.name())))).collect()
    }

    pub(crate) fn follow_heirs(&mut self, heirs: &Heirs) {
        if heirs.is_empty() {
            return;
        }
        for input in self.instances.values_mut().filter_map(|instance| instance.input.as_mut()) {
            if let Some(heir) = heirs.get(input) {
                *input = heir.clone();
            }
        }
    }
}
