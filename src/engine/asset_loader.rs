//! Reads clips and keeps streams fed: on two threads of its own when live, and on the caller's when offline.
//!
//! A file is outlined first. It is decoded only once the budget has made room for it.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, TryRecvError, channel};
use std::time::Duration;

use tonegraph_director::{ClipSize, Director, Keeping, LoadJob, Media};

use super::stand_in::StandIn;
use crate::files::{Assets, FileStream, Outline, Prepared, Pump, PumpState};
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
    /// The engine has no files, and is sent the clips that it wants.
    Elsewhere,
}

/// A job, with all that it takes to do it on any thread.
pub(super) struct Fetch {
    job: LoadJob,
    assets: Assets,
    loading: Loading,
    pumps: Sender<Box<Pump>>,
    /// A play waits for it, so it goes ahead of the others.
    pub is_urgent: bool,
}

/// A file's outline, and what its clip will take.
pub(super) type Outlined = Result<(Arc<Outline>, ClipSize), Error>;

impl Fetch {
    pub fn outline(&self) -> Outlined {
        let outline = self.assets.outline(&self.job.path)?;
        let held = self.assets.held_clip(&outline).filter(|_| self.job.keeping == Keeping::Decoded);
        let size =
            ClipSize { bytes: outline.budgeted_bytes(self.job.keeping)?, address: held.map(|clip| clip.address()) };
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
            let bytes = outline.budgeted_bytes(self.job.keeping)?;
            return Ok(StandIn::media(outline, bytes));
        }
        Ok(match self.assets.prepare(&outline, self.job.keeping)? {
            Prepared::Clip(clip) => Media { clip, stream: None },
            Prepared::Primed(primed) => FileStream::media(primed, self.pumps.clone()),
        })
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
    /// Fills every feed, a piece of each in turn.
    fn run(&mut self) {
        let mut is_filling = true;
        while std::mem::take(&mut is_filling) {
            self.running.extend(self.new.try_iter().map(|pump| *pump));
            self.running.retain_mut(|pump| {
                let report = |error| _ = self.deliveries.send(Delivery::StreamFailed(error));
                let state = pump.run().map_err(report).unwrap_or(PumpState::Done);
                is_filling |= state == PumpState::Filling;
                state != PumpState::Done
            });
        }
    }

    /// Keeps them full until `alive` is dropped. A new one is seen to at once, since its head lasts only so long.
    fn run_while(mut self, alive: &Receiver<()>) {
        while alive.try_recv() == Err(TryRecvError::Empty) {
            match self.new.recv_timeout(STREAM_PERIOD) {
                Ok(pump) => self.running.push(*pump),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return,
            }
            self.run();
        }
    }
}

enum Workers {
    /// Dropping these ends the threads.
    Threads {
        tasks: crossbeam_channel::Sender<Task>,
        urgent_tasks: crossbeam_channel::Sender<Task>,
        _alive: Sender<()>,
    },
    Caller(Pumps),
}

pub(crate) struct AssetLoader {
    loading: Loading,
    /// The clips that are to be asked for from elsewhere.
    wanted: Vec<LoadJob>,
    new_pumps: Sender<Box<Pump>>,
    deliveries: Receiver<Delivery>,
    workers: Workers,
}

impl AssetLoader {
    pub fn new(loading: Loading, threads: &Threads) -> Self {
        let (new_pumps, new) = channel();
        let (deliver, deliveries) = channel();
        let pumps = Pumps { new, running: Vec::new(), deliveries: deliver.clone() };
        if loading != Loading::InBackground {
            return Self { loading, wanted: Vec::new(), new_pumps, deliveries, workers: Workers::Caller(pumps) };
        }

        // Apart, so that loading a level can't starve the music.
        let (tasks, queue) = crossbeam_channel::unbounded();
        let (urgent_tasks, urgent_queue) = crossbeam_channel::unbounded();
        let loader = threads.spawn(ThreadRole::Loader, move || {
            let next = || {
                crossbeam_channel::select_biased! {
                    recv(urgent_queue) -> task => task,
                    recv(queue) -> task => task,
                }
            };
            while next().is_ok_and(|task| deliver.send(carry_out(task)).is_ok()) {}
        });
        let (alive, dropped) = channel();
        let streamer = threads.spawn(ThreadRole::Streams, move || pumps.run_while(&dropped));
        if loader.is_ok() && streamer.is_ok() {
            Self {
                loading,
                wanted: Vec::new(),
                new_pumps,
                deliveries,
                workers: Workers::Threads { tasks, urgent_tasks, _alive: alive },
            }
        } else {
            Self::new(Loading::AtOnce, threads)
        }
    }

    pub fn decodes(&self) -> bool {
        self.loading != Loading::OutlinesOnly
    }

    pub fn can_read(&self) -> bool {
        self.loading != Loading::Elsewhere
    }

    pub fn works_in_background(&self) -> bool {
        matches!(self.workers, Workers::Threads { .. }) || !self.can_read()
    }

    #[cfg(feature = "split")]
    pub fn take_wanted(&mut self) -> Vec<LoadJob> {
        std::mem::take(&mut self.wanted)
    }

    /// A stream whose feeds it will keep full.
    #[cfg(feature = "split")]
    pub fn stream(&self, source: Arc<dyn crate::files::StreamSource>) -> Media {
        FileStream::media(source, self.new_pumps.clone())
    }

    pub(super) fn fetch(&self, job: LoadJob, assets: &Assets) -> Fetch {
        Fetch { job, assets: assets.clone(), loading: self.loading, pumps: self.new_pumps.clone(), is_urgent: false }
    }

    /// Has a clip read in the background.
    pub(super) fn start(&mut self, fetch: Fetch) {
        if self.can_read() { self.send(Task::Outline(fetch)) } else { self.wanted.push(fetch.job) }
    }

    fn send(&self, task: Task) {
        if let Workers::Threads { tasks, urgent_tasks, .. } = &self.workers {
            let (Task::Outline(fetch) | Task::Read(fetch, _)) = &task;
            let queue = if fetch.is_urgent { urgent_tasks } else { tasks };
            // The thread ends only when this is dropped.
            let _ = queue.send(task);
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
