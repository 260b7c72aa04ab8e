//! Channel masks, as WAV and most other formats name their speakers.

use crate::Layout;

const MASKS: [(Layout, u64); 8] = [
    (Layout::Mono, 0x4),
    (Layout::Stereo, 0x3),
    (Layout::Surround30, 0x7),
    (Layout::Quad, 0x33),
    (Layout::Surround50, 0x607),
    (Layout::Surround51, 0x60f),
    (Layout::Surround61, 0x70f),
    (Layout::Surround71, 0x63f),
];
const BACK_PAIR: u64 = 0x30;
const SIDE_PAIR: u64 = 0x600;

pub(super) fn mask_of(layout: Layout) -> u64 {
    MASKS.iter().find(|(known, _)| *known == layout).map_or(0, |&(_, mask)| mask)
}

/// Where a file's channels go, if they aren't the usual ones for their number: the channels of the smallest layout
/// that has them all, and each one's place in it.
pub(super) fn placement(mask: u64) -> Option<(usize, Vec<usize>)> {
    let channels = mask.count_ones() as usize;
    // A file without a mask is given the first speakers of the list.
    if channels <= 2 || (mask + 1).is_power_of_two() {
        return None;
    }
    // A single surround pair is the same pair, whichever it is called.
    let rename = |speaker: u64, layout: u64| match (mask & (BACK_PAIR | SIDE_PAIR), layout & (BACK_PAIR | SIDE_PAIR)) {
        (BACK_PAIR, SIDE_PAIR) if speaker & BACK_PAIR != 0 => speaker << 5,
        (SIDE_PAIR, BACK_PAIR) if speaker & SIDE_PAIR != 0 => speaker >> 5,
        _ => speaker,
    };
    MASKS.iter().find_map(|&(_, layout)| {
        let speakers =
            (0..64).map(|bit| 1 << bit).filter(|speaker| mask & speaker != 0).map(|speaker| rename(speaker, layout));
        let places =
            speakers.map(|speaker| (layout & speaker != 0).then(|| (layout & (speaker - 1)).count_ones() as usize));
        Some((layout.count_ones() as usize, places.collect::<Option<_>>()?))
    })
}
