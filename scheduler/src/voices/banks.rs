//! Every template's lanes, and how many voices they count for.

use std::ops::{Index, IndexMut};

use super::bank::{Bank, VoiceAddress};
use crate::voice_graph::Spares;

pub(crate) const MAX_TEMPLATES: usize = 64;
/// Each time that the pool doubles, every template gets another bank.
const MAX_BANKS: usize = 18 * MAX_TEMPLATES;

pub(super) struct Banks {
    #[expect(clippy::vec_box, reason = "a bank arrives in a box, which must not be freed here")]
    pub all: Vec<Box<Bank>>,
    /// The voices that count towards the engine's limit.
    pub load: usize,
    /// The instances of voices' graphs that no lanes have.
    pub spares: Spares,
}

impl Banks {
    /// Runs on the control side.
    pub fn new() -> Self {
        Self { all: Vec::with_capacity(MAX_BANKS), load: 0, spares: Spares::default() }
    }

    /// Every voice that has lanes.
    pub fn holders(&self) -> impl Iterator<Item = VoiceAddress> {
        self.all.iter().flat_map(|bank| bank.holders())
    }
}

impl Index<usize> for Banks {
    type Output = Bank;

    fn index(&self, number: usize) -> &Bank {
        &self.all[number]
    }
}

impl IndexMut<usize> for Banks {
    fn index_mut(&mut self, number: usize) -> &mut Bank {
        &mut self.all[number]
    }
}
