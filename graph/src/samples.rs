//! How a clip keeps its samples: as 16-bit integers if its source has no more, and otherwise as floats.

use std::sync::OnceLock;

use smallvec::SmallVec;

/// What one step of a 16-bit sample is worth. It is a power of two, so converting is exact.
const STEP: f32 = 1.0 / 32_768.0;

/// One channel, as it is stored.
#[derive(Clone, Copy, Debug)]
pub enum Samples<'a> {
    /// Full scale is 1.
    Float(&'a [f32]),
    /// Full scale is 32,768.
    Int(&'a [i16]),
}

impl Samples<'_> {
    /// A 16-bit sample as a float.
    #[inline(always)]
    pub fn to_float(sample: i16) -> f32 {
        f32::from(sample) * STEP
    }

    /// The way back. What lies between two steps goes to the one nearer 0.
    #[inline(always)]
    pub fn to_int(sample: f32) -> i16 {
        (sample / STEP) as i16
    }

    /// How many there are.
    #[inline]
    pub fn frames(self) -> usize {
        match self {
            Self::Float(samples) => samples.len(),
            Self::Int(samples) => samples.len(),
        }
    }

    /// Each as a float.
    pub fn floats(self) -> impl Iterator<Item = f32> {
        (0..self.frames()).map(move |frame| match self {
            Self::Float(samples) => samples[frame],
            Self::Int(samples) => Self::to_float(samples[frame]),
        })
    }
}

/// Mono and stereo are kept inline, which spares each voice a look-up in every block.
type Channels<T> = SmallVec<[Box<[T]>; 2]>;

/// Every channel of a clip.
#[derive(Debug)]
pub(crate) enum Storage {
    Float(Channels<f32>),
    /// The floats are made when they are first asked for, which playing never does.
    Int(Channels<i16>, OnceLock<Channels<f32>>),
}

impl Storage {
    pub fn of_floats(channels: Vec<Vec<f32>>) -> Self {
        Self::Float(channels.into_iter().map(Vec::into_boxed_slice).collect())
    }

    pub fn of_ints(channels: Vec<Vec<i16>>) -> Self {
        Self::Int(channels.into_iter().map(Vec::into_boxed_slice).collect(), OnceLock::new())
    }

    /// A channel that it lacks has no samples.
    #[inline]
    pub fn samples(&self, channel: usize) -> Samples<'_> {
        match self {
            Self::Float(channels) => Samples::Float(channels.get(channel).map_or(&[], |samples| samples)),
            Self::Int(channels, _) => Samples::Int(channels.get(channel).map_or(&[], |samples| samples)),
        }
    }

    #[inline]
    pub fn floats(&self, channel: usize) -> &[f32] {
        let channels = match self {
            Self::Float(channels) => channels,
            Self::Int(channels, floats) => {
                floats.get_or_init(|| channels.iter().map(|samples| Samples::Int(samples).floats().collect()).collect())
            }
        };
        channels.get(channel).map_or(&[], |samples| samples)
    }
}
