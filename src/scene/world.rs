//! Reads the world's tables, and the optional file of zones beside a level.

use std::path::PathBuf;
use std::sync::Arc;

use tonegraph_director::audit_zones;

use super::Scene;
use super::place::{Place, Places};
use super::project::check_version;
use super::source::{TomlFile, TomlValue};
use crate::Error;
use crate::error::Location;
use crate::sounds::Definition;
use crate::world::{Tone, Wall, Zone};

/// What a level's file of zones holds, and where the level names it.
#[derive(Clone, Debug)]
pub(super) struct ZoneFile {
    definitions: Vec<(Definition, Place)>,
    location: Location,
    path: PathBuf,
}

fn read_geometry(
    parent: TomlValue<'_>,
    level: Option<&str>,
    places: &mut Places,
) -> Result<Vec<(Definition, Place)>, Error> {
    let mut definitions = Vec::new();
    let outside = parent.get("outside").map(|table| (table, true));
    for (table, is_outside) in parent.tables("zone")?.into_iter().map(|table| (table, false)).chain(outside) {
        let name: String = if is_outside { "outside".into() } else { table.read_key("name")?.unwrap_or_default() };
        let zone = level.into_iter().fold(table.read::<Zone>()?, Zone::level);
        places.define_in_level("zone", &name, level, table)?;
        definitions.push((if is_outside { zone.as_outside() } else { zone }.into(), Place::of(table)));
    }
    for table in parent.tables("wall")? {
        table
            .read_key::<String>("name")?
            .map(|name| places.define_in_level("wall", &name, level, table))
            .transpose()?;
        definitions.push((level.into_iter().fold(table.read::<Wall>()?, Wall::level).into(), Place::of(table)));
    }
    Ok(definitions)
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
        let geometry = read_geometry(file, None, self.places())?;
        Arc::make_mut(&mut self.definitions).extend(geometry);
        Ok(())
    }

    pub(super) fn read_level_world(&mut self, table: TomlValue<'_>, level: &str) -> Result<(), Error> {
        let geometry = read_geometry(table, Some(level), self.places())?;
        Arc::make_mut(&mut self.definitions).extend(geometry);
        let Some(written) = table.read_key::<String>("zones")? else { return Ok(()) };
        let location = table.location_of("zones");
        let mounts = &self.resources.assets.mounts;
        let path = mounts.resolve(table.source.folder(), &written).map_err(|error| error.at(&location))?;
        self.files.insert(mounts.identity(&path));
        let read = || {
            let source = TomlFile::new(&path, mounts.text(&path)?);
            let file = TomlValue { source: &source, value: &source.parse()? };
            check_version(file).and_then(|()| file.allow_only(&["version", "zone", "outside", "wall"]))?;
            read_geometry(file, Some(level), &mut Places::default())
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
