//! What the three parts say to each other.

use std::ops::Range;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use tonegraph_director::LoadJob;

use super::clip_pieces::{ClipPiece, Format, PackedFloats};
use crate::files::Piece;
use crate::scene::ScenePiece;
use crate::{Error, Settings};

/// A message, by the part that it is for.
pub enum Message {
    /// For the [`Supplier`](super::Supplier).
    Request(Request),
    /// For the [`Streamer`](super::Streamer).
    Order(Order),
    /// For the [`Player`](super::Player).
    Delivery(Delivery),
}

/// What a [`Player`](super::Player) starts from.
#[derive(Serialize, Deserialize)]
pub struct Setup {
    settings: Settings,
    /// The SOFA file that the settings name.
    head: Option<ByteBuf>,
}

impl Setup {
    /// Reads the file that the settings name, if they do.
    pub fn new(settings: Settings) -> Result<Self, Error> {
        settings.check().map_err(|(_, error)| error)?;
        let head = settings.hrtf.as_ref().map(|path| settings.mounts.bytes(path)).transpose()?;
        Ok(Self { settings, head: head.map(ByteBuf::from) })
    }

    /// Frames a second.
    pub fn sample_rate(&self) -> u32 {
        self.settings.sample_rate
    }

    /// How many channels the output has.
    pub fn channels(&self) -> usize {
        self.settings.output.layout().channels()
    }

    pub(super) fn into_settings(self) -> Settings {
        let Self { mut settings, head } = self;
        if let Some((path, bytes)) = settings.hrtf.as_ref().zip(head) {
            settings.mounts.embed(path, bytes.into_vec().into());
        }
        settings
    }
}

/// A message for the [`Supplier`](super::Supplier).
#[derive(Serialize, Deserialize)]
pub struct Request(pub(super) RequestKind);

#[derive(Serialize, Deserialize)]
pub(super) enum RequestKind {
    /// Asks how much memory a clip will take.
    Size(LoadJob),
    Read(LoadJob),
}

/// A message for the [`Streamer`](super::Streamer). Files and feeds are known by numbers.
#[derive(Serialize, Deserialize)]
pub struct Order(pub(super) OrderKind);

#[derive(Serialize, Deserialize)]
pub(super) enum OrderKind {
    AddFile { file: u64, job: LoadJob, bytes: ByteBuf },
    RemoveFile(u64),
    Decode { file: u64, feed: u64, position: usize },
    EndFeed(u64),
}

/// A message for the [`Player`](super::Player).
#[derive(Serialize, Deserialize)]
pub struct Delivery(pub(super) DeliveryKind);

#[derive(Serialize, Deserialize)]
pub(super) enum DeliveryKind {
    Scene(Box<ScenePiece>),
    /// The pieces so far are a whole scene, to be loaded under this number or in the place of the one that has it.
    Load {
        number: u32,
        changed_clips: Vec<PathBuf>,
    },
    Unload {
        number: u32,
    },
    Size {
        job: LoadJob,
        bytes: usize,
    },
    Failure {
        job: LoadJob,
        cause: String,
    },
    Clip {
        job: LoadJob,
        piece: ClipPiece,
    },
    Stream {
        job: LoadJob,
        head: Box<SentHead>,
    },
    Decoded {
        feed: u64,
        piece: Result<SentPiece, String>,
    },
}

#[derive(Serialize, Deserialize)]
pub(super) struct SentHead {
    pub file: u64,
    pub format: Format,
    pub frames: usize,
    pub loop_frames: Range<usize>,
    pub start: SentPiece,
    pub budgeted_bytes: usize,
}

#[derive(Serialize, Deserialize)]
pub(super) struct SentPiece {
    samples: Vec<PackedFloats>,
    from: usize,
}

impl From<&Piece> for SentPiece {
    fn from(piece: &Piece) -> Self {
        Self { samples: piece.samples.iter().map(|channel| PackedFloats::of(channel)).collect(), from: piece.from }
    }
}

impl From<SentPiece> for Piece {
    fn from(piece: SentPiece) -> Self {
        Self { samples: piece.samples.iter().map(|channel| channel.samples().collect()).collect(), from: piece.from }
    }
}

impl From<RequestKind> for Message {
    fn from(kind: RequestKind) -> Self {
        Self::Request(Request(kind))
    }
}

impl From<OrderKind> for Message {
    fn from(kind: OrderKind) -> Self {
        Self::Order(Order(kind))
    }
}

impl From<DeliveryKind> for Message {
    fn from(kind: DeliveryKind) -> Self {
        Self::Delivery(Delivery(kind))
    }
}
