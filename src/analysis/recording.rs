//! A mix with its stems, wherever their samples are.

use std::sync::Arc;

use super::compare::compare;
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
        let mut of_stems = Vec::new();
        for (name, own) in &self.stems {
            let Some(expected) = reference.stem(name) else { continue };
            let failure = compare(expected, &**own, tolerance_db)?.err();
            // A take of another length is no stem's fault.
            let failure = failure.filter(|failure| failure.frame < own.frames().min(reference.mix.frames()));
            of_stems.extend(failure.map(|failure| Failure { stem: Some(name.clone()), ..failure }));
        }
        let first = of_stems.into_iter().min_by_key(|failure| failure.frame);
        Ok(match compare(&*reference.mix, &*self.mix, tolerance_db)? {
            Ok(()) => first.map_or(Ok(()), Err),
            Err(failure) => Err(Failure { stem: first.and_then(|first| first.stem), ..failure }),
        })
    }
}
