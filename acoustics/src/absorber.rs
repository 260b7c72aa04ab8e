//! What a material does to sound.

use crate::Bands;

/// What a surface does to the sound that strikes it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Absorber {
    /// The share of the power that doesn't come back.
    pub absorption: Bands,
    /// The share that goes through.
    pub transmission: Bands,
    /// The share of what comes back that goes in all directions, and so makes no echo.
    pub scattering: f32,
}

struct BuiltIn {
    /// Its name, and then other words that artists use for it.
    words: &'static [&'static str],
    absorption: [f32; 3],
    transmission_db: [f32; 3],
    scattering: f32,
}

const fn row(
    words: &'static [&'static str],
    absorption: [f32; 3],
    transmission_db: [f32; 3],
    scattering: f32,
) -> BuiltIn {
    BuiltIn { words, absorption, transmission_db, scattering }
}

/// The absorptions are typical of published tables. The transmissions are for one face, and a modelled wall has two.
const BUILT_IN: [BuiltIn; 15] = [
    row(&["generic"], [0.10, 0.10, 0.12], [-15.0, -21.0, -27.0], 0.2),
    row(&["brick", "bricks", "masonry"], [0.03, 0.04, 0.07], [-20.0, -26.0, -31.0], 0.2),
    row(&["carpet", "rug"], [0.06, 0.37, 0.65], [-15.0, -23.0, -31.0], 0.1),
    row(&["concrete", "cement", "asphalt"], [0.02, 0.02, 0.04], [-22.0, -28.0, -33.0], 0.1),
    row(&["earth", "dirt", "soil", "sand", "mud", "ground"], [0.25, 0.55, 0.70], [-30.0, -40.0, -50.0], 0.5),
    row(&["fabric", "cloth", "curtain", "curtains"], [0.31, 0.75, 0.60], [-1.0, -3.0, -6.0], 0.4),
    row(&["foliage", "leaf", "leaves", "hedge", "bush"], [0.70, 0.80, 0.85], [-0.2, -0.5, -1.5], 0.9),
    row(&["glass", "window"], [0.25, 0.12, 0.04], [-11.0, -16.0, -18.0], 0.05),
    row(&["grass", "lawn", "moss"], [0.26, 0.69, 0.95], [-30.0, -40.0, -50.0], 0.5),
    row(&["metal", "steel", "iron"], [0.10, 0.07, 0.05], [-12.0, -18.0, -22.0], 0.1),
    row(&["plaster", "drywall", "plasterboard"], [0.10, 0.05, 0.09], [-12.0, -20.0, -22.0], 0.1),
    row(&["stone", "rock", "marble", "granite"], [0.02, 0.04, 0.05], [-25.0, -31.0, -36.0], 0.3),
    row(&["tile", "tiles", "ceramic"], [0.01, 0.02, 0.02], [-18.0, -24.0, -30.0], 0.05),
    row(&["water", "ice"], [0.01, 0.01, 0.02], [-20.0, -26.0, -30.0], 0.05),
    row(&["wood", "wooden", "timber", "plank", "planks"], [0.11, 0.08, 0.07], [-9.0, -13.0, -17.0], 0.2),
];

impl Absorber {
    /// The names of those that are built in.
    pub fn built_in_names() -> impl Iterator<Item = &'static str> + Clone {
        BUILT_IN.iter().map(|row| row.words[0])
    }

    /// The one that is built in under a name.
    pub fn built_in(name: &str) -> Option<Self> {
        BUILT_IN.iter().find(|row| row.words[0] == name).map(Self::of)
    }

    /// The name of the built-in one that a word in lower case stands for.
    pub fn built_in_for(word: &str) -> Option<&'static str> {
        BUILT_IN.iter().find(|row| row.words.contains(&word)).map(|row| row.words[0])
    }

    fn of(row: &BuiltIn) -> Self {
        Self {
            absorption: Bands(row.absorption),
            transmission: Bands::from_db(row.transmission_db),
            scattering: row.scattering,
        }
    }

    /// The same, as a door that stands open by a share of its area.
    pub(crate) fn opened(self, openness: f32) -> Self {
        let opened = |share: f32| openness + (1.0 - openness) * share;
        Self { absorption: self.absorption.map(opened), transmission: self.transmission.map(opened), ..self }
    }
}

impl Default for Absorber {
    fn default() -> Self {
        Self::of(&BUILT_IN[0])
    }
}
