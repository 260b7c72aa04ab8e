//! What the page is told. `protocol.ts` has the same types.

use serde::Serialize;
use tonegraph::inspect::Inspection;
use tonegraph::{Error, Event};

use crate::channel::Channel;

#[derive(Serialize)]
#[serde(tag = "news", content = "value", rename_all = "snake_case")]
pub enum News<'a> {
    /// The engine's settings are known.
    Format {
        sample_rate: u32,
        channels: usize,
    },
    /// A load or an unload has ended.
    Loaded(Option<Failure>),
    /// `call` is the one that began its play.
    Event {
        event: &'a Event,
        call: Option<u64>,
    },
    Answer {
        call: u64,
        answer: Answer,
    },
    Failed {
        call: u64,
        failure: Failure,
    },
    Warning(String),
    Crashed(String),
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum Answer {
    Text(String),
    Inspection(Box<Inspection>),
}

impl News<'_> {
    pub fn post(&self) {
        Channel::News.post(&serde_json::to_vec(self).unwrap_or_default());
    }
}

#[derive(Serialize)]
pub struct Failure {
    kind: String,
    message: String,
    faults: Vec<Fault>,
}

/// One thing that is wrong at a line of a file.
#[derive(Serialize)]
struct Fault {
    file: String,
    line: usize,
    message: String,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let all = if let Error::Several(all) = &error { all } else { std::slice::from_ref(&error) };
        let fault = |error: &Error| match error {
            Error::At { location, cause, .. } => Some(Fault {
                file: location.path().display().to_string(),
                line: location.line(),
                message: cause.to_string(),
            }),
            _ => None,
        };
        Self {
            kind: format!("{:?}", error.kind()),
            message: error.to_string(),
            faults: all.iter().filter_map(fault).collect(),
        }
    }
}

struct Warnings;

impl log::Log for Warnings {
    fn enabled(&self, metadata: &log::Metadata<'_>) -> bool {
        metadata.target().starts_with("tonegraph")
    }

    fn log(&self, record: &log::Record<'_>) {
        if self.enabled(record.metadata()) {
            News::Warning(record.args().to_string()).post();
        }
    }

    fn flush(&self) {}
}

/// A panic is a trap here, which has no message of its own.
pub fn report_warnings_and_panics() {
    let _ = log::set_logger(&Warnings);
    log::set_max_level(log::LevelFilter::Warn);
    std::panic::set_hook(Box::new(|panic| News::Crashed(panic.to_string()).post()));
}
