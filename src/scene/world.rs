//! Reads the world's tables, their meshes, and the optional file of zones beside a level.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use tonegraph_director::audit_zones;

use super::Scene;
use super::place::{Place, Places};
use super::project::check_version;
use super::source::{TomlFile, TomlValue};
use crate::Error;
use crate::assets::Mounts;
use crate::error::Location;
use crate::files::read_triangles;
use crate::sounds::Definition;
use crate::world::{Material, Mesh, Tone, Triangles, Wall, Zone};

/// What a level's file of zones holds, and where the level names it.
#[derive(Clone, Debug)]
pub(super) struct ZoneFile {
    definitions: Vec<(Definition, Place)>,
    location: Location,
    path: PathBuf,
}

/// The mesh files that a scene has read. One that several tables name is read once.
#[derive(Clone, Debug, Default)]
pub(super) struct MeshFiles {
    triangles: BTreeMap<PathBuf, Triangles>,
    /// With those that they name in turn, and any that could not be read.
    pub paths: Vec<PathBuf>,
}

impl MeshFiles {
    fn read(&mut self, table: TomlValue<'_>, mounts: &Mounts) -> Result<Mesh, Error> {
        let mut mesh: Mesh = table.read()?;
        let Some(written) = &mesh.file else { return Ok(mesh) };
        let at_its_key = |error: Error| error.at(&table.location_of("file"));
        let path = mounts.resolve(table.source.folder(), written).map_err(at_its_key)?;
        if !self.triangles.contains_key(&path) {
            let triangles = read_triangles(&path, mounts, &mut self.paths).map_err(at_its_key)?;
            self.triangles.insert(path.clone(), triangles);
        }
        mesh.triangles = self.triangles.get(&path).cloned();
        Ok(mesh)
    }
}

/// Reads the zones, walls and meshes of a file or of a level.
struct GeometryReader<'a> {
    level: Option<&'a str>,
    places: &'a mut Places,
    meshes: &'a mut MeshFiles,
    mounts: &'a Mounts,
}

impl GeometryReader<'_> {
    fn read(mut self, parent: TomlValue<'_>) -> Result<Vec<(Definition, Place)>, Error> {
        let level = self.level;
        let mut definitions = Vec::new();
        let outside = parent.get("outside").map(|table| (table, true));
        for (table, is_outside) in parent.tables("zone")?.into_iter().map(|table| (table, false)).chain(outside) {
            let name: String = if is_outside { "outside".into() } else { table.read_key("name")?.unwrap_or_default() };
            let zone = level.into_iter().fold(table.read::<Zone>()?, Zone::level);
            self.places.define_in_level("zone", &name, level, table)?;
            definitions.push((if is_outside { zone.as_outside() } else { zone }.into(), Place::of(table)));
        }
        for table in parent.tables("wall")? {
            self.note_name("wall", table)?;
            definitions.push((level.into_iter().fold(table.read::<Wall>()?, Wall::level).into(), Place::of(table)));
        }
        for table in parent.tables("mesh")? {
            self.note_name("mesh", table)?;
            let mesh = self.meshes.read(table, self.mounts)?;
            definitions.push((level.into_iter().fold(mesh, Mesh::level).into(), Place::of(table)));
        }
        Ok(definitions)
    }

    fn note_name(&mut self, kind: &'static str, table: TomlValue<'_>) -> Result<(), Error> {
        match table.read_key::<String>("name")? {
            Some(name) => self.places.define_in_level(kind, &name, self.level, table),
            None => Ok(()),
        }
    }
}

fn warn_without_zones(location: &Location, error: &Error) {
    log::warn!("{location}: the level goes without its file of zones: {error}");
}

impl Scene {
    pub(super) fn read_world(&mut self, file: TomlValue<'_>) -> Result<(), Error> {
        if let Some(table) = file.get("world") {
            self.places().define("table", "world", table)?;
            self.world = Some((table.read()?, Place::of(table)));
        }
        for table in file.tables("tone")? {
            Arc::make_mut(&mut self.definitions).push((table.read::<Tone>()?.into(), Place::of(table)));
        }
        for table in file.tables("material")? {
            self.places().define("material", &table.read_key::<String>("name")?.unwrap_or_default(), table)?;
            Arc::make_mut(&mut self.definitions).push((table.read::<Material>()?.into(), Place::of(table)));
        }
        self.read_geometry(file, None)
    }

    fn read_geometry(&mut self, parent: TomlValue<'_>, level: Option<&str>) -> Result<(), Error> {
        let places = Arc::make_mut(&mut self.places);
        let reader = GeometryReader { level, places, meshes: &mut self.meshes, mounts: &self.resources.assets.mounts };
        let geometry = reader.read(parent)?;
        Arc::make_mut(&mut self.definitions).extend(geometry);
        Ok(())
    }

    pub(super) fn read_level_world(&mut self, table: TomlValue<'_>, level: &str) -> Result<(), Error> {
        self.read_geometry(table, Some(level))?;
        let Some(written) = table.read_key::<String>("zones")? else { return Ok(()) };
        let location = table.location_of("zones");
        let mounts = &self.resources.assets.mounts;
        let path = mounts.resolve(table.source.folder(), &written).map_err(|error| error.at(&location))?;
        self.files.insert(mounts.identity(&path));
        let mut read = || {
            let source = TomlFile::new(&path, mounts.text(&path)?);
            let file = TomlValue { source: &source, value: &source.parse()? };
            check_version(file).and_then(|()| file.allow_only(&["version", "zone", "outside", "wall", "mesh"]))?;
            GeometryReader { level: Some(level), places: &mut Places::default(), meshes: &mut self.meshes, mounts }
                .read(file)
        };
        match read() {
            Ok(definitions) => self.zone_files.push(ZoneFile { definitions, location, path }),
            Err(error) => warn_without_zones(&location, &error),
        }
        Ok(())
    }

    /// Keeps each file of zones of which an engine takes every definition.
    pub(super) fn admit_zone_files(&mut self) {
        let files = std::mem::take(&mut self.zone_files);
        if self.bank.is_some() {
            // Only those that were admitted have been packed.
            return Arc::make_mut(&mut self.definitions).extend(files.into_iter().flat_map(|file| file.definitions));
        }
        let Some(engine) = (!files.is_empty()).then(|| self.dry_run().ok()).flatten() else { return };
        for ZoneFile { definitions, location, path } in files {
            match definitions.iter().try_for_each(|(definition, place)| {
                place.blame(engine.lock().director.define(definition.clone(), Default::default()))
            }) {
                Ok(()) => {
                    Arc::make_mut(&mut self.definitions).extend(definitions);
                    self.texts.push(path);
                }
                Err(error) => warn_without_zones(&location, &error),
            }
        }
    }

    pub(super) fn odd_zones(&self) -> Vec<Error> {
        let zones = self.definitions.iter().filter_map(|(definition, place)| match definition {
            Definition::Zone(zone) => Some((&**zone, place)),
            _ => None,
        });
        let (zones, places): (Vec<_>, Vec<_>) = zones.unzip();
        audit_zones(&zones)
            .into_iter()
            .map(|(index, cause)| Error::Invalid(cause).at(places[index].key(|_| false)))
            .collect()
    }
}
