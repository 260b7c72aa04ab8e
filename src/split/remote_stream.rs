//! The player's end of a stream that the streamer decodes.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;

use super::messages::{OrderKind, SentHead};
use crate::Error;
use crate::files::{Head, Piece, PieceReader, StreamSource};

/// What is on its way between the player's streams and the streamer.
#[derive(Default)]
pub(super) struct Exchange {
    pub orders: Vec<OrderKind>,
    /// Each feed that has asked for a piece, with the answer once that has come.
    asking: HashMap<u64, Option<Result<Piece, String>>>,
    feeds: u64,
}

impl Exchange {
    /// A feed that has ended meanwhile gets nothing.
    pub fn deliver(&mut self, feed: u64, piece: Result<Piece, String>) {
        if let Some(answer) = self.asking.get_mut(&feed) {
            *answer = Some(piece);
        }
    }
}

pub(super) struct RemoteStream {
    file: u64,
    path: PathBuf,
    head: Head,
    exchange: Arc<Mutex<Exchange>>,
}

impl RemoteStream {
    pub fn new(path: PathBuf, sent: SentHead, exchange: Arc<Mutex<Exchange>>) -> Result<Self, String> {
        let SentHead { file, format, frames, loop_frames, start, budgeted_bytes } = sent;
        let head = Head { format: format.into_clip()?, frames, loop_frames, start: start.into(), budgeted_bytes };
        Ok(Self { file, path, head, exchange })
    }
}

impl StreamSource for RemoteStream {
    fn head(&self) -> &Head {
        &self.head
    }

    fn is_in_memory(&self) -> bool {
        false
    }

    fn reader(&self) -> Box<dyn PieceReader> {
        let mut exchange = self.exchange.lock();
        exchange.feeds += 1;
        let feed = exchange.feeds;
        Box::new(RemoteReader { file: self.file, feed, path: self.path.clone(), exchange: self.exchange.clone() })
    }
}

impl Drop for RemoteStream {
    fn drop(&mut self) {
        self.exchange.lock().orders.push(OrderKind::RemoveFile(self.file));
    }
}

struct RemoteReader {
    file: u64,
    feed: u64,
    path: PathBuf,
    exchange: Arc<Mutex<Exchange>>,
}

impl PieceReader for RemoteReader {
    fn read(&mut self, position: usize, piece: &mut Piece) -> Result<bool, Error> {
        let Self { file, feed, .. } = *self;
        let mut exchange = self.exchange.lock();
        let Some(answer) = exchange.asking.get_mut(&feed) else {
            exchange.asking.insert(feed, None);
            exchange.orders.push(OrderKind::Decode { file, feed, position });
            return Ok(false);
        };
        let Some(answer) = answer.take() else { return Ok(false) };
        exchange.asking.remove(&feed);
        *piece = answer.map_err(|cause| Error::file(&self.path, cause))?;
        Ok(true)
    }
}

impl Drop for RemoteReader {
    fn drop(&mut self) {
        let mut exchange = self.exchange.lock();
        exchange.asking.remove(&self.feed);
        exchange.orders.push(OrderKind::EndFeed(self.feed));
    }
}
