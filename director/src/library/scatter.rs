//! The key `scatter`, and when each call of such a sound comes.

use serde::{Deserialize, Serialize};
use tonegraph_graph::random;

use crate::error::Fault;

/// The gaps of this many calls always add up to the same time, so a seek finds its call without counting from the start.
const CALLS_PER_ROUND: u64 = 64;

/// Has a sound play again and again until it is stopped, each time with a new pick.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Scatter {
    every_s: [f64; 2],
    pub(crate) distance_m: Option<[f32; 2]>,
}

impl Scatter {
    /// Takes the least and the most time from one start to the next.
    pub fn every_s(every_s: [f64; 2]) -> Self {
        Self { every_s, distance_m: None }
    }

    tonegraph_graph::setters! {
        /// Places each call on a level ring, round the play's position or else round the listener.
        distance_m: [f32; 2],
    }

    pub(super) fn check(&self) -> Result<(), Fault> {
        let [least_s, most_s] = self.every_s;
        let [least_m, most_m] = self.distance_m.unwrap_or_default();
        if !(0.01 <= least_s && least_s <= most_s && most_s <= 1e6) {
            return Err(("scatter", "its `every_s` is the least and then the most, from 0.01 to 1000000".into()));
        } else if !(0.0 <= least_m && least_m <= most_m && most_m <= 1e6) {
            return Err(("scatter", "its `distance_m` is the least and then the most, from 0 to 1000000".into()));
        }
        Ok(())
    }

    pub(crate) fn round_s(&self) -> f64 {
        (self.every_s[0] + self.every_s[1]) / 2.0 * CALLS_PER_ROUND as f64
    }

    /// The time from a call to the next. Each gap in a round's second half mirrors one from its first.
    fn gap_s(&self, seed: u64, call: u64) -> f64 {
        const HALF: u64 = CALLS_PER_ROUND / 2;
        let place = call % CALLS_PER_ROUND;
        let share = match place < HALF {
            true => f64::from(random::unit(seed, call)),
            false => 1.0 - f64::from(random::unit(seed, call - place + (13 * place + 7) % HALF)),
        };
        self.every_s[0] + (self.every_s[1] - self.every_s[0]) * share
    }

    /// When a call comes. The first is at 0.
    pub(crate) fn time_s(&self, seed: u64, call: u64) -> f64 {
        let round = call / CALLS_PER_ROUND;
        let within_round: f64 = (round * CALLS_PER_ROUND..call).map(|earlier| self.gap_s(seed, earlier)).sum();
        round as f64 * self.round_s() + within_round
    }

    /// The first call from a time on.
    pub(crate) fn call_from(&self, seed: u64, time_s: f64) -> u64 {
        let round = (time_s.min(1e12) / self.round_s()) as u64;
        let calls = round * CALLS_PER_ROUND..(round + 1) * CALLS_PER_ROUND;
        calls.clone().find(|&call| self.time_s(seed, call) >= time_s).unwrap_or(calls.end)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_gap_is_in_range_and_a_time_leads_back_to_its_call() {
        let scatter = Scatter::every_s([0.2, 0.9]);
        for call in 0..300 {
            let time_s = scatter.time_s(5, call);
            assert!((0.2..=0.9).contains(&(scatter.time_s(5, call + 1) - time_s)));
            assert_eq!([time_s - 0.1, time_s + 0.1].map(|near| scatter.call_from(5, near)), [call, call + 1]);
        }
    }
}
