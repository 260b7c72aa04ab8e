//! The calls that load, reload and unload a scene.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::Scene;
use super::definitions::Definitions;
use crate::engine::{Locked, Shared};
use crate::{Engine, EngineHandle, Error};

impl Engine {
    /// Adds a scene's definitions, loads the clips that are in no group, and starts its script.
    /// The engine keeps its own settings.
    ///
    /// A bank of a project that is loaded already adds only its clips. A group's bank loads that group.
    pub fn load(&mut self, scene: &Scene) -> Result<(), Error> {
        self.handle().load(scene)?;
        self.start_script(scene);
        Ok(())
    }

    /// Starts the script of a scene that a [handle](EngineHandle::load) has loaded.
    pub fn start_script(&mut self, scene: &Scene) {
        self.start_cues(&scene.script);
    }

    /// Puts a new reading of a scene in the place of an `earlier` one, without a click. A [`Watcher`](crate::Watcher) does so for you.
    ///
    /// What is playing follows the new definitions and clips. The script and `[engine]` are not read again.
    pub fn reload(&mut self, earlier: &Scene, scene: &Scene) -> Result<(), Error> {
        self.handle().reload(earlier, scene)
    }

    /// Takes out what [`load`](Self::load) added, and frees its memory.
    ///
    /// Its loops and its music fade out, and its one-shots play to their end unless their bus goes. Whatever it had
    /// replaced of another scene's comes back.
    pub fn unload(&mut self, scene: &Scene) -> Result<(), Error> {
        self.handle().unload(scene)
    }
}

/// These decode and compile on the calling thread, while the game's own calls go on.
impl EngineHandle {
    /// See [`Engine::load`]. It leaves the script for [`Engine::start_script`].
    pub fn load(&self, scene: &Scene) -> Result<(), Error> {
        scene.load_into(&*self.shared()?, None)
    }

    /// See [`Engine::reload`].
    pub fn reload(&self, earlier: &Scene, scene: &Scene) -> Result<(), Error> {
        scene.load_into(&*self.shared()?, Some(earlier))
    }

    /// See [`Engine::unload`].
    pub fn unload(&self, scene: &Scene) -> Result<(), Error> {
        let shared = self.shared()?;
        let _turn = shared.scene_turn.lock();
        scene.undefine(&mut shared.lock())
    }
}

impl Scene {
    fn load_into(&self, shared: &Shared, earlier: Option<&Self>) -> Result<(), Error> {
        self.load_with(shared, earlier, self.changed_clips(shared, earlier))
    }

    pub(super) fn load_with(
        &self,
        shared: &Shared,
        earlier: Option<&Self>,
        changed: BTreeSet<PathBuf>,
    ) -> Result<(), Error> {
        let _prepared = self.prepare_ahead(shared, &changed)?;
        let _turn = shared.scene_turn.lock();
        let mut core = shared.lock();
        SceneLoad::begin(self, earlier, changed, &mut core)?.finish(&mut core)
    }
}

/// A scene that is part of the way into an engine.
pub(crate) struct SceneLoad {
    scene: Scene,
    /// `None` for a bank that only adds its clips to a project.
    definitions: Option<Definitions>,
    changed_clips: BTreeSet<PathBuf>,
    is_reload: bool,
}

impl SceneLoad {
    pub fn begin(
        scene: &Scene,
        earlier: Option<&Scene>,
        changed_clips: BTreeSet<PathBuf>,
        core: &mut Locked<'_>,
    ) -> Result<Self, Error> {
        let definitions = if earlier.is_none() && scene.joins_project(core)? {
            scene.join(core);
            None
        } else {
            Some(scene.begin_defining(core, earlier)?)
        };
        Ok(Self { scene: core.unlocked(|| scene.clone()), definitions, changed_clips, is_reload: earlier.is_some() })
    }

    /// Makes one more of its definitions, and returns whether any was left.
    #[cfg(feature = "split")]
    pub fn step(&mut self, core: &mut Locked<'_>) -> bool {
        self.definitions.as_mut().is_some_and(|definitions| definitions.step(core))
    }

    /// Does all that is left.
    pub fn finish(self, core: &mut Locked<'_>) -> Result<(), Error> {
        if let Some(definitions) = self.definitions {
            let mut faults = definitions.finish(core);
            core.fetch_clips(true);
            faults.extend(core.fit_features().err());
            Error::all(faults)?;
        }
        self.scene.bring_clips(core, &self.changed_clips);
        core.discard(self.scene);
        if self.is_reload { core.reload_plays() } else { Ok(()) }
    }
}
