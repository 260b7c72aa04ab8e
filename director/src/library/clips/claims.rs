//! Who wants each clip in memory: the groups that are loaded, in the locale that is set.

use std::collections::{BTreeMap, BTreeSet};

use tonegraph_mixer_model::Name;

use super::ClipBank;
use crate::error::SoundError;

/// Whether `wanted` is `locale`, or a region of it.
pub(crate) fn is_within(wanted: &str, locale: &str) -> bool {
    wanted.strip_prefix(locale).is_some_and(|rest| rest.is_empty() || rest.starts_with(['-', '_']))
}

/// Whether a group is loaded with the engine or with a level.
fn is_implied(group: &str) -> bool {
    group == ClipBank::RESIDENT || group.starts_with(ClipBank::LEVEL_PREFIX)
}

/// The locales in which a sound can pick a clip. The default is all of them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Audience {
    /// The locale whose table names the clip.
    pub locale: Option<Name>,
    /// The locales whose own clips take its place.
    pub(crate) except: Vec<Name>,
}

impl Audience {
    /// Whether the clip can be picked in this locale.
    pub fn includes(&self, locale: &str) -> bool {
        self.locale.as_ref().is_none_or(|own| is_within(locale, own))
            && !self.except.iter().any(|other| is_within(locale, other))
    }
}

/// One sound's use of a clip.
#[derive(Clone, PartialEq)]
pub(crate) struct Claim {
    pub group: Name,
    pub audience: Audience,
}

#[derive(Default)]
struct Group {
    /// The numbers of its clips.
    members: BTreeSet<usize>,
    is_loaded: bool,
}

pub(super) struct Claims {
    /// By a clip's number, each claim on it and how often that has been made.
    of_clips: BTreeMap<usize, Vec<(Claim, usize)>>,
    groups: BTreeMap<Name, Group>,
    /// The clips that only some locales want.
    pub localised: BTreeSet<usize>,
    pub locale: Name,
}

impl Default for Claims {
    fn default() -> Self {
        Self {
            of_clips: BTreeMap::new(),
            groups: [(ClipBank::RESIDENT.into(), Group { members: BTreeSet::new(), is_loaded: true })].into(),
            localised: BTreeSet::new(),
            locale: Name::default(),
        }
    }
}

impl Claims {
    pub fn add(&mut self, number: usize, claim: Claim) {
        self.groups.entry(claim.group.clone()).or_default().members.insert(number);
        if claim.audience != Audience::default() {
            self.localised.insert(number);
        }
        let claims = self.of_clips.entry(number).or_insert_with(|| Vec::with_capacity(1));
        match claims.iter_mut().find(|(known, _)| *known == claim) {
            Some((_, count)) => *count += 1,
            None => claims.push((claim, 1)),
        }
    }

    /// Takes back a claim, and returns whether the clip has any left.
    pub fn remove(&mut self, number: usize, claim: &Claim) -> bool {
        let Some(claims) = self.of_clips.get_mut(&number) else { return false };
        claims.retain_mut(|(known, count)| {
            *count -= usize::from(known == claim);
            *count > 0
        });
        let is_claimed = !claims.is_empty();
        if !claims.iter().any(|(known, _)| known.group == claim.group) {
            self.leave(&claim.group, number);
        }
        if !is_claimed {
            self.of_clips.remove(&number);
            self.localised.remove(&number);
        }
        is_claimed
    }

    /// A group with no clips is forgotten, unless it is loaded for as long as the engine or a level lasts.
    fn leave(&mut self, name: &Name, number: usize) {
        let Some(group) = self.groups.get_mut(name) else { return };
        group.members.remove(&number);
        if group.members.is_empty() && !(is_implied(name) && group.is_loaded) {
            self.groups.remove(name);
        }
    }

    /// The loaded groups that want a clip.
    pub fn wanting(&self, number: usize) -> impl Iterator<Item = &Name> {
        let claims = self.of_clips.get(&number).into_iter().flatten().map(|(claim, _)| claim);
        let is_in_force = |claim: &&Claim| self.groups[&claim.group].is_loaded && claim.audience.includes(&self.locale);
        claims.filter(is_in_force).map(|claim| &claim.group)
    }

    pub fn is_wanted(&self, number: usize) -> bool {
        self.wanting(number).next().is_some()
    }

    pub fn members(&self, group: &Name) -> &BTreeSet<usize> {
        static NONE: BTreeSet<usize> = BTreeSet::new();
        self.groups.get(group).map_or(&NONE, |group| &group.members)
    }

    pub fn set_loaded(&mut self, group: &Name, is_loaded: bool) {
        self.groups.entry(group.clone()).or_default().is_loaded = is_loaded;
        if !is_loaded && self.members(group).is_empty() {
            self.groups.remove(group);
        }
    }

    /// The groups that the program has loaded.
    pub fn loaded(&self) -> impl Iterator<Item = &Name> {
        let loaded = self.groups.iter().filter(|(_, group)| group.is_loaded).map(|(name, _)| name);
        loaded.filter(|name| !is_implied(name))
    }

    /// Looks up a group that has clips.
    pub fn group(&self, name: &str) -> Result<Name, SoundError> {
        let group = Name::from(name);
        if !self.members(&group).is_empty() {
            return Ok(group);
        }
        let known = self.groups.iter().filter(|(_, group)| !group.members.is_empty());
        Err(SoundError::unknown("group", name, known.map(|(name, _)| name)))
    }
}
