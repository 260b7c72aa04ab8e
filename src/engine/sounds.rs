//! The engine's calls for sounds, emitters, clips, music and dialogue.

use tonegraph_director::{Keeping, LoadJob, resolve_path};

use super::{Engine, Locked};
use crate::assets::{PatternFinder, Progress, is_pattern};
use crate::files::read_triangles;
use crate::sounds::{
    Definition, Emitter, EmitterId, LinePriority, MemoryReport, MusicCommand, MusicState, ParameterId, ParameterRef,
    PoolStats, Sound, SoundId, Switch,
};
use crate::{Clip, Error, Play, VoiceId};

impl Engine {
    /// Adds a sound, a playlist, a zone or any other definition. Live, a sound's clips load in the background.
    pub fn define(&mut self, definition: impl Into<Definition>) -> Result<(), Error> {
        let mut definition = definition.into();
        let mut core = self.lock();
        if let Definition::Sound(sound) = &mut definition {
            core.expand_patterns(sound)?;
            core.director.library.check_nesting(sound)?;
        }
        if let Definition::Mesh(mesh) = &mut definition
            && let Some(written) = mesh.file.as_ref().filter(|_| mesh.triangles.is_none())
        {
            let mounts = core.resources.assets.mounts.clone();
            let path = mounts.resolve(std::path::Path::new(""), written)?;
            mesh.triangles = Some(core.unlocked(|| read_triangles(&path, &mounts, &mut Vec::new()))?);
        }
        let key = definition.key();
        let graphs = core.compile_graphs(&definition)?;
        core.director.define(definition, graphs)?;
        core.scenes.note_redefined(key);
        core.fetch_clips(false);
        core.fit_features()
    }

    /// Supplies a clip for sounds that name `path`, so that no file is read for it.
    pub fn add_clip(&mut self, path: &str, clip: &Clip) {
        let director = &mut self.lock().director;
        director.library.clips.supply(path, clip.clone(), director.controller.node_clips());
    }

    /// Looks up a sound once, for plays that then need no look-up. `a.b.c` falls back to `a.b`, and then to `a`.
    pub fn sound(&self, name: &str) -> Result<SoundId, Error> {
        Ok(self.lock().director.library.sound_id(name)?)
    }

    /// Whether a sound is defined, and none of its clips is still being loaded.
    pub fn is_ready(&self, sound: &str) -> bool {
        self.lock().director.is_ready(sound)
    }

    /// Starts loading a group's clips. A `GroupReady` event says when that is done.
    pub fn load_group(&mut self, group: &str) -> Result<(), Error> {
        let mut core = self.lock();
        core.director.library.clips.load(group)?;
        core.fetch_clips(false);
        Ok(())
    }

    /// Lets go of a group's clips. One that is playing plays on, and is freed when it ends.
    pub fn unload_group(&mut self, group: &str) -> Result<(), Error> {
        let mut core = self.lock();
        core.director.library.clips.unload(group)?;
        core.fetch_clips(false);
        Ok(())
    }

    /// How far it has got with the clips that are being loaded in the background.
    pub fn load_progress(&self) -> Progress {
        self.lock().director.library.clips.progress()
    }

    /// The memory that clips and streams hold. A clip that the program plays directly is its own, and is left out.
    pub fn memory(&self) -> MemoryReport {
        self.lock().memory()
    }

    /// How the voice pool is doing.
    pub fn pool_stats(&self) -> PoolStats {
        self.lock().controller().pool_stats()
    }

    /// Sets how many voices are rendered at once, within the profile's budget. The pool grows if it must.
    pub fn set_max_voices(&mut self, voices: usize) -> Result<(), Error> {
        Ok(self.lock().director.set_max_voices(voices)?)
    }

    /// Adds something that sounds can attach to.
    pub fn add_emitter(&mut self, emitter: Emitter) -> Result<EmitterId, Error> {
        Ok(self.lock().director.world().add_emitter(emitter)?)
    }

    /// Removes an emitter. Its loops are stopped, and its one-shots play out.
    pub fn remove_emitter(&mut self, emitter: EmitterId) -> Result<(), Error> {
        Ok(self.lock().director.remove_emitter(emitter)?)
    }

    /// Adds a context tag to an emitter, or removes one.
    pub fn tag_emitter(&mut self, emitter: EmitterId, tag: &str, on: bool) -> Result<(), Error> {
        Ok(self.lock().director.world().tag_emitter(emitter, tag, on)?)
    }

    /// Sets a game parameter for one emitter or, with `None`, for all that have no value of their own.
    ///
    /// The parameter is a name, or what [`parameter_id`](Self::parameter_id) gave.
    pub fn set_parameter<'a>(
        &mut self,
        parameter: impl Into<ParameterRef<'a>>,
        value: f32,
        emitter: impl Into<Option<EmitterId>>,
    ) -> Result<(), Error> {
        Ok(self.lock().director.set_parameter(parameter.into(), value, emitter.into())?)
    }

    /// A game parameter's value for one emitter or, with `None`, its global one.
    pub fn parameter<'a>(
        &self,
        parameter: impl Into<ParameterRef<'a>>,
        emitter: impl Into<Option<EmitterId>>,
    ) -> Result<f32, Error> {
        Ok(self.lock().director.parameter(parameter.into(), emitter.into())?)
    }

    /// Looks up a game parameter once, for a game that sets it on every frame.
    pub fn parameter_id(&self, name: &str) -> Result<ParameterId, Error> {
        Ok(self.lock().director.library.parameters.id(name)?)
    }

    /// Sets the game's state, a dotted tag, which picks a playlist. A state that has none ends the music.
    pub fn set_state(&mut self, state: &str) {
        self.lock().director.set_state(state);
    }

    /// Steers the music by hand.
    pub fn music(&mut self, command: MusicCommand) -> Result<(), Error> {
        Ok(self.lock().director.music(&command)?)
    }

    /// What the music is doing, as far as it has been rendered.
    pub fn music_state(&self) -> MusicState {
        let director = &mut self.lock().director;
        director.catch_up();
        director.events.music().0
    }

    /// Plays a sound over the music, on its next beat or bar.
    pub fn stinger(&mut self, play: impl Into<Play>, on: Switch) -> Result<VoiceId, Error> {
        Ok(self.lock().director.stinger(&play.into(), on)?)
    }

    /// Queues a line of dialogue. Stopping its handle skips it.
    pub fn say(&mut self, line: impl Into<Play>, priority: LinePriority) -> Result<VoiceId, Error> {
        Ok(self.lock().director.say(&line.into(), priority)?)
    }

    /// Chooses among sounds' localised clips and texts, such as `fr-CA`.
    ///
    /// Live, its clips take the place of the last locale's in the background. A line that is said meanwhile waits for its clip.
    pub fn set_locale(&mut self, locale: &str) {
        let mut core = self.lock();
        core.director.set_locale(locale.into());
        core.fetch_clips(false);
    }
}

impl Locked<'_> {
    /// Puts the files that each of a sound's patterns matches in its place.
    fn expand_patterns(&mut self, sound: &mut Sound) -> Result<(), Error> {
        let mounts = self.resources.assets.mounts.clone();
        let mut finder = PatternFinder::new(&mounts);
        let mut faults = Vec::new();
        sound.expand_clips(|folder, written| {
            // `add_clip` may have supplied a clip under such a name.
            if !is_pattern(&written)
                || self
                    .director
                    .library
                    .clips
                    .is_ready(&LoadJob { path: resolve_path(folder, &written), keeping: Keeping::Decoded })
            {
                return vec![written];
            }
            match self.unlocked(|| finder.find(folder, &written)) {
                Ok(found) => found,
                // Brackets are as likely to be part of a name, whose clip has yet to be supplied.
                Err(_) if !written.contains(['*', '?']) => vec![written],
                Err(error) => {
                    faults.push(error);
                    Vec::new()
                }
            }
        });
        Error::all(faults)
    }
}
