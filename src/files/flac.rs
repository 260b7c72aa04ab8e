//! Finds the sound in a FLAC file that symphonia passes over without a word: a joined file, or frames of another format.

use symphonia::core::checksum::Crc8Ccitt;
use symphonia::core::checksum::Crc16Ansi;
use symphonia::core::io::Monitor;

use super::audio_file::big_endian_at;
use crate::assets::Window;

const MARKER: &[u8; 4] = b"fLaC";
/// The marker and the header of the first block, which is 34 bytes long and may be the last.
const FILE_STARTS: [&[u8; 8]; 2] = [b"fLaC\0\0\0\x22", b"fLaC\x80\0\0\x22"];
const MOST_BLOCKS: usize = 4096;
const SEARCH_BYTES: u64 = 1 << 20;
const LONGEST_FRAME_HEADER: u64 = 16;

/// Where the metadata ends, if it is a FLAC file.
pub(super) fn frames_start(file: &mut Window) -> Option<u64> {
    if file.read_at(0, 4) != MARKER {
        return None;
    }
    let mut position = 4;
    for _ in 0..MOST_BLOCKS {
        let header = file.read_at(position, 4);
        position += 4 + big_endian_at(&header, 1..4)?;
        let is_last = header[0] & 0x80 != 0;
        if is_last {
            return Some(position);
        }
    }
    None
}

/// Where another FLAC file starts, from `position` on.
pub(super) fn next_file(file: &mut Window, position: u64) -> Option<u64> {
    (position..file.length()).step_by(SEARCH_BYTES as usize).find_map(|start| {
        let bytes = file.read_at(start, SEARCH_BYTES + 8);
        let is_file = |&at: &usize| FILE_STARTS.iter().any(|start| bytes[at..].starts_with(*start));
        memchr::memmem::find_iter(&bytes, MARKER).find(is_file).map(|at| start + at as u64)
    })
}

/// Whether a frame in or soon after the packet at `position` differs in format from the one at `frames_start`.
///
/// symphonia can take such frames for part of that packet. Samples look like a header by chance once in a few megabytes, so
/// one counts only if a whole frame leads up to it, or if the next is like it.
pub(super) fn changes_format(file: &mut Window, frames_start: u64, position: u64) -> bool {
    let Some(first) = FrameFormat::of(&file.read_at(frames_start, LONGEST_FRAME_HEADER)) else { return false };
    let bytes = file.read_at(position, SEARCH_BYTES);
    let headers = memchr::memchr_iter(0xff, &bytes).filter_map(|at| Some((at, FrameFormat::of(&bytes[at..])?)));
    let others: Vec<_> = headers.filter(|(_, format)| *format != first).collect();
    let follows_a_frame = |&(at, _): &(usize, FrameFormat)| {
        let mut checksum = Crc16Ansi::new(0);
        checksum.process_buf_bytes(&bytes[..at]);
        checksum.crc() == 0
    };
    others.first().is_some_and(follows_a_frame) || others.windows(2).any(|pair| pair[0].1 == pair[1].1)
}

/// What a frame's header says about its samples, in the header's own codes.
#[derive(PartialEq)]
struct FrameFormat {
    rate_code: u8,
    /// A rate that has no code of its own.
    rate: Option<u64>,
    channels: u8,
    bits_code: u8,
}

impl FrameFormat {
    /// Gives `None` unless `bytes` start with a whole header that passes its checksum (RFC 9639, section 9.1).
    fn of(bytes: &[u8]) -> Option<Self> {
        let &[0xff, 0xf8 | 0xf9, sizes, samples, number, ..] = bytes else { return None };
        let rate_code = sizes & 0xf;
        let number_bytes = number.leading_ones().max(1) as usize;
        let block_size_bytes = match sizes >> 4 {
            6 => 1,
            7 => 2,
            _ => 0,
        };
        let rate_bytes = match rate_code {
            12 => 1,
            13 | 14 => 2,
            _ => 0,
        };
        let rate_start = 4 + number_bytes + block_size_bytes;
        let end = rate_start + rate_bytes;

        let mut checksum = Crc8Ccitt::new(0);
        checksum.process_buf_bytes(bytes.get(..end)?);
        // Codes from 8 on are ways of coding a stereo pair, among which an encoder picks for each frame.
        let channels = if samples >> 4 < 8 { (samples >> 4) + 1 } else { 2 };
        let format =
            Self { rate_code, rate: big_endian_at(bytes, rate_start..end), channels, bits_code: samples & 0xf };
        (checksum.crc() == *bytes.get(end)?).then_some(format)
    }
}
