//! Decodes a file piece by piece, with every frame in its true place.

use std::fs::File;
use std::io::{Cursor, ErrorKind, Seek};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use symphonia::core::audio::Channels;
use symphonia::core::codecs::audio::AudioDecoder;
use symphonia::core::codecs::audio::well_known::{CODEC_ID_AAC, CODEC_ID_ALAC, CODEC_ID_MP3, CODEC_ID_OPUS};
use symphonia::core::errors::Error as Fault;
use symphonia::core::formats::probe::Hint;
use symphonia::core::formats::{FormatReader, SeekMode, SeekTo, Track};
use symphonia::core::io::{MediaSource, MediaSourceStream};
use symphonia::core::packet::Packet;
use symphonia::core::units::Timestamp;
use tonegraph_graph::Guard;

use super::codecs::open_track;
use super::mended_wav::MendedWav;
use super::wav_chunks::WavChunks;
use super::{edit_list, explain, speakers, tags, unopened};
use crate::Error;

/// Beyond this, a jump in the timestamps is no hole but nonsense.
const LONGEST_HOLE_S: u64 = 60;
/// How far ahead of its goal a seek lands. MP3 needs that much to settle.
const RUN_UP_FRAMES: u64 = 8192;

/// An audio file, on the disk or in memory.
#[derive(Clone, Debug)]
pub(crate) struct AudioFile {
    pub path: PathBuf,
    pub bytes: Option<Arc<[u8]>>,
}

impl AudioFile {
    pub(super) fn open(&self) -> Result<Box<dyn MediaSource>, Error> {
        match &self.bytes {
            Some(bytes) => Ok(Box::new(Cursor::new(bytes.clone()))),
            None if self.path.is_dir() => Err(Error::file(&self.path, "it is a folder, not an audio file")),
            None => Ok(Box::new(File::open(&self.path).map_err(|error| unopened(&self.path, &error))?)),
        }
    }
}

pub(crate) struct Decoder {
    file: AudioFile,
    format: Box<dyn FormatReader>,
    codec: Box<dyn AudioDecoder>,
    track: Track,
    pub sample_rate: u32,
    pub channels: usize,
    /// The length of a WAV file, which its size bears out. Any other gives 0.
    pub known_frames: u64,
    /// Each decoded channel's place, where that is not its own number.
    places: Option<Vec<usize>>,
    /// The next frame to be given.
    position: u64,
    /// What to add to a timestamp to get a frame, once the first has been seen.
    offset: Option<i64>,
    /// After a jump, the frame that it was made for. The next timestamp says where it landed.
    jumped_for: Option<u64>,
    can_jump: bool,
    /// The timestamps of the sound itself, where the codec does not trim what pads it.
    unpadded: Option<Range<u64>>,
    /// It has padding of an unknown length.
    is_padded: bool,
    planes: Vec<Vec<f32>>,
    sampler_loop: Option<Range<usize>>,
    /// What was wrong with the file, and was worked around.
    warning: Option<String>,
}

/// symphonia panics on some damaged files.
fn gave_up<T>(path: &Path) -> Result<T, Error> {
    Err(Error::file(path, "it is damaged, so that its decoder gave up"))
}

impl Decoder {
    pub fn open(file: &AudioFile) -> Result<Self, Error> {
        Guard::default().run(|| Self::open_unguarded(file)).unwrap_or_else(|| gave_up(&file.path))
    }

    fn open_unguarded(file: &AudioFile) -> Result<Self, Error> {
        let fault = |cause: String| Error::file(&file.path, cause);
        let mut source = file.open()?;
        let wav = source.is_seekable().then(|| WavChunks::read(&mut source)).flatten();
        if let Some(wav) = &wav {
            source = Box::new(MendedWav::new(source, wav).map_err(|cause| fault(cause.into()))?);
        } else if source.is_seekable() {
            source.rewind().map_err(|error| fault(explain(&error)))?;
        }
        let (stream, wav) = (MediaSourceStream::new(source, Default::default()), wav.unwrap_or_default());
        let probed =
            symphonia::default::get_probe().probe(&Hint::new(), stream, Default::default(), Default::default());
        let format = probed.map_err(|cause| {
            fault(format!("it can't be read as WAV, AIFF, CAF, FLAC, ALAC, AAC, Ogg or MP3 ({cause})"))
        })?;
        let (track, codec) = open_track(&*format, wav.is_big_endian).map_err(fault)?;
        let (sample_rate, layout) =
            (codec.codec_params().sample_rate.unwrap_or(0), codec.codec_params().channels.clone());
        let placement = match &layout {
            Some(Channels::Positioned(mask)) => speakers::placement(mask.bits()),
            _ => None,
        };
        // In other codecs, symphonia's seeks land wrong.
        let can_jump =
            ["pcm", "flac", "vorbis", "mp3"].iter().any(|name| codec.codec_info().short_name.starts_with(name));
        let mut decoder = Self {
            unpadded: None,
            is_padded: false,
            known_frames: track.num_frames.filter(|_| wav.data.is_some()).unwrap_or(0),
            jumped_for: None,
            can_jump,
            file: file.clone(),
            format,
            codec,
            track,
            sample_rate,
            channels: placement.as_ref().map_or(layout.map_or(1, |layout| layout.count()), |(channels, _)| *channels),
            places: placement.map(|(_, places)| places),
            position: 0,
            offset: None,
            planes: Vec::new(),
            sampler_loop: wav.loop_points(),
            warning: wav.warning.map(String::from),
        };
        decoder.find_padding()?;
        Ok(decoder)
    }

    fn find_padding(&mut self) -> Result<(), Error> {
        let (codec, container) = (self.codec.codec_params().codec, self.format.format_info().short_name);
        let end = self.track.num_frames.filter(|&end| end > 0).unwrap_or(u64::MAX);
        let first = self.track.start_ts.get().max(0) as u64;
        let unpadded = match (codec, container) {
            (CODEC_ID_OPUS, "ogg") => Some(first + u64::from(self.track.delay.unwrap_or(0))..end),
            (CODEC_ID_OPUS | CODEC_ID_AAC, _) => {
                let number = self.format.tracks().iter().position(|track| track.id == self.track.id).unwrap_or(0);
                let edit = edit_list::start(self.file.open()?, number).map(|start| start..end);
                tags::unpadded(&mut *self.format).or(edit)
            }
            _ => None,
        };
        self.unpadded = unpadded.filter(|_| self.counts_frames());
        self.is_padded = self.unpadded.is_none() && [CODEC_ID_OPUS, CODEC_ID_AAC].contains(&codec);
        self.track.num_frames = match (&self.unpadded, codec, container) {
            (Some(Range { start, end }), ..) => (*end < u64::MAX).then(|| end.saturating_sub(*start)),
            // FFmpeg counts the last packet as a full one.
            (_, CODEC_ID_ALAC, "caf") => None,
            // It is where the stream ends, which is no length if that was joined late.
            (.., "ogg") if first > 0 => None,
            _ => self.track.num_frames,
        };
        Ok(())
    }

    pub fn log_warnings(&self) {
        const PADDED: &str =
            "it does not say how much silence its encoder added, so it starts late and loops with a gap";
        let warnings = self.warning.as_deref().into_iter().chain(self.is_padded.then_some(PADDED));
        warnings.for_each(|warning| log::warn!("{}: {warning}", self.path().display()));
    }

    pub fn path(&self) -> &Path {
        &self.file.path
    }

    /// The frame after the last one that was read.
    pub fn position(&self) -> u64 {
        self.position
    }

    pub fn loop_points(&mut self) -> Option<Range<usize>> {
        tags::loop_points(&mut *self.format).or_else(|| self.sampler_loop.clone())
    }

    /// The length in the header, unless that is a guess. A file that was written to a pipe claims gigabytes.
    fn claimed_frames(&self) -> Option<u64> {
        self.track.num_frames.filter(|&frames| frames < 1 << 27 && !self.is_bare_mp3())
    }

    /// The file's length. Without a claim to trust, it reads to the end.
    pub fn count_frames(mut self) -> Result<usize, Error> {
        let (claimed, mut scratch) =
            (self.claimed_frames().filter(|&frames| frames >= self.position), vec![Vec::new(); self.channels]);
        while claimed.is_none() && self.read(&mut scratch)? {
            scratch.iter_mut().for_each(Vec::clear);
        }
        Ok(claimed.unwrap_or(self.position) as usize)
    }

    /// Gets to a place from which reading on reaches `frame`, and does so soon if the format allows.
    pub fn seek(&mut self, frame: u64) -> Result<(), Error> {
        if self.jumped_for == Some(frame)
            || (self.jumped_for.is_none() && (self.position..self.position + 8 * RUN_UP_FRAMES).contains(&frame))
        {
            return Ok(());
        }
        if let Some(offset) = self.offset.filter(|_| self.can_jump && self.counts_frames() && frame > 2 * RUN_UP_FRAMES)
        {
            let to = SeekTo::Timestamp {
                ts: Timestamp::new((frame - RUN_UP_FRAMES) as i64 - offset),
                track_id: self.track.id,
            };
            self.codec.reset();
            self.jumped_for = Some(frame);
            let has_landed = Guard::default().run(|| self.format.seek(SeekMode::Accurate, to).is_ok());
            return if has_landed == Some(true) { Ok(()) } else { self.start_over(false) };
        }
        if frame < self.position || self.jumped_for.is_some() { self.start_over(self.can_jump) } else { Ok(()) }
    }

    fn start_over(&mut self, can_jump: bool) -> Result<(), Error> {
        *self = Self { can_jump, ..Self::open(&self.file)? };
        Ok(())
    }

    fn counts_frames(&self) -> bool {
        self.track.time_base.is_some_and(|base| (base.numer.get(), base.denom.get()) == (1, self.sample_rate))
    }

    /// Appends the next frames to `channels`, and returns `false` at the end.
    pub fn read(&mut self, channels: &mut [Vec<f32>]) -> Result<bool, Error> {
        Guard::default().run(|| self.read_unguarded(channels)).unwrap_or_else(|| gave_up(self.path()))
    }

    fn read_unguarded(&mut self, channels: &mut [Vec<f32>]) -> Result<bool, Error> {
        let Some(mut packet) = self.next_packet()? else { return Ok(false) };
        let frames = match self.codec.decode(&packet) {
            Ok(decoded)
                if decoded.spec().rate() != self.sample_rate
                    || decoded.num_planes() != self.places.as_ref().map_or(self.channels, Vec::len) =>
            {
                return Err(Error::file(
                    &self.file.path,
                    format!("its sample rate or channels change at frame {}", self.position),
                ));
            }
            Ok(decoded) => {
                decoded.copy_to_vecs_planar(&mut self.planes);
                let frames = decoded.frames();
                self.unpad(&mut packet, frames)
            }
            // The next packet's timestamp shows the hole.
            Err(Fault::DecodeError(_) | Fault::IoError(_)) => {
                self.warn("it is damaged");
                0
            }
            Err(fault) => return Err(self.damaged(&fault)),
        };
        if let Some(goal) = self.jumped_for.take_if(|_| frames > 0) {
            self.position =
                (packet.pts.get() + packet.trim_start.get() as i64 + self.offset.unwrap_or(0)).max(0) as u64;
            if self.position > goal {
                return self.start_over(false).map(|()| true);
            }
        }
        if frames > 0 {
            let hole = self.hole_before(&packet)?;
            let length = channels[0].len() + hole as usize;
            for (index, plane) in self.planes.iter().enumerate() {
                let channel = &mut channels[self.places.as_ref().map_or(index, |places| places[index])];
                channel.resize(length, 0.0);
                channel.extend_from_slice(plane);
            }
            channels.iter_mut().for_each(|channel| channel.resize(length + frames, 0.0));
            self.position += hole + frames as u64;
        }
        Ok(true)
    }

    /// Returns how many of the packet's frames are left.
    fn unpad(&mut self, packet: &mut Packet, frames: usize) -> usize {
        let Some(Range { start, end }) = self.unpadded else { return frames };
        let [start, end] =
            [start, end.max(start)].map(|time| time.saturating_sub(packet.pts.get() as u64).min(frames as u64));
        self.planes.iter_mut().for_each(|plane| *plane = plane[start as usize..end as usize].into());
        packet.trim_start = start.into();
        (end - start) as usize
    }

    fn next_packet(&mut self) -> Result<Option<Packet>, Error> {
        loop {
            match self.format.next_packet() {
                Ok(Some(packet)) if packet.track_id == self.track.id => return Ok(Some(self.untrim(packet))),
                Ok(Some(_)) => {}
                Ok(None) => break,
                Err(Fault::IoError(error)) if error.kind() == ErrorKind::UnexpectedEof && self.position > 0 => break,
                // Another Ogg stream follows.
                Err(Fault::ResetRequired) => {
                    (self.track, self.codec) =
                        open_track(&*self.format, false).map_err(|cause| Error::file(self.path(), cause))?;
                    (self.offset, self.track.num_frames, self.can_jump) = (None, None, false);
                    self.find_padding()?;
                }
                Err(fault) => return Err(self.damaged(&fault)),
            }
        }
        if self.claimed_frames().is_some_and(|frames| self.position < frames) {
            self.warn("it is cut short or damaged, and ends");
        }
        Ok(None)
    }

    fn is_bare_mp3(&self) -> bool {
        self.codec.codec_params().codec == CODEC_ID_MP3 && self.track.delay.is_none()
    }

    /// symphonia drops whatever an MP3 holds beyond the length that it has read or guessed.
    fn untrim(&self, mut packet: Packet) -> Packet {
        let end = self.track.num_frames.map(|frames| frames as i64 + i64::from(self.track.padding.unwrap_or(0)));
        let is_beyond =
            self.codec.codec_params().codec == CODEC_ID_MP3 && end.is_some_and(|end| packet.pts.get() >= end);
        if self.is_bare_mp3() || is_beyond {
            packet.trim_end = Default::default();
        }
        packet
    }

    /// The frames that were lost ahead of this packet. They become silence, so that the rest keeps its time.
    fn hole_before(&mut self, packet: &Packet) -> Result<u64, Error> {
        let start = packet.pts.get().saturating_add(packet.trim_start.get() as i64);
        let frame = start.saturating_add(*self.offset.get_or_insert((self.position as i64).saturating_sub(start)));
        let hole = if self.counts_frames() { frame.saturating_sub(self.position as i64).max(0) as u64 } else { 0 };
        if hole > LONGEST_HOLE_S * u64::from(self.sample_rate) {
            return Err(self.damaged(&"its timestamps jump"));
        } else if hole > 0 && self.track.num_frames != Some(self.position) {
            self.warn("it is damaged, and has a hole of silence");
        }
        Ok(hole)
    }

    fn warn(&mut self, what: &str) {
        self.warning.get_or_insert(format!("{what} at {:.2} s", self.position as f64 / f64::from(self.sample_rate)));
    }

    fn damaged(&self, fault: &dyn std::fmt::Display) -> Error {
        Error::file(self.path(), format!("it is damaged after frame {} ({fault})", self.position))
    }
}
