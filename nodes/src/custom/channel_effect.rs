//! A [`VoiceEffect`] as a node.

use std::fmt;

use serde::Serialize;
use tonegraph_graph::voice::VoiceEffect;
use tonegraph_graph::{Io, Layout, Node, NodeError, Param, Ports, Processor, Setup, Tail};

/// Makes a node of a [`VoiceEffect`], with a copy of it for each channel. It needs no serde.
#[derive(Clone, Serialize)]
#[serde(bound = "")]
pub struct ChannelEffect<E> {
    #[serde(skip)]
    effect: E,
    #[serde(skip)]
    identity: u64,
}

impl<E: VoiceEffect> ChannelEffect<E> {
    /// A node with the effect's kind and parameters.
    pub fn new(effect: E) -> Self {
        Self { effect, identity: super::new_identity() }
    }
}

impl<E: VoiceEffect> fmt::Debug for ChannelEffect<E> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("ChannelEffect").field("kind", &self.effect.kind()).finish_non_exhaustive()
    }
}

impl<E: VoiceEffect> Node for ChannelEffect<E> {
    fn kind(&self) -> &str {
        self.effect.kind()
    }

    fn ports(&self) -> Ports {
        Ports::effect()
    }

    fn params(&self) -> Vec<Param> {
        self.effect.params()
    }

    fn prepare(&self, setup: &Setup) -> Result<Box<dyn Processor>, NodeError> {
        let mut for_one_channel = *setup;
        for_one_channel.layout = Layout::Mono;
        let mut effect = self.effect.clone();
        effect.prepare(&for_one_channel)?;
        effect.reset();
        Ok(Box::new(Copies {
            params: effect.params().len(),
            tail: Tail::Frames(effect.tail_frames(setup.sample_rate).into()),
            channels: vec![effect; setup.layout.channels()],
        }))
    }

    fn fingerprint(&self) -> u64 {
        self.identity
    }
}

struct Copies<E> {
    channels: Vec<E>,
    params: usize,
    tail: Tail,
}

impl<E: VoiceEffect> Processor for Copies<E> {
    fn process(&mut self, io: &mut Io<'_>) {
        let params = &io.parts.params[..self.params];
        io.pass_through();
        for (samples, effect) in io.output(0).iter_mut().zip(&mut self.channels) {
            effect.process(samples, params);
        }
    }

    fn tail(&self) -> Tail {
        self.tail
    }

    fn reset(&mut self) {
        for effect in &mut self.channels {
            effect.reset();
        }
    }
}
