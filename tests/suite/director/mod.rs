mod clips;
mod dialogue;
mod game_time;
mod graph_memory;
mod limits;
mod music;
mod nesting;
mod parameters;
mod recipes;
mod reloading;
mod saving;
mod scattering;
mod sounds;
mod source_changes;
mod sources;
mod streams;
mod tempo;
mod timeline;
mod timing;
mod transitions;

use tonegraph::{Clip, EventKind, Offline, RefuseReason, StopReason};

use crate::support::*;

/// A mono project whose clips are named `LEVEL@FRAMES`: a steady value, so that the output says what is playing.
fn steady_project(text: &str) -> Offline {
    let names = text.split('\'').filter(|word| word.contains('@') && !word.contains(char::is_whitespace));
    let steady = |name: &str| {
        name.split_once('@').map(|(level, frames)| clip(vec![level.parse().unwrap(); frames.parse().unwrap()]))
    };
    let clips: Vec<(&str, Clip)> = names.map(|name| (name, steady(name).unwrap())).collect();
    let text = format!("engine = {{ output = 'mono', limiter = false }}\n{text}");
    scene(&text, &clips.iter().map(|(name, clip)| (*name, clip)).collect::<Vec<_>>()).unwrap().offline().unwrap()
}

fn settle(engine: &mut Offline, seconds: f64) -> f32 {
    *hear(engine, seconds).last().unwrap()
}

/// Each stretch of one value, as the value and its length.
fn runs(samples: &[f32]) -> Vec<(f32, usize)> {
    samples.chunk_by(|a, b| a == b).map(|run| (run[0], run.len())).collect()
}

#[derive(Debug, PartialEq)]
enum End {
    Stopped(StopReason),
    Refused(RefuseReason),
}

fn ends(engine: &mut Offline) -> Vec<End> {
    let end = |event: tonegraph::Event| match event.kind {
        EventKind::Stopped { reason, .. } => Some(End::Stopped(reason)),
        EventKind::Refused { reason, .. } => Some(End::Refused(reason)),
        _ => None,
    };
    events(engine).into_iter().filter_map(end).collect()
}

/// The events of one kind, as JSON without the kind.
fn said(events: &[tonegraph::Event], kind: &str) -> Vec<String> {
    let tag = format!(",\"event\":\"{kind}\"");
    events
        .iter()
        .map(|event| serde_json::to_string(event).unwrap())
        .filter(|line| line.contains(&tag))
        .map(|line| line.replace(&tag, "").replace('"', ""))
        .collect()
}
