//! What can be wrong with a graph.

use crate::Signal;

/// Why a graph, or an edit to one, was refused. A `hint` is the end of the message, which suggests a known name.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message documents its variant")]
pub enum GraphError {
    #[error("{name:?} can't be a name: {cause}")]
    InvalidName { name: String, cause: &'static str },
    #[error("there is already a node named `{node}`")]
    DuplicateName { node: String },
    #[error("there is no node named `{node}`{hint}")]
    UnknownNode { node: String, hint: String },
    #[error("this handle's node has been removed")]
    StaleHandle,
    #[error("node `{node}` is the graph's output, and can't be removed")]
    OutputRemoved { node: String },
    #[error("node `{node}` has no {direction} `{port}`{hint}")]
    UnknownPort { node: String, port: String, direction: &'static str, hint: String },
    #[error("node `{node}` has no {direction}")]
    NoPort { node: String, direction: &'static str },
    #[error("can't connect the {from_signal} output `{from}` to the {to_signal} input `{to}`")]
    SignalMismatch { from: String, from_signal: Signal, to: String, to_signal: Signal },
    #[error("`{from}` is already connected to `{to}`")]
    AlreadyConnected { from: String, to: String },
    #[error("`{from}` is not connected to `{to}`")]
    NotConnected { from: String, to: String },
    #[error("these nodes form a cycle: {} -> {}; put a `feedback` node in it", nodes.join(" -> "), nodes.first().map_or("", String::as_str))]
    Cycle { nodes: Vec<String> },
    #[error("node `{node}` has the unknown kind `{kind}`{hint}")]
    UnknownKind { node: String, kind: String, hint: String },
    #[error("node `{node}`, key `{key}`: {cause}")]
    InvalidKey { node: String, key: String, cause: String },
    #[error("`{node}` has no parameter `{param}`{hint}")]
    UnknownParam { node: String, param: String, hint: String },
    #[error("`{param}` of `{node}` must be from {min} to {max}, not {value}")]
    OutOfRange { node: String, param: &'static str, value: f32, min: f32, max: f32 },
    #[error("node `{node}` can't be built: {cause}")]
    InvalidNode { node: String, cause: String },
    #[error("graph format version {version} is not supported; this release reads version 1")]
    UnsupportedVersion { version: u32 },
}
