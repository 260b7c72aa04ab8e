//! The control side of the pools. It sees to it that the renderer has an instance for each voice that could need one.
//!
//! A pool has one for each voice that has been sent and has yet to end, up to as many as can be heard at once. So whether a
//! voice gets one never depends on when the control side last heard from the renderer.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use basedrop::{Handle, Owned};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tonegraph_graph::GraphError;

use super::instance::Instance;
use super::plan::VoicePlan;
use super::spares::{Pool, SpareCommand};
use crate::settings::Settings;

/// The same limit as on the main graph's processors.
const MAX_BYTES: usize = 2 << 30;

/// An instance is freed once a whole period of this length has not needed it.
const TRIM_S: u64 = 10;

struct PoolRecord {
    plan: Arc<VoicePlan>,
    instances: usize,
    voices: usize,
    /// The most voices since the pools were last trimmed.
    peak_voices: usize,
}

pub(crate) struct GraphPools {
    /// By slot. It is as long as the renderer's table.
    records: Vec<Option<PoolRecord>>,
    free_slots: Vec<u32>,
    /// By the plan's id.
    slots: FxHashMap<u64, u32>,
    bytes: usize,
    last_trim_s: u64,
    last_tidy_s: u64,
    /// Nothing is rendered, so no voice ever ends, and none needs an instance.
    pub is_dry_run: bool,
    collector: Handle,
}

impl GraphPools {
    pub fn new(collector: Handle) -> Self {
        Self {
            records: Vec::new(),
            free_slots: Vec::new(),
            slots: FxHashMap::default(),
            bytes: 0,
            last_trim_s: 0,
            last_tidy_s: 0,
            is_dry_run: false,
            collector,
        }
    }

    /// The memory of all instances.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn plan(&self, slot: u32) -> Option<&Arc<VoicePlan>> {
        Some(&self.records.get(slot as usize)?.as_ref()?.plan)
    }

    /// Counts each voice of a play, or none, and gives each its pool's slot. The renderer must obey what is sent before it plays.
    pub fn reserve_all<'a>(
        &mut self,
        voices: impl Iterator<Item = (&'a Arc<VoicePlan>, &'a mut u32)>,
        settings: &Settings,
        mut send: impl FnMut(SpareCommand),
    ) -> Result<(), GraphError> {
        let mut reserved: SmallVec<[u32; 4]> = SmallVec::new();
        for (plan, slot) in voices {
            *slot = self.reserve(plan, settings, &mut send).inspect_err(|_| {
                for &slot in &reserved {
                    self.release(slot);
                }
            })?;
            reserved.push(*slot);
        }
        Ok(())
    }

    fn reserve(
        &mut self,
        plan: &Arc<VoicePlan>,
        settings: &Settings,
        mut send: impl FnMut(SpareCommand),
    ) -> Result<u32, GraphError> {
        let slot = match self.slots.get(&plan.id) {
            Some(&slot) => slot,
            None => self.open(plan, &mut send),
        };
        let record = self.records[slot as usize].as_mut().expect("the pool is open");
        while !self.is_dry_run && record.instances < settings.most_heard_voices().min(record.voices + 1) {
            let needed = self.bytes + plan.instance_bytes;
            if needed > MAX_BYTES {
                let needed_mib = needed.div_ceil(1 << 20) as u64;
                let most_mib = (MAX_BYTES >> 20) as u64;
                return Err(GraphError::OutOfMemory { node: plan.name.to_string(), needed_mib, most_mib });
            }
            send(SpareCommand::Add(Some(Owned::new(&self.collector, Instance::new(plan, slot)?))));
            self.bytes = needed;
            record.instances += 1;
        }
        record.voices += 1;
        record.peak_voices = record.peak_voices.max(record.voices);
        Ok(slot)
    }

    fn open(&mut self, plan: &Arc<VoicePlan>, send: &mut impl FnMut(SpareCommand)) -> u32 {
        if self.free_slots.is_empty() {
            let capacity = (2 * self.records.len()).max(16);
            self.free_slots.extend((self.records.len() as u32..capacity as u32).rev());
            self.records.resize_with(capacity, || None);
            send(SpareCommand::Grow(std::iter::repeat_with(|| None).take(capacity).collect()));
        }
        let slot = self.free_slots.pop().expect("the table has just grown");
        self.slots.insert(plan.id, slot);
        self.records[slot as usize] = Some(PoolRecord { plan: plan.clone(), instances: 0, voices: 0, peak_voices: 0 });
        send(SpareCommand::Open(slot, Some(Owned::new(&self.collector, Pool::new(plan.clone())))));
        slot
    }

    /// Counts a voice less, which the renderer is done with.
    pub fn release(&mut self, slot: u32) {
        if let Some(record) = &mut self.records[slot as usize] {
            record.voices -= 1;
        }
    }

    /// Now and then, frees the instances that have not been needed of late. `time_s` is the engine's.
    #[inline]
    pub fn tidy(&mut self, time_s: u64, send: impl FnMut(SpareCommand)) {
        if time_s == self.last_tidy_s {
            return;
        }
        self.last_tidy_s = time_s;
        let is_period_over = time_s >= self.last_trim_s + TRIM_S;
        if is_period_over {
            self.last_trim_s = time_s;
        }
        self.trim(is_period_over, send);
    }

    /// A pool whose sound has been unloaded goes as soon as its last voice has.
    fn trim(&mut self, is_period_over: bool, mut send: impl FnMut(SpareCommand)) {
        for (slot, entry) in (0..).zip(&mut self.records) {
            let Some(record) = entry else { continue };
            if record.voices == 0 && record.plan.is_retired.load(Ordering::Relaxed) {
                record.peak_voices = 0;
            } else if !is_period_over {
                continue;
            }
            let instances = record.instances.saturating_sub(record.peak_voices);
            self.bytes -= instances * record.plan.instance_bytes;
            record.instances -= instances;
            if record.peak_voices == 0 {
                self.slots.remove(&record.plan.id);
                self.free_slots.push(slot);
                *entry = None;
                send(SpareCommand::Close(slot));
                continue;
            }
            record.peak_voices = record.voices;
            if instances > 0 {
                send(SpareCommand::Drop { slot, instances });
            }
        }
    }
}
