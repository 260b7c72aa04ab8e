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
mod capture;
mod command;
pub mod device;
mod engine;
pub mod error;
mod files;
#[cfg(feature = "inspector")]
mod inspector;
mod interleaved;
mod offline;
mod scene;
mod settings;
pub mod testing;
mod threads;

pub use capture::Replay;
pub use command::Command;
pub use engine::{Engine, EngineHandle};
#[doc(inline)]
pub use error::{Error, ErrorKind};
pub use files::{WavFormat, decode_clip, load_clip, save_clip};
pub use fundsp;
pub use offline::Offline;
pub use scene::{Loader, RenderOptions, Scene, Watcher, json_schema};
pub use settings::Settings;
pub use threads::ThreadRole;
pub use tonegraph_director::{Event, EventKind, Play, VoiceId};
pub use tonegraph_graph::{Clip, Decibels, Diagram, Endpoint, Graph, GraphSpec, Layout, NodeId, Reading, Simd};
pub use tonegraph_mixer_model::Name;
pub use tonegraph_nodes::Resampler;
pub use tonegraph_scheduler::{Easing, Edit, ParamHandle, RefuseReason, Renderer, StopReason, Tween};
// For the command line.
#[doc(hidden)]
pub use {files::is_standard_output, files::save_file, scene::init_project};

/// The built-in nodes. Each builder method has the name of the key that sets the same thing in a file.
pub mod nodes {
    pub use tonegraph_graph::{Feedback, Sum, VoiceInput};
    pub use tonegraph_nodes::{
        Activity, ClipPlayer, Clock, Colour, Compressor, Convolution, Delay, Ducker, Envelope, Equaliser, Filter,
        Follower, Fundsp, Gain, Invert, Lfo, Limiter, Meter, MixLayer, Noise, Oscillator, Pan, Remix, Reverb, Room,
        Selector, Tap, TapReader, Waveform,
    };
}

/// Buses, mix layers, ducking, levels, snapshots, profiles and preferences.
pub mod mixer {
    pub use tonegraph_graph::voice::Stealing;
    pub use tonegraph_mixer_model::{
        Bus, BusSend, Chain, Change, Duck, DuckKey, Effect, Entry, Layer, LayerEntry, LayerGain, Level, Mixer,
        MixerConfig, Preferences, Profile, Snapshot, db_to_slider, slider_to_db,
    };

    pub use crate::engine::{BusHandle, Loudness};
}

/// Sounds, game parameters, emitters, music, dialogue and live sources.
pub mod sounds {
    pub use tonegraph_director::{
        Curve, CurveTarget, Definition, Emitter, EmitterId, Interrupt, LinePriority, Localised, MemoryReport, MixCurve,
        MusicCommand, Parameter, ParameterId, ParameterRef, PlayState, PlayStatus, Playback, Playlist, PushSource,
        PushWriter, Reentry, Sound, SoundId, SoundLayer, Switch, Track, Variant, VoiceParam,
    };
    pub use tonegraph_nodes::Select;
    pub use tonegraph_scheduler::{MusicState, PoolStats};
}

/// Listeners, poses, walls, ray casts and zones.
pub mod world {
    pub use tonegraph_director::{
        Environment, Hit, Listener, Portal, Pose, RayCaster, ReverbPreset, Rolloff, SourceClass, Tone, Vector, Wall,
        WorldConfig, Zone,
    };
    pub use tonegraph_graph::voice::Ambisonic;
}

/// A running engine as plain data, and as a web page.
pub mod inspect {
    pub use tonegraph_director::{Explanation, GainStep, ListenerView, VoiceView, WallView, WorldView, ZoneView};

    pub use crate::engine::{BusView, Inspection, NodeView, RuleView, SettingView, Status};
    #[cfg(feature = "inspector")]
    pub use crate::inspector::Inspector;
}

/// What you need to write a node or a per-voice effect of your own.
pub mod custom {
    pub use tonegraph_graph::units::{amplitude_to_db, db_to_amplitude, flush};
    pub use tonegraph_graph::voice::{VoiceEffect, VoiceTemplate};
    pub use tonegraph_graph::{
        BLOCK_FRAMES, Block, ClipLoader, ClipRef, Io, Node, NodeError, Param, Port, Ports, Processor, Ramp, Setup,
        Tail, Trigger, Width,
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

    #[doc = include_str!("../docs/mixer.md")]
    struct Mixer;

    #[doc = include_str!("../docs/sounds.md")]
    struct Sounds;

    #[doc = include_str!("../docs/music.md")]
    struct Music;

    #[doc = include_str!("../docs/world.md")]
    struct World;

    #[doc = include_str!("../docs/testing.md")]
    struct Testing;

    #[doc = include_str!("../docs/debugging.md")]
    struct Debugging;
}
