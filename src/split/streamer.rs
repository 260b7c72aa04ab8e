//! The part that decodes streams.

use std::collections::HashMap;
use std::sync::Arc;

use tonegraph_director::Keeping;

use super::messages::{DeliveryKind, Message, Order, OrderKind, SentPiece};
use crate::Error;
use crate::files::{AudioFile, Outline, Piece, PieceDecoder, PieceReader};

/// A feed asks for one piece at a time, so each must outlast a message's way there and back many times over.
const PIECE_FRAMES: usize = 8192;

struct File {
    outline: Result<Arc<Outline>, Error>,
    is_compressed: bool,
}

struct Feed {
    decoder: PieceDecoder,
    decoded: Piece,
}

/// Holds the files of the player's streams, and decodes a piece whenever it is asked to.
#[derive(Default)]
pub struct Streamer {
    files: HashMap<u64, File>,
    feeds: HashMap<u64, Feed>,
}

impl Streamer {
    /// Carries out an order, and gives the answer if it has one.
    pub fn answer(&mut self, Order(order): Order) -> Option<Message> {
        match order {
            OrderKind::AddFile { file, job, bytes } => {
                let outline = Outline::of(AudioFile::of_bytes(&job.path, bytes.into_vec().into())).map(Arc::new);
                self.files.insert(file, File { outline, is_compressed: job.keeping == Keeping::Compressed });
            }
            OrderKind::RemoveFile(file) => _ = self.files.remove(&file),
            OrderKind::EndFeed(feed) => _ = self.feeds.remove(&feed),
            OrderKind::Decode { file, feed, position } => {
                let piece = self.decode(file, feed, position).map_err(|error| error.to_string());
                return Some(DeliveryKind::Decoded { feed, piece }.into());
            }
        }
        None
    }

    fn decode(&mut self, file: u64, feed: u64, position: usize) -> Result<SentPiece, Error> {
        let file =
            self.files.get(&file).ok_or_else(|| Error::Invalid("its file has not reached the streamer".into()))?;
        let outline = file.outline.clone()?;
        let Feed { decoder, decoded } = self.feeds.entry(feed).or_insert_with(|| Feed {
            decoder: PieceDecoder::new(outline.clone(), file.is_compressed),
            decoded: Piece::empty(outline.channels()),
        });

        let end = outline.frames.min(position + PIECE_FRAMES);
        let mut piece = Piece { from: position, ..Piece::empty(outline.channels()) };
        while piece.frames().end < end {
            let next = piece.frames().end;
            if !decoded.frames().contains(&next) {
                decoder.read(next, decoded)?;
                continue;
            }
            let frames = next - decoded.from..end.min(decoded.frames().end) - decoded.from;
            for (channel, samples) in piece.samples.iter_mut().zip(&decoded.samples) {
                channel.extend(&samples[frames.clone()]);
            }
        }
        Ok((&piece).into())
    }
}
