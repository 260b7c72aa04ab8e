//! Runs the graph. Nothing here allocates, frees, locks, waits or makes a system call once it is built.

mod executor;
mod inputs;
mod kernels;
mod link_state;
mod node_state;
mod overload;
mod swap;

pub(crate) use executor::Executor;
pub(crate) use link_state::{LinkChange, LinkState};
pub(crate) use node_state::NodeState;
pub(crate) use swap::Swap;
