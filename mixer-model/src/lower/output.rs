//! The nodes between `out` and what is heard.

use tonegraph_graph::Graph;

use super::{Lowered, NodeKind};
use crate::Chain;
use crate::gains::Gains;

impl Lowered {
    /// Only the chosen chain is in the graph, so the other costs nothing. The edit that swaps them crossfades.
    pub(super) fn add_output(&mut self, Gains { mixer, preferences, .. }: &Gains<'_>, has_limiter: bool) {
        let allows_hdr = mixer.profile().is_none_or(|profile| profile.hdr);
        let (prefix, effects) = match preferences.chain.unwrap_or(mixer.config.chain) {
            Chain::Hdr if allows_hdr => ("out/hdr", &mixer.config.hdr),
            _ => ("out/ldr", &mixer.config.ldr),
        };
        let mut last = self.add_effects(Graph::OUT.into(), prefix, effects, 0);
        let mono = preferences.mono.then_some(("out/mono", NodeKind::MonoMix));
        for (name, recipe) in
            mono.into_iter().chain(has_limiter.then_some(("out/limiter", NodeKind::BuiltIn("limiter"))))
        {
            self.add(name.into(), recipe, &[]);
            self.connect(std::mem::replace(&mut last, name.into()), name);
        }
        self.output = last;
    }
}
