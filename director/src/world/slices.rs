//! Shares a budget out over a ranked list: its first slice every tick, the next, twice as long, every other, and so on.

use std::ops::Range;

#[derive(Clone, Copy)]
pub(crate) struct Slices {
    first: usize,
    count: u32,
}

impl Slices {
    /// The longest slices with which a tick visits no more than `budget` of `items`.
    pub fn new(items: usize, budget: usize) -> Self {
        let with = |count: u32| Self { first: (budget / count as usize).max(1), count };
        (1..).map(with).find(|slices| slices.first * ((1 << slices.count) - 1) >= items).unwrap_or(with(1))
    }

    /// The ticks from one visit of this rank to the next.
    pub fn period(self, rank: usize) -> usize {
        if rank < self.first { 1 } else { 1 << (rank / self.first + 1).ilog2() }
    }

    pub fn longest_period(self) -> usize {
        1 << (self.count - 1)
    }

    pub fn is_due(self, rank: usize, tick: usize) -> bool {
        rank.wrapping_add(tick) & (self.period(rank) - 1) == 0
    }

    /// Those of `ranks` that are due.
    pub fn due(self, ranks: Range<usize>, tick: usize) -> impl Iterator<Item = usize> {
        let next_from = move |mut rank: usize| loop {
            let period = self.period(rank);
            let next = rank + (rank.wrapping_add(tick).wrapping_neg() & (period - 1));
            if self.period(next) == period {
                return next;
            }
            rank = self.first * (2 * period - 1);
        };
        std::iter::successors(Some(next_from(ranks.start)), move |&rank| Some(next_from(rank + 1)))
            .take_while(move |&rank| rank < ranks.end)
    }
}
