//! The `[[material]]` table.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use tonegraph_acoustics::{Absorber, Bands};
use tonegraph_graph::Decibels;
use tonegraph_graph::suggest::hint;
use tonegraph_mixer_model::Name;

use crate::error::{Fault, in_range, is_named};

/// That of a face which names none.
pub(super) const GENERIC: &str = "generic";

/// A `[[material]]`: what a surface does to sound at 250 Hz, 1 kHz and 4 kHz.
///
/// What it leaves out is as in the built-in material of its name, or else as in `generic`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Material {
    pub(crate) name: Name,
    absorption: Option<[f32; 3]>,
    transmission_db: Option<[Decibels; 3]>,
    scattering: Option<f32>,
}

impl Material {
    /// One with every default.
    pub fn new(name: &str) -> Self {
        Self { name: name.into(), absorption: None, transmission_db: None, scattering: None }
    }

    tonegraph_graph::setters! {
        /// The share of the power that it doesn't reflect.
        absorption: [f32; 3],
        /// The gain through one face, which may be minus infinity.
        transmission_db: [f32; 3] => |gains: [f32; 3]| gains.map(Decibels),
        /// The share of what it reflects that makes no echo.
        scattering: f32,
    }

    pub(crate) fn check(&self) -> Result<(), Fault> {
        is_named(&self.name)?;
        for &share in self.absorption.iter().flatten() {
            in_range("absorption", share, 0.0..=1.0)?;
        }
        for gain in self.transmission_db.iter().flatten() {
            in_range("transmission_db", gain.0, f32::NEG_INFINITY..=0.0)?;
        }
        in_range("scattering", self.scattering, 0.0..=1.0)
    }

    fn absorber(&self) -> Absorber {
        let usual = Absorber::built_in(&self.name).unwrap_or_default();
        Absorber {
            absorption: self.absorption.map_or(usual.absorption, Bands),
            transmission: self
                .transmission_db
                .map_or(usual.transmission, |gains| Bands::from_db(gains.map(|gain| gain.0))),
            scattering: self.scattering.unwrap_or(usual.scattering),
        }
    }
}

/// A project's own materials, over those that are built in.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Materials(BTreeMap<Name, Material>);

impl Materials {
    pub fn define(&mut self, material: Material) {
        self.0.insert(material.name.clone(), material);
    }

    pub fn remove(&mut self, name: &Name) {
        self.0.remove(name);
    }

    pub fn get(&self, name: &str) -> Option<Absorber> {
        self.0.get(name).map(Material::absorber).or_else(|| Absorber::built_in(name))
    }

    pub fn check_name(&self, key: &'static str, name: &Name) -> Result<(), Fault> {
        if self.get(name).is_some() {
            return Ok(());
        }
        let known = self.0.keys().map(|name| &**name).chain(Absorber::built_in_names().map(|name| name as &str));
        Err((key, format!("there is no material named `{name}`{}", hint(name, known))))
    }

    /// The material that an artist's name stands for: the one of that name, or else one that a word of it names, as in
    /// `M_Wall_Brick.001` or `OldWoodFloor`. A project's own come first.
    pub fn named_by(&self, artists_name: &str) -> Option<Name> {
        let whole = Name::from(artists_name);
        let words = words_of(artists_name);
        let own = std::iter::once(&whole).chain(&words).find(|name| self.0.contains_key(*name));
        own.cloned().or_else(|| words.iter().find_map(|word| Absorber::built_in_for(word)).map(Name::from))
    }
}

/// Its runs of letters, of which a capital after a small letter starts a new one.
fn words_of(name: &str) -> Vec<Name> {
    let letters: Vec<char> = name.chars().collect();
    let runs =
        letters.chunk_by(|a, b| a.is_alphabetic() && b.is_alphabetic() && !(a.is_lowercase() && b.is_uppercase()));
    runs.filter(|run| run[0].is_alphabetic()).map(|run| String::from_iter(run).into()).collect()
}
