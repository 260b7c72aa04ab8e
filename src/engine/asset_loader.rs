//! Reads clips and keeps streams fed: on two threads of its own when live, and on the caller's when offline.
//!
//! A file is outlined first. It is decoded only once the budget has made room for it.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::Duration;

use tonegraph_director::{ClipSize, Director, LoadJob, Media};

use super::stand_in::StandIn;
use crate::files::{Assets, FileStream, Outline, Pump};
use crate::threads::{ThreadRole, Threads};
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

/// A job, with all that it takes to do it on any thread.
pub(super) struct Fetch {
    job: LoadJob,
    assets: Assets,
    loading: Loading,
    pumps: Sender<Box<Pump>>,
}

/// A file's outline, and what its clip will take.
pub(super) type Outlined = Result<(Arc<Outline>, ClipSize), Error>;

impl Fetch {
    pub fn outline(&self) -> Outlined {
        let outline = self.assets.outline(&self.job.path)?;
        if self.job.is_stream {
            return Ok((outline, ClipSize::default()));
        }
        let address = self.assets.held_clip(&outline).map(|clip| clip.address());
        let size = ClipSize { bytes: outline.clip_bytes()?, address };
        Ok((outline, size))
    }

    /// Gives the outline back if the budget has room for its clip.
    pub fn admit(&self, outlined: Outlined, director: &mut Director) -> Option<Arc<Outline>> {
        let clips = &mut director.library.clips;
        match outlined {
            Ok((outline, size)) => clips.reserve(&self.job, size, director.controller.node_clips()).then_some(outline),
            Err(error) => {
                clips.finish(&self.job, Err(error.to_string()));
                None
            }
        }
    }

    pub fn read(&self, outline: Arc<Outline>) -> Result<Media, Error> {
        if self.loading == Loading::OutlinesOnly {
            Ok(StandIn::media(outline, self.job.is_stream))
        } else if self.job.is_stream {
            FileStream::prepare(outline, self.pumps.clone())
        } else {
            Ok(Media { clip: self.assets.decode(&outline)?, stream: None })
        }
    }

    pub fn finish(&self, media: Result<Media, Error>, director: &mut Director) {
        director.library.clips.finish(&self.job, media.map_err(|error| error.to_string()));
    }
}

enum Task {
    Outline(Fetch),
    Read(Fetch, Arc<Outline>),
}

enum Delivery {
    Outlined(Fetch, Outlined),
    Read(Fetch, Result<Media, Error>),
    StreamFailed(Error),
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

enum Workers {
    /// Dropping these ends the threads.
    Threads {
        tasks: Sender<Task>,
        _alive: Sender<()>,
    },
    Caller(Pumps),
}

pub(super) struct AssetLoader {
    loading: Loading,
    new_pumps: Sender<Box<Pump>>,
    deliveries: Receiver<Delivery>,
    workers: Workers,
}

impl AssetLoader {
    pub fn new(loading: Loading, threads: &Threads) -> Self {
        let (new_pumps, new) = channel();
        let (deliver, deliveries) = channel();
        let mut pumps = Pumps { new, running: Vec::new(), deliveries: deliver.clone() };
        if loading != Loading::InBackground {
            return Self { loading, new_pumps, deliveries, workers: Workers::Caller(pumps) };
        }

        // Apart, so that loading a level can't starve the music.
        let (tasks, queue) = channel();
        let loader = threads.spawn(ThreadRole::Loader, move || {
            for task in queue {
                if deliver.send(carry_out(task)).is_err() {
                    break;
                }
            }
        });
        let (alive, dropped) = channel();
        let streamer = threads.spawn(ThreadRole::Streams, move || {
            while dropped.recv_timeout(STREAM_PERIOD) == Err(RecvTimeoutError::Timeout) {
                pumps.run();
            }
        });
        if loader.is_ok() && streamer.is_ok() {
            Self { loading, new_pumps, deliveries, workers: Workers::Threads { tasks, _alive: alive } }
        } else {
            Self::new(Loading::AtOnce, threads)
        }
    }

    pub fn decodes(&self) -> bool {
        self.loading != Loading::OutlinesOnly
    }

    pub fn has_threads(&self) -> bool {
        matches!(self.workers, Workers::Threads { .. })
    }

    pub fn fetch(&self, job: LoadJob, assets: &Assets) -> Fetch {
        Fetch { job, assets: assets.clone(), loading: self.loading, pumps: self.new_pumps.clone() }
    }

    /// Has its thread read a clip.
    pub fn start(&self, fetch: Fetch) {
        self.send(Task::Outline(fetch));
    }

    fn send(&self, task: Task) {
        if let Workers::Threads { tasks, .. } = &self.workers {
            // The thread ends only when this is dropped.
            let _ = tasks.send(task);
        }
    }

    /// Feeds the streams, if no thread does.
    pub fn pump(&mut self) {
        if let Workers::Caller(pumps) = &mut self.workers {
            pumps.run();
        }
    }

    /// Hands over one thing that has arrived, and returns whether there was any.
    pub fn deliver(&mut self, director: &mut Director) -> bool {
        let Ok(delivery) = self.deliveries.try_recv() else { return false };
        match delivery {
            Delivery::Outlined(fetch, outlined) => {
                if let Some(outline) = fetch.admit(outlined, director) {
                    self.send(Task::Read(fetch, outline));
                }
            }
            Delivery::Read(fetch, media) => fetch.finish(media, director),
            Delivery::StreamFailed(error) => {
                let clip =
                    if let Error::File { path, .. } = &error { path.display().to_string() } else { String::new() };
                director.announce(EventKind::clip_failed(clip, error.to_string()));
            }
        }
        true
    }

    /// Whether a stream depends on [`pump`](Self::pump) being called often.
    pub fn is_pumping(&self) -> bool {
        matches!(&self.workers, Workers::Caller(pumps) if !pumps.running.is_empty())
    }
}

fn carry_out(task: Task) -> Delivery {
    match task {
        Task::Outline(fetch) => {
            let outlined = fetch.outline();
            Delivery::Outlined(fetch, outlined)
        }
        Task::Read(fetch, outline) => {
            let media = fetch.read(outline);
            Delivery::Read(fetch, media)
        }
    }
}
