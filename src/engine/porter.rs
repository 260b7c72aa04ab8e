//! Fetches clips and keeps streams fed: on two threads of its own when live, and at once when offline.

use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::Duration;

use tonegraph_director::{LoadJob, Media, Stage};

use crate::files::{Assets, Pump};
use crate::{Error, EventKind};

const STREAM_PERIOD: Duration = Duration::from_millis(10);

enum Delivery {
    Loaded(LoadJob, Result<Media, Error>),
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

pub(super) struct Porter {
    new_pumps: Sender<Box<Pump>>,
    deliveries: Receiver<Delivery>,
    /// Where there are no threads.
    pumps: Option<Pumps>,
    threads: Option<Threads>,
}

/// Dropping it ends them.
struct Threads {
    jobs: Sender<(LoadJob, Assets)>,
    _alive: Sender<()>,
}

impl Porter {
    pub fn new(uses_threads: bool) -> Self {
        let ((new_pumps, new), (deliver, deliveries)) = (channel(), channel());
        let pumps = Pumps { new, running: Vec::new(), deliveries: deliver.clone() };
        if !uses_threads {
            return Self { new_pumps, deliveries, pumps: Some(pumps), threads: None };
        }
        // Apart, so that loading a level can't starve the music.
        let ((jobs, queue), (alive, dropped), for_streams) =
            (channel::<(LoadJob, Assets)>(), channel(), new_pumps.clone());
        let loader = spawn("tonegraph loader", move || {
            for (job, assets) in queue {
                let media = assets.media(&job, &for_streams);
                if deliver.send(Delivery::Loaded(job, media)).is_err() {
                    break;
                }
            }
        });
        let streamer = spawn("tonegraph streams", move || {
            let mut pumps = pumps;
            while dropped.recv_timeout(STREAM_PERIOD) == Err(RecvTimeoutError::Timeout) {
                pumps.run();
            }
        });
        if loader && streamer {
            Self { new_pumps, deliveries, pumps: None, threads: Some(Threads { jobs, _alive: alive }) }
        } else {
            Self::new(false)
        }
    }

    /// Starts on the clips that are wanted. With `waits`, it reads them before it returns.
    pub fn fetch(&mut self, stage: &mut Stage, assets: &Assets, waits: bool) {
        for job in stage.clips.take_jobs() {
            match self.threads.as_ref().filter(|_| !waits) {
                Some(threads) => _ = threads.jobs.send((job, assets.clone())),
                None => {
                    stage.clips.finish(&job, assets.media(&job, &self.new_pumps).map_err(|error| error.to_string()))
                }
            }
        }
    }

    /// Hands over what has arrived.
    pub fn deliver(&mut self, stage: &mut Stage) {
        self.pumps.iter_mut().for_each(Pumps::run);
        for delivery in self.deliveries.try_iter() {
            match delivery {
                Delivery::Loaded(job, media) => stage.clips.finish(&job, media.map_err(|error| error.to_string())),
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
