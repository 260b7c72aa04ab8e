//! Node kinds by name, which lets a file or a command build them.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use serde::de::DeserializeOwned;

use crate::LoudestVoice;
use crate::MIX;
use crate::suggest::hint;
use crate::{ClipLoader, Config, Description, Feedback, GraphError, Node, Sum, VoiceInput, fold_name};

type Build = dyn Fn(&str, &Config, &dyn ClipLoader) -> Result<Description, GraphError> + Send + Sync;

/// The kinds of node that can be built from a [`Config`].
#[derive(Clone)]
pub struct Registry {
    kinds: BTreeMap<String, Arc<Build>>,
}

impl Default for Registry {
    fn default() -> Self {
        Self::new()
    }
}

impl Registry {
    /// The structural kinds: `sum`, `output`, `feedback`, `voice_input` and `loudest_voice`.
    pub fn new() -> Self {
        let mut registry = Self { kinds: BTreeMap::new() };
        registry.register::<Sum>("sum");
        registry.register_with("output", Sum::into_output);
        registry.register::<Feedback>("feedback");
        registry.register::<LoudestVoice>("loudest_voice");
        registry.register::<VoiceInput>("voice_input");
        registry
    }

    /// Adds a kind, or replaces the one of that name. `kind` should be what the node's [`Node::kind`] returns.
    pub fn register<N: Node + DeserializeOwned>(&mut self, kind: &str) {
        self.register_with(kind, |node: N| node);
    }

    /// Adds a kind whose keys are read as a `C`, from which `make` builds the node.
    pub fn register_with<C, N>(&mut self, kind: &str, make: impl Fn(C) -> N + Send + Sync + 'static)
    where
        C: DeserializeOwned,
        N: Node,
    {
        let build = move |name: &str, config: &Config, clips: &dyn ClipLoader| {
            let invalid_key = |key: String, cause: String| GraphError::InvalidKey { node: name.into(), key, cause };
            let invalid_node = |cause: String| GraphError::InvalidNode { node: name.into(), cause };
            let mut node = make(config.read().map_err(|(key, cause)| match key.as_str() {
                "." => invalid_node(cause),
                _ => invalid_key(key, cause),
            })?);
            node.load(clips).map_err(|cause| invalid_node(cause.to_string()))?;
            let description = Description::new(name, node)?.without_hidden_state();
            // Serde skips unknown keys unless the type forbids them. A misspelt one must never pass in silence.
            let known = description.config();
            let is_ignored = |key: &&str| !known.keys().any(|known| known == *key) && !declares::<C>(key);
            match config.keys().find(is_ignored) {
                Some(key) => Err(invalid_key(key.into(), format!("unknown key `{key}`{}", hint(key, known.keys())))),
                None => Ok(description),
            }
        };
        let with_mix = move |name: &str, config: &Config, clips: &dyn ClipLoader| {
            if declares::<C>(MIX) || config.keys().all(|key| key != MIX) {
                return build(name, config, clips);
            }
            let mut own_keys = config.clone();
            own_keys.remove(MIX);
            match build(name, &own_keys, clips) {
                Ok(mut effect) if effect.is_blended() => {
                    effect.set(name, MIX, config.parameter(name, MIX)?)?;
                    Ok(effect)
                }
                Err(error) if !error.to_string().contains("missing key `mix`") => Err(error),
                // It is no effect, or has a `mix` of its own among flattened keys.
                _ => build(name, config, clips),
            }
        };
        self.kinds.insert(fold_name(kind).into(), Arc::new(with_mix));
    }

    /// Adds a kind whose nodes are copies of `node`. Its keys are that one's parameters, so it needs no serde.
    pub fn register_node(&mut self, kind: &str, node: impl Node) {
        let kind = fold_name(kind).into_owned();
        let model = Description::new(&kind, node).map(|model| model.without_hidden_state().of_kind(&kind));
        let build = move |name: &str, config: &Config, _: &dyn ClipLoader| {
            let mut copy = model.clone()?;
            // A dump or a capture names its fixed keys too.
            let fixed = copy.config();
            for key in config.keys().filter(|key| !config.agrees_on(key, &fixed)) {
                copy.find_param(name, key)?;
                copy.set(name, key, config.parameter(name, key)?)?;
            }
            Ok(copy)
        };
        self.kinds.insert(kind, Arc::new(build));
    }

    /// Adds every kind of `other`.
    pub fn merge(&mut self, other: Self) {
        self.kinds.extend(other.kinds);
    }

    /// Builds a node. Errors call it `name`.
    pub fn build(
        &self,
        name: &str,
        kind: &str,
        config: &Config,
        clips: &dyn ClipLoader,
    ) -> Result<Description, GraphError> {
        match self.kinds.get(&*fold_name(kind)) {
            Some(build) => build(name, config, clips),
            None => {
                Err(GraphError::UnknownKind { node: name.into(), kind: kind.into(), hint: hint(kind, self.kinds()) })
            }
        }
    }

    /// The names of the kinds, in alphabetical order.
    pub fn kinds(&self) -> impl Iterator<Item = &str> {
        self.kinds.keys().map(String::as_str)
    }
}

impl fmt::Debug for Registry {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_set().entries(self.kinds()).finish()
    }
}

/// Whether the struct `C` has a field of this name. Serde tells a deserializer the fields before it asks for them.
fn declares<C: DeserializeOwned>(key: &str) -> bool {
    use serde::de::value::Error;
    use serde::de::{Deserializer, Error as _, Visitor};

    struct Probe<'a>(&'a mut &'static [&'static str]);

    impl<'de> Deserializer<'de> for Probe<'_> {
        type Error = Error;

        fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Error> {
            Err(Error::custom("only the field names are wanted"))
        }

        fn deserialize_struct<V: Visitor<'de>>(
            self,
            _: &str,
            fields: &'static [&'static str],
            visitor: V,
        ) -> Result<V::Value, Error> {
            *self.0 = fields;
            self.deserialize_any(visitor)
        }

        serde::forward_to_deserialize_any! {
            bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit unit_struct
            newtype_struct seq tuple tuple_struct map enum identifier ignored_any
        }
    }

    let mut fields: &[&str] = &[];
    let _ = C::deserialize(Probe(&mut fields));
    fields.contains(&key)
}
