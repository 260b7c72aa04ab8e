//! Measures, compares, draws and stores rendered sound. `testing` shows it to users.

mod canvas;
mod compare;
mod expect;
mod failure;
mod map;
mod measure;
mod picture;
mod recording;
mod reference;
mod take;
mod track;

pub(crate) use compare::Stretch;
pub use expect::Expect;
pub use failure::Failure;
pub use map::SoundMap;
pub(crate) use measure::first_click;
pub use picture::picture;
pub(crate) use picture::{draw, draw_excerpt};
pub use recording::Recording;
pub(crate) use recording::TrackPair;
pub(crate) use reference::{release_of, stem_file, version_of};
pub use take::Take;
pub(crate) use track::{Spool, Track};
