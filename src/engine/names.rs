//! The names by which commands know plays and emitters. A program can look them up, and give them too.

use std::collections::HashMap;

use std::ops::{Deref, DerefMut};

use tonegraph_director::HandleNames;
use tonegraph_graph::suggest::hint;

use super::Engine;
use crate::sounds::EmitterId;
use crate::{Error, Name, VoiceId};

#[derive(Default)]
pub(super) struct Names(pub HandleNames);

impl Deref for Names {
    type Target = HandleNames;

    fn deref(&self) -> &HandleNames {
        &self.0
    }
}

impl DerefMut for Names {
    fn deref_mut(&mut self) -> &mut HandleNames {
        &mut self.0
    }
}

impl Names {
    pub fn play(&self, name: &str) -> Result<Option<VoiceId>, Error> {
        look_up(&self.plays, name, "nothing has been played with `as=")
    }

    pub fn emitter(&self, name: &str) -> Result<EmitterId, Error> {
        look_up(&self.emitters, name, "there is no emitter named `")
    }
}

fn look_up<T: Copy>(names: &HashMap<Name, T>, name: &str, complaint: &str) -> Result<T, Error> {
    names.get(&Name::from(name)).copied().ok_or_else(|| {
        let mut known: Vec<_> = names.keys().map(|name| &**name).collect();
        known.sort_unstable();
        Error::UnknownName(format!("{complaint}{name}`{}", hint(name, known)))
    })
}

/// Refuses a name for a play that a command could take for a node's.
pub(super) fn check_play_name(name: &str, graph: &crate::Graph) -> Result<(), Error> {
    if graph.contains(name) || graph.exposed(name).next().is_some() {
        return Err(Error::Invalid(format!("`{name}` is a node's name, so it can't be a handle too")));
    }
    Ok(())
}

impl Engine {
    /// The play that a command named with `as=`, or [`name_voice`](Self::name_voice) did. It is `None` if that command failed.
    pub fn voice_named(&self, name: &str) -> Result<Option<VoiceId>, Error> {
        self.lock().names.play(name)
    }

    /// Names a play, so that commands and scripts can act on it.
    pub fn name_voice(&mut self, voice: VoiceId, name: &str) -> Result<(), Error> {
        let mut core = self.lock();
        core.director.is_playing(voice)?;
        check_play_name(name, core.controller().graph())?;
        core.names.plays.insert(name.into(), Some(voice));
        Ok(())
    }

    /// The emitter that the command `emitter add` named, or [`name_emitter`](Self::name_emitter) did.
    pub fn emitter_named(&self, name: &str) -> Result<EmitterId, Error> {
        self.lock().names.emitter(name)
    }

    /// Names an emitter, so that commands, scripts and `spatial` nodes can use it.
    pub fn name_emitter(&mut self, emitter: EmitterId, name: &str) -> Result<(), Error> {
        let mut core = self.lock();
        core.director.check_emitter(emitter)?;
        core.names.emitters.insert(name.into(), emitter);
        core.place_nodes();
        Ok(())
    }
}
