//! A mix with its stems, wherever their samples are.

use std::sync::Arc;

use super::compare::Comparison;
use super::failure::Verdict;
use super::track::{Spool, Track};
use super::{Expect, Failure};
use crate::{Error, Offline};

/// What a [`Take`](super::Take) is, for sound of any length.
#[derive(Clone, Debug)]
pub struct Recording {
    pub(crate) mix: Arc<dyn Track>,
    /// From the sources to the output.
    pub(super) stems: Vec<(String, Arc<dyn Track>)>,
}

impl Recording {
    /// Renders the next `frames`, with the stems, to temporary files.
    pub(crate) fn spool(engine: &mut Offline, frames: u64) -> Result<Self, Error> {
        let new_spool = || Spool::new(engine.sample_rate(), engine.layout());
        let mut mix = new_spool();
        let mut stems: Vec<Spool> = engine.stems.iter().map(|_| new_spool()).collect();
        engine.render_in_pieces(
            frames,
            |samples| mix.append(samples),
            |number, samples| stems[number].append(samples),
        )?;
        let stems = engine.name_stems(stems.into_iter().map(|stem| Arc::new(stem) as Arc<dyn Track>));
        Ok(Self { mix: Arc::new(mix), stems })
    }

    fn stem(&self, name: &str) -> Option<&dyn Track> {
        self.stems.iter().find(|(own, _)| *own == name.to_lowercase()).map(|(_, track)| &**track)
    }

    /// See [`Take::check`](super::Take::check).
    pub(crate) fn check(&self, expect: &Expect) -> Verdict {
        let verdict = match expect.stem.as_deref().map_or(Some(&*self.mix), |name| self.stem(name)) {
            Some(track) => expect.check(track)?,
            None => Err(Failure::new("it has not been tapped".into(), &*self.mix, (0, 0))),
        };
        Ok(verdict.map_err(|failure| Failure { stem: expect.stem.clone(), ..failure }))
    }

    /// See [`Take::compare`](super::Take::compare).
    pub fn compare(&self, reference: &Self, tolerance_db: Option<f32>) -> Result<Result<(), Failure>, Error> {
        let first_of = |pair: &TrackPair| {
            Some(Failure { stem: pair.stem.clone(), ..pair.comparison.first_failure(&*pair.actual)? })
        };
        let pairs = self.differing_tracks(reference, tolerance_db)?;
        Ok(pairs.iter().filter_map(first_of).min_by_key(|failure| failure.frame).map_or(Ok(()), Err))
    }

    /// The stems that differ from a reference's, from the sources on, and then the mix if that does.
    pub(crate) fn differing_tracks(
        &self,
        reference: &Self,
        tolerance_db: Option<f32>,
    ) -> Result<Vec<TrackPair>, Error> {
        let pair = |stem: Option<&String>, expected: &Arc<dyn Track>, actual: &Arc<dyn Track>| {
            let mut comparison = Comparison::new(&**expected, &**actual, tolerance_db)?;
            // A take of another length or format is no stem's fault.
            comparison.mismatch.take_if(|_| stem.is_some());
            Ok::<_, Error>(TrackPair {
                stem: stem.cloned(),
                expected: expected.clone(),
                actual: actual.clone(),
                comparison,
            })
        };
        let mut pairs = Vec::new();
        for (name, own) in &self.stems {
            if let Some((_, expected)) = reference.stems.iter().find(|(other, _)| other == name) {
                pairs.push(pair(Some(name), expected, own)?);
            }
        }
        pairs.push(pair(None, &reference.mix, &self.mix)?);
        pairs.retain(|pair| !pair.comparison.stretches.is_empty() || pair.comparison.mismatch.is_some());
        Ok(pairs)
    }
}

/// A track and its reference.
pub(crate) struct TrackPair {
    /// `None` for the mix.
    pub stem: Option<String>,
    pub expected: Arc<dyn Track>,
    pub actual: Arc<dyn Track>,
    pub comparison: Comparison,
}
