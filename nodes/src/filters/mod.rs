//! Second-order filters.

mod equaliser;
mod filter;
mod section;
mod steady;

pub use equaliser::Equaliser;
pub use filter::Filter;
pub(crate) use section::{Response, Section, prewarp};
