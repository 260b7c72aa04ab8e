//! Makes the graph in a reference of version 1 comparable with today's.
//!
//! Those dumps had a `voice/selector`, which was only a label. They had none of the nodes that the engine has since added by itself.

const SELECTOR: &str = "voice/selector";

/// The stored dump without its label.
pub(super) fn stored(dump: &str) -> String {
    lines(dump).filter(|line| !line.starts_with(SELECTOR)).collect::<Vec<_>>().join("\n")
}

/// Today's dump without those nodes, unless the stored one has their names. The sound goes straight past each.
pub(super) fn present(dump: &str, stored: &str) -> String {
    let is_new = |endpoint: &str| {
        let node = endpoint.split([':', ' ']).next().unwrap_or_default();
        is_added_by_the_engine(node) && !stored.contains(node)
    };
    let edges: Vec<(&str, &str)> = lines(dump).filter_map(|line| line.split_once(" -> ")).collect();
    let bypass = |line: &str| {
        let Some((mut from, to)) = line.split_once(" -> ") else { return (!is_new(line)).then(|| line.into()) };
        while is_new(from) {
            from = edges.iter().find(|&&(_, other)| other == from)?.0;
        }
        (!is_new(to)).then(|| format!("{from} -> {to}"))
    };
    lines(dump).filter_map(bypass).collect::<Vec<_>>().join("\n")
}

fn is_added_by_the_engine(node: &str) -> bool {
    matches!(
        node.split('/').collect::<Vec<_>>()[..],
        ["out", "hdr", "window"]
            | ["out", "loudest"]
            | ["voice", _, "paths"]
            | ["bus", _, "paths", ..]
            | ["bus", _, "reverb", "effect", ..]
            | ["world", "neighbour", ..]
    )
}

/// The first line loses its count of buffers, which any new node may change.
fn lines(dump: &str) -> impl Iterator<Item = &str> {
    dump.lines().map(str::trim).map(|line| match line.rsplit_once(", ") {
        Some((rest, _)) if line.starts_with("plan: ") => rest,
        _ => line,
    })
}
