//! One part of a file as packets, with what its headers and tags say about them.

use std::io::{ErrorKind, Seek};
use std::ops::Range;

use symphonia::core::audio::Channels;
use symphonia::core::codecs::audio::well_known::{CODEC_ID_AAC, CODEC_ID_ALAC, CODEC_ID_MP3, CODEC_ID_OPUS};
use symphonia::core::errors::Error as Fault;
use symphonia::core::formats::probe::Hint;
use symphonia::core::formats::{FormatReader, SeekMode, SeekTo, Track, TrackType};
use symphonia::core::io::{MediaSource, MediaSourceStream};
use symphonia::core::packet::Packet;
use symphonia::core::units::Timestamp;

use super::apple_chunks::AppleChunks;
use super::audio_file::AudioFile;
use super::codecs::{Codec, MakeCodec};
use super::mended_wav::{MendedWav, big_endian};
use super::parts::Part;
use super::speakers::Speaker;
use super::tags::Tags;
use super::wav_chunks::WavChunks;
use super::{edit_list, explain};
use crate::Error;

/// The first four bits of a mask. Where a file states it, it is 3.1 and no default.
const MASK_3_1: u64 = 0xf;

/// What comes next in a container.
pub(super) enum Next {
    Packet(Packet),
    /// Another Ogg stream follows, which [`Container::open_link`] opens.
    Link,
    End,
}

/// One stream of packets. Only a chained Ogg file has more than one.
pub(super) struct Link {
    pub codec: Codec,
    pub track: Track,
    /// The timestamps of the sound itself, where the codec does not trim what pads it.
    pub unpadded: Option<Range<u64>>,
    /// It has padding of an unknown length.
    pub is_padded: bool,
}

impl Link {
    /// Whether its timestamps are in frames.
    pub fn counts_frames(&self) -> bool {
        self.track.time_base.is_some_and(|base| (base.numer.get(), base.denom.get()) == (1, self.codec.sample_rate()))
    }

    pub fn is_mp3(&self) -> bool {
        self.codec.params().codec == CODEC_ID_MP3
    }

    /// The length in the header, unless that is a guess. A file that was written to a pipe claims gigabytes.
    pub fn claimed_frames(&self) -> Option<u64> {
        self.track.num_frames.filter(|&frames| frames < 1 << 27 && !self.is_bare_mp3())
    }

    /// The speakers that symphonia gives it, which are the first ones of a mask where it knows none.
    pub fn mask(&self) -> Option<u64> {
        match &self.codec.params().channels {
            Some(Channels::Positioned(mask)) => Some(mask.bits()),
            _ => None,
        }
    }

    fn is_bare_mp3(&self) -> bool {
        self.is_mp3() && self.track.delay.is_none()
    }

    /// symphonia drops whatever an MP3 holds beyond the length that it has read or guessed.
    fn untrim(&self, mut packet: Packet) -> Packet {
        let end = self.track.num_frames.map(|frames| frames as i64 + i64::from(self.track.padding.unwrap_or(0)));
        let is_beyond = self.is_mp3() && end.is_some_and(|end| packet.pts.get() >= end);
        if self.is_bare_mp3() || is_beyond {
            packet.dur = (packet.dur.get() + packet.trim_end.get()).into();
            packet.trim_end = Default::default();
        }
        packet
    }
}

pub(super) struct Container {
    pub file: AudioFile,
    pub part: Part,
    pub make_codec: MakeCodec,
    format: Box<dyn FormatReader>,
    pub wav: Option<WavChunks>,
    apple: AppleChunks,
    tags: Tags,
}

impl Container {
    pub fn open(file: &AudioFile, part: &Part, make_codec: MakeCodec) -> Result<Self, Error> {
        let mut window = part.open(file)?;
        let wav = WavChunks::read(&mut window);
        let apple = AppleChunks::read(&mut window).unwrap_or_default();
        window.rewind().map_err(|error| file.fault(explain(&error)))?;
        let source: Box<dyn MediaSource> = match &wav {
            Some(wav) => Box::new(MendedWav::new(window, wav).map_err(|cause| file.fault(cause))?),
            None => Box::new(window),
        };
        let stream = MediaSourceStream::new(source, Default::default());
        let probed =
            symphonia::default::get_probe().probe(&Hint::new(), stream, Default::default(), Default::default());
        let mut format = probed.map_err(|cause| {
            file.fault(format!("it can't be read as WAV, AIFF, CAF, FLAC, ALAC, AAC, Ogg or MP3 ({cause})"))
        })?;

        let mut tags = Tags::default();
        tags.add_from(&mut *format);
        for tag in &part.leading_tags {
            tags.add_id3v2(file.open()?.narrowed(tag.clone()));
        }
        if let Some(chunk) = wav.as_ref().and_then(|wav| wav.id3.clone()) {
            tags.add_id3v2(part.open(file)?.narrowed(chunk));
        }
        Ok(Self { file: file.clone(), part: part.clone(), make_codec, format, wav, apple, tags })
    }

    /// The stream whose packets come next.
    pub fn open_link(&self) -> Result<Link, Error> {
        let track = self.format.default_track(TrackType::Audio).ok_or_else(|| self.file.fault("it holds no audio"))?;
        let params = track.codec_params.as_ref().and_then(|params| params.audio());
        let mut params = params.ok_or_else(|| self.file.fault("its codec is not supported"))?.clone();
        if self.wav.as_ref().is_some_and(|wav| wav.is_big_endian) {
            params.codec = big_endian(params.codec);
        }
        let codec = (self.make_codec)(params).map_err(|cause| self.file.fault(cause))?;
        let mut link = Link { codec, track: track.clone(), unpadded: None, is_padded: false };
        if self.format.format_info().short_name == "aac" {
            // ADTS has no header with a length, so this one is a guess.
            link.track.num_frames = None;
        }
        self.find_padding(&mut link)?;
        Ok(link)
    }

    fn find_padding(&self, link: &mut Link) -> Result<(), Error> {
        let codec = link.codec.params().codec;
        let container = self.format.format_info().short_name;
        let first = link.track.start_ts.get().max(0) as u64;
        let end = link.track.num_frames.filter(|&end| end > 0).unwrap_or(u64::MAX);
        let unpadded = match (codec, container) {
            (CODEC_ID_OPUS, "ogg") => Some(first + u64::from(link.track.delay.unwrap_or(0))..end),
            (CODEC_ID_OPUS | CODEC_ID_AAC, _) => {
                let number = self.format.tracks().iter().position(|track| track.id == link.track.id).unwrap_or(0);
                let edit = edit_list::start(self.part.open(&self.file)?, number).map(|start| start..end);
                self.tags.unpadded().or(edit)
            }
            _ => None,
        };
        link.unpadded = unpadded.filter(|_| link.counts_frames());
        link.is_padded = link.unpadded.is_none() && [CODEC_ID_OPUS, CODEC_ID_AAC].contains(&codec);
        link.track.num_frames = match (&link.unpadded, codec, container) {
            (Some(Range { start, end }), ..) => (*end < u64::MAX).then(|| end.saturating_sub(*start)),
            // FFmpeg counts the last packet as a full one.
            (_, CODEC_ID_ALAC, "caf") => None,
            // It is where the stream ends, which is no length if that was joined late.
            (.., "ogg") if first > 0 => None,
            _ => link.track.num_frames,
        };
        Ok(())
    }

    /// A file that ends within a packet has simply ended, if `may_be_cut`.
    pub fn next(&mut self, link: &Link, may_be_cut: bool) -> Result<Next, Fault> {
        loop {
            return match self.format.next_packet() {
                Ok(Some(packet)) if packet.track_id == link.track.id => Ok(Next::Packet(link.untrim(packet))),
                Ok(Some(_)) => continue,
                Ok(None) => Ok(Next::End),
                Err(Fault::IoError(error)) if error.kind() == ErrorKind::UnexpectedEof && may_be_cut => Ok(Next::End),
                Err(Fault::ResetRequired) => Ok(Next::Link),
                Err(fault) => Err(fault),
            };
        }
    }

    /// Goes to a packet at or ahead of a timestamp, and returns whether it could.
    pub fn jump(&mut self, link: &Link, timestamp: i64) -> bool {
        let to = SeekTo::Timestamp { ts: Timestamp::new(timestamp), track_id: link.track.id };
        self.format.seek(SeekMode::Accurate, to).is_ok()
    }

    /// Each loop that it names, whether possible or not, in order of preference.
    pub fn loop_points(&self, sample_rate: u32) -> Vec<Range<usize>> {
        let of_sampler = self.wav.as_ref().and_then(WavChunks::loop_points);
        [self.tags.loop_points(sample_rate), of_sampler, self.apple.loop_points()].into_iter().flatten().collect()
    }

    /// Each decoded channel's speaker, if it names them.
    pub fn speakers(&self, link: &Link) -> Option<Vec<Speaker>> {
        let stated_mask = self.wav.as_ref().and_then(WavChunks::mask).or(self.tags.channel_mask());
        let stated = match stated_mask {
            Some(MASK_3_1) => Speaker::of_mask(MASK_3_1),
            Some(mask) => Speaker::of_telling_mask(mask),
            None if link.codec.params().codec == CODEC_ID_ALAC => Speaker::of_decoded_alac(link.codec.channels()),
            None => self.apple.speakers(),
        };
        let is_whole = |speakers: &Vec<Speaker>| speakers.len() == link.codec.channels();
        stated.filter(is_whole).or_else(|| Speaker::of_telling_mask(link.mask()?))
    }
}
