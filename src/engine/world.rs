//! The engine's calls for the 3D world.

use super::{Core, Engine, Locked};
use crate::sounds::EmitterId;
use crate::world::{Listener, Pose, RayCaster, WorldConfig};
use crate::{Error, VoiceId};

impl Locked<'_> {
    pub fn configure_world(&mut self, config: WorldConfig) -> Result<(), Error> {
        self.director.configure_world(config)?;
        self.fit_features()
    }

    /// Gives each `spatial` node its place, after an edit or once an emitter has been named.
    pub fn place_nodes(&mut self) {
        let Core { director, names, .. } = &mut **self;
        director.place_nodes(&|name| names.emitters.get(name).copied());
    }
}

impl Engine {
    /// Moves the main listener, given a position or a [`Pose`], or changes or adds any [`Listener`].
    pub fn set_listener(&mut self, listener: impl Into<Listener>) -> Result<(), Error> {
        Ok(self.lock().director.world().set_listener(&listener.into())?)
    }

    /// Removes a listener, unless it is the last.
    pub fn remove_listener(&mut self, name: &str) -> Result<(), Error> {
        Ok(self.lock().director.world().remove_listener(name)?)
    }

    /// Moves an emitter, and all that plays on it.
    pub fn move_emitter(&mut self, emitter: EmitterId, pose: impl Into<Pose>) -> Result<(), Error> {
        Ok(self.lock().director.world().move_emitter(emitter, &pose.into())?)
    }

    /// Moves a positional play, with its emitter if it has one.
    pub fn move_voice(&mut self, voice: VoiceId, pose: impl Into<Pose>) -> Result<(), Error> {
        Ok(self.lock().director.move_voice(voice, &pose.into())?)
    }

    /// Moves a [`Spatial`](crate::nodes::Spatial) node, with its emitter if it has one.
    pub fn move_node(&mut self, node: &str, pose: impl Into<Pose>) -> Result<(), Error> {
        Ok(self.lock().director.move_node(node, &pose.into())?)
    }

    /// Puts an emitter on a privacy channel, where only listeners on that channel hear it. 0 is public.
    pub fn set_privacy(&mut self, emitter: EmitterId, channel: u32) -> Result<(), Error> {
        Ok(self.lock().director.world().set_privacy(emitter, channel)?)
    }

    /// Sets how far the portals and walls of one name are open, from 0 to 1, until the level is left.
    pub fn set_openness(&mut self, name: &str, openness: f32) -> Result<(), Error> {
        Ok(self.lock().director.world().set_openness(name, openness)?)
    }

    /// Casts one update's rays for occlusion, on this thread. Call it once a frame.
    pub fn cast_rays(&mut self, caster: &mut impl RayCaster) {
        let mut rays = self.lock().director.world().plan_rays();
        rays.carry_out(caster);
        self.lock().director.take_rays(&rays);
    }

    /// A copy of the world's global controls.
    pub fn world_config(&self) -> WorldConfig {
        self.lock().director.world().config().clone()
    }

    /// Changes the world's global controls.
    pub fn configure_world(&mut self, change: impl FnOnce(&mut WorldConfig)) -> Result<(), Error> {
        let mut config = self.world_config();
        change(&mut config);
        self.lock().configure_world(config)
    }
}
