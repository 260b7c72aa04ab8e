//! What a bank says about itself.

use std::io::Read;
use std::path::Path;

use serde::{Deserialize, Serialize};
use tonegraph_director::ClipBank;

use crate::Name;
use crate::assets::{Archive, FileSystem};
use crate::files::explain;

/// Which of a project's clips a bank holds.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum BankPart {
    /// All of them.
    Whole,
    /// Those of a group. The group `resident` has the sounds that name neither a group nor a level.
    Group(Name),
    /// Those of a level's own sounds.
    Level(Name),
    /// Those that a locale's tables name. No group's or level's bank has them.
    Locale(Name),
}

impl BankPart {
    /// The part that holds a clip of a group, which is in a locale's table or not.
    pub(crate) fn of(group: &Name, locale: Option<&Name>) -> Self {
        match (locale, group.strip_prefix(ClipBank::LEVEL_PREFIX)) {
            (Some(locale), _) => Self::Locale(locale.clone()),
            (None, Some(level)) => Self::Level(level.into()),
            (None, None) => Self::Group(group.clone()),
        }
    }

    /// Whether it is the one whose script runs.
    pub(crate) fn is_main(&self) -> bool {
        *self == Self::Whole || *self == Self::Group(ClipBank::RESIDENT.into())
    }

    /// The group that is loaded and unloaded with it.
    pub(crate) fn own_group(&self) -> Option<&Name> {
        if let Self::Group(group) = self
            && !self.is_main()
        {
            Some(group)
        } else {
            None
        }
    }
}

impl std::fmt::Display for BankPart {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Whole => write!(formatter, "the whole project"),
            Self::Group(name) => write!(formatter, "group `{name}`"),
            Self::Level(name) => write!(formatter, "level `{name}`"),
            Self::Locale(name) => write!(formatter, "locale `{name}`"),
        }
    }
}

/// Its paths start from the bank's root, and have forward slashes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Manifest {
    pub version: u32,
    pub project: String,
    pub part: BankPart,
    /// A checksum of the definitions and of the clips' names, which the banks of one project must agree on.
    pub edition: u32,
    /// The files that are read as one scene, and the folder that a command's paths start from.
    pub scenes: Vec<String>,
    pub folder: String,
    /// The bytes of clips that its settings and its profile allow.
    pub clip_budget: Option<u64>,
    /// The definitions and the files of nodes, which every part has.
    pub shared: Vec<String>,
    pub clips: Vec<String>,
    /// The clips in the project's other banks.
    pub elsewhere: Vec<String>,
}

impl Manifest {
    pub const NAME: &str = "tonegraph-bank.json";
    pub const VERSION: u32 = 1;
    const MAX_BYTES: u64 = 64 << 20;

    pub(super) fn read(archive: &Archive) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }

        let mut bytes = Vec::new();
        let read =
            archive.open(Path::new(Self::NAME)).and_then(|file| file.take(Self::MAX_BYTES).read_to_end(&mut bytes));
        read.map_err(|error| format!("it is damaged or not a bank (`{}`: {})", Self::NAME, explain(&error)))?;
        let damaged = |error| format!("its manifest is damaged ({error})");
        match serde_json::from_slice(&bytes).map_err(damaged)? {
            Versioned { version: Self::VERSION } => serde_json::from_slice(&bytes).map_err(damaged),
            Versioned { version } => {
                Err(format!("bank version {version} is not supported; this release reads version {}", Self::VERSION))
            }
        }
    }
}
