//! The engine's calls for the 3D world.

use super::{Core, Engine, Locked};
use crate::sounds::EmitterId;
use crate::world::{Hit, Listener, Pose, RayBatch, RayCaster, SoundMap, WorldConfig};
use crate::{Error, VoiceId};

impl Locked<'_> {
    pub fn configure_world(&mut self, config: WorldConfig) -> Result<(), Error> {
        self.director.configure_world(config)?;
        self.fit_features()
    }

    /// The graph gains the rooms next door with a second listener.
    pub fn set_listener(&mut self, listener: &Listener) -> Result<(), Error> {
        let is_new = self.director.world().set_listener(listener)?;
        if is_new { self.fit_features() } else { Ok(()) }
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
        self.lock().set_listener(&listener.into())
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

    /// Moves a named [`Mesh`](crate::world::Mesh), until the level is left. To add one while playing, [`define`](Self::define) it.
    pub fn move_mesh(&mut self, name: &str, pose: impl Into<Pose>) -> Result<(), Error> {
        Ok(self.lock().director.world().move_mesh(name, &pose.into())?)
    }

    /// Takes out a named mesh, and frees its triangles unless something else holds them.
    pub fn remove_mesh(&mut self, name: &str) -> Result<(), Error> {
        let mut core = self.lock();
        let key = core.director.world().remove_mesh(name)?;
        core.scenes.note_redefined(key);
        Ok(())
    }

    /// Sets an emitter's occlusion, from 0 to 1, in place of what walls, meshes and rays give it. `None` leaves it to those again.
    pub fn set_occlusion(&mut self, emitter: EmitterId, occlusion: impl Into<Option<f32>>) -> Result<(), Error> {
        Ok(self.lock().director.world().set_occlusion(emitter, occlusion.into())?)
    }

    /// The same for a positional play, with its emitter if it has one.
    pub fn set_voice_occlusion(&mut self, voice: VoiceId, occlusion: impl Into<Option<f32>>) -> Result<(), Error> {
        Ok(self.lock().director.occlude_voice(voice, occlusion.into())?)
    }

    /// A floor plan of a positional play, as things stand now.
    pub fn map(&self, voice: VoiceId) -> Result<SoundMap, Error> {
        let survey = self.lock().director.explainer().survey(voice);
        survey
            .map(SoundMap::new)
            .ok_or_else(|| Error::Invalid("only a play that is under way and has a position can be mapped".into()))
    }

    /// Sets how far the portals, walls and meshes of one name are open, from 0 to 1, until the level is left.
    pub fn set_openness(&mut self, name: &str, openness: f32) -> Result<(), Error> {
        Ok(self.lock().director.world().set_openness(name, openness)?)
    }

    /// Casts one update's rays for occlusion, on this thread. Call it once a frame.
    pub fn cast_rays(&mut self, caster: &mut impl RayCaster) {
        let mut rays = self.lock().director.world().plan_rays();
        rays.carry_out(caster);
        self.lock().director.take_rays(&rays);
    }

    /// In place of [`cast_rays`](Self::cast_rays), for physics that casts rays in batches: one update's rays, to be
    /// [answered](Self::answer_rays) in this frame or a later one. Call it once a frame.
    pub fn take_rays(&mut self) -> RayBatch {
        self.lock().director.world().plan_rays()
    }

    /// Takes the first surface that each of a batch's [rays](RayBatch::rays) has met, in their order.
    pub fn answer_rays(&mut self, mut batch: RayBatch, hits: &[Option<Hit>]) -> Result<(), Error> {
        let rays = batch.rays().len();
        if hits.len() != rays {
            return Err(Error::Invalid(format!("the batch has {rays} rays, and there are {} answers", hits.len())));
        }
        let mut answers = hits.iter().copied();
        batch.carry_out(&mut |_, _| answers.next().flatten());
        self.lock().director.take_rays(&batch);
        Ok(())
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
