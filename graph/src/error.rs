//! What can be wrong with a graph.

/// Sub-graphs that use each other can multiply without bound.
pub(crate) const MAX_NODES: usize = 100_000;
pub(crate) const MAX_EDGES: usize = 1_000_000;

/// Why a graph, or an edit to one, was refused.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum GraphError {
    /// A node can't have this name.
    #[error("{name:?} can't be a name: {cause}")]
    InvalidName {
        /// The name at fault.
        name: String,
        /// What is wrong.
        cause: &'static str,
    },
    /// The name is taken.
    #[error("there is already a node named `{node}`")]
    DuplicateName {
        /// The node's name.
        node: String,
    },
    /// No node has this name.
    #[error("there is no node named `{node}`{hint}")]
    UnknownNode {
        /// The node's name.
        node: String,
        /// The end of the message, which suggests a known name.
        hint: String,
    },
    /// A [`NodeId`](crate::NodeId) has outlived its node, or is another graph's.
    #[error("this handle's node has been removed, or is in another graph")]
    StaleHandle,
    /// The node that is heard must stay.
    #[error("node `{node}` is the graph's output, and can't be removed")]
    OutputRemoved {
        /// The node's name.
        node: String,
    },
    /// The node has no port of this name.
    #[error("node `{node}` has no {direction} `{port}`{hint}")]
    UnknownPort {
        /// The node's name.
        node: String,
        /// The port that was named.
        port: String,
        /// `input` or `output`.
        direction: &'static str,
        /// The end of the message, which suggests a known name.
        hint: String,
    },
    /// The node has no port on this side.
    #[error("node `{node}` has no {direction}")]
    NoPort {
        /// The node's name.
        node: String,
        /// `input` or `output`.
        direction: &'static str,
    },
    /// The two ports carry different signals.
    #[error("can't connect the {from_signal} output `{from}` to the {to_signal} input `{to}`")]
    SignalMismatch {
        /// The output.
        from: String,
        /// What the output carries.
        from_signal: &'static str,
        /// The input.
        to: String,
        /// What the input takes.
        to_signal: &'static str,
    },
    /// The edge is there already.
    #[error("`{from}` is already connected to `{to}`")]
    AlreadyConnected {
        /// The output.
        from: String,
        /// The input.
        to: String,
    },
    /// The edge is not there.
    #[error("`{from}` is not connected to `{to}`")]
    NotConnected {
        /// The output.
        from: String,
        /// The input.
        to: String,
    },
    /// A cycle has no feedback node in it.
    #[error("these nodes form a cycle: {} -> {}; put a `feedback` node in it", nodes.join(" -> "), nodes.first().map_or("", String::as_str))]
    Cycle {
        /// Their names, in order.
        nodes: Vec<String>,
    },
    /// The kind has not been registered.
    #[error("node `{node}` has the unknown kind `{kind}`{hint}")]
    UnknownKind {
        /// The node's name.
        node: String,
        /// The kind that was named.
        kind: String,
        /// The end of the message, which suggests a known name.
        hint: String,
    },
    /// A key is unknown, or its value is of the wrong type.
    #[error("node `{node}`, key `{key}`: {cause}")]
    InvalidKey {
        /// The node's name.
        node: String,
        /// The key at fault.
        key: String,
        /// What is wrong.
        cause: String,
    },
    /// The node has no such parameter.
    #[error("`{node}` has no parameter `{param}`{hint}")]
    UnknownParam {
        /// The node's name.
        node: String,
        /// The parameter's key.
        param: String,
        /// The end of the message, which suggests a known name.
        hint: String,
    },
    /// A value is outside its parameter's range.
    #[error("`{param}` of `{node}` must be from {min} to {max}, not {value}")]
    OutOfRange {
        /// The node's name.
        node: String,
        /// The parameter's key.
        param: &'static str,
        /// The value that was given.
        value: f32,
        /// The least that it can be.
        min: f32,
        /// The most that it can be.
        max: f32,
    },
    /// The node refused to be built.
    #[error("node `{node}` can't be built: {cause}")]
    InvalidNode {
        /// The node's name.
        node: String,
        /// What is wrong.
        cause: String,
    },
    /// The graph is full.
    #[error("a graph can have {MAX_NODES} nodes and {MAX_EDGES} edges at most")]
    TooLarge,
    /// The graph's delays, reverbs and other processors would take too much memory.
    #[error(
        "the graph's nodes would take {needed_mib} MiB of memory, and the most is {most_mib}; `{node}` takes the most"
    )]
    OutOfMemory {
        /// The node that takes the most.
        node: String,
        /// What they would take together.
        needed_mib: u64,
        /// The limit.
        most_mib: u64,
    },
    /// A later release wrote it.
    #[error("graph format version {version} is not supported; this release reads version 1")]
    UnsupportedVersion {
        /// The version that it claims.
        version: u32,
    },
}

/// Why a node could not be built. Any error or string converts to it with `?` or `.into()`.
pub type NodeError = Box<dyn std::error::Error + Send + Sync>;
