//! The stages of the standard voice.

mod gain;
mod lowpass;
mod panner;
mod source;

use tonegraph_graph::voice::VoiceTemplate;

use crate::Resampler;
pub use lowpass::VoiceLowpass;

/// The standard voice: a clip player, a gain and a panner.
pub fn voice_template(resampler: Resampler) -> VoiceTemplate {
    VoiceTemplate::new(source::Source(resampler)).then(gain::VoiceGain).then(panner::Panner)
}
