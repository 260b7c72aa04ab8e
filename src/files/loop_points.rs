//! Loop points in a file's tags.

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
