//! Picks the clips of one play of a sound, and of the sounds within it.

use std::sync::Arc;

use tonegraph_graph::random;
use tonegraph_graph::voice::MAX_SENDS;
use tonegraph_mixer_model::Name;
use tonegraph_scheduler::{ENDLESS_FRAMES, VoiceRole};

use super::clips::ClipState;
use super::compiled::{Choice, Part};
use super::nesting::{InnerMarker, MAX_DEPTH, scatterer_within_scatterer};
use super::{Branch, CompiledSound, Kept, Library, Media, Pick, Picks, Step, Voicing};
use crate::error::SoundError;

/// The most layers that one play of nested sounds can come to, whether they sound or not.
const MAX_INNER_LAYERS: usize = 256;

/// All that decides a play's picks, apart from its sound and its tags.
#[derive(Clone, Copy)]
pub(crate) struct PickTerms<'a> {
    pub seed: u64,
    /// A part keeps what is named here, so that a play that is reloaded or restored stays what it was.
    pub kept: &'a [Kept],
    /// See [`Orders::fixed_count`](crate::plays::Orders::fixed_count).
    pub fixed_count: Option<u64>,
    pub level: Option<&'a Name>,
    /// For one call of a scattered sound, what it has from the sounds round it.
    pub call_of: Option<&'a Branch>,
}

/// A scattered sound that a play has come to.
#[derive(Clone)]
pub(crate) struct ScatterPick {
    pub sound: Arc<CompiledSound>,
    /// It ends with the step into that sound, and has none of its levels.
    pub branch: Branch,
}

#[derive(Default)]
pub(crate) struct Picked {
    pub voices: Picks,
    pub scattered: Vec<ScatterPick>,
    /// Chance has left out a layer.
    pub is_thinned: bool,
}

struct Picker<'a, Tags> {
    library: &'a mut Library,
    terms: PickTerms<'a>,
    tags: Tags,
    picked: Picked,
    inner_layers: usize,
    /// Those that wait for the next voice.
    markers: Vec<InnerMarker>,
}

impl<'t, Tags: Iterator<Item = &'t Name> + Clone> Picker<'_, Tags> {
    fn add_parts(&mut self, sound: &CompiledSound, outer: Option<&Branch>) -> Result<(), SoundError> {
        let seed = outer.map_or(self.terms.seed, |outer| outer.seed);
        let steps = outer.map_or(&[][..], |outer| &outer.steps);
        let mut lead_in = None;
        for (index, part) in (0..).zip(&sound.parts) {
            let drawn = part.odds.as_ref().map(|odds| odds.draw(&part.voicing, random::nth(!seed, index.into())));
            if let Some(None) = drawn {
                self.picked.is_thinned = true;
                continue;
            }
            let Some((choice, clip)) = self.kept_choice(steps, index, part).or_else(|| self.choose(sound, part)) else {
                continue;
            };
            let drawn = drawn.flatten();
            let inner = part.choices[choice].sounds.get(clip);
            if outer.is_none() && drawn.is_none() && inner.is_none() {
                self.add_voice(sound, [index, choice as u32, clip as u32], None)?;
                continue;
            }

            let mut branch = outer.cloned().unwrap_or_else(|| Branch::root(seed));
            branch.offer_keys(sound);
            extend(&mut branch, drawn.as_ref().unwrap_or(&part.voicing), lead_in);
            if branch.voicing.role == VoiceRole::InnerLeadIn {
                lead_in = Some(self.picked.voices.len());
            }
            match inner {
                Some(name) => {
                    branch.voicing.gain_db += part.choices[choice].gain_db;
                    let sound = self.library.sounds.exactly(name, self.terms.level)?.clone();
                    self.add_inner(Step { part: index, choice: choice as u32, sound }, branch)?;
                }
                None => self.add_voice(sound, [index, choice as u32, clip as u32], Some(branch))?,
            }
        }
        Ok(())
    }

    /// The indices of a choice and of its clip.
    fn kept_choice(&self, steps: &[Step], index: u32, part: &Part) -> Option<(usize, usize)> {
        let is_here = |kept: &&Kept| kept.parts.iter().copied().eq(steps.iter().map(|step| step.part).chain([index]));
        let kept = self.terms.kept.iter().find(is_here)?;
        // Two variants may have sources of one kind.
        let may_be =
            |choice: &Choice| choice.source.is_none() || choice.fits(self.library.clips.locale(), self.tags.clone());
        let mut choices = part.choices.iter().enumerate().filter(|(_, choice)| may_be(choice));
        choices.find_map(|(index, choice)| Some((index, choice.names().position(|name| name == kept.name)?)))
    }

    fn choose(&mut self, sound: &CompiledSound, part: &Part) -> Option<(usize, usize)> {
        let index =
            part.choices.iter().position(|choice| choice.fits(self.library.clips.locale(), self.tags.clone()))?;
        let choice = &part.choices[index];
        let count = self.terms.fixed_count.unwrap_or_else(|| self.library.sounds.take_count(sound, choice.counter));
        Some((index, choice.selector.choose(choice.seed, count)))
    }

    fn add_inner(&mut self, step: Step, mut branch: Branch) -> Result<(), SoundError> {
        let sound = step.sound.clone();
        let name = &sound.definition.name;
        self.inner_layers += sound.parts.len();
        if branch.steps.len() + 2 > MAX_DEPTH {
            return Err(SoundError::Invalid(format!(
                "`{name}` lies more than {MAX_DEPTH} sounds deep, or within itself"
            )));
        } else if self.inner_layers > MAX_INNER_LAYERS {
            let cause =
                format!("with `{name}`, the sounds within one play come to more than {MAX_INNER_LAYERS} layers");
            return Err(SoundError::Invalid(cause));
        }
        branch.seed = random::nth(branch.seed ^ sound.seed, step.part.into());
        branch.voicing.bus = sound.definition.bus.clone().or(branch.voicing.bus.take());
        branch.steps.push(step);
        if sound.definition.scatter.is_some() {
            self.picked.scattered.push(ScatterPick { sound, branch });
            return Ok(());
        }

        let chance = sound.jitter.pick(branch.seed, 0);
        branch.add_levels_of(&sound, chance.gain_db, chance.pitch);
        let Voicing { follows, delay_ms, pitch, .. } = branch.voicing;
        let earlier_markers = self.markers.len();
        self.markers.extend(sound.definition.markers.iter().map(|(name, seconds)| InnerMarker {
            name: name.as_str().into(),
            follows,
            delay_s: f64::from(delay_ms) / 1000.0 + seconds / f64::from(pitch),
        }));
        self.add_parts(&sound, Some(&branch))?;
        // If it has come to no voice, its markers are still waiting.
        self.markers.truncate(earlier_markers);
        Ok(())
    }

    fn add_voice(
        &mut self,
        sound: &CompiledSound,
        [part, choice, clip]: [u32; 3],
        mut branch: Option<Branch>,
    ) -> Result<(), SoundError> {
        let own_part = &sound.parts[part as usize];
        let own_choice = &own_part.choices[choice as usize];
        let (source_frames, media) = match &own_choice.source {
            Some((_, format)) => (ENDLESS_FRAMES as u32, Ok(format.clone())),
            None => (0, self.library.media(sound, &own_choice.clips[clip as usize])),
        };
        // A sound can be played and stopped without its ending.
        if media.is_err() && own_part.voicing.role == VoiceRole::Ending {
            return Ok(());
        }
        if let Some(branch) = &mut branch {
            if branch.voicing.sends.len() > MAX_SENDS {
                let name = &sound.definition.name;
                return Err(SoundError::Invalid(format!(
                    "`{name}` and the sounds round it have more than {MAX_SENDS} sends"
                )));
            } else if branch.voicing.role == VoiceRole::Body {
                branch.markers = std::mem::take(&mut self.markers);
            }
        }
        self.picked.voices.push(Pick {
            part,
            choice,
            clip,
            source_frames,
            media: media?,
            branch: branch.map(Arc::new),
        });
        Ok(())
    }
}

/// Takes a branch on into a part. `lead_in` is the voice of the `start` clip of that part's sound, if that is an inner one.
fn extend(branch: &mut Branch, part: &Voicing, lead_in: Option<usize>) {
    if lead_in.is_some() {
        branch.voicing.follows = lead_in;
        branch.voicing.delay_ms = 0.0;
    }
    branch.voicing = part.within(&branch.voicing);
    if part.role == VoiceRole::LeadIn && !branch.steps.is_empty() {
        branch.voicing.role = VoiceRole::InnerLeadIn;
    }
}

impl Library {
    /// Picks a clip for each part that has one for these context tags.
    pub(crate) fn pick<'t>(
        &mut self,
        sound: &Arc<CompiledSound>,
        tags: impl Iterator<Item = &'t Name> + Clone,
        terms: PickTerms<'_>,
    ) -> Result<Picked, SoundError> {
        if sound.definition.scatter.is_some() && terms.call_of.is_none() {
            let scattered = vec![ScatterPick { sound: sound.clone(), branch: Branch::root(terms.seed) }];
            return Ok(Picked { scattered, ..Picked::default() });
        }
        let outer = terms.call_of.map(|branch| Branch { seed: terms.seed, ..branch.clone() });
        let mut picker =
            Picker { library: self, terms, tags, picked: Picked::default(), inner_layers: 0, markers: Vec::new() };
        picker.add_parts(sound, outer.as_ref())?;
        if terms.call_of.is_some() && !picker.picked.scattered.is_empty() {
            return Err(SoundError::Invalid(scatterer_within_scatterer(&sound.definition.name)));
        }
        Ok(picker.picked)
    }

    fn media(&self, sound: &CompiledSound, (number, written): &(usize, Arc<str>)) -> Result<Arc<Media>, SoundError> {
        let sound = || sound.definition.name.clone();
        match self.clips.state(*number) {
            ClipState::Ready(media) => Ok(media.clone()),
            ClipState::Failed(cause) => Err(SoundError::MissingClip { sound: sound(), cause: cause.clone() }),
            ClipState::Unloaded | ClipState::Loading => {
                Err(SoundError::NotLoaded { sound: sound(), clip: written.to_string() })
            }
        }
    }

    /// Whether a pick's file has not been read again since.
    pub(crate) fn has_same_media(&self, sound: &CompiledSound, pick: &Pick) -> bool {
        match pick.choice_in(sound).clips.get(pick.clip as usize).map(|(number, _)| self.clips.state(*number)) {
            Some(ClipState::Ready(media)) => media.is_same_as(&pick.media),
            _ => true,
        }
    }

    /// Whether one of a sound's clips will be loaded as soon as a fade has made room for it.
    pub(crate) fn waits_for_room(&self, sound: &CompiledSound) -> bool {
        self.clips.is_waiting_for_room() && sound.clip_numbers().any(|number| self.clips.waits_for_room(number))
    }

    /// Whether any of a sound's own clips that are loaded has more than one channel.
    pub(crate) fn has_wide_clip(&self, sound: &CompiledSound) -> bool {
        let is_wide = |media: &Media| media.clip.layout().channels() > 1;
        let mut sources = sound.parts.iter().flat_map(|part| &part.choices).filter_map(|choice| choice.source.as_ref());
        sources.any(|(_, format)| is_wide(format))
            || sound
                .clip_numbers()
                .any(|number| matches!(self.clips.state(number), ClipState::Ready(media) if is_wide(media)))
    }
}
