//! The render side of voices: who is playing, who gets lanes, and running the lanes through their templates.

mod admission;
mod bank;
mod pool;
mod ranking;
mod voice;

pub(crate) use bank::Bank;
pub(crate) use pool::{MAX_TEMPLATES, Outlets, Pool, VoiceTable};
pub(crate) use voice::{BUILT_IN_PARAMS, Voice, VoiceStart};
