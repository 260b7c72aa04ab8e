//! The stages of the standard voice.

mod bed;
mod binaural;
mod ear_sums;
mod field;
mod filtering;
mod gain;
mod lone;
mod lowpass;
mod mixdown;
mod panner;
mod paths;
mod position;
mod resampled;
mod reverb_send;
mod sends;
mod shelves;
mod source;
mod width;

use tonegraph_graph::voice::{Lane, VoiceTemplate};
use tonegraph_graph::{Layout, Ramp};

use crate::{Hrtf, Kernels};
pub(crate) use binaural::OwnFilter;
pub(crate) use filtering::FilterStage;
pub(crate) use lone::LoneVoice;
pub use lowpass::VoiceLowpass;
pub(crate) use panner::Panner;
pub(crate) use paths::Paths;
pub(crate) use position::Position;
pub(crate) use reverb_send::ReverbSend;
pub use shelves::ShelfDesign;

/// The standard voice: a clip player, the world's filters, a gain, and the ways into the mix.
///
/// With an `hrtf`, it has the ways for headphones too. A stage that a voice has no use for costs it nothing.
pub fn voice_template(kernels: impl Into<Kernels>, hrtf: Option<&Hrtf>) -> VoiceTemplate {
    let filtered = VoiceTemplate::new(source::ClipStage(kernels.into()))
        .then(filtering::FilterStage::Occlusion)
        .then(filtering::FilterStage::Tone)
        .then(paths::Paths);
    let mut template = filtered.then(gain::VoiceGain).then(reverb_send::ReverbSend).then(field::Field);
    if let Some(hrtf) = hrtf {
        template = template.then(binaural::OwnFilter(hrtf.clone())).then(bed::Bed);
    }
    template.then(position::Position).then(panner::Panner)
}

/// `gain` for one lane of a clip that sounds from a single point, and so is folded to mono.
#[inline(always)]
fn as_point(lane: &Lane, gain: Ramp) -> Ramp {
    match lane.layout {
        Layout::Mono => gain,
        _ if lane.ambisonic.is_some() => Ramp::ZERO,
        layout => gain.times(Ramp::steady(layout.route(lane.channel.into(), Layout::Mono)[0].1)),
    }
}
