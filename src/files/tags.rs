//! What a file's tags say about its frames and its channels.

use std::ops::Range;

use symphonia::core::formats::FormatReader;
use symphonia::core::io::MediaSourceStream;
use symphonia::core::meta::{MetadataReader, MetadataRevision};
use symphonia::default::meta::Id3v2Reader;

use crate::assets::Window;

/// A longer value is a picture or lyrics.
const LONGEST_VALUE: usize = 256;

/// Keys and values. A key is kept in upper case and without its separators, so `Loop_Start` is `LOOPSTART`.
#[derive(Default)]
pub(super) struct Tags(Vec<(String, String)>);

impl Tags {
    /// Adds all that a reader has found. Each kind of tag in a file makes a revision of its own.
    pub fn add_from(&mut self, format: &mut dyn FormatReader) {
        let mut metadata = format.metadata();
        while let Some(older) = metadata.pop() {
            self.add(&older);
        }
        if let Some(latest) = metadata.current() {
            self.add(latest);
        }
    }

    /// Adds an ID3v2 tag, unless it is damaged.
    pub fn add_id3v2(&mut self, tag: Window) {
        let stream = MediaSourceStream::new(Box::new(tag), Default::default());
        if let Ok(read) = Id3v2Reader::try_new(stream, Default::default()).and_then(|mut reader| reader.read_all()) {
            self.add(&read.revision);
        }
    }

    fn add(&mut self, revision: &MetadataRevision) {
        let of_tracks = revision.per_track.iter().flat_map(|track| &track.metadata.tags);
        for tag in revision.media.tags.iter().chain(of_tracks) {
            // ID3's own-text frames keep their name in a sub-field, and MP4 puts an owner and a colon ahead of a key.
            let key = match (&*tag.raw.key, tag.raw.sub_fields.as_deref()) {
                ("TXXX" | "TXX", Some([description, ..])) => description.value.to_string(),
                (key, _) => key.rsplit([':', '@']).next().unwrap_or(key).into(),
            };
            let value = tag.raw.value.to_string();
            if value.len() <= LONGEST_VALUE {
                self.0.push((key.replace(['_', '-', ' '], "").to_uppercase(), value));
            }
        }
    }

    fn find(&self, key: &str) -> Option<&str> {
        let (_, value) = self.0.iter().find(|(own, _)| own == key)?;
        Some(value.trim_matches(|letter: char| letter.is_whitespace() || letter == '\0'))
    }

    /// From `LOOPSTART`, and `LOOPLENGTH` or `LOOPEND`. One that can't be read gives an empty range.
    pub fn loop_points(&self, sample_rate: u32) -> Option<Range<usize>> {
        let [start, length, end] = ["LOOPSTART", "LOOPLENGTH", "LOOPEND"].map(|key| self.find(key));
        start.or(length).or(end)?;
        let read = || {
            let start = start.map_or(Some(0), |text| frames(text, sample_rate))?;
            let end = match (length, end) {
                (Some(length), _) => start.saturating_add(frames(length, sample_rate)?),
                (None, Some(end)) => frames(end, sample_rate)?,
                (None, None) => usize::MAX,
            };
            Some(start..end)
        };
        Some(read().unwrap_or_default())
    }

    /// The frames of the sound itself, from Apple's `iTunSMPB`: a zero, the priming, the padding and the length, in hexadecimal.
    pub fn unpadded(&self) -> Option<Range<u64>> {
        let text = self.find("ITUNSMPB")?;
        let field = |index: usize| u64::from_str_radix(text.split_whitespace().nth(index)?, 16).ok();
        let start = field(1)?;
        let length = field(3).filter(|&length| length > 0)?;
        Some(start..start.saturating_add(length))
    }

    /// The mask of a FLAC file whose speakers are not the usual ones.
    pub fn channel_mask(&self) -> Option<u64> {
        let text = self.find("WAVEFORMATEXTENSIBLECHANNELMASK")?.to_lowercase();
        u64::from_str_radix(text.strip_prefix("0x")?, 16).ok()
    }
}

/// A whole number is frames. With a colon or a point it is a time, as `[[HOURS:]MINUTES:]SECONDS`.
fn frames(text: &str, sample_rate: u32) -> Option<usize> {
    if !text.contains([':', '.']) {
        return text.parse().ok();
    }
    let mut seconds = 0.0;
    for field in text.split(':') {
        seconds = 60.0 * seconds + field.parse().ok().filter(|number: &f64| *number >= 0.0)?;
    }
    Some((seconds * f64::from(sample_rate)).round() as usize)
}

#[cfg(test)]
mod tests {
    use super::frames;

    #[test]
    fn a_loop_point_is_frames_or_a_time() {
        let spellings =
            [("1500", 1500), ("1.5", 1500), ("0:01.5", 1500), ("00:00:01.500", 1500), ("1:01:01", 3_661_000)];
        for (text, expected) in spellings {
            assert_eq!(frames(text, 1000), Some(expected), "{text}");
        }
    }

    #[test]
    fn anything_else_is_no_loop_point() {
        for text in ["", "-1", "-1.5", "1,5", "soon", "1:", "nan.0"] {
            assert_eq!(frames(text, 1000), None, "{text}");
        }
    }
}
