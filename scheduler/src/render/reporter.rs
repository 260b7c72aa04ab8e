//! The render side's end of the event queue.

use std::collections::VecDeque;

use rtrb::Producer;

use crate::message::{News, Report};

pub(crate) struct Reporter {
    ring: Producer<Report>,
    /// Room for a start and a stop of every voice. A voice's slot is reused only after its stop has been read.
    reserve: VecDeque<Report>,
    lost: u64,
}

impl Reporter {
    pub fn new(ring: Producer<Report>) -> Self {
        Self { ring, reserve: VecDeque::new(), lost: 0 }
    }

    /// Moves into `larger`, and leaves the old memory there.
    pub fn grow(&mut self, larger: &mut VecDeque<Report>) {
        larger.extend(self.reserve.drain(..));
        std::mem::swap(&mut self.reserve, larger);
    }

    pub fn send(&mut self, frame: u64, news: News) {
        let report = Report { frame, news };
        if self.reserve.is_empty() && self.ring.push(report).is_ok() {
            return;
        }
        match news {
            News::Started(_) | News::Stopped(..) | News::Refused(..) => self.reserve.push_back(report),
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
    pub fn catch_up(&mut self, frame: u64) {
        while self.reserve.front().is_some_and(|&report| self.ring.push(report).is_ok()) {
            self.reserve.pop_front();
        }
        if self.lost > 0 && self.ring.push(Report { frame, news: News::Overflow(self.lost) }).is_ok() {
            self.lost = 0;
        }
    }
}
