//! Shows symphonia a WAV file's samples behind a regular header, since it refuses many that other programs write.

use std::io::{Read, Result, Seek, SeekFrom};
use std::ops::Range;

use symphonia::core::codecs::audio::AudioCodecId;
use symphonia::core::codecs::audio::well_known::*;
use symphonia::core::io::MediaSource;

use super::wav_chunks::{EXTENSIBLE, WavChunks};
use crate::assets::{Window, sought};

const PCM: u64 = 1;
const FLOAT: u64 = 3;
const A_LAW: u64 = 6;
const MU_LAW: u64 = 7;

/// What follows the format's tag in the GUID of an extensible header.
const GUID_TAIL: [u8; 12] = [0, 0, 0x10, 0, 0x80, 0, 0, 0xaa, 0, 0x38, 0x9b, 0x71];

pub(super) struct MendedWav {
    header: Vec<u8>,
    file: Window,
    data: Range<u64>,
    position: u64,
}

/// The header is little-endian whatever the samples are, so those need another codec.
pub(super) fn big_endian(codec: AudioCodecId) -> AudioCodecId {
    match codec {
        CODEC_ID_PCM_S16LE => CODEC_ID_PCM_S16BE,
        CODEC_ID_PCM_S24LE => CODEC_ID_PCM_S24BE,
        CODEC_ID_PCM_S32LE => CODEC_ID_PCM_S32BE,
        CODEC_ID_PCM_F32LE => CODEC_ID_PCM_F32BE,
        CODEC_ID_PCM_F64LE => CODEC_ID_PCM_F64BE,
        other => other,
    }
}

fn regular_format(chunks: &WavChunks) -> Option<Vec<u8>> {
    let own = chunks.format.as_deref()?;
    let field = |place| chunks.number(own, place);
    let mut tag = field(0..2)?;
    let channels = field(2..4)?;
    let rate = field(4..8)?;
    let frame_bytes = field(12..14)?;
    let bits = field(14..16)?;
    let mask = chunks.mask();
    if tag == EXTENSIBLE {
        // Big-endian writers disagree on whether the tag is a field of 16 bits or of 32.
        tag = field(24..26)? | field(26..28)?;
    }
    if !(1..=64).contains(&channels) || rate == 0 {
        return None;
    } else if ![PCM, FLOAT, A_LAW, MU_LAW].contains(&tag) {
        return Some(own.into());
    }
    // Samples of 12 or 20 bits are aligned to the top of whole bytes, so they read as those.
    let least = bits.div_ceil(8).max(1);
    let width = Some(frame_bytes / channels).filter(|width| (least..=4).contains(width)).unwrap_or(least);
    let frame_bytes = Some(width * channels).filter(|_| width <= 8)?;
    let bits = 8 * width;
    let mut fields =
        vec![(tag, 2), (channels, 2), (rate, 4), (rate * frame_bytes, 4), (frame_bytes, 2), (bits, 2), (0, 2)];
    if let Some(mask) = mask {
        fields[0].0 = EXTENSIBLE;
        fields[6].0 = 22;
        fields.extend([(bits, 2), (mask, 4), (tag, 4)]);
    }
    let fields = fields.into_iter().flat_map(|(value, bytes)| value.to_le_bytes().into_iter().take(bytes));
    Some(fields.chain(GUID_TAIL.into_iter().filter(|_| mask.is_some())).collect())
}

impl MendedWav {
    pub fn new(file: Window, chunks: &WavChunks) -> std::result::Result<Self, &'static str> {
        let mut format = regular_format(chunks).ok_or("its WAV header is cut short or damaged")?;
        let data = chunks.data.clone().ok_or("it is a WAV file with no `data` chunk")?;
        let size = |bytes: u64| u32::try_from(bytes).unwrap_or(u32::MAX).to_le_bytes();
        let format_size = size(format.len() as u64);
        format.resize(format.len().next_multiple_of(2), 0);
        let header =
            [&b"RIFF\xff\xff\xff\xffWAVEfmt "[..], &format_size, &format, b"data", &size(data.end - data.start)];
        Ok(Self { header: header.concat(), file, data, position: 0 })
    }

    fn length(&self) -> u64 {
        self.header.len() as u64 + self.data.end - self.data.start
    }
}

impl Read for MendedWav {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize> {
        let left = self.length().saturating_sub(self.position);
        let count = match self.position.checked_sub(self.header.len() as u64) {
            None => (&self.header[self.position as usize..]).read(buffer)?,
            Some(_) if left == 0 => 0,
            Some(offset) => {
                self.file.seek(SeekFrom::Start(self.data.start + offset))?;
                (&mut self.file).take(left).read(buffer)?
            }
        };
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for MendedWav {
    fn seek(&mut self, to: SeekFrom) -> Result<u64> {
        self.position = sought(to, self.position, self.length())?;
        Ok(self.position)
    }
}

impl MediaSource for MendedWav {
    fn is_seekable(&self) -> bool {
        true
    }

    fn byte_len(&self) -> Option<u64> {
        Some(self.length())
    }
}
