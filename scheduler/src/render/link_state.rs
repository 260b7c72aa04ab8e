//! An edge's gain ramp, which outlasts plans.

use tonegraph_graph::Ramp;

const NEVER: u64 = u64::MAX;

/// The gain moves in whole steps, one a block, so that a link which opens and one which closes always add up to 1.
#[derive(Clone, Copy, Default)]
pub(crate) struct LinkState {
    pub gain: Ramp,
    step: u32,
    opens_at: u64,
    closes_at: u64,
}

impl LinkState {
    pub fn apply(&mut self, change: LinkChange, block: u64, steps: u32) {
        let open = Self { gain: Ramp::UNITY, step: steps, opens_at: 0, closes_at: NEVER };
        match change {
            // Before the first block there is nothing to fade from.
            LinkChange::Close(_) if block == 0 => *self = Self::default(),
            _ if block == 0 => *self = open,
            LinkChange::CreateOpen => *self = open,
            LinkChange::Create(delay) => {
                *self = Self { opens_at: block + u64::from(delay), closes_at: NEVER, ..Self::default() }
            }
            LinkChange::Reopen(delay) => (self.opens_at, self.closes_at) = (block + u64::from(delay), NEVER),
            LinkChange::Close(delay) => self.closes_at = self.closes_at.min(block + u64::from(delay)),
        }
    }

    /// Moves on to `block`, and returns whether there is more to come.
    pub fn advance(&mut self, block: u64, steps: u32) -> bool {
        if self.is_closing(block) {
            self.step = self.step.saturating_sub(1);
        } else if block >= self.opens_at {
            self.step = (self.step + 1).min(steps);
        }
        self.gain = self.gain.then(self.step as f32 / steps as f32);
        let is_open_for_good = self.gain == Ramp::UNITY && self.closes_at == NEVER;
        let is_closed_for_good = self.gain == Ramp::ZERO && self.is_closing(block);
        !is_open_for_good && !is_closed_for_good
    }

    pub fn is_closing(&self, block: u64) -> bool {
        block >= self.closes_at
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum LinkChange {
    /// A new link that is fully open from its first block.
    CreateOpen,
    /// A new link that fades in after this many blocks.
    Create(u32),
    /// A closing link turns round after this many blocks.
    Reopen(u32),
    /// It fades out after this many blocks, unless it was due to do so sooner.
    Close(u32),
}
