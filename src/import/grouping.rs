//! Decides which files make one sound, and what that is called.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use tonegraph_graph::fold_name;

use crate::files::Outline;
use crate::mixer::Mixer;

/// A longer file is streamed. It is a piece of its own too, and no take, whatever number it has.
const LONGEST_LOADED_S: f64 = 10.0;
/// A longer list has a line for each clip.
const LONGEST_LINE: usize = 100;

/// A file to import.
pub(super) struct Found {
    written: String,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Kind {
    loops: bool,
    is_long: bool,
}

impl Found {
    pub fn new(written: String, outline: &Outline) -> Self {
        let is_long = outline.frames as f64 > LONGEST_LOADED_S * f64::from(outline.format.sample_rate());
        Self { written, kind: Kind { loops: outline.has_loop_points, is_long } }
    }
}

/// A path without its extension, and that extension.
fn split(written: &str) -> (&str, &str) {
    written.rsplit_once('.').unwrap_or((written, ""))
}

/// The same without the number of a take: `step1`, `step_02`, `step.3` and `step (4)` are all `step`.
fn unnumbered(stem: &str) -> &str {
    let without_digits = stem.trim_end_matches(')').trim_end_matches(|letter: char| letter.is_ascii_digit());
    if without_digits.len() == stem.trim_end_matches(')').len() {
        return stem;
    }
    without_digits.trim_end_matches([' ', '_', '-', '.', '(', '#'])
}

/// What the takes of one sound have in common.
pub(super) fn family(written: &str) -> String {
    let (stem, extension) = split(written);
    fold_name(&format!("{}.{extension}", unnumbered(stem))).into()
}

/// The files of one sound.
pub(super) struct Group {
    /// In natural order.
    pub clips: Vec<String>,
    /// They can join other takes of the same name.
    pub are_takes: bool,
    kind: Kind,
}

impl Group {
    /// In natural order.
    pub fn all(mut files: Vec<Found>) -> Vec<Self> {
        files.sort_by(|a, b| alphanumeric_sort::compare_str(&*fold_name(&a.written), &*fold_name(&b.written)));
        let mut groups: Vec<Self> = Vec::new();
        let mut places = BTreeMap::new();
        for Found { written, kind } in files {
            let are_takes = !kind.is_long && !kind.loops;
            let place = if are_takes { *places.entry(family(&written)).or_insert(groups.len()) } else { groups.len() };
            if place == groups.len() {
                groups.push(Self { clips: Vec::new(), are_takes, kind });
            }
            groups[place].clips.push(written);
        }
        for group in &mut groups {
            // The separators differ, so only the numbers give the order.
            group.clips.sort_by_key(|clip| number(split(clip).0));
        }
        groups
    }

    /// Its folders and its file, as a dotted name that no other sound has.
    pub fn free_name(&self, taken: &BTreeSet<String>) -> String {
        let (stem, extension) = split(&self.clips[0]);
        let stem = if self.clips.len() > 1 { unnumbered(stem) } else { stem };
        let is_kept = |letter: char| letter.is_alphanumeric() || ['_', '-'].contains(&letter);
        let word = |part: &str| {
            let folded = fold_name(part);
            folded.split(|letter| !is_kept(letter)).filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_")
        };
        let words: Vec<_> = stem.split('/').map(word).filter(|word| !word.is_empty()).collect();
        let name = if words.is_empty() { "sound".into() } else { words.join(".") };
        let numbered = (2..).map(|number| format!("{name}_{number}"));
        let mut names = [name.clone(), format!("{name}_{}", word(extension))].into_iter().chain(numbered);
        names.find(|name| !taken.contains(name)).unwrap_or_default()
    }

    /// Its `[[sound]]` table.
    pub fn table(&self, name: &str) -> String {
        let quoted = |text: &str| toml::Value::from(text).to_string();
        let clips: Vec<_> = self.clips.iter().map(|clip| quoted(clip)).collect();
        let list = match clips.join(", ") {
            line if line.len() <= LONGEST_LINE => line,
            _ => format!("\n    {},\n", clips.join(",\n    ")),
        };
        let mut table = format!("[[sound]]\nname = {}\nclips = [{list}]\n", quoted(name));
        let top_folder = self.clips[0].split_once('/').map(|(folder, _)| fold_name(folder));
        let keys = [
            top_folder
                .filter(|folder| *folder != "master" && Mixer::new().has_bus(folder))
                .map(|bus| format!("bus = {}", quoted(&bus))),
            (self.clips.len() > 1).then(|| "select = \"shuffle\"".into()),
            self.kind.loops.then(|| "loop = true".into()),
            self.kind.is_long.then(|| "stream = true".into()),
        ];
        for key in keys.into_iter().flatten() {
            let _ = writeln!(table, "{key}");
        }
        table
    }
}

/// A take's number, if it has one that fits.
fn number(stem: &str) -> Option<u64> {
    stem[unnumbered(stem).len()..].trim_matches(|letter: char| !letter.is_ascii_digit()).parse().ok()
}
