//! How loud one sound would be anywhere in the level, for a map.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{DVec3, Vec3};
use tonegraph_acoustics::{Bounds, Ends, Pathfinder, Paths, Way};
use tonegraph_graph::units::amplitude_to_db;
use tonegraph_mixer_model::Name;

use super::carry::Carry;
use super::floor_plan::solids_of;
use super::solids::Solids;
use crate::ids::PlayKey;
use crate::library::SpatialKeys;
use crate::world::extent::Extent;
use crate::world::walls::Walls;
use crate::world::{World, WorldConfig};

/// A placed sound and the level round it, as they were at one moment. All its points are in the world's units.
pub struct Survey {
    solids: Solids,
    pathfinder: Pathfinder,
    walls: Walls,
    openness: BTreeMap<Name, f32>,
    config: WorldConfig,
    keys: Arc<SpatialKeys>,
    source: Extent,
    facing: Vec3,
    listener: Vec3,
    /// The factor on its occlusion.
    occlusion: f32,
}

impl Survey {
    /// Gives `None` for a play that has no position.
    pub(crate) fn new(key: PlayKey, world: &World) -> Option<Self> {
        let play = world.placed.all.get(key)?;
        let emitter = world.emitters.get(play.emitter).filter(|emitter| emitter.is_placed)?;
        let now = world.view.conditions();
        let surroundings = &world.surroundings;
        let doors = &surroundings.doors;
        let solids = solids_of(world);
        let listener = play.awake.as_ref().and_then(|awake| now.listeners.get(awake.attenuation.listener?));
        Some(Self {
            solids,
            pathfinder: Pathfinder::default(),
            walls: surroundings.geometry.walls.clone(),
            openness: doors.openness().clone(),
            config: now.config.clone(),
            keys: play.keys.clone(),
            source: emitter.extent().unwrap_or(Extent::new(&emitter.motion, Vec3::ZERO)),
            facing: emitter.motion.facing,
            listener: listener.unwrap_or(&now.listeners[0]).vantage(),
            occlusion: play.keys.occlusion * now.occlusion,
        })
    }

    fn metre(&self) -> f64 {
        self.config.units_per_metre.into()
    }

    fn to_units(&self, point: DVec3) -> Vec3 {
        (point * self.metre()).as_vec3()
    }

    /// How many of the world's units make a metre.
    pub fn units_per_metre(&self) -> f32 {
        self.config.units_per_metre
    }

    /// Where the listener is.
    pub fn listener(&self) -> [f32; 3] {
        self.listener.into()
    }

    /// The sound's nearest point to the listener.
    pub fn source(&self) -> [f32; 3] {
        self.source.nearest_to(self.listener).into()
    }

    /// The corners of a box round the sound, the listener, and the walls that are within the sound's range.
    pub fn bounds(&self) -> [[f32; 3]; 2] {
        let source = Vec3::from(self.source());
        let range = self.keys.max_m * self.config.units_per_metre;
        let of_solids = self.solids.space.bounds();
        let of_solids =
            (!self.solids.space.is_empty()).then(|| [of_solids.min, of_solids.max].map(|corner| self.to_units(corner)));
        let of_walls = self.walls.nearest(source.into()).flatten().map(Vec3::from);
        let corners =
            of_solids.into_iter().flatten().chain(of_walls).map(|corner| corner.clamp(source - range, source + range));
        let ends = [source.min(self.listener), source.max(self.listener)];
        corners.fold(ends, |[min, max], corner| [min.min(corner), max.max(corner)]).map(Into::into)
    }

    /// The lines along which a level plane cuts the meshes and the walls that are not open, within a box.
    pub fn outlines(&self, [min, max]: [[f32; 3]; 2], height: f32) -> Vec<[[f32; 3]; 2]> {
        let mut lines = Vec::new();
        let [min, max] = [min, max].map(|corner| Vec3::from(corner).as_dvec3() / self.metre());
        self.solids.space.section(Bounds { min, max }, f64::from(height) / self.metre(), |ends| {
            lines.push(ends.map(|end| self.to_units(end).into()));
        });
        for [low, high] in
            self.walls.plain_boxes(&self.openness).filter(|[low, high]| (low[1]..=high[1]).contains(&height))
        {
            let corners = [[low[0], low[2]], [high[0], low[2]], [high[0], high[2]], [low[0], high[2]]]
                .map(|[x, z]| [x, height, z]);
            lines.extend((0..4).map(|side| [corners[side], corners[(side + 1) % 4]]));
        }
        lines
    }

    fn paths_to(&mut self, listener: Vec3) -> Paths {
        let to_metres = |point: Vec3| point.as_dvec3() / self.metre();
        let ends = Ends { source: to_metres(self.source.nearest_to(listener)), listener: to_metres(listener) };
        let mut paths = Paths::new(ends, &self.solids.space);
        while paths.staleness().is_some() {
            paths.search(&self.solids.space, &mut self.pathfinder, self.keys.max_m.into());
        }
        paths
    }

    /// The gain at 1 kHz for a listener at a point, by distance, the cone and the walls. Reverb and echoes are left out.
    pub fn level_db(&mut self, listener: [f32; 3]) -> f32 {
        let listener = Vec3::from(listener);
        let source = self.source.nearest_to(listener);
        let distance_m = source.distance(listener) / self.config.units_per_metre;
        let cone = self.keys.cone(|| self.facing.dot((listener - source).normalize_or(self.facing)));
        let in_the_open = self.keys.rolloff(distance_m) * self.keys.horizon(distance_m) * cone;
        if in_the_open == 0.0 {
            return f32::NEG_INFINITY;
        }
        let paths = self.paths_to(listener);
        let occlusion_of = |way: &Way| {
            let points = way.points.iter().rev().map(|&point| self.to_units(point));
            self.walls.occlusion_along(points, &self.openness, self.config.units_per_metre)
        };
        let carry = Carry::of(&paths, &self.keys, &self.config, paths.ends().listener, occlusion_of)
            .scaled(self.occlusion, 1.0);
        let occlusion =
            self.occlusion * (occlusion_of(paths.straight()) * (1.0 - carry.round_share) + carry.round_occlusion);
        let dullness = occlusion * 1000.0 / self.config.occlusion_hz;
        let by_lowpass = (1.0 + dullness * dullness).sqrt().recip();
        amplitude_to_db(in_the_open * carry.gains.middle() * by_lowpass) + occlusion * self.config.occlusion_db
    }

    /// The points of each way round the walls to the listener, the loudest first.
    pub fn routes(&mut self) -> Vec<Vec<[f32; 3]>> {
        let paths = self.paths_to(self.listener);
        paths.routes().map(|way| way.points.iter().map(|&point| self.to_units(point).into()).collect()).collect()
    }
}
