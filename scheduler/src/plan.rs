//! The flat form of a graph that the renderer runs. It holds no state that outlasts a block.

use std::ops::Range;

use tonegraph_graph::order::Lists;
use tonegraph_graph::{Block, Detail, Layout};

use crate::render::Run;

pub(crate) struct Plan {
    /// In running order.
    pub ops: Vec<Op>,
    /// Sorted by receiver, port and sender's name, which fixes the order of every sum.
    pub links: Vec<PlanLink>,
    /// For each op, the links that leave it.
    pub feeds: Lists,
    /// For each op, the links into its parameters and control inputs.
    pub control_links: Lists,
    /// For each node slot, its op. A feedback node's is the one that receives nothing.
    pub op_of_slot: Vec<Option<u32>>,
    pub output_op: usize,
    /// The ops that follow the loudest voice.
    pub hearing_ops: Vec<usize>,
    pub work: Workspace,
}

#[derive(Clone)]
pub(crate) struct Op {
    pub slot: u32,
    pub step: Step,
    /// Its audio outputs, in `Workspace::buffers`.
    pub buffers: Range<usize>,
    /// The links that enter it.
    pub links: Range<usize>,
    /// The link that leaves its main output, if that is the only one and is straight.
    pub sole_link: Option<u32>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Step {
    Process,
    TakeVoices,
    HearVoices,
    /// A feedback node is two ops: this one puts out the last block…
    Recall,
    /// …and this one, later, keeps the current one.
    Remember,
}

pub(crate) struct PlanLink {
    /// Its ramp, in the link arena.
    pub slot: u32,
    pub to_op: u32,
    pub to_port: u16,
    pub from_slot: u32,
    pub from_port: u16,
    /// The sender's first channel in `Workspace::buffers`, and its layout, if it carries audio.
    pub first_buffer: u32,
    pub layout: Layout,
    /// It goes to a main input, and its layout is that of the receiver's input and output.
    pub is_straight: bool,
}

pub(crate) struct Workspace {
    pub buffers: Vec<Block>,
    /// Where the running op's inputs are summed.
    pub sums: Vec<Block>,
    /// The running op's values that are no straight line. It has room for all of any op's.
    pub details: Vec<Detail>,
    /// For each op, the steady gain that was all it applied when it last ran, or NaN if it did more.
    pub resting_gains: Vec<f32>,
    /// For each op, the run of resting ops that it last wrote through.
    pub runs: Vec<Option<Run>>,
    /// Counts whatever could move the end of a run.
    pub changes: u64,
    /// At the first buffer of each output that has just been written, its peak, or NaN if that wasn't measured.
    pub peaks: Vec<f32>,
    /// The ops to visit in this block and the next. An idle part of the graph costs nothing, not even a look.
    pub awake: Bits,
    pub awake_next: Bits,
    /// The ops whose controls, parameters or links may have changed since they last ran.
    pub changed: Bits,
    /// The links that carry sound or triggers in this block.
    pub carrying: Bits,
    /// The links that are fading, or due to.
    pub fading: Bits,
}

impl Workspace {
    /// Has an op run in this block, and look at its controls.
    #[inline]
    pub fn mark_changed(&mut self, op: usize) {
        self.awake.insert(op);
        self.note_change(op);
    }

    /// Has an op look at its controls when it next runs.
    #[inline]
    pub fn note_change(&mut self, op: usize) {
        self.changed.insert(op);
        self.changes += 1;
    }

    #[inline]
    pub fn set_resting_gain(&mut self, op: usize, gain: f32) {
        self.changes += u64::from(self.resting_gains[op].to_bits() != gain.to_bits());
        self.resting_gains[op] = gain;
    }
}

/// A set of small numbers, of fixed capacity.
pub(crate) struct Bits(Vec<u64>);

impl Bits {
    pub fn empty(capacity: usize) -> Self {
        Self(vec![0; capacity.div_ceil(64)])
    }

    pub fn full(capacity: usize) -> Self {
        let mut bits = Self::empty(capacity);
        bits.0[..capacity / 64].fill(u64::MAX);
        for index in capacity / 64 * 64..capacity {
            bits.insert(index);
        }
        bits
    }

    #[inline]
    pub fn insert(&mut self, index: usize) {
        self.0[index / 64] |= 1 << (index % 64);
    }

    #[inline]
    pub fn remove(&mut self, index: usize) {
        self.0[index / 64] &= !(1 << (index % 64));
    }

    #[inline]
    pub fn contains(&self, index: usize) -> bool {
        self.0[index / 64] >> (index % 64) & 1 == 1
    }

    #[inline]
    pub fn clear(&mut self) {
        self.0.fill(0);
    }

    /// The lowest member in `range`.
    #[inline]
    pub fn first_in(&self, range: Range<usize>) -> Option<usize> {
        let mut from = range.start;
        while from < range.end {
            let rest = self.0[from / 64] >> (from % 64);
            if rest != 0 {
                return Some(from + rest.trailing_zeros() as usize).filter(|&index| index < range.end);
            }
            from = (from / 64 + 1) * 64;
        }
        None
    }
}
