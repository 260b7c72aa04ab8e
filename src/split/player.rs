//! The part that has the engine.

use std::collections::{HashMap, VecDeque};
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use tonegraph_director::{ClipSize, LoadJob, Media};

use super::ClipAssembly;
use super::messages::{Delivery, DeliveryKind, Message, RequestKind, Setup};
use super::remote_stream::{Exchange, RemoteStream};
use crate::engine::{Core, Loading};
use crate::scene::{SceneAssembly, SceneLoad};
use crate::{Engine, Error, Renderer, Scene};

/// The most definitions that one update makes, and the most clips that it asks for.
const DEFINITIONS_IN_AN_UPDATE: usize = 8;
const REQUESTS_IN_AN_UPDATE: usize = 16;

/// A load or an unload that has ended.
#[derive(Debug)]
pub struct Loaded {
    /// The number that the supplier was given for the scene.
    pub number: u32,
    /// What the engine made of it.
    pub outcome: Result<(), Error>,
}

/// A scene whose definitions are being made.
struct Arrival {
    number: u32,
    scene: Scene,
    load: SceneLoad,
}

/// A scene that has all but its clips.
struct Defined {
    loaded: Loaded,
    last_step: Option<LastStep>,
}

/// What has to wait for a scene's clips.
enum LastStep {
    StartScript(Box<Scene>),
    ReloadPlays,
}

/// An engine that reads no file and starts no thread. Each call does a small amount of work.
pub struct Player {
    /// For all calls but those that load scenes.
    pub engine: Engine,
    scenes: HashMap<u32, Scene>,
    scene: SceneAssembly,
    clip: ClipAssembly,
    arrival: Option<Arrival>,
    defined: VecDeque<Defined>,
    requests: VecDeque<RequestKind>,
    streams: Arc<Mutex<Exchange>>,
}

impl Player {
    /// With `captures`, it keeps a record of its whole run for [`finish_capture`](Self::finish_capture).
    pub fn new(setup: Setup, captures: bool) -> Result<(Self, Renderer), Error> {
        let mut settings = setup.into_settings();
        settings.captures_in_memory = captures;
        let (engine, renderer) = Engine::without_worker(settings, Default::default(), Loading::Elsewhere)?;
        let player = Self {
            engine,
            scenes: HashMap::new(),
            scene: SceneAssembly::default(),
            clip: ClipAssembly::default(),
            arrival: None,
            defined: VecDeque::new(),
            requests: VecDeque::new(),
            streams: Arc::default(),
        };
        Ok((player, renderer))
    }

    /// Whether a scene is going in. The supplier's next delivery should wait, or the rest of that is done at once.
    pub fn is_busy(&self) -> bool {
        self.arrival.is_some()
    }

    /// Whether [`update`](Self::update) has work left, apart from what rendering gives it.
    pub fn has_work(&self) -> bool {
        self.is_busy() || !self.requests.is_empty()
    }

    /// Takes a message from the supplier or the streamer.
    pub fn receive(&mut self, Delivery(delivery): Delivery) {
        match delivery {
            DeliveryKind::Scene(piece) => self.scene.add(*piece),
            DeliveryKind::Load { number, changed_clips } => {
                self.finish_arrival();
                if let Err(error) = self.begin_arrival(number, changed_clips) {
                    self.note(number, Err(error), None);
                }
            }
            DeliveryKind::Unload { number } => {
                self.finish_arrival();
                for defined in self.defined.iter_mut().filter(|defined| defined.loaded.number == number) {
                    defined.last_step = None;
                }
                let outcome = self.scenes.remove(&number).map_or(Ok(()), |scene| self.engine.unload(&scene));
                self.note(number, outcome, None);
            }
            DeliveryKind::Size { job, bytes } => {
                let Core { director, .. } = &mut *self.engine.lock();
                let size = ClipSize { bytes, address: None };
                if director.library.clips.reserve(&job, size, director.controller.node_clips()) {
                    self.requests.push_back(RequestKind::Read(job));
                }
            }
            DeliveryKind::Failure { job, cause } => self.supply(&job, Err(cause)),
            DeliveryKind::Clip { job, piece } => {
                if let Some(clip) = self.clip.add(piece) {
                    self.supply(&job, clip.map(|clip| Media { clip, stream: None }));
                }
            }
            DeliveryKind::Stream { job, head } => {
                let stream = RemoteStream::new(job.path.clone(), *head, self.streams.clone());
                let media = stream.map(|stream| self.engine.lock().loader.stream(Arc::new(stream)));
                self.supply(&job, media);
            }
            DeliveryKind::Decoded { feed, piece } => self.streams.lock().deliver(feed, piece.map(Into::into)),
        }
    }

    fn supply(&self, job: &LoadJob, media: Result<Media, String>) {
        self.engine.lock().director.library.clips.finish(job, media);
    }

    fn begin_arrival(&mut self, number: u32, changed_clips: Vec<PathBuf>) -> Result<(), Error> {
        let scene = std::mem::take(&mut self.scene).finish()?;
        let changed_clips = changed_clips.into_iter().collect();
        let load = SceneLoad::begin(&scene, self.scenes.get(&number), changed_clips, &mut self.engine.lock())?;
        self.arrival = Some(Arrival { number, scene, load });
        Ok(())
    }

    fn finish_arrival(&mut self) {
        let Some(Arrival { number, scene, load }) = self.arrival.take() else { return };
        let outcome = load.finish(&mut self.engine.lock());
        let last_step = match self.scenes.insert(number, scene.clone()) {
            Some(_) => LastStep::ReloadPlays,
            None => LastStep::StartScript(scene.into()),
        };
        let last_step = outcome.is_ok().then_some(last_step);
        self.note(number, outcome, last_step);
    }

    fn note(&mut self, number: u32, outcome: Result<(), Error>, last_step: Option<LastStep>) {
        self.defined.push_back(Defined { loaded: Loaded { number, outcome }, last_step });
    }

    /// Does what an engine's threads would. Call it before each block.
    pub fn update(&mut self, send: &mut dyn FnMut(Message)) {
        if let Some(Arrival { load, .. }) = &mut self.arrival {
            let mut core = self.engine.lock();
            let has_more = (0..DEFINITIONS_IN_AN_UPDATE).all(|_| load.step(&mut core));
            drop(core);
            if !has_more {
                self.finish_arrival();
            }
        }
        self.engine.update();

        self.requests.extend(self.engine.lock().loader.take_wanted().into_iter().map(RequestKind::Size));
        for request in self.requests.drain(..REQUESTS_IN_AN_UPDATE.min(self.requests.len())) {
            send(request.into());
        }
        for order in std::mem::take(&mut self.streams.lock().orders) {
            send(order.into());
        }
    }

    /// The oldest load or unload that has ended. A load ends once the clips have come, and its script starts then.
    pub fn poll_loaded(&mut self) -> Option<Loaded> {
        if self.defined.front()?.loaded.outcome.is_ok() && self.engine.lock().director.library.clips.expects_any() {
            return None;
        }
        let Defined { mut loaded, last_step } = self.defined.pop_front()?;
        match last_step {
            Some(LastStep::StartScript(scene)) => self.engine.start_script(&scene),
            Some(LastStep::ReloadPlays) => loaded.outcome = self.engine.lock().reload_plays(),
            None => {}
        }
        Some(loaded)
    }

    /// Ends the capture, and gives its file. That has the samples of every clip that was played, so it takes a while.
    pub fn finish_capture(&mut self) -> Result<Vec<u8>, Error> {
        let capture = self.engine.lock().take_capture();
        capture.ok_or_else(|| Error::Invalid("no capture is being made".into()))?.finish()
    }
}
