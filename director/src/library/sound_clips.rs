//! The clips that a sound's definition names, and who needs each.

use std::path::Path;

use tonegraph_mixer_model::Name;

use super::{Audience, ClipBank, Keeping, LoadJob, Playback, Sound, resolve_path};

/// The clips among which one pick is made.
pub struct Takes {
    /// Their files.
    pub jobs: Vec<LoadJob>,
    /// The locales in which they can be picked.
    pub audience: Audience,
}

impl Playback {
    #[doc(hidden)]
    pub fn name(&self) -> &Name {
        &self.name
    }
}

#[doc(hidden)]
impl Sound {
    /// Every list of clips that it has.
    pub fn takes(&self) -> Vec<Takes> {
        let mut all = Vec::new();
        let mut add = |clips: &[String], audience: Audience| {
            let jobs: Vec<_> = clips.iter().map(|written| self.job(written)).collect();
            all.extend((!jobs.is_empty()).then_some(Takes { jobs, audience }));
        };
        add(&self.clips, self.audience(None));
        for variant in &self.variants {
            add(&variant.clips, self.audience(None));
        }
        for (locale, localised) in &self.locales {
            add(&localised.clips, self.audience(Some(locale)));
            for variant in &localised.variants {
                add(&variant.clips, self.audience(Some(locale)));
            }
        }
        add(&self.start, Audience::default());
        add(&self.end, Audience::default());
        for layer in &self.layers {
            add(&layer.clips, Audience::default());
            for variant in &layer.variants {
                add(&variant.clips, Audience::default());
            }
        }
        all
    }

    /// The files that it can play in a locale.
    pub fn jobs_in(&self, locale: &str) -> Vec<LoadJob> {
        self.takes().into_iter().filter(|takes| takes.audience.includes(locale)).flat_map(|takes| takes.jobs).collect()
    }

    /// The same, unless they wait for a group or a level.
    pub fn resident_jobs(&self, locale: &str) -> Vec<LoadJob> {
        if &*self.clip_group() == ClipBank::RESIDENT { self.jobs_in(locale) } else { Vec::new() }
    }

    /// The group that its clips are loaded with.
    pub fn clip_group(&self) -> Name {
        let of_level = || self.level.as_ref().map(ClipBank::group_of);
        self.group.clone().or_else(of_level).unwrap_or_else(|| ClipBank::RESIDENT.into())
    }

    /// Puts what `expand` gives for each clip's path in its place. That is also given the folder that the path starts from.
    pub fn expand_clips(&mut self, mut expand: impl FnMut(&Path, String) -> Vec<String>) {
        let mut lists = vec![&mut self.clips, &mut self.start, &mut self.end];
        let mut variants = vec![&mut self.variants];
        for locale in self.locales.values_mut() {
            lists.push(&mut locale.clips);
            variants.push(&mut locale.variants);
        }
        for layer in &mut self.layers {
            lists.push(&mut layer.clips);
            variants.push(&mut layer.variants);
        }
        lists.extend(variants.into_iter().flatten().map(|variant| &mut variant.clips));
        for list in lists {
            *list = list.drain(..).flat_map(|written| expand(&self.folder, written)).collect();
        }
    }

    /// The playback profile that it names.
    pub fn profile(&self) -> Option<&Name> {
        self.playback.as_ref()
    }

    /// Whether its keys say that it is to have a place, or `None` if they are silent on that.
    pub fn is_meant_to_be_placed(&self, profile: Option<&Playback>) -> Option<bool> {
        let mut sound = self.clone();
        if let Some(profile) = profile {
            sound.inherit(profile);
        }
        let distances = [sound.min_distance_m, sound.max_distance_m, sound.rolloff_factor, sound.radius_m];
        let has_3d_keys = distances.iter().any(Option::is_some)
            || sound.rolloff.is_some()
            || sound.rolloff_curve.is_some()
            || sound.cone_deg.is_some();
        if sound.ambisonic.is_some() { Some(false) } else { sound.spatial.or(has_3d_keys.then_some(true)) }
    }

    pub(crate) fn job(&self, written: &str) -> LoadJob {
        let keeping = match (self.stream, self.compressed) {
            (true, _) => Keeping::Streamed,
            (false, true) => Keeping::Compressed,
            (false, false) => Keeping::Decoded,
        };
        LoadJob { path: resolve_path(&self.folder, written), keeping }
    }

    /// Who can hear the main clips of a locale's table, or with `None` the sound's own.
    pub(super) fn audience(&self, locale: Option<&Name>) -> Audience {
        // Later names are tried first, so that `fr-ca` goes ahead of `fr`.
        let earlier = self.locales.iter().filter(|(other, _)| Some(*other) > locale);
        let always_fitting = earlier.filter(|(_, localised)| !localised.clips.is_empty() || localised.source.is_some());
        Audience { locale: locale.cloned(), except: always_fitting.map(|(other, _)| other.clone()).collect() }
    }
}
