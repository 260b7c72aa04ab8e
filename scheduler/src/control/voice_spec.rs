//! Checks one voice of a recipe, and puts it into the renderer's units.

use std::sync::Arc;

use smallvec::SmallVec;
use tonegraph_graph::units::seconds_to_frames;
use tonegraph_graph::{Param, Playhead};

use super::recipe::{ENDLESS_FRAMES, PlayRecipe, VoiceRecipe, VoiceSource};
use crate::error::ControlError;
use crate::rules::VoiceRole;
use crate::settings::Settings;
use crate::templates::Templates;
use crate::voice_graph::VoicePlan;
use crate::voices::{GraphSpec, Span, VoiceSpec};

/// For each voice of a play, its graph. It is empty if none has one.
pub(super) type VoiceGraphs = Vec<Option<(Arc<VoicePlan>, Box<GraphSpec>)>>;

/// Refuses all that [`voice_spec`] would.
pub(super) fn check_voices(play: &PlayRecipe<'_>, templates: &Templates) -> Result<VoiceGraphs, ControlError> {
    let mut graphs = VoiceGraphs::new();
    for (index, voice) in play.voices.iter().enumerate() {
        let template = template_of(voice, templates)?;
        for (name, value) in play.effect_params {
            templates.resolve(template, play.label, name, *value)?;
        }
        if let Some(recipe) = &voice.graph {
            let plan = recipe.graph.plan_for(voice.clip.layout())?;
            let params = plan.values(play.label, recipe.values.iter().copied())?;
            let spec = GraphSpec::new(&plan, recipe.seed, recipe.repeats, params);
            graphs.resize(play.voices.len(), None);
            graphs[index] = Some((plan, Box::new(spec)));
        }
    }
    Ok(graphs)
}

pub(super) fn template_of(voice: &VoiceRecipe<'_>, templates: &Templates) -> Result<usize, ControlError> {
    voice.template.map_or(Ok(0), |name| templates.find(name))
}

/// It has yet to be given its graph and its input. `lead_in_end` is the position from which its delay counts.
#[inline]
pub(super) fn voice_spec(
    voice: &VoiceRecipe<'_>,
    template: usize,
    play: &PlayRecipe<'_>,
    lead_in_end: f64,
    settings: &Settings,
    templates: &Templates,
) -> Result<VoiceSpec, ControlError> {
    let mut spec = VoiceSpec {
        role: voice.role,
        span: span_of(voice, play, lead_in_end, settings.sample_rate),
        clip: voice.clip.clone(),
        bank: templates.bank(template),
        params: SmallVec::new(),
        ambisonic: voice.ambisonic,
        graph: None,
        input: None,
        sends: voice.sends,
    };
    set_template_params(&mut spec, voice, template, play, templates)?;
    Ok(spec)
}

fn set_template_params(
    spec: &mut VoiceSpec,
    voice: &VoiceRecipe<'_>,
    template: usize,
    play: &PlayRecipe<'_>,
    templates: &Templates,
) -> Result<(), ControlError> {
    let built_in = [voice.gain_db, voice.pitch, voice.pan];
    for (index, param) in templates.params(template).iter().enumerate() {
        spec.params.push(Param::to_rendered(param, built_in.get(index).copied().unwrap_or(param.value())));
    }
    // A template of the program's own may have no filter.
    if let Some(Ok((index, value))) = voice.cutoff_hz.map(|hz| templates.resolve(template, "", "cutoff_hz", hz)) {
        spec.params[index] = value;
    }
    for (name, value) in play.effect_params {
        let (index, value) = templates.resolve(template, play.label, name, *value)?;
        spec.params[index] = value;
    }
    Ok(())
}

fn span_of(voice: &VoiceRecipe<'_>, play: &PlayRecipe<'_>, lead_in_end: f64, sample_rate: u32) -> Span {
    let mut playhead = match &voice.source {
        VoiceSource::Clip => Playhead::new(voice.clip.frames(), voice.repeat.clone()),
        VoiceSource::Stream(stream) => Playhead::new(stream.frames(), voice.repeat.clone()),
        VoiceSource::Generated { frames } => Playhead::new(*frames, voice.repeat.clone()),
        VoiceSource::Live(_) => Playhead::new(ENDLESS_FRAMES, Some(0..ENDLESS_FRAMES)),
    };
    let rate = play.pitch * play.sound_pitch * play.tempo;
    // A source's envelopes take their time whatever the pitch.
    let is_generated = matches!(voice.source, VoiceSource::Generated { .. });
    playhead.set_pitch(
        if is_generated { play.tempo } else { voice.pitch * rate },
        voice.clip.sample_rate(),
        sample_rate,
    );
    // The speed follows from the playhead's rounded step, so that the timeline and the playhead never drift apart.
    let speed = playhead.step() as f64 / Playhead::ONE as f64 / f64::from(rate);
    let offset = match voice.role {
        VoiceRole::Body | VoiceRole::InnerLeadIn => lead_in_end + seconds_to_frames(voice.delay_s, sample_rate) as f64,
        VoiceRole::LeadIn | VoiceRole::Ending => 0.0,
    };
    Span { offset, speed, playhead }
}
