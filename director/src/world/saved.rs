//! An emitter as a saved game holds it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use tonegraph_mixer_model::Name;

use super::emitter::Extras;
use super::state::check_occlusion;
use super::{Emitter, Pose, World};
use crate::error::SoundError;
use crate::ids::EmitterKey;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct SavedEmitter {
    /// What saved plays call it.
    pub number: u64,
    pub names: Vec<Name>,
    emitter: Emitter,
    parameters: BTreeMap<Name, f32>,
}

impl World {
    pub(crate) fn save_emitter(&self, key: EmitterKey) -> SavedEmitter {
        let state = &self.emitters.all[key];
        let Extras { tags, parameters, max_voices, stealing, size, occlusion } =
            state.extras.as_deref().cloned().unwrap_or_default();
        let pose = Pose {
            at: state.is_placed.then(|| state.motion.position.to_array()),
            size: (size != glam::Vec3::ZERO).then(|| size.into()),
            ..Pose::new().facing(state.motion.facing.to_array()).teleport()
        };
        let emitter =
            Emitter { pose, privacy: state.privacy, cull: Some(state.culls), tags, max_voices, stealing, occlusion };
        SavedEmitter { number: state.number, names: Vec::new(), emitter, parameters }
    }

    /// Makes an emitter as one was saved: `namesake` if there is that, or else a new one.
    pub(crate) fn restore_emitter(
        &mut self,
        saved: &SavedEmitter,
        namesake: Option<EmitterKey>,
    ) -> Result<EmitterKey, SoundError> {
        let Emitter { pose, privacy, cull, tags, max_voices, stealing, occlusion } = saved.emitter.clone();
        pose.check()?;
        check_occlusion(occlusion)?;
        let key = match namesake {
            Some(key) => key,
            None => self.add_emitter(Emitter::new())?.key,
        };
        self.shift(key, &pose.size(pose.size.unwrap_or_default()));
        self.set_privacy(self.emitters.id(key), privacy)?;
        let mut parameters = saved.parameters.clone();
        parameters.retain(|_, value| value.is_finite());
        let extras =
            Extras { tags, parameters, max_voices, stealing, size: pose.size.unwrap_or_default().into(), occlusion };
        let state = &mut self.emitters.all[key];
        state.culls = cull.unwrap_or(true);
        state.extras = (extras != Extras::default()).then(|| extras.into());
        Ok(key)
    }
}
