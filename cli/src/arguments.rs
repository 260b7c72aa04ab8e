//! The commands and their flags.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};
use tonegraph::Settings;

/// Renders, plays and checks audio scenes.
#[derive(Parser)]
#[command(
    name = "tonegraph",
    version,
    after_help = "Exit status: 0 success, 1 a difference or a failed expectation, 2 bad input."
)]
pub struct Arguments {
    #[command(subcommand)]
    pub action: Action,
}

#[derive(Subcommand)]
pub enum Action {
    /// Render a scene, or one audio file, to a WAV file
    Render {
        /// A scene (.toml), a bank, or an audio file
        input: PathBuf,
        /// The WAV file to write; an existing one is replaced only by a whole render
        #[arg(short, long, value_name = "FILE")]
        output: PathBuf,
        #[command(flatten)]
        flags: RenderFlags,
    },
    /// Play a scene, or one audio file, on the sound card; type `help` while it plays
    Play {
        /// A scene (.toml), a bank, or an audio file
        input: PathBuf,
        #[command(flatten)]
        flags: PlayFlags,
    },
    /// Render a capture to a WAV file, without needing its scene
    Replay {
        /// What `--capture` wrote
        capture: PathBuf,
        /// The WAV file to write
        #[arg(short, long, value_name = "FILE", required_unless_present = "inspect")]
        output: Option<PathBuf>,
        /// Serve its timeline as a page, on this port of 127.0.0.1 or any, until `quit`
        #[arg(long, value_name = "PORT", num_args = 0..=1, require_equals = true, default_missing_value = "0")]
        inspect: Option<u16>,
    },
    /// Compare two renders, and print the first frame that differs
    Diff {
        /// The reference
        expected: PathBuf,
        /// What to compare with it
        actual: PathBuf,
        /// How far a sample may be from its reference, such as -90
        #[arg(long, value_name = "DBFS", allow_negative_numbers = true, value_parser = level)]
        tolerance_db: Option<f32>,
    },
    /// Render each scene below a folder, and compare its graph and sound with its reference
    Test(TestFlags),
    /// Write a small working project
    Init {
        /// Where it goes
        #[arg(default_value = ".")]
        folder: PathBuf,
    },
    /// Write definitions for the audio files below a folder, or add those that are new
    Import {
        /// Where the files are; the definitions go to `sounds.toml` there
        folder: PathBuf,
    },
    /// Write a project's definitions and audio to one file, which is taken wherever a scene is
    Pack(PackFlags),
    /// List the sound cards, by the ids that preferences and the console take
    Devices,
    /// Print the JSON Schema of scene files
    Schema,
    /// Print a scene's compiled graph, as it is before the script starts
    Graph(GraphFlags),
    /// Draw a floor plan with a sound's level everywhere, and its paths to the listener
    Map(MapFlags),
    /// Check scenes, their clips and their scripts without rendering
    Check {
        /// Scenes, banks, or folders to search for scenes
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
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    pub format: Format,
    /// An audio file for the scene's `input` nodes; a scene without `duration_s` lasts as long as it does
    #[arg(long = "input", id = "input_file", value_name = "FILE")]
    pub input: Option<PathBuf>,
    /// Pull this many frames at a time, as a device would
    #[arg(long, value_name = "FRAMES", value_parser = clap::value_parser!(u32).range(1..=1 << 20))]
    pub callback: Option<u32>,
    /// The vector instructions to use
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    pub simd: SimdLevel,
    /// Resample voices on every core
    #[arg(long)]
    pub parallel: bool,
    /// Also write the events, as JSON Lines
    #[arg(long, value_name = "FILE")]
    pub events: Option<PathBuf>,
    /// Also write each bus to a WAV file in this folder
    #[arg(long, value_name = "FOLDER")]
    pub stems: Option<PathBuf>,
    /// Also draw the waveform and the spectrogram
    #[arg(long, value_name = "FILE")]
    pub png: Option<PathBuf>,
    #[command(flatten)]
    pub capture: CaptureFlags,
}

#[derive(Args, Default)]
pub struct CaptureFlags {
    /// Record the run, for `replay`
    #[arg(long, value_name = "FILE")]
    pub capture: Option<PathBuf>,
    /// Put the clips' samples in the capture, so that it needs no other file
    #[arg(long, requires = "capture")]
    pub bundle: bool,
}

impl CaptureFlags {
    pub fn applied_to(&self, settings: Settings) -> Settings {
        self.capture.iter().fold(settings, Settings::capture).bundle_clips(self.bundle)
    }
}

#[derive(Args, Default)]
pub struct PlayFlags {
    /// Reload the scene and its clips as they are edited, and play until `quit`
    #[arg(long)]
    pub watch: bool,
    /// As --watch, and serve a page to mix in, on this port of 127.0.0.1 or any
    #[arg(long, value_name = "PORT", num_args = 0..=1, require_equals = true, default_missing_value = "0")]
    pub inspect: Option<u16>,
    #[command(flatten)]
    pub capture: CaptureFlags,
}

#[derive(Args)]
pub struct GraphFlags {
    /// A scene (.toml), or a bank
    pub scene: PathBuf,
    /// Print every node, and not only those that differ from the defaults
    #[arg(long)]
    pub all: bool,
    /// Print the graph as it is described, not the plan that runs
    #[arg(long)]
    pub description: bool,
    /// Print Graphviz DOT
    #[arg(long)]
    pub dot: bool,
    /// Print an SVG picture
    #[arg(long, conflicts_with = "dot")]
    pub svg: bool,
    /// Light up the way of this sound in the picture
    #[arg(long, requires = "svg", conflicts_with_all = ["all", "description", "dot"])]
    pub sound: Option<String>,
    /// Draw the picture this far into the script, with each node's cost then
    #[arg(long, value_name = "SECONDS", requires = "svg", conflicts_with_all = ["all", "description", "dot"])]
    pub time: Option<f64>,
}

#[derive(Args)]
pub struct PackFlags {
    /// A scene (.toml), or a folder of definitions
    pub input: PathBuf,
    /// The bank to write, such as game.bank; with --split, a folder
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,
    /// Pack only this group's clips; `resident` has those of no group and no level
    #[arg(long, group = "part")]
    pub group: Option<String>,
    /// Pack only this level's clips
    #[arg(long, group = "part")]
    pub level: Option<String>,
    /// Pack only this locale's clips
    #[arg(long, group = "part")]
    pub locale: Option<String>,
    /// Write a bank for each group, level and locale
    #[arg(long, group = "part")]
    pub split: bool,
    /// The name by which the project's banks know each other, if not the input's
    #[arg(long, requires = "part")]
    pub name: Option<String>,
}

#[derive(Args)]
pub struct MapFlags {
    /// A scene (.toml), or a bank
    pub scene: PathBuf,
    /// The PNG file to write
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,
    /// The sound, if not the first that the script plays with a position
    #[arg(long)]
    pub sound: Option<String>,
    /// The moment of the script, if not the one at which that sound starts
    #[arg(long = "time", value_name = "SECONDS", value_parser = seconds)]
    pub time_s: Option<f64>,
    /// The height at which the level is cut, if not the listener's
    #[arg(long, value_name = "Y", allow_negative_numbers = true, value_parser = coordinate)]
    pub height: Option<f32>,
}

#[derive(Args)]
pub struct TestFlags {
    /// A folder of scenes, or one scene
    pub path: PathBuf,
    /// Store what is rendered as the new references
    #[arg(long)]
    pub accept: bool,
    /// Run only part I of N, counted from 1
    #[arg(long, value_name = "I/N", value_parser = shard)]
    pub shard: Option<(usize, usize)>,
    /// How far a sample may be from its reference, such as -90
    #[arg(long, value_name = "DBFS", allow_negative_numbers = true, value_parser = level)]
    pub tolerance_db: Option<f32>,
    /// Also write JUnit XML
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
    /// Where the report on any failures goes
    #[arg(long, value_name = "FILE", default_value = "tonegraph-report.html")]
    pub report: PathBuf,
}

fn shard(text: &str) -> Result<(usize, usize), &'static str> {
    text.split_once('/')
        .and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()))
        .ok_or("write it as I/N, such as 2/4")
}

fn seconds(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|seconds| (0.0..=86_400.0).contains(seconds)).ok_or("it must be from 0 to 86400")
}

fn coordinate(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|value: &f32| value.abs() <= 1e9).ok_or("it must be from -1e9 to 1e9")
}

fn level(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|number: &f32| *number <= 0.0).ok_or("it must be a level below full scale, such as -90")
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
