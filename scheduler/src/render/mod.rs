//! The render side. Nothing here allocates, frees, locks, waits or makes a system call once it is built.

mod agenda;
mod executor;
mod inputs;
mod kernels;
mod link_state;
mod node_state;
mod overload;
mod renderer;
mod reporter;

pub(crate) use agenda::Agenda;
pub(crate) use link_state::LinkState;
pub(crate) use node_state::NodeState;
pub(crate) use renderer::RenderEnds;
pub use renderer::Renderer;
pub(crate) use reporter::Reporter;
