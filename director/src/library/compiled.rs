//! A sound that has been checked, with a selector for each of its variants.

use std::sync::Arc;

use tonegraph_graph::suggest::hint;
use tonegraph_graph::{Clip, random};
use tonegraph_mixer_model::Name;
use tonegraph_nodes::{Select, Selector};
use tonegraph_scheduler::{VoiceGraph, VoiceRole};

use super::clips::{Claim, is_within};
use super::voicing::{Odds, Voicing, jitter};
use super::{
    Audience, ClipBank, Curve, CurveTarget, Media, Sound, SoundGraphs, SoundLayer, SpatialKeys, Target, Variant,
};
use crate::error::{Fault, GAINS, MILLISECONDS, PITCHES, in_range};
pub(crate) const CANT_LOOP: &str = "its source ends, and has no envelope to open again; have the source itself repeat";

/// The most markers on one play's timeline.
pub(crate) const MAX_MARKERS: usize = 1024;

/// One voice of a play, or one sound within it.
pub(crate) struct Part {
    pub voicing: Voicing,
    pub odds: Option<Odds>,
    /// The first that fits is used.
    pub choices: Vec<Choice>,
}

pub(crate) struct Choice {
    pub when: Vec<Name>,
    pub audience: Audience,
    pub selector: Selector,
    /// Made from the sound's name, so that adding a sound never changes another's picks.
    pub seed: u64,
    /// Which of the sound's play counts is its own.
    pub counter: usize,
    /// Each clip's number in the bank, and its path as written.
    pub clips: Vec<(usize, Arc<str>)>,
    /// In place of those, the sounds that it picks from.
    pub sounds: Vec<Name>,
    /// Or else its source's name, and a clip with no samples that has the source's format.
    pub source: Option<(Arc<str>, Arc<Media>)>,
    /// Its source, if it has one, and its effects.
    pub graph: Option<Arc<VoiceGraph>>,
    pub gain_db: f32,
    pub text: Option<Arc<str>>,
}

pub(crate) struct CompiledSound {
    /// Its name's place in the catalogue, once it is there.
    pub index: usize,
    pub definition: Sound,
    pub parts: Vec<Part>,
    /// These move the whole timeline, and so all parts.
    pub pitch_curves: Vec<Curve>,
    pub spatial_keys: Arc<SpatialKeys>,
    pub has_spatial_keys: bool,
    /// Chance has more to decide in a play than its clips, its gain and its pitch.
    pub needs_seed: bool,
    /// Draws one gain and pitch for all parts, so that layers stay together.
    pub jitter: Selector,
    pub seed: u64,
    pub counters: usize,
    pub graphs: SoundGraphs,
    sample_rate: u32,
}

impl Choice {
    /// A clip's path as it was written, or its source's name.
    pub fn name(&self, clip: usize) -> &Arc<str> {
        self.source.as_ref().map_or_else(|| &self.clips[clip].1, |(name, _)| name)
    }

    /// Those of all that it picks from.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let clips = self.clips.iter().map(|(_, written)| &**written);
        clips.chain(self.sounds.iter().map(|name| &**name)).chain(self.source.iter().map(|(name, _)| &**name))
    }
    pub fn fits<'a>(&self, locale: &str, tags: impl Iterator<Item = &'a Name> + Clone) -> bool {
        self.audience.includes(locale) && self.when.iter().all(|query| tags.clone().any(|tag| tag.satisfies(query)))
    }
}

fn check_scatter(sound: &Sound) -> Result<(), Fault> {
    let Some(scatter) = &sound.scatter else { return Ok(()) };
    if sound.looping || sound.layers.iter().any(|layer| layer.looping == Some(true)) {
        return Err(("loop", "a scattered sound goes on until it is stopped, and its calls can't loop".into()));
    }
    scatter.check()
}

fn check_markers(sound: &Sound) -> Result<(), Fault> {
    if sound.markers.len() > MAX_MARKERS {
        return Err(("markers", format!("a sound can have {MAX_MARKERS} at most")));
    }
    sound.markers.values().try_for_each(|&seconds| in_range("markers", seconds as f32, 0.0..=1e6))
}

impl CompiledSound {
    /// The clips are not registered until [`link`](Self::link), so a sound that is refused leaves no trace.
    pub fn new(definition: Sound, graphs: SoundGraphs, engine_seed: u64, sample_rate: u32) -> Result<Self, Fault> {
        definition.playback_keys().check()?;
        if definition.input.is_some() && definition.bus.is_some() {
            return Err(("input", "a sound plays on a `bus` or into an `input`, not both".into()));
        }
        if definition.stream && definition.compressed {
            return Err(("compressed", "a sound's clips are either streamed or kept compressed".into()));
        }
        in_range("cooldown_ms", definition.cooldown_ms, MILLISECONDS)?;
        in_range("expire_ms", definition.expire_ms, MILLISECONDS)?;
        check_scatter(&definition)?;
        check_markers(&definition)?;
        let jitter = jitter(definition.random_gain_db, definition.random_pitch)?;
        let seed = random::seed_for(engine_seed, &definition.name);
        definition.curves.iter().try_for_each(Curve::check)?;
        let mut sound = Self {
            index: 0,
            definition: definition.clone(),
            parts: Vec::new(),
            pitch_curves: definition
                .curves
                .iter()
                .filter(|curve| curve.target == CurveTarget::Pitch)
                .cloned()
                .collect(),
            spatial_keys: Arc::new(SpatialKeys::new(&definition.playback_keys())),
            has_spatial_keys: definition.has_spatial_keys(),
            needs_seed: definition.random_start || definition.scatter.is_some() || !graphs.is_empty(),
            jitter,
            seed,
            counters: 1,
            graphs,
            sample_rate,
        };

        let once = |clips: &[String]| SoundLayer::new(clips).looping(false).select(Select::Shuffle);
        let body = SoundLayer {
            sounds: definition.sounds.clone(),
            source: definition.source.clone(),
            weights: definition.weights.clone(),
            variants: definition.variants.clone(),
            ..SoundLayer::new(&definition.clips)
        };
        sound.add_part(VoiceRole::LeadIn, &once(&definition.start), false)?;
        sound.add_part(VoiceRole::Body, &body, true)?;
        for layer in &definition.layers {
            if layer.clips.is_empty() && layer.sounds.is_empty() && layer.source.is_none() && layer.variants.is_empty()
            {
                return Err(("layer", "a layer has no clips, no `sounds` and no `source`".into()));
            }
            sound
                .add_part(VoiceRole::Body, layer, false)
                .map_err(|(key, cause)| ("layer", format!("its `{key}`: {cause}")))?;
        }
        sound.add_part(VoiceRole::Ending, &once(&definition.end), false)?;
        if sound.parts.iter().all(|part| part.voicing.role != VoiceRole::Body) {
            return Err(("clips", "there are no clips, and there is no `source` and no `sounds`".into()));
        }
        sound.check_curves_of_keys().map_err(|cause| ("curve", cause))?;
        Ok(sound)
    }

    fn check_curves_of_keys(&self) -> Result<(), String> {
        for part in &self.parts {
            let mut keys: Vec<&Name> = Vec::new();
            for curve in &part.voicing.curves {
                let Target::Key(key) = &curve.target else { continue };
                // An inner sound may have it.
                if !self.graphs.have_key(key) && self.inner_sounds().next().is_none() {
                    let known = ["gain_db", "blend", "pitch", "pan", "cutoff_hz"].into_iter().chain(self.graphs.keys());
                    return Err(format!("its `target` is `{key}`, which the sound doesn't have{}", hint(key, known)));
                } else if keys.contains(&key) {
                    return Err(format!("two curves set `{key}`"));
                }
                keys.push(key);
                for graph in part.choices.iter().filter_map(|choice| choice.graph.as_ref()) {
                    for &[_, value] in &curve.points.0 {
                        graph.check(&self.definition.name, key, value).map_err(|error| error.to_string())?;
                    }
                }
            }
        }
        Ok(())
    }

    pub fn curves(&self) -> impl Iterator<Item = &Curve> {
        self.parts.iter().flat_map(|part| &part.voicing.curves).chain(&self.pitch_curves)
    }

    pub fn inner_sounds(&self) -> impl Iterator<Item = &Name> {
        self.parts.iter().flat_map(|part| &part.choices).flat_map(|choice| &choice.sounds)
    }

    fn add_part(&mut self, role: VoiceRole, layer: &SoundLayer, is_localised: bool) -> Result<(), Fault> {
        let mut locales: Vec<_> = self.definition.locales.clone().into_iter().filter(|_| is_localised).collect();
        // `fr-ca` goes ahead of `fr`.
        locales.reverse();
        let mut choices = Vec::new();

        for (locale, localised) in locales {
            let own = Variant { clips: localised.clips, source: localised.source, ..Variant::default() };
            self.add_choices(&mut choices, &localised.variants, own, layer, self.definition.audience(Some(&locale)))?;
        }
        let own = Variant {
            clips: layer.clips.clone(),
            sounds: layer.sounds.clone(),
            source: layer.source.clone(),
            weights: layer.weights.clone(),
            ..Variant::default()
        };
        let audience = if is_localised { self.definition.audience(None) } else { Audience::default() };
        self.add_choices(&mut choices, &layer.variants, own, layer, audience)?;
        in_range("gain_db", layer.gain_db.0, GAINS).and(in_range("pitch", layer.pitch, PITCHES))?;
        in_range("delay_ms", layer.delay_ms, MILLISECONDS)?;
        layer.curves.iter().try_for_each(Curve::check)?;
        if choices.is_empty() {
            return Ok(());
        }
        let is_looping = layer.looping.unwrap_or(self.definition.looping);
        if is_looping && choices.iter().filter_map(|choice| choice.graph.as_ref()).any(|graph| graph.is_one_shot()) {
            return Err(("loop", CANT_LOOP.into()));
        }
        let shared_curves = self.definition.curves.iter().filter(|curve| curve.target != CurveTarget::Pitch);
        let odds = Odds::of(layer)?;
        self.needs_seed |= odds.is_some() || choices.iter().any(|choice| !choice.sounds.is_empty());
        let voicing = Voicing {
            role,
            gain_db: layer.gain_db.0,
            pitch: layer.pitch.unwrap_or(1.0),
            delay_ms: layer.delay_ms,
            follows: None,
            is_looping,
            curves: shared_curves.chain(&layer.curves).cloned().collect(),
            bus: layer.bus.clone(),
            sends: self.definition.sends.clone(),
        };
        self.parts.push(Part { voicing, odds, choices });
        Ok(())
    }

    fn add_choices(
        &mut self,
        choices: &mut Vec<Choice>,
        variants: &[Variant],
        own: Variant,
        layer: &SoundLayer,
        audience: Audience,
    ) -> Result<(), Fault> {
        let has_sound = |variant: &&Variant| variant.kinds_of_content() > 0;
        if variants.iter().any(|variant| !has_sound(&variant) || !variant.gain_db.is_valid()) {
            return Err(("variant", "a variant has no clips, or a gain that is out of range".into()));
        }
        for variant in variants.iter().chain([&own]).filter(has_sound) {
            if variant.kinds_of_content() > 1 {
                let key = if variant.source.is_some() { "source" } else { "sounds" };
                return Err((key, "it takes the place of `clips`; to play both, put one in a layer".into()));
            }
            let select = variant.select.or(layer.select).unwrap_or(self.definition.select);
            let selector = Selector::new(select, (variant.clips.len() + variant.sounds.len()).max(1))
                .weights(variant.weights.clone());
            selector.check()?;
            let chain = self.definition.chain(variant.source.as_ref(), &layer.effects);
            let graph = self.graphs.find(&chain).cloned();
            if !variant.sounds.is_empty() && !chain.is_plain_clip() {
                return Err(("effects", "they can't go round `sounds`; give them to those sounds, or to a bus".into()));
            } else if graph.is_none() && !chain.is_plain_clip() {
                return Err(("source", "its graphs have not been compiled".into()));
            }
            let layout = graph.as_ref().and_then(|graph| graph.source_layout());
            let clip = layout.and_then(|layout| Clip::new(self.sample_rate, vec![Vec::new(); layout.channels()]).ok());
            let format = clip.map(|clip| Media { clip, stream: None });
            choices.push(Choice {
                when: variant.when.clone(),
                audience: audience.clone(),
                selector,
                seed: random::nth(self.seed, self.counters as u64),
                counter: self.counters,
                clips: variant.clips.iter().map(|written| (0, written.as_str().into())).collect(),
                sounds: variant.sounds.clone(),
                source: variant.source.as_ref().zip(format).map(|(source, format)| (source.name(), format.into())),
                graph,
                gain_db: variant.gain_db.0,
                text: variant.text.as_deref().map(Into::into),
            });
            self.counters += 1;
        }
        Ok(())
    }

    pub fn link(&mut self, bank: &mut ClipBank) {
        let group = self.definition.clip_group();
        for choice in self.parts.iter_mut().flat_map(|part| &mut part.choices) {
            for (number, written) in &mut choice.clips {
                let claim = Claim { group: group.clone(), audience: choice.audience.clone() };
                *number = bank.register(self.definition.job(written), claim);
            }
        }
    }

    /// Undoes [`link`](Self::link).
    pub fn unlink(&self, bank: &mut ClipBank) {
        let group = self.definition.clip_group();
        for choice in self.parts.iter().flat_map(|part| &part.choices) {
            for (number, _) in &choice.clips {
                bank.release(*number, &Claim { group: group.clone(), audience: choice.audience.clone() });
            }
        }
    }

    /// The number of each of its clips in the bank.
    pub fn clip_numbers(&self) -> impl Iterator<Item = usize> {
        self.parts.iter().flat_map(|part| &part.choices).flat_map(|choice| &choice.clips).map(|(number, _)| *number)
    }

    /// The text and the speaker. A locale's text wins over that of a variant from outside the locale.
    pub fn subtitle(&self, choice: &Choice, locale: &str) -> Option<(Arc<str>, Option<Arc<str>>)> {
        let locales = || {
            self.definition
                .locales
                .iter()
                .rev()
                .filter(|(own, _)| is_within(locale, own))
                .map(|(_, localised)| localised)
        };
        let localised = locales().find_map(|localised| localised.text.as_deref());
        let of_choice = choice.text.as_deref().filter(|_| choice.audience.locale.is_some() || localised.is_none());
        let speaker =
            locales().find_map(|localised| localised.speaker.as_deref()).or(self.definition.speaker.as_deref());
        Some((of_choice.or(localised).or(self.definition.text.as_deref())?.into(), speaker.map(Into::into)))
    }
}
