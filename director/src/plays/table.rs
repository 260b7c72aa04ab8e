//! The table of plays.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Index, IndexMut};
use std::sync::Arc;

use slotmap::SlotMap;
use tonegraph_scheduler::{PlayId, Start};

use super::nodes::PlacedNodes;
use super::scattering::Scatterings;
use super::{Orders, Play, PlayRecord, Purpose};
use crate::error::SoundError;
use crate::ids::{EmitterKey, EngineId, PlayKey, VoiceId};

/// A play whose clip is on its way.
pub(super) struct Deferred {
    pub id: VoiceId,
    pub request: Play,
    pub origin: PlayOrigin,
    /// Its clip waits for a fade to make room.
    pub lacks_room: bool,
}

pub(crate) struct Plays {
    records: SlotMap<PlayKey, PlayRecord>,
    /// By the slot of each of the renderer's plays.
    owners: Vec<PlayKey>,
    /// Those that have curves, by their number.
    pub(super) curved: BTreeMap<u64, PlayKey>,
    /// Those that have ended early, and that the world still counts.
    pub(super) lingering: BTreeSet<PlayKey>,
    pub(super) deferred: Vec<Deferred>,
    pub(super) nodes: PlacedNodes,
    pub scatterings: Scatterings,
    /// Some play has had a curve for its distance.
    pub(super) has_distance_curves: bool,
    count: u64,
    /// The number of the first play since the level last changed.
    pub first_of_level: u64,
    /// While a new locale's clips are loading, the number of the first play since it was set.
    pub first_in_locale: Option<u64>,
    /// The frame from which the pool's being full is reported again.
    pub(super) next_exhaustion_report: u64,
    engine: EngineId,
}

impl Plays {
    pub fn new(engine: EngineId) -> Self {
        Self {
            records: SlotMap::with_key(),
            owners: Vec::new(),
            curved: BTreeMap::new(),
            lingering: BTreeSet::new(),
            deferred: Vec::new(),
            nodes: PlacedNodes::default(),
            scatterings: Scatterings::default(),
            has_distance_curves: false,
            count: 0,
            first_of_level: 0,
            first_in_locale: None,
            next_exhaustion_report: 0,
            engine,
        }
    }

    /// Gives a record the next number.
    pub(super) fn insert(&mut self, record: PlayRecord) -> VoiceId {
        let key = self.records.insert(PlayRecord { number: self.count, ..record });
        self.count += 1;
        self.id(key)
    }

    pub(super) fn remove(&mut self, key: PlayKey) -> Option<PlayRecord> {
        let record = self.records.remove(key)?;
        self.curved.remove(&record.number);
        self.lingering.remove(&key);
        if record.is_scattering {
            self.scatterings.remove(key, record.number);
        }
        Some(record)
    }

    /// The number that the next play will have.
    pub fn next_number(&self) -> u64 {
        self.count
    }

    pub fn id(&self, key: PlayKey) -> VoiceId {
        VoiceId { number: self.records[key].number, key, engine: self.engine }
    }

    /// The key of a program's handle, unless its play has ended.
    pub fn find(&self, id: VoiceId) -> Result<Option<PlayKey>, SoundError> {
        self.engine.check(id.engine)?;
        Ok(self.get(id.key).filter(|record| record.number == id.number).map(|_| id.key))
    }

    /// A play that has yet to end.
    pub fn get(&self, key: PlayKey) -> Option<&PlayRecord> {
        self.records.get(key).filter(|record| record.is_a_live_play())
    }

    /// Whether a record stands for a `spatial` node.
    pub fn is_node(&self, key: PlayKey) -> bool {
        self.records.get(key).is_some_and(|record| record.purpose == Purpose::Node)
    }

    /// Those that have yet to end, in no order.
    pub fn iter(&self) -> impl Iterator<Item = (PlayKey, &PlayRecord)> {
        self.records.iter().filter(|(_, record)| record.is_a_live_play())
    }

    pub(super) fn iter_mut(&mut self) -> impl Iterator<Item = &mut PlayRecord> {
        self.records.values_mut()
    }

    /// Some of those that have yet to end, oldest first.
    pub fn in_order(&self, is_wanted: impl Fn(PlayKey, &PlayRecord) -> bool) -> Vec<VoiceId> {
        let mut ids: Vec<_> =
            self.iter().filter(|(key, record)| is_wanted(*key, record)).map(|(key, _)| self.id(key)).collect();
        ids.sort_unstable();
        ids
    }

    /// Notes which of the renderer's plays a record has now.
    pub(super) fn set_sent(&mut self, key: PlayKey, sent: PlayId) {
        self.owners.resize(self.owners.len().max(sent.slot() + 1), PlayKey::default());
        self.owners[sent.slot()] = key;
        self.records[key].sent = Some(sent);
    }

    /// The play that one of the renderer's was sent for.
    pub(super) fn owner(&self, sent: PlayId) -> Option<PlayKey> {
        self.owners.get(sent.slot()).copied().filter(|&key| self.get(key).is_some())
    }

    /// Stops listening to one of the renderer's plays.
    pub(super) fn disown(&mut self, sent: PlayId) {
        self.owners[sent.slot()] = PlayKey::default();
    }
}

impl Index<PlayKey> for Plays {
    type Output = PlayRecord;

    fn index(&self, key: PlayKey) -> &PlayRecord {
        &self.records[key]
    }
}

impl IndexMut<PlayKey> for Plays {
    fn index_mut(&mut self, key: PlayKey) -> &mut PlayRecord {
        &mut self.records[key]
    }
}

/// What the music, the dialogue or a zone adds to a request.
#[derive(Clone, Default)]
pub(crate) struct PlayOrigin {
    pub purpose: Purpose,
    /// In place of the request's frame.
    pub start: Option<Start>,
    /// In place of the request's emitter and pose.
    pub emitter: Option<EmitterKey>,
    pub orders: Option<Arc<Orders>>,
}

impl PlayOrigin {
    /// A cooldown spaces out the program's requests. Tracks, calls and what is said again or restored are none.
    pub(super) fn has_cooldown(&self) -> bool {
        match self.start {
            _ if self.orders.is_some() => false,
            Some(Start::Line(rules)) => !rules.is_repeat,
            _ => self.purpose != Purpose::Track,
        }
    }
}
