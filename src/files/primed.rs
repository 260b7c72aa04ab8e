//! A file that is ready to be streamed, and the decoding of the rest of it.

use std::sync::Arc;

use super::codecs::Codec;
use super::stream::{Head, Piece, PieceReader, StreamSource};
use super::{Decoder, Outline};
use crate::Error;

/// The start of a streamed file stays in memory, so that a play needn't wait for the disk.
const STREAMED_HEAD_SAMPLES: usize = 24_000;
/// A compressed clip waits only for the streams' thread, and there can be thousands of them.
const COMPRESSED_HEAD_S: f64 = 0.12;
/// Each turn at a shared decoder costs one packet more, so a compressed clip decodes this many frames in one.
const COMPRESSED_TURN_FRAMES: usize = 4096;

/// A file whose start has been decoded.
#[derive(Debug)]
pub(crate) struct Primed {
    outline: Arc<Outline>,
    head: Head,
    /// Its bytes are in memory.
    is_compressed: bool,
}

impl Primed {
    pub fn streamed(outline: &Arc<Outline>) -> Result<Self, Error> {
        let head = decode_head(outline, STREAMED_HEAD_SAMPLES / outline.channels())?;
        Ok(Self { outline: outline.clone(), head, is_compressed: false })
    }

    pub fn compressed(outline: &Arc<Outline>) -> Result<Self, Error> {
        let outline = Arc::new(Outline { file: outline.file.in_memory()?, ..Outline::clone(outline) });
        let head = decode_head(&outline, (COMPRESSED_HEAD_S * f64::from(outline.format.sample_rate())) as usize)?;
        let head = Head { budgeted_bytes: outline.file_bytes as usize, ..head };
        Ok(Self { outline, head, is_compressed: true })
    }
}

impl StreamSource for Primed {
    fn head(&self) -> &Head {
        &self.head
    }

    fn is_in_memory(&self) -> bool {
        self.is_compressed
    }

    fn reader(&self) -> Box<dyn PieceReader> {
        Box::new(PieceDecoder::new(self.outline.clone(), self.is_compressed))
    }
}

fn decode_head(outline: &Arc<Outline>, frames: usize) -> Result<Head, Error> {
    let mut decoder = Decoder::open(outline.clone())?;
    let mut samples = vec![Vec::new(); outline.channels()];
    while samples[0].len() < frames && decoder.read(&mut samples)? {}
    decoder.log_warnings();
    let samples = samples.iter().map(|channel| channel[..frames.min(channel.len())].to_vec()).collect();
    Ok(Head {
        format: outline.format.clone(),
        frames: outline.frames,
        loop_frames: outline.loop_frames.clone(),
        start: Piece { samples, from: 0 },
        budgeted_bytes: 0,
    })
}

/// Decodes a file for one feed.
pub(crate) struct PieceDecoder {
    outline: Arc<Outline>,
    is_compressed: bool,
    /// It is opened only once the head has run out.
    decoder: Option<Decoder>,
}

impl PieceDecoder {
    pub fn new(outline: Arc<Outline>, is_compressed: bool) -> Self {
        Self { outline, is_compressed, decoder: None }
    }
}

impl PieceReader for PieceDecoder {
    fn read(&mut self, position: usize, piece: &mut Piece) -> Result<bool, Error> {
        let make_codec = if self.is_compressed { Codec::shared } else { Codec::new };
        let decoder = match &mut self.decoder {
            Some(decoder) => decoder,
            None => self.decoder.insert(Decoder::open_with(self.outline.clone(), make_codec)?),
        };
        decoder.seek(position as u64)?;
        for channel in &mut piece.samples {
            channel.clear();
        }
        if !decoder.read(&mut piece.samples)? {
            return Err(self.outline.file.fault(format!("it ends early, at frame {}", decoder.position())));
        }
        // Just after a jump it has given nothing, and has yet to learn where it is.
        let wants_more = |frames: usize| self.is_compressed && (1..COMPRESSED_TURN_FRAMES).contains(&frames);
        while wants_more(piece.samples[0].len()) && decoder.read(&mut piece.samples)? {}
        piece.from = decoder.position() as usize - piece.samples[0].len();
        Ok(true)
    }
}
