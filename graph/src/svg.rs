//! Draws a diagram as SVG, in columns from its sources to its output.

use std::collections::HashMap;
use std::fmt::Write;

use crate::Diagram;
use crate::order::Lists;

const BOX: [usize; 2] = [230, 38];
const CELL: [usize; 2] = [280, 52];
const LETTERS: usize = 34;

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

fn shortened(text: &str) -> String {
    let ellipsis = (text.chars().count() > LETTERS).then_some('…');
    escape_markup(&text.chars().take(LETTERS - usize::from(ellipsis.is_some())).chain(ellipsis).collect::<String>())
}

impl Diagram {
    /// The diagram as a picture. Pointing at a box shows all of its text.
    pub fn to_svg(&self) -> String {
        let numbers: HashMap<_, _> =
            self.nodes.iter().enumerate().map(|(number, (name, _))| (name.as_str(), number)).collect();
        let number = |end: &str| numbers.get(end).or_else(|| numbers.get(end.rsplit_once(':')?.0)).copied();
        let edges: Vec<_> =
            self.edges.iter().filter_map(|(from, to, detail)| Some((number(from)?, number(to)?, detail))).collect();
        let places = self.places(&Lists::new(self.nodes.len(), edges.iter().map(|&(from, to, _)| (from, to))));
        let [width, height] = [0, 1].map(|axis| places.iter().map(|place| place[axis]).max().unwrap_or(0) + CELL[axis]);
        let mut svg = format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" font-family="monospace" font-size="11">"#
        );
        let _ = write!(
            svg,
            r#"<title>{}</title><rect width="100%" height="100%" fill="white"/>"#,
            escape_markup(&self.notes.join("\n"))
        );
        for (from, to, detail) in edges {
            let x1 = places[from][0] + BOX[0];
            let y1 = places[from][1] + BOX[1] / 2;
            let x2 = places[to][0];
            let y2 = places[to][1] + BOX[1] / 2;
            let dashes = if detail.is_empty() { "none" } else { "4 3" };
            let _ = write!(svg, "\n<path d=\"M{x1} {y1}C{} {y1} {} {y2} {x2} {y2}\" ", x1 + 40, x2.saturating_sub(40));
            let _ = write!(
                svg,
                r#"fill="none" stroke="slategray" stroke-dasharray="{dashes}"><title>{}</title></path>"#,
                escape_markup(detail)
            );
        }
        for ((name, detail), [x, y]) in self.nodes.iter().zip(places) {
            let _ = write!(
                svg,
                "\n<g transform=\"translate({x} {y})\"><title>{}</title>",
                escape_markup(&format!("{name}\n{detail}"))
            );
            let _ = write!(
                svg,
                r#"<rect width="{}" height="{}" rx="4" fill="aliceblue" stroke="steelblue"/>"#,
                BOX[0], BOX[1]
            );
            let _ = write!(
                svg,
                r#"<text x="4" y="15" font-weight="bold">{}</text><text x="4" y="30">{}</text></g>"#,
                shortened(name),
                shortened(detail)
            );
        }
        svg + "\n</svg>\n"
    }

    /// Each node goes one column left of its leftmost receiver. An edge that closes a cycle is left out of that.
    fn places(&self, receivers: &Lists) -> Vec<[usize; 2]> {
        let mut depths = vec![0; self.nodes.len()];
        let mut is_seen = vec![false; self.nodes.len()];
        let mut order = Vec::new();
        let mut stack: Vec<_> = (0..self.nodes.len()).rev().map(|node| (node, false)).collect();
        while let Some((node, is_finished)) = stack.pop() {
            if is_finished {
                depths[node] = receivers.of(node).map(|next| depths[next] + 1).max().unwrap_or(0);
                order.push(node);
            } else if !is_seen[node] {
                is_seen[node] = true;
                stack.push((node, true));
                stack.extend(receivers.of(node).map(|next| (next, false)));
            }
        }
        let deepest = depths.iter().copied().max().unwrap_or(0);
        let mut free_rows = vec![0; deepest + 1];
        let mut places = vec![[0; 2]; self.nodes.len()];
        for node in order {
            let row = receivers
                .of(node)
                .map(|next| places[next][1] / CELL[1])
                .min()
                .unwrap_or(0)
                .max(free_rows[depths[node]]);
            places[node] = [(deepest - depths[node]) * CELL[0] + 10, row * CELL[1] + 10];
            free_rows[depths[node]] = row + 1;
        }
        places
    }
}
