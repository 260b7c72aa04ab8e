//! What each node costs, for an inspector. The clock that times it changes no sample.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::Controller;

/// A figure that is older than this belongs to a node that has gone idle.
const FRESH_S: f64 = 0.15;

/// One block of one node, sampled about 25 times a second.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    /// The time that it took.
    pub nanoseconds: u32,
    /// The peak of what it put out.
    pub peak: f32,
}

impl Controller {
    /// Sets whether the renderer times its nodes. It then reads the system's clock.
    pub fn set_profiling(&mut self, on: bool) {
        self.gauges.is_profiling.store(on, Ordering::Relaxed);
    }

    /// The voices' cost together, and each node's by name.
    pub fn costs(&mut self) -> (Cost, Vec<(Arc<str>, Cost)>) {
        self.receive();
        let oldest = self.now().saturating_sub((FRESH_S * f64::from(self.settings.sample_rate)) as u64);
        self.costs.retain(|_, (frame, _)| *frame >= oldest);
        let cost = |key| self.costs.get(&key).map(|&(_, cost)| cost);
        let nodes = self.compiler.topology.instances.iter().filter(|instance| instance.expiry.is_none());
        let nodes = nodes.filter_map(|instance| Some((instance.placed.path.clone(), cost(Some(instance.key))?)));
        (cost(None).unwrap_or_default(), nodes.collect())
    }
}
