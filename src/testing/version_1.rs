//! Makes the graph in a reference of version 1 comparable with today's.
//!
//! Those dumps had a `voice/selector`, which was only a label, and the `hdr` chain had no window yet.

const SELECTOR: &str = "voice/selector";
const WINDOW: &str = "out/hdr/window";
const WINDOWS_KEY: &str = "out/loudest";

/// The stored dump without its label.
pub(super) fn stored(dump: &str) -> String {
    lines(dump).filter(|line| !line.starts_with(SELECTOR)).collect::<Vec<_>>().join("\n")
}

/// Today's dump without the default window, unless the stored one has a node of that name.
pub(super) fn present(dump: &str, stored: &str) -> String {
    let is_new = |line: &str| {
        let is_about_window = line.starts_with(&format!("{WINDOW}:")) || line.ends_with(&format!("-> {WINDOW}"));
        !stored.contains(WINDOW) && (is_about_window || line.starts_with(WINDOWS_KEY))
    };
    let bypass = |line: &str| match line.strip_prefix(WINDOW).filter(|_| !stored.contains(WINDOW)) {
        Some(edge) => format!("out{edge}"),
        None => line.into(),
    };
    lines(dump).filter(|line| !is_new(line)).map(bypass).collect::<Vec<_>>().join("\n")
}

/// The first line loses its count of buffers, which the window may have changed.
fn lines(dump: &str) -> impl Iterator<Item = &str> {
    dump.lines().map(str::trim).map(|line| match line.rsplit_once(", ") {
        Some((rest, _)) if line.starts_with("plan: ") => rest,
        _ => line,
    })
}
