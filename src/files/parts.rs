//! Splits a file into the files that were joined to make it, and takes off the tags that programs wrap round those.
//!
//! Joined Ogg, MP3 and ADTS files stay one part, since their readers go on from one to the next by themselves.

use std::ops::Range;

use super::apple_chunks::AppleChunks;
use super::audio_file::{AudioFile, big_endian_at, little_endian_at};
use super::flac;
use super::wav_chunks::WavChunks;
use crate::Error;
use crate::assets::Window;

const ID3V1_BYTES: u64 = 128;
const ID3V1_EXTENSION_BYTES: u64 = 227;
const ID3V2_HEADER_BYTES: u64 = 10;
const APE_FOOTER_BYTES: u64 = 32;
/// Six digits, which give the size of the rest, and `LYRICS200`.
const LYRICS3_FOOTER_BYTES: u64 = 15;
/// No real file has more tags in a row.
const MOST_TAGS: usize = 16;

/// Where one whole audio file lies within a file.
#[derive(Clone, Debug)]
pub(crate) struct Part {
    /// The ID3v2 tags ahead of it.
    pub leading_tags: Vec<Range<u64>>,
    pub bytes: Range<u64>,
}

impl Part {
    /// All from `start` on, behind any leading tags.
    pub fn rest_of(file: &AudioFile, mut start: u64) -> Result<Self, Error> {
        let mut window = file.open()?;
        let mut leading_tags = Vec::new();
        while let Some(length) = id3v2_length(&window.read_at(start, ID3V2_HEADER_BYTES), b"ID3")
            && leading_tags.len() < MOST_TAGS
        {
            leading_tags.push(start..start + length);
            start += length;
        }
        Ok(Self { leading_tags, bytes: start..window.length().max(start) })
    }

    /// The part at `start`, and where the next one starts if there is one.
    pub fn find(file: &AudioFile, start: u64) -> Result<(Self, Option<u64>), Error> {
        let mut part = Self::rest_of(file, start)?;
        let mut window = part.open(file)?;
        let frames_start = flac::frames_start(&mut window);
        let next = match frames_start {
            Some(frames_start) => flac::next_file(&mut window, frames_start),
            None => match WavChunks::read(&mut window) {
                Some(wav) => wav.next_file,
                None => AppleChunks::read(&mut window).and_then(|chunks| chunks.next_file),
            },
        };
        let mut length = next.unwrap_or(window.length());
        // Only its end tells where a FLAC file's last frame ends.
        if frames_start.is_some() {
            length = without_trailing_tags(&mut window, length);
        }
        part.bytes.end = part.bytes.start + length;
        let next = next.map(|next| part.bytes.start + next);
        Ok((part, next))
    }

    pub fn open(&self, file: &AudioFile) -> Result<Window, Error> {
        Ok(file.open()?.narrowed(self.bytes.clone()))
    }
}

/// The whole length of an ID3v2 tag, from its header (`ID3`) or its footer (`3DI`).
fn id3v2_length(header: &[u8], marker: &[u8; 3]) -> Option<u64> {
    const HAS_FOOTER: u8 = 0x10;
    let &[_, _, flags, ref size @ ..] = header.strip_prefix(marker)? else { return None };
    if size.len() != 4 || size.iter().any(|&byte| byte > 0x7f) {
        return None;
    }
    let size = size.iter().fold(0, |sum, &byte| sum << 7 | u64::from(byte));
    Some(size + ID3V2_HEADER_BYTES * if flags & HAS_FOOTER == 0 { 1 } else { 2 })
}

fn without_trailing_tags(file: &mut Window, mut end: u64) -> u64 {
    for _ in 0..MOST_TAGS {
        match trailing_tag_length(file, end).and_then(|length| end.checked_sub(length)) {
            Some(start) => end = start,
            None => break,
        }
    }
    end
}

fn trailing_tag_length(file: &mut Window, end: u64) -> Option<u64> {
    let mut last = |length: u64| end.checked_sub(length).map_or(Vec::new(), |start| file.read_at(start, length));

    let ape = last(APE_FOOTER_BYTES);
    if ape.starts_with(b"APETAGEX") {
        let has_header = big_endian_at(&ape, 23..24)? & 0x80 != 0;
        return Some(little_endian_at(&ape, 12..16)? + if has_header { APE_FOOTER_BYTES } else { 0 });
    }
    if let Some(digits) = last(LYRICS3_FOOTER_BYTES).strip_suffix(b"LYRICS200") {
        return Some(str::from_utf8(digits).ok()?.parse::<u64>().ok()? + LYRICS3_FOOTER_BYTES);
    }
    if last(ID3V1_BYTES).starts_with(b"TAG") {
        let extended = ID3V1_BYTES + ID3V1_EXTENSION_BYTES;
        return Some(if last(extended).starts_with(b"TAG+") { extended } else { ID3V1_BYTES });
    }
    id3v2_length(&last(ID3V2_HEADER_BYTES), b"3DI")
}
