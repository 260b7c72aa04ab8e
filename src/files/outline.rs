//! All that can be known of an audio file without keeping its samples.
//!
//! A clip and a stream are both made from this, so they agree in length, loop and channels.

use std::ops::Range;

use tonegraph_director::ambisonic_of;
use tonegraph_graph::{FileStamp, Origin};

use super::audio_file::AudioFile;
use super::codecs::Codec;
use super::part_decoder::{PartDecoder, Travel};
use super::parts::Part;
use super::speakers::ChannelMap;
use crate::error::ClipError;
use crate::{Clip, Error};

const MAX_FRAMES: u64 = tonegraph_graph::Playhead::MAX_FRAMES as u64;
const MAX_PARTS: usize = 4096;

/// A part, with its place in time.
#[derive(Clone, Debug)]
pub(super) struct MeasuredPart {
    pub part: Part,
    pub frames: Range<u64>,
    pub travel: Travel,
    pub breaks_off: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Outline {
    pub file: AudioFile,
    pub file_bytes: u64,
    /// `None` unless it is a plain file of the disk.
    pub(super) stamp: Option<FileStamp>,
    pub(super) parts: Vec<MeasuredPart>,
    pub(super) file_channels: usize,
    pub(super) channel_map: ChannelMap,
    /// A clip with its rate, channels, kind of sample and markers, and no frames.
    pub format: Clip,
    pub frames: usize,
    /// All of it, unless it names a loop that is possible.
    pub loop_frames: Range<usize>,
    pub has_loop_points: bool,
    /// It has been warned of.
    pub(super) is_flawed: bool,
}

impl Outline {
    /// Reads through a file, and logs what is wrong with it.
    pub fn of(file: AudioFile) -> Result<Self, Error> {
        let stamp = file.stamp();
        let file_bytes = file.open()?.length();
        let (mut part, mut next) = Part::find(&file, 0)?;
        let mut decoder = PartDecoder::open(&file, &part, Codec::new)?;

        let sample_rate = decoder.sample_rate;
        let file_channels = decoder.channels;
        let loops = decoder.loop_points();
        let markers = decoder.markers();
        let is_field = ambisonic_of(&file.path.to_string_lossy()).is_some();
        let channel_map = match decoder.speakers() {
            Some(speakers) if !is_field => ChannelMap::for_speakers(&speakers),
            _ => ChannelMap::unchanged(file_channels),
        };
        let channels = channel_map.channels();
        let floats = Clip::new(sample_rate, vec![Vec::new(); channels]).map_err(|error| file.fault(error))?;
        let mut is_16_bit = channel_map.only_moves();

        let mut parts = Vec::new();
        let mut warnings: Vec<String> = Vec::new();
        let mut frames = 0;
        loop {
            let start = frames;
            frames = start + decoder.measure(MAX_FRAMES - start)?.min(MAX_FRAMES + 1);
            if frames > MAX_FRAMES {
                return Err(file.fault(ClipError::TooLong));
            } else if parts.len() == MAX_PARTS {
                return Err(file.fault(format!("it is more than {MAX_PARTS} files that were joined")));
            }
            warnings.extend(decoder.warnings().map(String::from));
            is_16_bit &= decoder.is_16_bit();
            parts.push(MeasuredPart {
                part,
                frames: start..frames,
                travel: decoder.travel,
                breaks_off: decoder.breaks_off,
            });

            let Some(start) = next else { break };
            (part, next) = Part::find(&file, start)?;
            decoder = PartDecoder::open(&file, &part, Codec::new)?;
            if (decoder.sample_rate, decoder.channels) != (sample_rate, file_channels) {
                return Err(file.fault(format!("its sample rate or channels change at frame {frames}")));
            }
        }

        let frames = frames as usize;
        let possible_loop = loops.iter().find_map(|points| possible(points, frames));
        let is_flawed = !warnings.is_empty();
        if possible_loop.is_none() && !loops.is_empty() {
            warnings.push("its loop points are empty or impossible, so as a loop all of it repeats".into());
        }
        warnings.dedup();
        for warning in warnings {
            log::warn!("{}: {warning}", file.path.display());
        }

        let format = if is_16_bit { Clip::from_i16(sample_rate, vec![Vec::new(); channels])? } else { floats };
        let format = format.with_places(channel_map.places().as_deref());
        let format = format.with_markers(markers.into_iter().filter(|&(_, frame)| frame <= frames));
        let has_loop_points = possible_loop.is_some();
        let loop_frames = possible_loop.unwrap_or(0..frames);
        parts.shrink_to_fit();
        Ok(Self {
            file,
            file_bytes,
            stamp,
            parts,
            file_channels,
            channel_map,
            format,
            frames,
            loop_frames,
            has_loop_points,
            is_flawed,
        })
    }

    /// Checks that a file is audio, by its headers alone.
    pub fn probe(file: &AudioFile) -> Result<(), Error> {
        PartDecoder::open(file, &Part::rest_of(file, 0)?, Codec::new).map(drop)
    }

    pub fn channels(&self) -> usize {
        self.channel_map.channels()
    }

    /// The memory that it takes once it is decoded.
    pub fn decoded_bytes(&self) -> u64 {
        self.frames as u64 * (self.channels() * self.format.bytes_per_sample()) as u64
    }

    pub(super) fn origin(&self) -> Option<Origin> {
        Some(Origin { path: self.file.path.clone(), stamp: self.stamp? })
    }
}

/// Loop points, cut to a file of `frames`. A loop of one frame is what a sampler chunk that was left at zero comes to.
fn possible(points: &Range<usize>, frames: usize) -> Option<Range<usize>> {
    Some(points.start..points.end.min(frames)).filter(|cut| cut.len() > 1)
}
