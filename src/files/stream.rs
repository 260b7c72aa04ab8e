//! Decodes a file while it plays, in bounded memory.

use super::codecs::Codec;
use std::ops::Range;
use std::sync::Arc;
use std::sync::mpsc::Sender;
use tonegraph_graph::voice::stretch::KEPT_FRAMES;

use tonegraph_director::Media;
use tonegraph_scheduler::{Feed, FeedWriter, Stream};

use super::{Decoder, Outline};
use crate::Error;

/// Two seconds of stereo at 48 kHz. During a seek a voice has two such rings.
const RING_SAMPLES: usize = 192_000;
/// The start of a streamed file stays in memory, so that a play needn't wait for the disk.
const STREAMED_HEAD_SAMPLES: usize = 24_000;
/// A compressed clip waits only for the streams' thread, and there can be thousands of them.
const COMPRESSED_HEAD_S: f64 = 0.12;
/// Each turn at a shared decoder costs one packet more, so a compressed clip decodes this many frames in one.
const COMPRESSED_TURN_FRAMES: usize = 4096;
/// The decoder's and the voice's own buffers, roughly.
const OVERHEAD_BYTES: usize = 192 << 10;

/// A file whose start has been decoded.
#[derive(Debug)]
pub(crate) struct Primed {
    outline: Arc<Outline>,
    head: Vec<Vec<f32>>,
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
        Ok(Self { outline, head, is_compressed: true })
    }
}

fn decode_head(outline: &Arc<Outline>, frames: usize) -> Result<Vec<Vec<f32>>, Error> {
    let mut decoder = Decoder::open(outline.clone())?;
    let mut head = vec![Vec::new(); outline.channels()];
    while head[0].len() < frames && decoder.read(&mut head)? {}
    decoder.log_warnings();
    Ok(head.iter().map(|channel| channel[..frames.min(channel.len())].to_vec()).collect())
}

pub(crate) struct FileStream {
    primed: Arc<Primed>,
    pumps: Sender<Box<Pump>>,
    /// Each pump holds a clone.
    in_use: Arc<()>,
}

impl FileStream {
    /// Each feed that is opened later goes to `pumps`, to be kept full.
    pub fn media(primed: Arc<Primed>, pumps: Sender<Box<Pump>>) -> Media {
        let clip = primed.outline.format.clone();
        Media { clip, stream: Some(Arc::new(Self { primed, pumps, in_use: Arc::new(()) })) }
    }

    /// A short clip needs no more than its own length, and what a time stretch looks back on.
    fn ring_frames(&self, repeats: bool) -> usize {
        let most = RING_SAMPLES / self.primed.head.len();
        if repeats { most } else { most.min((self.frames() + Feed::HISTORY + 1).max(3 * KEPT_FRAMES)) }
    }
}

impl Stream for FileStream {
    fn frames(&self) -> usize {
        self.primed.outline.frames
    }

    fn loop_frames(&self) -> Range<usize> {
        self.primed.outline.loop_frames.clone()
    }

    fn bytes(&self) -> usize {
        let pumps = Arc::strong_count(&self.in_use) - 1;
        (self.primed.head.iter().map(Vec::capacity).sum::<usize>() + pumps * RING_SAMPLES) * size_of::<f32>()
            + pumps * OVERHEAD_BYTES
    }

    fn budgeted_bytes(&self) -> usize {
        if self.primed.is_compressed { self.primed.outline.file_bytes as usize } else { 0 }
    }

    fn open(self: Arc<Self>, start: usize, repeat: Option<Range<usize>>) -> Feed {
        let channels = self.primed.head.len();
        let (mut writer, feed) = Feed::of_file(channels, self.ring_frames(repeat.is_some()));
        let capacity = writer.room();
        writer.write(Feed::HISTORY.saturating_sub(start), |_, _| 0.0);
        let mut pump = Pump {
            file: self.primed.clone(),
            _claim: self.in_use.clone(),
            writer,
            position: start.saturating_sub(Feed::HISTORY),
            repeat,
            decoder: None,
            decoded: vec![Vec::new(); channels],
            decoded_from: 0,
        };
        pump.write_what_is_at_hand();
        // With no disk to wait for, one that starts beyond its head can be on time too. A fault is met again by the thread.
        while self.primed.is_compressed
            && capacity - pump.writer.room() < Feed::HISTORY + self.primed.head[0].len()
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
    Full,
    /// Its feed will never need more.
    Done,
}

/// Keeps one feed full.
pub(crate) struct Pump {
    file: Arc<Primed>,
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
    /// Gives the feed one more piece of the file, if it has room. So many pumps can take turns, and none starves.
    pub fn run(&mut self) -> Result<PumpState, Error> {
        self.write_what_is_at_hand();
        if self.state() == PumpState::Filling {
            self.decode()?;
            self.write_what_is_at_hand();
        }
        Ok(self.state())
    }

    fn state(&self) -> PumpState {
        if self.writer.is_abandoned() || self.position >= self.file.outline.frames {
            PumpState::Done
        } else if self.writer.room() == 0 {
            PumpState::Full
        } else {
            PumpState::Filling
        }
    }

    fn write_what_is_at_hand(&mut self) {
        let end = self.repeat.as_ref().map_or(self.file.outline.frames, |repeat| repeat.end);
        loop {
            let sources = [(&self.file.head, 0), (&self.decoded, self.decoded_from)];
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
        let is_compressed = self.file.is_compressed;
        let make_codec = if is_compressed { Codec::shared } else { Codec::new };
        let decoder = match &mut self.decoder {
            Some(decoder) => decoder,
            None => self.decoder.insert(Decoder::open_with(self.file.outline.clone(), make_codec)?),
        };
        decoder.seek(self.position as u64)?;
        self.decoded.iter_mut().for_each(Vec::clear);
        if !decoder.read(&mut self.decoded)? {
            return Err(self.file.outline.file.fault(format!("it ends early, at frame {}", decoder.position())));
        }
        // Just after a jump it has given nothing, and has yet to learn where it is.
        let wants_more = |frames: usize| is_compressed && (1..COMPRESSED_TURN_FRAMES).contains(&frames);
        while wants_more(self.decoded[0].len()) && decoder.read(&mut self.decoded)? {}
        self.decoded_from = decoder.position() as usize - self.decoded[0].len();
        Ok(())
    }
}
