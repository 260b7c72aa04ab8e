//! Every play, by its slot, and the list of those that must be looked at.
//!
//! A steady play costs nothing, since only those on the watch list are looked at. No decision depends on a slot number,
//! because which slots are free depends on when the control side last read its events.

use basedrop::Owned;

use super::bank::VoiceAddress;
use super::play::{Handover, LivePlay, State};
use super::voice::Voice;
use crate::event::RefuseReason;
use crate::ids::PlayId;

#[derive(Default)]
pub(super) struct PlayTable {
    slots: Vec<Option<Owned<LivePlay>>>,
    /// A play that has left its slot keeps its entry until the list is next gone through.
    pub watched: Vec<PlayId>,
    /// Plays that were steady are about to ask for lanes.
    pub needs_sorting: bool,
    arrivals: u64,
}

impl PlayTable {
    /// Runs on the control side.
    pub fn with_capacity(plays: usize) -> Self {
        Self {
            slots: std::iter::repeat_with(|| None).take(plays).collect(),
            // A slot can be on the list for its last play, and twice within a block for its present one.
            watched: Vec::with_capacity(3 * plays),
            needs_sorting: false,
            arrivals: 0,
        }
    }

    /// Moves into `larger`, and leaves the old memory there.
    pub fn grow(&mut self, larger: &mut Self) {
        larger.slots[..self.slots.len()].swap_with_slice(&mut self.slots);
        larger.watched.extend_from_slice(&self.watched);
        larger.needs_sorting = self.needs_sorting;
        larger.arrivals = self.arrivals;
        std::mem::swap(self, larger);
    }

    pub fn insert(&mut self, mut play: Owned<LivePlay>) {
        self.arrivals += 1;
        play.arrival = self.arrivals;
        let slot = play.id.slot();
        self.slots[slot] = Some(play);
    }

    /// Its memory goes to the collector when the result is dropped.
    pub fn remove(&mut self, id: PlayId) -> Option<Owned<LivePlay>> {
        self.slots[id.slot()].take_if(|play| play.id == id)
    }

    pub fn get(&self, id: PlayId) -> Option<&LivePlay> {
        self.slots[id.slot()].as_deref().filter(|play| play.id == id)
    }

    pub fn get_mut(&mut self, id: PlayId) -> Option<&mut LivePlay> {
        self.slots[id.slot()].as_deref_mut().filter(|play| play.id == id)
    }

    /// The play at a place on the watch list, unless it is coasting.
    #[inline]
    pub fn busy(&mut self, index: usize) -> Option<&mut LivePlay> {
        self.get_mut(self.watched[index]).filter(|play| !play.is_coasting)
    }

    /// Two different plays at once.
    pub fn pair(&mut self, first: PlayId, second: PlayId) -> Option<(&mut LivePlay, &mut LivePlay)> {
        let [one, other] = self.slots.get_disjoint_mut([first.slot(), second.slot()]).ok()?;
        one.as_deref_mut().filter(|play| play.id == first).zip(other.as_deref_mut().filter(|play| play.id == second))
    }

    /// Every play, in no order that may be relied on.
    pub fn all(&mut self) -> impl Iterator<Item = &mut LivePlay> {
        self.slots.iter_mut().flatten().map(|play| &mut **play)
    }

    pub fn in_slot(&self, slot: usize) -> Option<&LivePlay> {
        self.slots[slot].as_deref()
    }

    pub fn voice(&self, address: VoiceAddress) -> Option<(&LivePlay, &Voice)> {
        let play = self.in_slot(address.slot)?;
        Some((play, &play.voices[address.index]))
    }

    /// Puts a play on the watch list, and returns it. One that is queued stays off, since when it was sent must not matter.
    pub fn watch(&mut self, id: PlayId) -> Option<&mut LivePlay> {
        let play = self.slots[id.slot()].as_deref_mut().filter(|play| play.id == id)?;
        play.is_coasting = false;
        if !play.is_watched && !matches!(play.state, State::Queued) {
            play.is_watched = true;
            self.watched.push(id);
        }
        Some(play)
    }

    pub fn watch_slot(&mut self, slot: usize) -> Option<&mut LivePlay> {
        self.watch(self.in_slot(slot)?.id)
    }

    /// Puts the watch list in order of age if it needs that.
    ///
    /// A streamed play never leaves the list, and a loaded one does. Which gets the last voice must not depend on that.
    #[inline]
    pub fn sort_watched(&mut self) {
        if self.needs_sorting {
            self.needs_sorting = false;
            let mut watched = std::mem::take(&mut self.watched);
            watched.sort_unstable_by_key(|&id| self.get(id).map(|play| play.arrival));
            self.watched = watched;
        }
    }

    /// Gives a queued play its turn.
    pub fn hand_over(&mut self, id: PlayId, handover: Handover, frame: u64) {
        self.arrivals += 1;
        let arrival = self.arrivals;
        if let Some(play) = self.get_mut(id).filter(|play| matches!(play.state, State::Queued)) {
            play.state = State::Entering(handover);
            play.arrival = arrival;
            play.timeline.schedule(frame);
            self.watch(id);
        }
    }

    /// Refuses a queued play, on `frame`.
    pub fn cancel(&mut self, id: PlayId, reason: RefuseReason, frame: u64) {
        if let Some(play) = self.get_mut(id).filter(|play| matches!(play.state, State::Queued)) {
            play.state = State::Cancelled(reason, frame);
            self.watch(id);
        }
    }

    pub fn is_queued(&self, id: PlayId) -> bool {
        self.get(id).is_some_and(|play| matches!(play.state, State::Queued))
    }
}
