//! What can be wrong with a mixer.

use crate::Name;

/// Why a change to a mixer was refused.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum MixerError {
    /// Nothing has this name.
    #[error("there is no {table} named `{name}`{hint}")]
    #[non_exhaustive]
    Unknown {
        /// The kind of thing, as files call it.
        table: &'static str,
        /// The name at fault.
        name: Name,
        /// The end of the message, which suggests a known name.
        hint: String,
    },
    /// A definition has a bad value.
    #[error("{table} `{name}`, key `{key}`: {cause}")]
    #[non_exhaustive]
    Invalid {
        /// The kind of thing, as files call it.
        table: &'static str,
        /// The name at fault.
        name: Name,
        /// The key at fault.
        key: &'static str,
        /// What is wrong.
        cause: String,
    },
    /// A bus would feed itself.
    #[error("these buses feed each other in a cycle, by `parent` or `sends`: {} -> {}", buses.join(" -> "), buses[0])]
    #[non_exhaustive]
    Cycle {
        /// Their names, in order.
        buses: Vec<Name>,
    },
    /// The root of the tree must stay as it is.
    #[error("the bus `master` can't be removed or given a parent")]
    Master,
    /// A later release wrote it.
    #[error("mixer format version {version} is not supported; this release reads version 1")]
    #[non_exhaustive]
    UnsupportedVersion {
        /// The version that it claims.
        version: u32,
    },
}
