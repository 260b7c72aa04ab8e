//! Picks the clips of one play of a sound.

use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;
use tonegraph_mixer_model::Name;
use tonegraph_scheduler::{ENDLESS_FRAMES, VoiceRole};

use super::clips::ClipState;
use super::compiled::Choice;
use super::{CompiledSound, Deck, Library, Media};
use crate::error::SoundError;

/// The counter behind a sound's random gain and pitch. Each of its choices has one more.
pub(crate) const CHANCE_COUNTER: usize = 0;

/// The clip that was picked for one part of a sound.
#[derive(Clone)]
pub(crate) struct Pick {
    /// Indices into the sound's parts, that part's choices, and that choice's clips.
    pub part: u32,
    pub choice: u32,
    pub clip: u32,
    /// For a source, how long it is expected to sound, or [`ENDLESS_FRAMES`]. For a clip it is 0.
    pub source_frames: u32,
    pub media: Arc<Media>,
}

pub(crate) type Picks = SmallVec<[Pick; 1]>;

impl Pick {
    /// That of a clip that is played by itself.
    pub fn of_media(media: Arc<Media>) -> Self {
        Self { part: 0, choice: 0, clip: 0, source_frames: 0, media }
    }

    pub fn is_source(&self) -> bool {
        self.source_frames > 0
    }

    pub fn is_endless(&self) -> bool {
        self.source_frames as usize == ENDLESS_FRAMES
    }

    pub fn frames(&self) -> usize {
        if self.is_source() { self.source_frames as usize } else { self.media.frames() }
    }

    pub fn loop_frames(&self) -> Range<usize> {
        if self.is_source() { 0..self.frames() } else { self.media.loop_frames() }
    }

    pub fn choice_in<'a>(&self, sound: &'a CompiledSound) -> &'a Choice {
        &sound.parts[self.part as usize].choices[self.choice as usize]
    }

    /// Its path, as the definition wrote it.
    pub fn name<'a>(&'a self, sound: Option<&'a CompiledSound>) -> &'a Arc<str> {
        sound.map_or(self.media.clip.shared_name(), |sound| self.choice_in(sound).name(self.clip as usize))
    }
}

impl Library {
    /// Picks a clip for each part that has one for these context tags.
    ///
    /// A part keeps a clip that is named in `kept`, so that a play that is reloaded stays what it was.
    pub(crate) fn pick<'a>(
        &mut self,
        sound: &CompiledSound,
        tags: impl Iterator<Item = &'a Name> + Clone,
        kept: &[(u32, Arc<str>)],
        deck: Deck,
    ) -> Result<Picks, SoundError> {
        let mut picks = Picks::new();
        for (index, part) in (0..).zip(&sound.parts) {
            let find_kept = |(_, name): &(u32, Arc<str>)| {
                let place = |choice: &Choice| choice.names().position(|written| written == name);
                // Two variants may have sources of one kind.
                let mut choices =
                    part.choices.iter().enumerate().filter(|(_, choice)| {
                        choice.source.is_none() || choice.fits(self.clips.locale(), tags.clone())
                    });
                choices.find_map(|(index, choice)| Some((index, place(choice)?)))
            };
            let pick_anew = |library: &mut Self| {
                let number =
                    part.choices.iter().position(|choice| choice.fits(library.clips.locale(), tags.clone()))?;
                let choice = &part.choices[number];
                let count = library.sounds.take_count(sound, choice.counter, deck);
                Some((number, choice.selector.choose(choice.seed, count)))
            };
            let found = kept.iter().filter(|(part, _)| *part == index).find_map(find_kept);
            let Some((choice, clip)) = found.or_else(|| pick_anew(self)) else { continue };
            let (source_frames, media) = match &part.choices[choice].source {
                Some((_, format)) => (ENDLESS_FRAMES as u32, Ok(format.clone())),
                None => (0, self.media(sound, &part.choices[choice].clips[clip])),
            };
            match media {
                Ok(media) => {
                    picks.push(Pick { part: index, choice: choice as u32, clip: clip as u32, source_frames, media })
                }
                // A sound can be played and stopped without its ending.
                Err(_) if part.role == VoiceRole::Ending => {}
                Err(error) => return Err(error),
            }
        }
        Ok(picks)
    }

    /// Has a sound's next track pick what one that will never be heard had picked.
    pub(crate) fn put_back(&mut self, sound: &CompiledSound, picks: &Picks) {
        self.sounds.return_count(sound, CHANCE_COUNTER);
        for pick in picks {
            self.sounds.return_count(sound, pick.choice_in(sound).counter);
        }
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
}
