//! A chain of voice stages.

use std::fmt;
use std::sync::Arc;

use super::effect::Replicated;
use super::{Packet, VoiceEffect};
use crate::{NodeError, Param, Setup};

/// The control-side description of one step of a [`VoiceTemplate`].
pub trait VoiceStage: Send + Sync + 'static {
    /// Its name in dumps and events.
    fn kind(&self) -> &str;

    /// Its fixed settings, as `key=value` pairs for the dump.
    fn settings(&self) -> String {
        String::new()
    }

    /// The numbers that each voice can set and tween, with their defaults.
    fn params(&self) -> Vec<Param> {
        Vec::new()
    }

    /// For how many frames a voice must go on after its clip has ended.
    fn tail_frames(&self, _sample_rate: u32) -> u32 {
        0
    }

    /// For the dump: how the names end of the voice inputs that it feeds, if those are not where voices are played.
    fn side_input(&self) -> Option<&str> {
        None
    }

    /// Whether it has nothing to do for a packet that has no placed lane.
    fn needs_placement(&self) -> bool {
        false
    }

    /// Whether its processor keeps nothing between blocks, so that any copy of it can take any packet.
    fn is_stateless(&self) -> bool {
        false
    }

    /// Builds the processor, with state for `lanes` lanes.
    fn prepare(&self, setup: &Setup, lanes: usize) -> Result<Box<dyn PacketProcessor>, NodeError>;
}

/// The render-side half of a [`VoiceStage`]. It must not allocate, lock or wait.
pub trait PacketProcessor: Send + 'static {
    /// A new voice is about to use this lane, counted across all packets.
    fn start(&mut self, _lane: usize) {}

    /// Renders one block of the packet's active lanes.
    fn process(&mut self, packet: &mut Packet<'_>);
}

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
