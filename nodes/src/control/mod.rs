//! The control-rate nodes from which a mixer is built.

mod activity;
mod difference;
mod ducker;
mod follower;
mod layer;

pub use activity::Activity;
pub use difference::Difference;
pub use ducker::Ducker;
pub use follower::Follower;
pub use layer::MixLayer;
