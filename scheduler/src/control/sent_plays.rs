//! The plays that the renderer has, each until its slot is released, and the memory that they leave.

use std::sync::Arc;

use basedrop::{Handle, Owned};
use rtrb::Consumer;
use slotmap::SlotMap;
use smallvec::SmallVec;

use super::outbox::Outbox;
use crate::feed::Stream;
use crate::ids::PlayId;
use crate::message::Command;
use crate::voice_graph::GraphPools;
use crate::voices::{ClockGauge, LivePlay, PlaySpec, Span};

pub(super) const MOST_SPARE_PLAYS: usize = 256;

pub(super) struct SentPlay {
    pub voices: SmallVec<[SentVoice; 1]>,
    clock: Arc<ClockGauge>,
}

pub(super) struct SentVoice {
    pub template: usize,
    /// The slot of its graph's pool.
    pub pool: Option<u32>,
    /// What a seek must open again.
    pub stream: Option<Box<(Arc<dyn Stream>, Span)>>,
}

pub(super) struct SentPlays {
    plays: SlotMap<PlayId, SentPlay>,
    /// How many the renderer has room for.
    capacity: usize,
    ended: Consumer<Owned<LivePlay>>,
    /// The memory of plays that have ended, for later ones.
    spare: Vec<Owned<LivePlay>>,
    pub pools: GraphPools,
    pub collector: Handle,
}

impl SentPlays {
    pub fn new(ended: Consumer<Owned<LivePlay>>, collector: Handle) -> Self {
        let pools = GraphPools::new(collector.clone());
        Self { plays: SlotMap::with_key(), capacity: 0, ended, spare: Vec::new(), pools, collector }
    }

    pub fn contains(&self, play: PlayId) -> bool {
        self.plays.contains_key(play)
    }

    pub fn release(&mut self, play: PlayId) {
        let Some(play) = self.plays.remove(play) else { return };
        for slot in play.voices.iter().filter_map(|voice| voice.pool) {
            self.pools.release(slot);
        }
    }

    /// Takes back the memory of the plays that have been released. What would take time to free goes to the collector.
    pub fn take_spares(&mut self) {
        while self.ended.peek().is_ok_and(|play| !self.plays.contains_key(play.id()))
            && let Ok(mut play) = self.ended.pop()
        {
            if self.spare.len() < MOST_SPARE_PLAYS && play.clear_if_quick() {
                play.gauge().reset();
                self.spare.push(play);
            }
        }
    }

    pub fn gauge(&self, play: PlayId) -> Option<&ClockGauge> {
        Some(&self.plays.get(play)?.clock)
    }

    pub fn get(&self, play: PlayId) -> Option<&SentPlay> {
        self.plays.get(play)
    }

    /// Gives a play a slot and memory. If the renderer has no such slot, it is sent a larger table first.
    pub fn allocate(&mut self, spec: &PlaySpec, max_voices: usize, outbox: &mut Outbox) -> Owned<LivePlay> {
        let spare = self.spare.pop();
        let clock = spare.as_ref().map_or_else(Arc::default, |spare| spare.gauge().clone());
        let id = self.plays.insert(SentPlay { voices: SmallVec::new(), clock: clock.clone() });
        if id.slot() >= self.capacity {
            self.capacity = (2 * self.capacity).max(2 * max_voices).max(64);
            outbox.push_growth(Command::grow_plays(self.capacity));
        }
        match spare {
            Some(mut spare) => {
                *spare = LivePlay::new(id, spec, clock);
                spare
            }
            None => Owned::new(&self.collector, LivePlay::new(id, spec, clock)),
        }
    }

    pub fn add_voice(&mut self, play: PlayId, voice: SentVoice) {
        self.plays[play].voices.push(voice);
    }
}
