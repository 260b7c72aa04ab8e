//! The engine's calls for saved games.

use tonegraph_director::MixerState;

use super::{Core, Engine, Locked};
use crate::{Error, Restored, SavedGame};

/// The time that the mixer takes to become a saved game's, whatever fades its definitions have.
const RESTORING_S: f64 = 0.01;

impl Locked<'_> {
    pub(super) fn checkpoint(&mut self, name: &str) {
        let Core { director, names, .. } = &mut **self;
        director.checkpoint(name, names);
    }

    pub(super) fn return_to(&mut self, checkpoint: &str) -> Result<(), Error> {
        let game = self.director.game_at_checkpoint(checkpoint)?;
        for missing in self.restore(&game)?.missing {
            log::warn!("checkpoint `{checkpoint}`: {missing}");
        }
        Ok(())
    }

    fn restore(&mut self, game: &SavedGame) -> Result<Restored, Error> {
        self.controller().check_backlog()?;
        let change = |present: &MixerState| {
            Ok(MixerState::new(game.mixer_from(&present.mixer)?, present.preferences.clone(), present.features.clone()))
        };
        let over_s = (self.controller().time() > 0).then_some(RESTORING_S);
        self.change_mixer(&change, over_s, None)?;
        let mut restored = self.director.clear_for(game)?;
        self.fetch_clips(true);

        let Core { director, names, .. } = &mut **self;
        director.restore(game, &mut restored, names);
        self.place_nodes();
        Ok(restored)
    }
}

impl Engine {
    /// What a game saves of its sound, as one value for serde.
    pub fn save(&self) -> SavedGame {
        let Core { director, names, .. } = &mut *self.lock();
        director.save(names)
    }

    /// Fades from what is playing into a saved game. Load the project first. It waits for the clips that the game needs.
    ///
    /// If the project has changed since, it restores what it can, and [lists](Restored::missing) the rest.
    pub fn restore(&mut self, game: &SavedGame) -> Result<Restored, Error> {
        self.lock().restore(game)
    }
}
