//! What the world keeps for each bus: how many of its loops may be awake, and the clock by which they sleep.
//!
//! Each bus has room of its own, so that a crowd on a bus with a tight budget can't keep another bus's loops asleep.

use std::cmp::Ordering;

use rustc_hash::FxHashMap;
use slotmap::SlotMap;
use tonegraph_graph::voice::SpeedRamp;
use tonegraph_mixer_model::{Lowered, Mixer, Name};

slotmap::new_key_type! {
    pub(crate) struct BudgetKey;
}

/// Greater is more important: by priority, then by how loud it arrives.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(crate) struct Importance {
    pub priority: i32,
    pub audibility: f32,
}

impl Importance {
    /// With the 2 dB that a holder has in hand, so that equals don't take turns.
    pub fn as_holder(self) -> Self {
        Self { audibility: self.audibility * 1.26, ..self }
    }

    pub fn compare(&self, other: &Self) -> Ordering {
        self.priority.cmp(&other.priority).then(self.audibility.total_cmp(&other.audibility))
    }
}

/// Where the budgets learn about buses.
#[derive(Clone, Copy)]
pub(crate) struct BusInfo<'a> {
    pub mixer: &'a Mixer,
    pub lowered: &'a Lowered,
    /// Those of the buses whose speed has been changed.
    pub speeds: &'a FxHashMap<Name, SpeedRamp>,
    /// The engine's limit.
    pub max_voices: usize,
}

#[derive(Default)]
pub(crate) struct BusBudget {
    /// The bus and all above it. When it goes, the next takes over.
    lineage: Vec<Name>,
    /// How many placed plays count in it.
    pub plays: usize,
    /// A few more than can be rendered, so that the renderer has a choice.
    pub room: usize,
    pub awake: usize,
    /// While it is full, what a sleeper must beat.
    pub bar: Option<Importance>,
    /// The frame on which its plays' clocks stop.
    pub paused_at: Option<u64>,
    pub speed: SpeedRamp,
    /// Its clock is this far ahead of that ramp's.
    lead: f64,
}

impl BusBudget {
    pub fn bus(&self) -> Option<&Name> {
        self.lineage.first()
    }

    /// A clock that runs at the bus's speed, and stands still while it is paused.
    pub fn time(&self, frame: u64) -> f64 {
        self.lead + self.speed.distance_to(frame.min(self.paused_at.unwrap_or(frame)))
    }

    fn follow(&mut self, buses: BusInfo<'_>, frame: u64, fade_frames: u64) {
        let BusInfo { mixer, lowered, speeds, max_voices } = buses;
        let bus = self.lineage.iter().find(|bus| mixer.has_bus(bus)).cloned().unwrap_or_default();
        self.lineage = mixer.lineage(&bus).map(|bus| bus.name().clone()).collect();
        let limits = self.lineage.iter().filter_map(|bus| lowered.rules().get(bus)?.limit);
        let voices = limits.fold(max_voices, |voices, limit| voices.min(limit.voices));
        self.room = voices + voices / 8 + 2;
        let time = self.time(frame);
        let earlier = (self.speed, self.paused_at);
        self.speed = speeds.get(&bus).copied().unwrap_or_default();
        self.paused_at = mixer.is_paused(&bus).then(|| self.paused_at.unwrap_or(frame + fade_frames));
        if (self.speed, self.paused_at) != earlier {
            self.lead += time - self.time(frame);
        }
    }
}

#[derive(Default)]
pub(crate) struct BusBudgets {
    pub all: SlotMap<BudgetKey, BusBudget>,
    keys: FxHashMap<Name, BudgetKey>,
}

impl BusBudgets {
    pub fn of(&mut self, bus: &Name, buses: BusInfo<'_>, frame: u64) -> BudgetKey {
        if let Some(&key) = self.keys.get(bus) {
            return key;
        }
        let mut budget = BusBudget { lineage: vec![bus.clone()], ..BusBudget::default() };
        budget.follow(buses, frame, 0);
        *self.keys.entry(bus.clone()).or_insert(self.all.insert(budget))
    }

    /// Follows a change that lands on `frame`. A play that it pauses goes on for `fade_frames`.
    pub fn follow(&mut self, buses: BusInfo<'_>, frame: u64, fade_frames: u64) {
        self.keys.retain(|bus, _| buses.mixer.has_bus(bus));
        self.all.retain(|key, budget| {
            budget.follow(buses, frame, fade_frames);
            // That of a bus that has gone lasts only as long as its plays.
            budget.plays > 0 || budget.bus().is_some_and(|bus| self.keys.get(bus) == Some(&key))
        });
    }
}
