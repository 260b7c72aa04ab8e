//! Decodes a file while it plays, in bounded memory.

use std::ops::Range;
use std::sync::Arc;
use std::sync::mpsc::Sender;

use tonegraph_director::Media;
use tonegraph_scheduler::{Feed, FeedWriter, Stream};

use super::{Decoder, Outline};
use crate::Error;

/// Two seconds of stereo at 48 kHz. During a seek a voice has two such rings.
const RING_SAMPLES: usize = 192_000;
/// The start of the file stays in memory, so that a play needn't wait for the disk.
const HEAD_SAMPLES: usize = 24_000;
/// The decoder's and the voice's own buffers, roughly.
const OVERHEAD_BYTES: usize = 192 << 10;

pub(crate) struct FileStream {
    outline: Arc<Outline>,
    head: Vec<Vec<f32>>,
    pumps: Sender<Box<Pump>>,
    /// Each pump holds a clone.
    in_use: Arc<()>,
}

impl FileStream {
    /// Each feed that is opened later goes to `pumps`, to be kept full.
    pub fn prepare(outline: Arc<Outline>, pumps: Sender<Box<Pump>>) -> Result<Media, Error> {
        let mut decoder = Decoder::open(outline.clone())?;
        let mut head = vec![Vec::new(); outline.channels()];
        while head[0].len() * head.len() < HEAD_SAMPLES && decoder.read(&mut head)? {}
        decoder.log_warnings();
        let clip = outline.format.clone();
        Ok(Media { clip, stream: Some(Arc::new(Self { outline, head, pumps, in_use: Arc::new(()) })) })
    }
}

impl Stream for FileStream {
    fn frames(&self) -> usize {
        self.outline.frames
    }

    fn loop_frames(&self) -> Range<usize> {
        self.outline.loop_frames.clone()
    }

    fn bytes(&self) -> usize {
        let pumps = Arc::strong_count(&self.in_use) - 1;
        (self.head.iter().map(Vec::capacity).sum::<usize>() + pumps * RING_SAMPLES) * size_of::<f32>()
            + pumps * OVERHEAD_BYTES
    }

    fn open(self: Arc<Self>, start: usize, repeat: Option<Range<usize>>) -> Feed {
        let (mut writer, feed) = Feed::of_file(self.head.len(), RING_SAMPLES / self.head.len());
        writer.write(Feed::HISTORY.saturating_sub(start), |_, _| 0.0);
        let position = start.saturating_sub(Feed::HISTORY);
        let _claim = self.in_use.clone();
        let decoded = vec![Vec::new(); self.head.len()];
        let mut pump =
            Pump { stream: self.clone(), _claim, writer, position, repeat, decoder: None, decoded, decoded_from: 0 };
        pump.write_what_is_at_hand();
        // Nobody is listening only when the engine is going.
        let _ = self.pumps.send(Box::new(pump));
        feed
    }
}

/// Keeps one feed full.
pub(crate) struct Pump {
    stream: Arc<FileStream>,
    _claim: Arc<()>,
    writer: FeedWriter,
    /// The next frame of the file to write.
    position: usize,
    repeat: Option<Range<usize>>,
    decoder: Option<Decoder>,
    decoded: Vec<Vec<f32>>,
    decoded_from: usize,
}

impl Pump {
    /// Fills the feed, and returns whether it will ever need more.
    pub fn run(&mut self) -> Result<bool, Error> {
        while !self.writer.is_abandoned() {
            self.write_what_is_at_hand();
            if self.position >= self.stream.frames() {
                break;
            } else if self.writer.room() == 0 {
                return Ok(true);
            }
            self.decode()?;
        }
        Ok(false)
    }

    fn write_what_is_at_hand(&mut self) {
        let end = self.repeat.as_ref().map_or(self.stream.frames(), |repeat| repeat.end);
        loop {
            let sources = [(&self.stream.head, 0), (&self.decoded, self.decoded_from)];
            let holds =
                |(samples, from): &(&Vec<Vec<f32>>, usize)| (*from..from + samples[0].len()).contains(&self.position);
            let Some((samples, from)) = sources.into_iter().find(holds) else { return };
            let first = self.position - from;
            let frames = end.min(from + samples[0].len()).saturating_sub(self.position);
            let written = self.writer.write(frames, |frame, channel| samples[channel][first + frame]);
            self.position += written;
            match &self.repeat {
                Some(repeat) if self.position == end => self.position = repeat.start,
                _ if written == 0 => return,
                _ => {}
            }
        }
    }

    /// Decodes the next piece on the way to `position`.
    fn decode(&mut self) -> Result<(), Error> {
        let decoder = match &mut self.decoder {
            Some(decoder) => decoder,
            None => self.decoder.insert(Decoder::open(self.stream.outline.clone())?),
        };
        decoder.seek(self.position as u64)?;
        self.decoded.iter_mut().for_each(Vec::clear);
        if !decoder.read(&mut self.decoded)? {
            return Err(self.stream.outline.file.fault(format!("it ends early, at frame {}", decoder.position())));
        }
        self.decoded_from = decoder.position() as usize - self.decoded[0].len();
        Ok(())
    }
}
