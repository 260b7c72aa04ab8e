//! What a file's tags say about its frames.

use std::ops::Range;

use symphonia::core::formats::FormatReader;

/// An MP4 file puts an owner and a colon ahead of a key.
fn find(format: &mut dyn FormatReader, key: &str) -> Option<String> {
    let metadata = format.metadata();
    let revision = metadata.current()?;
    let mut tags = revision.media.tags.iter().chain(revision.per_track.iter().flat_map(|track| &track.metadata.tags));
    let tag = tags.find(|tag| tag.raw.key.rsplit(':').next().is_some_and(|own| own.eq_ignore_ascii_case(key)))?;
    Some(tag.raw.value.to_string())
}

/// From `LOOPSTART` and `LOOPLENGTH` or `LOOPEND`.
pub(super) fn loop_points(format: &mut dyn FormatReader) -> Option<Range<usize>> {
    let mut number = |key: &str| find(format, key)?.trim().parse::<usize>().ok();
    let start = number("LOOPSTART")?;
    let end = number("LOOPLENGTH").map(|length| start.saturating_add(length)).or_else(|| number("LOOPEND"));
    Some(start..end.unwrap_or(usize::MAX))
}

/// The frames of the sound itself, from Apple's `iTunSMPB`: a zero, the priming, the padding and the length, in hexadecimal.
pub(super) fn unpadded(format: &mut dyn FormatReader) -> Option<Range<u64>> {
    let text = find(format, "iTunSMPB")?;
    let field = |index: usize| u64::from_str_radix(text.split_whitespace().nth(index)?, 16).ok();
    let (start, length) = (field(1)?, field(3).filter(|&length| length > 0)?);
    Some(start..start.saturating_add(length))
}
