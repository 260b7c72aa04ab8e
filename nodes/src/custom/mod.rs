//! Short ways to a node of one's own.

mod channel_effect;
mod fundsp;
mod sample_effect;

use std::sync::atomic::{AtomicU64, Ordering};

pub use self::channel_effect::ChannelEffect;
pub use self::fundsp::Fundsp;
pub use self::sample_effect::SampleEffect;

/// A fingerprint for code, which can't be compared. So each piece that is wrapped counts as different.
fn new_identity() -> u64 {
    static WRAPPED: AtomicU64 = AtomicU64::new(1);
    WRAPPED.fetch_add(1, Ordering::Relaxed)
}
