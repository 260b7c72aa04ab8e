//! The chunks of AIFF and CAF files that symphonia leaves out: the sustain loop, and most channel layouts.

use std::ops::Range;

use super::audio_file::big_endian_at;
use super::speakers::Speaker;
use crate::assets::Window;

const MOST_CHUNKS: usize = 4096;
/// It holds some thousands of markers.
const LONGEST_READ: u64 = 1 << 16;

#[derive(Default)]
pub(super) struct AppleChunks {
    markers: Vec<u8>,
    instrument: Vec<u8>,
    layout: Vec<u8>,
    /// Where an AIFF file that was joined to this one starts.
    pub next_file: Option<u64>,
}

impl AppleChunks {
    /// Gives `None` for another kind of file.
    pub fn read(file: &mut Window) -> Option<Self> {
        let is_aiff = match file.read_at(0, 4).as_slice() {
            b"FORM" => true,
            b"caff" => false,
            _ => return None,
        };
        let header_bytes = if is_aiff { 8 } else { 12 };
        let mut position = if is_aiff { 12 } else { 8 };
        let mut chunks = Self::default();
        for _ in 0..MOST_CHUNKS {
            let header = file.read_at(position, header_bytes);
            let Some(size) = big_endian_at(&header, 4..header_bytes as usize) else { break };
            let start = position + header_bytes;
            let mut body = || file.read_at(start, size.min(LONGEST_READ));
            match &header[..4] {
                b"MARK" => chunks.markers = body(),
                b"INST" => chunks.instrument = body(),
                b"CHAN" | b"chan" => chunks.layout = body(),
                b"FORM" if body().starts_with(b"AIF") => {
                    chunks.next_file = Some(position);
                    break;
                }
                _ => {}
            }
            position = start.saturating_add(size).saturating_add(if is_aiff { size % 2 } else { 0 });
        }
        Some(chunks)
    }

    /// The instrument's sustain loop, which lies between two markers.
    pub fn loop_points(&self) -> Option<Range<usize>> {
        let field = |at: usize| big_endian_at(&self.instrument, at..at + 2);
        let is_looping = field(8)? != 0;
        is_looping.then_some(self.marker(field(10)?)?..self.marker(field(12)?)?)
    }

    fn marker(&self, id: u64) -> Option<usize> {
        let mut rest = self.markers.get(2..)?;
        while big_endian_at(rest, 0..2)? != id {
            // An id, a position, and a name that follows its length and is padded to an even size.
            let name_bytes = usize::from(*rest.get(6)?) + 1;
            rest = rest.get(6 + name_bytes.next_multiple_of(2)..)?;
        }
        Some(big_endian_at(rest, 2..6)? as usize)
    }

    /// Each channel's speaker, from Core Audio's `AudioChannelLayout`.
    pub fn speakers(&self) -> Option<Vec<Speaker>> {
        const BY_DESCRIPTIONS: u64 = 0;
        const BY_MASK: u64 = 1;
        const DESCRIPTION_BYTES: usize = 20;
        match big_endian_at(&self.layout, 0..2)? {
            BY_DESCRIPTIONS => {
                let descriptions = self.layout.get(12..)?.chunks_exact(DESCRIPTION_BYTES);
                let labels: Vec<u64> =
                    descriptions.filter_map(|description| big_endian_at(description, 0..4)).collect();
                labels.iter().map(|&label| labelled(label, &labels)).collect()
            }
            BY_MASK => Speaker::of_mask(big_endian_at(&self.layout, 4..8)?),
            tag => tagged(tag).map(<[Speaker]>::to_vec),
        }
    }
}

fn labelled(label: u64, all: &[u64]) -> Option<Speaker> {
    const LEFT_REAR_SURROUND: u64 = 33;
    const RIGHT_REAR_SURROUND: u64 = 34;
    let has_rear_pair = all.contains(&LEFT_REAR_SURROUND);
    match label {
        LEFT_REAR_SURROUND => Some(Speaker::BackLeft),
        RIGHT_REAR_SURROUND => Some(Speaker::BackRight),
        5 if has_rear_pair => Some(Speaker::SideLeft),
        6 if has_rear_pair => Some(Speaker::SideRight),
        // These count through the bits of a channel mask.
        1..=18 => Speaker::of_mask(1 << (label - 1))?.pop(),
        _ => None,
    }
}

/// The layouts that are not in the usual order for their number of channels.
///
/// `MPEG_7_1_C` (128) is left out: FFmpeg writes it on files in WAV's order, which differs only in its surround pairs.
fn tagged(tag: u64) -> Option<&'static [Speaker]> {
    use Speaker::{
        BackCentre as Cs, BackLeft as Rls, BackRight as Rrs, Centre as C, Left as L, LeftOfCentre as Lc, Lfe,
        Right as R, RightOfCentre as Rc, SideLeft as Ls, SideRight as Rs,
    };
    Some(match tag {
        109 | 118 => &[L, R, Ls, Rs, C],
        110 | 139 => &[L, R, Ls, Rs, C, Cs],
        114 => &[C, L, R],
        115 => &[L, R, C, Cs],
        116 => &[C, L, R, Cs],
        119 => &[L, C, R, Ls, Rs],
        120 => &[C, L, R, Ls, Rs],
        122 => &[L, R, Ls, Rs, C, Lfe],
        123 => &[L, C, R, Ls, Rs, Lfe],
        124 => &[C, L, R, Ls, Rs, Lfe],
        125 => &[L, R, C, Lfe, Ls, Rs, Cs],
        127 => &[C, Lc, Rc, L, R, Ls, Rs, Lfe],
        129 => &[L, R, Ls, Rs, C, Lfe, Lc, Rc],
        131 => &[L, R, Cs],
        133 => &[L, R, Lfe],
        134 => &[L, R, Lfe, Cs],
        135 => &[L, R, Lfe, Ls, Rs],
        136 => &[L, R, C, Lfe],
        137 => &[L, R, C, Lfe, Cs],
        138 => &[L, R, Ls, Rs, Lfe],
        140 => &[L, R, Ls, Rs, C, Rls, Rrs],
        141 => &[C, L, R, Ls, Rs, Cs],
        142 => &[C, L, R, Ls, Rs, Cs, Lfe],
        143 => &[C, L, R, Ls, Rs, Rls, Rrs],
        144 => &[C, L, R, Ls, Rs, Rls, Rrs, Cs],
        _ => return None,
    })
}
