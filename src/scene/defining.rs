//! Gives an engine a scene's definitions. The engine is locked for one at a time, so that a game's calls come between.

use std::sync::Arc;

use tonegraph_director::Geometry;

use super::{Place, Scene};
use crate::engine::{Locked, Resources, SceneEdit};
use crate::sounds::Definition;
use crate::world::WorldConfig;
use crate::{Edit, Engine, Error};

impl Engine {
    /// Adds a scene's definitions, loads the clips that are in no group, and starts its script.
    /// The engine keeps its own settings.
    pub fn load(&mut self, scene: &Scene) -> Result<(), Error> {
        let _decoded = scene.decode_ahead(self, &[])?;
        scene.define(&mut self.lock(), None)?;
        self.start_script(&scene.script);
        Ok(())
    }
}

impl Scene {
    /// Adds its definitions, in the place of those of an `earlier` version of itself.
    pub(super) fn define(&self, core: &mut Locked<'_>, earlier: Option<&Self>) -> Result<(), Error> {
        self.define_graph_and_mixer(core, earlier)?;
        let mut faults = Vec::new();
        match &self.world {
            Some((config, place)) => faults.extend(place.blame(core.director.configure_world(config.clone())).err()),
            None if earlier.is_some_and(|earlier| earlier.world.is_some()) => {
                core.director.configure_world(WorldConfig::default())?
            }
            None => {}
        }

        let definitions = core.unlocked(|| self.definitions_by_rank());
        let is_geometry_kept = core.unlocked(|| match earlier {
            Some(earlier) => earlier.geometry().eq(self.geometry()),
            None => self.geometry().next().is_none(),
        });
        let mut geometry =
            if earlier.is_some() { Geometry::default() } else { core.director.world().geometry().draft() };
        for (definition, place) in definitions {
            let outcome = match definition.is_geometry() {
                true if is_geometry_kept => continue,
                true => core.director.define_in(&mut geometry, definition.clone()),
                false => match core.compile_graphs(definition) {
                    Ok(graphs) => core.director.define(definition.clone(), graphs),
                    Err(error) => {
                        faults.push(place.locate_graph_fault(error));
                        continue;
                    }
                },
            };
            faults.extend(place.blame(outcome).err());
            core.give_way();
        }
        if !is_geometry_kept {
            let level = core.mixer().mixer.level().map(|level| level.name().clone());
            core.unlocked(|| geometry.index(level.as_ref()));
            let old = core.director.world().replace_geometry(geometry);
            core.discard(old);
        }
        core.fetch_clips(true);
        faults.extend(core.fit_rooms().err());
        Error::all(faults)
    }

    fn define_graph_and_mixer(&self, core: &mut Locked<'_>, earlier: Option<&Self>) -> Result<(), Error> {
        let known = core.resources.clone();
        let mixer = core.mixer().clone();
        let (resources, changes) = core.unlocked(|| {
            let mut resources = Resources::clone(&known);
            resources.merge(self.resources.clone());
            let mut changes =
                earlier.map(|earlier| earlier.places.removals(&self.places, &mixer.mixer)).unwrap_or_default();
            changes.extend_from_slice(&self.changes);
            (resources, changes)
        });
        let steps = |graph: &mut Edit| {
            if let Some(earlier) = earlier {
                earlier.graph.remove_from(graph);
            }
            self.graph.add_to(graph, &resources)
        };
        let outcome = core.mix(&changes, Some(SceneEdit { steps: &steps, resources: &resources }));
        outcome.map_err(|error| self.places.locate(self.graph.locate(error)))?;
        core.resources = Arc::new(resources);
        core.discard((known, mixer, changes));
        Ok(())
    }

    /// Each can name those before it.
    fn definitions_by_rank(&self) -> Vec<&(Definition, Place)> {
        let mut definitions: Vec<_> = self.definitions.iter().collect();
        definitions.sort_by_key(|(definition, _)| definition.rank());
        definitions
    }

    fn geometry(&self) -> impl Iterator<Item = &Definition> {
        self.definitions.iter().map(|(definition, _)| definition).filter(|definition| definition.is_geometry())
    }
}
