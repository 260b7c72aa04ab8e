//! The ways that one voice takes apart from its play's.

use tonegraph_graph::voice::Sends;

use super::routing::Routing;

pub(super) struct Detours {
    /// To a voice input of its own.
    pub routing: Option<Routing>,
    pub sends: Option<Sends>,
}

impl Detours {
    /// Runs on the control side. Most voices have none.
    pub fn new(input: Option<u32>, sends: Option<Sends>) -> Option<Box<Self>> {
        (input.is_some() || sends.is_some()).then(|| Box::new(Self { routing: input.map(Routing::new), sends }))
    }
}
