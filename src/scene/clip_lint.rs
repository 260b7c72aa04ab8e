//! Finds what is probably a slip in a project's clips.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use tonegraph_director::{Keeping, LoadJob, ambisonic_of};

use super::Scene;
use crate::analysis::first_click;
use crate::command::Instruction;
use crate::custom::{amplitude_to_db, db_to_amplitude};
use crate::files::MAX_DECODED_BYTES;
use crate::sounds::{Definition, Playback, Sound};
use crate::{Clip, Error, Name};

/// Takes that are further apart than this stand out as another sound.
const WIDEST_SPREAD_DB: f32 = 10.0;
/// About as long as the ear takes to judge a level.
const LOUDNESS_WINDOW_S: f64 = 0.1;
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

/// The power of its loudest stretch, in dB.
fn loudness_db(clip: &Clip) -> f32 {
    let window = (LOUDNESS_WINDOW_S * f64::from(clip.sample_rate())) as usize;
    let mut energies = vec![0.0; clip.frames().div_ceil(window / 2) + 1];
    for samples in channels(clip) {
        for (energy, half) in energies.iter_mut().zip(samples.chunks(window / 2)) {
            *energy += half.iter().map(|sample| sample * sample).sum::<f32>();
        }
    }
    let most = energies.windows(2).map(|halves| halves[0] + halves[1]).fold(0.0, f32::max);
    amplitude_to_db((most / (window * clip.layout().channels()) as f32).sqrt())
}

/// Each take's file and its loudness.
fn uneven(takes: &[(&Path, f32)]) -> Option<String> {
    let heard = || takes.iter().filter(|(_, level_db)| level_db.is_finite());
    let (quietest, low_db) = heard().min_by(|a, b| a.1.total_cmp(&b.1))?;
    let (loudest, high_db) = heard().max_by(|a, b| a.1.total_cmp(&b.1))?;
    (high_db - low_db > WIDEST_SPREAD_DB).then(|| {
        let spread_db = high_db - low_db;
        format!(
            "its takes differ in loudness: `{}` is {spread_db:.0} dB below `{}`",
            quietest.display(),
            loudest.display()
        )
    })
}

impl Scene {
    /// The warnings, and the errors of the clips that can't be decoded.
    pub(super) fn odd_clips(&self) -> (Vec<Error>, Vec<Error>) {
        let mut warnings = Vec::new();
        let mut errors = Vec::new();
        let mut seen = BTreeSet::new();
        let mut levels_db = BTreeMap::new();
        for (sound, place) in self.sounds() {
            let is_looping = sound.summary().1;
            let mut warn = |oddity: String| warnings.push(Error::Invalid(oddity).at(place.of_clips()));
            for takes in sound.takes() {
                for job in takes.jobs.iter().filter(|job| seen.insert((job.path.clone(), is_looping))) {
                    let decoded = self.decode_to_check(job).map_err(|error| errors.push(error.at(place.of_clips())));
                    let Ok(Some(clip)) = decoded else { continue };
                    levels_db.insert(job.path.clone(), loudness_db(&clip));
                    let oddities = [clipping(&clip), if is_looping { seam(&clip) } else { leading_silence(&clip) }];
                    for oddity in oddities.into_iter().flatten() {
                        warn(format!("`{}` {oddity}", job.path.display()));
                    }
                }
                let levels = takes.jobs.iter().filter_map(|job| Some((&*job.path, *levels_db.get(&job.path)?)));
                if let Some(oddity) = uneven(&levels.collect::<Vec<_>>()) {
                    warn(format!("sound `{}`: {oddity}", sound.summary().0));
                }
            }
        }
        (warnings, errors)
    }

    /// Gives `None` for a clip that can't be looked at here.
    fn decode_to_check(&self, job: &LoadJob) -> Result<Option<Clip>, Error> {
        if self.is_elsewhere(&job.path) {
            return Ok(None);
        }
        let outline = self.resources.assets.outline(&job.path)?;
        // Decoding one that is over the budget would take the very memory that the budget is to save.
        let is_large = outline.decoded_bytes() > self.clip_budget.map_or(MAX_DECODED_BYTES, |bytes| bytes as u64);
        if is_large && (job.keeping != Keeping::Decoded || self.clip_budget.is_some()) {
            return Ok(None);
        }
        self.resources.assets.decode(&outline).map(Some)
    }

    /// A stereo clip is played direct whatever its position, unless its sound is `spatial`, which folds it to mono.
    pub(super) fn placed_stereo_clips(&self) -> Vec<Error> {
        let profiles: BTreeMap<&Name, &Playback> = (self.definitions.iter())
            .filter_map(
                |(definition, _)| if let Definition::Playback(profile) = definition { Some(profile) } else { None },
            )
            .map(|profile| (profile.name(), &**profile))
            .collect();
        let placed_by_script: BTreeSet<Name> = (self.script.iter())
            .filter_map(|cue| if let Instruction::Play(play) = &cue.command { Some(play) } else { None })
            .filter(|play| play.pose.is_some())
            .map(|play| Name::from(&*play.sound))
            .collect();
        let is_placed = |sound: &Sound| {
            let by_keys = sound.is_meant_to_be_placed(sound.profile().and_then(|name| profiles.get(name).copied()));
            by_keys.unwrap_or_else(|| placed_by_script.contains(sound.summary().0))
        };
        let is_stereo = |job: &LoadJob| {
            ambisonic_of(&job.path.to_string_lossy()).is_none()
                && self.resources.assets.outline(&job.path).is_ok_and(|outline| outline.channels() > 1)
        };
        let mut warnings = Vec::new();
        for (sound, place) in self.sounds().filter(|(sound, _)| is_placed(sound)) {
            for job in sound.takes().into_iter().flat_map(|takes| takes.jobs).filter(is_stereo) {
                let (path, name) = (job.path.display(), sound.summary().0);
                let cause = format!(
                    "`{path}` is stereo or wider, and the sound `{name}` is meant to be placed; save it as mono"
                );
                warnings.push(Error::Invalid(cause).at(place.of_clips()));
            }
        }
        warnings
    }
}
