//! What silences each bus, so that a play that has ended can still be explained.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use tonegraph_graph::Decibels;
use tonegraph_mixer_model::Lowered;

use super::MixerState;

/// Each is worked out once for each state of the mixer, since every play asks.
#[derive(Default)]
pub(super) struct Silencers(FxHashMap<String, Option<Arc<str>>>);

impl Silencers {
    pub fn of(&mut self, input: &str, state: &MixerState) -> Option<Arc<str>> {
        if let Some(known) = self.0.get(input) {
            return known.clone();
        }
        let cause = silencer(input, state);
        self.0.insert(input.into(), cause.clone());
        cause
    }

    pub fn forget(&mut self) {
        self.0.clear();
    }
}

pub(super) fn silencer(input: &str, state: &MixerState) -> Option<Arc<str>> {
    state.mixer.lineage(Lowered::bus_of(input)?).find_map(|bus| {
        let layers = state.mixer.layers(bus.name(), &state.preferences, 0.0).ok()?;
        let layer = layers.into_iter().rev().take_while(|layer| layer.gain_db == Decibels::SILENCE).last()?;
        let sources: Vec<_> = layer.entries.into_iter().map(|entry| entry.source).collect();
        Some(format!("bus `{}`, {} layer: {}", bus.name(), layer.layer.name(), sources.join(", ")).into())
    })
}
