//! Gives an engine a scene's graph, mixer and files, and takes them out again.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Scene;
use super::definitions::Definitions;
use super::graph_tables::GraphTables;
use super::loaded::{Loaded, Withdrawal};
use crate::engine::{Locked, Resources, SceneEdit};
use crate::files::Assets;
use crate::mixer::Change;
use crate::sounds::Definition;
use crate::{Edit, Error};

impl Scene {
    pub(super) fn is_part(&self) -> bool {
        self.bank.as_ref().is_some_and(|bank| bank.is_part())
    }

    fn own_group(&self) -> Option<&crate::Name> {
        self.bank.as_ref()?.manifest.part.own_group()
    }

    /// Whether it is one of a project's banks, and another of those has brought the definitions.
    pub(super) fn joins_project(&self, core: &Locked<'_>) -> Result<bool, Error> {
        let Some(other) = core.scenes.siblings_of(self).next() else { return Ok(false) };
        let edition = |scene: &Self| scene.bank.as_ref().map(|bank| bank.manifest.edition);
        if edition(other) != edition(self) {
            let cause = format!(
                "`{}` is loaded, and was packed from other definitions; pack both again, or give two projects two names",
                other.path.display()
            );
            return Err(Error::file(&self.path, cause));
        }
        Ok(true)
    }

    pub(super) fn join(&self, core: &mut Locked<'_>) {
        let resources = core.resources_with(self);
        core.adopt(self, resources, None);
    }

    /// The clips that it has brought to a project, and that no other of these banks has.
    fn clips_not_in(&self, others: &[&Self]) -> BTreeSet<PathBuf> {
        let own = self.bank.iter().filter(|_| !others.is_empty()).flat_map(|bank| &bank.own_clips);
        own.filter(|path| others.iter().all(|other| other.is_elsewhere(path))).cloned().collect()
    }

    /// Changes the graph and the mixer for it, in the place of an `earlier` version of itself. Its definitions have yet to be made.
    pub(super) fn begin_defining(&self, core: &mut Locked<'_>, earlier: Option<&Self>) -> Result<Definitions, Error> {
        let record = core.unlocked(|| Loaded::new(self));
        let old = earlier.and_then(|earlier| core.scenes.find(earlier)).cloned();
        let withdrawal = old.as_ref().map(|old| core.plan_withdrawal(old, Some(&record))).unwrap_or_default();
        core.withdraw(&withdrawal, &BTreeSet::new())?;

        let resources = core.resources_with(self);
        let own_changes = self.changes.iter().map(|(_, change)| change);
        let changes: Vec<_> = core.unlocked(|| withdrawal.changes.iter().chain(own_changes).cloned().collect());
        let outcome = core.change_graph_and_mixer(&changes, earlier.map(|scene| &scene.graph), &self.graph, &resources);
        outcome.map_err(|error| self.places.locate(self.graph.locate(error)))?;
        if let Some(old) = &old {
            core.scenes.remove(old);
        }
        core.adopt(self, resources, Some(record));
        core.discard((changes, old));

        let mut definitions = core.unlocked(|| {
            let has_same_geometry = earlier.is_some_and(|earlier| earlier.geometry().eq(self.geometry()));
            Definitions::new(withdrawal, self.definitions.clone(), has_same_geometry)
        });
        if let Some((config, place)) = &self.world {
            definitions.faults.extend(place.blame(core.director.configure_world(config.clone())).err());
        }
        Ok(definitions)
    }

    /// Takes it out of an engine.
    pub(super) fn undefine(&self, core: &mut Locked<'_>) -> Result<(), Error> {
        let not_loaded = || Error::Invalid(format!("`{}` is not loaded", self.path.display()));
        let gone = core.scenes.find(self).ok_or_else(not_loaded)?.clone();
        let withdrawal = core.plan_withdrawal(&gone, None);
        let scenes = core.scenes.clone();
        let siblings: Vec<_> = scenes.siblings_of(&gone.scene).collect();
        let lost_clips = core.unlocked(|| gone.scene.clips_not_in(&siblings));

        if let Some(cue) = gone.scene.script.first() {
            core.script.cancel(cue.location.path());
        }
        core.withdraw(&withdrawal, &lost_clips)?;
        let graph = Some(&gone.scene.graph).filter(|_| siblings.is_empty());
        core.change_graph_and_mixer(&withdrawal.changes, graph, &GraphTables::default(), &core.resources.clone())?;
        core.scenes.remove(&gone);
        core.forget_files_of(&gone.scene);
        if let Some(group) = gone.scene.own_group() {
            // It has gone already if its sounds have.
            let _ = core.director.library.clips.unload(group);
        }
        for path in &lost_clips {
            core.director.library.clips.withdraw(path);
            core.give_way();
        }
        let restored = core.unlocked(|| Definitions::new(withdrawal, Arc::default(), false));
        let outcome = Error::all(restored.finish(core)).and_then(|()| core.reload_plays());
        core.fetch_clips(false);
        core.free_garbage();
        core.discard(lost_clips);
        core.discard(scenes);
        core.discard(gone);
        outcome
    }

    /// Has the engine read the files that have `changed`, and those that it has been waiting for from this bank.
    pub(super) fn bring_clips(&self, core: &mut Locked<'_>, changed: &BTreeSet<PathBuf>) {
        for path in changed {
            core.director.library.clips.renew(path);
            core.give_way();
        }
        for path in self.bank.iter().filter(|bank| bank.is_part()).flat_map(|bank| &bank.own_clips) {
            core.director.library.clips.retry(path);
            core.give_way();
        }
        if let Some(group) = self.own_group() {
            // A damaged manifest may name one that no sound is in.
            let _ = core.director.library.clips.load(group);
        }
        core.fetch_clips(true);
    }

    fn geometry(&self) -> impl Iterator<Item = &Definition> {
        self.definitions.iter().map(|(definition, _)| definition).filter(|definition| definition.is_geometry())
    }
}

impl Locked<'_> {
    fn plan_withdrawal(&mut self, gone: &Arc<Loaded>, successor: Option<&Loaded>) -> Withdrawal {
        let scenes = self.scenes.clone();
        let mixer = self.mixer().clone();
        self.unlocked(move || scenes.withdrawal(gone, successor, &mixer.mixer))
    }

    /// Takes out definitions, apart from zones and walls, and stops what must not outlast those or some clips' files.
    fn withdraw(&mut self, withdrawal: &Withdrawal, lost_clips: &BTreeSet<PathBuf>) -> Result<(), Error> {
        for key in &withdrawal.removed {
            self.director.undefine(key);
            self.give_way();
        }
        if !withdrawal.removed.is_empty() || !lost_clips.is_empty() {
            self.director.stop_orphans(|path: &Path| lost_clips.contains(path), &withdrawal.buses)?;
        }
        withdrawal.world.clone().map_or(Ok(()), |config| Ok(self.director.configure_world(config)?))
    }

    fn resources_with(&mut self, scene: &Scene) -> Arc<Resources> {
        let known = self.resources.clone();
        self.unlocked(move || {
            let mut resources = Resources::clone(&known);
            resources.merge(scene.resources.clone());
            resources.into()
        })
    }

    /// Notes that a scene is loaded.
    fn adopt(&mut self, scene: &Scene, resources: Arc<Resources>, record: Option<Arc<Loaded>>) {
        let scenes = self.scenes.clone();
        let (record, covered) = self.unlocked(move || {
            let record = record.unwrap_or_else(|| Loaded::new(scene));
            let covered = scenes.covered_by(&record);
            (record, covered)
        });
        for old in &covered {
            self.scenes.remove(old);
        }
        self.scenes.add(record);
        let old = std::mem::replace(&mut self.resources, resources);
        self.discard((old, covered));
    }

    /// Goes back to the files and the sub-graphs of the scenes that are left.
    fn forget_files_of(&mut self, gone: &Scene) {
        let known = self.resources.clone();
        let scenes = self.scenes.clone();
        let assets = Assets::new(self.settings.mounts.clone());
        let resources = self.unlocked(move || {
            let mut resources = Resources::clone(&known);
            resources.assets = assets;
            resources.subgraphs.clear();
            resources.received_clips.clear();
            resources.folder = PathBuf::new();
            for loaded in &scenes.all {
                resources.merge(loaded.scene.resources.clone());
                for path in gone.clip_files.difference(&loaded.scene.clip_files) {
                    resources.assets.forget(path);
                }
            }
            resources
        });
        let old = std::mem::replace(&mut self.resources, resources.into());
        self.discard(old);
    }

    fn change_graph_and_mixer(
        &mut self,
        changes: &[Change],
        removed: Option<&GraphTables>,
        added: &GraphTables,
        resources: &Resources,
    ) -> Result<(), Error> {
        let steps = |graph: &mut Edit| {
            if let Some(removed) = removed {
                removed.remove_from(graph);
            }
            added.add_to(graph, resources)
        };
        self.mix(changes, Some(SceneEdit { steps: &steps, resources }))
    }

    /// Has what is playing follow the definitions and clips as they now are.
    pub fn reload_plays(&mut self) -> Result<(), Error> {
        for play in self.director.plays_to_reload() {
            self.director.reload(play)?;
            self.give_way();
        }
        Ok(())
    }
}
