//! Per-voice effects written for one channel, and the adapter that runs them on packets.

use super::{LANES, Packet, PacketProcessor, VoiceStage};
use crate::{Block, Guard, NodeError, Param, Ramp, Setup};

/// An effect for one channel of one voice. The engine clones it for every lane, ahead of time.
pub trait VoiceEffect: Clone + Send + Sync + 'static {
    /// Its name in dumps and events.
    fn kind(&self) -> &str;

    /// The numbers that each voice can set and tween, with their defaults.
    fn params(&self) -> Vec<Param> {
        Vec::new()
    }

    /// For how many frames a voice must go on after its clip has ended.
    fn tail_frames(&self, _sample_rate: u32) -> u32 {
        0
    }

    /// Runs once on the control side, before the effect is cloned. It may allocate.
    fn prepare(&mut self, _setup: &Setup) -> Result<(), NodeError> {
        Ok(())
    }

    /// Forgets the last voice. It runs on the render thread.
    fn reset(&mut self);

    /// Changes one block in place. It runs on the render thread, so it must not allocate, lock or wait.
    fn process(&mut self, samples: &mut Block, params: &[Ramp]);
}

pub(super) struct Replicated<E>(pub E);

impl<E: VoiceEffect> VoiceStage for Replicated<E> {
    fn kind(&self) -> &str {
        self.0.kind()
    }

    fn params(&self) -> Vec<Param> {
        self.0.params()
    }

    fn tail_frames(&self, sample_rate: u32) -> u32 {
        self.0.tail_frames(sample_rate)
    }

    fn prepare(&self, setup: &Setup, lanes: usize) -> Result<Box<dyn PacketProcessor>, NodeError> {
        let mut effect = self.0.clone();
        effect.prepare(setup)?;
        Ok(Box::new(Copies { params: effect.params().len(), effects: vec![effect; lanes], guard: Guard::default() }))
    }
}

struct Copies<E> {
    effects: Vec<E>,
    params: usize,
    /// After one copy has panicked, every voice passes the effect by.
    guard: Guard,
}

impl<E: VoiceEffect> PacketProcessor for Copies<E> {
    fn start(&mut self, lane: usize) {
        self.guard.run(|| self.effects[lane].reset());
    }

    fn process(&mut self, packet: &mut Packet<'_>) {
        for lane in packet.active {
            let effect = &mut self.effects[packet.index * LANES + lane];
            let samples = &mut packet.wire[lane];
            let params = &packet.params[lane][packet.first_param..][..self.params];
            let before = *samples;
            if self.guard.run(|| effect.process(samples, params)).is_none() {
                *samples = before;
            } else if !samples.peak().is_finite() {
                *samples = Block::SILENT;
                self.guard.run(|| effect.reset());
                packet.faulty.insert(lane);
            }
        }
        packet.has_panicked = self.guard.take_news();
    }
}
