//! The processor of a node that the world places, which runs all of a placed voice's stages.

use tonegraph_graph::voice::{Course, Placement, VoiceStage};
use tonegraph_graph::{Block, Io, NodeError, Processor, Setup, Tail};

use super::Hrtf;
use crate::effects::Shifter;
use crate::space::Ringing;
use crate::voice::{FilterStage, LoneVoice, OwnFilter, Panner, Paths, Position, ReverbSend};

/// From an input of any layout to the engine's, and to two more outputs that feed the reverb and the paths.
///
/// It is silent until it has been placed.
pub struct Spatialiser {
    voice: LoneVoice,
    course: Option<Course>,
    /// Live input can't be read faster, as a clip is, so Doppler shifts its pitch.
    doppler: Shifter,
    shifted: Vec<Block>,
    is_ringing: bool,
}

impl Spatialiser {
    /// One for an engine's speakers, or for its headphones.
    pub fn new(setup: &Setup) -> Result<Self, NodeError> {
        let ears = Hrtf::of_engine(setup).map(OwnFilter);
        let mut stages: Vec<&dyn VoiceStage> = vec![&FilterStage::Occlusion, &FilterStage::Tone, &Paths, &ReverbSend];
        if let Some(ears) = &ears {
            stages.push(ears);
        }
        stages.push(&Position);
        stages.push(&Panner);
        Ok(Self {
            voice: LoneVoice::new(&stages, setup.layout, setup.engine_layout, setup)?,
            course: None,
            doppler: Shifter::new(setup),
            shifted: vec![Block::SILENT; setup.layout.channels()],
            is_ringing: false,
        })
    }

    /// About how much memory one takes.
    pub fn bytes(setup: &Setup) -> usize {
        LoneVoice::BYTES + Shifter::bytes(setup)
    }
}

impl Processor for Spatialiser {
    fn process(&mut self, io: &mut Io<'_>) {
        let Some(course) = &mut self.course else { return };
        course.advance();
        self.shifted.fill(Block::SILENT);
        self.doppler.process(course.now.doppler, io.input(0), &mut self.shifted);
        self.voice.run(course, &self.shifted, |_, _| ());
        self.voice.add_mix(io.output(0));
        self.voice.add_reverb_feed(io.output(1));
        self.voice.add_paths_feed(io.output(2));
        self.is_ringing = io.output(0).iter().map(Block::peak).any(|peak| peak >= Ringing::FLOOR);
    }

    fn tail(&self) -> Tail {
        let is_moving = self.course.is_some_and(|course| !course.has_arrived());
        if is_moving || self.is_ringing { Tail::Endless } else { self.doppler.tail() }
    }

    fn reset(&mut self) {
        self.voice.reset();
        self.doppler.reset();
        self.is_ringing = false;
    }

    fn place(&mut self, _: usize, placement: &Placement, blocks: u32) {
        self.course.get_or_insert(Course::steady(*placement)).head_for(placement, blocks);
    }
}
