//! What the world keeps for each bus: how many of its loops may be awake, and how long it has been paused.
//!
//! Each bus has room of its own, so that a crowd on a bus with a tight budget can't keep another bus's loops asleep.

use std::cmp::Ordering;

use rustc_hash::FxHashMap;
use tonegraph_mixer_model::Name;

use crate::Desk;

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

#[derive(Default)]
pub(crate) struct Stand {
    /// The bus and all above it. When it goes, the next takes over.
    pub lineage: Vec<Name>,
    /// A few more than can be rendered, so that the renderer has a choice.
    pub room: usize,
    pub awake: usize,
    /// While it is full, what a sleeper must beat.
    pub bar: Option<Importance>,
    /// The frame on which its playheads stop.
    pub paused_at: Option<u64>,
    frames_lost: u64,
}

impl Stand {
    /// A clock that stands still while the bus is paused.
    pub fn time(&self, frame: u64) -> u64 {
        frame.min(self.paused_at.unwrap_or(frame)).saturating_sub(self.frames_lost)
    }

    fn follow(&mut self, desk: &Desk, max_voices: usize, (frame, fade_frames): (u64, u64)) {
        let bus = self.lineage.iter().find(|bus| desk.mixer.has_bus(bus)).cloned().unwrap_or_default();
        self.lineage = desk.mixer.lineage(&bus).map(|bus| bus.name().clone()).collect();
        let limits = self.lineage.iter().filter_map(|bus| desk.lowered.rules().get(bus)?.limit);
        let voices = limits.fold(max_voices, |voices, limit| voices.min(limit.voices));
        self.room = voices + voices / 8 + 2;
        if desk.mixer.is_paused(&bus) {
            self.paused_at.get_or_insert(frame + fade_frames);
        } else if let Some(since) = self.paused_at.take() {
            self.frames_lost += frame.saturating_sub(since);
        }
    }
}

#[derive(Default)]
pub(crate) struct Stands {
    pub all: Vec<Stand>,
    numbers: FxHashMap<Name, u32>,
}

impl Stands {
    pub fn number(&mut self, bus: &Name, desk: &Desk, max_voices: usize, frame: u64) -> u32 {
        if let Some(&number) = self.numbers.get(bus) {
            return number;
        }
        let mut stand = Stand { lineage: vec![bus.clone()], ..Stand::default() };
        stand.follow(desk, max_voices, (frame, 0));
        self.all.push(stand);
        *self.numbers.entry(bus.clone()).or_insert(self.all.len() as u32 - 1)
    }

    /// `pause` is the frame on which a change lands, and for how many more a voice plays as it fades.
    pub fn follow(&mut self, desk: &Desk, max_voices: usize, pause: (u64, u64)) {
        self.numbers.retain(|bus, _| desk.mixer.has_bus(bus));
        self.all.iter_mut().for_each(|stand| stand.follow(desk, max_voices, pause));
    }
}
