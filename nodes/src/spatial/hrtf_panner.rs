//! A voice's binaural filter as a node.

use serde::{Deserialize, Serialize};
use tonegraph_graph::voice::{Course, Placement};
use tonegraph_graph::{Io, Layout, Node, NodeError, Param, Ports, Processor, Setup, Tail};

use super::Hrtf;
use crate::voice::{LoneVoice, OwnFilter};

/// Makes a mono sound come from a direction, on headphones. It works in any engine, and uses that one's head.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct HrtfPanner {
    azimuth_deg: f32,
    elevation_deg: f32,
}

impl HrtfPanner {
    /// A direction at ear level, where 0 is ahead and 90 is to the right.
    pub fn new(azimuth_deg: f32) -> Self {
        Self { azimuth_deg, elevation_deg: 0.0 }
    }

    tonegraph_graph::setters! {
        /// From −90, below, to 90, above.
        elevation_deg: f32,
    }
}

impl Node for HrtfPanner {
    fn kind(&self) -> &str {
        "hrtf"
    }

    fn ports(&self) -> Ports {
        Ports::converter(Layout::Mono, Layout::Stereo)
    }

    fn params(&self) -> Vec<Param> {
        vec![
            Param::new("azimuth_deg", self.azimuth_deg, -1e6..=1e6),
            Param::new("elevation_deg", self.elevation_deg, -90.0..=90.0),
        ]
    }

    fn prepare(&self, setup: &Setup) -> Result<Box<dyn Processor>, NodeError> {
        let head = Hrtf::of_engine(setup).unwrap_or_else(|| Hrtf::kemar(setup.sample_rate));
        let tail = Tail::Frames(head.history_frames() as u64);
        let voice = LoneVoice::new(&[&OwnFilter(head)], Layout::Mono, Layout::Stereo, setup)?;
        Ok(Box::new(HrtfProcessor { voice, tail }))
    }

    fn memory_bytes(&self, _: &Setup) -> usize {
        LoneVoice::BYTES
    }
}

struct HrtfProcessor {
    voice: LoneVoice,
    tail: Tail,
}

impl Processor for HrtfProcessor {
    fn process(&mut self, io: &mut Io<'_>) {
        let (right, ahead) = libm::sincosf((io.param(0).end % 360.0).to_radians());
        let (up, level) = libm::sincosf(io.param(1).end.to_radians());
        let direction = [right * level, up, -ahead * level];
        let placement = Placement { direction, direct: 0.0, own_filter: 1.0, ..Placement::DIRECT };
        self.voice.run(&Course::steady(placement), io.input(0), |_, _| ());
        self.voice.add_mix(io.output(0));
    }

    fn tail(&self) -> Tail {
        self.tail
    }

    fn reset(&mut self) {
        self.voice.reset();
    }
}
