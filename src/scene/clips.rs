//! Finds and checks the files that a scene's sounds name, and readies them for the engine that is about to load it.

use std::collections::BTreeSet;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tonegraph_director::LoadJob;

use super::{Place, Scene};
use crate::Error;
use crate::assets::{PatternFinder, Progress, is_pattern};
use crate::engine::Shared;
use crate::files::Prepared;
use crate::sounds::{Definition, Sound};

/// Whoever wants to know how far loading has got.
#[derive(Clone, Default)]
pub(super) struct Reporter(pub Option<Arc<dyn Fn(Progress) + Send + Sync>>);

impl Reporter {
    pub fn report(&self, progress: Progress) {
        if let Some(report) = &self.0 {
            report(progress);
        }
    }

    /// Does something with each of some files, and reports each.
    fn each<T>(&self, files: Vec<T>, mut work: impl FnMut(T)) {
        let total = files.len();
        for (done, file) in (1..).zip(files) {
            work(file);
            self.report(Progress::new(done, total));
        }
    }
}

impl fmt::Debug for Reporter {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Reporter").finish_non_exhaustive()
    }
}

/// A pattern, and the folder that it starts from.
pub(super) type Patterns = BTreeSet<(PathBuf, String)>;

impl Scene {
    pub(super) fn sounds(&self) -> impl Iterator<Item = (&Sound, &Place)> {
        self.definitions.iter().filter_map(|(definition, place)| match definition {
            Definition::Sound(sound) => Some((&**sound, place)),
            _ => None,
        })
    }

    /// Whether a clip is left to another of the project's banks.
    pub(super) fn is_elsewhere(&self, path: &Path) -> bool {
        self.bank.as_ref().is_some_and(|bank| bank.other_clips.contains(path))
    }

    /// Puts the files that each pattern matches in its place. A path that leads out of its archive is a fault in any case.
    pub(super) fn find_clips(&mut self) -> Result<(), Error> {
        let mut finder = PatternFinder::new(&self.resources.assets.mounts);
        let mut faults = Vec::new();
        let mut files = BTreeSet::new();
        for (definition, place) in Arc::make_mut(&mut self.definitions) {
            let Definition::Sound(sound) = definition else { continue };
            sound.expand_clips(|folder, written| {
                if is_pattern(&written) {
                    self.patterns.insert((folder.into(), written.clone()));
                }
                finder.find(folder, &written).unwrap_or_else(|error| {
                    let is_missing = matches!(error, Error::File { .. });
                    let errors = if is_missing { &mut self.missing_clips } else { &mut faults };
                    errors.push(error.at(place.of_clips()));
                    self.unmatched.insert(tonegraph_director::resolve_path(folder, &written));
                    vec![written]
                })
            });
            files.extend(sound.takes().into_iter().flat_map(|takes| takes.jobs).map(|job| job.path));
        }
        self.clip_versions = files.iter().map(|path| self.resources.assets.mounts.version(path)).collect();
        self.clip_files = files.into();
        Error::all(faults)
    }

    /// Reads through the clips that are loaded from the start, and the headers of the others.
    pub(super) fn check_clips(&mut self) {
        let mut uses = Vec::new();
        for (sound, place) in self.sounds() {
            let resident: BTreeSet<_> = sound.resident_jobs(&self.settings.locale).into_iter().collect();
            let jobs = sound.takes().into_iter().flat_map(|takes| takes.jobs);
            let here = jobs.filter(|job| !self.is_elsewhere(&job.path) && !self.unmatched.contains(&job.path));
            uses.extend(here.map(|job| (resident.contains(&job), job, place)));
        }
        let assets = &self.resources.assets;
        let mut missing = Vec::new();
        self.reporter.each(uses, |(is_resident, job, place)| {
            let outcome = match is_resident {
                true => assets.outline(&job.path).and_then(|outline| outline.budgeted_bytes(job.keeping)).map(drop),
                false => assets.probe(&job.path),
            };
            missing.extend(outcome.err().map(|error| error.at(place.of_clips())));
        });
        self.missing_clips.extend(missing);
    }

    /// The clips that are loaded with it in a locale.
    fn first_jobs(&self, locale: &str) -> Vec<(LoadJob, &Place)> {
        let own_group = self.bank.as_ref().and_then(|bank| bank.manifest.part.own_group());
        let mut seen = BTreeSet::new();
        let mut first = Vec::new();
        for (sound, place) in self.sounds() {
            let jobs = match own_group == Some(&sound.clip_group()) {
                true => sound.jobs_in(locale),
                false => sound.resident_jobs(locale),
            };
            let here = jobs.into_iter().filter(|job| !self.is_elsewhere(&job.path) && seen.insert(job.clone()));
            first.extend(here.map(|job| (job, place)));
        }
        first
    }

    /// Its clips that have been edited since an `earlier` reading of it, or that the engine has had from some other file system.
    pub(super) fn changed_clips(&self, engine: &Shared, earlier: Option<&Self>) -> BTreeSet<PathBuf> {
        let mut changed = self.superseded_clips(engine);
        if let Some(earlier) = earlier {
            changed.extend(self.edited_clips(earlier));
        }
        changed
    }

    pub(crate) fn edited_clips(&self, earlier: &Self) -> Vec<PathBuf> {
        let mounts = &self.resources.assets.mounts;
        let versions = earlier.clip_files.iter().zip(&*earlier.clip_versions);
        versions.filter(|&(path, version)| mounts.version(path) != *version).map(|(path, _)| path.clone()).collect()
    }

    fn superseded_clips(&self, engine: &Shared) -> BTreeSet<PathBuf> {
        let own = &self.resources.assets.mounts;
        let engines = engine.lock().resources.assets.mounts.clone();
        let is_superseded = |path: &&PathBuf| {
            (own.is_mounted(path) || own.embedded(path).is_some())
                && engines.version(path).is_some_and(|version| Some(version) != own.version(path))
        };
        self.clip_files.iter().filter(|_| !self.is_part()).filter(is_superseded).cloned().collect()
    }

    /// The clips that the engine lacks or whose files have `changed`, as far as its budget goes.
    ///
    /// The engine finds them for as long as they are held. It is not locked while they are read, so it plays on.
    pub(super) fn prepare_ahead(&self, engine: &Shared, changed: &BTreeSet<PathBuf>) -> Result<Vec<Prepared>, Error> {
        let mut core = engine.lock();
        if !core.decodes_clips() {
            return Ok(Vec::new());
        }
        let mut room = core.clip_room().min(self.clip_budget.unwrap_or(usize::MAX));
        let locale = core.director.library.clips.locale().clone();
        let mut wanted = Vec::new();
        for (job, place) in core.unlocked(|| self.first_jobs(&locale)) {
            if !core.director.library.clips.is_ready(&job) || changed.contains(&job.path) {
                wanted.push((job, place));
            }
            core.give_way();
        }
        drop(core);

        let assets = &self.resources.assets;
        let mut prepared = Vec::new();
        let mut faults = Vec::new();
        self.reporter.each(wanted, |(job, place)| {
            let outcome = assets.outline(&job.path).and_then(|outline| {
                if let Some(left) = room.checked_sub(outline.budgeted_bytes(job.keeping)?) {
                    prepared.push(assets.prepare(&outline, job.keeping)?);
                    room = left;
                }
                Ok(())
            });
            faults.extend(outcome.err().filter(|_| !self.allows_missing_clips).map(|error| error.at(place.of_clips())));
        });
        Error::all(faults).map(|()| prepared)
    }
}
