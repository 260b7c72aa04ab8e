//! Decoded audio, shared between everything that plays it.

use std::fmt;
use std::ops::{Range, RangeInclusive};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::samples::{Samples, Storage};
use crate::{Layout, MAX_CHANNELS, NodeError, random};

/// The sample rates that an engine or a clip can have.
pub const SAMPLE_RATES: RangeInclusive<u32> = 1_000..=768_000;

/// A playhead has 31 bits for whole frames, which leaves one for the overshoot at a clip's end.
const MAX_FRAMES: usize = crate::Playhead::MAX_FRAMES;

/// Audio in memory. Cloning it shares the samples.
#[derive(Clone)]
pub struct Clip(Arc<Data>);

#[derive(Clone)]
struct Data {
    channels: Arc<Storage>,
    sample_rate: u32,
    layout: Layout,
    name: Arc<str>,
    origin: Option<Arc<Origin>>,
    loop_points: Option<Range<usize>>,
    /// Each one's name and frame.
    markers: Vec<(Arc<str>, usize)>,
    /// For each of its file's channels, where that has been put, unless all are in their own places.
    places: Option<Arc<[u8]>>,
}

/// The file on a disk that a clip was decoded from.
#[derive(Debug)]
pub struct Origin {
    /// Where it is.
    pub path: PathBuf,
    /// How it was then.
    pub stamp: FileStamp,
}

/// What tells one version of a file from the next, without reading it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FileStamp {
    length: u64,
    modified: Option<SystemTime>,
}

impl FileStamp {
    /// Gives `None` unless there is a regular file.
    pub fn of(path: &Path) -> Option<Self> {
        let file = path.metadata().ok().filter(std::fs::Metadata::is_file)?;
        Some(Self { length: file.len(), modified: file.modified().ok() })
    }
}

/// A clip that doesn't keep its samples alive.
#[derive(Clone, Debug)]
pub struct WeakClip {
    channels: Weak<Storage>,
    rest: Clip,
}

impl WeakClip {
    /// The clip, if anything still holds its samples.
    pub fn upgrade(&self) -> Option<Clip> {
        Some(Clip(Arc::new(Data { channels: self.channels.upgrade()?, ..Data::clone(&self.rest.0) })))
    }

    /// Whether anything still holds its samples.
    pub fn is_alive(&self) -> bool {
        self.channels.strong_count() > 0
    }

    /// See [`Clip::address`]. No other samples get it for as long as this is kept.
    pub fn address(&self) -> usize {
        self.channels.as_ptr().addr()
    }
}

/// Why samples can't be a clip.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum ClipError {
    /// It has no channels, or too many.
    #[error("a clip needs 1 to {MAX_CHANNELS} channels, not {channels}")]
    ChannelCount {
        /// How many there are.
        channels: usize,
    },
    /// Its rate is out of range.
    #[error("a clip's sample rate must be from {} to {} Hz, not {sample_rate}", SAMPLE_RATES.start(), SAMPLE_RATES.end())]
    SampleRate {
        /// The rate that was given.
        sample_rate: u32,
    },
    /// Its channels differ in length.
    #[error("a clip's channels must be of one length")]
    UnevenChannels,
    /// It has too many frames.
    #[error("a clip can have at most {MAX_FRAMES} frames")]
    TooLong,
    /// A sample is NaN or infinite.
    #[error("frame {frame} of channel {channel} is NaN or infinite")]
    NotFinite {
        /// The channel, counted from 0.
        channel: usize,
        /// The frame, counted from 0.
        frame: usize,
    },
}

impl Clip {
    /// A clip with one `Vec` for each channel, in WAV order.
    pub fn new(sample_rate: u32, channels: Vec<Vec<f32>>) -> Result<Self, ClipError> {
        check_shape(sample_rate, &channels)?;
        for (channel, samples) in channels.iter().enumerate() {
            if let Some(frame) = samples.iter().position(|sample| !sample.is_finite()) {
                return Err(ClipError::NotFinite { channel, frame });
            }
        }
        Self::from_finite(sample_rate, channels)
    }

    /// The same for samples that have been checked, in a time that does not grow with their number.
    #[doc(hidden)]
    pub fn from_finite(sample_rate: u32, channels: Vec<Vec<f32>>) -> Result<Self, ClipError> {
        let layout = check_shape(sample_rate, &channels)?;
        Ok(Self::of(sample_rate, layout, Storage::of_floats(channels)))
    }

    /// The same from 16-bit samples, which take half the memory and are resampled faster.
    pub fn from_i16(sample_rate: u32, channels: Vec<Vec<i16>>) -> Result<Self, ClipError> {
        let layout = check_shape(sample_rate, &channels)?;
        Ok(Self::of(sample_rate, layout, Storage::of_ints(channels)))
    }

    fn of(sample_rate: u32, layout: Layout, storage: Storage) -> Self {
        let channels = Arc::new(storage);
        Self(Arc::new(Data {
            channels,
            sample_rate,
            layout,
            name: "".into(),
            origin: None,
            loop_points: None,
            markers: Vec::new(),
            places: None,
        }))
    }

    /// Gives it the name by which events and dumps refer to it.
    pub fn named(mut self, name: &str) -> Self {
        Arc::make_mut(&mut self.0).name = name.into();
        self
    }

    /// Sets the frames that repeat when it is played as a loop.
    /// They are clamped to the clip, and a loop of no frames does not repeat.
    pub fn with_loop_frames(mut self, frames: Range<usize>) -> Self {
        let end = frames.end.min(self.frames());
        Arc::make_mut(&mut self.0).loop_points = Some(frames.start.min(end)..end);
        self
    }

    /// Names some of its frames, as a WAV file's cue points do. A play gives a `Marker` event at each.
    pub fn with_markers(mut self, markers: impl IntoIterator<Item = (impl Into<Arc<str>>, usize)>) -> Self {
        Arc::make_mut(&mut self.0).markers = markers.into_iter().map(|(name, frame)| (name.into(), frame)).collect();
        self
    }

    /// Each marker's name and frame.
    pub fn markers(&self) -> &[(Arc<str>, usize)] {
        &self.0.markers
    }

    /// Notes the file that it was decoded from.
    #[doc(hidden)]
    pub fn read_from(mut self, origin: Origin) -> Self {
        Arc::make_mut(&mut self.0).origin = Some(Arc::new(origin));
        self
    }

    #[doc(hidden)]
    pub fn origin(&self) -> Option<&Origin> {
        self.0.origin.as_deref()
    }

    /// Notes, for each of its file's channels, which of its own that has become.
    #[doc(hidden)]
    pub fn with_places(mut self, places: Option<&[u8]>) -> Self {
        Arc::make_mut(&mut self.0).places = places.map(Into::into);
        self
    }

    #[doc(hidden)]
    pub fn places(&self) -> Option<&[u8]> {
        self.0.places.as_deref()
    }

    /// How many channels its file has. A sound field or a response has no speakers, and goes by the file's order.
    #[doc(hidden)]
    pub fn file_channels(&self) -> usize {
        self.places().map_or(self.layout().channels(), <[u8]>::len)
    }

    /// The samples of one of its file's channels.
    #[doc(hidden)]
    pub fn file_samples(&self, index: usize) -> Samples<'_> {
        self.samples(self.places().and_then(|places| places.get(index)).map_or(index, |&place| place.into()))
    }

    /// Which of its file's channels one of its own is, unless it was added as silence.
    #[doc(hidden)]
    pub fn channel_in_file(&self, channel: usize) -> Option<usize> {
        self.places().map_or(Some(channel), |places| places.iter().position(|&place| usize::from(place) == channel))
    }

    /// A number that tells it from all other clips that are alive, even those that share its samples.
    #[doc(hidden)]
    pub fn identity(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    /// A number that tells these samples from all others that are alive.
    #[doc(hidden)]
    pub fn address(&self) -> usize {
        Arc::as_ptr(&self.0.channels).addr()
    }

    /// Whether something else holds it too, so that dropping this frees nothing.
    #[doc(hidden)]
    pub fn is_shared(&self) -> bool {
        Arc::strong_count(&self.0) > 1
    }

    #[doc(hidden)]
    pub fn downgrade(&self) -> WeakClip {
        let rest = Self(Arc::new(Data { channels: Arc::new(Storage::of_floats(Vec::new())), ..Data::clone(&self.0) }));
        WeakClip { channels: Arc::downgrade(&self.0.channels), rest }
    }

    /// The memory that its samples take, apart from any copy that [`channel`](Self::channel) has made.
    #[doc(hidden)]
    pub fn bytes(&self) -> usize {
        self.frames() * self.layout().channels() * self.bytes_per_sample()
    }

    #[doc(hidden)]
    pub fn bytes_per_sample(&self) -> usize {
        if self.is_16_bit() { size_of::<i16>() } else { size_of::<f32>() }
    }

    /// Whether it keeps its samples as 16-bit integers.
    #[inline]
    pub fn is_16_bit(&self) -> bool {
        matches!(*self.0.channels, Storage::Int(..))
    }

    /// A hash of its sample rate and samples.
    #[doc(hidden)]
    pub fn fingerprint(&self) -> u64 {
        let samples = (0..self.layout().channels()).flat_map(|channel| self.samples(channel).floats());
        samples.fold(self.sample_rate().into(), |hash, sample| random::nth(hash, sample.to_bits().into()))
    }

    /// Its name, which is the path as written if it came from a file.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    #[doc(hidden)]
    pub fn shared_name(&self) -> &Arc<str> {
        &self.0.name
    }

    /// The frames that repeat when it is played as a loop: its loop points, or all.
    pub fn loop_frames(&self) -> Range<usize> {
        self.0.loop_points.clone().unwrap_or(0..self.frames())
    }

    /// Frames a second.
    #[inline]
    pub fn sample_rate(&self) -> u32 {
        self.0.sample_rate
    }

    /// What its channels mean.
    #[inline]
    pub fn layout(&self) -> Layout {
        self.0.layout
    }

    /// Its length in frames.
    #[inline]
    pub fn frames(&self) -> usize {
        self.samples(0).frames()
    }

    /// Its length in seconds.
    pub fn duration_s(&self) -> f64 {
        self.frames() as f64 / f64::from(self.sample_rate())
    }

    /// One channel's samples, or none if it has no such channel.
    ///
    /// A 16-bit clip makes a copy of itself in floats on the first call, so a node must make that call in `prepare`.
    #[inline]
    pub fn channel(&self, index: usize) -> &[f32] {
        self.0.channels.floats(index)
    }

    /// The same as they are stored, which never allocates.
    #[doc(hidden)]
    #[inline]
    pub fn samples(&self, index: usize) -> Samples<'_> {
        self.0.channels.samples(index)
    }
}

fn check_shape<T>(sample_rate: u32, channels: &[Vec<T>]) -> Result<Layout, ClipError> {
    let layout = Layout::with_channels(channels.len()).ok_or(ClipError::ChannelCount { channels: channels.len() })?;
    if !SAMPLE_RATES.contains(&sample_rate) {
        Err(ClipError::SampleRate { sample_rate })
    } else if channels.iter().any(|samples| samples.len() != channels[0].len()) {
        Err(ClipError::UnevenChannels)
    } else if channels[0].len() > MAX_FRAMES {
        Err(ClipError::TooLong)
    } else {
        Ok(layout)
    }
}

impl fmt::Debug for Clip {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            formatter,
            "Clip({:?}, {} frames, {}, {} Hz)",
            self.name(),
            self.frames(),
            self.layout(),
            self.sample_rate()
        )
    }
}

/// Finds a clip by the name that a configuration gives it.
pub trait ClipLoader {
    /// The clip of that name.
    fn load(&self, name: &str) -> Result<Clip, NodeError>;
}

impl<F: Fn(&str) -> Result<Clip, NodeError>> ClipLoader for F {
    fn load(&self, name: &str) -> Result<Clip, NodeError> {
        self(name)
    }
}

/// A clip in a node's configuration. It serialises as its name, and [`load`](Self::load) finds it again.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct ClipRef {
    name: Arc<str>,
    #[serde(skip)]
    clip: Option<Clip>,
}

impl ClipRef {
    /// Fetches the clip by its name.
    pub fn load(&mut self, clips: &dyn ClipLoader) -> Result<(), NodeError> {
        self.clip = Some(clips.load(&self.name)?);
        Ok(())
    }

    /// The clip, if it has been given or loaded.
    pub fn clip(&self) -> Result<&Clip, NodeError> {
        self.clip.as_ref().ok_or_else(|| format!("the clip `{}` is not loaded", self.name).into())
    }

    /// A hash of the samples, for [`Node::fingerprint`](crate::Node::fingerprint).
    pub fn fingerprint(&self) -> u64 {
        self.clip.as_ref().map_or(0, Clip::fingerprint)
    }
}

impl From<&Clip> for ClipRef {
    fn from(clip: &Clip) -> Self {
        Self { name: clip.shared_name().clone(), clip: Some(clip.clone()) }
    }
}
