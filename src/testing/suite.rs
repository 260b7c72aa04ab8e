//! Renders every scene below a folder, and compares each with its reference.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Instant;

use rayon::prelude::*;

use super::exhibits::{self, EXCERPT_S};
use super::{Outcome, version_1};
use crate::analysis::{Recording, TrackPair, release_of, version_of};
use crate::assets::Mounts;
use crate::capture::RELEASE;
use crate::files::WavFile;
use crate::{Error, Loader, WavFormat, save_file};

const GRAPH: &str = "graph.txt";
const LINES_SHOWN: usize = 10;
const STRETCHES_SHOWN: usize = 4;

/// What `tonegraph test` runs. The reference of `name.toml` is the folder `name.reference` beside it.
#[derive(Clone, Debug, Default)]
pub struct Suite {
    loader: Loader,
    accept: bool,
    shard: Option<(usize, usize)>,
    tolerance_db: Option<f32>,
}

impl Suite {
    /// One that asks for the same bits.
    pub fn new() -> Self {
        Self::default()
    }

    tonegraph_graph::setters! {
        /// What reads the scenes, if they use kinds of node of your own.
        loader: Loader,
        /// Whether it stores what it renders as the new references. A scene that fails an expectation is not stored.
        accept: bool,
        /// How far a sample may be from its reference, in dBFS.
        tolerance_db: f32,
    }

    /// Runs only every `count`th scene, from number `index`, which counts from 1.
    pub fn shard(self, index: usize, count: usize) -> Self {
        Self { shard: Some((index, count)), ..self }
    }

    /// Runs one scene, or in parallel each `.toml` file below a folder that has a `[scene]`.
    pub fn run(&self, path: impl AsRef<Path>) -> Result<Vec<Outcome>, Error> {
        let path = path.as_ref();
        let (index, count) = self.shard.unwrap_or((1, 1));
        if !(1..=count).contains(&index) {
            return Err(Error::Invalid(format!("shard {index}/{count} does not exist; shards count from 1")));
        } else if self.tolerance_db.is_some_and(|db| db.is_nan() || db > 0.0) {
            return Err(Error::Invalid("the tolerance must be a level below full scale, such as -90".into()));
        }
        // A file that can't be parsed or that has a reference may be a scene, and must not pass unseen.
        let is_scene = |file: &PathBuf| {
            let table = Mounts::default().text(file).ok().and_then(|text| text.parse::<toml::Table>().ok());
            table.is_none_or(|table| table.contains_key("scene")) || file.with_extension("reference").is_dir()
        };
        let scenes: Vec<_> = Mounts::default().toml_files(path)?.into_iter().filter(is_scene).collect();
        if scenes.is_empty() {
            return Err(Error::file(path, "there is no `.toml` file with a `[scene]` below it"));
        }
        let run = |file: &PathBuf| {
            let start = Instant::now();
            let name = file.strip_prefix(path).ok().filter(|name| *name != Path::new("")).unwrap_or(file);
            let invalid =
                |error: Error| Outcome { failures: vec![error.to_string()], is_invalid: true, ..Outcome::default() };
            let outcome = self.run_scene(file).unwrap_or_else(invalid);
            Outcome { name: name.display().to_string(), seconds: start.elapsed().as_secs_f64(), ..outcome }
        };
        Ok(scenes[(index - 1).min(scenes.len())..].par_iter().step_by(count).map(run).collect())
    }

    fn run_scene(&self, file: &Path) -> Result<Outcome, Error> {
        let scene = self.loader.load(file)?;
        let folder = file.with_extension("reference");
        let mut engine = scene.offline()?;
        let plan = engine.plan();
        let dump = format!("{}definitions\n{}", engine.fold(&plan), scene.listing()?);
        engine.tap_buses()?;
        scene.tap_expected_stems(&mut engine)?;
        // With nothing to hold it against, it is rendered only for the report.
        let has_nothing_to_check = !self.accept && !folder.is_dir() && !scene.has_expectations();
        let seconds = scene.length_s()?.min(if has_nothing_to_check { EXCERPT_S } else { f64::INFINITY });
        let frames = engine.frames(seconds);
        WavFile::check_length(
            &folder.join("mix.wav"),
            WavFormat::Float,
            engine.sample_rate(),
            engine.layout(),
            frames,
        )?;
        let take = Recording::spool(&mut engine, frames)?;
        let unmet = scene.unmet_expectations(&take)?;
        let mut failures: Vec<_> = unmet.iter().map(|(location, failure)| format!("{location}: {failure}")).collect();
        let mut differing = Vec::new();
        if self.accept && failures.is_empty() {
            take.save(&folder).and_then(|()| save_file(folder.join(GRAPH), &dump))?;
        } else if !self.accept && !folder.is_dir() {
            failures.push(format!("it has no reference in {}; `--accept` stores one", folder.display()));
        } else if !self.accept {
            let stored = Mounts::default().text(&folder.join(GRAPH))?;
            failures.extend(match version_of(&folder)? {
                1 => dump_difference(&version_1::stored(&stored), &version_1::present(&plan.to_string(), &stored)),
                _ => dump_difference(&stored, &dump),
            });
            differing = take.differing_tracks(&Recording::open(&folder)?, self.tolerance_db)?;
            // The mix comes first, and then the stems that differ most.
            let size = |pair: &TrackPair| pair.comparison.stretches.first().map_or(0.0, |largest| largest.size);
            differing.sort_by(|a, b| a.stem.is_some().cmp(&b.stem.is_some()).then(size(b).total_cmp(&size(a))));
            failures.extend(differing.iter().map(describe));
            let release = release_of(&folder).filter(|release| release != RELEASE && !differing.is_empty());
            failures.extend(release.map(|release| format!("release {release} made the reference")));
        }

        let exhibits = match (failures.is_empty(), unmet.first()) {
            (true, _) => String::new(),
            _ if differing.iter().any(|pair| !pair.comparison.stretches.is_empty()) => {
                exhibits::of_differences(&differing)?
            }
            (_, first) => exhibits::of_mix(&*take.mix, first.map(|(_, failure)| failure.seconds))?,
        };
        Ok(Outcome { failures, exhibits, ..Outcome::default() })
    }
}

/// One line on a track, with its largest differences first.
fn describe(TrackPair { stem, comparison, .. }: &TrackPair) -> String {
    let mut parts: Vec<_> = comparison.mismatch.iter().map(|failure| failure.message.clone()).collect();
    parts.extend(comparison.stretches.iter().take(STRETCHES_SHOWN).map(ToString::to_string));
    if comparison.stretches.len() > STRETCHES_SHOWN {
        parts.push(format!("and in {} more places", comparison.stretches.len() - STRETCHES_SHOWN));
    }
    let track = stem.as_ref().map_or("the mix".into(), |stem| format!("`{stem}`"));
    format!("the sound differs in {track}: {}", parts.join("; "))
}

/// A dump of version 1 has buffers, which any new node renumbers, so those are left out.
fn dump_difference(old: &str, new: &str) -> Option<String> {
    let lines = |text: &'_ str| -> BTreeSet<String> {
        text.lines().map(|line| line.split(" in buffer").next().unwrap_or(line).trim().into()).collect()
    };
    let old = lines(old);
    let new = lines(new);
    let changes: Vec<_> = old
        .difference(&new)
        .map(|line| format!("\n  - {line}"))
        .chain(new.difference(&old).map(|line| format!("\n  + {line}")))
        .collect();
    let more = if changes.len() > LINES_SHOWN {
        format!("\n  and {} more", changes.len() - LINES_SHOWN)
    } else {
        String::new()
    };
    (!changes.is_empty()).then(|| {
        format!("the graph or the definitions differ:{}{more}", changes[..changes.len().min(LINES_SHOWN)].concat())
    })
}
