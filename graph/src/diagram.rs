//! Text and Graphviz dumps.

use std::fmt::{self, Write};

use crate::{Graph, GraphSpec};

/// Boxes and arrows with labels: a graph or a plan, ready to print as text or as DOT.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Diagram {
    pub(crate) notes: Vec<String>,
    pub(crate) nodes: Vec<(String, String)>,
    pub(crate) edges: Vec<(String, String, String)>,
}

impl Diagram {
    /// Adds a line about the whole.
    #[doc(hidden)]
    pub fn note(&mut self, text: String) {
        self.notes.push(text);
    }

    /// Adds a box.
    #[doc(hidden)]
    pub fn node(&mut self, name: String, detail: String) {
        self.nodes.push((name, detail));
    }

    /// Each box's name and text, in order.
    pub fn nodes(&self) -> impl Iterator<Item = (&str, &str)> {
        self.nodes.iter().map(|(name, detail)| (&**name, &**detail))
    }

    /// Each arrow's two ends.
    pub fn edges(&self) -> impl Iterator<Item = (&str, &str)> {
        self.edges.iter().map(|(from, to, _)| (&**from, &**to))
    }

    /// Adds an arrow. Each end is `node` or `node:port`.
    #[doc(hidden)]
    pub fn edge(&mut self, from: String, to: String, detail: String) {
        self.edges.push((from, to, detail));
    }

    /// The diagram in Graphviz's DOT language.
    pub fn to_dot(&self) -> String {
        let mut dot = String::from("digraph tonegraph {\n  rankdir=LR;\n  node [shape=box];\n");
        if !self.notes.is_empty() {
            let _ = writeln!(dot, "  label={};", quote(&self.notes.join("\n")));
        }
        for (name, detail) in &self.nodes {
            let _ = writeln!(dot, "  {} [label={}];", quote(name), quote(&format!("{name}\n{detail}")));
        }
        for (from, to, detail) in &self.edges {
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
        for (name, detail) in &self.nodes {
            writeln!(formatter, "  {name}: {detail}")?;
        }
        writeln!(formatter, "edges")?;
        for (from, to, detail) in &self.edges {
            match detail.as_str() {
                "" => writeln!(formatter, "  {from} -> {to}")?,
                _ => writeln!(formatter, "  {from} -> {to} ({detail})")?,
            }
        }
        Ok(())
    }
}

impl Graph {
    /// The graph as described, in order of name.
    pub fn diagram(&self) -> Diagram {
        let spec = GraphSpec::from(self);
        let exposed = spec.expose.iter().map(|(key, target)| format!("expose {key} = {target}"));
        Diagram {
            notes: spec.output.iter().map(|name| format!("output {name}")).chain(exposed).collect(),
            nodes: self.nodes().map(|(_, name, node)| (name.to_string(), node.to_string())).collect(),
            edges: spec.edges.into_iter().map(|edge| (edge.from, edge.to, String::new())).collect(),
        }
    }
}

impl fmt::Display for Graph {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.diagram().fmt(formatter)
    }
}
