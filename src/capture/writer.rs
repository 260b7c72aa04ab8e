//! Writes a capture on a thread of its own, since hashing a long clip would hold up the game.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::JoinHandle;

use crossbeam_channel::{Receiver, Sender};
use tonegraph_director::PlayNote;
use tonegraph_graph::{FileStamp, Samples, WeakClip};
use tonegraph_scheduler::capture::{Recorded, Sink};

use super::RELEASE;
use super::frames::{Channels, ClipFile, ClipSamples, Frame, Header, MAGIC, VERSION, hash, hash_file, write_frame};
use crate::files::{Destination, set_aside, unwritable};
use crate::threads::ThreadRole;
use crate::{Clip, Error, Event, Settings};

/// How far an offline engine may run ahead of the disk. This is about half a minute of a busy game.
const QUEUE_FRAMES: usize = 8192;

pub(crate) struct Capture {
    path: PathBuf,
    /// The listener's is weak, so that the queue ends with the capture.
    frames: Arc<Sender<Item>>,
    writing: Writing,
    /// The frames that an offline engine has put out.
    pub length: Option<u64>,
}

enum Writing {
    ToFile(JoinHandle<std::io::Result<()>>),
    /// The items wait in their queue until the capture ends.
    ToMemory(Box<Writer<Vec<u8>>>, Receiver<Item>),
}

/// What the thread is given to write.
enum Item {
    Frame(Frame),
    /// Its clips have yet to be numbered.
    Recorded(Recorded),
    Event(Event),
}

fn create(path: &Path) -> Result<File, Error> {
    let target = match Destination::of(path)? {
        Destination::Stream(stream) => return Ok(stream),
        Destination::File(target) => target,
    };
    // A game that is started again after a crash must not wipe the capture of that crash.
    if target.is_file() {
        set_aside(&target, "previous").map_err(|error| unwritable(path, &error))?;
    }
    File::create(target).map_err(|error| unwritable(path, &error))
}

impl Capture {
    /// Starts the capture that the settings ask for, if any.
    ///
    /// An offline engine waits for a slow disk, since it would fill the memory otherwise. A live one never does.
    pub fn start(settings: &Settings, is_offline: bool) -> Result<Option<Self>, Error> {
        let (frames, queue) =
            if is_offline { crossbeam_channel::bounded(QUEUE_FRAMES) } else { crossbeam_channel::unbounded() };
        let writing = match &settings.capture {
            Some(path) => {
                let file = BufWriter::new(create(path)?);
                let folder = path.canonicalize().ok().and_then(|path| Some(path.parent()?.into())).unwrap_or_default();
                let mut writer = Writer::new(file, folder, settings)?;
                let thread = settings.threads.spawn(ThreadRole::Capture, move || writer.run(&queue));
                Writing::ToFile(thread.map_err(|error| unwritable(path, &error))?)
            }
            None if settings.captures_in_memory => {
                Writing::ToMemory(Writer::new(Vec::new(), PathBuf::new(), settings)?.into(), queue)
            }
            None => return Ok(None),
        };
        Ok(Some(Self {
            path: settings.capture.clone().unwrap_or_default(),
            frames: frames.into(),
            writing,
            length: None,
        }))
    }

    pub fn sink(&self) -> Sink {
        let frames = self.frames.clone();
        Box::new(move |recorded| _ = frames.send(Item::Recorded(recorded)))
    }

    pub fn listener(&self) -> impl FnMut(&Event) -> bool + Send + use<> {
        let frames = Arc::downgrade(&self.frames);
        move |event| frames.upgrade().is_some_and(|frames| frames.send(Item::Event(event.clone())).is_ok())
    }

    pub fn note_listener(&self) -> impl FnMut(&PlayNote) -> bool + Send + use<> {
        let frames = Arc::downgrade(&self.frames);
        move |note| frames.upgrade().is_some_and(|frames| frames.send(Item::Frame(Frame::Note(note.clone()))).is_ok())
    }

    pub fn note_trim(&self, frames: u64) {
        let _ = self.frames.send(Item::Frame(Frame::Trim(frames)));
    }

    /// Gives the bytes of one that was kept in memory. The sink must have been dropped.
    pub fn finish(self) -> Result<Vec<u8>, Error> {
        let Self { path, frames, writing, length } = self;
        if let Some(length) = length {
            let _ = frames.send(Item::Frame(Frame::Length(length)));
        }
        drop(frames);
        let outcome = match writing {
            Writing::ToFile(thread) => {
                let failure = |_| Err(std::io::Error::other("its thread failed"));
                thread.join().unwrap_or_else(failure).map(|()| Vec::new())
            }
            Writing::ToMemory(mut writer, queue) => writer.run(&queue).map(|()| writer.file),
        };
        outcome.map_err(|error| unwritable(&path, &error))
    }
}

/// Clips that share their samples can still differ in their loops.
#[derive(PartialEq, Eq, Hash)]
struct ClipKey {
    address: usize,
    loop_frames: Range<usize>,
}

struct Writer<W> {
    file: W,
    header: Option<Header>,
    folder: PathBuf,
    bundles: bool,
    /// Each clip's number. The weak clip keeps any other from getting its address.
    known: HashMap<ClipKey, (u32, WeakClip)>,
}

impl<W: Write> Writer<W> {
    fn new(file: W, folder: PathBuf, settings: &Settings) -> Result<Self, Error> {
        let writer = Self { file, header: None, folder, bundles: settings.bundle_clips, known: HashMap::new() };
        let hrtf_hash =
            settings.hrtf.as_ref().and_then(|path| settings.mounts.bytes(path).ok()).map(|bytes| hash(&bytes));
        let stored = Settings {
            hrtf: settings.hrtf.as_deref().map(|path| writer.portable(path)),
            preferences: None,
            ..settings.clone()
        };
        let stored = serde_json::to_string(&stored).map_err(|error| Error::Invalid(error.to_string()))?;
        Ok(Self { header: Some(Header { release: RELEASE.into(), settings: stored, hrtf_hash }), ..writer })
    }

    fn run(&mut self, queue: &Receiver<Item>) -> std::io::Result<()> {
        self.file.write_all(&[&MAGIC[..], &VERSION.to_le_bytes()].concat())?;
        if let Some(header) = self.header.take() {
            write_frame(&Frame::Header(header), &mut self.file)?;
        }
        self.file.flush()?;
        while let Ok(first) = queue.recv() {
            for item in std::iter::once(first).chain(queue.try_iter()) {
                let frame = match item {
                    Item::Frame(frame) => frame,
                    Item::Event(event) => Frame::Event(serde_json::to_string(&event)?),
                    Item::Recorded(Recorded { record, clips }) => {
                        let clips = clips.iter().map(|clip| self.number(clip)).collect::<Result<_, _>>()?;
                        Frame::Record { clips, record }
                    }
                };
                write_frame(&frame, &mut self.file)?;
            }
            self.file.flush()?;
        }
        Ok(())
    }

    /// Relative to the capture where it is below that, so that the two can be moved together, even to another system.
    fn portable(&self, path: &Path) -> PathBuf {
        let path = path.canonicalize().unwrap_or_else(|_| path.into());
        match path.strip_prefix(&self.folder).ok().and_then(Path::to_str).filter(|_| self.folder.is_absolute()) {
            Some(relative) => relative.replace(std::path::MAIN_SEPARATOR, "/").into(),
            None => path,
        }
    }

    fn number(&mut self, clip: &Clip) -> std::io::Result<u32> {
        let key = ClipKey { address: clip.address(), loop_frames: clip.loop_frames() };
        if let Some((number, _)) = self.known.get(&key) {
            return Ok(*number);
        }
        let frame = match self.as_file(clip) {
            Some(file) => Frame::ClipFile(file),
            None => Frame::ClipSamples(ClipSamples {
                sample_rate: clip.sample_rate(),
                channels: channels_of(clip),
                loop_frames: clip.loop_frames(),
                places: clip.places().map(<[u8]>::to_vec),
            }),
        };
        write_frame(&frame, &mut self.file)?;
        let number = self.known.len() as u32;
        self.known.insert(key, (number, clip.downgrade()));
        Ok(number)
    }

    /// Gives `None` if its samples must be stored, as they must if its file has changed since it was decoded.
    fn as_file(&self, clip: &Clip) -> Option<ClipFile> {
        let origin = clip.origin().filter(|_| !self.bundles)?;
        let bytes_hash = File::open(&origin.path)
            .and_then(hash_file)
            .ok()
            .filter(|_| FileStamp::of(&origin.path) == Some(origin.stamp))?;
        let path = self.portable(&origin.path).to_str()?.to_owned();
        Some(ClipFile { path, bytes_hash, samples_hash: clip.fingerprint(), loop_frames: clip.loop_frames() })
    }
}

fn channels_of(clip: &Clip) -> Channels {
    let channels = (0..clip.layout().channels()).map(|channel| clip.samples(channel).floats());
    match clip.is_16_bit() {
        true => Channels::Int(channels.map(|samples| samples.map(Samples::to_int).collect()).collect()),
        false => Channels::Float(channels.map(Iterator::collect).collect()),
    }
}
