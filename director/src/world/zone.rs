//! The `[[zone]]` table, and its portals.

use std::collections::BTreeMap;

use glam::Vec3;
use serde::{Deserialize, Serialize};
use tonegraph_graph::Decibels;
use tonegraph_mixer_model::Name;

use super::{Environment, ReverbPreset, Vector, array, check_box, check_vector};
use crate::error::{Fault, MILLISECONDS, in_range, is_named};

pub(super) const OUTSIDE: &str = "outside";

/// A `[[zone]]`: a box with a sound of its own, which holds while the listener is in it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Zone {
    pub(crate) name: Name,
    pub(crate) min: Option<[f32; 3]>,
    pub(crate) max: Option<[f32; 3]>,
    pub(crate) priority: i32,
    pub(crate) reverb: Option<ReverbPreset>,
    pub(crate) decay_s: Option<f32>,
    pub(crate) low_decay: Option<f32>,
    pub(crate) high_decay: Option<f32>,
    pub(crate) modulation: Option<f32>,
    pub(crate) size: Option<f32>,
    pub(crate) predelay_ms: Option<f32>,
    pub(crate) wet_db: Decibels,
    pub(crate) occlusion: f32,
    pub(crate) tone: f32,
    pub(crate) material: Option<Name>,
    pub(crate) outdoor: bool,
    pub(crate) underwater: bool,
    pub(crate) transition_ms: f32,
    pub(crate) ambient: Vec<Name>,
    #[serde(rename = "portal")]
    pub(crate) portals: Vec<Portal>,
    pub(crate) level: Option<Name>,
}

impl Default for Zone {
    fn default() -> Self {
        Self {
            name: Name::default(),
            min: None,
            max: None,
            priority: 0,
            reverb: None,
            decay_s: None,
            low_decay: None,
            high_decay: None,
            modulation: None,
            size: None,
            predelay_ms: None,
            wet_db: Decibels(0.0),
            occlusion: 1.0,
            tone: 1.0,
            material: None,
            outdoor: false,
            underwater: false,
            transition_ms: 300.0,
            ambient: Vec::new(),
            portals: Vec::new(),
            level: None,
        }
    }
}

impl Zone {
    /// A dry zone between two corners.
    pub fn new(name: &str, min: impl Vector, max: impl Vector) -> Self {
        Self { name: name.into(), min: Some(array(min)), max: Some(array(max)), ..Self::default() }
    }

    /// The zone named `outside`, which has no box and holds wherever no other does.
    pub fn outside() -> Self {
        Self { name: OUTSIDE.into(), ..Self::default() }
    }

    tonegraph_graph::setters! {
        /// Where zones overlap the higher wins, and then the smaller.
        priority: i32,
        /// Its reverb.
        reverb: ReverbPreset,
        /// Overrides the time to fall by 60 dB at 1 kHz.
        decay_s: f32,
        /// Overrides the bass's decay time against that, from 0.5 to 2.
        low_decay: f32,
        /// Overrides the treble's, from 0.2 to 1.
        high_decay: f32,
        /// Overrides how far the echoes wander, from 0 to 1.
        modulation: f32,
        /// Overrides the scale of the room, from 0.25 to 2.
        size: f32,
        /// Overrides the wait before the first echoes, up to 100.
        predelay_ms: f32,
        /// A gain on the preset's reverb.
        wet_db: f32,
        /// A factor on occlusion.
        occlusion: f32,
        /// A factor on the strength of its environment's [`Tone`](crate::Tone)s.
        tone: f32,
        /// Gives sounds in it the context tag `material.NAME`.
        material: &str => Name::from,
        /// Whether it is in the open.
        outdoor: bool,
        /// Whether it is under water.
        underwater: bool,
        /// How long it takes to set in.
        transition_ms: f32,
        /// The level that it belongs to. There it replaces a global zone of its name.
        level: &str => Name::from,
    }

    /// Adds a sound that loops while the listener is in it.
    pub fn ambient(mut self, sound: &str) -> Self {
        self.ambient.push(sound.into());
        self
    }

    /// Adds an opening to a neighbour.
    pub fn portal(mut self, portal: Portal) -> Self {
        self.portals.push(portal);
        self
    }

    #[doc(hidden)]
    pub fn as_outside(self) -> Self {
        Self { name: OUTSIDE.into(), ..self }
    }

    pub(crate) fn bounds(&self) -> Option<[Vec3; 2]> {
        Some([self.min?.into(), self.max?.into()])
    }

    pub(super) fn has_portals(&self) -> bool {
        !self.portals.is_empty()
    }

    pub(super) fn volume(&self) -> f32 {
        self.bounds().map_or(f32::INFINITY, |[min, max]| (max - min).element_product())
    }

    pub(crate) fn environment(&self) -> Environment {
        match (self.underwater, self.outdoor) {
            (true, _) => Environment::Underwater,
            (_, true) => Environment::Outdoor,
            _ => Environment::Indoor,
        }
    }

    pub(crate) fn check(&self) -> Result<(), Fault> {
        is_named(&self.name)?;
        match (self.min, self.max, *self.name == *OUTSIDE) {
            (Some(min), Some(max), false) => check_box(min, max)?,
            (None, None, true) => {}
            (.., true) => return Err(("min", "`outside` is all that no other zone covers, so it has no box".into())),
            (min, ..) => return Err((if min.is_none() { "min" } else { "max" }, "it is missing".into())),
        }
        in_range("decay_s", self.decay_s, 0.1..=100.0)?;
        in_range("low_decay", self.low_decay, 0.5..=2.0).and(in_range("high_decay", self.high_decay, 0.2..=1.0))?;
        in_range("modulation", self.modulation, 0.0..=1.0).and(in_range("size", self.size, 0.25..=2.0))?;
        in_range("predelay_ms", self.predelay_ms, 0.0..=100.0)?;
        in_range("wet_db", self.wet_db.0, f32::NEG_INFINITY..=40.0)?;
        in_range("occlusion", self.occlusion, 0.0..=10.0).and(in_range("tone", self.tone, 0.0..=10.0))?;
        in_range("transition_ms", self.transition_ms, MILLISECONDS)?;
        let check_portal = |portal: &Portal| {
            check_vector("at", portal.at)?;
            in_range("radius_m", portal.radius_m, 0.01..=1e6).and(in_range("openness", portal.openness, 0.0..=1.0))
        };
        self.portals
            .iter()
            .try_for_each(check_portal)
            .map_err(|(key, cause)| ("portal", format!("its `{key}`: {cause}")))
    }
}

/// A `[[zone.portal]]`: near it, the zone blends towards a neighbour, up to half way. The neighbour needs one back.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Portal {
    pub(crate) to: Name,
    pub(crate) at: [f32; 3],
    pub(crate) name: Option<Name>,
    pub(crate) radius_m: Option<f32>,
    pub(crate) openness: Option<f32>,
}

impl Portal {
    /// An open one.
    pub fn new(to: &str, at: impl Vector) -> Self {
        Self { to: to.into(), at: array(at), name: None, radius_m: None, openness: None }
    }

    tonegraph_graph::setters! {
        /// A name by which it is opened and shut, together with any other portal or wall of that name.
        name: &str => Name::from,
        /// From how far the blend sets in. The default is 3.
        radius_m: f32,
        /// How far open it starts, from 0 to 1.
        openness: f32,
    }

    /// How far it is open, given how far the game has opened the doors.
    pub(super) fn openness_among(&self, doors: &BTreeMap<Name, f32>) -> f32 {
        self.name.as_ref().and_then(|name| doors.get(name).copied()).or(self.openness).unwrap_or(1.0)
    }
}
