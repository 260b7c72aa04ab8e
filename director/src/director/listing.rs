//! Lists what has been defined, for a designer's tools.

use std::collections::{BTreeMap, BTreeSet};

use tonegraph_mixer_model::Name;

use super::Director;
use crate::error::SoundError;
use crate::library::Sound;
use crate::plays::Purpose;

impl Director {
    /// The definition that is in force for a name, with the keys that it has from its profile.
    pub fn sound_definition(&self, name: &str) -> Result<&Sound, SoundError> {
        Ok(&self.library.sounds.exactly(&name.into(), self.mixing.level())?.definition)
    }

    /// The states that pick a playlist.
    pub fn states(&self) -> BTreeSet<Name> {
        self.choosers.music.playlists().filter_map(|playlist| playlist.state.clone()).collect()
    }

    /// The bus that each sound is playing on, or else would. One that has a text is taken for a line.
    pub fn usual_buses(&self) -> BTreeMap<Name, Name> {
        let mixer = self.mixing.mixer();
        let playlists = self.choosers.music.playlists();
        let tracks: BTreeSet<_> = playlists.flat_map(|playlist| &playlist.tracks).map(|track| &track.sound).collect();
        let in_force = self.library.sound_names().into_iter().filter_map(|name| self.sound_definition(name).ok());
        let mut buses = BTreeMap::new();
        for sound in in_force.filter(|sound| sound.input.is_none()) {
            let purpose = match (tracks.contains(&sound.name), &sound.text) {
                (true, _) => Purpose::Track,
                (_, Some(_)) => Purpose::Line,
                _ => Purpose::Plain,
            };
            let bus = sound.bus.as_deref().or(purpose.bus()).filter(|bus| mixer.has_bus(bus));
            buses.insert(sound.name.clone(), bus.unwrap_or(mixer.default_bus()).into());
        }
        for (_, record) in self.plays.iter() {
            if let Some((sound, bus)) = record.sound.as_ref().zip(self.mixing.bus_of_input(record.input_name())) {
                buses.insert(sound.definition.name.clone(), bus);
            }
        }
        buses
    }
}
