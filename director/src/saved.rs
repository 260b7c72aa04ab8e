//! What a game saves of its sound.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};
use tonegraph_mixer_model::{Mixer, Name, SavedMix};

use crate::dialogue::SavedLine;
use crate::error::SoundError;
use crate::ids::{EmitterId, VoiceId};
use crate::library::Counts;
use crate::music::SavedMusic;
use crate::plays::{Place, SavedPlay};
use crate::world::SavedEmitter;
use crate::world::Stance;

/// What a game saves of its sound. It serialises, and restores in any later process or release.
///
/// It holds what the game has done, and no definitions: the state and the music, the loops, the dialogue queue, the
/// level, tags, snapshots and the mixer's entries, parameters, doors, moved meshes, named emitters, loaded groups and the history of picks.
#[derive(Clone, Debug, PartialEq)]
pub struct SavedGame(pub(crate) GameState);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct GameState {
    /// It comes first, since a later version's other keys may make no sense.
    pub version: Version,
    pub mix: SavedMix,
    pub groups: Vec<Name>,
    pub parameters: BTreeMap<Name, f32>,
    pub doors: BTreeMap<Name, f32>,
    pub meshes: BTreeMap<Name, Stance>,
    pub counts: Counts,
    pub emitters: Vec<SavedEmitter>,
    pub loops: Vec<SavedPlay>,
    pub lines: Vec<SavedLine>,
    /// The names that commands know plays by, each with its play's number.
    pub handles: BTreeMap<Name, u64>,
    /// Where each of the zones' loops is.
    pub ambience: BTreeMap<Name, Place>,
    pub music: SavedMusic,
}

/// A binary format holds it as JSON text, since most have no keys, and so could not be read once a later version has others.
impl Serialize for SavedGame {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            return self.0.serialize(serializer);
        }
        serializer.serialize_str(&serde_json::to_string(&self.0).map_err(ser::Error::custom)?)
    }
}

impl<'de> Deserialize<'de> for SavedGame {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            return GameState::deserialize(deserializer).map(Self);
        }
        serde_json::from_str(&String::deserialize(deserializer)?).map(Self).map_err(de::Error::custom)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "u32", into = "u32")]
pub(crate) struct Version;

impl From<Version> for u32 {
    fn from(_: Version) -> Self {
        1
    }
}

impl TryFrom<u32> for Version {
    type Error = String;

    fn try_from(version: u32) -> Result<Self, String> {
        let own = u32::from(Self);
        let refusal = || format!("saved game version {version} is not supported; this release reads version {own}");
        (version == own).then_some(Self).ok_or_else(refusal)
    }
}

impl SavedGame {
    /// A mixer with what the game had done to its own, in place of what has been done to this one.
    #[doc(hidden)]
    pub fn mixer_from(&self, present: &Mixer) -> Result<Mixer, SoundError> {
        let mut mixer = present.clone();
        self.0.mix.restore(&mut mixer);
        mixer.check()?;
        Ok(mixer)
    }
}

/// What came of restoring a [`SavedGame`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Restored {
    /// What could not be restored, since the project has changed. Each is a sentence for people.
    pub missing: Vec<String>,
    pub(crate) voices: BTreeMap<u64, VoiceId>,
}

impl Restored {
    /// The new handle of a loop or a line, given the [number](VoiceId::number) of the one that it had.
    pub fn voice(&self, number: u64) -> Option<VoiceId> {
        self.voices.get(&number).copied()
    }
}

/// The names that commands know plays and emitters by.
#[derive(Default)]
pub struct HandleNames {
    /// A play that was refused has a name too, on which commands do nothing.
    pub plays: HashMap<Name, Option<VoiceId>>,
    /// An emitter may have been removed since.
    pub emitters: HashMap<Name, EmitterId>,
}
