//! Sorts errors by what a program can do about them.

use super::{ControlError, Error, GraphError, MeshError, MixerError, SoundError};

/// What kind of fault an [`Error`] is, wherever it arose.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Nothing has this name: a sound, a bus, a node, a port, a parameter or anything else.
    UnknownName,
    /// A value, a definition or a command makes no sense.
    Invalid,
    /// Nodes or buses can't be connected or disconnected in this way.
    Wiring,
    /// What a handle named has been removed. A node's handle from another graph or engine gives this too.
    StaleHandle,
    /// The handle of a play, an emitter, a sound or a game parameter belongs to another engine.
    ForeignHandle,
    /// The engine has been dropped.
    EngineDropped,
    /// A clip has yet to be loaded, so the same call may succeed later.
    NotLoaded,
    /// A sound's clip could not be loaded.
    MissingClip,
    /// The renderer has stalled, so the same call may succeed later.
    Backlog,
    /// A graph or a mesh is past a limit of size or memory.
    TooLarge,
    /// There is no such file.
    FileNotFound,
    /// The system refused to read or write a file.
    Io,
    /// What a file holds can't be used.
    BadFile,
    /// A stored graph or mixer is of a version that this release can't read.
    UnsupportedVersion,
    /// No sound card can be opened.
    Device,
}

impl Error {
    /// What kind of fault it is. For a fault in a scene that is its cause's kind, and for several it is the first one's.
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::Graph(error) => of_graph(error),
            Self::Control(error) => of_control(error),
            Self::Mixer(error) => of_mixer(error),
            Self::Sound(error) => of_sound(error),
            Self::File { io_error: Some(std::io::ErrorKind::NotFound), .. } => ErrorKind::FileNotFound,
            Self::File { io_error: Some(_), .. } => ErrorKind::Io,
            Self::File { .. } => ErrorKind::BadFile,
            Self::UnknownName(_) => ErrorKind::UnknownName,
            Self::EngineDropped => ErrorKind::EngineDropped,
            Self::Mesh(MeshError::TooManyTriangles | MeshError::TooManyMaterials) => ErrorKind::TooLarge,
            Self::Clip(_) | Self::Mesh(_) | Self::Invalid(_) => ErrorKind::Invalid,
            Self::Device(_) => ErrorKind::Device,
            Self::Several(errors) => errors.first().map_or(ErrorKind::Invalid, Self::kind),
            Self::At { cause, .. } => cause.kind(),
        }
    }
}

fn of_graph(error: &GraphError) -> ErrorKind {
    use GraphError::*;
    match error {
        UnknownNode { .. } | UnknownPort { .. } | UnknownKind { .. } | UnknownParam { .. } => ErrorKind::UnknownName,
        NoPort { .. } | SignalMismatch { .. } | AlreadyConnected { .. } | NotConnected { .. } | Cycle { .. } => {
            ErrorKind::Wiring
        }
        StaleHandle => ErrorKind::StaleHandle,
        TooLarge | OutOfMemory { .. } => ErrorKind::TooLarge,
        UnsupportedVersion { .. } => ErrorKind::UnsupportedVersion,
        _ => ErrorKind::Invalid,
    }
}

fn of_control(error: &ControlError) -> ErrorKind {
    match error {
        ControlError::Graph(error) => of_graph(error),
        ControlError::UnknownTemplate { .. } => ErrorKind::UnknownName,
        ControlError::Backlog => ErrorKind::Backlog,
        _ => ErrorKind::Invalid,
    }
}

fn of_mixer(error: &MixerError) -> ErrorKind {
    match error {
        MixerError::Unknown { .. } => ErrorKind::UnknownName,
        MixerError::Cycle { .. } => ErrorKind::Wiring,
        MixerError::UnsupportedVersion { .. } => ErrorKind::UnsupportedVersion,
        _ => ErrorKind::Invalid,
    }
}

fn of_sound(error: &SoundError) -> ErrorKind {
    match error {
        SoundError::Control(error) => of_control(error),
        SoundError::Mixer(error) => of_mixer(error),
        SoundError::Unknown { .. } => ErrorKind::UnknownName,
        SoundError::MissingClip { .. } => ErrorKind::MissingClip,
        SoundError::NotLoaded { .. } => ErrorKind::NotLoaded,
        SoundError::StaleEmitter => ErrorKind::StaleHandle,
        SoundError::ForeignHandle => ErrorKind::ForeignHandle,
        _ => ErrorKind::Invalid,
    }
}
