//! What can be wrong with a mixer.

use crate::Name;

/// Why a change to a mixer was refused. `table` is the kind of thing, as files call it: `bus`, `duck` and so on.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message documents its variant")]
pub enum MixerError {
    #[error("there is no {table} named `{name}`{hint}")]
    #[non_exhaustive]
    Unknown { table: &'static str, name: Name, hint: String },
    #[error("{table} `{name}`, key `{key}`: {cause}")]
    #[non_exhaustive]
    Invalid { table: &'static str, name: Name, key: &'static str, cause: String },
    #[error("these buses feed each other in a cycle, by `parent` or `sends`: {} -> {}", buses.join(" -> "), buses[0])]
    #[non_exhaustive]
    Cycle { buses: Vec<Name> },
    #[error("the bus `master` can't be removed or given a parent")]
    Master,
    #[error("mixer format version {version} is not supported; this release reads version 1")]
    #[non_exhaustive]
    UnsupportedVersion { version: u32 },
}
