//! The project's files as the designer has written them. They are only ever added to.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::{Path, PathBuf};

use toml::Spanned;
use toml::de::{DeTable, DeValue};
use tonegraph_director::resolve_path;
use tonegraph_graph::fold_name;

use super::grouping::family;
use crate::assets::{Mounts, PatternFinder, is_audio, is_pattern, simplified};
use crate::{Error, save_file};

const OWN_NAME: &str = "sounds.toml";
const HEADING: &str = "# Edit these as you like. `tonegraph import` only adds what is new.\nversion = 1\n";
const BYTE_ORDER_MARK: &str = "\u{feff}";

struct Document {
    path: PathBuf,
    text: String,
    has_mark: bool,
    /// Text to put in, by its place in `text`.
    insertions: BTreeMap<usize, String>,
}

/// Where a list of clips ends.
struct ListEnd {
    document: usize,
    /// Its last item.
    last: Range<usize>,
}

pub(super) struct Documents {
    /// The first is the one that gets the new sounds.
    all: Vec<Document>,
    files: BTreeSet<PathBuf>,
    sounds: BTreeSet<String>,
    /// For each family of takes, the first list that has one and can take more.
    lists: BTreeMap<String, ListEnd>,
}

impl Documents {
    pub fn read(folder: &Path, mounts: &Mounts) -> Result<Self, Error> {
        let own = folder.join(OWN_NAME);
        let others = mounts.toml_files(folder)?.into_iter().filter(|path| *path != own);
        let mut documents =
            Self { all: Vec::new(), files: BTreeSet::new(), sounds: BTreeSet::new(), lists: BTreeMap::new() };
        let mut finder = PatternFinder::new(mounts);
        for path in [own.clone()].into_iter().chain(others) {
            let is_new = !mounts.is_file(&path);
            let text = if is_new { HEADING.into() } else { mounts.text(&path)? };
            let has_mark = !is_new && mounts.bytes(&path)?.starts_with(BYTE_ORDER_MARK.as_bytes());
            let table = DeTable::parse(&text).map_err(|error| Error::file(&path, error.to_string().trim_end()))?;
            let is_inline = |list: &Spanned<DeValue<'_>>| !text[list.span()].starts_with("[[");
            if path == own && table.get_ref().get("sound").is_some_and(is_inline) {
                return Err(Error::file(&path, "sounds can be added to it only if its own are `[[sound]]` tables"));
            }
            documents.note(table.get_ref(), "", path.parent().unwrap_or(folder), &mut finder);
            drop(table);
            documents.all.push(Document { path, text, has_mark, insertions: BTreeMap::new() });
        }
        Ok(documents)
    }

    /// Notes what a table of the next document names. `kind` is the key that the table is under.
    fn note(&mut self, table: &DeTable<'_>, kind: &str, folder: &Path, finder: &mut PatternFinder<'_>) {
        for (key, value) in table {
            let key: &str = key.get_ref();
            let items = value.get_ref().as_array().map_or(std::slice::from_ref(value), |items| items);
            for item in items {
                match item.get_ref() {
                    DeValue::Table(inner) => self.note(inner, key, folder, finder),
                    DeValue::String(name) if (kind, key) == ("sound", "name") => {
                        _ = self.sounds.insert(fold_name(name).into())
                    }
                    DeValue::String(written)
                        if is_audio(Path::new(&**written)) || (key == "clips" && is_pattern(written)) =>
                    {
                        let found = finder.find(folder, written).unwrap_or_default();
                        self.files.extend(found.iter().map(|written| simplified(&resolve_path(folder, written))));
                        // A weight for each clip would no longer fit.
                        if let Some(last) = items.last().filter(|_| key == "clips" && !table.contains_key("weights")) {
                            let end = ListEnd { document: self.all.len(), last: last.span() };
                            self.lists.entry(family_at(folder, written)).or_insert(end);
                        }
                    }
                    _ => {}
                }
            }
        }
    }

    pub fn own_path(&self) -> &Path {
        &self.all[0].path
    }

    pub fn names_file(&self, file: &Path) -> bool {
        self.files.contains(&simplified(file))
    }

    pub fn sound_names(&self) -> BTreeSet<String> {
        self.sounds.clone()
    }

    /// Adds takes to the list that has others of their name. Returns whether there is one.
    pub fn add_to_fellows(&mut self, folder: &Path, clips: &[String]) -> bool {
        let Some(ListEnd { document, last }) = self.lists.get(&family_at(folder, &clips[0])) else { return false };
        let document = &mut self.all[*document];
        let depth = document.path.strip_prefix(folder).map_or(0, |path| path.iter().count() - 1);
        let line = document.text[..last.start].rsplit('\n').next().unwrap_or_default();
        let has_own_line = line.trim().is_empty();
        // What follows the last clip on its line is a comment on that one, and must stay with it.
        let rest = document.text[last.end..].lines().next().unwrap_or_default();
        let ends_line =
            rest.trim().strip_prefix(',').is_some_and(|rest| rest.is_empty() || rest.trim_start().starts_with('#'));
        for clip in clips {
            let quoted = toml::Value::from("../".repeat(depth) + clip);
            let (place, text) = match has_own_line && ends_line {
                true => (last.end + rest.len(), format!("\n{line}{quoted},")),
                false => (last.end, format!(", {quoted}")),
            };
            *document.insertions.entry(place).or_default() += &text;
        }
        true
    }

    pub fn add_sound(&mut self, table: &str) {
        let own = &mut self.all[0];
        let added = own.insertions.entry(own.text.len()).or_default();
        let is_line_open = added.is_empty() && !own.text.is_empty() && !own.text.ends_with('\n');
        *added += if is_line_open { "\n\n" } else { "\n" };
        *added += table;
    }

    pub fn save(self) -> Result<(), Error> {
        for Document { path, text, has_mark, insertions } in
            self.all.into_iter().filter(|own| !own.insertions.is_empty())
        {
            let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
            let mut saved = String::from(if has_mark { BYTE_ORDER_MARK } else { "" });
            let mut copied = 0;
            for (place, added) in insertions {
                saved += &text[copied..place];
                saved += &added.replace('\n', line_end);
                copied = place;
            }
            save_file(path, saved + &text[copied..])?;
        }
        Ok(())
    }
}

fn family_at(folder: &Path, written: &str) -> String {
    family(&simplified(&resolve_path(folder, written)).to_string_lossy())
}
