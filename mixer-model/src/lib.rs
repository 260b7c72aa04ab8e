//! A mixer as plain data, and its lowering to graph nodes.
//!
//! It is a part of `tonegraph`, and only what that crate exports stays the same from release to release.
//!
//! A [`Mixer`] needs no engine, so a game server can own one and send its [`Change`]s to clients.
//!
//! ```
//! use tonegraph_mixer_model::{Bus, Change, Duck, Mixer};
//!
//! let mut mixer = Mixer::new();
//! mixer.apply(Bus::new("guns").parent("sfx").gain_db(-3.0))?;
//! mixer.apply(Duck::new("loud", "guns", "ambient").gain_db(-12.0))?;
//! mixer.apply(Change::loading(true))?;
//! # Ok::<(), tonegraph_mixer_model::MixerError>(())
//! ```

mod bus;
mod change;
mod checks;
mod config;
mod duck;
mod effect;
mod error;
mod gains;
mod layer;
mod level;
mod loading;
mod lower;
mod mixer;
mod name;
mod preferences;
mod profile;
mod saved;
mod snapshot;
mod solo;
mod tree;
mod validate;

pub use bus::{Bus, BusSend};
pub use change::Change;
pub use config::{Chain, MixerConfig};
pub use duck::{Duck, DuckKey};
pub use effect::{BuildNode, Effect};
pub use error::MixerError;
pub use gains::{LayerEntry, LayerGain};
pub use layer::{Entry, Layer};
pub use level::Level;
pub use lower::{Lowered, MixerFeatures, ParamChange};
pub use mixer::Mixer;
pub use name::Name;
pub use preferences::{Preferences, db_to_slider, slider_to_db};
pub use profile::Profile;
pub use saved::SavedMix;
pub use snapshot::Snapshot;
