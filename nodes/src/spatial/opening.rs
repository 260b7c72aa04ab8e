//! A room as it is heard from next door.

use serde::{Deserialize, Serialize};
use tonegraph_graph::voice::{Course, Placement, VoiceStage};
use tonegraph_graph::{Block, Io, Node, NodeError, Ports, Processor, Setup, Tail, Width};

use super::Hrtf;
use crate::check_range;
use crate::space::Ringing;
use crate::voice::{LoneVoice, OwnFilter, Panner, Paths, Position};

/// Narrows a sound that is all round, such as a reverb, towards one direction. The world uses it for the rooms next door.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Opening {
    azimuth_deg: f32,
    focus: f32,
}

impl Opening {
    /// One in a direction, where 0 is ahead and 90 is to the right. `focus` is from 0, all round, to 1, a point.
    pub fn new(azimuth_deg: f32, focus: f32) -> Self {
        Self { azimuth_deg, focus }
    }

    /// The placement of one that lies in a direction. The shorter that is, the more it is all round.
    #[doc(hidden)]
    pub fn placement(direction: [f32; 3], gain: f32, is_binaural: bool) -> Placement {
        let focus = glam::Vec3::from(direction).length().min(1.0);
        // Channels that are not correlated lose half of their power as they are folded into a point.
        let as_point = gain * focus * std::f32::consts::SQRT_2;
        Placement {
            direction: glam::Vec3::from(direction).normalize_or_zero().into(),
            direct: gain * (1.0 - focus),
            speakers: if is_binaural { 0.0 } else { as_point },
            own_filter: if is_binaural { as_point } else { 0.0 },
            ..Placement::DIRECT
        }
    }
}

impl Node for Opening {
    fn kind(&self) -> &str {
        "opening"
    }

    fn ports(&self) -> Ports {
        Ports::converter(Width::Engine, Width::Engine)
    }

    fn prepare(&self, setup: &Setup) -> Result<Box<dyn Processor>, NodeError> {
        check_range("azimuth_deg", self.azimuth_deg, -360.0..=360.0)?;
        check_range("focus", self.focus, 0.0..=1.0)?;
        let ears = Hrtf::of_engine(setup).map(OwnFilter);
        let mut stages: Vec<&dyn VoiceStage> = vec![&Paths];
        stages.extend(ears.as_ref().map(|ears| ears as &dyn VoiceStage));
        stages.extend([&Position as &dyn VoiceStage, &Panner]);

        let (right, ahead) = libm::sincosf(self.azimuth_deg.to_radians());
        let placement = Self::placement([right * self.focus, 0.0, -ahead * self.focus], 1.0, ears.is_some());
        Ok(Box::new(OpeningProcessor {
            voice: LoneVoice::new(&stages, setup.engine_layout, setup.engine_layout, setup)?,
            course: Course::steady(placement),
            is_mono: setup.engine_layout.channels() == 1,
            is_ringing: false,
        }))
    }

    fn memory_bytes(&self, _: &Setup) -> usize {
        LoneVoice::BYTES
    }
}

struct OpeningProcessor {
    voice: LoneVoice,
    course: Course,
    is_mono: bool,
    is_ringing: bool,
}

impl Processor for OpeningProcessor {
    fn process(&mut self, io: &mut Io<'_>) {
        self.course.advance();
        let mut course = self.course;
        if self.is_mono {
            // There is nothing to fold.
            course.before.speakers *= std::f32::consts::FRAC_1_SQRT_2;
            course.now.speakers *= std::f32::consts::FRAC_1_SQRT_2;
        }
        self.voice.run(&course, io.input(0), |_, _| ());
        self.voice.add_mix(io.output(0));
        self.is_ringing = io.output(0).iter().map(Block::peak).any(|peak| peak >= Ringing::FLOOR);
    }

    fn tail(&self) -> Tail {
        if self.is_ringing || !self.course.has_arrived() { Tail::Endless } else { Tail::NONE }
    }

    fn reset(&mut self) {
        self.voice.reset();
        self.is_ringing = false;
    }

    fn place(&mut self, _: usize, placement: &Placement, blocks: u32) {
        self.course.head_for(placement, blocks);
    }
}
