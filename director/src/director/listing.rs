//! Lists what has been defined, for a designer's tools.

use std::collections::{BTreeMap, BTreeSet};

use tonegraph_mixer_model::Name;

use super::Director;
use crate::library::Sound;
use crate::plays::Purpose;

/// Where a sound goes.
#[derive(Default)]
pub struct SoundBuses {
    /// The bus that it is playing on, or else would, unless each of its layers has another.
    pub own: Option<Name>,
    /// Those of its layers and its inner sounds.
    pub of_layers: BTreeSet<Name>,
    /// Those that it sends to.
    pub sends: BTreeSet<Name>,
}

impl Director {
    /// A level's own sound, or with `None` a global one, with the keys that it has from its profile.
    pub fn sound_of(&self, level: Option<&Name>, name: &Name) -> Option<&Sound> {
        let sound = &self.library.sounds.exactly(name, level).ok()?.definition;
        (sound.level.as_ref() == level).then_some(sound)
    }

    /// The game's state.
    pub fn state(&self) -> &Name {
        self.choosers.music.game_state()
    }

    /// The sounds that have a text.
    pub fn line_sounds(&self) -> Vec<Name> {
        self.sounds_in_force().filter(|sound| sound.text.is_some()).map(|sound| sound.name.clone()).collect()
    }

    fn sounds_in_force(&self) -> impl Iterator<Item = &Sound> {
        self.library.sound_names().into_iter().filter_map(|name| self.sound_in_force(name))
    }

    fn sound_in_force(&self, name: &Name) -> Option<&Sound> {
        Some(&self.library.sounds.exactly(name, self.mixing.level()).ok()?.definition)
    }

    /// The states that pick a playlist.
    pub fn states(&self) -> BTreeSet<Name> {
        self.choosers.music.playlists().filter_map(|playlist| playlist.state.clone()).collect()
    }

    /// Where each sound goes. One that has a text is taken for a line.
    pub fn buses_of_sounds(&self) -> BTreeMap<Name, SoundBuses> {
        let mixer = self.mixing.mixer();
        let playlists = self.choosers.music.playlists();
        let tracks: BTreeSet<_> = playlists.flat_map(|playlist| &playlist.tracks).map(|track| &track.sound).collect();
        let mut playing_on = BTreeMap::new();
        for (_, record) in self.plays.iter() {
            if let Some((sound, bus)) = record.sound.as_ref().zip(self.mixing.bus_of_input(record.input_name())) {
                playing_on.insert(&sound.definition.name, bus);
            }
        }

        let mut all = BTreeMap::new();
        for sound in self.sounds_in_force().filter(|sound| sound.input.is_none()) {
            let purpose = match (tracks.contains(&sound.name), &sound.text) {
                (true, _) => Purpose::Track,
                (_, Some(_)) => Purpose::Line,
                _ => Purpose::Plain,
            };
            let usual = sound.bus.as_deref().or(purpose.bus()).filter(|bus| mixer.has_bus(bus));
            let own = playing_on.remove(&sound.name).unwrap_or_else(|| usual.unwrap_or(mixer.default_bus()).into());
            all.insert(sound.name.clone(), self.buses_of(sound, own));
        }
        all
    }

    /// Follows a sound into its layers and its inner sounds.
    fn buses_of(&self, sound: &Sound, own: Name) -> SoundBuses {
        let exists = |bus: &&Name| self.mixing.mixer().has_bus(bus);
        let mut buses = SoundBuses::default();
        let mut seen = BTreeSet::new();
        let mut open = vec![(sound, None)];
        while let Some((sound, outer_bus)) = open.pop() {
            buses.sends.extend(sound.sends.iter().map(|send| send.target()).filter(exists).cloned());
            for strand in sound.strands() {
                let bus = strand.bus.filter(exists).or(outer_bus);
                match bus {
                    _ if !strand.has_own_sound => {}
                    Some(bus) => _ = buses.of_layers.insert(bus.clone()),
                    None => buses.own = Some(own.clone()),
                }
                let unseen = strand.inner_sounds.into_iter().filter(|&name| seen.insert((name, bus)));
                let inner = unseen.filter_map(|name| self.sound_in_force(name));
                open.extend(inner.map(|inner| (inner, inner.bus.as_ref().filter(exists).or(bus))));
            }
        }
        buses
    }
}
