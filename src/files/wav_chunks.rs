//! Finds the chunks of a WAV file, in its RIFF, big-endian RIFX and 64-bit RF64 forms.

use std::collections::HashMap;
use std::ops::Range;

use super::audio_file::{big_endian_at, little_endian_at};
use crate::assets::Window;

/// The tag of the header that has a channel mask.
pub(super) const EXTENSIBLE: u64 = 0xfffe;
const MOST_CHUNKS: usize = 4096;
/// It has room for thousands of cue points, or of their labels.
const LONGEST_CUE_READ: u64 = 1 << 17;
/// No other chunk that is read whole needs more.
const LONGEST_READ: u64 = 4096;
/// A program that writes to a pipe can't go back to fill in a size, and claims about 2 or 4 GB.
const PIPE_CLAIMS: [Range<u64>; 2] = [0x7fff_0000..0x8000_0100, 0xffff_0000..0x1_0000_0000];

#[derive(Default)]
pub(super) struct WavChunks {
    pub is_big_endian: bool,
    pub format: Option<Vec<u8>>,
    /// Where the samples really are, whatever the header claims.
    pub data: Option<Range<u64>>,
    pub warning: Option<&'static str>,
    sampler: Vec<u8>,
    cue_points: Vec<u8>,
    /// By the number of their cue point.
    labels: HashMap<u64, String>,
    /// Where its ID3v2 tag is.
    pub id3: Option<Range<u64>>,
    /// Where a WAV file that was joined to this one starts.
    pub next_file: Option<u64>,
}

fn read_at(file: &mut Window, position: u64, length: u64) -> Vec<u8> {
    file.read_at(position, length.min(LONGEST_READ))
}

fn is_wav(head: &[u8]) -> bool {
    matches!(head.get(..4), Some(b"RIFF" | b"RIFX" | b"RF64" | b"BW64")) && head.get(8..12) == Some(b"WAVE")
}

impl WavChunks {
    /// Gives `None` for another kind of file. The size of the whole is ignored, since it is so often wrong.
    pub fn read(file: &mut Window) -> Option<Self> {
        let end = file.length();
        let head = read_at(file, 0, 12);
        let mut chunks = is_wav(&head).then(|| Self { is_big_endian: head.starts_with(b"RIFX"), ..Self::default() })?;
        let mut position = 12;
        let mut long_size = None;
        for _ in 0..MOST_CHUNKS {
            let head = read_at(file, position, 12);
            if is_wav(&head) && chunks.data.is_some() {
                chunks.next_file = Some(position);
                break;
            }
            let Some(mut size) = chunks.number(&head, 4..8) else { break };
            let start = position + 8;
            match &head[..4] {
                b"ds64" => long_size = chunks.number(&read_at(file, start, size), 8..16),
                b"fmt " if chunks.format.is_none() => chunks.format = Some(read_at(file, start, size)),
                b"smpl" => chunks.sampler = read_at(file, start, size),
                b"cue " => chunks.cue_points = file.read_at(start, size.min(LONGEST_CUE_READ)),
                b"LIST" if head.ends_with(b"adtl") && chunks.labels.len() < MOST_CHUNKS => {
                    chunks.read_labels(&file.read_at(start + 4, size.saturating_sub(4).min(LONGEST_CUE_READ)))
                }
                b"id3 " | b"ID3 " => chunks.id3 = Some(start..start + size),
                b"data" if chunks.data.is_none() => {
                    let claim = long_size.filter(|_| size == u64::from(u32::MAX)).unwrap_or(size);
                    size = chunks.true_size(claim, end.saturating_sub(start), &read_at(file, start, 8));
                    chunks.data = Some(start..start + size);
                }
                _ => {}
            }
            // Some programs leave out the byte that pads an odd size.
            let is_padded = size % 2 == 1 && !read_at(file, start + size, 1).iter().any(u8::is_ascii_alphabetic);
            position = start + size + u64::from(is_padded);
        }
        Some(chunks)
    }

    /// `list` is the chunks within an `adtl` list.
    fn read_labels(&mut self, mut list: &[u8]) {
        while let Some(size) = self.number(list, 4..8) {
            let (body, rest) = list[8..].split_at((list.len() - 8).min(size as usize));
            if let Some(point) = self.number(body, 0..4).filter(|_| list.starts_with(b"labl")) {
                let text = body[4..].split(|&byte| byte == 0).next().unwrap_or_default();
                self.labels.insert(point, String::from_utf8_lossy(text).trim().into());
            }
            list = rest.strip_prefix(&[0]).filter(|_| size % 2 == 1).unwrap_or(rest);
        }
    }

    /// The label and the frame of each cue point that has a label.
    pub fn markers(&self) -> Vec<(String, usize)> {
        let marker = |point: &[u8]| {
            let label = self.labels.get(&self.number(point, 0..4)?).filter(|label| !label.is_empty())?;
            // Some programs write only the place in the order of play.
            let frame = self.number(point, 20..24).filter(|&frame| frame > 0).or(self.number(point, 4..8))?;
            Some((label.clone(), frame as usize))
        };
        self.cue_points.get(4..).unwrap_or_default().chunks_exact(24).filter_map(marker).collect()
    }

    fn true_size(&mut self, claim: u64, left: u64, next: &[u8]) -> u64 {
        let is_chunk_next = self.number(next, 4..8).is_some_and(|size| size + 8 <= left)
            && next[..4].iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b' ');
        if claim == 0 && left > 0 && !is_chunk_next {
            self.warning = Some("its header gives no length, so it was read to its end");
            return left;
        } else if claim == u64::from(u32::MAX) {
            return left;
        } else if claim > left && !PIPE_CLAIMS.iter().any(|claims| claims.contains(&claim)) {
            self.warning = Some("it is cut short");
        }
        claim.min(left)
    }

    /// An unsigned number in the file's byte order.
    pub fn number(&self, bytes: &[u8], place: Range<usize>) -> Option<u64> {
        if self.is_big_endian { big_endian_at(bytes, place) } else { little_endian_at(bytes, place) }
    }

    /// The channel mask that its header states.
    pub fn mask(&self) -> Option<u64> {
        let format = self.format.as_deref()?;
        self.number(format, 20..24).filter(|_| self.number(format, 0..2) == Some(EXTENSIBLE))
    }

    /// The first loop of the `smpl` chunk, whose end is the last frame that is played.
    pub fn loop_points(&self) -> Option<Range<usize>> {
        let word = |at: usize| self.number(&self.sampler, at..at + 4).map(|word| word as usize);
        (word(28)? > 0).then_some(word(44)?..word(48)?.saturating_add(1))
    }
}
