//! Decodes a scene's resident clips for the engine that is about to load it.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::Scene;
use crate::sounds::Definition;
use crate::{Clip, Engine, Error};

impl Scene {
    /// The clips that the engine lacks or whose files have `changed`, as far as its budget goes.
    ///
    /// The engine finds them for as long as they are held. It is not locked while they are decoded, so it plays on.
    pub(crate) fn decode_ahead(&self, engine: &Engine, changed: &[&PathBuf]) -> Result<Vec<Clip>, Error> {
        let mut core = engine.lock();
        if !core.decodes_clips() {
            return Ok(Vec::new());
        }
        let mut room = core.clip_room().min(self.clip_budget.unwrap_or(usize::MAX));
        let mut seen = BTreeSet::new();
        let mut wanted = Vec::new();
        for (definition, place) in &self.definitions {
            let Definition::Sound(sound) = definition else { continue };
            let (jobs, is_resident) = sound.files();
            for job in jobs.into_iter().filter(|job| is_resident && !job.is_stream) {
                let is_needed = !core.director.library.clips.is_ready(&job) || changed.contains(&&job.path);
                if is_needed && seen.insert(job.path.clone()) {
                    wanted.push((job.path, place));
                }
            }
            core.give_way();
        }
        drop(core);

        let assets = &self.resources.assets;
        let mut clips = Vec::new();
        let mut faults = Vec::new();
        for (path, place) in wanted {
            let fitting = assets.outline(&path).and_then(|outline| match outline.clip_bytes()? {
                bytes if bytes <= room => assets.decode(&outline).map(Some),
                _ => Ok(None),
            });
            match fitting {
                Ok(Some(clip)) => {
                    room = room.saturating_sub(clip.bytes());
                    clips.push(clip);
                }
                Err(error) if !self.allows_missing_clips => faults.push(error.at(place.key(|key| key == "clips"))),
                _ => {}
            }
        }
        Error::all(faults).map(|()| clips)
    }
}
