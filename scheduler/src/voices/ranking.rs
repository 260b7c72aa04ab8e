//! Who gives way when there are more voices than `max_voices`.

use std::cmp::Ordering;

use tonegraph_graph::voice::Stealing;

use super::Voice;

/// A virtual voice must be this much louder (2 dB) to take a rendered one's place, so that equals don't take turns.
const HYSTERESIS: f32 = 1.26;

/// Greater is more important: by priority, then audibility, then youth.
#[derive(Clone, Copy)]
pub(super) struct Rank {
    priority: i32,
    audibility: f32,
    arrival: u64,
}

impl Rank {
    pub fn of(voice: &Voice) -> Self {
        Self { priority: voice.priority, audibility: voice.audibility(), arrival: voice.arrival }
    }

    /// The rank with which a virtual voice challenges the rendered ones.
    pub fn as_challenger(self) -> Self {
        Self { audibility: self.audibility / HYSTERESIS, arrival: 0, ..self }
    }

    pub fn compare(&self, other: &Self, stealing: Stealing) -> Ordering {
        self.priority.cmp(&other.priority).then(match stealing {
            Stealing::Oldest => self.arrival.cmp(&other.arrival),
            _ => self.audibility.total_cmp(&other.audibility).then(self.arrival.cmp(&other.arrival)),
        })
    }

    pub fn displaces(&self, holder: &Self, stealing: Stealing) -> bool {
        if stealing == Stealing::Refuse {
            self.priority > holder.priority
        } else {
            self.compare(holder, stealing).is_gt()
        }
    }
}
