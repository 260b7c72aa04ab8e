//! The engine's calls for the mixer and the player's preferences.

use std::sync::Arc;

use super::{Engine, Locked};
use crate::mixer::{Bus, Change, LayerGain, Loudness, Mixer, Preferences};
use crate::{Error, Name};

/// Owns a bus, such as a game entity's. When the last clone is dropped, the bus hands its voices to its parent and goes.
#[derive(Clone, Debug)]
#[must_use = "the bus is removed when this is dropped"]
pub struct BusHandle(Arc<Name>);

impl BusHandle {
    /// The bus's name.
    pub fn name(&self) -> &str {
        &self.0
    }
}

impl Locked<'_> {
    pub(super) fn remove_dropped_buses(&mut self) {
        // That can wait for an edit that is under way.
        if self.controller().check_backlog().is_err() || self.shared.editor.is_locked() {
            return;
        }
        let core = &mut **self;
        let buses = &mut core.scoped_buses;
        // A handle to a bus that was removed by name must not take a later bus of that name with it.
        buses.retain(|name, _| core.director.mixing.mixer().has_bus(name));
        let mut dropped: Vec<_> =
            buses.extract_if(|_, handle| handle.strong_count() == 0).map(|(name, _)| name).collect();
        dropped.sort();
        let removals: Vec<_> = dropped.iter().map(|name| Change::remove_bus(name)).collect();
        if !removals.is_empty()
            && let Err(error) = self.mix(&removals, None)
        {
            log::error!("{error}");
        }
    }
}

impl Engine {
    /// Changes the mixer, without a click. A [`Bus`] or any other definition converts to the change that adds it,
    /// or that replaces whole the one of its name. To alter one thing about a bus, use a [`Change`].
    pub fn mix(&mut self, change: impl Into<Change>) -> Result<(), Error> {
        self.mix_all(&[change.into()])
    }

    /// Makes several changes as one, which is much quicker than one by one.
    pub fn mix_all(&mut self, changes: &[Change]) -> Result<(), Error> {
        let mut core = self.lock();
        core.mix(changes, None)?;
        core.remove_dropped_buses();
        Ok(())
    }

    /// A copy of the mixer's state.
    pub fn mixer(&self) -> Mixer {
        let state = self.lock().mixer().clone();
        state.mixer.clone()
    }

    /// Whether the mixer has a bus of this name.
    pub fn has_bus(&self, name: &str) -> bool {
        self.lock().mixer().mixer.has_bus(name)
    }

    /// Goes over to another mixer, such as a server's. What is the same in both carries on undisturbed.
    pub fn set_mixer(&mut self, mixer: Mixer) -> Result<(), Error> {
        self.lock().set_mixer(&mixer)
    }

    /// Adds a bus that lasts as long as the handle.
    pub fn add_scoped_bus(&mut self, bus: Bus) -> Result<BusHandle, Error> {
        let mut core = self.lock();
        let handle = BusHandle(Arc::new(bus.name().clone()));
        core.remove_dropped_buses();
        if core.mixer().mixer.has_bus(handle.name()) {
            return Err(Error::Invalid(format!("there is already a bus named `{}`", handle.name())));
        }
        core.mix(&[bus.into()], None)?;
        core.scoped_buses.insert(Name::clone(&handle.0), Arc::downgrade(&handle.0));
        Ok(handle)
    }

    /// A bus's own gain, layer by layer, with who is behind each. Ducking is as it is now, and fades are at their goals.
    pub fn layers(&self, bus: &str) -> Result<Vec<LayerGain>, Error> {
        let mut core = self.lock();
        let state = core.mixer().clone();
        let ducking_db = core.director.explainer().ducking_db(state.mixer.bus(bus)?.name());
        drop(core);
        Ok(state.mixer.layers(bus, &state.preferences, ducking_db)?)
    }

    /// A copy of the player's preferences, for a save system of your own.
    pub fn preferences(&self) -> Preferences {
        self.lock().mixer().preferences.clone()
    }

    /// Changes the player's preferences. If the settings name a file, they are saved to it.
    pub fn change_preferences(&mut self, change: impl FnOnce(&mut Preferences)) -> Result<(), Error> {
        self.lock().prefer(change)
    }

    /// Starts measuring the output's loudness, or starts again.
    pub fn measure_loudness(&mut self) -> Result<(), Error> {
        self.lock().measure_loudness()
    }

    /// The loudness since [`measure_loudness`](Self::measure_loudness), if that was called.
    pub fn loudness(&self) -> Option<Loudness> {
        self.lock().loudness.as_mut().map(super::loudness::LoudnessMeter::read)
    }
}
