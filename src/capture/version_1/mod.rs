//! Migrates a capture of version 1, which release 0.1.0 wrote, as it is read. Nothing else knows of that version.
//!
//! It holds copies of that release's own commands, which find nodes, plays, templates and parameters by number.
//! `numbering` works out what each number stood for, and `clips` vouches for files that are now decoded differently.

mod clips;
mod commands;
mod numbering;
mod types;
mod values;

use tonegraph_nodes::{Kernels, Resampler};
use tonegraph_scheduler::Settings;
use tonegraph_scheduler::capture::format::Record;
use tonegraph_scheduler::capture::{DAMAGED, Recorded, Supplies};

use self::commands::Translator;
use self::types::{Frame, What};
use super::reader::{CaptureFile, Step, Steps};
use crate::{Clip, Error};

/// That release's `good` was brighter above the normal pitch, and a replay is to sound as the game did.
pub(super) fn kernels(resampler: Resampler) -> Kernels {
    if resampler == Resampler::Good { Kernels::Stretched16 } else { resampler.into() }
}

pub(super) struct Migration {
    translator: Translator,
    /// Each clip as it is played, and as release 0.1.0 had it.
    clips: Vec<Clip>,
    old_clips: Vec<Clip>,
}

impl Migration {
    pub fn new(settings: Settings, supplies: &Supplies) -> Self {
        Self { translator: Translator::new(settings, supplies), clips: Vec::new(), old_clips: Vec::new() }
    }

    fn migrate(&mut self, numbers: &[u32], what: What, file: &CaptureFile) -> Result<Recorded, Error> {
        let record = match what {
            What::Until(block) => Record::Until(block),
            What::Fed { block, feed, samples, is_complete } => {
                Record::Samples { block, feed, samples, are_last: is_complete }
            }
            What::Batch { block, notes } => {
                let commands = self.translator.batch(notes, file.pick(numbers, &self.old_clips)?);
                Record::Batch { block, commands: commands.map_err(|cause| file.fault(cause))? }
            }
        };
        Ok(Recorded { record, clips: file.pick(numbers, &self.clips)? })
    }
}

impl Steps for Migration {
    fn next(&mut self, file: &mut CaptureFile) -> Result<Option<Step>, Error> {
        while let Some(frame) = file.frame()? {
            match frame {
                Frame::ClipFile { path, hash } => {
                    let versions = clips::load(&file.input(path)?, hash, &file.mounts)?;
                    self.clips.push(versions.played);
                    self.old_clips.push(versions.old);
                }
                Frame::ClipSamples { sample_rate, channels } => {
                    let clip = Clip::new(sample_rate, channels).map_err(|cause| file.fault(cause))?;
                    self.clips.push(clip.clone());
                    self.old_clips.push(clip);
                }
                Frame::Record(numbers, what) => return Ok(Some(Step::Take(self.migrate(&numbers, what, file)?))),
                Frame::Trim(frames) => return Ok(Some(Step::Trim(frames))),
                Frame::Length(frames) => return Ok(Some(Step::Length(frames))),
                Frame::Header => return Err(file.fault(DAMAGED)),
            }
        }
        Ok(None)
    }
}
