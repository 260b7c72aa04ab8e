//! Makes clips of rendered samples.

use crate::files::reserve_channels;
use crate::{Clip, Error, Layout};

pub(crate) const MAX_SECONDS_IN_MEMORY: f64 = 3600.0;

/// Gathers interleaved samples into a clip of a known length.
pub(crate) struct ClipBuilder(Vec<Vec<f32>>);

impl ClipBuilder {
    pub fn new(layout: Layout, frames: usize) -> Result<Self, Error> {
        let no_memory = || Error::Invalid(format!("there is no memory for {frames} frames of {layout}"));
        reserve_channels(layout.channels(), frames).map(Self).ok_or_else(no_memory)
    }

    pub fn append(&mut self, samples: &[f32]) {
        let channels = self.0.len();
        for (index, channel) in self.0.iter_mut().enumerate() {
            channel.extend(samples.chunks_exact(channels).map(|frame| frame[index]));
        }
    }

    pub fn finish(self, sample_rate: u32) -> Result<Clip, Error> {
        Ok(Clip::new(sample_rate, self.0)?)
    }
}

pub(crate) fn deinterleave(samples: &[f32], sample_rate: u32, layout: Layout) -> Result<Clip, Error> {
    let mut clip = ClipBuilder::new(layout, samples.len() / layout.channels())?;
    clip.append(samples);
    clip.finish(sample_rate)
}
