//! The handles that a program holds. Each knows its engine, so that one from another is noticed.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::atomic::{self, AtomicU32};

use serde::{Serialize, Serializer};
use slotmap::{Key, KeyData};

use crate::error::SoundError;

slotmap::new_key_type! {
    pub(crate) struct PlayKey;
    pub(crate) struct EmitterKey;
}

/// Tells an engine from the others in a process. No engine has the default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct EngineId(u32);

impl EngineId {
    pub fn unique() -> Self {
        static ENGINES: AtomicU32 = AtomicU32::new(1);
        Self(ENGINES.fetch_add(1, atomic::Ordering::Relaxed))
    }

    fn from_bits(bits: u64) -> Self {
        Self(bits.try_into().unwrap_or_default())
    }

    /// Refuses a handle that was made by `other`.
    pub fn check(self, other: Self) -> Result<(), SoundError> {
        if self == other { Ok(()) } else { Err(SoundError::ForeignHandle) }
    }
}

/// A handle to one play, with all its layers. Once that has stopped, commands on the handle do nothing.
///
/// It prints, serialises and compares as the number of the play, counted from 0, so the events of two runs can be compared.
#[derive(Clone, Copy)]
pub struct VoiceId {
    pub(crate) number: u64,
    pub(crate) key: PlayKey,
    pub(crate) engine: EngineId,
}

impl VoiceId {
    /// The number of the play.
    pub fn number(self) -> u64 {
        self.number
    }

    /// The handle as plain numbers, for another language to hold. The first is its [`number`](Self::number).
    pub fn to_bits(self) -> [u64; 3] {
        [self.number, self.key.data().as_ffi(), self.engine.0.into()]
    }

    /// The way back, within one process. Any numbers are safe, since the engine checks each handle that it is given.
    pub fn from_bits([number, key, engine]: [u64; 3]) -> Self {
        Self { number, key: KeyData::from_ffi(key).into(), engine: EngineId::from_bits(engine) }
    }
}

impl PartialEq for VoiceId {
    fn eq(&self, other: &Self) -> bool {
        self.number == other.number
    }
}

impl Eq for VoiceId {}

impl PartialOrd for VoiceId {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for VoiceId {
    fn cmp(&self, other: &Self) -> Ordering {
        self.number.cmp(&other.number)
    }
}

impl Hash for VoiceId {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.number.hash(state);
    }
}

impl fmt::Debug for VoiceId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "#{}", self.number)
    }
}

impl Serialize for VoiceId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_u64(self.number)
    }
}

/// A handle to an [`Emitter`](crate::Emitter). Once that is removed, using the handle is an error.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EmitterId {
    pub(crate) key: EmitterKey,
    pub(crate) engine: EngineId,
}

impl EmitterId {
    /// The handle as plain numbers, for another language to hold.
    pub fn to_bits(self) -> [u64; 2] {
        [self.key.data().as_ffi(), self.engine.0.into()]
    }

    /// The way back, within one process. Any numbers are safe, since the engine checks each handle that it is given.
    pub fn from_bits([key, engine]: [u64; 2]) -> Self {
        Self { key: KeyData::from_ffi(key).into(), engine: EngineId::from_bits(engine) }
    }
}

/// A sound's name, looked up once. It stays good for the engine's life, and follows redefinitions and levels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SoundId {
    pub(crate) index: usize,
    pub(crate) engine: EngineId,
}

/// A game parameter's name, looked up once. It stays good for the engine's life.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ParameterId {
    pub(crate) index: usize,
    pub(crate) engine: EngineId,
}
