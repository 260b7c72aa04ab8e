//! Leaves out of a diagram what every engine has.

use std::collections::{BTreeSet, HashMap, HashSet};

use tonegraph_director::MixerState;
use tonegraph_graph::{DiagramEdge, DiagramNode};
use tonegraph_mixer_model::Lowered;

use crate::engine::{Locked, Resources};
use crate::mixer::{Bus, Duck, DuckKey, Mixer, Preferences};
use crate::{Diagram, Engine, Graph};

const STANDARD_VOICE: &str = "voice/default/";
const STANDARD_SOURCE: &str = "source resampler=good";

impl Engine {
    /// The [`plan`](Self::plan), or the [`graph`](Self::graph)'s diagram, without what the engine has added and is at its defaults.
    ///
    /// It keeps your own nodes, and all that they are wired to. It has no buffers, so one more node changes only a few of its lines.
    pub fn fold(&self, diagram: &Diagram) -> Diagram {
        self.lock().fold(diagram, &BTreeSet::new())
    }
}

impl Locked<'_> {
    /// `buses` are kept in any case.
    pub(super) fn fold(&mut self, diagram: &Diagram, buses: &BTreeSet<&str>) -> Diagram {
        let state = self.mixer().clone();
        let resources = self.resources.clone();
        self.unlocked(move || Folding::new(diagram, &state, &resources, buses).finish())
    }
}

/// A node's kind and keys, without what the compiler has worked out.
fn keys_of(node: &DiagramNode) -> &str {
    node.detail.split(" | ").next().unwrap_or_default()
}

/// The role and the keys of each node of a mixer that nobody has touched.
fn untouched_nodes(state: &MixerState, resources: &Resources) -> HashSet<(String, String)> {
    let mut mixer = Mixer::new();
    // Rules and sends bring nodes that a plain mixer lacks.
    for target in &state.features.send_targets {
        let _ = mixer.apply(Bus::new(target));
    }
    let _ = mixer.apply(Duck::new("by_activity", "sfx", "music"));
    let _ = mixer.apply(Duck::new("by_level", "ui", "music").key(DuckKey::Level));
    let mut graph = Graph::new();
    let lowered = Lowered::new(&mixer, &Preferences::default(), &state.features);
    let _ = lowered.complete(&Lowered::default(), &mut graph, &resources.builder());
    let nodes = graph.nodes().filter_map(|(_, name, node)| Some((Lowered::role_of(name)?.into(), node.to_string())));
    nodes.collect()
}

struct Folding<'a> {
    diagram: &'a Diagram,
    shown: HashSet<&'a str>,
}

impl<'a> Folding<'a> {
    fn new(diagram: &'a Diagram, state: &MixerState, resources: &Resources, buses: &BTreeSet<&str>) -> Self {
        let untouched = untouched_nodes(state, resources);
        let roles: HashSet<&str> = untouched.iter().map(|(role, _)| &**role).collect();
        let role_of = |name: &'a str| Lowered::role_of(name).filter(|_| state.lowered.owns(name));
        let stages: HashSet<&str> = diagram.nodes().filter_map(|(name, _)| name.strip_prefix(STANDARD_VOICE)).collect();
        let is_stage = |name: &str| matches!(name.split('/').collect::<Vec<_>>()[..], ["voice", _, stage] if stages.contains(stage));
        let is_standard = |name: &'a str| is_stage(name) || role_of(name).is_some_and(|role| roles.contains(role));
        let is_default = |node: &'a DiagramNode| match role_of(&node.name) {
            Some(role) => untouched.contains(&(role.into(), keys_of(node).into())),
            None => is_stage(&node.name) && (!node.name.ends_with("/source") || keys_of(node) == STANDARD_SOURCE),
        };

        let mut shown: HashSet<&str> =
            diagram.nodes.iter().filter(|node| !is_default(node)).map(|node| &*node.name).collect();
        for edge in &diagram.edges {
            let [from, to] = edge.nodes();
            let is_frame = |name: &str| [Graph::OUT, Diagram::DEVICE].contains(&name);
            let is_the_engines =
                state.lowered.has_edge(&edge.from, &edge.to) || is_stage(from) || to == Diagram::DEVICE;
            if !is_the_engines || [from, to].iter().any(|name| !is_standard(name) && !is_frame(name)) {
                shown.extend([from, to]);
            }
        }

        let usual = Mixer::new();
        let is_unusual =
            |bus: &&Bus| usual.bus(bus.name()).ok().is_none_or(|usual| usual.parent_name() != bus.parent_name());
        let unusual = state.mixer.buses().filter(is_unusual).map(|bus| &**bus.name());
        let in_use = shown.iter().filter_map(|name| Lowered::bus_of(name)).chain(unusual).chain(buses.iter().copied());
        let in_use: HashSet<&str> = in_use.flat_map(|bus| state.mixer.lineage(bus)).map(|bus| &**bus.name()).collect();
        let is_end_of_a_bus = |name: &&str| {
            Lowered::bus_of(name).is_some_and(|bus| in_use.contains(bus))
                && matches!(Lowered::role_of(name), Some("in" | "out"))
        };
        shown.extend(diagram.nodes().map(|(name, _)| name).filter(is_end_of_a_bus));
        Self { diagram, shown }
    }

    fn finish(self) -> Diagram {
        let mut notes: Vec<_> = self.diagram.notes.iter().map(|note| without_buffers(note)).collect();
        let folded = self.folded_groups();
        notes.extend((!folded.is_empty()).then(|| format!("at their defaults: {}", folded.join(", "))));

        let shown = self.diagram.nodes.iter().filter(|node| self.shown.contains(&*node.name));
        let mut nodes: Vec<_> =
            shown.map(|node| DiagramNode { detail: without_idle_key(&without_buffer(node)), ..node.clone() }).collect();
        // The running order can change all through with one more node.
        nodes.sort_by(|a, b| a.name.cmp(&b.name));
        Diagram { notes, nodes, edges: self.edges() }
    }

    /// The buses, voice templates and so on of which no node is shown.
    fn folded_groups(&self) -> Vec<&str> {
        let group_of = |name: &'a str| match name.match_indices('/').nth(usize::from(!name.starts_with("world/"))) {
            Some((end, _)) => &name[..end],
            None => name,
        };
        let shown: HashSet<_> = self.shown.iter().copied().map(group_of).collect();
        let all: BTreeSet<_> = self.diagram.nodes().map(|(name, _)| group_of(name)).collect();
        all.into_iter().filter(|group| !shown.contains(group)).collect()
    }

    /// An edge into a folded node's main input is followed on to the nodes that are shown.
    fn edges(&self) -> Vec<DiagramEdge> {
        let mut onward: HashMap<&str, Vec<&DiagramEdge>> = HashMap::new();
        // Every voice can play into every bus, which says nothing.
        for edge in self.diagram.edges.iter().filter(|edge| edge.detail != Diagram::CHOSEN_BY_VOICES) {
            onward.entry(edge.nodes()[0]).or_default().push(edge);
        }
        let mut edges = BTreeSet::new();
        for &first in self.shown.iter().filter_map(|node| onward.get(node)).flatten() {
            let mut seen = HashSet::new();
            let mut open = vec![first];
            while let Some(last) = open.pop() {
                let [_, next] = last.nodes();
                if self.shown.contains(next) {
                    let notes = [&*last.detail, if last == first { "" } else { "folded" }];
                    let detail = notes.into_iter().filter(|note| !note.is_empty()).collect::<Vec<_>>().join(", ");
                    edges.insert(DiagramEdge { from: first.from.clone(), to: last.to.clone(), detail });
                } else if last.to == next && seen.insert(next) {
                    open.extend(onward.get(next).into_iter().flatten());
                }
            }
        }
        edges.into_iter().collect()
    }
}

fn without_buffers(note: &str) -> String {
    note.rsplit_once(", ").filter(|_| note.ends_with(" buffers")).map_or(note, |(rest, _)| rest).into()
}

/// A mix layer either scales or overrides. The key for the other is at −inf, which would read as a mute.
fn without_idle_key(detail: &str) -> String {
    match detail.strip_prefix("layer override_db=") {
        Some(rest) if rest.starts_with("-inf ") => detail.replacen("override_db=-inf ", "", 1),
        Some(_) => detail.replacen(" scale_db=-inf", "", 1),
        None => detail.into(),
    }
}

fn without_buffer(node: &DiagramNode) -> String {
    let (keys, worked_out) = node.detail.split_at(keys_of(node).len());
    match worked_out.split_once(" in buffer ") {
        Some((layout, rest)) => [keys, layout, rest.trim_start_matches(|digit: char| digit.is_ascii_digit())].concat(),
        None => node.detail.clone(),
    }
}
