//! Text and Graphviz dumps.

use std::fmt::{self, Write};

use crate::{Graph, GraphSpec};

/// Boxes and arrows with labels: a graph or a plan, ready to print as text or as DOT.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Diagram {
    #[doc(hidden)]
    pub notes: Vec<String>,
    #[doc(hidden)]
    pub nodes: Vec<DiagramNode>,
    #[doc(hidden)]
    pub edges: Vec<DiagramEdge>,
}

/// A box of a [`Diagram`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct DiagramNode {
    /// The node's name.
    pub name: String,
    /// Its kind and its keys, and then after each ` | ` something that the compiler has worked out.
    pub detail: String,
    /// The share of a core that it takes.
    pub cpu: Option<f32>,
    /// It is on the way of a chosen sound.
    pub is_lit: bool,
    /// It is no node, and only says what plays into one.
    pub is_caption: bool,
}

/// An arrow of a [`Diagram`].
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct DiagramEdge {
    /// It is `node` or `node:port`.
    pub from: String,
    /// Likewise.
    pub to: String,
    /// What it carries or converts, unless that is plain audio.
    pub detail: String,
}

impl DiagramEdge {
    /// The nodes at its two ends.
    pub fn nodes(&self) -> [&str; 2] {
        [&self.from, &self.to].map(|end| end.split_once(':').map_or(&**end, |(node, _)| node))
    }

    /// Whether it carries sound into a node's main input.
    pub fn is_audio(&self) -> bool {
        !self.to.contains(':') && !self.detail.split(", ").any(|note| ["control", "event"].contains(&note))
    }
}

impl fmt::Display for DiagramEdge {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { from, to, detail } = self;
        match detail.as_str() {
            "" => write!(formatter, "{from} -> {to}"),
            _ => write!(formatter, "{from} -> {to} ({detail})"),
        }
    }
}

impl Diagram {
    /// What a plan calls the end of its output.
    #[doc(hidden)]
    pub const DEVICE: &str = "(device)";
    /// The note on an arrow from a voice template to an input.
    #[doc(hidden)]
    pub const CHOSEN_BY_VOICES: &str = "as each voice chooses";
    /// Adds a line about the whole.
    #[doc(hidden)]
    pub fn note(&mut self, text: String) {
        self.notes.push(text);
    }

    /// Adds a box.
    #[doc(hidden)]
    pub fn node(&mut self, name: String, detail: String) {
        self.nodes.push(DiagramNode { name, detail, ..DiagramNode::default() });
    }

    /// Each box's name and text, in order.
    pub fn nodes(&self) -> impl Iterator<Item = (&str, &str)> {
        self.nodes.iter().map(|node| (&*node.name, &*node.detail))
    }

    /// Each arrow's two ends.
    pub fn edges(&self) -> impl Iterator<Item = (&str, &str)> {
        self.edges.iter().map(|edge| (&*edge.from, &*edge.to))
    }

    /// Adds an arrow. Each end is `node` or `node:port`.
    #[doc(hidden)]
    pub fn edge(&mut self, from: String, to: String, detail: String) {
        self.edges.push(DiagramEdge { from, to, detail });
    }

    /// The diagram in Graphviz's DOT language.
    pub fn to_dot(&self) -> String {
        let mut dot = String::from("digraph tonegraph {\n  rankdir=LR;\n  node [shape=box];\n");
        if !self.notes.is_empty() {
            let _ = writeln!(dot, "  label={};", quote(&self.notes.join("\n")));
        }
        for (name, detail) in self.nodes() {
            let _ = writeln!(dot, "  {} [label={}];", quote(name), quote(&format!("{name}\n{detail}")));
        }
        for DiagramEdge { from, to, detail } in &self.edges {
            let [(from, from_port), (to, to_port)] = [from, to].map(|end| end.split_once(':').unwrap_or((end, "")));
            let labels = [("taillabel", from_port), ("headlabel", to_port), ("label", detail)];
            let labels = labels.iter().filter(|(_, text)| !text.is_empty());
            let labels: Vec<String> = labels.map(|(key, text)| format!("{key}={}", quote(text))).collect();
            let attributes = if labels.is_empty() { String::new() } else { format!(" [{}]", labels.join(", ")) };
            let _ = writeln!(dot, "  {} -> {}{attributes};", quote(from), quote(to));
        }
        dot + "}\n"
    }
}

/// Graphviz reads backslash escapes and HTML entities inside a quoted label.
fn quote(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;").replace('\n', "\\n"))
}

impl fmt::Display for Diagram {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for note in &self.notes {
            writeln!(formatter, "{note}")?;
        }
        writeln!(formatter, "nodes")?;
        for (name, detail) in self.nodes() {
            writeln!(formatter, "  {name}: {detail}")?;
        }
        writeln!(formatter, "edges")?;
        for edge in &self.edges {
            writeln!(formatter, "  {edge}")?;
        }
        Ok(())
    }
}

impl Graph {
    /// The graph as described, in order of name.
    pub fn diagram(&self) -> Diagram {
        let spec = GraphSpec::from(self);
        let exposed = spec.expose.iter().map(|(key, target)| format!("expose {key} = {target}"));
        let notes = spec.output.iter().map(|name| format!("output {name}")).chain(exposed).collect();
        let mut diagram = Diagram { notes, ..Diagram::default() };
        for (_, name, node) in self.nodes() {
            diagram.node(name.to_string(), node.to_string());
        }
        for edge in spec.edges {
            diagram.edge(edge.from, edge.to, String::new());
        }
        diagram
    }
}

impl fmt::Display for Graph {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.diagram().fmt(formatter)
    }
}
