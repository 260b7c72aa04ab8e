//! A file's own loop points.

use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;

use symphonia::core::formats::FormatReader;

/// From the tags `LOOPSTART` and `LOOPLENGTH` or `LOOPEND`, which count frames.
pub(super) fn from_tags(format: &mut dyn FormatReader) -> Option<Range<usize>> {
    let metadata = format.metadata();
    let revision = metadata.current()?;
    let tags = || revision.media.tags.iter().chain(revision.per_track.iter().flat_map(|track| &track.metadata.tags));
    let number = |key: &str| {
        tags().find(|tag| tag.raw.key.eq_ignore_ascii_case(key))?.raw.value.to_string().trim().parse::<usize>().ok()
    };
    let start = number("LOOPSTART")?;
    Some(
        start
            ..number("LOOPLENGTH")
                .map(|length| start.saturating_add(length))
                .or(number("LOOPEND"))
                .unwrap_or(usize::MAX),
    )
}

/// From the first loop of a WAV file's `smpl` chunk, which symphonia skips.
pub(super) fn from_sampler_chunk(mut file: impl Read + Seek) -> Option<Range<usize>> {
    const MOST_CHUNKS: usize = 256;
    let word = |bytes: &[u8], at: usize| u32::from_le_bytes(std::array::from_fn(|index| bytes[at + index]));
    let mut header = [0; 12];
    file.read_exact(&mut header).ok().filter(|()| header.starts_with(b"RIFF") && header.ends_with(b"WAVE"))?;
    for _ in 0..MOST_CHUNKS {
        file.read_exact(&mut header[..8]).ok()?;
        if header.starts_with(b"smpl") {
            let mut sampler = [0; 52];
            file.read_exact(&mut sampler).ok().filter(|()| word(&header, 4) >= 52 && word(&sampler, 28) > 0)?;
            // The end is the last frame that is played.
            return Some(word(&sampler, 44) as usize..(word(&sampler, 48) as usize).saturating_add(1));
        }
        file.seek(SeekFrom::Current(u64::from(word(&header, 4)).next_multiple_of(2) as i64)).ok()?;
    }
    None
}
