//! Vouches for a clip's file by version 1's hash, which is of the samples that release 0.1.0 decoded.

use std::path::Path;

use crate::assets::Mounts;
use crate::capture::reader::changed;
use crate::files::{Assets, AudioFile, Codec, MAX_DECODED_BYTES, Part, PartDecoder};
use crate::{Clip, Error};

/// The channel masks of the layouts, from mono to 7.1.
const LAYOUT_MASKS: [u64; 8] = [0x4, 0x3, 0x7, 0x33, 0x607, 0x60f, 0x70f, 0x63f];
const BACK_PAIR: u64 = 0x30;
const SIDE_PAIR: u64 = 0x600;

pub(super) struct Versions {
    pub played: Clip,
    /// As release 0.1.0 decoded it.
    pub old: Clip,
}

pub(super) fn load(path: &Path, hash: u64, mounts: &Mounts) -> Result<Versions, Error> {
    let mended = match Assets::new(mounts.clone()).clip(path) {
        Ok(clip) if clip.fingerprint() == hash => return Ok(Versions { played: clip.clone(), old: clip }),
        other => other,
    };
    let Some(old) = decode_as_before(path, mounts).filter(|old| old.fingerprint() == hash) else {
        return Err(mended.err().unwrap_or_else(|| changed(path)));
    };
    // The capture's playheads reach to the old end, and a file that is now refused still has to play.
    let mended = mended.ok().filter(|mended| mended.frames() >= old.frames());
    Ok(Versions { played: mended.unwrap_or_else(|| old.clone()), old })
}

/// It took a file as one part with its trailing tags, and went by symphonia's codecs and channel masks alone.
fn decode_as_before(path: &Path, mounts: &Mounts) -> Option<Clip> {
    let file = AudioFile::find(path, mounts).ok()?;
    let mut decoder = PartDecoder::open(&file, &Part::rest_of(&file, 0).ok()?, Codec::symphonia_alone).ok()?;
    let mask = decoder.mask();
    let mut channels = vec![Vec::new(); decoder.channels];
    let most_frames = MAX_DECODED_BYTES / (size_of::<f32>() * channels.len().max(1)) as u64;
    while decoder.position() <= most_frames && decoder.read(&mut channels).ok()? {}

    if let Some((count, places)) = mask.and_then(placement) {
        let mut placed = vec![vec![0.0; channels[0].len()]; count];
        for (channel, place) in channels.into_iter().zip(places) {
            placed[place] = channel;
        }
        channels = placed;
    }
    Clip::new(decoder.sample_rate, channels).ok()
}

/// The channels of the smallest layout that had all of a mask's speakers, and each one's place in it.
fn placement(mask: u64) -> Option<(usize, Vec<usize>)> {
    if mask.count_ones() <= 2 || mask.wrapping_add(1).is_power_of_two() {
        return None;
    }
    let pairs = |mask: u64| mask & (BACK_PAIR | SIDE_PAIR);
    LAYOUT_MASKS.iter().find_map(|&layout| {
        let place = |speaker: u64| {
            let speaker = match (pairs(mask), pairs(layout)) {
                (BACK_PAIR, SIDE_PAIR) if speaker & BACK_PAIR != 0 => speaker << 5,
                (SIDE_PAIR, BACK_PAIR) if speaker & SIDE_PAIR != 0 => speaker >> 5,
                _ => speaker,
            };
            (layout & speaker != 0).then(|| (layout & (speaker - 1)).count_ones() as usize)
        };
        let speakers = (0..64).map(|bit| 1 << bit).filter(|speaker| mask & speaker != 0);
        Some((layout.count_ones() as usize, speakers.map(place).collect::<Option<_>>()?))
    })
}
