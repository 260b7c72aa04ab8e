//! The clip that was picked for one voice of a play.

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use tonegraph_scheduler::ENDLESS_FRAMES;

use super::compiled::Choice;
use super::{Branch, CompiledSound, Media, Step, Voicing};

/// The counter behind a sound's random gain and pitch. Each of its choices has one more.
pub(crate) const CHANCE_COUNTER: usize = 0;

/// Its methods take the play's sound, whichever sound within that it is from.
#[derive(Clone)]
pub(crate) struct Pick {
    /// Indices into its own sound's parts, that part's choices, and that choice's clips.
    pub part: u32,
    pub choice: u32,
    pub clip: u32,
    /// For a source, how long it is expected to sound, or [`ENDLESS_FRAMES`]. For a clip it is 0.
    pub source_frames: u32,
    pub media: Arc<Media>,
    /// `None` where its part says all.
    pub branch: Option<Arc<Branch>>,
}

pub(crate) type Picks = SmallVec<[Pick; 1]>;

/// A clip or a sound that a play has picked, in a form that outlasts the definition.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Kept {
    /// The part of each sound on the way to it.
    pub parts: Vec<u32>,
    pub name: String,
}

impl Kept {
    /// The sounds on a way.
    pub fn along(steps: &[Step]) -> impl Iterator<Item = Self> {
        (0..steps.len()).map(|last| Self {
            parts: steps[..=last].iter().map(|step| step.part).collect(),
            name: steps[last].sound.definition.name.to_string(),
        })
    }
}

impl Pick {
    /// That of a clip that is played by itself.
    pub fn of_media(media: Arc<Media>) -> Self {
        Self { part: 0, choice: 0, clip: 0, source_frames: 0, media, branch: None }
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

    #[inline]
    pub fn steps(&self) -> &[Step] {
        self.branch.as_ref().map_or(&[], |branch| &branch.steps)
    }

    /// The sound whose clip it is.
    #[inline]
    pub fn own_sound<'a>(&'a self, sound: &'a CompiledSound) -> &'a CompiledSound {
        self.steps().last().map_or(sound, |step| &step.sound)
    }

    #[inline]
    pub fn choice_in<'a>(&'a self, sound: &'a CompiledSound) -> &'a Choice {
        &self.own_sound(sound).parts[self.part as usize].choices[self.choice as usize]
    }

    #[inline]
    pub fn voicing<'a>(&'a self, sound: &'a CompiledSound) -> &'a Voicing {
        self.branch.as_ref().map_or_else(|| &sound.parts[self.part as usize].voicing, |branch| &branch.voicing)
    }

    /// Each sound on the way to it, the outermost first, with the choice that was made there.
    pub fn choices<'a>(&'a self, sound: &'a CompiledSound) -> impl Iterator<Item = (&'a CompiledSound, &'a Choice)> {
        let sounds = std::iter::once(sound).chain(self.steps().iter().map(|step| &*step.sound));
        let places = self.steps().iter().map(|step| (step.part, step.choice)).chain([(self.part, self.choice)]);
        sounds.zip(places).map(|(sound, (part, choice))| (sound, &sound.parts[part as usize].choices[choice as usize]))
    }

    /// Its path, as the definition wrote it.
    pub fn name<'a>(&'a self, sound: Option<&'a CompiledSound>) -> &'a Arc<str> {
        sound.map_or(self.media.clip.shared_name(), |sound| self.choice_in(sound).name(self.clip as usize))
    }

    fn parts(&self) -> Vec<u32> {
        self.steps().iter().map(|step| step.part).chain([self.part]).collect()
    }

    /// What a later pick must be told to come to the same.
    pub fn kept(&self, sound: &CompiledSound) -> impl Iterator<Item = Kept> {
        let own = Kept { parts: self.parts(), name: self.name(Some(sound)).to_string() };
        Kept::along(self.steps()).chain([own])
    }
}
