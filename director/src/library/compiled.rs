//! A sound that has been checked, with a selector for each of its variants.

use std::sync::Arc;

use tonegraph_graph::random;
use tonegraph_mixer_model::Name;
use tonegraph_nodes::{Select, Selector};
use tonegraph_scheduler::VoiceRole;

use super::{ClipBank, Curve, CurveTarget, Sound, SoundLayer, SpatialKeys, Variant};
use crate::error::{Fault, GAINS, MILLISECONDS, PITCHES, in_range};
/// One voice of a play.
pub(crate) struct Part {
    pub role: VoiceRole,
    /// The first that fits is used.
    pub choices: Vec<Choice>,
    pub gain_db: f32,
    pub pitch: f32,
    pub delay_ms: f32,
    pub is_looping: bool,
    /// Its layer's, and those of its sound's that are not for the pitch.
    pub curves: Vec<Curve>,
}

pub(crate) struct Choice {
    pub when: Vec<Name>,
    pub locale: Option<Name>,
    pub selector: Selector,
    /// Made from the sound's name, so that adding a sound never changes another's picks.
    pub seed: u64,
    /// Which of the sound's play counts is its own.
    pub counter: usize,
    /// Each clip's number in the bank, and its path as written.
    pub clips: Vec<(usize, Arc<str>)>,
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
    /// Draws one gain and pitch for all parts, so that layers stay together.
    pub jitter: Selector,
    pub seed: u64,
    pub counters: usize,
}

/// Whether `wanted` is `locale`, or a region of it.
fn is_within(wanted: &str, locale: &str) -> bool {
    wanted.strip_prefix(locale).is_some_and(|rest| rest.is_empty() || rest.starts_with(['-', '_']))
}

impl Choice {
    pub fn fits<'a>(&self, locale: &str, tags: impl Iterator<Item = &'a Name> + Clone) -> bool {
        self.locale.as_ref().is_none_or(|own| is_within(locale, own))
            && self.when.iter().all(|query| tags.clone().any(|tag| tag.satisfies(query)))
    }
}

impl CompiledSound {
    /// The clips are not registered until [`link`](Self::link), so a sound that is refused leaves no trace.
    pub fn new(definition: Sound, engine_seed: u64) -> Result<Self, Fault> {
        definition.check_playback_keys()?;
        in_range("cooldown_ms", definition.cooldown_ms, MILLISECONDS)?;
        in_range("expire_ms", definition.expire_ms, MILLISECONDS)?;
        let jitter = Selector::default().random_gain_db(definition.random_gain_db.unwrap_or([0.0; 2]));
        let jitter = jitter.random_pitch(definition.random_pitch.unwrap_or([1.0; 2]));
        jitter.check()?;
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
            jitter,
            seed,
            counters: 1,
        };

        let once = |clips: &[String]| SoundLayer::new(clips).looping(false).select(Select::Shuffle);
        let body = SoundLayer {
            weights: definition.weights.clone(),
            variants: definition.variants.clone(),
            ..SoundLayer::new(&definition.clips)
        };
        sound.add_part(VoiceRole::LeadIn, &once(&definition.start), false)?;
        sound.add_part(VoiceRole::Body, &body, true)?;
        for layer in &definition.layers {
            if layer.clips.is_empty() && layer.variants.is_empty() {
                return Err(("layer", "a layer has no clips".into()));
            }
            sound
                .add_part(VoiceRole::Body, layer, false)
                .map_err(|(key, cause)| ("layer", format!("its `{key}`: {cause}")))?;
        }
        sound.add_part(VoiceRole::Ending, &once(&definition.end), false)?;
        if sound.parts.iter().all(|part| part.role != VoiceRole::Body) {
            return Err(("clips", "there are no clips".into()));
        }
        Ok(sound)
    }

    pub fn curves(&self) -> impl Iterator<Item = &Curve> {
        self.parts.iter().flat_map(|part| &part.curves).chain(&self.pitch_curves)
    }

    fn add_part(&mut self, role: VoiceRole, layer: &SoundLayer, is_localised: bool) -> Result<(), Fault> {
        let mut locales: Vec<_> = self.definition.locales.clone().into_iter().filter(|_| is_localised).collect();
        // `fr-ca` goes ahead of `fr`.
        locales.reverse();
        let mut choices = Vec::new();
        let select = layer.select.unwrap_or(self.definition.select);
        for (locale, localised) in locales {
            let own = Variant { clips: localised.clips, ..Variant::default() };
            self.add_choices(&mut choices, &localised.variants, own, select, Some(&locale))?;
        }
        let own = Variant { clips: layer.clips.clone(), weights: layer.weights.clone(), ..Variant::default() };
        self.add_choices(&mut choices, &layer.variants, own, select, None)?;
        in_range("gain_db", layer.gain_db.0, GAINS).and(in_range("pitch", layer.pitch, PITCHES))?;
        in_range("delay_ms", layer.delay_ms, MILLISECONDS)?;
        layer.curves.iter().try_for_each(Curve::check)?;
        if choices.is_empty() {
            return Ok(());
        }
        let shared_curves = self.definition.curves.iter().filter(|curve| curve.target != CurveTarget::Pitch);
        self.parts.push(Part {
            role,
            choices,
            gain_db: layer.gain_db.0,
            pitch: layer.pitch.unwrap_or(1.0),
            delay_ms: layer.delay_ms,
            is_looping: layer.looping.unwrap_or(self.definition.looping),
            curves: shared_curves.chain(&layer.curves).cloned().collect(),
        });
        Ok(())
    }

    fn add_choices(
        &mut self,
        choices: &mut Vec<Choice>,
        variants: &[Variant],
        own: Variant,
        select: Select,
        locale: Option<&Name>,
    ) -> Result<(), Fault> {
        if variants.iter().any(|variant| variant.clips.is_empty() || !variant.gain_db.is_valid()) {
            return Err(("variant", "a variant has no clips, or a gain that is out of range".into()));
        }
        for variant in variants.iter().chain([&own]).filter(|variant| !variant.clips.is_empty()) {
            let selector =
                Selector::new(variant.select.unwrap_or(select), variant.clips.len()).weights(variant.weights.clone());
            selector.check()?;
            choices.push(Choice {
                when: variant.when.clone(),
                locale: locale.cloned(),
                selector,
                seed: random::nth(self.seed, self.counters as u64),
                counter: self.counters,
                clips: variant.clips.iter().map(|written| (0, written.as_str().into())).collect(),
                gain_db: variant.gain_db.0,
                text: variant.text.as_deref().map(Into::into),
            });
            self.counters += 1;
        }
        Ok(())
    }

    pub fn link(&mut self, bank: &mut ClipBank) {
        let of_level = self.definition.level.as_ref().map(ClipBank::group_of);
        let group = self.definition.group.clone().or(of_level).unwrap_or(ClipBank::RESIDENT.into());
        for (number, written) in
            self.parts.iter_mut().flat_map(|part| &mut part.choices).flat_map(|choice| &mut choice.clips)
        {
            *number = bank.register(self.definition.job(written), &group);
        }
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
        let of_choice = choice.text.as_deref().filter(|_| choice.locale.is_some() || localised.is_none());
        let speaker =
            locales().find_map(|localised| localised.speaker.as_deref()).or(self.definition.speaker.as_deref());
        Some((of_choice.or(localised).or(self.definition.text.as_deref())?.into(), speaker.map(Into::into)))
    }
}
