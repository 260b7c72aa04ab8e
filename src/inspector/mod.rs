//! A web page on a running engine, in which a designer can mix.
//!
//! The engine is locked only to copy its state or to run a command, and never to send either.

mod page;
mod recorder;
mod server;
mod timeline;
mod tuning;
mod workbench;

use std::sync::Arc;

use self::recorder::Recorder;
use self::server::{Reply, Server};
use self::timeline::Timeline;
use self::workbench::Workbench;
use crate::threads::Threads;
use crate::{Engine, Error, Replay};

/// Serves a page that shows and steers an engine, until it is dropped. The engine is [profiled](Engine::set_profiling) meanwhile.
pub struct Inspector {
    server: Server,
    /// A capture has neither.
    live: Option<(Arc<Workbench>, Recorder)>,
}

impl Inspector {
    /// Starts on this port of 127.0.0.1, or with 0 on any that is free.
    pub fn start(engine: &Engine, port: u16) -> Result<Self, Error> {
        let threads = &engine.settings.threads;
        let workbench = Arc::new(Workbench::new(engine.handle()));
        let own = workbench.clone();
        let server = Server::start(port, threads, move |request| own.answer(request))?;
        let recorder = Recorder::start(engine, workbench.clone())?;
        Ok(Self { server, live: Some((workbench, recorder)) })
    }

    /// Serves the timeline of a capture, which it renders first.
    pub fn of_capture(replay: Replay, port: u16) -> Result<Self, Error> {
        let timeline = Timeline::of_capture(replay)?;
        let server = Server::start(port, &Threads::default(), move |request| match &*request.path {
            "state" => Ok(Reply::json(&serde_json::json!({ "capture_s": timeline.end_s() }))),
            "timeline" => Ok(Reply::json(&timeline.update(&request.json()?))),
            "explain" => Ok(Reply::text(timeline.explain(request.json()?))),
            _ => Err(Error::Invalid("a capture can only be looked at".into())),
        })?;
        Ok(Self { server, live: None })
    }

    /// Sets whether the page may save what has been tuned in it into the loaded scenes' own files. At first it may not.
    pub fn allow_saving(&self, is_allowed: bool) {
        if let Some((workbench, _)) = &self.live {
            workbench.tuning.lock().allows_saving = is_allowed;
        }
    }

    /// The page's address. Whoever has it can steer the engine.
    pub fn url(&self) -> String {
        self.server.url()
    }
}

impl Drop for Inspector {
    fn drop(&mut self) {
        for change in self.live.iter().flat_map(|(workbench, _)| workbench.tuning.lock().unsaved()) {
            log::warn!("this was tuned in the inspector, and not saved: {change}");
        }
    }
}

impl std::fmt::Debug for Inspector {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Inspector").field("address", &self.server.address()).finish_non_exhaustive()
    }
}
