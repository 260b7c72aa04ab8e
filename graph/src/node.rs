//! The two halves of a node: a description on the control side, and a processor on the render side.

use crate::Block;
use serde::Serialize;

use crate::voice::Placement;
use crate::{Clip, ClipLoader, Io, Layout, NodeError, Param, Ports, Ramp};

/// A node's description. Its serde form is its configuration in files and dumps.
///
/// It lives on the control side, where it may allocate and fail.
pub trait Node: Serialize + Send + Sync + 'static {
    /// The name of this kind of node, such as `lowpass`.
    fn kind(&self) -> &str;

    /// Its inputs and outputs.
    fn ports(&self) -> Ports;

    /// The keys of its configuration that can change while it plays. Changing any other builds a new processor.
    fn params(&self) -> Vec<Param> {
        Vec::new()
    }

    /// Builds the processor, with all the memory that it will ever need.
    fn prepare(&self, setup: &Setup) -> Result<Box<dyn Processor>, NodeError>;

    /// By how many frames it delays its signal as a side effect. A delay that is meant to be heard is not latency.
    fn latency_frames(&self, _sample_rate: u32) -> u32 {
        0
    }

    /// How many values its processor gives [`Io::publish`], up to 65,536.
    fn published_values(&self) -> usize {
        0
    }

    /// In a voice, for how long a source or an envelope goes on by itself, if it is known to end.
    ///
    /// `params` are as the processor sees them. A sound whose source has no end counts as a loop.
    fn length_s(&self, _params: &[f32], _pitch: f32) -> Option<f64> {
        None
    }

    /// Whether, as a source in a voice, it follows the pitch and the start in [`Io::voice`] by itself.
    ///
    /// One that doesn't is resampled, as a clip would be, unless it has an event input.
    fn follows_voice(&self) -> bool {
        false
    }

    /// Fetches the clips that its configuration names, after it is read from a file.
    fn load(&mut self, _clips: &dyn ClipLoader) -> Result<(), NodeError> {
        Ok(())
    }

    /// The clips that it has [loaded](Self::load), which a capture must know of.
    fn loaded_clips(&self) -> Vec<Clip> {
        Vec::new()
    }

    /// Tells apart two nodes that differ in something their configuration doesn't show, such as a skipped field.
    ///
    /// With the default of 0, a node that may hold any such thing gets a new processor whenever it is replaced.
    fn fingerprint(&self) -> u64 {
        0
    }

    /// Whether it may hold something that its configuration doesn't show. Padding can't be told from that.
    #[doc(hidden)]
    fn may_hide_state(&self) -> bool {
        !crate::coverage::is_fully_serialised(self)
    }

    /// About how many bytes its processor holds, where that is more than a few thousand.
    #[doc(hidden)]
    fn memory_bytes(&self, _setup: &Setup) -> usize {
        0
    }

    /// What the compiler does with it, beyond running its processor.
    #[doc(hidden)]
    fn role(&self) -> Role {
        Role::Process
    }
}

/// 120 dB above full scale, which is the most that a gain can add.
const LOUDEST_INPUT: f32 = 1e6;

/// A node's signal processing. It runs on the render thread, so it must not allocate, lock or wait.
pub trait Processor: Send + 'static {
    /// Renders one block. The outputs start out silent.
    fn process(&mut self, io: &mut Io<'_>);

    /// For how long it goes on after its inputs fall silent. Once that has passed, it is skipped until they return.
    fn tail(&self) -> Tail;

    /// If all that this block does is scale the main input into the only output, the gain.
    ///
    /// The renderer then does that itself, in the same pass as its check for NaN, and `process` is not called.
    fn plain_gain(&self, _params: &[Ramp], _controls: &[Ramp]) -> Option<Ramp> {
        None
    }

    /// Whether `plain_gain` stays the same until the renderer changes something, so that it need not be asked in every block.
    #[doc(hidden)]
    fn has_pure_gain(&self) -> bool {
        false
    }

    /// Whether it is worth asking [`only_delay`](Self::only_delay).
    #[doc(hidden)]
    fn can_only_delay(&self) -> bool {
        false
    }

    /// If all that this block does is hold back the only input, whose peak is given, it does so and returns true.
    ///
    /// That spares `process`, and the checks round it. The parameters are steady, and the outputs hold stale samples.
    #[doc(hidden)]
    fn only_delay(&mut self, _params: &[Ramp], _inputs: &[Block], _peak: f32, _outputs: &mut [Block]) -> bool {
        false
    }

    /// The largest sample that it is given. A block with a larger one is replaced by silence.
    #[doc(hidden)]
    fn loudest_input(&self) -> f32 {
        LOUDEST_INPUT
    }

    /// Goes back to how it was made. It is called before a voice reuses the processor, and when the node has put out NaN
    /// or infinity or is sent a huge sample.
    fn reset(&mut self) {}

    /// Has a node that the world places, or one of its parts, glide to where it now is.
    #[doc(hidden)]
    fn place(&mut self, _part: usize, _placement: &Placement, _blocks: u32) {}
}

/// For how long a processor needs to run without input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Tail {
    /// This many frames.
    Frames(u64),
    /// For ever: it makes sound, or keeps time, on its own.
    Endless,
}

impl Tail {
    /// Silence in gives silence out at once.
    pub const NONE: Self = Self::Frames(0);
}

/// The structural nodes, which the compiler and renderer treat specially.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Process,
    /// A sum, which does nothing to a lone input of its own layout.
    Junction,
    /// It is silent while its first control input is 0.
    Amplifier,
    /// The world places it.
    Placed,
    AlignInputs,
    /// The delay that the compiler puts ahead of a sum that aligns.
    Compensation,
    Feedback,
    VoiceInput,
    LoudestVoice,
}

/// Which vector instructions to use. The choice never changes the output.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Simd {
    /// The best that this CPU has.
    #[default]
    Best,
    /// Only those that every CPU of this architecture has.
    Baseline,
}

crate::deserialize_in_any_case!(Simd: Best, Baseline);

/// What a node is told when it builds its processor.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Setup {
    /// Frames a second.
    pub sample_rate: u32,
    /// The layout of ports with [`Width::Input`](crate::Width::Input).
    pub layout: Layout,
    /// The engine's output layout.
    pub engine_layout: Layout,
    /// A seed made from the engine's seed and the node's name.
    pub seed: u64,
    /// The vector instructions to use.
    pub simd: Simd,
    /// The number of the engine's HRTF, where 0 is the one that is built in.
    #[doc(hidden)]
    pub head: u64,
}

impl Setup {
    /// A set-up with one layout throughout and a seed of 0.
    #[doc(hidden)]
    pub fn new(sample_rate: u32, layout: Layout) -> Self {
        Self { sample_rate, layout, engine_layout: layout, seed: 0, simd: Simd::Best, head: 0 }
    }
}
