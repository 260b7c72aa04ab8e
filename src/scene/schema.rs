//! A JSON Schema of the scene format, found by asking each table's own deserialiser what it wants. So it can't drift.

use std::cell::RefCell;

use serde::de::value::Error;
use serde::de::{
    DeserializeOwned, DeserializeSeed, Deserializer, Error as _, IntoDeserializer, MapAccess, SeqAccess, Visitor,
};
use serde_json::{Map, Value, json};

use crate::Settings;
use crate::analysis::Expect;
use crate::mixer::{Bus, Duck, Level, MixerConfig, Profile, Snapshot};
use crate::sounds::{Parameter, Playback, Playlist, Sound, Transition};
use crate::world::{Material, Mesh, Tone, Wall, WorldConfig, Zone};

/// What a value at the end of a path asks for.
enum Want {
    Leaf(Value),
    List,
    Table(&'static [&'static str]),
}

/// Leads a type down a path of keys, where a list takes any step, notes what it asks for there, and fails.
#[derive(Clone, Copy)]
struct Probe<'a> {
    path: &'a [&'static str],
    want: &'a RefCell<Want>,
}

impl Probe<'_> {
    fn note<T>(self, want: Want) -> Result<T, Error> {
        self.want.replace(want);
        Err(Error::custom("noted"))
    }
}

macro_rules! leaves {
    ($($schema:tt: $($method:ident)*;)*) => {$($(
        fn $method<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Error> {
            self.note(Want::Leaf(json!($schema)))
        }
    )*)*};
}

impl<'de> Deserializer<'de> for Probe<'_> {
    type Error = Error;

    leaves! {
        {}: deserialize_any;
        {"type": "boolean"}: deserialize_bool;
        {"type": "integer"}: deserialize_i32 deserialize_i64 deserialize_u8 deserialize_u32 deserialize_u64;
        {"type": "number"}: deserialize_f32 deserialize_f64;
        {"type": "string"}: deserialize_str deserialize_string;
        {"type": "object"}: deserialize_map;
    }

    serde::forward_to_deserialize_any! { i8 i16 u16 char bytes byte_buf unit unit_struct tuple_struct identifier ignored_any }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        names: &'static [&'static str],
        _: V,
    ) -> Result<V::Value, Error> {
        self.note(Want::Leaf(json!({"enum": names})))
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.path.is_empty() { self.note(Want::List) } else { visitor.visit_seq(self) }
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_seq(visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        keys: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        if self.path.is_empty() { self.note(Want::Table(keys)) } else { visitor.visit_map(self) }
    }
}

impl<'de> SeqAccess<'de> for Probe<'_> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Error> {
        self.next_value_seed(seed).map(Some)
    }
}

impl<'de> MapAccess<'de> for Probe<'_> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Error> {
        seed.deserialize(self.path[0].into_deserializer()).map(Some)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Error> {
        seed.deserialize(Probe { path: &self.path[1..], ..*self })
    }
}

fn table(keys: impl Into<Value>) -> Value {
    json!({"type": "object", "properties": keys.into(), "additionalProperties": false})
}

fn list(items: Value) -> Value {
    json!({"type": "array", "items": items})
}

fn schema<T: DeserializeOwned>(path: &[&'static str]) -> Value {
    let want = RefCell::new(Want::Leaf(json!({})));
    let _ = T::deserialize(Probe { path, want: &want });
    let below = |step| schema::<T>(&[path, &[step]].concat());
    match want.into_inner() {
        Want::Leaf(schema) => schema,
        Want::List => list(below("")),
        Want::Table(keys) => table(keys.iter().map(|&key| (key.into(), below(key))).collect::<Map<_, _>>()),
    }
}

/// A JSON Schema of scene files, which gives an editor completion.
pub fn json_schema() -> String {
    let text = json!({"type": "string"});
    let registry = tonegraph_director::registry();
    let kind = json!({"anyOf": [{"enum": registry.kinds().collect::<Vec<_>>()}, text]});
    let nodes =
        list(json!({"type": "object", "properties": {"name": text, "kind": kind}, "required": ["name", "kind"]}));
    let edges = list(table(json!({"from": text, "to": text})));
    let exposed = json!({"type": "object", "additionalProperties": text});
    let mut level = schema::<Level>(&[]);
    let mut engine = schema::<Settings>(&[]);
    engine["properties"]["output"] =
        json!({"anyOf": [{"enum": ["mono", "stereo", "headphones", "3.0", "quad", "5.0", "5.1", "6.1", "7.1"]}, text]});
    let part = |key: &str| match key {
        "version" => json!({"const": 1}),
        "include" => list(text.clone()),
        "engine" => engine.clone(),
        "mixer" => schema::<MixerConfig>(&[]),
        "world" => schema::<WorldConfig>(&[]),
        "outside" => schema::<Zone>(&[]),
        "scene" => table(json!({"duration_s": {"type": "number"}, "script": text})),
        "subgraph" => list(table(json!({"name": text, "expose": exposed, "node": nodes, "edge": edges}))),
        "node" => nodes.clone(),
        "edge" => edges.clone(),
        "bus" => schema::<Vec<Bus>>(&[]),
        "duck" => schema::<Vec<Duck>>(&[]),
        "snapshot" => schema::<Vec<Snapshot>>(&[]),
        "profile" => schema::<Vec<Profile>>(&[]),
        "parameter" => schema::<Vec<Parameter>>(&[]),
        "playback" => schema::<Vec<Playback>>(&[]),
        "sound" => schema::<Vec<Sound>>(&[]),
        "playlist" => schema::<Vec<Playlist>>(&[]),
        "transition" => schema::<Vec<Transition>>(&[]),
        "zone" => schema::<Vec<Zone>>(&[]),
        "wall" => schema::<Vec<Wall>>(&[]),
        "mesh" => schema::<Vec<Mesh>>(&[]),
        "material" => schema::<Vec<Material>>(&[]),
        "tone" => schema::<Vec<Tone>>(&[]),
        "expect" => schema::<Vec<Expect>>(&[]),
        _ => text.clone(),
    };
    for key in ["sound", "zone", "outside", "wall", "mesh", "zones"] {
        level["properties"][key] = part(key);
    }
    let mut root = table(super::project::KEYS.iter().map(|&key| (key.into(), part(key))).collect::<Map<_, _>>());
    root["properties"]["level"] = list(level);
    root["title"] = "tonegraph scene".into();
    root["$schema"] = "http://json-schema.org/draft-07/schema#".into();
    format!("{root:#}\n")
}
