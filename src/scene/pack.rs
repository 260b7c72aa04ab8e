//! Packs a scene and its files into banks.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use tonegraph_graph::suggest::hint;

use super::{Loader, Scene};
use crate::assets::bank::{self, Manifest};
use crate::assets::{Archive, BankPart, is_audio, simplified};
use crate::files::{Replacement, create_folder};
use crate::{Error, Name};

/// Stands in an included folder that would otherwise have no file, and so not be there.
const PLACEHOLDER: &str = ".keep";

/// What [`Scene::pack`] writes.
#[derive(Clone, Debug)]
pub struct PackOptions {
    part: BankPart,
    project: Option<String>,
}

impl Default for PackOptions {
    fn default() -> Self {
        Self { part: BankPart::Whole, project: None }
    }
}

impl PackOptions {
    /// The whole project.
    pub fn new() -> Self {
        Self::default()
    }

    /// Packs only the clips of a group, a level or a locale.
    pub fn part(self, part: BankPart) -> Self {
        Self { part, ..self }
    }

    /// Sets the name by which a project's banks know each other. It is the scene's own by default.
    pub fn project(self, name: &str) -> Self {
        Self { project: Some(name.into()), ..self }
    }
}

/// A project's files, by their names in a bank.
struct Contents {
    root: PathBuf,
    /// `None` is an empty file.
    sources: BTreeMap<String, Option<PathBuf>>,
    shared: BTreeSet<String>,
    clips: BTreeMap<BankPart, BTreeSet<String>>,
    edition: u32,
}

impl Scene {
    /// Writes its definitions and their audio to a bank, which [`Scene::load`] takes as it does a scene.
    ///
    /// The same files give the same bytes. An existing file is replaced only by a whole bank.
    pub fn pack(&self, path: impl AsRef<Path>, options: PackOptions) -> Result<(), Error> {
        self.draft_bank(path.as_ref(), &options, &self.contents()?)?.commit()
    }

    /// Writes a bank for each group, level and locale into a folder, and returns their paths.
    pub fn pack_parts(&self, folder: impl AsRef<Path>, options: PackOptions) -> Result<Vec<PathBuf>, Error> {
        let contents = self.contents()?;
        create_folder(folder.as_ref())?;
        let mut drafts = BTreeMap::new();
        for part in contents.clips.keys() {
            let path = folder.as_ref().join(file_name(part));
            let draft = self.draft_bank(&path, &options.clone().part(part.clone()), &contents)?;
            if drafts.insert(path.clone(), draft).is_some() {
                return Err(Error::file(&path, format!("{part} would share this name with another, so rename one")));
            }
        }
        drafts.into_iter().map(|(path, draft)| draft.commit().map(|()| path)).collect()
    }

    fn draft_bank(&self, path: &Path, options: &PackOptions, contents: &Contents) -> Result<Replacement, Error> {
        self.check_outputs([path])?;
        if !crate::assets::is_archive(path) {
            return Err(Error::file(path, "a bank's name must end in `.bank`"));
        }
        let manifest = self.manifest(options, contents)?;
        let draft = Replacement::begin(path)?;
        let mounts = &self.resources.assets.mounts;
        let source = |name: &str| contents.sources[name].as_deref();
        bank::write(&manifest, mounts, source, &draft, |progress| self.reporter.report(progress))?;

        // Only reading it shows that every path still leads to its file, as an absolute one does not.
        let loader = Loader::with_kinds_of(&self.resources);
        let mut packed = loader.empty_scene(path);
        packed.read_bank(Archive::new(path, draft.file()?)?)?;
        if options.part.is_main() {
            packed.verify()?;
        }
        Ok(draft)
    }

    fn manifest(&self, options: &PackOptions, contents: &Contents) -> Result<Manifest, Error> {
        let all: BTreeSet<_> = contents.clips.values().flatten().collect();
        let own = match contents.clips.get(&options.part) {
            _ if options.part == BankPart::Whole => all.clone(),
            Some(clips) => clips.iter().collect(),
            None => {
                let known: Vec<_> = contents.clips.keys().map(ToString::to_string).collect();
                let part = options.part.to_string();
                let cause = format!("it has no clips for {part}{}", hint(&part, known.iter().map(String::as_str)));
                return Err(Error::file(&self.path, cause));
            }
        };
        let stem = whole_path(&self.path).file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let is_held = |name: &String| own.contains(name) || contents.shared.contains(name);
        Ok(Manifest {
            version: Manifest::VERSION,
            project: if options.part == BankPart::Whole {
                String::new()
            } else {
                plain(&options.project.clone().unwrap_or(stem))
            },
            part: options.part.clone(),
            edition: contents.edition,
            scenes: self.roots.iter().map(|path| name_in(&contents.root, path)).collect::<Result<_, _>>()?,
            folder: name_in(&contents.root, &self.resources.folder)?,
            clip_budget: self.clip_budget.map(|bytes| bytes as u64),
            shared: contents.shared.iter().cloned().collect(),
            clips: own.iter().filter(|name| !contents.shared.contains(**name)).map(|&name| name.clone()).collect(),
            elsewhere: all.into_iter().filter(|name| !is_held(name)).cloned().collect(),
        })
    }

    fn contents(&self) -> Result<Contents, Error> {
        if self.wrapped_clip.is_some() || self.bank.is_some() {
            return Err(Error::file(&self.path, "only a scene or a folder of definitions can be packed"));
        }
        Error::all(self.missing_clips.clone())?;
        let mut shared = self.resources.assets.node_paths();
        let mut edition = crc32fast::Hasher::new();
        for path in &self.texts {
            let text = self.resources.assets.mounts.text(path)?;
            shared.extend(self.files_of_nodes(path, &text));
            edition.update(text.as_bytes());
        }
        shared.extend(self.texts.iter().cloned());
        shared.extend(self.meshes.paths.iter().filter(|path| self.resources.assets.mounts.is_file(path)).cloned());
        shared.extend(self.settings.hrtf.clone().filter(|path| self.resources.assets.mounts.is_file(path)));
        let placeholders: Vec<_> = self.included_folders.iter().map(|folder| folder.join(PLACEHOLDER)).collect();

        let root = common_folder(shared.iter().chain(&*self.clip_files).chain(&placeholders));
        let mut sources = BTreeMap::new();
        let mut name = |path: &Path, is_empty: bool| -> Result<String, Error> {
            let name = name_in(&root, path)?;
            sources.insert(name.clone(), (!is_empty).then(|| path.into()));
            Ok(name)
        };
        let mut shared: BTreeSet<_> = shared.iter().map(|path| name(path, false)).collect::<Result<_, _>>()?;
        for placeholder in &placeholders {
            shared.insert(name(placeholder, true)?);
        }
        let resident = BankPart::Group(tonegraph_director::ClipBank::RESIDENT.into());
        let mut clips = BTreeMap::from([(resident, BTreeSet::new())]);
        for (sound, _) in self.sounds() {
            for takes in sound.takes() {
                let part = clips.entry(BankPart::of(&sound.clip_group(), takes.audience.locale.as_ref())).or_default();
                for job in &takes.jobs {
                    part.insert(name(&job.path, false)?);
                }
            }
        }
        for name in sources.keys() {
            edition.update(name.as_bytes());
        }
        Ok(Contents { root, sources, shared, clips, edition: edition.finalize() })
    }

    /// The audio files that a file names outside its sounds' clips. A chain for another output is not built by a check.
    pub(super) fn files_of_nodes(&self, file: &Path, text: &str) -> Vec<PathBuf> {
        let mounts = &self.resources.assets.mounts;
        let mut found = Vec::new();
        let mut values: Vec<toml::Value> = text.parse::<toml::Table>().map(Into::into).into_iter().collect();
        while let Some(value) = values.pop() {
            match value {
                toml::Value::Table(table) => {
                    let others = table.into_iter().filter(|(key, _)| !["clips", "start", "end"].contains(&&**key));
                    values.extend(others.map(|(_, value)| value));
                }
                toml::Value::Array(items) => values.extend(items),
                toml::Value::String(written) if is_audio(Path::new(&written)) => {
                    found.extend(
                        mounts.resolve(&file.with_file_name(""), &written).ok().filter(|path| mounts.is_file(path)),
                    );
                }
                _ => {}
            }
        }
        found
    }
}

/// A path from the root of everything. Where there is no working folder, it is that already.
fn whole_path(path: &Path) -> PathBuf {
    simplified(&std::env::current_dir().unwrap_or_default().join(path))
}

/// The innermost folder that holds all these files.
fn common_folder<'a>(files: impl Iterator<Item = &'a PathBuf>) -> PathBuf {
    let shared = |a: PathBuf, b: PathBuf| a.iter().zip(&b).take_while(|(a, b)| a == b).map(|(a, _)| a).collect();
    files.map(|file| whole_path(file).with_file_name("")).reduce(shared).unwrap_or_default()
}

fn name_in(root: &Path, path: &Path) -> Result<String, Error> {
    let whole = whole_path(path);
    let parts: Option<Vec<_>> =
        whole.strip_prefix(root).unwrap_or(Path::new("")).iter().map(|part| part.to_str()).collect();
    let name = parts.map(|parts| parts.join("/")).filter(|name| !name.contains('\\'));
    name.ok_or_else(|| Error::file(path, "a name in a bank must be UTF-8 text with no backslash"))
}

/// A name with nothing in it that a file system would refuse.
fn plain(name: &str) -> String {
    name.replace(|letter: char| !letter.is_alphanumeric() && !['-', '_'].contains(&letter), "_")
}

fn file_name(part: &BankPart) -> String {
    let named = |kind: &str, name: &Name| format!("{kind}.{}.bank", plain(name));
    match part {
        BankPart::Level(name) => named("level", name),
        BankPart::Locale(name) => named("locale", name),
        BankPart::Group(name) if !part.is_main() => named("group", name),
        _ => "resident.bank".into(),
    }
}
