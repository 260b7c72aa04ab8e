//! The values of the keys in a play's graphs, which come from its sound's curves and from the program.

use std::borrow::Cow;

use smallvec::SmallVec;
use tonegraph_graph::suggest::hint;
use tonegraph_graph::{GraphError, random};
use tonegraph_scheduler::{ENDLESS_FRAMES, GraphRecipe, Tween, VoiceGraph};

use super::{Context, Play, Values};
use crate::error::SoundError;
use crate::ids::PlayKey;
use crate::library::{CANT_LOOP, Curve, CurveTarget, Pick, Target};

/// A curve for it goes to a voice's graph if that has such a key, and otherwise to a lowpass of its own.
pub(super) const CUTOFF: &str = "cutoff_hz";

impl<'a> Values<'a> {
    /// The key of a voice's graph that a curve sets.
    pub(super) fn graph_key<'c>(self, pick: &Pick, curve: &'c Curve) -> Option<&'c str> {
        let key = match &curve.target {
            Target::Key(key) => &**key,
            Target::Voice(CurveTarget::CutoffHz) => CUTOFF,
            Target::Voice(_) => return None,
        };
        self.record.graph(pick)?.has_key(key).then_some(key)
    }

    fn curve_value(self, pick: &Pick, curve: &Curve) -> f32 {
        let own = || curve.points.at(self.parameter(&curve.parameter));
        if curve.target == CurveTarget::CutoffHz { self.of_voice(pick).cutoff_hz.unwrap_or_else(own) } else { own() }
    }

    /// The program's come last, and so win.
    fn graph_values(self, pick: &'a Pick) -> SmallVec<[(&'a str, f32); 4]> {
        let curves = self.record.voicing(pick).curves.iter();
        let of_curves = curves.filter_map(|curve| Some((self.graph_key(pick, curve)?, self.curve_value(pick, curve))));
        let given = self.record.options.iter().flat_map(|options| &options.graph_values);
        of_curves.chain(given.map(|(key, value)| (&**key, *value))).collect()
    }

    pub(super) fn graph_recipe(self, pick: &'a Pick, graph: &'a VoiceGraph) -> GraphRecipe<'a> {
        let seed = pick.branch.as_ref().map_or(self.record.seed(), |branch| branch.seed);
        GraphRecipe {
            graph,
            values: self.graph_values(pick),
            seed: random::nth(seed, pick.part.into()),
            repeats: self.reopens(pick),
        }
    }

    fn reopens(self, pick: &Pick) -> bool {
        pick.is_source() && !pick.is_endless() && self.record.repeat(pick).is_some()
    }

    /// How long a source will sound, which its values and its pitch decide.
    fn source_frames(self, pick: &'a Pick, context: &Context<'_>) -> Option<u32> {
        let graph = self.record.graph(pick).filter(|_| pick.is_source())?;
        let pitch = self.of_voice(pick).pitch * self.sound_pitch() * self.record.asked.pitch;
        let length_s = graph.length_s(self.graph_values(pick).into_iter(), pitch, self.record.tempo());
        let frames = length_s.map_or(u64::MAX, |seconds| context.frames(seconds));
        Some(frames.clamp(1, ENDLESS_FRAMES as u64) as u32)
    }
}

/// Whether a key is for the graphs of a play's sounds, and not for a template's effects. If so, the value is checked.
pub(super) fn is_for_graph(key: PlayKey, name: &str, value: f32, context: &Context<'_>) -> Result<bool, SoundError> {
    let record = &context.plays[key];
    let Some(family) = record.sound.as_ref().map(|sound| context.family(sound)) else { return Ok(false) };
    let graphs = || family.iter().flat_map(|sound| sound.graphs.iter());
    if graphs().any(|graph| graph.has_key(name)) {
        graphs().try_for_each(|graph| graph.check(&record.label, name, value))?;
        return Ok(true);
    }
    let has_template = record.options.as_ref().is_some_and(|options| options.template.is_some());
    if !has_template && graphs().next().is_some() && !name.eq_ignore_ascii_case(CUTOFF) {
        let known = ["gain_db", "pitch", "pan", "tempo"].into_iter().chain(graphs().flat_map(VoiceGraph::keys));
        let node = record.label.to_string();
        return Err(GraphError::UnknownParam { node, param: name.into(), hint: hint(name, known) }.into());
    }
    Ok(false)
}

/// Sorts a request's values into those for its sound's graphs and those for its template's effects.
pub(super) fn sort_values(key: PlayKey, request: &Play, context: &mut Context<'_>) -> Result<(), SoundError> {
    for (name, value) in request.params.iter().cloned() {
        let is_for_graph = is_for_graph(key, &name, value, context)?;
        let options = context.plays[key].options.get_or_insert_default();
        let values = if is_for_graph { &mut options.graph_values } else { &mut options.effect_params };
        values.push((name, value));
    }
    Ok(())
}

/// Works out how long each of a play's sources will sound.
pub(super) fn measure_sources(key: PlayKey, context: &mut Context<'_>) -> Result<(), SoundError> {
    for index in 0..context.plays[key].picks.len() {
        let values = Values::of(key, context);
        let record = values.record;
        let pick = &record.picks[index];
        let Some(graph) = record.graph(pick).filter(|_| pick.is_source()) else { continue };
        if (record.is_looping || record.voicing(pick).is_looping) && graph.is_one_shot() {
            return Err(SoundError::Invalid(format!("`{}` can't loop: {CANT_LOOP}", record.label)));
        }
        if let Some(frames) = values.source_frames(pick, context) {
            context.plays[key].picks[index].source_frames = frames;
        }
    }
    Ok(())
}

/// The same after a tween has been sent, for a play that may be under way.
pub(super) fn measure_again(key: PlayKey, tween: Tween, context: &mut Context<'_>) {
    for voice in 0..context.plays[key].picks.len() {
        let pick = &context.plays[key].picks[voice];
        let frames = Values::of(key, context).source_frames(pick, context);
        let Some(frames) = frames.filter(|&frames| frames != pick.source_frames) else { continue };
        context.plays[key].picks[voice].source_frames = frames;
        if let Some(sent) = context.plays[key].sent {
            let repeats = Values::of(key, context).reopens(&context.plays[key].picks[voice]);
            context.controller.plays().set_length(sent, voice, frames as usize, repeats, tween);
        }
    }
}

/// Tweens a key in every voice that has it.
pub(super) fn set(
    key: PlayKey,
    name: &str,
    value: f32,
    tween: Tween,
    context: &mut Context<'_>,
) -> Result<(), SoundError> {
    let record = &mut context.plays[key];
    if let Some(sent) = record.sent {
        for voice in 0..record.picks.len() {
            context.controller.plays().set_graph(sent, voice, &record.label, name, value, tween)?;
        }
    }
    let given = &mut record.options.get_or_insert_default().graph_values;
    let earlier =
        given.iter().position(|(known, _)| known.eq_ignore_ascii_case(name)).map(|place| given.remove(place).0);
    given.push((earlier.unwrap_or_else(|| Cow::Owned(name.into())), value));
    measure_again(key, tween, context);
    Ok(())
}

/// Sends the present values of those curves that `is_stale`. Each takes its key back from the program.
pub(super) fn follow_curves(
    key: PlayKey,
    is_stale: impl Fn(&Curve) -> bool,
    tween: Tween,
    context: &mut Context<'_>,
) -> Result<(), SoundError> {
    let record = &context.plays[key];
    let has_graphs = record.picks.iter().any(|pick| record.graph(pick).is_some());
    let Some(sound) = record.sound.as_ref().filter(|_| has_graphs).cloned() else { return Ok(()) };
    for voice in 0..context.plays[key].picks.len() {
        let pick = context.plays[key].picks[voice].clone();
        for curve in pick.voicing(&sound).curves.iter().filter(|curve| is_stale(curve)) {
            let values = Values { record: &context.plays[key], library: context.library, world: context.world };
            let Some(name) = values.graph_key(&pick, curve) else { continue };
            if let Some(sent) = values.record.sent {
                let value = values.curve_value(&pick, curve);
                context.controller.plays().set_graph(sent, voice, &values.record.label, name, value, tween)?;
            }
            if let Some(options) = &mut context.plays[key].options {
                options.graph_values.retain(|(given, _)| !given.eq_ignore_ascii_case(name));
            }
        }
    }
    measure_again(key, tween, context);
    Ok(())
}
