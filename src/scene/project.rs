//! Reads a file's tables, and those of the files that it includes.

use std::path::Path;
use std::sync::Arc;

use tonegraph_graph::fold_name;

use super::Scene;
use super::graph_tables::SubgraphTable;
use super::loaded::TABLE_KINDS;
use super::place::{Place, Places};
use super::source::{TomlFile, TomlValue};
use crate::analysis::Expect;
use crate::command::parse_script_line;
use crate::engine::{Cue, MOST_FAULTS};
use crate::mixer::{Bus, Duck, Level, MixerConfig, Profile, Snapshot};
use crate::sounds::{Parameter, Playback, Playlist, Sound, Transition};
use crate::{Error, Graph, Name};

const VERSION: i64 = 1;
const MAX_INCLUDE_DEPTH: usize = 32;
/// Each sub-graph holds a copy of those that it uses, so a few lines can multiply without bound.
const MAX_SUBGRAPH_BYTES: usize = 256 << 20;

pub(super) const KEYS: &[&str] = &[
    "version",
    "include",
    "engine",
    "mixer",
    "scene",
    "subgraph",
    "node",
    "edge",
    "bus",
    "duck",
    "snapshot",
    "profile",
    "level",
    "parameter",
    "playback",
    "sound",
    "playlist",
    "transition",
    "world",
    "zone",
    "outside",
    "wall",
    "mesh",
    "material",
    "tone",
    "expect",
];

/// It comes first, since a later version's keys would all be unknown.
pub(super) fn check_version(file: TomlValue<'_>) -> Result<(), Error> {
    file.read_key::<i64>("version")?.filter(|&version| version != VERSION).map_or(Ok(()), |version| {
        let cause = format!("scene format version {version} is not supported; this release reads version {VERSION}");
        Err(Error::Invalid(cause).at(&file.location_of("version")))
    })
}

/// About how much memory a graph takes, without its processors.
fn description_bytes(graph: &Graph) -> usize {
    const NODE_BYTES: usize = 200;
    const EDGE_BYTES: usize = 100;
    graph.nodes().map(|(_, name, _)| NODE_BYTES + name.len()).sum::<usize>() + EDGE_BYTES * graph.edges().len()
}

impl Scene {
    /// A file that has been read already is skipped, so includes can overlap, or come round to their own file.
    pub(super) fn read_file(&mut self, path: &Path, depth: usize) -> Result<(), Error> {
        if depth > MAX_INCLUDE_DEPTH {
            return Err(Error::file(path, format!("includes are nested more than {MAX_INCLUDE_DEPTH} deep")));
        } else if !self.files.insert(self.resources.assets.mounts.identity(path)) {
            return Ok(());
        }
        let text = self.resources.assets.mounts.text(path)?;
        self.checksums.insert(path.into(), crc32fast::hash(text.as_bytes()));
        let source = TomlFile::new(path, text);
        self.texts.push(path.into());
        let file = TomlValue { source: &source, value: &source.parse()? };
        check_version(file)?;
        file.allow_only(KEYS)?;
        for written in file.read_key::<Vec<String>>("include")?.unwrap_or_default() {
            self.include(source.folder(), &written, depth + 1)
                .map_err(|error| error.at(&file.location_of("include")))?;
        }
        file.get("engine").map(|table| self.read_engine(table)).transpose()?;
        for table in file.tables("subgraph")? {
            self.read_subgraph(table)?;
        }
        for table in file.tables("node")? {
            self.places().define("node", &table.read_key::<String>("name")?.unwrap_or_default(), table)?;
        }
        self.graph.read(file)?;
        self.read_mixer(file)?;
        self.read_definitions(file)?;
        self.read_world(file)?;
        // A scene that lies in an included folder lends its definitions, and not its script.
        file.get("scene").filter(|_| depth == 0).map(|table| self.read_scene(table)).transpose()?;
        for table in file.tables("expect")?.into_iter().filter(|_| depth == 0) {
            let expect: Expect = table.read()?;
            expect
                .check_keys()
                .and_then(|()| expect.check_times(self.duration_s.unwrap_or(f64::INFINITY)))
                .map_err(|(key, cause)| Error::Invalid(format!("`{key}`: {cause}")).at(&table.location_of(key)))?;
            self.expectations.push((expect, table.location_of("that")));
        }
        Ok(())
    }

    pub(super) fn places(&mut self) -> &mut Places {
        Arc::make_mut(&mut self.places)
    }

    fn include(&mut self, folder: &Path, written: &str, depth: usize) -> Result<(), Error> {
        let mounts = &self.resources.assets.mounts;
        let path = mounts.resolve(folder, written)?;
        self.included_folders.extend(mounts.is_folder(&path).then(|| path.clone()));
        mounts.toml_files(&path)?.iter().try_for_each(|file| self.read_file(file, depth))
    }

    fn read_engine(&mut self, table: TomlValue<'_>) -> Result<(), Error> {
        self.places().define("table", "engine", table)?;
        self.settings = table.read()?;
        let folder = table.source.folder();
        let mounts = &self.resources.assets.mounts;
        if mounts.is_mounted(folder) && self.settings.preferences.take().is_some() {
            let location = table.location_of("preferences");
            log::warn!(
                "{location}: a scene in an archive can't name a file to be written; use `Settings::preferences`"
            );
        }
        for (key, path) in [("preferences", &mut self.settings.preferences), ("hrtf", &mut self.settings.hrtf)] {
            let resolved = path.as_ref().map(|path| mounts.resolve(folder, &path.to_string_lossy()));
            *path = resolved.transpose().map_err(|error| error.at(&table.location_of(key)))?;
        }
        if self.settings.hrtf.is_some() {
            self.settings.mounts = mounts.clone();
        }
        self.settings.check().map_err(|(key, error)| error.at(&table.location_of(key)))?;
        if let Some(mebibytes) = self.settings.clip_memory_mb {
            self.resources.set_clip_room((mebibytes * f64::from(1 << 20)) as usize);
        }
        let head = self.settings.load_hrtf().map_err(|error| error.at(&table.location_of("hrtf")))?;
        self.settings.head = self.settings.hrtf.clone().zip(head);
        Ok(())
    }

    fn read_subgraph(&mut self, table: TomlValue<'_>) -> Result<(), Error> {
        let fault = |cause: String| Error::Invalid(cause).at(&table.location_of("name"));
        table.allow_only(&["name", "expose", "node", "edge"])?;
        let name: String = table.read_key("name")?.ok_or_else(|| fault("missing key `name`".into()))?;
        let name = fold_name(&name).into_owned();
        self.places().define("subgraph", &name, table)?;

        let subgraph = SubgraphTable::read(name, table)?;
        let graph = subgraph.build(&self.resources)?;
        self.unheard_in_subgraphs.extend(subgraph.tables.unheard_nodes(&graph, &[]));
        self.subgraph_bytes += description_bytes(&graph);
        if self.subgraph_bytes > MAX_SUBGRAPH_BYTES {
            return Err(fault(format!("the sub-graphs expand to more than {} MiB", MAX_SUBGRAPH_BYTES >> 20)));
        }
        self.resources.subgraphs.insert(subgraph.name.clone(), graph.into());
        Arc::make_mut(&mut self.subgraphs).push(subgraph);
        Ok(())
    }

    fn read_mixer(&mut self, file: TomlValue<'_>) -> Result<(), Error> {
        let folder = file.source.folder();
        if let Some(table) = file.get("mixer") {
            self.places().define("table", "mixer", table)?;
            // Ahead of the buses, since it can take the default ones away.
            self.changes
                .insert(0, (("mixer", Name::default()), table.read::<MixerConfig>()?.defined_in(folder).into()));
        }
        for kind in TABLE_KINDS.into_iter().filter(|&kind| kind != "mixer") {
            for table in file.tables(kind)? {
                let change = match kind {
                    "bus" => table.read::<Bus>()?.defined_in(folder).into(),
                    "duck" => table.read::<Duck>()?.into(),
                    "snapshot" => table.read::<Snapshot>()?.into(),
                    "profile" => table.read::<Profile>()?.into(),
                    _ => table.read_without::<Level>(&["sound", "zone", "outside", "wall", "mesh", "zones"])?.into(),
                };
                let name = table.read_key::<String>("name")?.unwrap_or_default();
                self.changes.push(((kind, name.as_str().into()), change));
                self.places().define(kind, &name, table)?;
                for duck in table.tables("duck")? {
                    self.places().define("duck", &format!("{name}/{}", duck.read::<Duck>()?.name()), duck)?;
                }
                for sound in table.tables("sound")? {
                    self.read_sound(sound, Some(&name))?;
                }
                if kind == "level" {
                    self.read_level_world(table, &name)?;
                }
            }
        }
        Ok(())
    }

    fn read_definitions(&mut self, file: TomlValue<'_>) -> Result<(), Error> {
        for kind in ["parameter", "playback", "playlist"] {
            for table in file.tables(kind)? {
                let definition = match kind {
                    "parameter" => table.read::<Parameter>()?.into(),
                    "playback" => table.read::<Playback>()?.into(),
                    _ => table.read::<Playlist>()?.into(),
                };
                self.places().define(kind, &table.read_key::<String>("name")?.unwrap_or_default(), table)?;
                Arc::make_mut(&mut self.definitions).push((definition, Place::of(table)));
            }
        }
        for table in file.tables("transition")? {
            let transition = table.read::<Transition>()?;
            self.places().define("transition", &transition.name(), table)?;
            Arc::make_mut(&mut self.definitions).push((transition.into(), Place::of(table)));
        }
        file.tables("sound")?.into_iter().try_for_each(|table| self.read_sound(table, None))
    }

    fn read_sound(&mut self, table: TomlValue<'_>, level: Option<&str>) -> Result<(), Error> {
        let sound = level.into_iter().fold(table.read::<Sound>()?.defined_in(table.source.folder()), Sound::level);
        self.places().define_in_level("sound", &table.read_key::<String>("name")?.unwrap_or_default(), level, table)?;

        Arc::make_mut(&mut self.definitions).push((sound.into(), Place::of(table)));
        Ok(())
    }

    fn read_scene(&mut self, table: TomlValue<'_>) -> Result<(), Error> {
        self.places().define("table", "scene", table)?;
        table.read::<toml::Table>()?;
        table.allow_only(&["duration_s", "script"])?;
        self.resources.folder = table.source.folder().into();
        self.duration_s = table.read_key("duration_s")?;
        if let Some(seconds) = self.duration_s.filter(|seconds| *seconds < 0.0 || !seconds.is_finite()) {
            let cause = format!("`duration_s` must be 0 or more, not {seconds}");
            return Err(Error::Invalid(cause).at(&table.location_of("duration_s")));
        }
        let mut faults = Vec::new();
        for (line, location) in table.get("script").map(TomlValue::lines).transpose()?.unwrap_or_default() {
            match parse_script_line(&line) {
                Ok(parsed) => self.script.extend(parsed.map(|(seconds, command)| Cue { seconds, command, location })),
                Err(error) => faults.extend((faults.len() < MOST_FAULTS).then(|| error.at(&location))),
            }
        }
        Error::all(faults)?;
        self.script.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
        if let Some(late) = self.script.iter().find(|cue| self.duration_s.is_some_and(|end| cue.seconds > end)) {
            log::warn!("{}: this line comes after `duration_s`, so it is never heard", late.location);
        }
        Ok(())
    }
}
