//! Runs the graph. Nothing here allocates, frees, locks, waits or makes a system call once it is built.

mod executor;
mod host_input;
mod inputs;
pub(crate) mod kernels;
mod link_state;
mod node_state;
mod overload;
mod resting;
mod swap;
pub(crate) mod values;

pub(crate) use executor::Executor;
pub(crate) use host_input::{InputQueue, InputTap, InputTapReader};
pub(crate) use link_state::{LinkChange, LinkState};
pub(crate) use node_state::{NodeState, PortState, number_ports};
pub(crate) use overload::{OverloadWatch, Verdict};
pub(crate) use resting::Run;
pub(crate) use swap::Swap;
