//! The one command language of scripts, consoles and Rust programs.

mod directing;
mod grammar;
mod mixing;
mod parse;
mod words;
mod world;

use std::collections::BTreeMap;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use tonegraph_graph::Config;

use crate::mixer::{Chain, Change};
use crate::sounds::{Emitter, LinePriority, MusicCommand, Switch};
use crate::world::{Listener, Pose};
use crate::{Decibels, Easing, Error};

pub(crate) use directing::unknown_option;
pub(crate) use parse::{parse_script_line, usages};

/// One command, as data. Parse one from a line of the script language, and give it to [`Engine::run`](crate::Engine::run).
///
/// It serialises, so a server can send it. A mixer [`Change`] converts to one.
///
/// ```
/// let command: tonegraph::Command = "play door.creak as=door gain_db=-6".parse()?;
/// # Ok::<(), tonegraph::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Command(pub(crate) Instruction);

impl FromStr for Command {
    type Err = Error;

    fn from_str(line: &str) -> Result<Self, Error> {
        line.parse().map(Self)
    }
}

impl From<Change> for Command {
    fn from(change: Change) -> Self {
        Self(change.into())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "command", rename_all = "snake_case", deny_unknown_fields)]
pub(crate) enum Instruction {
    /// Plays a sound.
    Play(Box<PlayOptions>),
    /// Queues a line of dialogue.
    Say { line: Box<PlayOptions>, priority: LinePriority },
    /// Plays a sound in time with the music.
    Stinger { sound: Box<PlayOptions>, on: Switch },
    /// Fades a voice out and ends it.
    Stop { handle: String, fade_ms: Option<f64> },
    /// Fades out every play, the music and the dialogue.
    StopAll,
    /// Moves a voice's playhead.
    Seek { handle: String, position_s: f64 },
    /// Freezes a playhead.
    Pause { target: String, fade_ms: Option<f64> },
    /// Undoes a pause.
    Resume { target: String, fade_ms: Option<f64> },
    /// Adds a node or a sub-graph.
    Add { name: String, kind: String, config: Config },
    /// Removes a node or a sub-graph.
    Remove { name: String, ring_out_s: Option<f32> },
    /// Adds an edge.
    Connect { from: String, to: String },
    /// Removes an edge.
    Disconnect { from: String, to: String },
    /// Tweens parameters of a node or a voice.
    Set { target: String, values: Config, over_s: Option<f64>, easing: Option<Easing> },
    /// Sends a trigger to an event input.
    Trigger { input: String, value: Option<f32> },
    /// Moves a voice to another bus.
    Route { handle: String, bus: String },
    /// Changes the mixer.
    Mix(Box<Change>),
    /// Moves one of the player's sliders.
    Volume { bus: String, gain_db: Decibels },
    /// Sets the player's mute of one bus, or of all.
    Mute { bus: Option<String>, on: bool },
    /// Chooses the output chain.
    Chain { chain: Chain },
    /// Sets whether both ears hear the same.
    Mono { on: bool },
    /// Sets the game's state.
    State { tag: String },
    /// Steers the music by hand.
    Music { action: MusicCommand },
    /// Sets a game parameter.
    Parameter { name: String, value: f32, emitter: Option<String> },
    /// Adds an emitter.
    AddEmitter { name: String, emitter: Box<Emitter> },
    /// Puts an emitter on a privacy channel.
    Privacy { emitter: String, channel: u32 },
    /// Removes an emitter.
    RemoveEmitter { name: String },
    /// Adds a tag to an emitter, or removes one.
    TagEmitter { name: String, tag: String, on: bool },
    /// Loads or unloads a group of clips.
    Group { name: String, is_loaded: bool },
    /// Sets the locale.
    Locale { locale: String },
    /// Sets how many voices are rendered at once.
    Voices { most: usize },
    /// Moves a listener, or adds one.
    Listener(Box<Listener>),
    /// Removes a listener.
    RemoveListener { name: String },
    /// Moves a positional play, an emitter, a `spatial` node or a mesh.
    Move { target: String, pose: Pose },
    /// Opens or shuts portals, walls and meshes.
    Open { name: String, openness: f32 },
    /// Changes some of the world's global controls.
    World { values: Config },
    /// Sets whether headphones get binaural sound.
    Hrtf { on: bool },
    /// Stops the plays on a bus and its children.
    StopBus { bus: String, fade_ms: Option<f64> },
    /// Stops the plays of a sound.
    StopSound { sound: String, fade_ms: Option<f64> },
    /// Keeps what a game would save.
    Checkpoint { name: String },
    /// Goes back to that.
    Restore { name: String },
    /// Sets the occlusion of a positional play or an emitter, or leaves it to the geometry again.
    Occlude { target: String, occlusion: Option<f32> },
}

/// The words of a command that plays a sound.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct PlayOptions {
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
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tempo: Option<f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub priority: Option<i32>,
    #[serde(rename = "loop", skip_serializing_if = "Option::is_none")]
    pub looping: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub on: Option<Switch>,
    /// The keys that the sound's source and effects expose.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub params: BTreeMap<String, f32>,
}

impl From<Change> for Instruction {
    fn from(change: Change) -> Self {
        Self::Mix(Box::new(change))
    }
}

impl Instruction {
    /// Whether it changes the graph's shape, and so joins the other such commands of its time in one commit.
    pub(crate) fn is_edit(&self) -> bool {
        matches!(self, Self::Add { .. } | Self::Remove { .. } | Self::Connect { .. } | Self::Disconnect { .. })
    }
}
