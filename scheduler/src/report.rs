//! What the renderer tells the control side, and its end of that queue.

use std::collections::VecDeque;

use rtrb::Producer;
use tonegraph_graph::Reading;

use crate::event::{Cost, Fault, MusicEvent, PlayEvent};
use crate::ids::{NodeKey, PlayId};

/// A start, an interruption, a stop, and the release of its slot.
const REPORTS_PER_PLAY: usize = 4;
/// The music waits for its own reports before it sends more tracks, so it needs little room.
const MUSIC_REPORTS: usize = 64;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Report {
    pub frame: u64,
    pub news: News,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum News {
    Play(PlayId, PlayEvent),
    /// A play that has stopped or was refused has left its slot.
    Released(PlayId),
    Music(MusicEvent),
    NodeFault(NodeKey, Fault),
    StageFault {
        bank: usize,
        stage: usize,
        fault: Fault,
    },
    /// Of a node of the voices' graph whose pool has this slot.
    GraphFault {
        slot: u32,
        node: usize,
        fault: Fault,
    },
    Reading(NodeKey, Reading),
    /// With no key, of the voices.
    Cost(Option<NodeKey>, Cost),
    Marked(u64),
    Overflow(u64),
}

pub(crate) struct Reporter {
    ring: Producer<Report>,
    /// What must not be lost while the ring is full. A play's slot is reused only after its release has been read.
    reserve: VecDeque<Report>,
    music_in_reserve: usize,
    lost: u64,
}

impl Reporter {
    pub fn new(ring: Producer<Report>) -> Self {
        Self { ring, reserve: Self::reserve_for(0), music_in_reserve: 0, lost: 0 }
    }

    /// Runs on the control side.
    pub fn reserve_for(plays: usize) -> VecDeque<Report> {
        VecDeque::with_capacity(REPORTS_PER_PLAY * plays + MUSIC_REPORTS)
    }

    /// Moves into `larger`, and leaves the old memory there.
    pub fn grow(&mut self, larger: &mut VecDeque<Report>) {
        larger.extend(self.reserve.drain(..));
        std::mem::swap(&mut self.reserve, larger);
    }

    #[inline]
    pub fn send(&mut self, frame: u64, news: News) {
        let report = Report { frame, news };
        if self.reserve.is_empty() && self.ring.push(report).is_ok() {
            return;
        }
        match news {
            News::Play(_, PlayEvent::Virtualised | PlayEvent::Resumed | PlayEvent::Starved | PlayEvent::Marker(_)) => {
                self.lost += 1
            }
            News::Play(..) | News::Released(_) => self.reserve.push_back(report),
            News::Music(MusicEvent::Beat { .. }) => self.lost += 1,
            News::Music(_) | News::Marked(_) if self.music_in_reserve < MUSIC_REPORTS => {
                self.music_in_reserve += 1;
                self.reserve.push_back(report);
            }
            _ => self.lost += 1,
        }
    }

    /// Sends only while the ring is half empty, so that meters never crowd out events. Returns whether it did.
    pub fn offer(&mut self, frame: u64, news: News) -> bool {
        self.ring.slots() > self.ring.buffer().capacity() / 2 && self.ring.push(Report { frame, news }).is_ok()
    }

    pub fn count_lost(&mut self, count: u64) {
        self.lost += count;
    }

    /// Sends what had to wait.
    #[inline]
    pub fn catch_up(&mut self, frame: u64) {
        while let Some(&report) = self.reserve.front()
            && self.ring.push(report).is_ok()
        {
            self.music_in_reserve -= usize::from(matches!(report.news, News::Music(_) | News::Marked(_)));
            self.reserve.pop_front();
        }
        if self.lost > 0 && self.ring.push(Report { frame, news: News::Overflow(self.lost) }).is_ok() {
            self.lost = 0;
        }
    }
}
