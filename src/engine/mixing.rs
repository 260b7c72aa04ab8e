//! The engine's calls for the mixer and the player's preferences.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use super::{Core, Engine};
use crate::mixer::{Bus, Change, LayerGain, Loudness, Mixer, Preferences};
use crate::{Error, Name, VoiceId};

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

#[derive(Default)]
pub(super) struct ScopedBuses(HashMap<Name, Weak<Name>>);

impl Core {
    pub(super) fn remove_dropped_buses(&mut self) {
        if self.controller().check_backlog().is_err() {
            return;
        }
        // A handle to a bus that was removed by name must not take a later bus of that name with it.
        self.scoped_buses.0.retain(|name, _| self.director.stage.desk.mixer.has_bus(name));
        let mut dropped: Vec<_> = self.scoped_buses.0.extract_if(|_, handle| handle.strong_count() == 0).collect();
        dropped.sort_by(|a, b| a.0.cmp(&b.0));
        let removals: Vec<_> = dropped.iter().map(|(name, _)| Change::remove_bus(name)).collect();
        if let Some(Err(error)) = (!removals.is_empty()).then(|| self.mix(&removals, None, None)) {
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
        let mut core = self.core();
        core.mix(changes, None, None)?;
        core.remove_dropped_buses();
        Ok(())
    }

    /// A copy of the mixer's state.
    pub fn mixer(&self) -> Mixer {
        self.core().desk().mixer.clone()
    }

    /// Goes over to another mixer, such as a server's. What is the same in both carries on undisturbed.
    pub fn set_mixer(&mut self, mixer: Mixer) -> Result<(), Error> {
        self.core().set_mixer(mixer)
    }

    /// Adds a bus that lasts as long as the handle.
    pub fn add_scoped_bus(&mut self, bus: Bus) -> Result<BusHandle, Error> {
        let (mut core, handle) = (self.core(), BusHandle(Arc::new(bus.name().clone())));
        core.remove_dropped_buses();
        if core.desk().mixer.has_bus(handle.name()) {
            return Err(Error::Invalid(format!("there is already a bus named `{}`", handle.name())));
        }
        core.mix(&[bus.into()], None, None)?;
        core.scoped_buses.0.insert(Name::clone(&handle.0), Arc::downgrade(&handle.0));
        Ok(handle)
    }

    /// Crossfades a voice to another bus.
    pub fn route(&mut self, voice: VoiceId, bus: &str) -> Result<(), Error> {
        Ok(self.core().director.stage.route(voice, bus)?)
    }

    /// A bus's own gain, layer by layer, with who is behind each. Ducking is as it is now, and fades are at their goals.
    pub fn layers(&self, bus: &str) -> Result<Vec<LayerGain>, Error> {
        let tonegraph_director::Stage { desk, controller, .. } = &mut self.core().director.stage;
        let ducking = desk.lowered.ducker_of(desk.mixer.bus(bus)?.name()).map(|node| controller.reading(node));
        Ok(desk.mixer.layers(bus, &desk.preferences, ducking.transpose()?.unwrap_or_default().value)?)
    }

    /// A copy of the player's preferences, for a save system of your own.
    pub fn preferences(&self) -> Preferences {
        self.core().desk().preferences.clone()
    }

    /// Changes the player's preferences. If the settings name a file, they are saved to it.
    pub fn change_preferences(&mut self, change: impl FnOnce(&mut Preferences)) -> Result<(), Error> {
        self.core().prefer(change)
    }

    /// Starts measuring the output's loudness, or starts again.
    pub fn measure_loudness(&mut self) -> Result<(), Error> {
        self.core().measure_loudness()
    }

    /// The loudness since [`measure_loudness`](Self::measure_loudness), if that was called.
    pub fn loudness(&self) -> Option<Loudness> {
        self.core().loudness.as_mut().map(super::loudness::LoudnessMeter::read)
    }
}
