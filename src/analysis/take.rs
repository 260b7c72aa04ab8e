//! A render with its stems.

use std::sync::Arc;

use super::failure::Verdict;
use super::recording::Recording;
use super::track::Track;
use super::{Expect, Failure};
use crate::interleaved::ClipBuilder;
use crate::{Clip, Error, Offline};

/// The mix, and the buses and nodes that were tapped, from the sources to the output. A [`Clip`] converts to one.
#[derive(Clone, Debug)]
pub struct Take {
    pub(super) mix: Clip,
    pub(super) stems: Vec<(String, Clip)>,
}

impl Offline {
    /// Renders the next `seconds`, up to an hour, with the stems.
    pub fn record(&mut self, seconds: f64) -> Result<Take, Error> {
        let frames = self.frames_in_memory(seconds)?;
        let sample_rate = self.sample_rate();
        let mut mix = ClipBuilder::new(self.layout(), frames)?;
        let mut stems =
            self.stems.iter().map(|_| ClipBuilder::new(self.layout(), frames)).collect::<Result<Vec<_>, _>>()?;
        let keep_mix = |samples: &[f32]| {
            mix.append(samples);
            Ok(())
        };
        let keep_stem = |number: usize, samples: &[f32]| {
            stems[number].append(samples);
            Ok(())
        };
        self.render_in_pieces(frames as u64, keep_mix, keep_stem)?;
        let stems = stems.into_iter().map(|stem| stem.finish(sample_rate)).collect::<Result<Vec<_>, _>>()?;
        Ok(Take { mix: mix.finish(sample_rate)?, stems: self.name_stems(stems) })
    }

    /// Gives what was kept of each stem its name, and puts those in running order.
    pub(super) fn name_stems<T>(&self, kept: impl IntoIterator<Item = T>) -> Vec<(String, T)> {
        let plan = self.plan();
        let place = |number: usize| {
            let (source, _) = plan.edges().find(|(_, to)| *to == format!("stem/{number}"))?;
            plan.nodes().position(|(name, _)| source.split(':').next() == Some(name))
        };
        let mut numbered: Vec<(usize, T)> = kept.into_iter().enumerate().collect();
        numbered.sort_by_cached_key(|&(number, _)| place(number));
        numbered.into_iter().map(|(number, kept)| (self.stems[number].name.clone(), kept)).collect()
    }
}

impl Take {
    /// What the engine put out.
    pub fn mix(&self) -> &Clip {
        &self.mix
    }

    /// A bus or a node that was tapped.
    pub fn stem(&self, name: &str) -> Option<&Clip> {
        self.stems.iter().find(|(own, _)| *own == name.to_lowercase()).map(|(_, clip)| clip)
    }

    /// Checks an assertion on the mix, or on the stem that it names.
    pub fn check(&self, expect: &Expect) -> Result<(), Failure> {
        self.unless_unread(self.as_recording().check(expect))
    }

    /// Fails at the first frame on which its mix, or a stem that both have, is further than `tolerance_db` (in dBFS) from
    /// a reference's. `None` asks for equality. Of stems that differ on the same frame, it names the first upstream.
    pub fn compare(&self, reference: &Self, tolerance_db: Option<f32>) -> Result<(), Failure> {
        self.unless_unread(self.as_recording().compare(&reference.as_recording(), tolerance_db))
    }

    pub(super) fn as_recording(&self) -> Recording {
        let track = |clip: &Clip| Arc::new(clip.clone()) as Arc<dyn Track>;
        Recording {
            mix: track(&self.mix),
            stems: self.stems.iter().map(|(name, clip)| (name.clone(), track(clip))).collect(),
        }
    }

    /// Reading clips fails only for want of memory.
    fn unless_unread(&self, verdict: Verdict) -> Result<(), Failure> {
        verdict.unwrap_or_else(|error| Err(Failure::new(error.to_string(), &self.mix, (0, 0))))
    }
}

impl From<Clip> for Take {
    fn from(mix: Clip) -> Self {
        Self { mix, stems: Vec::new() }
    }
}
