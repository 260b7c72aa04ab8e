//! Builds and compiles what a sound's voices run: a source or a clip, and then effects.

use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize, Serializer};
use tonegraph_graph::{Graph, GraphError, Patch};
use tonegraph_mixer_model::{BuildNode, Effect};
use tonegraph_scheduler::{GraphCompiler, VoiceGraph};

use super::Sound;

const SOURCE: &str = "source";
/// These are a play's own, so a node's key of the same name needs its node's name in front.
const KEYS_OF_A_PLAY: [&str; 7] = ["gain_db", "pitch", "pan", "tempo", "blend", "spread", "spatial_blend"];

/// The key `source`. One from Rust that is at fault is refused when its sound is defined.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(from = "Effect")]
pub(crate) struct Source(Result<Effect, GraphError>);

impl Source {
    pub fn of(patch: impl Patch) -> Self {
        Self(Effect::new(patch))
    }

    /// What events call it, as they call a clip by its path.
    pub fn name(&self) -> Arc<str> {
        self.0.as_ref().map_or(SOURCE, Effect::node_name).into()
    }

    pub fn define_in(&mut self, folder: &Path) {
        if let Ok(effect) = &mut self.0 {
            effect.define_in(folder);
        }
    }
}

impl From<Effect> for Source {
    fn from(effect: Effect) -> Self {
        Self(Ok(effect))
    }
}

impl Serialize for Source {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.as_ref().map_err(serde::ser::Error::custom)?.serialize(serializer)
    }
}

/// What one voice is defined to run.
#[derive(Clone, PartialEq)]
pub(super) struct Chain {
    pub source: Option<Source>,
    /// Its layer's, and then its sound's.
    pub effects: Vec<Effect>,
}

/// The graphs of one sound's voices. Compiling them takes time, so it is done apart from defining the sound.
#[derive(Default)]
pub struct SoundGraphs(Vec<(Chain, Arc<VoiceGraph>)>);

impl SoundGraphs {
    /// `build` adds the nodes that are given by their kind.
    pub fn compile<E: From<GraphError>>(
        sound: &Sound,
        compiler: &GraphCompiler,
        build: BuildNode<'_, E>,
    ) -> Result<Self, E> {
        let mut graphs = Self::default();
        for chain in sound.chains() {
            if graphs.find(&chain).is_some() {
                continue;
            }
            let level = sound.level.as_ref().map_or(String::new(), |level| format!("{level}/"));
            let mut name = format!("sound/{level}{}", sound.name);
            if !graphs.0.is_empty() {
                name = format!("{name}/{}", graphs.0.len() + 1);
            }
            let graph = chain.assemble(build)?;
            let graph =
                if chain.source.is_some() { compiler.source(&name, graph) } else { compiler.effects(&name, graph) };
            graphs.0.push((chain, Arc::new(graph?)));
        }
        Ok(graphs)
    }

    pub(super) fn find(&self, chain: &Chain) -> Option<&Arc<VoiceGraph>> {
        self.0.iter().find(|(known, _)| known == chain).map(|(_, graph)| graph)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &VoiceGraph> + Clone {
        self.0.iter().map(|(_, graph)| &**graph)
    }

    pub(crate) fn shared(&self) -> impl Iterator<Item = Arc<VoiceGraph>> {
        self.0.iter().map(|(_, graph)| graph.clone())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn keys(&self) -> impl Iterator<Item = &str> {
        self.iter().flat_map(VoiceGraph::keys)
    }

    /// Whether any has this key.
    pub(crate) fn have_key(&self, key: &str) -> bool {
        self.iter().any(|graph| graph.has_key(key))
    }
}

impl Chain {
    pub fn is_plain_clip(&self) -> bool {
        self.source.is_none() && self.effects.is_empty()
    }

    fn assemble<E: From<GraphError>>(&self, build: BuildNode<'_, E>) -> Result<Graph, E> {
        let mut graph = if self.source.is_some() { Graph::new() } else { Graph::subgraph() };
        let mut names = vec![String::from("in")];
        if let Some(Source(source)) = &self.source {
            source.as_ref().map_err(Clone::clone)?.add_to(&mut graph, SOURCE, build)?;
            expose(&mut graph, SOURCE);
            names.push(SOURCE.into());
        }
        for effect in &self.effects {
            let is_taken = |name: &str| [SOURCE, Graph::OUT].contains(&name) || names.iter().any(|taken| taken == name);
            let name = Effect::free_name(effect.node_name(), is_taken);
            effect.add_to(&mut graph, &name, build)?;
            expose(&mut graph, &name);
            graph.connect(&names[names.len() - 1], &name)?;
            names.push(name);
        }
        graph.connect(&names[names.len() - 1], Graph::OUT)?;
        Ok(graph)
    }
}

/// Makes each parameter of a node or a sub-graph a key of the voice's: as `NAME.KEY`, and as `KEY` if that is free.
fn expose(graph: &mut Graph, name: &str) {
    let keys: Vec<String> = match graph.id(name).ok().and_then(|node| graph.get(node)) {
        Some((_, node)) => node.params().iter().map(|param| param.name().into()).collect(),
        None => graph.exposed(name).map(|(key, _)| key.into()).collect(),
    };
    for key in keys {
        let target = format!("{name}:{key}");
        // A name that no command could hold leaves its node with only the short keys.
        let _ = graph.expose(&format!("{name}.{key}"), &target);
        if !KEYS_OF_A_PLAY.contains(&&*key) && graph.exposed("").all(|(taken, _)| taken != key) {
            let _ = graph.expose(&key, &target);
        }
    }
}
