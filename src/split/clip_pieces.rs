//! A clip in small pieces.

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use tonegraph_graph::Samples;

use crate::Clip;
use crate::files::reserve_channels;

const SAMPLES_IN_A_PIECE: usize = 16_384;

/// All of a clip but its samples.
#[derive(Serialize, Deserialize)]
pub(crate) struct Format {
    name: String,
    sample_rate: u32,
    channels: usize,
    frames: usize,
    is_16_bit: bool,
    loop_frames: Range<usize>,
    markers: Vec<(Arc<str>, usize)>,
    places: Option<Vec<u8>>,
}

impl Format {
    pub fn of(clip: &Clip) -> Self {
        Self {
            name: clip.name().into(),
            sample_rate: clip.sample_rate(),
            channels: clip.layout().channels(),
            frames: clip.frames(),
            is_16_bit: clip.is_16_bit(),
            loop_frames: clip.loop_frames(),
            markers: clip.markers().into(),
            places: clip.places().map(Into::into),
        }
    }

    fn reserve(&self) -> Option<Channels> {
        match self.is_16_bit {
            true => reserve_channels(self.channels, self.frames).map(Channels::Int),
            false => reserve_channels(self.channels, self.frames).map(Channels::Float),
        }
    }

    /// A clip that has no frames, as a stream's has.
    pub fn into_clip(self) -> Result<Clip, String> {
        let channels = self.reserve();
        self.with(channels)
    }

    fn with(self, channels: Option<Channels>) -> Result<Clip, String> {
        let clip = match channels.ok_or_else(|| format!("{}: there is no memory for it", self.name))? {
            Channels::Int(channels) => Clip::from_i16(self.sample_rate, channels),
            Channels::Float(channels) => Clip::from_finite(self.sample_rate, channels),
        };
        let clip = clip.map_err(|error| format!("{}: {error}", self.name))?.named(&self.name);
        Ok(clip.with_loop_frames(self.loop_frames).with_markers(self.markers).with_places(self.places.as_deref()))
    }
}

/// Floats as their bytes, which are far quicker to deserialise.
#[derive(Serialize, Deserialize)]
pub(crate) struct PackedFloats(ByteBuf);

impl PackedFloats {
    pub fn of(samples: &[f32]) -> Self {
        Self(ByteBuf::from(samples.iter().flat_map(|sample| sample.to_le_bytes()).collect::<Vec<_>>()))
    }

    pub fn samples(&self) -> impl Iterator<Item = f32> {
        self.0.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes))
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) enum ClipPiece {
    Start(Format),
    Floats { channel: usize, samples: PackedFloats },
    Ints { channel: usize, bytes: ByteBuf },
    End,
}

impl ClipPiece {
    pub fn all_of(clip: &Clip) -> impl Iterator<Item = Self> {
        let pieces_of = move |channel: usize| {
            let starts = (0..clip.frames()).step_by(SAMPLES_IN_A_PIECE);
            starts.map(move |start| Self::of(clip, channel, start..clip.frames().min(start + SAMPLES_IN_A_PIECE)))
        };
        let samples = (0..clip.layout().channels()).flat_map(pieces_of);
        [Self::Start(Format::of(clip))].into_iter().chain(samples).chain([Self::End])
    }

    fn of(clip: &Clip, channel: usize, frames: Range<usize>) -> Self {
        match clip.samples(channel) {
            Samples::Float(samples) => Self::Floats { channel, samples: PackedFloats::of(&samples[frames]) },
            Samples::Int(samples) => {
                let bytes: Vec<_> = samples[frames].iter().flat_map(|sample| sample.to_le_bytes()).collect();
                Self::Ints { channel, bytes: bytes.into() }
            }
        }
    }
}

enum Channels {
    Float(Vec<Vec<f32>>),
    Int(Vec<Vec<i16>>),
}

/// Puts a clip together again.
#[derive(Default)]
pub(crate) struct ClipAssembly {
    format: Option<Format>,
    /// `None` if there is no memory for them.
    channels: Option<Channels>,
}

impl ClipAssembly {
    /// Gives the clip with its last piece.
    pub fn add(&mut self, piece: ClipPiece) -> Option<Result<Clip, String>> {
        match (piece, &mut self.channels) {
            (ClipPiece::Start(format), _) => *self = Self { channels: format.reserve(), format: Some(format) },
            (ClipPiece::Floats { channel, samples }, Some(Channels::Float(channels))) => {
                channels.get_mut(channel)?.extend(samples.samples());
            }
            (ClipPiece::Ints { channel, bytes }, Some(Channels::Int(channels))) => {
                channels.get_mut(channel)?.extend(bytes.as_chunks().0.iter().map(|&bytes| i16::from_le_bytes(bytes)));
            }
            (ClipPiece::End, _) => return Some(self.format.take()?.with(self.channels.take())),
            _ => {}
        }
        None
    }
}
