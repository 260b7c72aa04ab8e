//! Who gives way when there are more voices or plays than a limit allows.

use std::cmp::Ordering;

use tonegraph_graph::voice::Stealing;

use super::play::LivePlay;

/// A virtual voice must be this much louder (2 dB) to take a rendered one's place, so that equals don't take turns.
const HYSTERESIS: f32 = 1.26;

/// Greater is more important: by priority, then audibility, then youth.
#[derive(Clone, Copy)]
pub(super) struct Rank {
    priority: i32,
    audibility: f32,
    /// The play's arrival, and then the voice's index in it.
    youth: (u64, usize),
}

impl Rank {
    pub fn of_voice(play: &LivePlay, index: usize) -> Self {
        Self { priority: play.priority, audibility: play.audibility(&play.voices[index]), youth: (play.arrival, index) }
    }

    /// A play is as audible as its loudest voice.
    pub fn of_play(play: &LivePlay) -> Self {
        let audibility = play.voices.iter().map(|voice| play.audibility(voice)).fold(0.0, f32::max);
        Self { priority: play.priority, audibility, youth: (play.arrival, 0) }
    }

    /// The rank with which a virtual voice challenges the rendered ones.
    pub fn as_challenger(self) -> Self {
        Self { audibility: self.audibility / HYSTERESIS, youth: (0, 0), ..self }
    }

    pub fn compare(&self, other: &Self, stealing: Stealing) -> Ordering {
        self.priority.cmp(&other.priority).then(match stealing {
            Stealing::Oldest => self.youth.cmp(&other.youth),
            _ => self.audibility.total_cmp(&other.audibility).then(self.youth.cmp(&other.youth)),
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
