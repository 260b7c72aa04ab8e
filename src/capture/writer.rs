//! Writes a capture on a thread of its own, since hashing a long clip would hold up the game.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::Weak;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread::JoinHandle;

use tonegraph_scheduler::Sink;

use super::{Frame, MAGIC, RELEASE, VERSION, hash};
use crate::files::{explain, set_aside};
use crate::{Clip, Error, Settings};

/// About half a minute of a busy game.
const QUEUE_FRAMES: usize = 8192;

pub(crate) struct Capture {
    path: PathBuf,
    frames: SyncSender<Frame>,
    thread: JoinHandle<std::io::Result<()>>,
    /// The frames that an offline engine has put out.
    pub length: Option<u64>,
}

fn fault(path: &Path, error: &std::io::Error) -> Error {
    Error::file(path, format!("it can't be written: {}", explain(error)))
}

impl Capture {
    pub fn start(path: &Path, settings: &Settings) -> Result<Self, Error> {
        // A game that is started again after a crash must not wipe the capture of that crash.
        if path.is_file() {
            set_aside(path, "previous").map_err(|error| fault(path, &error))?;
        }
        let file = BufWriter::new(File::create(path).map_err(|error| fault(path, &error))?);
        let folder = path.canonicalize().ok().and_then(|path| Some(path.parent()?.into())).unwrap_or_default();
        let writer = Writer { file, folder, bundles: settings.bundle_clips, known: HashMap::new() };
        let hrtf_hash = settings.hrtf.as_ref().and_then(|path| std::fs::read(path).ok()).map(|bytes| hash(&bytes));
        let settings = Settings {
            hrtf: settings.hrtf.as_deref().map(|path| writer.portable(path)),
            preferences: None,
            ..settings.clone()
        };
        let settings = serde_json::to_string(&settings).map_err(|error| Error::file(path, error))?;
        let (frames, queue) = sync_channel(QUEUE_FRAMES);
        let _ = frames.send(Frame::Header { release: RELEASE.into(), settings, hrtf_hash });
        let thread = std::thread::Builder::new().name("tonegraph capture".into()).spawn(move || writer.run(&queue));
        Ok(Self { path: path.into(), frames, thread: thread.map_err(|error| fault(path, &error))?, length: None })
    }

    pub fn sink(&self) -> Sink {
        let frames = self.frames.clone();
        Box::new(move |record| _ = frames.send(Frame::Record(Vec::new(), record)))
    }

    pub fn note_trim(&self, frames: u64) {
        let _ = self.frames.send(Frame::Trim(frames));
    }

    /// The sink must have been dropped.
    pub fn finish(self) -> Result<(), Error> {
        let Self { path, frames, thread, length } = self;
        length.into_iter().for_each(|length| _ = frames.send(Frame::Length(length)));
        drop(frames);
        thread
            .join()
            .unwrap_or_else(|_| Err(std::io::Error::other("its thread failed")))
            .map_err(|error| fault(&path, &error))
    }
}

type Identity = Weak<[Box<[f32]>]>;

struct Writer {
    file: BufWriter<File>,
    folder: PathBuf,
    bundles: bool,
    known: HashMap<usize, (u32, Identity)>,
}

impl Writer {
    fn run(mut self, queue: &Receiver<Frame>) -> std::io::Result<()> {
        self.file.write_all(&[&MAGIC[..], &VERSION.to_le_bytes()].concat())?;
        while let Ok(first) = queue.recv() {
            for mut frame in std::iter::once(first).chain(queue.try_iter()) {
                if let Frame::Record(numbers, record) = &mut frame {
                    *numbers = record.clips.iter().map(|clip| self.number(clip)).collect::<Result<_, _>>()?;
                }
                frame.write(&mut self.file)?;
            }
            self.file.flush()?;
        }
        Ok(())
    }

    /// Relative to the capture where it is below that, so that the two can be moved together.
    fn portable(&self, path: &Path) -> PathBuf {
        let path = path.canonicalize().unwrap_or_else(|_| path.into());
        path.strip_prefix(&self.folder).unwrap_or(&path).into()
    }

    fn number(&mut self, clip: &Clip) -> std::io::Result<u32> {
        let (identity, next) = (clip.identity(), self.known.len() as u32);
        if let Some((number, _)) = self.known.get(&identity.as_ptr().addr()) {
            return Ok(*number);
        }
        let path =
            clip.origin().filter(|_| !self.bundles).and_then(|path| Some(self.portable(path).to_str()?.to_owned()));
        let channels = || (0..clip.layout().channels()).map(|channel| clip.channel(channel).to_vec()).collect();
        match path {
            Some(path) => Frame::ClipFile { path, hash: clip.fingerprint() },
            None => Frame::ClipSamples { sample_rate: clip.sample_rate(), channels: channels() },
        }
        .write(&mut self.file)?;
        self.known.insert(identity.as_ptr().addr(), (next, identity));
        Ok(next)
    }
}
