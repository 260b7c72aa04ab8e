//! Where files come from: folders, memory, zip archives, banks, or a store of your own.
//!
//! A [`FileSystem`] is mounted under a name, and every path that starts with that name is then read from it.
//!
//! ```
//! use tonegraph::Loader;
//! use tonegraph::assets::{Memory, Overlay};
//!
//! let base = Memory::new();
//! base.insert("scene.toml", "scene.duration_s = 1");
//! let mods = Memory::new();
//! mods.insert("scene.toml", "scene.duration_s = 2");
//!
//! let loader = Loader::new().mount("game", Overlay::new().with(base).with(mods));
//! assert_eq!(loader.load("game/scene.toml")?.duration_s(), Some(2.0));
//! # Ok::<(), tonegraph::Error>(())
//! ```

mod archive;
pub(crate) mod bank;
mod file_system;
mod folder;
mod inflate;
mod memory;
mod mounts;
mod names;
mod overlay;
mod patterns;
mod tree;
mod window;

pub use archive::Archive;
pub use bank::BankPart;
pub use file_system::{Entry, FileReader, FileSystem};
pub use folder::Folder;
pub use memory::Memory;
pub(crate) use mounts::{FileVersion, Located, Mounts};
pub(crate) use names::{is_archive, is_audio, is_project_file, is_toml, simplified};
pub use overlay::Overlay;
pub(crate) use patterns::{PatternFinder, is_pattern};
pub use tonegraph_director::Progress;
pub(crate) use window::{Window, sought};
