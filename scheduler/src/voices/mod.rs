//! The render side of plays: their timelines, who gets lanes, and running the lanes through their templates.
//!
//! A *play* has one timeline, and a *voice* for each clip on it. A voice that is heard has a *lane* for each channel.
//! `pool` runs each block: `music` and `lines` decide whose turn it is, and `budget` who is heard.

mod bank;
mod banks;
mod budget;
mod context;
mod detours;
mod feed_reader;
mod gauges;
mod graph_stage;
mod groups;
mod level;
mod lines;
mod music;
mod own_graph;
mod parallel_reader;
mod play;
mod pool;
mod ranking;
mod routing;
mod score_reader;
mod span;
mod starting;
mod table;
mod timeline;
mod voice;

pub(crate) use bank::Bank;
pub(crate) use banks::MAX_TEMPLATES;
pub(crate) use gauges::{ClockGauge, Gauges};
pub use gauges::{Mark, PoolStats};
pub(crate) use own_graph::GraphSpec;
pub(crate) use play::{LivePlay, PlaySpec};
pub(crate) use pool::{Outlets, Pool, PoolMemory};
pub(crate) use span::Span;
pub(crate) use voice::{Voice, VoiceSpec};
