//! The commands and their flags.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};

/// Renders, plays and checks audio scenes.
#[derive(Parser)]
#[command(name = "tonegraph", version, after_help = "Exit status: 0 success, 2 bad input.")]
pub struct Arguments {
    #[command(subcommand)]
    pub action: Action,
}

#[derive(Subcommand)]
pub enum Action {
    /// Render a scene, or one audio file, to a WAV file
    Render {
        /// A scene (.toml), or a WAV, FLAC, Ogg Vorbis or MP3 file
        input: PathBuf,
        /// The WAV file to write; an existing one is replaced only by a whole render
        #[arg(short, long, value_name = "FILE")]
        output: PathBuf,
        #[command(flatten)]
        flags: RenderFlags,
    },
    /// Play a scene, or one audio file, on the sound card
    Play {
        /// A scene (.toml), or a WAV, FLAC, Ogg Vorbis or MP3 file
        input: PathBuf,
    },
    /// Print a scene's compiled graph, as it is before the script starts
    Graph {
        /// A scene (.toml)
        scene: PathBuf,
        /// Print the graph as it is described, not the plan that runs
        #[arg(long)]
        description: bool,
        /// Print Graphviz DOT
        #[arg(long)]
        dot: bool,
    },
    /// Check scenes, their clips and their scripts without rendering
    Check {
        /// Scenes, or folders to search for them
        #[arg(required = true)]
        paths: Vec<PathBuf>,
    },
    /// Play the built-in demo, or render it if there is no sound card
    Demo {
        /// Render it to this WAV file instead
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
    },
}

#[derive(Args, Default)]
pub struct RenderFlags {
    /// The sample format; 16-bit is dithered
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
    /// Pull this many frames at a time, as a device would
    #[arg(long, value_name = "FRAMES", value_parser = clap::value_parser!(u32).range(1..=1 << 20))]
    pub callback: Option<u32>,
    /// The vector instructions to use
    #[arg(long, value_enum, default_value_t)]
    pub simd: SimdLevel,
    /// Resample voices on every core
    #[arg(long)]
    pub parallel: bool,
    /// Also write the events, as JSON Lines
    #[arg(long, value_name = "FILE")]
    pub events: Option<PathBuf>,
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum Format {
    #[default]
    Float,
    #[value(name = "24")]
    Int24,
    #[value(name = "16")]
    Int16,
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum SimdLevel {
    #[default]
    Best,
    Baseline,
}
