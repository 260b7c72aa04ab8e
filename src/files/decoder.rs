//! Decodes a whole file piece by piece: each of its parts in turn, with its channels in their speakers.

use std::sync::Arc;

use tonegraph_graph::Samples;

use super::Outline;
use super::codecs::{Codec, MakeCodec};
use super::part_decoder::PartDecoder;
use crate::Error;

/// A file that breaks off fades out over this time, since it would click there.
const BREAK_FADE_S: f32 = 0.01;

pub(crate) struct Decoder {
    outline: Arc<Outline>,
    /// Which of the parts `decoder` reads.
    number: usize,
    decoder: PartDecoder,
    make_codec: MakeCodec,
    piece: Vec<Vec<f32>>,
}

impl Decoder {
    pub fn open(outline: Arc<Outline>) -> Result<Self, Error> {
        Self::open_with(outline, Codec::new)
    }

    pub fn open_with(outline: Arc<Outline>, make_codec: MakeCodec) -> Result<Self, Error> {
        let decoder = open_part(&outline, 0, make_codec)?;
        Ok(Self { piece: vec![Vec::new(); outline.file_channels], outline, number: 0, decoder, make_codec })
    }

    /// The frame after the last one that was read.
    pub fn position(&self) -> u64 {
        self.outline.parts[self.number].frames.start + self.decoder.position()
    }

    /// Gets to a place from which reading on soon reaches `frame`.
    pub fn seek(&mut self, frame: u64) -> Result<(), Error> {
        let parts = &self.outline.parts;
        let number = parts.partition_point(|part| part.frames.end <= frame).min(parts.len() - 1);
        let start = parts[number].frames.start;
        if number != self.number {
            self.enter(number)?;
        }
        self.decoder.seek(frame - start)
    }

    /// Appends the next frames to `channels`, and returns `false` at the end.
    pub fn read(&mut self, channels: &mut [Vec<f32>]) -> Result<bool, Error> {
        for channel in self.piece.iter_mut() {
            channel.clear();
        }
        if self.decoder.read(&mut self.piece)? {
            if self.outline.parts[self.number].breaks_off {
                self.fade_towards_break();
            }
            self.outline.channel_map.append(&self.piece, channels);
            return Ok(true);
        }
        let is_short = self.position() < self.outline.parts[self.number].frames.end;
        if is_short || self.number + 1 == self.outline.parts.len() {
            return Ok(false);
        }
        self.enter(self.number + 1).map(|()| true)
    }

    /// Logs damage that only decoding has shown.
    pub fn log_warnings(&self) {
        for warning in self.decoder.warnings().filter(|_| !self.outline.is_flawed) {
            log::warn!("{}: {warning}", self.outline.file.path.display());
        }
    }

    fn fade_towards_break(&mut self) {
        let frames_left = self.outline.parts[self.number].frames.end.saturating_sub(self.position());
        let fade_frames = BREAK_FADE_S * self.decoder.sample_rate as f32;
        for channel in &mut self.piece {
            for (sample, distance) in channel.iter_mut().rev().zip(frames_left..fade_frames as u64) {
                *sample *= distance as f32 / fade_frames;
                if self.outline.format.is_16_bit() {
                    *sample = Samples::to_float(Samples::to_int(*sample));
                }
            }
        }
    }

    fn enter(&mut self, number: usize) -> Result<(), Error> {
        self.decoder = open_part(&self.outline, number, self.make_codec)?;
        self.number = number;
        Ok(())
    }
}

fn open_part(outline: &Outline, number: usize, make_codec: MakeCodec) -> Result<PartDecoder, Error> {
    let measured = &outline.parts[number];
    let mut decoder = PartDecoder::open(&outline.file, &measured.part, make_codec)?;
    if (decoder.sample_rate, decoder.channels) != (outline.format.sample_rate(), outline.file_channels) {
        return Err(outline.file.fault("it has changed since it was loaded"));
    }
    decoder.travel = measured.travel;
    Ok(decoder)
}
