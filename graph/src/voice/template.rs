//! A chain of voice stages.

use std::fmt;
use std::sync::Arc;

use super::effect::Replicated;
use super::{VoiceEffect, VoiceStage};

/// What each voice runs through: a source, any effects, and the stages that mix it into the graph.
#[derive(Clone)]
pub struct VoiceTemplate {
    stages: Vec<Arc<dyn VoiceStage>>,
    effects_end: usize,
}

impl VoiceTemplate {
    /// A template with only its source.
    #[doc(hidden)]
    pub fn new(source: impl VoiceStage) -> Self {
        Self { stages: vec![Arc::new(source)], effects_end: 1 }
    }

    /// Adds a stage at the very end.
    #[doc(hidden)]
    pub fn then(mut self, stage: impl VoiceStage) -> Self {
        self.stages.push(Arc::new(stage));
        self
    }

    /// Inserts an effect after the source and earlier effects, ahead of the voice's gain and pan.
    pub fn with_effect(self, effect: impl VoiceEffect) -> Self {
        self.with_stage(Replicated(effect))
    }

    /// [`with_effect`](Self::with_effect) for a stage that handles whole packets.
    #[doc(hidden)]
    pub fn with_stage(mut self, stage: impl VoiceStage) -> Self {
        self.stages.insert(self.effects_end, Arc::new(stage));
        self.effects_end += 1;
        self
    }

    /// The stage that reads clips.
    #[doc(hidden)]
    pub fn source(&self) -> &Arc<dyn VoiceStage> {
        &self.stages[0]
    }

    /// The stages, in order.
    #[doc(hidden)]
    pub fn stages(&self) -> impl Iterator<Item = &dyn VoiceStage> {
        self.stages.iter().map(|stage| &**stage)
    }
}

impl fmt::Debug for VoiceTemplate {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_list().entries(self.stages().map(VoiceStage::kind)).finish()
    }
}
