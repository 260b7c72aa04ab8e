//! Sounds within sounds: what a voice has from those round it, and what makes such a family valid.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use smallvec::SmallVec;
use tonegraph_mixer_model::Name;

use super::{CompiledSound, Library, Sound, SpatialKeys, Voicing};
use crate::error::{SoundError, blame};

/// How many sounds can lie within each other.
pub(super) const MAX_DEPTH: usize = 16;

/// One move from a sound into another.
#[derive(Clone)]
pub(crate) struct Step {
    /// Indices into the outer sound's parts, and that part's choices.
    pub part: u32,
    pub choice: u32,
    pub sound: Arc<CompiledSound>,
}

/// A marker of an inner sound.
#[derive(Clone)]
pub(crate) struct InnerMarker {
    pub name: Arc<str>,
    /// See [`Voicing::follows`].
    pub follows: Option<usize>,
    pub delay_s: f64,
}

/// The way from a play's sound to one of its voices, with all that has been gathered on it.
#[derive(Clone)]
pub(crate) struct Branch {
    pub steps: Vec<Step>,
    pub voicing: Voicing,
    /// Those of the outermost sound that has any.
    pub keys: Option<Arc<SpatialKeys>>,
    /// What chance goes by in the innermost sound.
    pub seed: u64,
    /// Those of the inner sounds that it is the first voice of.
    pub markers: Vec<InnerMarker>,
}

impl Branch {
    pub fn root(seed: u64) -> Self {
        Self { steps: Vec::new(), voicing: Voicing::PLAIN, keys: None, seed, markers: Vec::new() }
    }

    /// Takes on the keys for 3D of a sound that it passes through.
    pub fn offer_keys(&mut self, sound: &CompiledSound) {
        if self.keys.is_none() && sound.has_spatial_keys {
            self.keys = Some(sound.spatial_keys.clone());
        }
    }

    /// Takes on what a play of a sound would apply to all its voices, with the gain and the pitch that it has drawn.
    pub fn add_levels_of(&mut self, sound: &CompiledSound, chance_db: f32, chance_pitch: f32) {
        self.voicing.gain_db += sound.definition.gain_db.unwrap_or_default().0 + chance_db;
        self.voicing.pitch =
            super::in_pitch_range(self.voicing.pitch * sound.definition.pitch.unwrap_or(1.0) * chance_pitch);
        self.voicing.curves.extend_from_slice(&sound.pitch_curves);
    }
}

/// A sound, and then every sound within it.
pub(crate) type Family = SmallVec<[Arc<CompiledSound>; 1]>;

impl Library {
    pub(crate) fn family(&self, sound: &Arc<CompiledSound>, level: Option<&Name>) -> Family {
        let mut family = Family::from_elem(sound.clone(), 1);
        let mut seen = BTreeSet::new();
        let mut next = 0;
        while let Some(outer) = family.get(next).cloned() {
            let inner = outer.inner_sounds().filter_map(|name| self.sounds.exactly(name, level).ok());
            family.extend(inner.filter(|inner| seen.insert(inner.index)).cloned());
            next += 1;
        }
        family
    }

    /// Checks the sounds that one names. They must have been defined, and it need not.
    pub fn check_nesting(&self, sound: &Sound) -> Result<(), SoundError> {
        let mut walk = Walk { library: self, level: sound.level.as_ref(), path: Vec::new(), seen: HashMap::new() };
        walk.visit(sound).map(drop).map_err(|cause| blame("sound", &sound.name)(("sounds", cause)))
    }
}

/// What lies at and below a sound.
#[derive(Clone, Copy, Default)]
struct Depths {
    sounds: usize,
    has_scatterer: bool,
}

struct Walk<'a> {
    library: &'a Library,
    level: Option<&'a Name>,
    path: Vec<&'a str>,
    seen: HashMap<&'a Name, Depths>,
}

impl<'a> Walk<'a> {
    fn visit(&mut self, sound: &'a Sound) -> Result<Depths, String> {
        self.path.push(&sound.name);
        let mut below = Depths::default();
        for name in sound.inner_sounds() {
            let inner = self.visit_inner(name)?;
            below.sounds = below.sounds.max(inner.sounds);
            below.has_scatterer |= inner.has_scatterer;
        }
        self.path.pop();
        if below.has_scatterer && sound.scatter.is_some() {
            return Err(scatterer_within_scatterer(&sound.name));
        }
        Ok(Depths { sounds: below.sounds + 1, has_scatterer: below.has_scatterer || sound.scatter.is_some() })
    }

    fn visit_inner(&mut self, name: &'a Name) -> Result<Depths, String> {
        let known = self.seen.get(name).copied();
        if let Some(first) = self.path.iter().position(|outer| *outer == &**name) {
            return Err(format!("these sounds contain each other: {} -> {name}", self.path[first..].join(" -> ")));
        } else if self.path.len() + known.map_or(1, |known| known.sounds) > MAX_DEPTH {
            return Err(format!("sounds lie more than {MAX_DEPTH} deep: {} -> {name}", self.path.join(" -> ")));
        } else if let Some(known) = known {
            return Ok(known);
        }
        // A global sound may name one that only some levels have.
        let sounds = &self.library.sounds;
        let inner = sounds.exactly(name, self.level).or_else(|error| sounds.in_any_level(name).ok_or(error));
        let depths = self.visit(&inner.map_err(|error| error.to_string())?.definition)?;
        self.seen.insert(name, depths);
        Ok(depths)
    }
}

pub(super) fn scatterer_within_scatterer(name: &Name) -> String {
    format!("`{name}` is scattered, so no sound within it can be")
}
