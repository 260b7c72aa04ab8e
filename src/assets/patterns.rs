//! Finds the clips that a pattern such as `step.*.wav` stands for.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use glob::Pattern;
use tonegraph_graph::fold_name;

use super::{Mounts, is_audio};
use crate::Error;

const WILDCARDS: [char; 3] = ['*', '?', '['];

pub(crate) fn is_pattern(written: &str) -> bool {
    written.contains(WILDCARDS)
}

/// A name in a folder.
struct Listed {
    folded: String,
    name: String,
}

/// It lists each folder once, since thousands of patterns may search one.
pub(crate) struct PatternFinder<'a> {
    mounts: &'a Mounts,
    /// In order of the folded names.
    listings: HashMap<PathBuf, Rc<[Listed]>>,
}

impl<'a> PatternFinder<'a> {
    pub fn new(mounts: &'a Mounts) -> Self {
        Self { mounts, listings: HashMap::new() }
    }

    /// The paths from `folder` that match, in natural order. What is no pattern, or is a file's name, stands for itself.
    pub fn find(&mut self, folder: &Path, written: &str) -> Result<Vec<String>, Error> {
        let path = self.mounts.resolve(folder, written)?;
        if !is_pattern(written) || self.mounts.is_file(&path) {
            return Ok(vec![written.into()]);
        }
        // Each of these is empty, or ends in a slash.
        let mut found = vec![String::new()];
        for part in written.split(['/', '\\']) {
            let mut next = Vec::new();
            for start in found {
                next.extend(
                    self.follow(&self.mounts.resolve(folder, &start)?, part).iter().map(|rest| start.clone() + rest),
                );
            }
            found = next;
        }

        // `step*` is not meant to find an editor's `step.wav.import`.
        let is_clip = |found: &String| {
            let has_own_extension = Path::new(found).extension() == Path::new(written).extension();
            (has_own_extension || is_audio(Path::new(found)))
                && self.mounts.resolve(folder, found).is_ok_and(|path| self.mounts.is_file(&path))
        };
        let mut found: Vec<_> =
            found.iter().map(|found| found.trim_end_matches('/').to_owned()).filter(is_clip).collect();
        found.sort_by(|a, b| alphanumeric_sort::compare_str(&*fold_name(a), &*fold_name(b)).then(a.cmp(b)));
        found.dedup();
        if found.is_empty() {
            let cause = "there is no such file, and as a pattern it matches no audio file".into();
            return Err(Error::io(&path, &std::io::ErrorKind::NotFound.into(), cause));
        }
        Ok(found)
    }

    /// The ways on from a folder that one part of a pattern allows, each with a slash behind it.
    fn follow(&mut self, folder: &Path, part: &str) -> Vec<String> {
        if part == "**" {
            let files = self.mounts.files_below(folder).unwrap_or_default();
            let with_slashes = |file: &PathBuf| -> Option<String> {
                file.parent()?
                    .strip_prefix(folder)
                    .ok()?
                    .iter()
                    .map(|name| Some(format!("{}/", name.to_str()?)))
                    .collect()
            };
            let mut folders: Vec<_> = files.iter().filter_map(with_slashes).collect();
            folders.sort();
            folders.dedup();
            return folders;
        }
        let folded = fold_name(part);
        let is_name = !is_pattern(part) || self.mounts.entry(&folder.join(part)).is_some();
        let Some(pattern) = Pattern::new(&folded).ok().filter(|_| !is_name) else { return vec![format!("{part}/")] };

        let fixed = folded.split(WILDCARDS).next().unwrap_or_default();
        let listing = self.listing(folder);
        let first = listing.partition_point(|listed| listed.folded.as_str() < fixed);
        let candidates = listing[first..].iter().take_while(|listed| listed.folded.starts_with(fixed));
        candidates.filter(|listed| pattern.matches(&listed.folded)).map(|listed| format!("{}/", listed.name)).collect()
    }

    fn listing(&mut self, folder: &Path) -> Rc<[Listed]> {
        let list = || {
            let names = self.mounts.names_in(folder).unwrap_or_default().into_iter();
            let listed = |name: String| Listed { folded: fold_name(&name).into(), name };
            let mut listing: Vec<_> = names.filter_map(|name| name.into_string().ok()).map(listed).collect();
            listing.sort_by(|a, b| a.folded.cmp(&b.folded));
            listing.into()
        };
        self.listings.entry(folder.into()).or_insert_with(list).clone()
    }
}
