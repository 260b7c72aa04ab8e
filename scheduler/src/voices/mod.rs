//! The render side of voices: who is playing, who gets lanes, and running the lanes through their templates.

mod admission;
mod bank;
mod crew;
mod feed;
mod gauges;
mod groups;
mod pool;
mod ranking;
mod supply;
mod voice;

pub(crate) use bank::Bank;
pub use feed::{Feed, FeedWriter};
pub(crate) use gauges::Gauges;
pub use gauges::PoolStats;
pub(crate) use pool::{MAX_TEMPLATES, Outlets, Pool, VoiceTable};
use supply::Supply;
pub(crate) use voice::{BUILT_IN_PARAMS, PITCH, Voice, VoiceStart};
