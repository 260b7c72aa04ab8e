//! Level and channel routing.

mod crossfade;
mod gain;
mod invert;
mod pan;
mod remix;

pub use crossfade::{Crossfade, add_copy};
pub use gain::Gain;
pub use invert::Invert;
pub use pan::Pan;
pub(crate) use pan::pan_route;
pub use remix::Remix;
