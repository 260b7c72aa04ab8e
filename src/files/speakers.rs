//! The speakers that a file names, and where that puts its channels in one of our layouts.

use std::f32::consts::FRAC_1_SQRT_2;

use crate::Layout;

/// The speakers of a channel mask, in the order of its bits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Speaker {
    Left,
    Right,
    Centre,
    Lfe,
    BackLeft,
    BackRight,
    LeftOfCentre,
    RightOfCentre,
    BackCentre,
    SideLeft,
    SideRight,
}

use Speaker::*;

/// For each bit of a mask. A speaker overhead counts as the one below it.
const BITS: [Speaker; 18] = [
    Left,
    Right,
    Centre,
    Lfe,
    BackLeft,
    BackRight,
    LeftOfCentre,
    RightOfCentre,
    BackCentre,
    SideLeft,
    SideRight,
    Centre,
    Left,
    Centre,
    Right,
    BackLeft,
    BackCentre,
    BackRight,
];

const LAYOUTS: [(Layout, &[Speaker]); 8] = [
    (Layout::Mono, &[Centre]),
    (Layout::Stereo, &[Left, Right]),
    (Layout::Surround30, &[Left, Right, Centre]),
    (Layout::Quad, &[Left, Right, BackLeft, BackRight]),
    (Layout::Surround50, &[Left, Right, Centre, SideLeft, SideRight]),
    (Layout::Surround51, &[Left, Right, Centre, Lfe, SideLeft, SideRight]),
    (Layout::Surround61, &[Left, Right, Centre, Lfe, BackCentre, SideLeft, SideRight]),
    (Layout::Surround71, &[Left, Right, Centre, Lfe, BackLeft, BackRight, SideLeft, SideRight]),
];

impl Speaker {
    /// Those of symphonia's ALAC decoder, where they are not in the order of the mask that it gives.
    pub fn of_decoded_alac(channels: usize) -> Option<Vec<Self>> {
        match channels {
            7 => Some(vec![Left, Right, Centre, Lfe, BackCentre, SideLeft, SideRight]),
            8 => Some(vec![Left, Right, Centre, Lfe, LeftOfCentre, RightOfCentre, SideLeft, SideRight]),
            _ => None,
        }
    }

    /// Gives `None` if a bit stands for no known speaker.
    pub fn of_mask(mask: u64) -> Option<Vec<Self>> {
        (0..64).filter(|bit| mask >> bit & 1 == 1).map(|bit| BITS.get(bit).copied()).collect()
    }

    /// The same for a mask that may be a writer's or a reader's default, which is simply the first bits.
    pub fn of_telling_mask(mask: u64) -> Option<Vec<Self>> {
        Self::of_mask(mask).filter(|_| !mask.wrapping_add(1).is_power_of_two())
    }

    /// The one that stands in for it in a layout that has only the other surround pair.
    fn in_other_pair(self) -> Self {
        match self {
            BackLeft => SideLeft,
            BackRight => SideRight,
            SideLeft => BackLeft,
            SideRight => BackRight,
            other => other,
        }
    }

    fn is_in_a_pair(self) -> bool {
        !matches!(self, Centre | Lfe | BackCentre)
    }
}

pub(super) fn mask_of(layout: Layout) -> u64 {
    let speakers = LAYOUTS.iter().find(|(known, _)| *known == layout).map_or(&[][..], |(_, speakers)| speakers);
    speakers.iter().map(|&speaker| 1 << speaker as u64).sum()
}

/// One of a file's channels, in one of a clip's.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Share {
    from: usize,
    to: usize,
    gain: f32,
}

/// How a file's channels make a clip's.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ChannelMap {
    channels: usize,
    shares: Vec<Share>,
}

impl ChannelMap {
    pub fn unchanged(channels: usize) -> Self {
        Self {
            channels,
            shares: (0..channels).map(|channel| Share { from: channel, to: channel, gain: 1.0 }).collect(),
        }
    }

    /// Into the smallest layout that has all of these speakers.
    pub fn for_speakers(speakers: &[Speaker]) -> Self {
        let count = speakers.len();
        let is_plain_pair = count == 2 && speakers.iter().all(|speaker| speaker.is_in_a_pair());
        // So many channels are a sound field of the second or third order, whatever mask a converter has given them.
        let is_field = count == 9 || count == 16;
        if count == 1 || is_plain_pair || is_field {
            return Self::unchanged(count);
        }

        let has_both_pairs = [[BackLeft, BackRight], [SideLeft, SideRight]]
            .iter()
            .all(|pair| pair.iter().any(|speaker| speakers.contains(speaker)));
        let mut wanted = Vec::new();
        for (from, &speaker) in speakers.iter().enumerate() {
            match speaker {
                LeftOfCentre => wanted.push((from, Left, 1.0)),
                RightOfCentre => wanted.push((from, Right, 1.0)),
                BackCentre if has_both_pairs => {
                    wanted.extend([BackLeft, BackRight].map(|side| (from, side, FRAC_1_SQRT_2)))
                }
                _ => wanted.push((from, speaker, 1.0)),
            }
        }

        let map_into = |(_, layout): &(Layout, &[Speaker])| {
            let find = |speaker: Speaker| layout.iter().position(|&known| known == speaker);
            let share = |&(from, speaker, gain): &(usize, Speaker, f32)| {
                let to = find(speaker).or_else(|| find(speaker.in_other_pair()).filter(|_| !has_both_pairs))?;
                Some(Share { from, to, gain })
            };
            Some(Self { channels: layout.len(), shares: wanted.iter().map(share).collect::<Option<_>>()? })
        };
        LAYOUTS.iter().find_map(map_into).unwrap_or_else(|| Self::unchanged(count))
    }

    /// The clip's.
    pub fn channels(&self) -> usize {
        self.channels
    }

    /// Whether each of the file's channels has a place to itself, so that no sample changes.
    pub fn only_moves(&self) -> bool {
        let is_alone = |share: &Share| {
            self.shares.iter().filter(|other| other.from == share.from || other.to == share.to).count() == 1
        };
        self.shares.iter().all(is_alone)
    }

    /// Where each of the file's channels goes, if any moves and each has a place to itself.
    pub fn places(&self) -> Option<Vec<u8>> {
        let has_places = self.only_moves() && *self != Self::unchanged(self.channels);
        has_places.then(|| self.shares.iter().map(|share| share.to as u8).collect())
    }

    /// Appends a piece of the file to a clip's channels.
    pub fn append(&self, piece: &[Vec<f32>], channels: &mut [Vec<f32>]) {
        let start = channels[0].len();
        for &Share { from, to, gain } in &self.shares {
            let scaled = piece[from].iter().map(|sample| sample * gain);
            if channels[to].len() == start {
                channels[to].extend(scaled);
            } else {
                for (sum, sample) in channels[to][start..].iter_mut().zip(scaled) {
                    *sum += sample;
                }
            }
        }
        for channel in channels {
            channel.resize(start + piece[0].len(), 0.0);
        }
    }
}
