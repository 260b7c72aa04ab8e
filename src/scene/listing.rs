//! A scene's definitions as lines of text, for a reference.

use std::collections::BTreeSet;
use std::io::Read;

use serde::Serialize;
use serde_json::Value;

use super::Scene;

use crate::assets::simplified;
use crate::files::unopened;
use crate::mixer::MixerConfig;
use crate::sounds::{Definition, Sound};
use crate::world::WorldConfig;
use crate::{Error, Settings};

/// The graph shows a bus's other keys.
const BUS_KEYS: [&str; 5] = ["name", "loading_db", "persistent", "max_voices", "stealing"];

impl Scene {
    /// A line for each key of each definition that the graph does not show, and for each clip. Each line stands by itself.
    pub(crate) fn listing(&self) -> Result<String, Error> {
        let mut lines = BTreeSet::new();
        let plain_sound = json_of(&Sound::new(""));
        for (definition, _) in &*self.definitions {
            let (kind, keys) = match definition {
                Definition::Sound(sound) => ("sound", json_of(sound)),
                Definition::Parameter(parameter) => ("parameter", json_of(parameter)),
                Definition::Playback(profile) => ("playback", json_of(profile)),
                Definition::Playlist(playlist) => ("playlist", json_of(playlist)),
                Definition::Transition(rule) => ("transition", json_of(rule)),
                Definition::Zone(zone) => ("zone", json_of(zone)),
                Definition::Tone(tone) => ("tone", json_of(tone)),
                Definition::Material(material) => ("material", json_of(material)),
                // Many have no name, so each keeps its keys together.
                Definition::Wall(wall) => {
                    lines.insert(format!("wall {}", json_of(wall)));
                    continue;
                }
                Definition::Mesh(mesh) => {
                    lines.insert(format!("mesh {}", json_of(mesh)));
                    continue;
                }
                _ => continue,
            };
            lines.extend(lines_of(kind, &keys, if kind == "sound" { &plain_sound } else { &Value::Null }));
        }
        let plain_mixer = json_of(&MixerConfig::default());
        for ((kind, _), change) in &*self.changes {
            let mut keys = json_of(change)["change"][if *kind == "mixer" { "mixer_config" } else { kind }].take();
            if let Some(keys) = keys.as_object_mut().filter(|_| *kind == "bus") {
                keys.retain(|key, _| BUS_KEYS.contains(&&**key));
            }
            lines.extend(lines_of(kind, &keys, if *kind == "mixer" { &plain_mixer } else { &Value::Null }));
        }
        if let Some((world, _)) = &self.world {
            lines.extend(lines_of("world", &json_of(world), &json_of(&WorldConfig::default())));
        }
        let mut engine = json_of(&self.settings);
        if let Some(keys) = engine.as_object_mut() {
            // Its texts include paths, which depend on where the project lies.
            keys.retain(|_, value| value.is_number() || value.is_boolean());
        }
        lines.extend(lines_of("engine", &engine, &json_of(&Settings::new())));
        for path in &*self.clip_files {
            let simple = simplified(path);
            let name = pathdiff::diff_paths(&simple, simplified(&self.resources.folder)).unwrap_or(simple);
            let name = name.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
            lines.insert(format!("clip {name}: {}", self.checksum(path)?));
        }
        Ok(lines.into_iter().map(|line| format!("  {line}\n")).collect())
    }

    fn checksum(&self, path: &std::path::Path) -> Result<String, Error> {
        let Ok(mut file) = self.resources.assets.mounts.open(path) else { return Ok("missing".into()) };
        let mut sum = crc32fast::Hasher::new();
        let mut buffer = vec![0; 1 << 16];
        while let length @ 1.. = file.read(&mut buffer).map_err(|error| unopened(path, &error))? {
            sum.update(&buffer[..length]);
        }
        Ok(format!("checksum {:08x}", sum.finalize()))
    }
}

/// By way of text, so that a number is as short as it was written.
pub(crate) fn to_json(value: &impl Serialize) -> Value {
    serde_json::to_string(value).and_then(|text| serde_json::from_str(&text)).unwrap_or_default()
}

fn json_of(value: &impl Serialize) -> Value {
    let mut json = to_json(value);
    prune(&mut json);
    json
}

/// Takes out the keys that say nothing, and the folders, which depend on where the project lies.
fn prune(value: &mut Value) {
    match value {
        Value::Object(keys) => {
            for value in keys.values_mut() {
                prune(value);
            }
            let is_empty = |value: &Value| match value {
                Value::Array(items) => items.is_empty(),
                Value::Object(keys) => keys.is_empty(),
                other => other.is_null(),
            };
            keys.retain(|key, value| key != "folder" && !is_empty(value));
        }
        Value::Array(items) => {
            for item in items {
                prune(item);
            }
        }
        _ => {}
    }
}

fn lines_of(kind: &str, keys: &Value, defaults: &Value) -> Vec<String> {
    const NAMING_KEYS: [&str; 6] = ["name", "level", "from", "to", "environment", "class"];
    let is_naming = |key: &str| NAMING_KEYS.contains(&key) && (key != "class" || kind == "tone");
    let names = NAMING_KEYS.into_iter().filter(|key| is_naming(key)).filter_map(|key| keys[key].as_str());
    let title = [kind].into_iter().chain(names).collect::<Vec<_>>().join(" ");
    let given =
        keys.as_object().into_iter().flatten().filter(|&(key, value)| !is_naming(key) && defaults[key] != *value);
    let lines: Vec<_> = given.map(|(key, value)| format!("{title}: {key} = {value}")).collect();
    if lines.is_empty() { vec![title] } else { lines }
}
