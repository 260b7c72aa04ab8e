//! Changes to the graph and the mixer. Each is prepared and compiled on a copy without the lock, and then committed.

use std::sync::Arc;

use parking_lot::MutexGuard;
use tonegraph_director::{Definition, MixerState, SoundGraphs, match_twins, wire_reverb_feeds};
use tonegraph_mixer_model::{Lowered, MixerFeatures};
use tonegraph_scheduler::Editor;

use super::{Locked, Resources};
use crate::mixer::{Change, Mixer, Preferences};
use crate::{Diagram, Edit, Error, Graph};

/// A scene's own steps in the edit that brings in its mixer, and what builds the nodes of both.
pub(crate) struct SceneEdit<'a> {
    pub steps: &'a dyn Fn(&mut Edit) -> Result<(), Error>,
    pub resources: &'a Resources,
}

/// A draft that other calls overtake this often is made under the lock, so that they can't hold it up for ever.
const UNLOCKED_RETRIES: usize = 3;

/// Makes a mixer from the present one. It may be called again, if that changes meanwhile.
pub(super) type MixerChange<'a> = &'a dyn Fn(&MixerState) -> Result<MixerState, Error>;

impl<'a> Locked<'a> {
    fn editor(&mut self) -> MutexGuard<'a, Editor> {
        self.wait_for(&self.shared.editor)
    }

    /// Runs `work` on an editor that is up to date, without the lock.
    fn with_editor<T>(&mut self, editor: &mut Editor, work: impl FnOnce(&mut Editor) -> T) -> T {
        let basis = self.controller().basis();
        self.unlocked(|| {
            editor.catch_up(basis);
            work(editor)
        })
    }

    fn compile<T>(
        &mut self,
        editor: &mut Editor,
        steps: impl FnOnce(&mut Edit) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let steps = |graph: &mut Edit| {
            let result = steps(graph)?;
            match_twins(graph);
            wire_reverb_feeds(graph);
            Ok::<T, Error>(result)
        };
        let (result, compiled) = self.with_editor(editor, |editor| editor.compile(steps))?;
        self.director.commit(compiled);
        self.place_nodes();
        Ok(result)
    }

    /// Compiles a sound's sources and effects, without the lock.
    pub fn compile_graphs(&mut self, definition: &Definition) -> Result<SoundGraphs, Error> {
        match definition {
            Definition::Sound(sound) if sound.has_graphs() => {
                let compiler = self.controller().graph_compiler();
                let resources = self.resources_for_edit(&self.resources);
                self.unlocked(|| SoundGraphs::compile(sound, &compiler, &resources.builder()))
            }
            _ => Ok(SoundGraphs::default()),
        }
    }

    /// What builds the nodes of this call.
    fn resources_for_edit(&self, resources: &Resources) -> Resources {
        resources.for_edit(self.clip_room(), self.denies_files)
    }

    pub fn edit<T>(
        &mut self,
        steps: impl FnOnce(&mut Edit, &Resources, &Lowered) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.controller().check_backlog()?;
        let mut editor = self.editor();
        let resources = self.resources_for_edit(&self.resources);
        let mixer = self.mixer().clone();
        self.compile(&mut editor, move |graph| {
            let result = steps(graph, &resources, &mixer.lowered)?;
            if let Some(node) = mixer.lowered.missing_from(graph) {
                let cause = format!("node `{node}` belongs to the mixer, so only a change to that can remove it");
                return Err(Error::Invalid(cause));
            }
            mixer.lowered.choose_output(graph)?;
            Ok(result)
        })
    }

    /// A copy of the graph, with the goal of each tween that has started.
    pub fn graph(&mut self) -> Graph {
        let snapshot = self.controller().snapshot();
        self.unlocked(|| snapshot.into_graph())
    }

    /// What runs, from each sound's own graph to the device.
    pub fn plan(&mut self) -> Diagram {
        let mut diagram = Diagram::default();
        let graphs = self.director.library.voice_graphs();
        let stages = self.controller().first_voice_stages();
        self.unlocked(|| {
            for graph in graphs {
                graph.draw(&mut diagram, &stages);
            }
        });
        let mut editor = self.editor();
        self.controller().draw_templates(&mut diagram);
        self.with_editor(&mut editor, |editor| editor.draw(&mut diagram));
        diagram
    }

    /// Drops the nodes and edges that have faded out, unless an edit is under way, which does that too.
    pub(super) fn prune_graph(&mut self) {
        let Some(mut editor) = self.shared.editor.try_lock() else { return };
        if self.controller().may_prune(editor.first_expiry())
            && let Some(compiled) = self.with_editor(&mut editor, Editor::prune)
        {
            self.director.commit(compiled);
        }
    }

    /// Makes changes to the mixer, in one commit with any scene's steps.
    pub fn mix(&mut self, changes: &[Change], scene: Option<SceneEdit<'_>>) -> Result<(), Error> {
        self.controller().check_backlog()?;
        let over_s = changes.iter().find_map(Change::duration_s);
        let change = |present: &MixerState| {
            let mut mixer = present.mixer.clone();
            mixer.apply_all(changes)?;
            if let Some(seconds) = over_s.filter(|seconds| !(0.0..=1e6).contains(seconds)) {
                return Err(Error::Invalid(format!("`over_s` must be from 0 to 1000000, not {seconds}")));
            }
            Ok(MixerState::new(mixer, present.preferences.clone(), present.features.clone()))
        };
        self.change_mixer(&change, over_s, scene)
    }

    pub fn set_mixer(&mut self, mixer: &Mixer) -> Result<(), Error> {
        self.controller().check_backlog()?;
        let change = |present: &MixerState| {
            mixer.check()?;
            Ok(MixerState::new(mixer.clone(), present.preferences.clone(), present.features.clone()))
        };
        self.change_mixer(&change, None, None)
    }

    pub fn prefer(&mut self, change: impl FnOnce(&mut Preferences)) -> Result<(), Error> {
        let _turn = self.wait_for(&self.shared.preferences_turn);
        let mut preferences = self.mixer().preferences.clone();
        // It may be the program's own code, which may call a handle.
        self.unlocked(|| change(&mut preferences));
        preferences.check()?;
        self.change_mixer(
            &|present| Ok(MixerState::new(present.mixer.clone(), preferences.clone(), present.features.clone())),
            None,
            None,
        )
    }

    /// Adds to the graph the rooms, once the world has a use for them, and the feeds for sounds' sends.
    pub fn fit_features(&mut self) -> Result<(), Error> {
        let send_targets = self.director.library.send_targets().to_vec();
        let mut features = MixerFeatures { send_targets, ..self.mixer().features.clone() };
        self.director.world().complete_features(&mut features);
        if features == self.mixer().features {
            return Ok(());
        }
        let change = |present: &MixerState| {
            // Another thread may have added some meanwhile.
            let features = MixerFeatures {
                reverb: features.reverb || present.features.reverb,
                neighbours: features.neighbours || present.features.neighbours,
                reflections: features.reflections || present.features.reflections,
                ..features.clone()
            };
            Ok(MixerState::new(present.mixer.clone(), present.preferences.clone(), features))
        };
        self.change_mixer(&change, None, None)
    }

    pub(super) fn change_mixer(
        &mut self,
        change: MixerChange<'_>,
        over_s: Option<f64>,
        scene: Option<SceneEdit<'_>>,
    ) -> Result<(), Error> {
        let mut draft = self.draft_mixer(change)?;
        let geometry = self.index_next_level(&draft);
        let mut editor = None;
        let mut scene = scene;
        // The state whose nodes the graph has, where that is not the director's.
        let mut committed: Option<MixerState> = None;
        loop {
            self.renew_draft(&mut draft, change)?;
            let has_same_shape =
                committed.as_ref().map_or(draft.has_same_shape, |committed| draft.is_shaped_as(committed));
            if has_same_shape && scene.is_none() {
                break;
            }
            let Some(editor) = &mut editor else {
                // Whoever had the editor may have changed the mixer, so the draft is looked at again.
                editor = Some(self.editor());
                continue;
            };
            let earlier = committed.as_ref().unwrap_or(&draft.base);
            self.reshape(editor, earlier, &draft.next, scene.take())?;
            committed = Some(self.unlocked(|| draft.next.clone()));
        }
        if committed.is_none() {
            draft.next.check_new_snapshots(&draft.base, self.director.controller.graph())?;
        }

        let geometry = geometry.filter(|geometry| geometry.has_definitions_of(self.director.world().geometry()));
        let old_geometry = geometry.map(|geometry| self.director.world().replace_geometry(geometry));
        let old_mixer = self.director.adopt_mixer(draft.next, over_s)?;
        drop(editor);
        self.fetch_clips(self.director.controller.held_frame().is_some());
        self.discard((old_mixer, old_geometry, draft.base, committed));
        self.follow_output()
    }

    fn draft_mixer(&mut self, change: MixerChange<'_>) -> Result<MixerDraft, Error> {
        let base = self.mixer().clone();
        self.unlocked(|| MixerDraft::new(base, change))
    }

    /// Makes a change again if another call has changed the mixer since, so that neither is lost.
    fn renew_draft(&mut self, draft: &mut MixerDraft, change: MixerChange<'_>) -> Result<(), Error> {
        for _ in 0..UNLOCKED_RETRIES {
            if Arc::ptr_eq(&draft.base, self.mixer()) {
                return Ok(());
            }
            let base = self.mixer().clone();
            self.unlocked(|| MixerDraft::new(base, change).map(|new| *draft = new))?;
        }
        if !Arc::ptr_eq(&draft.base, self.mixer()) {
            *draft = MixerDraft::new(self.mixer().clone(), change)?;
        }
        Ok(())
    }

    /// The world's zones and walls as they will be, if a draft changes the level.
    fn index_next_level(&mut self, draft: &MixerDraft) -> Option<tonegraph_director::Geometry> {
        let level = |state: &MixerState| state.mixer.level().map(|level| level.name().clone());
        let next = Some(level(&draft.next)).filter(|next| *next != level(&draft.base))?;
        let mut geometry = self.director.world().geometry().draft();
        self.unlocked(|| geometry.index(next.as_ref()));
        Some(geometry)
    }

    fn reshape(
        &mut self,
        editor: &mut Editor,
        earlier: &MixerState,
        next: &MixerState,
        scene: Option<SceneEdit<'_>>,
    ) -> Result<(), Error> {
        let resources = self.resources_for_edit(scene.as_ref().map_or(&self.resources, |scene| scene.resources));
        self.compile(editor, |graph| {
            next.reshape(earlier, graph, &resources.builder())?;
            if let Some(scene) = scene {
                (scene.steps)(graph)?;
            }
            Ok(next.check_new_snapshots(earlier, graph)?)
        })
    }
}

/// A mixer that has yet to be adopted, and the one that it was made from.
struct MixerDraft {
    base: Arc<MixerState>,
    next: MixerState,
    has_same_shape: bool,
}

impl MixerDraft {
    fn new(base: Arc<MixerState>, change: MixerChange<'_>) -> Result<Self, Error> {
        let next = change(&base)?;
        Ok(Self { has_same_shape: next.lowered.has_shape_of(&base.lowered), base, next })
    }

    fn is_shaped_as(&self, other: &MixerState) -> bool {
        self.next.lowered.has_shape_of(&other.lowered)
    }
}
