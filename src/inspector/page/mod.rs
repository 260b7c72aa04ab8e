//! The page's own files.

use super::Reply;

macro_rules! scripts {
    ($($name:literal),*) => { [$(($name, include_str!($name))),*] };
}

const SCRIPTS: &[(&str, &str)] = &scripts!(
    "api.js",
    "audition.js",
    "buses.js",
    "changes.js",
    "chart.js",
    "chosen.js",
    "console.js",
    "direction.js",
    "dom.js",
    "events.js",
    "explanation.js",
    "figures.js",
    "graph.js",
    "knobs.js",
    "main.js",
    "map.js",
    "notices.js",
    "orders.js",
    "plays.js",
    "status.js",
    "timeline.js"
);

pub(super) fn file(path: &str) -> Option<Reply> {
    Some(match path {
        "" => Reply::new("text/html", include_str!("index.html")),
        "style.css" => Reply::new("text/css", include_str!("style.css")),
        _ => Reply::new("text/javascript", SCRIPTS.iter().find(|(name, _)| *name == path)?.1),
    })
}
