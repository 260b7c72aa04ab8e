//! The nodes between `out` and what is heard.

use std::sync::LazyLock;

use tonegraph_graph::Graph;
use tonegraph_nodes::HdrWindow;

use super::{Lowered, NodeKind};
use crate::gains::Gains;
use crate::{Chain, Effect};

const LOUDEST_VOICE: &str = "out/loudest";

impl Lowered {
    /// Only the chosen chain is in the graph, so the other costs nothing. The edit that swaps them crossfades.
    pub(super) fn add_output(&mut self, Gains { mixer, preferences, .. }: &Gains<'_>, has_limiter: bool) {
        let allows_hdr = mixer.profile().is_none_or(|profile| profile.hdr);
        static WINDOW: LazyLock<Vec<Effect>> =
            LazyLock::new(|| Effect::new(HdrWindow::new()).into_iter().map(|effect| effect.name("window")).collect());
        let (prefix, effects) = match (preferences.chain.unwrap_or(mixer.config.chain), &mixer.config.hdr) {
            (Chain::Hdr, Some(own)) if allows_hdr => ("out/hdr", &own[..]),
            (Chain::Hdr, None) if allows_hdr => ("out/hdr", if has_limiter { &WINDOW[..] } else { &[] }),
            _ => ("out/ldr", &mixer.config.ldr[..]),
        };
        let mut last = String::from(Graph::OUT);
        for effect in effects {
            last = self.add_effects(last, prefix, std::slice::from_ref(effect), 0);
            if *effect.kind == *HdrWindow::KIND {
                self.add(LOUDEST_VOICE.into(), NodeKind::BuiltIn("loudest_voice"), &[]);
                self.connect(LOUDEST_VOICE, format!("{last}:key"));
                self.window = Some(last.clone());
            }
        }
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
