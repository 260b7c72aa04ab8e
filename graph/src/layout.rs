//! Channel layouts, and how each folds into another.

use std::f32::consts::FRAC_1_SQRT_2;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::suggest::hint;

/// The most channels that a port or clip can have.
pub const MAX_CHANNELS: usize = 64;

/// What an audio signal's channels mean. Speakers are in WAV order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
#[non_exhaustive]
pub enum Layout {
    /// One channel.
    #[default]
    Mono,
    /// Left, right.
    Stereo,
    /// Left, right, centre.
    Surround30,
    /// Left, right, back left, back right.
    Quad,
    /// Left, right, centre, side left, side right.
    Surround50,
    /// Left, right, centre, LFE, side left, side right.
    Surround51,
    /// Left, right, centre, LFE, back centre, side left, side right.
    Surround61,
    /// Left, right, centre, LFE, back left, back right, side left, side right.
    Surround71,
    /// Channels with no position. They connect by number, and extra ones are dropped.
    Discrete(u8),
}

/// The half of the room that a channel belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// The listener's left.
    Left,
    /// Neither.
    Middle,
    /// The listener's right.
    Right,
}

/// Where one channel goes in another layout: two channels with a gain each. An unused one has a gain of 0.
pub type Route = [(usize, f32); 2];

#[derive(Clone, Copy, PartialEq)]
enum Speaker {
    Left,
    Right,
    Centre,
    Lfe,
    BackLeft,
    BackRight,
    BackCentre,
    SideLeft,
    SideRight,
}

const NAMED: [(&str, Layout); 8] = [
    ("mono", Layout::Mono),
    ("stereo", Layout::Stereo),
    ("3.0", Layout::Surround30),
    ("quad", Layout::Quad),
    ("5.0", Layout::Surround50),
    ("5.1", Layout::Surround51),
    ("6.1", Layout::Surround61),
    ("7.1", Layout::Surround71),
];

impl Layout {
    /// The usual layout for a channel count, or `None` outside 1 to [`MAX_CHANNELS`].
    pub fn with_channels(channels: usize) -> Option<Self> {
        match channels {
            1..=8 => Some(NAMED[channels - 1].1),
            9..=MAX_CHANNELS => Some(Self::Discrete(channels as u8)),
            _ => None,
        }
    }

    /// The number of channels.
    #[inline]
    pub fn channels(self) -> usize {
        match self {
            Self::Discrete(channels) => usize::from(channels).clamp(1, MAX_CHANNELS),
            _ => self.speakers().len(),
        }
    }

    /// Whichever has more channels.
    #[doc(hidden)]
    pub fn widest(self, other: Self) -> Self {
        std::cmp::max_by_key(self, other, |layout| (layout.channels(), *layout))
    }

    /// The channel for low-frequency effects, if it has one.
    pub fn lfe(self) -> Option<usize> {
        self.speakers().iter().position(|&speaker| speaker == Speaker::Lfe)
    }

    /// The side that a channel is on.
    #[doc(hidden)]
    #[inline]
    pub fn side(self, channel: usize) -> Side {
        match self.speakers().get(channel) {
            Some(Speaker::Left | Speaker::BackLeft | Speaker::SideLeft) => Side::Left,
            Some(Speaker::Right | Speaker::BackRight | Speaker::SideRight) => Side::Right,
            _ => Side::Middle,
        }
    }

    /// Where `channel` goes in `target`.
    ///
    /// Mono feeds left and right at −3 dB. Folding down follows ITU-R BS.775: a missing centre splits at −3 dB, missing
    /// surrounds join the front at −3 dB, and the LFE is dropped. Nothing is invented for speakers that the source lacks.
    #[doc(hidden)]
    pub fn route(self, channel: usize, target: Self) -> Route {
        use Speaker::*;
        let one = |index: usize, gain: f32| [(index, gain), (index, 0.0)];
        if self == target || matches!(self, Self::Discrete(_)) || matches!(target, Self::Discrete(_)) {
            return if channel < target.channels() { one(channel, 1.0) } else { one(0, 0.0) };
        }
        let Some(&speaker) = self.speakers().get(channel) else { return one(0, 0.0) };
        let find = |wanted: Speaker| target.speakers().iter().position(|&speaker| speaker == wanted);
        let pair = |left: Speaker, right: Speaker| Some([(find(left)?, FRAC_1_SQRT_2), (find(right)?, FRAC_1_SQRT_2)]);
        let surround = |other: Speaker, front: usize| find(other).map_or(one(front, FRAC_1_SQRT_2), |at| one(at, 1.0));
        match (speaker, find(speaker)) {
            (_, Some(index)) if self != Self::Mono => one(index, 1.0),
            (Lfe, _) => one(0, 0.0),
            (Centre, _) => [(0, FRAC_1_SQRT_2), (1, FRAC_1_SQRT_2)],
            (Left | Right, _) => one(0, FRAC_1_SQRT_2),
            _ if target == Self::Mono => one(0, 0.5),
            (BackLeft, _) => surround(SideLeft, 0),
            (BackRight, _) => surround(SideRight, 1),
            (SideLeft, _) => surround(BackLeft, 0),
            (SideRight, _) => surround(BackRight, 1),
            (BackCentre, _) => pair(BackLeft, BackRight).or(pair(SideLeft, SideRight)).unwrap_or([(0, 0.5), (1, 0.5)]),
        }
    }

    #[inline]
    fn speakers(self) -> &'static [Speaker] {
        use Speaker::*;
        match self {
            Self::Mono => &[Centre],
            Self::Stereo => &[Left, Right],
            Self::Surround30 => &[Left, Right, Centre],
            Self::Quad => &[Left, Right, BackLeft, BackRight],
            Self::Surround50 => &[Left, Right, Centre, SideLeft, SideRight],
            Self::Surround51 => &[Left, Right, Centre, Lfe, SideLeft, SideRight],
            Self::Surround61 => &[Left, Right, Centre, Lfe, BackCentre, SideLeft, SideRight],
            Self::Surround71 => &[Left, Right, Centre, Lfe, BackLeft, BackRight, SideLeft, SideRight],
            Self::Discrete(_) => &[],
        }
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match NAMED.iter().find(|(_, layout)| layout == self) {
            Some((name, _)) => formatter.write_str(name),
            None => write!(formatter, "{}ch", self.channels()),
        }
    }
}

impl FromStr for Layout {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let lower = text.to_lowercase();
        let discrete = lower.strip_suffix("ch").and_then(|count| count.parse::<u8>().ok());
        let discrete = discrete.filter(|&count| (1..=MAX_CHANNELS).contains(&count.into())).map(Self::Discrete);
        let named = NAMED.iter().find(|(name, _)| *name == lower).map(|&(_, layout)| layout);
        named.or(discrete).ok_or_else(|| format!("unknown layout `{text}`{}", hint(text, NAMED.map(|(name, _)| name))))
    }
}

impl TryFrom<String> for Layout {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Layout> for String {
    fn from(layout: Layout) -> Self {
        layout.to_string()
    }
}
