//! Watches a node's input for sound so loud that the node's memory of it would drown the mix long after.

use tonegraph_graph::Tail;

/// 40 dB above full scale. A quieter spike's tail hardly moves the limiter.
const QUIETEST_SPIKE: f32 = 100.0;
/// A spike stands 30 dB above what comes before and after it.
const SPIKE_RATIO: f32 = 32.0;
/// A resampler or a head's filter can spread one sample over this many blocks.
const SPIKE_BLOCKS: usize = 3;

/// What a block's input turned out to be.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Verdict {
    Fine,
    /// The first of a run of blocks beyond the node's bound.
    OverloadBegins,
    /// The blocks before it held a spike. That is known only now, since loud and steady sound begins in the same way.
    SpikeHasPassed,
}

impl Verdict {
    /// Whether a spike must be cleared from a node with this tail, since that may last for more than a quarter of a second.
    #[cold]
    pub fn calls_for_reset(tail: Option<Tail>, sample_rate: u32) -> bool {
        match tail {
            Some(Tail::Frames(frames)) => frames > u64::from(sample_rate / 4),
            tail => tail.is_some(),
        }
    }
}

pub(crate) struct OverloadWatch {
    /// See [`Processor::loudest_input`](tonegraph_graph::Processor::loudest_input).
    pub loudest_input: f32,
    /// The peaks of the last blocks, oldest first.
    peaks: [f32; SPIKE_BLOCKS + 1],
    is_overloaded: bool,
}

impl OverloadWatch {
    pub fn new(loudest_input: f32) -> Self {
        Self { loudest_input, peaks: [0.0; _], is_overloaded: false }
    }

    /// Takes the peak of the next block's input.
    #[inline(always)]
    pub(crate) fn judge(&mut self, peak: f32) -> Verdict {
        let was_overloaded = self.is_overloaded;
        self.is_overloaded = peak > self.loudest_input;
        if self.is_overloaded {
            self.peaks.fill(0.0);
            return if was_overloaded { Verdict::Fine } else { Verdict::OverloadBegins };
        }

        let [before, between @ ..] = self.peaks;
        let highest = between.into_iter().fold(0.0, f32::max);
        let is_spike = highest > QUIETEST_SPIKE && highest > SPIKE_RATIO * before.max(peak);
        if is_spike {
            self.peaks.fill(0.0);
        }
        self.peaks.copy_within(1.., 0);
        self.peaks[SPIKE_BLOCKS] = peak;
        if is_spike { Verdict::SpikeHasPassed } else { Verdict::Fine }
    }
}
