//! What version 1's numbers for nodes, their parameters and their inputs stood for.
//!
//! A node's number follows from all the commits before it, so those are compiled here a second time. A node gets a new
//! number when it widens, so the kinds whose channels have changed since take part in the shape that they had.

use std::collections::HashMap;

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use tonegraph_graph::{Description, Registry};
use tonegraph_scheduler::Settings;
use tonegraph_scheduler::capture::{DAMAGED, NumberedNode, Recompiler, format};

use super::types::{self, NodeKey};
use crate::custom::{ClipLoader, ClipRef, Io, Node, NodeError, Param, Ports, Processor, Setup, Tail, Width};
use crate::{Clip, Layout};

pub(super) struct Numbering {
    recompiler: Recompiler,
    /// The latest node in each slot.
    nodes: HashMap<u32, NumberedNode>,
    has_back_speakers: bool,
}

impl Numbering {
    pub fn new(settings: Settings, mut registry: Registry) -> Self {
        registry.register_with("reverb", |keys: OldKeys| OldShape { kind: "reverb", keys });
        registry.register_with("convolution", |keys: OldKeys| OldShape { kind: "convolution", keys });
        Self {
            recompiler: Recompiler::new(settings, registry),
            nodes: HashMap::new(),
            has_back_speakers: settings.layout.channels() >= 4,
        }
    }

    pub fn commit(
        &mut self,
        old: types::Commit,
        clips: &mut impl Iterator<Item = Clip>,
    ) -> Result<format::Commit, NodeError> {
        let mut values = Vec::new();
        let node = |types::Node { name, values: own, recipe }| {
            values.push(own);
            let define = |types::Recipe { kind, keys, clip_names }| format::Definition {
                kind,
                keys,
                clip_names,
                is_successor: false,
            };
            format::Node { name, definition: Option::map(recipe, define), params: Vec::new() }
        };
        let landing =
            |[first_commit, last_commit, block]: [u64; 3]| format::Landing { first_commit, last_commit, block };
        let mut commit = format::Commit {
            nodes: old.nodes.into_iter().map(node).collect(),
            edges: old.edges.into_iter().map(|(from, to)| format::Edge { from, to }).collect(),
            output: old.output,
            ring_outs: old.ring_outs.into_iter().map(|(node, blocks)| format::RingOut { node, blocks }).collect(),
            earliest_block: old.block,
            landings: old.landings.into_iter().map(landing).collect(),
        };

        let born = self.recompiler.number(&commit, clips)?;
        self.nodes.extend(born.into_iter().map(|node| (node.slot, node)));

        for (node, values) in commit.nodes.iter_mut().zip(values) {
            let description = self.recompiler.node(&node.name)?;
            let named =
                values.into_iter().enumerate().map(|(index, value)| Ok((param_name(description, index)?, value)));
            node.params = named.collect::<Result<_, NodeError>>()?;
            // There a response of four channels was rightly heard as one for each speaker.
            if let Some(own) =
                node.definition.as_mut().filter(|own| self.has_back_speakers && own.kind == "convolution")
            {
                let mut keys: serde_json::Map<String, serde_json::Value> = serde_json::from_str(&own.keys)?;
                keys.insert("per_channel".into(), true.into());
                own.keys = serde_json::to_string(&keys)?;
            }
        }
        Ok(commit)
    }

    pub fn name(&self, slot: u32) -> Result<String, NodeError> {
        Ok(self.nodes.get(&slot).ok_or(DAMAGED)?.name.to_string())
    }

    /// The names of a node and of one of its parameters.
    pub fn param(&self, key: NodeKey, index: usize) -> Result<(String, String), NodeError> {
        let node = self.node(key)?;
        Ok((node.name.to_string(), param_name(&node.description, index)?))
    }

    /// The names of a node and of one of its event inputs.
    pub fn event_input(&self, key: NodeKey, port: usize) -> Result<(String, String), NodeError> {
        let node = self.node(key)?;
        let input = match node.description.kind() {
            "clip" => "trigger",
            "envelope" => "gate",
            "selector" => "in",
            _ => node.description.input(port).ok_or(DAMAGED)?.0,
        };
        Ok((node.name.to_string(), input.into()))
    }

    fn node(&self, key: NodeKey) -> Result<&NumberedNode, &'static str> {
        self.nodes.get(&key.slot).filter(|node| node.serial == key.serial).ok_or(DAMAGED)
    }
}

fn param_name(node: &Description, index: usize) -> Result<String, NodeError> {
    let name = match built_in_params(node.kind()) {
        Some(names) => names.get(index).copied(),
        None => node.params().get(index).map(Param::name),
    };
    Ok(name.ok_or(DAMAGED)?.into())
}

/// The parameters of each built-in kind that had any, in their order then.
fn built_in_params(kind: &str) -> Option<&'static [&'static str]> {
    Some(match kind {
        "activity" | "convolution" | "follower" | "gain" | "noise" => &["gain_db"],
        "allpass" | "bandpass" | "highpass" | "lowpass" | "notch" => &["cutoff_hz", "q"],
        "saw" | "sine" | "square" | "triangle" => &["frequency_hz", "gain_db"],
        "clip" => &["gain_db", "pitch"],
        "clock" => &["bpm", "gate"],
        "compressor" => &["threshold_db", "ratio", "knee_db", "attack_ms", "release_ms", "makeup_db"],
        "delay" => &["time_ms", "feedback"],
        "ducker" => &["depth_db", "threshold_db", "ratio", "knee_db", "attack_ms", "hold_ms", "release_ms", "enabled"],
        "envelope" => &["attack_ms", "decay_ms", "sustain", "release_ms", "depth"],
        "eq" => &[
            "low_hz",
            "low_db",
            "low_mid_hz",
            "low_mid_db",
            "low_mid_q",
            "mid_hz",
            "mid_db",
            "mid_q",
            "high_mid_hz",
            "high_mid_db",
            "high_mid_q",
            "high_hz",
            "high_db",
        ],
        "layer" => &["scale_db", "override_db"],
        "lfo" => &["rate_hz", "depth", "offset"],
        "limiter" => &["ceiling_db", "release_ms"],
        "pan" => &["pan"],
        "reverb" => &["decay_s", "damping", "bass_ratio", "modulation", "gain_db"],
        "room" => &["decay_s", "damping", "bass_ratio", "modulation", "send_db", "size", "predelay_ms"],
        "voice_input" => &["voices_db"],
        _ => return None,
    })
}

/// The keys of a reverb or a convolution, of which only two have a say in its shape.
#[derive(Serialize, Deserialize)]
struct OldKeys {
    layout: Option<Layout>,
    response: Option<ClipRef>,
    #[serde(default, skip_serializing, rename = "predelay_ms")]
    _predelay_ms: IgnoredAny,
    #[serde(default, skip_serializing, rename = "size")]
    _size: IgnoredAny,
}

/// A reverb that was as wide as its input, or a convolution that was as wide as its response. It makes no sound.
#[derive(Serialize)]
struct OldShape {
    #[serde(skip)]
    kind: &'static str,
    #[serde(flatten)]
    keys: OldKeys,
}

impl Node for OldShape {
    fn kind(&self) -> &str {
        self.kind
    }

    fn ports(&self) -> Ports {
        let response = self.keys.response.as_ref().and_then(|response| response.clip().ok());
        match response.map(Clip::layout).filter(|&layout| layout != Layout::Mono) {
            Some(layout) => Ports::converter(layout, layout),
            None => Ports::converter(Width::Input, self.keys.layout.map_or(Width::Input, Width::Fixed)),
        }
    }

    /// Edges can end on these.
    fn params(&self) -> Vec<Param> {
        built_in_params(self.kind).unwrap_or_default().iter().map(|name| Param::new(name, 0.0, 0.0..=0.0)).collect()
    }

    fn load(&mut self, clips: &dyn ClipLoader) -> Result<(), NodeError> {
        self.keys.response.as_mut().map_or(Ok(()), |response| response.load(clips))
    }

    fn prepare(&self, _: &Setup) -> Result<Box<dyn Processor>, NodeError> {
        Ok(Box::new(Silence))
    }
}

struct Silence;

impl Processor for Silence {
    fn process(&mut self, _: &mut Io<'_>) {}

    fn tail(&self) -> Tail {
        Tail::NONE
    }
}
