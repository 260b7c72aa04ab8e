//! Voice templates: the small chain of stages that every playing sound runs through.
//!
//! ```
//! use tonegraph_graph::voice::{VoiceEffect, VoiceTemplate};
//!
//! fn with_radio(standard: VoiceTemplate, hiss: impl VoiceEffect, band: impl VoiceEffect) -> VoiceTemplate {
//!     standard.with_effect(hiss).with_effect(band)
//! }
//! ```
//!
//! A template is compiled once and run on packets of 16 lanes, where a lane is one channel of one voice. To add
//! processing of your own, implement [`VoiceEffect`]. [`VoiceStage`] is the lower level, which sees a whole packet.

mod destinations;
mod effect;
mod packet;
mod placement;
mod propagation;
mod sends;
mod speed;
mod stage;
#[doc(hidden)]
pub mod stretch;
mod template;

pub use destinations::{Destinations, InputRules, Stealing, VoiceLimit};
pub use effect::VoiceEffect;
pub use packet::{GainKnee, Head, LANES, Lane, LaneSet, MAX_VOICE_PARAMS, Packet, PacketState};
pub use placement::{Ambisonic, Course, Placement};
pub use propagation::{ECHO_LINES, NEIGHBOUR_ROOMS, PATH_CHANNELS, Propagation};
pub use sends::{MAX_SENDS, Sends, VoiceSend};
pub use speed::SpeedRamp;
pub use stage::{PacketProcessor, VoiceStage};
pub use template::VoiceTemplate;
