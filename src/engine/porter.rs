//! Fetches clips and keeps streams fed: on two threads of its own when live, and at once when offline.
//!
//! A file is outlined first. It is decoded only once the budget has made room for it.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::Duration;

use tonegraph_director::{ClipSize, HeldClips, LoadJob, Media, Stage};

use super::stand_in::StandIn;
use crate::files::{Assets, FileStream, Outline, Pump};
use crate::{Error, EventKind};

const STREAM_PERIOD: Duration = Duration::from_millis(10);

/// Where and when clips are read.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Loading {
    InBackground,
    AtOnce,
    /// Nothing will be rendered, so a file's outline does for its samples.
    OutlinesOnly,
}

/// A job, with where its file is found.
struct Fetch {
    job: LoadJob,
    assets: Assets,
}

enum Task {
    Outline(Fetch),
    Read(Fetch, Arc<Outline>),
}

enum Delivery {
    Outlined(Fetch, Result<Arc<Outline>, Error>),
    Read(LoadJob, Result<Media, Error>),
    StreamFailed(Error),
}

impl Fetch {
    /// Gives the outline back if the budget has room for its clip, and otherwise fails the job.
    fn admit(
        &self,
        outline: Result<Arc<Outline>, Error>,
        stage: &mut Stage,
        held: &mut HeldClips,
    ) -> Option<Arc<Outline>> {
        match outline.and_then(|outline| Ok((self.size(&outline)?, outline))) {
            Ok((size, outline)) => stage.clips.reserve(&self.job, size, held).then_some(outline),
            Err(error) => {
                stage.clips.finish(&self.job, Err(error.to_string()));
                None
            }
        }
    }

    fn size(&self, outline: &Arc<Outline>) -> Result<ClipSize, Error> {
        if self.job.is_stream {
            return Ok(ClipSize::default());
        }
        Ok(ClipSize {
            bytes: outline.clip_bytes()?,
            address: self.assets.held_clip(outline).map(|clip| clip.address()),
        })
    }

    fn read(&self, outline: Arc<Outline>, pumps: &Sender<Box<Pump>>) -> Result<Media, Error> {
        if self.job.is_stream {
            return FileStream::prepare(outline, pumps.clone());
        }
        Ok(Media { clip: self.assets.decode(&outline)?, stream: None })
    }
}

struct Pumps {
    new: Receiver<Box<Pump>>,
    running: Vec<Pump>,
    deliveries: Sender<Delivery>,
}

impl Pumps {
    fn run(&mut self) {
        self.running.extend(self.new.try_iter().map(|pump| *pump));
        let report = |error| _ = self.deliveries.send(Delivery::StreamFailed(error));
        self.running.retain_mut(|pump| pump.run().map_err(report).unwrap_or(false));
    }
}

pub(super) struct Porter {
    loading: Loading,
    new_pumps: Sender<Box<Pump>>,
    deliveries: Receiver<Delivery>,
    /// Where there are no threads.
    pumps: Option<Pumps>,
    threads: Option<Threads>,
}

/// Dropping it ends them.
struct Threads {
    tasks: Sender<Task>,
    _alive: Sender<()>,
}

impl Porter {
    pub fn new(loading: Loading) -> Self {
        let (new_pumps, new) = channel();
        let (deliver, deliveries) = channel();
        let pumps = Pumps { new, running: Vec::new(), deliveries: deliver.clone() };
        if loading != Loading::InBackground {
            return Self { loading, new_pumps, deliveries, pumps: Some(pumps), threads: None };
        }

        // Apart, so that loading a level can't starve the music.
        let (tasks, queue) = channel();
        let for_streams = new_pumps.clone();
        let loader = spawn("tonegraph loader", move || {
            for task in queue {
                let delivery = match task {
                    Task::Outline(fetch) => {
                        let outline = fetch.assets.outline(&fetch.job.path);
                        Delivery::Outlined(fetch, outline)
                    }
                    Task::Read(fetch, outline) => Delivery::Read(fetch.job.clone(), fetch.read(outline, &for_streams)),
                };
                if deliver.send(delivery).is_err() {
                    break;
                }
            }
        });
        let (alive, dropped) = channel();
        let streamer = spawn("tonegraph streams", move || {
            let mut pumps = pumps;
            while dropped.recv_timeout(STREAM_PERIOD) == Err(RecvTimeoutError::Timeout) {
                pumps.run();
            }
        });
        if loader && streamer {
            Self { loading, new_pumps, deliveries, pumps: None, threads: Some(Threads { tasks, _alive: alive }) }
        } else {
            Self::new(Loading::AtOnce)
        }
    }

    pub fn decodes(&self) -> bool {
        self.loading != Loading::OutlinesOnly
    }

    /// Starts on the clips that are wanted. With `waits`, it reads them before it returns.
    pub fn fetch(&mut self, stage: &mut Stage, assets: &Assets, waits: bool) {
        let mut held = None;
        for job in stage.clips.take_jobs() {
            let fetch = Fetch { job, assets: assets.clone() };
            if let Some(threads) = self.threads.as_ref().filter(|_| !waits) {
                let _ = threads.tasks.send(Task::Outline(fetch));
                continue;
            }
            let held = held.get_or_insert_with(|| stage.clips_held_outside());
            let Some(outline) = fetch.admit(assets.outline(&fetch.job.path), stage, held) else { continue };
            let media = match self.loading {
                Loading::OutlinesOnly => Ok(StandIn::media(outline, fetch.job.is_stream)),
                _ => fetch.read(outline, &self.new_pumps),
            };
            stage.clips.finish(&fetch.job, media.map_err(|error| error.to_string()));
        }
    }

    /// Hands over what has arrived.
    pub fn deliver(&mut self, stage: &mut Stage) {
        if let Some(pumps) = &mut self.pumps {
            pumps.run();
        }
        let mut held = None;
        for delivery in self.deliveries.try_iter() {
            match delivery {
                Delivery::Outlined(fetch, outline) => {
                    let held = held.get_or_insert_with(|| stage.clips_held_outside());
                    if let Some((outline, threads)) = fetch.admit(outline, stage, held).zip(self.threads.as_ref()) {
                        let _ = threads.tasks.send(Task::Read(fetch, outline));
                    }
                }
                Delivery::Read(job, media) => stage.clips.finish(&job, media.map_err(|error| error.to_string())),
                Delivery::StreamFailed(error) => {
                    let clip =
                        if let Error::File { path, .. } = &error { path.display().to_string() } else { String::new() };
                    stage.announce(EventKind::clip_failed(clip, error.to_string()));
                }
            }
        }
    }

    /// Whether a stream depends on [`deliver`](Self::deliver) being called often.
    pub fn is_pumping(&self) -> bool {
        self.pumps.as_ref().is_some_and(|pumps| !pumps.running.is_empty())
    }
}

fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> bool {
    std::thread::Builder::new().name(name.into()).spawn(work).is_ok()
}
