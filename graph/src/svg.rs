//! Draws a diagram as SVG, from its sources on the left to its output on the right.

use std::collections::HashMap;
use std::fmt::Write;

use crate::Diagram;
use crate::diagram::{DiagramEdge, DiagramNode};
use crate::placing::{Placing, Rectangle, Wire};

/// The time that a layout takes grows faster than the boxes do.
const MOST_BOXES: usize = 1500;
const LETTERS: usize = 36;
const CAPTION_LINES: usize = 4;
const LETTER_WIDTH: f64 = 6.7;
const LINE_HEIGHT: f64 = 14.0;
const PADDING: f64 = 6.0;
const WIRE: &str = "slategray";
const LIT: &str = "darkorange";

/// Makes text safe between the tags, and in the quoted attributes, of XML and HTML.
pub fn escape_markup(text: &str) -> String {
    let is_illegal = |letter: char| {
        (letter.is_control() && !matches!(letter, '\n' | '\t')) || matches!(letter, '\u{fffe}' | '\u{ffff}')
    };
    let entities = [('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&quot;"), ('\'', "&#39;")];
    entities
        .into_iter()
        .fold(text.replace(is_illegal, "\u{fffd}"), |text, (letter, entity)| text.replace(letter, entity))
}

/// What a box says. Its name is wrapped, and so are a few lines of a caption's text. The rest is cut short.
struct Lines {
    name: Vec<String>,
    others: Vec<String>,
}

impl Lines {
    fn of(node: &DiagramNode) -> Self {
        let letters: Vec<char> = node.name.chars().collect();
        let most = LETTERS * if node.is_caption { CAPTION_LINES } else { 1 };
        let ellipsis = (node.detail.chars().count() > most).then_some('…');
        let detail: Vec<char> =
            node.detail.chars().take(most - usize::from(ellipsis.is_some())).chain(ellipsis).collect();
        let cost = node.cpu.map(|share| format!("{:.2}% of a core", 100.0 * share));
        Self {
            name: letters.chunks(LETTERS).map(String::from_iter).collect(),
            others: detail.chunks(LETTERS).map(String::from_iter).chain(cost).collect(),
        }
    }

    /// It leaves room for a cost, so that the picture keeps still as costs come and go.
    fn size(&self) -> [f64; 2] {
        let letters = self.name.iter().chain(&self.others).map(|line| line.chars().count()).fold(17, usize::max);
        [
            letters as f64 * LETTER_WIDTH + 2.0 * PADDING,
            (self.name.len() + self.others.len().max(2)) as f64 * LINE_HEIGHT + PADDING,
        ]
    }
}

impl Diagram {
    /// The diagram as a picture of up to 1,500 boxes. Pointing at a box or an arrow shows all of its text.
    pub fn to_svg(&self) -> String {
        let nodes = &self.nodes[..self.nodes.len().min(MOST_BOXES)];
        let numbers: HashMap<_, _> = nodes.iter().enumerate().map(|(number, node)| (&*node.name, number)).collect();
        let wire = |edge: &DiagramEdge| {
            let [from, to] = edge.nodes().map(|name| numbers.get(name).copied());
            Some(Wire { from: from?, to: to?, is_main: edge.is_audio() })
        };
        let (edges, wires): (Vec<_>, Vec<_>) = self.edges.iter().filter_map(|edge| Some((edge, wire(edge)?))).unzip();
        let sizes: Vec<_> = nodes.iter().map(|node| Lines::of(node).size()).collect();
        let placing = Placing::new(&sizes, &wires);

        let mut body = String::new();
        for ((edge, wire), points) in edges.into_iter().zip(&wires).zip(&placing.routes) {
            draw_wire(edge, points, nodes[wire.from].is_lit && nodes[wire.to].is_lit, &mut body);
        }
        for (node, place) in nodes.iter().zip(&placing.boxes) {
            draw_box(node, place, &mut body);
        }

        let mut notes = self.notes.clone();
        if nodes.len() < self.nodes.len() {
            notes.push(format!("{} more boxes are left out", self.nodes.len() - nodes.len()));
            let _ = write!(body, "\n<text x=\"10\" y=\"14\" fill=\"crimson\">{}</text>", notes[notes.len() - 1]);
        }
        let [width, height] = placing.size();
        let arrow = |colour: &str| {
            format!(
                r#"<marker id="{colour}" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="9" markerHeight="9" markerUnits="userSpaceOnUse" orient="auto"><path d="M0 0 8 4 0 8Z" fill="{colour}"/></marker>"#
            )
        };
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="monospace" font-size="11"><title>{}</title><defs>{}{}</defs><rect width="100%" height="100%" fill="white"/>{body}
</svg>
"#,
            escape_markup(&notes.join("\n")),
            arrow(WIRE),
            arrow(LIT),
        )
    }
}

fn draw_wire(edge: &DiagramEdge, points: &[[f64; 2]], joins_lit_boxes: bool, svg: &mut String) {
    let is_lit = joins_lit_boxes && edge.is_audio();
    let colour = if is_lit { LIT } else { WIRE };
    let points: Vec<_> = points.iter().map(|[x, y]| format!("{x:.1},{y:.1}")).collect();
    let _ = write!(
        svg,
        "\n<polyline points=\"{}\" fill=\"none\" stroke=\"{colour}\" stroke-width=\"{}\" stroke-dasharray=\"{}\" \
         stroke-linejoin=\"round\" marker-end=\"url(#{colour})\"><title>{}</title></polyline>",
        points.join(" "),
        if is_lit { 2.5 } else { 1.0 },
        if edge.is_audio() { "none" } else { "4 3" },
        escape_markup(&edge.to_string()),
    );
}

fn draw_box(node: &DiagramNode, &Rectangle { left, top, width, height }: &Rectangle, svg: &mut String) {
    let title = escape_markup(&format!("{}\n{}", node.name, node.detail));
    let [fill, stroke] = match (node.is_lit, node.is_caption) {
        (true, _) => ["moccasin", LIT],
        (_, true) => ["honeydew", "seagreen"],
        _ => ["aliceblue", "steelblue"],
    };
    let _ = write!(
        svg,
        "\n<g transform=\"translate({left:.1} {top:.1})\"><title>{title}</title>\
         <rect width=\"{width:.1}\" height=\"{height:.1}\" rx=\"{}\" fill=\"{fill}\" stroke=\"{stroke}\"/>",
        if node.is_caption { 14 } else { 3 },
    );
    let Lines { name, others } = Lines::of(node);
    for (number, line) in name.iter().chain(&others).enumerate() {
        let weight = if number < name.len() { "bold" } else { "normal" };
        let y = (number + 1) as f64 * LINE_HEIGHT;
        let _ = write!(svg, r#"<text x="{PADDING}" y="{y}" font-weight="{weight}">{}</text>"#, escape_markup(line));
    }
    svg.push_str("</g>");
}
