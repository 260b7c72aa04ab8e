//! Finds the sounds and nodes of a scene that are never heard.

use std::collections::BTreeSet;

use super::Scene;
use crate::command::Instruction;
use crate::sounds::Definition;
use crate::{Error, Name};

impl Scene {
    pub(super) fn unheard_nodes(&self) -> Vec<Error> {
        let wired_later = self.script.iter().filter_map(|cue| match &cue.command {
            Instruction::Connect { from, .. } => Some(&**from),
            _ => None,
        });
        let wired_later: Vec<&str> = wired_later.collect();
        let in_graph = self.dry_run().map(|engine| self.graph.unheard_nodes(&engine.graph(), &wired_later));
        [self.unheard_in_subgraphs.clone(), in_graph.unwrap_or_default()].concat()
    }

    /// Only a script can show that. Without one, it is the game that plays the sounds.
    pub(super) fn unused_sounds(&self) -> Vec<Error> {
        let played = self.script.iter().filter_map(|cue| match &cue.command {
            Instruction::Play(play)
            | Instruction::Say { line: play, .. }
            | Instruction::Stinger { sound: play, .. } => Some(Name::from(&*play.sound)),
            _ => None,
        });
        let used: BTreeSet<_> =
            played.chain(self.definitions.iter().flat_map(|(definition, _)| definition.sounds()).cloned()).collect();
        // A name that has no sound of its own falls back to its parents.
        let used: BTreeSet<&str> = used
            .iter()
            .flat_map(|name| std::iter::successors(Some(&**name), |name| Some(name.rsplit_once('.')?.0)))
            .collect();
        let unused = self.definitions.iter().filter(|_| !self.script.is_empty()).filter_map(|(definition, place)| {
            match definition {
                Definition::Sound(sound) if !used.contains(&**sound.summary().0) => Some(
                    Error::Invalid(format!("nothing in this scene plays the sound `{}`", sound.summary().0))
                        .at(place.key(|_| false)),
                ),
                _ => None,
            }
        });
        unused.collect()
    }
}
