//! Where voices are mixed.

use super::SpeedRamp;
use serde::Serialize;

use crate::{Block, Layout};

/// Who gives way when there is no room for a voice. A higher priority always wins; this decides among equals.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Stealing {
    /// The least audible, and then the oldest.
    #[default]
    Quietest,
    /// The oldest.
    Oldest,
    /// The newcomer.
    Refuse,
}

crate::deserialize_in_any_case!(Stealing: Quietest, Oldest, Refuse);

/// How many voices there can be, and what happens to one more.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VoiceLimit {
    /// The most at once.
    pub voices: usize,
    /// Who gives way.
    pub stealing: Stealing,
}

/// What holds for the voices of one voice input. `Id` is how another input is named.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct InputRules<Id> {
    /// Its voices stand still, and new ones wait.
    pub is_paused: bool,
    /// A limit on its voices, with those of the inputs that it contains.
    pub limit: Option<VoiceLimit>,
    /// The input whose limit its voices count towards too.
    pub parent: Option<Id>,
    /// The mono input that takes its positional voices' feeds to the reverb.
    pub reverb: Option<Id>,
    /// The input of 16 channels that is its ambisonic bed.
    pub bed: Option<Id>,
    /// The first of the inputs that take its voices' sends. The rules of each name the next.
    pub feed: Option<Id>,
    /// A factor on its voices' pitch and time.
    pub speed: SpeedRamp,
}

impl<Id> InputRules<Id> {
    /// The same rules, with the other inputs named in another way.
    pub fn renamed<Other, E>(&self, rename: impl Fn(&Id) -> Result<Other, E>) -> Result<InputRules<Other>, E> {
        let rename = |id: &Option<Id>| id.as_ref().map(&rename).transpose();
        Ok(InputRules {
            is_paused: self.is_paused,
            limit: self.limit,
            parent: rename(&self.parent)?,
            reverb: rename(&self.reverb)?,
            bed: rename(&self.bed)?,
            feed: rename(&self.feed)?,
            speed: self.speed,
        })
    }
}

impl<Id> Default for InputRules<Id> {
    fn default() -> Self {
        Self {
            is_paused: false,
            limit: None,
            parent: None,
            reverb: None,
            bed: None,
            feed: None,
            speed: SpeedRamp::default(),
        }
    }
}

/// The mix buffers of a graph's voice inputs, by slot.
#[derive(Debug, Default)]
pub struct Destinations {
    slots: Vec<Destination>,
    changed: Vec<u32>,
    loudest_voice: f32,
}

#[derive(Debug, Default)]
struct Destination {
    layout: Option<Layout>,
    channels: Vec<Block>,
    is_written: bool,
    is_changed: bool,
    voices: u32,
    rules: InputRules<u32>,
}

impl Destinations {
    /// Room for `slots` buffers.
    pub fn with_capacity(slots: usize) -> Self {
        Self {
            slots: std::iter::repeat_with(Destination::default).take(slots).collect(),
            changed: Vec::with_capacity(slots),
            loudest_voice: 0.0,
        }
    }

    /// Takes over the buffers of a smaller set, without allocating.
    pub fn adopt(&mut self, smaller: &mut Self) {
        self.slots[..smaller.slots.len()].swap_with_slice(&mut smaller.slots);
        self.changed.append(&mut smaller.changed);
    }

    /// Exchanges a slot's buffer for `channels`.
    pub fn exchange(&mut self, slot: u32, layout: Layout, channels: &mut Vec<Block>) {
        let destination = &mut self.slots[slot as usize];
        destination.layout = Some(layout);
        destination.rules = InputRules::default();
        std::mem::swap(&mut destination.channels, channels);
    }

    /// A slot's layout.
    #[inline]
    pub fn layout(&self, slot: u32) -> Layout {
        self.slots[slot as usize].layout.unwrap_or(Layout::Mono)
    }

    /// A slot's channels, to add to. They start each block silent.
    #[inline]
    pub fn mix_into(&mut self, slot: u32) -> &mut [Block] {
        let (channels, is_stale) = self.claim(slot);
        if is_stale {
            channels.fill(Block::SILENT);
        }
        channels
    }

    /// The same without the silencing. If it returns true they hold an old block, and must all be written.
    #[doc(hidden)]
    #[inline]
    pub fn claim(&mut self, slot: u32) -> (&mut [Block], bool) {
        let destination = self.mark_changed(slot);
        let is_stale = !std::mem::replace(&mut destination.is_written, true);
        (&mut destination.channels, is_stale)
    }

    #[inline]
    fn mark_changed(&mut self, slot: u32) -> &mut Destination {
        let destination = &mut self.slots[slot as usize];
        if !destination.is_changed {
            destination.is_changed = true;
            self.changed.push(slot);
        }
        destination
    }

    /// The slots whose mix or number of voices has changed during this block.
    #[inline]
    pub fn changed(&self) -> &[u32] {
        &self.changed
    }

    /// Notes that voices have begun or ceased to sound in a slot.
    pub fn count_voices(&mut self, slot: u32, change: i32) {
        let destination = self.mark_changed(slot);
        destination.voices = destination.voices.saturating_add_signed(change);
    }

    /// How many voices are sounding in a slot.
    #[inline]
    pub fn voices(&self, slot: u32) -> u32 {
        self.slots[slot as usize].voices
    }

    /// A slot's rules.
    #[inline]
    pub fn rules(&self, slot: u32) -> &InputRules<u32> {
        &self.slots[slot as usize].rules
    }

    /// Changes a slot's rules.
    pub fn set_rules(&mut self, slot: u32, rules: InputRules<u32>) {
        self.slots[slot as usize].rules = rules;
    }

    /// One of the slots that take a slot's sends.
    pub fn feed(&self, slot: u32, number: u8) -> Option<u32> {
        (0..=number).try_fold(slot, |slot, _| self.rules(slot).feed)
    }

    /// The first slot after `last` that has a limit.
    pub fn next_limited(&self, last: Option<u32>) -> Option<u32> {
        (last.map_or(0, |last| last + 1)..self.slots.len() as u32).find(|&slot| self.rules(slot).limit.is_some())
    }

    /// A slot, then its parent, and so on.
    pub fn lineage(&self, slot: u32) -> impl Iterator<Item = u32> {
        // While a tree is being rearranged, its rules can form a loop for a moment.
        std::iter::successors(Some(slot), |&slot| self.rules(slot).parent).take(self.slots.len())
    }

    /// A slot's mix, if it has one in this block.
    #[inline]
    pub fn mix(&self, slot: u32) -> Option<&[Block]> {
        let destination = &self.slots[slot as usize];
        destination.is_written.then_some(&destination.channels)
    }

    /// Notes the peak of a voice whose gain is above 1.
    #[inline]
    pub fn note_loud_voice(&mut self, peak: f32) {
        if peak > 1.0 {
            self.loudest_voice = self.loudest_voice.max(peak.min(f32::MAX));
        }
    }

    /// The highest of those in this block.
    #[inline]
    pub fn loudest_voice(&self) -> f32 {
        self.loudest_voice
    }

    /// Ends the block.
    #[inline]
    pub fn clear(&mut self) {
        self.loudest_voice = 0.0;
        for slot in self.changed.drain(..) {
            let destination = &mut self.slots[slot as usize];
            destination.is_written = false;
            destination.is_changed = false;
        }
    }
}
