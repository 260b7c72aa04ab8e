//! Why a call failed, and where in a file the cause is.
//!
//! ```
//! use tonegraph::{ErrorKind, Offline, Settings};
//!
//! let mut engine = Offline::new(Settings::new())?;
//! let error = engine.play("thunder").unwrap_err();
//! assert_eq!(error.kind(), ErrorKind::UnknownName);
//! assert_eq!(error.to_string(), "there is no sound named `thunder`");
//! # Ok::<(), tonegraph::Error>(())
//! ```

mod kind;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use tonegraph_acoustics::MeshError;
pub use tonegraph_director::SoundError;
pub use tonegraph_graph::{ClipError, GraphError};
pub use tonegraph_mixer_model::MixerError;
pub use tonegraph_scheduler::ControlError;

pub use self::kind::ErrorKind;

/// Why a call failed. Its message is complete, and fit to show to whoever wrote the input. A program can go by its [`kind`](Self::kind).
#[derive(Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A graph, or an edit to one, is not valid.
    #[error(transparent)]
    Graph(#[from] GraphError),
    /// A value or a name was refused.
    #[error(transparent)]
    Control(ControlError),
    /// A change to the mixer is not valid.
    #[error(transparent)]
    Mixer(#[from] MixerError),
    /// A sound, a playlist or a parameter is unknown, not valid or not loaded.
    #[error(transparent)]
    Sound(SoundError),
    /// Samples can't be a clip.
    #[error(transparent)]
    Clip(#[from] ClipError),
    /// Triangles can't be a mesh.
    #[error(transparent)]
    Mesh(#[from] MeshError),
    /// A file can't be read, decoded or written.
    #[error("{}: {cause}", path.display())]
    #[non_exhaustive]
    File {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
        /// What the system said, if it was the system that refused.
        io_error: Option<std::io::ErrorKind>,
    },
    /// No play or emitter has this name.
    #[error("{0}")]
    UnknownName(String),
    /// An [`EngineHandle`](crate::EngineHandle) has outlived its engine.
    #[error("the engine has been dropped")]
    EngineDropped,
    /// A command, a definition or an argument makes no sense.
    #[error("{0}")]
    Invalid(String),
    /// No sound card can be opened.
    #[error("can't open an audio device: {0}")]
    Device(String),
    /// A scene has more than one fault.
    #[error("{}", .0.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"))]
    Several(Vec<Error>),
    /// Something in a scene file is at fault.
    #[error("{location}: {cause}{}", location.excerpt())]
    #[non_exhaustive]
    At {
        /// Where it is written.
        location: Location,
        /// What is wrong with it.
        cause: Box<Error>,
    },
}

impl Error {
    pub(crate) fn file(path: &Path, cause: impl fmt::Display) -> Self {
        Self::File { path: path.into(), cause: cause.to_string(), io_error: None }
    }

    /// A file that the system refused to open, read or write.
    pub(crate) fn io(path: &Path, error: &std::io::Error, cause: String) -> Self {
        Self::File { path: path.into(), cause, io_error: Some(error.kind()) }
    }

    /// Fails if there are any faults.
    pub(crate) fn all(mut faults: Vec<Self>) -> Result<(), Self> {
        if faults.len() > 1 { Err(Self::Several(faults)) } else { faults.pop().map_or(Ok(()), Err) }
    }

    /// Adds a location, unless it has one.
    pub(crate) fn at(self, location: &Location) -> Self {
        match self {
            Self::At { .. } | Self::Several(_) => self,
            _ => Self::At { location: location.clone(), cause: Box::new(self) },
        }
    }
}

impl From<ControlError> for Error {
    fn from(error: ControlError) -> Self {
        match error {
            ControlError::Graph(error) => Self::Graph(error),
            _ => Self::Control(error),
        }
    }
}

impl From<SoundError> for Error {
    fn from(error: SoundError) -> Self {
        match error {
            SoundError::Control(error) => error.into(),
            SoundError::Mixer(error) => error.into(),
            SoundError::Invalid(cause) => Self::Invalid(cause),
            _ => Self::Sound(error),
        }
    }
}

/// The message, since this is what `main` and `unwrap` print.
impl fmt::Debug for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

/// A line of a file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "split", derive(serde::Serialize, serde::Deserialize))]
pub struct Location {
    path: Arc<Path>,
    line: usize,
    text: Arc<str>,
}

impl Location {
    const LONGEST_EXCERPT: usize = 160;

    pub(crate) fn new(path: Arc<Path>, line: usize, text: &str) -> Self {
        let printable = text.trim_start().chars().map(|letter| if letter.is_control() { ' ' } else { letter });
        Self { path, line, text: printable.take(Self::LONGEST_EXCERPT).collect::<String>().trim_end().into() }
    }

    /// The file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The line, counted from 1.
    pub fn line(&self) -> usize {
        self.line
    }

    fn excerpt(&self) -> String {
        if self.text.is_empty() { String::new() } else { format!("\n{:>5} | {}", self.line, self.text) }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}", self.path.display(), self.line)
    }
}
