//! Describes audio graphs: names, typed ports, the node traits, validation, serde and dumps.
//!
//! It is a part of `tonegraph`, and only what that crate exports stays the same from release to release.
//!
//! Nothing here runs a graph.
//!
//! ```
//! use tonegraph_graph::{Graph, Sum};
//!
//! let mut graph = Graph::new();
//! graph.add("group", Sum::new())?;
//! graph.connect("group", "out")?;
//! assert!(graph.to_string().contains("group -> out"));
//! # Ok::<(), tonegraph_graph::GraphError>(())
//! ```

#[doc(hidden)]
pub mod any_case;
mod automation;
mod block;
pub mod check;
mod clip;
mod config;
mod context;
mod coverage;
mod decibels;
mod description;
mod diagram;
mod document;
mod dry_wet;
mod endpoint;
mod error;
mod exposure;
mod graph;
mod guard;
mod io;
mod layout;
mod node;
mod node_table;
pub mod order;
mod param;
mod patch;
mod placing;
mod playhead;
mod port;
pub mod random;
mod readout;
mod registry;
mod samples;
pub mod splice;
mod structural;
mod subgraph;
pub mod suggest;
mod svg;
mod trigger;
pub mod units;
pub mod voice;

pub use automation::{Automation, Detail, ValueId};
pub use block::{BLOCK_FRAMES, Block, Ramp};
pub use clip::{Clip, ClipError, ClipLoader, ClipRef, FileStamp, Origin, SAMPLE_RATES, WeakClip};
pub use config::Config;
pub use context::{EngineContext, FullOcclusion, VoiceContext, VoiceStart};
pub use decibels::Decibels;
pub use description::Description;
pub use diagram::{Diagram, DiagramEdge, DiagramNode};
pub use document::{EdgeSpec, GraphSpec, NodeSpec};
pub use dry_wet::MIX;
pub use endpoint::{Endpoint, fold_name};
pub use error::{GraphError, NodeError};
pub use exposure::NodeParam;
pub use graph::{Edge, Graph};
pub use guard::Guard;
pub use io::{Io, IoParts, Reading};
pub use layout::{Layout, MAX_CHANNELS, Route, Side};
pub use node::{Node, Processor, Role, Setup, Simd, Tail};
pub use node_table::NodeId;
#[doc(hidden)]
pub use node_table::Slot as NodeSlot;
pub use param::Param;
pub use patch::{Patch, PatchContents};
pub use playhead::Playhead;
pub use port::{MAX_AUDIO_PORTS, Port, Ports, Signal, Width};
pub use readout::Readout;
pub use registry::Registry;
#[doc(hidden)]
pub use samples::Samples;
pub use structural::{Feedback, LoudestVoice, Sum, VoiceInput};
#[doc(hidden)]
pub use svg::escape_markup;
pub use trigger::{Trigger, Triggers};

/// Builder methods that set the field of the same name, after passing the argument through any `=> function`.
#[doc(hidden)]
#[macro_export]
macro_rules! setters {
    ($($(#[$doc:meta])* $field:ident: $type:ty $(=> $wrap:expr)?,)*) => {$(
        $(#[$doc])*
        pub fn $field(mut self, $field: $type) -> Self {
            $(let $field = $wrap($field);)?
            self.$field = $field.into();
            self
        }
    )*};
}
