mod archives;
mod background;
mod banks;
mod checking;
mod compressed;
mod importing;
mod locales;
mod patterns;
#[cfg(feature = "split")]
mod split;
mod unloading;

use std::io::{self, Cursor, Write};
use std::path::Path;
use std::sync::{Arc, Condvar, Mutex};

use tonegraph::assets::{Entry, FileReader, FileSystem, Memory};
use tonegraph::{Engine, EventKind, Loader, Scene};
use zip::CompressionMethod;

use crate::support::*;

const MONO: &str = "engine = { output = 'mono', limiter = false }\n";

type Files = Vec<(&'static str, Vec<u8>)>;

/// A WAV file of one value, so that the output says which is playing.
fn steady(level: f32) -> Vec<u8> {
    wav_bytes(&clip(vec![level; 4800]))
}

fn in_memory(files: &Files) -> Memory {
    let memory = Memory::new();
    for (name, content) in files {
        memory.insert(name, content);
    }
    memory
}

fn zipped(files: &Files, method: CompressionMethod) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in files {
        zip.start_file(name, zip::write::SimpleFileOptions::default().compression_method(method)).unwrap();
        zip.write_all(content).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn write(folder: &Path, files: &Files) {
    for (name, content) in files {
        std::fs::create_dir_all(folder.join(name).parent().unwrap()).unwrap();
        std::fs::write(folder.join(name), content).unwrap();
    }
}

fn on_disk(files: &Files) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), files);
    folder
}

fn load_from(files: impl FileSystem) -> Result<Scene, tonegraph::Error> {
    Loader::new().mount("game", files).load("game/scene.toml")
}

fn render(scene: &Scene, seconds: f64) -> Vec<f32> {
    hear(&mut scene.offline().unwrap(), seconds)
}

/// The level of one of the `steady` clips, played to its end.
fn level_of(engine: &mut tonegraph::Offline, sound: &str) -> f32 {
    engine.play(sound).unwrap();
    hear(engine, 0.15)[2400]
}

fn started_clips(engine: &mut Engine) -> Vec<String> {
    let clip = |event: tonegraph::Event| match event.kind {
        EventKind::Started { clip, .. } => Some(clip.to_string()),
        _ => None,
    };
    events(engine).into_iter().filter_map(clip).collect()
}

/// A game's own store, which notes what is opened, and can keep its readers waiting.
#[derive(Clone)]
struct Store {
    files: Memory,
    opened: Arc<Mutex<Vec<String>>>,
    is_held: Arc<(Mutex<bool>, Condvar)>,
}

impl Store {
    fn new(files: &Files) -> Self {
        Self { files: in_memory(files), opened: Arc::default(), is_held: Arc::default() }
    }

    fn hold(&self, is_held: bool) {
        *self.is_held.0.lock().unwrap() = is_held;
        self.is_held.1.notify_all();
    }

    fn take_opened(&self) -> Vec<String> {
        let mut opened = std::mem::take(&mut *self.opened.lock().unwrap());
        opened.sort();
        opened.dedup();
        opened
    }
}

impl FileSystem for Store {
    fn open(&self, path: &Path) -> io::Result<Box<dyn FileReader>> {
        drop(self.is_held.1.wait_while(self.is_held.0.lock().unwrap(), |is_held| *is_held));
        self.opened.lock().unwrap().push(path.display().to_string());
        self.files.open(path)
    }

    fn entry(&self, path: &Path) -> io::Result<Entry> {
        self.files.entry(path)
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<std::ffi::OsString>> {
        self.files.list(folder)
    }
}
