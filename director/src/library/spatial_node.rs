//! The node that the world places, as it does a voice.

use serde::{Deserialize, Serialize};
use tonegraph_graph::voice::PATH_CHANNELS;
use tonegraph_graph::{Layout, Node, NodeError, Port, Ports, Processor, Registry, Role, Setup, Width};
use tonegraph_mixer_model::Name;
use tonegraph_nodes::Spatialiser;

use super::playback::{fill_in, with_3d_keys};
use super::{Playback, SpatialKeys};

with_3d_keys! {
    /// Does to its input all that the world does to a placed voice: distance, cone, Doppler, walls, air and panning.
    ///
    /// Its main output has the engine's layout. Its outputs `reverb` and `paths` feed the rooms and the echoes, which an engine
    /// wires to the bus that the main output leads to.
    Spatial {
        at: Option<[f32; 3]>,
        facing: Option<[f32; 3]>,
        emitter: Option<Name>,
    }
}

impl Spatial {
    /// One at a position of its own.
    pub fn at(position: [f32; 3]) -> Self {
        Self { at: Some(position), ..Self::default() }
    }

    /// One that follows the emitter of this name. It is silent until there is one.
    pub fn on(emitter: &str) -> Self {
        Self { emitter: Some(emitter.into()), ..Self::default() }
    }

    tonegraph_graph::setters! {
        /// The way that its cone points, if it has a position of its own.
        facing: [f32; 3],
    }

    fn playback_keys(&self) -> Playback {
        let mut keys = Playback::default();
        fill_in!(@3d keys, self);
        keys
    }

    pub(crate) fn keys(&self) -> SpatialKeys {
        SpatialKeys::new(&self.playback_keys())
    }
}

impl Node for Spatial {
    fn kind(&self) -> &str {
        "spatial"
    }

    fn ports(&self) -> Ports {
        Ports::converter(Width::Input, Width::Engine)
            .output(Port::audio("reverb", Width::Fixed(Layout::Mono)))
            .output(Port::audio("paths", Width::Fixed(Layout::Discrete(PATH_CHANNELS as u8))))
    }

    fn prepare(&self, setup: &Setup) -> Result<Box<dyn Processor>, NodeError> {
        self.playback_keys().check_3d_keys().map_err(|(key, cause)| format!("`{key}`: {cause}"))?;
        if self.emitter.is_some() && self.at.or(self.facing).is_some() {
            return Err("it follows an `emitter`, so it can't have an `at` or a `facing` of its own".into());
        }
        Ok(Box::new(Spatialiser::new(setup)?))
    }

    fn may_hide_state(&self) -> bool {
        false
    }

    fn memory_bytes(&self, setup: &Setup) -> usize {
        Spatialiser::bytes(setup)
    }

    fn role(&self) -> Role {
        Role::Placed
    }
}

/// Every built-in kind of node.
pub fn registry() -> Registry {
    let mut registry = tonegraph_nodes::registry();
    registry.register::<Spatial>("spatial");
    registry
}
