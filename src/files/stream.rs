//! Keeps a voice fed from a file while it plays, in bounded memory.

use std::ops::Range;
use std::sync::Arc;
use std::sync::mpsc::Sender;

use tonegraph_director::Media;

use tonegraph_scheduler::{Feed, FeedWriter, Stream};

use crate::{Clip, Error};

/// Two seconds of stereo at 48 kHz. During a seek a voice has two such rings.
const RING_SAMPLES: usize = 192_000;
const LEAST_RING_FRAMES: usize = 49_152;
/// The decoder's and the voice's own buffers, roughly.
const OVERHEAD_BYTES: usize = 192 << 10;

/// A stretch of a file, decoded.
#[derive(Debug)]
pub(crate) struct Piece {
    pub samples: Vec<Vec<f32>>,
    /// The frame of the file that it starts on.
    pub from: usize,
}

impl Piece {
    pub fn empty(channels: usize) -> Self {
        Self { samples: vec![Vec::new(); channels], from: 0 }
    }

    pub fn frames(&self) -> Range<usize> {
        self.from..self.from + self.samples[0].len()
    }
}

/// All of a stream that stays in memory.
#[derive(Debug)]
pub(crate) struct Head {
    /// A clip with no frames.
    pub format: Clip,
    pub frames: usize,
    pub loop_frames: Range<usize>,
    pub start: Piece,
    pub budgeted_bytes: usize,
}

/// Where a stream's samples come from.
pub(crate) trait StreamSource: Send + Sync {
    fn head(&self) -> &Head;

    /// Whether its readers never wait for a disk, or for anything else.
    fn is_in_memory(&self) -> bool;

    fn reader(&self) -> Box<dyn PieceReader>;
}

/// Reads a stream for one feed.
pub(crate) trait PieceReader: Send {
    /// Replaces `piece` with the next one on the way to `position`. It returns `false` if that has yet to arrive.
    fn read(&mut self, position: usize, piece: &mut Piece) -> Result<bool, Error>;
}

pub(crate) struct FileStream {
    source: Arc<dyn StreamSource>,
    pumps: Sender<Box<Pump>>,
    /// Each pump holds a clone.
    in_use: Arc<()>,
}

impl FileStream {
    /// Each feed that is opened later goes to `pumps`, to be kept full.
    pub fn media(source: Arc<dyn StreamSource>, pumps: Sender<Box<Pump>>) -> Media {
        let clip = source.head().format.clone();
        Media { clip, stream: Some(Arc::new(Self { source, pumps, in_use: Arc::new(()) })) }
    }

    /// A short clip needs no more than its own length, and room for a time stretch to look back.
    fn ring_frames(&self, repeats: bool) -> usize {
        let most = RING_SAMPLES / self.source.head().start.samples.len();
        if repeats { most } else { most.min((self.frames() + Feed::HISTORY + 1).max(LEAST_RING_FRAMES)) }
    }
}

impl Stream for FileStream {
    fn frames(&self) -> usize {
        self.source.head().frames
    }

    fn loop_frames(&self) -> Range<usize> {
        self.source.head().loop_frames.clone()
    }

    fn bytes(&self) -> usize {
        let pumps = Arc::strong_count(&self.in_use) - 1;
        let head_samples: usize = self.source.head().start.samples.iter().map(Vec::capacity).sum();
        (head_samples + pumps * RING_SAMPLES) * size_of::<f32>() + pumps * OVERHEAD_BYTES
    }

    fn budgeted_bytes(&self) -> usize {
        self.source.head().budgeted_bytes
    }

    fn open(self: Arc<Self>, start: usize, repeat: Option<Range<usize>>) -> Feed {
        let head = &self.source.head().start;
        let channels = head.samples.len();
        let (mut writer, feed) = Feed::of_file(channels, self.ring_frames(repeat.is_some()));
        let capacity = writer.room();
        writer.write(Feed::HISTORY.saturating_sub(start), |_, _| 0.0);
        let mut pump = Pump {
            source: self.source.clone(),
            _claim: self.in_use.clone(),
            writer,
            position: start.saturating_sub(Feed::HISTORY),
            repeat,
            reader: self.source.reader(),
            piece: Piece::empty(channels),
        };
        pump.write_what_is_at_hand();
        // With no disk to wait for, one that starts beyond its head can be on time too. A fault is met again by the thread.
        while self.source.is_in_memory()
            && capacity - pump.writer.room() < Feed::HISTORY + head.frames().len()
            && matches!(pump.run(), Ok(PumpState::Filling))
        {}
        // Nobody is listening only when the engine is going.
        let _ = self.pumps.send(Box::new(pump));
        feed
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum PumpState {
    Filling,
    /// Its feed is full, or its next piece has yet to arrive.
    Waiting,
    /// Its feed will never need more.
    Done,
}

/// Keeps one feed full.
pub(crate) struct Pump {
    source: Arc<dyn StreamSource>,
    _claim: Arc<()>,
    writer: FeedWriter,
    /// The next frame of the file to write.
    position: usize,
    repeat: Option<Range<usize>>,
    reader: Box<dyn PieceReader>,
    piece: Piece,
}

impl Pump {
    /// Gives the feed one more piece of the file, if it has room. So many pumps can take turns, and none starves.
    pub fn run(&mut self) -> Result<PumpState, Error> {
        self.write_what_is_at_hand();
        if self.state() == PumpState::Filling {
            if !self.reader.read(self.position, &mut self.piece)? {
                return Ok(PumpState::Waiting);
            }
            self.write_what_is_at_hand();
        }
        Ok(self.state())
    }

    fn state(&self) -> PumpState {
        if self.writer.is_abandoned() || self.position >= self.source.head().frames {
            PumpState::Done
        } else if self.writer.room() == 0 {
            PumpState::Waiting
        } else {
            PumpState::Filling
        }
    }

    fn write_what_is_at_hand(&mut self) {
        let head = self.source.head();
        let end = self.repeat.as_ref().map_or(head.frames, |repeat| repeat.end);
        loop {
            let holds = |piece: &&Piece| piece.frames().contains(&self.position);
            let Some(piece) = [&head.start, &self.piece].into_iter().find(holds) else { return };
            let first = self.position - piece.from;
            let frames = end.min(piece.frames().end).saturating_sub(self.position);
            let written = self.writer.write(frames, |frame, channel| piece.samples[channel][first + frame]);
            self.position += written;
            match &self.repeat {
                Some(repeat) if self.position == end => self.position = repeat.start,
                _ if written == 0 => return,
                _ => {}
            }
        }
    }
}
