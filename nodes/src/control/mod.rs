//! The control-rate nodes from which a mixer is built.

mod activity;
mod ducker;
mod follower;
mod layer;

pub use activity::Activity;
pub use ducker::Ducker;
pub use follower::Follower;
pub use layer::MixLayer;
