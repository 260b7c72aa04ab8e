//! Finds what is probably a slip in a project's clips, sounds and nodes.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::Scene;
use crate::analysis::first_click;
use crate::command::Instruction;
use crate::custom::{amplitude_to_db, db_to_amplitude};
use crate::files::{MAX_DECODED_BYTES, Outline};
use crate::sounds::Definition;
use crate::{Clip, Error, Name};

/// A run of this many samples at full scale has had its top cut off.
const CLIPPED_RUN: usize = 3;
const LONGEST_LEAD_S: f64 = 0.05;
const SILENCE_DB: f32 = -60.0;

/// One at a time, so that a 16-bit clip is not left with a copy of itself in floats.
fn channels(clip: &Clip) -> impl Iterator<Item = Vec<f32>> {
    (0..clip.layout().channels()).map(|channel| clip.samples(channel).floats().collect())
}

fn clipping(clip: &Clip) -> Option<String> {
    let is_cut = |run: &[f32]| run.iter().all(|sample| sample.abs() >= 0.999 && (sample - run[0]).abs() < 1e-6);
    let frame = channels(clip).filter_map(|samples| samples.windows(CLIPPED_RUN).position(is_cut)).min()?;
    Some(format!("clips, first at {:.3} s", frame as f64 / f64::from(clip.sample_rate())))
}

fn seam(clip: &Clip) -> Option<String> {
    let repeat = clip.loop_frames();
    let reach = clip.sample_rate() as usize / 100;
    let click = |samples: Vec<f32>| {
        let samples = samples.get(repeat.start..repeat.end.min(samples.len()))?;
        let reach = reach.min(samples.len());
        let joined = [&samples[samples.len() - reach..], &samples[..reach]].concat();
        first_click(&joined, db_to_amplitude(-50.0), clip.sample_rate()).filter(|(frame, _)| frame.abs_diff(reach) <= 1)
    };
    channels(clip)
        .find_map(click)
        .map(|(_, size)| format!("clicks where it loops, by {:.0} dBFS", amplitude_to_db(size)))
}

fn leading_silence(clip: &Clip) -> Option<String> {
    let floor = db_to_amplitude(SILENCE_DB);
    let Some(frame) = channels(clip).filter_map(|samples| samples.iter().position(|sample| sample.abs() > floor)).min()
    else {
        return Some("is silent".into());
    };
    let seconds = frame as f64 / f64::from(clip.sample_rate());
    (seconds > LONGEST_LEAD_S).then(|| format!("starts with {:.0} ms of silence", seconds * 1000.0))
}

impl Scene {
    /// The warnings, and the errors of the clips that can't be decoded.
    pub(super) fn odd_clips(&self) -> (Vec<Error>, Vec<Error>) {
        let mut warnings = Vec::new();
        let mut errors = Vec::new();
        let mut seen = BTreeSet::new();
        for (definition, place) in &self.definitions {
            let Definition::Sound(sound) = definition else { continue };
            let is_looping = sound.summary().1;
            for job in sound.files().0.into_iter().filter(|job| seen.insert((job.path.clone(), is_looping))) {
                let outline = self.resources.assets.outline(&job.path);
                // Decoding one that is over the budget would take the very memory that the budget is to save.
                let is_large = |outline: &Arc<Outline>| {
                    outline.decoded_bytes() > self.clip_budget.map_or(MAX_DECODED_BYTES, |bytes| bytes as u64)
                };
                if outline.as_ref().is_ok_and(is_large) && (job.is_stream || self.clip_budget.is_some()) {
                    continue;
                }
                let clip = match outline.and_then(|outline| self.resources.assets.decode(&outline)) {
                    Ok(clip) => clip,
                    Err(error) => {
                        errors.push(error.at(place.key(|key| key == "clips")));
                        continue;
                    }
                };
                let oddities = [clipping(&clip), if is_looping { seam(&clip) } else { leading_silence(&clip) }];
                let warning = |oddity| {
                    Error::Invalid(format!("`{}` {oddity}", job.path.display())).at(place.key(|key| key == "clips"))
                };
                warnings.extend(oddities.into_iter().flatten().map(warning));
            }
        }
        (warnings, errors)
    }

    pub(super) fn unheard_nodes(&self) -> Vec<Error> {
        let wired_later = self.script.iter().filter_map(|cue| match &cue.command {
            Instruction::Connect { from, .. } => Some(&**from),
            _ => None,
        });
        let wired_later: Vec<&str> = wired_later.collect();
        let in_graph = self.dry_run().map(|engine| self.graph.unheard_nodes(&engine.graph(), &wired_later));
        [self.unheard_in_subgraphs.clone(), in_graph.unwrap_or_default()].concat()
    }

    /// Only a script can show that. Without one, it is the game that plays the sounds.
    pub(super) fn unused_sounds(&self) -> Vec<Error> {
        let played = self.script.iter().filter_map(|cue| match &cue.command {
            Instruction::Play(play)
            | Instruction::Say { line: play, .. }
            | Instruction::Stinger { sound: play, .. } => Some(Name::from(&*play.sound)),
            _ => None,
        });
        let used: BTreeSet<_> =
            played.chain(self.definitions.iter().flat_map(|(definition, _)| definition.sounds()).cloned()).collect();
        // A name that has no sound of its own falls back to its parents.
        let used: BTreeSet<&str> = used
            .iter()
            .flat_map(|name| std::iter::successors(Some(&**name), |name| Some(name.rsplit_once('.')?.0)))
            .collect();
        let unused = self.definitions.iter().filter(|_| !self.script.is_empty()).filter_map(|(definition, place)| {
            match definition {
                Definition::Sound(sound) if !used.contains(&**sound.summary().0) => Some(
                    Error::Invalid(format!("nothing in this scene plays the sound `{}`", sound.summary().0))
                        .at(place.key(|_| false)),
                ),
                _ => None,
            }
        });
        unused.collect()
    }
}
