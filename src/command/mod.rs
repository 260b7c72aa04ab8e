//! The one command language of scripts, consoles and Rust programs.

mod directing;
mod mixing;
mod parse;
mod words;
mod world;

use serde::{Deserialize, Serialize};

use crate::mixer::{Chain, Change};
use crate::sounds::{Emitter, LinePriority, MusicCommand, Switch};
use crate::world::{Listener, Pose};
use crate::{Config, Decibels, Easing};

pub(crate) use parse::{parse_script_line, usages};

/// One command, as data. Parse one from a line of the script language, and give it to [`Engine::run`](crate::Engine::run).
///
/// ```
/// let command: tonegraph::Command = "play door.creak as=door gain_db=-6".parse()?;
/// # Ok::<(), tonegraph::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "command", rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the fields are the command's words, which the scene reference describes")]
pub enum Command {
    /// Plays a sound.
    Play(Box<PlayOptions>),
    /// Queues a line of dialogue.
    #[non_exhaustive]
    Say { line: Box<PlayOptions>, priority: LinePriority },
    /// Plays a sound in time with the music.
    #[non_exhaustive]
    Stinger { sound: Box<PlayOptions>, on: Switch },
    /// Fades a voice out and ends it.
    #[non_exhaustive]
    Stop { handle: String, fade_ms: Option<f64> },
    /// Fades out every play, the music and the dialogue.
    StopAll,
    /// Moves a voice's playhead.
    #[non_exhaustive]
    Seek { handle: String, position_s: f64 },
    /// Freezes a playhead.
    #[non_exhaustive]
    Pause { target: String, fade_ms: Option<f64> },
    /// Undoes a pause.
    #[non_exhaustive]
    Resume { target: String, fade_ms: Option<f64> },
    /// Adds a node or a sub-graph.
    #[non_exhaustive]
    Add { name: String, kind: String, config: Config },
    /// Removes a node or a sub-graph.
    #[non_exhaustive]
    Remove { name: String, ring_out_s: Option<f32> },
    /// Adds an edge.
    #[non_exhaustive]
    Connect { from: String, to: String },
    /// Removes an edge.
    #[non_exhaustive]
    Disconnect { from: String, to: String },
    /// Tweens parameters of a node or a voice.
    #[non_exhaustive]
    Set { target: String, values: Config, over_s: Option<f64>, easing: Option<Easing> },
    /// Sends a trigger to an event input.
    #[non_exhaustive]
    Trigger { input: String, value: Option<f32> },
    /// Moves a voice to another bus.
    #[non_exhaustive]
    Route { handle: String, bus: String },
    /// Changes the mixer.
    Mix(Box<Change>),
    /// Moves one of the player's sliders.
    #[non_exhaustive]
    Volume { bus: String, gain_db: Decibels },
    /// Sets the player's mute of one bus, or of all.
    #[non_exhaustive]
    Mute { bus: Option<String>, on: bool },
    /// Chooses the output chain.
    #[non_exhaustive]
    Chain { chain: Chain },
    /// Sets whether both ears hear the same.
    #[non_exhaustive]
    Mono { on: bool },
    /// Sets the game's state.
    #[non_exhaustive]
    State { tag: String },
    /// Steers the music by hand.
    #[non_exhaustive]
    Music { action: MusicCommand },
    /// Sets a game parameter.
    #[non_exhaustive]
    Parameter { name: String, value: f32, emitter: Option<String> },
    /// Adds an emitter.
    #[non_exhaustive]
    AddEmitter { name: String, emitter: Box<Emitter> },
    /// Puts an emitter on a privacy channel.
    #[non_exhaustive]
    Privacy { emitter: String, channel: u32 },
    /// Removes an emitter.
    #[non_exhaustive]
    RemoveEmitter { name: String },
    /// Adds a tag to an emitter, or removes one.
    #[non_exhaustive]
    TagEmitter { name: String, tag: String, on: bool },
    /// Loads or unloads a group of clips.
    #[non_exhaustive]
    Group { name: String, is_loaded: bool },
    /// Sets the locale.
    #[non_exhaustive]
    Locale { locale: String },
    /// Sets how many voices are rendered at once.
    #[non_exhaustive]
    Voices { most: usize },
    /// Moves a listener, or adds one.
    Listener(Box<Listener>),
    /// Removes a listener.
    #[non_exhaustive]
    RemoveListener { name: String },
    /// Moves a positional play or an emitter.
    #[non_exhaustive]
    Move { target: String, pose: Pose },
    /// Opens or shuts portals and walls.
    #[non_exhaustive]
    Open { name: String, openness: f32 },
    /// Changes some of the world's global controls.
    #[non_exhaustive]
    World { values: Config },
    /// Sets whether headphones get binaural sound.
    #[non_exhaustive]
    Hrtf { on: bool },
}

/// The words of a command that plays a sound.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the scene reference describes them")]
pub struct PlayOptions {
    pub sound: String,
    pub handle: Option<String>,
    pub bus: Option<String>,
    pub gain_db: Option<Decibels>,
    pub pitch: Option<f32>,
    pub pan: Option<f32>,
    pub start_s: Option<f64>,
    pub fade_ms: Option<f64>,
    pub context: Vec<String>,
    pub emitter: Option<String>,
    pub pose: Option<Pose>,
    pub privacy: Option<u32>,
}

impl From<Change> for Command {
    fn from(change: Change) -> Self {
        Self::Mix(Box::new(change))
    }
}

impl Command {
    /// Whether it changes the graph's shape, and so joins the other such commands of its time in one commit.
    pub(crate) fn is_edit(&self) -> bool {
        matches!(self, Self::Add { .. } | Self::Remove { .. } | Self::Connect { .. } | Self::Disconnect { .. })
    }
}
