//! A data-oriented realtime audio graph for games and interactive programs.
//!
//! An [`Engine`] runs a [`Graph`] of named nodes, which you can edit while it plays. It sounds on a device, inside your
//! own audio callback, or [`Offline`], and gives the same bits in each case.
//!
//! ```
//! use tonegraph::nodes::{Filter, Oscillator};
//! use tonegraph::{Offline, Settings, Tween};
//!
//! let mut engine = Offline::new(Settings::new())?;
//! engine.edit(|graph| {
//!     graph.add("buzz", Oscillator::saw(110.0).gain_db(-12.0))?;
//!     graph.add("muffle", Filter::lowpass(200.0))?;
//!     graph.chain(["buzz", "muffle", "out"])
//! })?;
//! engine.set("muffle", "cutoff_hz", 4000.0, Tween::seconds(1.0))?;
//! assert_eq!(engine.render(1.0)?.frames(), 48_000);
//! # Ok::<(), tonegraph::Error>(())
//! ```
//!
//! The `device` feature adds sound cards, through cpal, `inspector` a web page on a running engine, and `opus` that format.

#![warn(missing_debug_implementations)]

mod analysis;
pub mod assets;
mod capture;
mod command;
pub mod device;
mod diagrams;
mod engine;
pub mod error;
mod files;
mod import;
#[cfg(feature = "inspector")]
mod inspector;
mod interleaved;
mod offline;
mod scene;
mod settings;
#[cfg(feature = "split")]
#[doc(hidden)]
#[allow(missing_debug_implementations)]
pub mod split;
pub mod testing;
mod threads;

pub use capture::Replay;
pub use command::Command;
pub use engine::{Engine, EngineHandle};
#[doc(inline)]
pub use error::{Error, ErrorKind};
pub use files::{WavFormat, decode_clip, load_clip, save_clip};
pub use fundsp;
pub use import::{Import, import_folder};
pub use offline::Offline;
pub use scene::{Loader, PackOptions, RenderOptions, Scene, Watcher, json_schema};
pub use settings::Settings;
pub use threads::ThreadRole;
pub use tonegraph_director::{Event, EventKind, Play, Restored, SavedGame, VoiceId};
pub use tonegraph_graph::{Clip, Decibels, Diagram, Endpoint, Graph, GraphSpec, Layout, NodeId, Patch, Reading, Simd};
pub use tonegraph_mixer_model::Name;
pub use tonegraph_nodes::Resampler;
pub use tonegraph_scheduler::{AudioClock, Easing, Edit, ParamHandle, RefuseReason, Renderer, StopReason, Tween};
// For the command line.
#[doc(hidden)]
pub use {files::is_standard_output, files::save_file, scene::init_project};

/// The built-in nodes. Each builder method has the name of the key that sets the same thing in a file.
///
/// ```
/// use tonegraph::nodes::{Colour, Noise, Reverb};
/// use tonegraph::{Offline, Settings};
///
/// let mut engine = Offline::new(Settings::new())?;
/// engine.edit(|graph| {
///     graph.add("rain", Noise::new(Colour::Pink).gain_db(-30.0))?;
///     graph.add("yard", Reverb::new(1.5))?;
///     graph.chain(["rain", "yard", "bus/ambient"])
/// })?;
/// # Ok::<(), tonegraph::Error>(())
/// ```
pub mod nodes {
    pub use tonegraph_director::Spatial;
    pub use tonegraph_graph::{Feedback, LoudestVoice, Sum, VoiceInput};
    pub use tonegraph_nodes::{
        Activity, ChannelEffect, Chorus, ClipPlayer, Clock, Colour, Compressor, Convolution, Crossfade, Delay,
        Distortion, Ducker, Envelope, Equaliser, Filter, Flanger, Follower, Fundsp, Gain, Gate, HdrWindow, HrtfPanner,
        Input, Invert, Lfo, Limiter, Meter, MixLayer, Noise, Occlusion, Opening, Oscillator, Pan, Phaser, PitchShift,
        Reflections, Remix, Reverb, Room, SampleEffect, Selector, Shape, Spectrum, Tap, TapReader, Waveform,
    };
}

/// Buses, mix layers, ducking, levels, snapshots, profiles and preferences.
///
/// ```
/// use tonegraph::mixer::{Bus, Change, Duck};
/// use tonegraph::{Offline, Settings};
///
/// let mut engine = Offline::new(Settings::new())?;
/// engine.mix(Bus::new("guns").parent("sfx"))?;
/// engine.mix(Duck::new("gunfire", "guns", "ambient").gain_db(-9.0))?;
/// engine.mix(Change::gain_db("guns", -6.0).over_s(1.0))?;
/// # Ok::<(), tonegraph::Error>(())
/// ```
pub mod mixer {
    pub use tonegraph_graph::voice::Stealing;
    pub use tonegraph_mixer_model::{
        Bus, BusSend, Chain, Change, Duck, DuckKey, Effect, Entry, Layer, LayerEntry, LayerGain, Level, Mixer,
        MixerConfig, Preferences, Profile, Snapshot, db_to_slider, slider_to_db,
    };

    pub use crate::engine::{BusHandle, Loudness};
}

/// Sounds, game parameters, emitters, music, dialogue and live sources.
///
/// ```
/// use tonegraph::sounds::{PlayState, Sound};
/// use tonegraph::{Clip, Offline, Settings};
///
/// let mut engine = Offline::new(Settings::new())?;
/// engine.add_clip("step.wav", &Clip::new(48_000, vec![vec![0.1; 24_000]])?);
/// engine.define(Sound::new("step").clips(["step.wav"]).random_pitch([0.95, 1.05]))?;
///
/// let step = engine.play("step")?;
/// engine.render(0.1)?;
/// assert_eq!(engine.status(step)?.state, PlayState::Playing);
/// # Ok::<(), tonegraph::Error>(())
/// ```
pub mod sounds {
    pub use tonegraph_director::{
        BeatPosition, Curve, CurveTarget, Definition, Emitter, EmitterId, Interrupt, LinePriority, Localised,
        MemoryReport, MetreChange, MixCurve, MusicCommand, MusicPosition, Parameter, ParameterId, ParameterRef,
        PlayState, PlayStatus, Playback, Playlist, PushSource, PushWriter, Reentry, Scatter, Sound, SoundId,
        SoundLayer, Switch, Track, Transition, Variant, VoiceParam,
    };
    pub use tonegraph_nodes::Select;
    pub use tonegraph_scheduler::{MusicState, PoolStats};
}

/// Listeners, poses, walls, ray casts and zones.
///
/// ```
/// use tonegraph::world::{Pose, ReverbPreset, Zone};
/// use tonegraph::{Clip, Offline, Play, Settings};
///
/// let mut engine = Offline::new(Settings::new())?;
/// engine.define(Zone::new("crypt", [-8.0, 0.0, -20.0], [8.0, 3.0, 4.0]).reverb(ReverbPreset::StoneRoom))?;
/// engine.set_listener(Pose::new().at([0.0, 1.7, 0.0]))?;
///
/// let drip = Clip::new(48_000, vec![vec![0.1; 480]])?;
/// engine.play(Play::new(&drip).pose([-3.0, 2.5, -9.0]))?;
/// # Ok::<(), tonegraph::Error>(())
/// ```
pub mod world {
    pub use crate::analysis::SoundMap;
    pub use crate::files::load_triangles;
    pub use tonegraph_acoustics::{TriangleList, Triangles};
    pub use tonegraph_director::{
        Environment, Hit, Listener, Material, Mesh, Portal, Pose, Ray, RayBatch, RayCaster, ReverbPreset, Rolloff,
        SourceClass, Tone, Vector, Wall, WorldConfig, Zone,
    };
    pub use tonegraph_graph::voice::Ambisonic;
}

/// A running engine as plain data, and as a web page.
///
/// ```
/// use tonegraph::{Clip, Offline, Play, Settings};
///
/// let mut engine = Offline::new(Settings::new())?;
/// let hum = Clip::new(48_000, vec![vec![0.1; 48_000]])?;
/// let voice = engine.play(Play::new(&hum).gain_db(-6.0))?;
/// engine.render(0.1)?;
///
/// assert_eq!(engine.inspect().voices.len(), 1);
/// assert_eq!(engine.explain(voice).map(|why| why.total_db()), Some(-6.0));
/// # Ok::<(), tonegraph::Error>(())
/// ```
pub mod inspect {
    pub use tonegraph_director::{
        Explanation, GainStep, ListenerView, SubtitleView, VoiceView, WallView, WorldView, ZoneView,
    };

    pub use crate::engine::{BusView, Inspection, NodeView, RuleView, SettingView, Status};
    #[cfg(feature = "inspector")]
    pub use crate::inspector::Inspector;
}

/// What you need to write a node or a per-voice effect of your own.
///
/// ```
/// use tonegraph::custom::{Block, Ramp, VoiceEffect};
/// use tonegraph::{Offline, Settings};
///
/// #[derive(Clone)]
/// struct Rectify;
///
/// impl VoiceEffect for Rectify {
///     fn kind(&self) -> &str {
///         "rectify"
///     }
///
///     fn reset(&mut self) {}
///
///     fn process(&mut self, samples: &mut Block, _: &[Ramp]) {
///         for sample in samples.iter_mut() {
///             *sample = sample.abs();
///         }
///     }
/// }
///
/// let mut engine = Offline::new(Settings::new())?;
/// engine.add_voice_template("harsh", |voice| voice.with_effect(Rectify))?;
/// # Ok::<(), tonegraph::Error>(())
/// ```
pub mod custom {
    pub use tonegraph_graph::units::{amplitude_to_db, db_to_amplitude, flush};
    pub use tonegraph_graph::voice::{VoiceEffect, VoiceTemplate};
    pub use tonegraph_graph::{
        Automation, BLOCK_FRAMES, Block, ClipLoader, ClipRef, Io, Node, NodeError, Param, Port, Ports, Processor, Ramp,
        Setup, Tail, Trigger, VoiceContext, VoiceStart, Width,
    };
}

/// Compiles and runs the manual's examples.
#[cfg(doctest)]
mod manual {
    #[cfg_attr(feature = "device", doc = include_str!("../README.md"))]
    struct Readme;

    #[cfg_attr(feature = "device", doc = include_str!("../docs/guide.md"))]
    struct Guide;

    #[doc = include_str!("../docs/custom-nodes.md")]
    struct CustomNodes;

    #[cfg_attr(feature = "device", doc = include_str!("../docs/devices.md"))]
    struct Devices;

    #[doc = include_str!("../docs/assets.md")]
    struct Assets;

    #[doc = include_str!("../docs/mixer.md")]
    struct Mixer;

    #[doc = include_str!("../docs/sounds.md")]
    struct Sounds;

    #[doc = include_str!("../docs/synthesis.md")]
    struct Synthesis;

    #[doc = include_str!("../docs/music.md")]
    struct Music;

    #[doc = include_str!("../docs/timing.md")]
    struct Timing;

    #[doc = include_str!("../docs/saving.md")]
    struct Saving;

    #[doc = include_str!("../docs/world.md")]
    struct World;

    #[doc = include_str!("../docs/geometry.md")]
    struct Geometry;

    #[doc = include_str!("../docs/testing.md")]
    struct Testing;

    #[doc = include_str!("../docs/debugging.md")]
    struct Debugging;
}
