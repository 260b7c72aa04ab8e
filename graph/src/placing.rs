//! Places boxes in columns, and leads wires between them.

use dagre::graph::{Graph, GraphOptions};
use dagre::{EdgeLabel, LayoutOptions, NodeLabel, RankDir, Ranker};

const MARGIN: f64 = 20.0;

/// It joins two boxes, by their numbers.
pub(crate) struct Wire {
    pub from: usize,
    pub to: usize,
    /// It is to be kept straighter than the others.
    pub is_main: bool,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Rectangle {
    pub left: f64,
    pub top: f64,
    pub width: f64,
    pub height: f64,
}

impl Rectangle {
    fn middle(&self) -> [f64; 2] {
        [self.left + self.width / 2.0, self.top + self.height / 2.0]
    }
}

pub(crate) struct Placing {
    pub boxes: Vec<Rectangle>,
    /// The corners of each wire.
    pub routes: Vec<Vec<[f64; 2]>>,
}

impl Placing {
    pub fn new(sizes: &[[f64; 2]], wires: &[Wire]) -> Self {
        let layout = lay_out(sizes, wires);
        let place = |number: usize| {
            let &NodeLabel { x, y, width, height, .. } = layout.node(&number.to_string())?;
            Some(Rectangle { left: x? - width / 2.0, top: y? - height / 2.0, width, height })
        };
        let boxes: Vec<_> = (0..sizes.len()).map(|number| place(number).unwrap_or_default()).collect();
        let columns = Columns::of(&boxes);
        let route = |(number, wire): (usize, &Wire)| {
            let laid = layout.edge(&wire.from.to_string(), &wire.to.to_string(), Some(&number.to_string()));
            let points: Vec<_> = laid.iter().flat_map(|edge| &edge.points).map(|point| [point.x, point.y]).collect();
            if wire.from == wire.to { points } else { columns.route(&boxes[wire.from], &points, &boxes[wire.to]) }
        };
        Self { routes: wires.iter().enumerate().map(route).collect(), boxes }
    }

    pub fn size(&self) -> [f64; 2] {
        let corners = self.boxes.iter().map(|place| [place.left + place.width, place.top + place.height]);
        let points: Vec<_> = corners.chain(self.routes.iter().flatten().copied()).collect();
        [0, 1].map(|axis| points.iter().map(|point| point[axis]).fold(0.0, f64::max).ceil() + MARGIN)
    }
}

fn lay_out(sizes: &[[f64; 2]], wires: &[Wire]) -> Graph<NodeLabel, EdgeLabel> {
    let mut graph = Graph::with_options(GraphOptions { directed: true, multigraph: true, compound: true });
    for (number, &[width, height]) in sizes.iter().enumerate() {
        graph.set_node(number.to_string(), Some(NodeLabel { width, height, ..NodeLabel::default() }));
    }
    for (number, wire) in wires.iter().enumerate() {
        let label = EdgeLabel { weight: if wire.is_main { 4 } else { 1 }, ..EdgeLabel::default() };
        graph.set_edge(wire.from.to_string(), wire.to.to_string(), Some(label), Some(&number.to_string()));
    }
    let options = LayoutOptions {
        rankdir: RankDir::LR,
        ranker: Ranker::TightTree,
        nodesep: 12.0,
        edgesep: 8.0,
        ranksep: 70.0,
        marginx: MARGIN,
        marginy: MARGIN,
        ..LayoutOptions::default()
    };
    if !sizes.is_empty() {
        dagre::layout(&mut graph, Some(options));
    }
    graph
}

/// The middle of each column of boxes, and half the width of its widest.
struct Columns(Vec<[f64; 2]>);

impl Columns {
    fn of(boxes: &[Rectangle]) -> Self {
        let mut columns: Vec<_> = boxes.iter().map(|place| [place.middle()[0], place.width / 2.0]).collect();
        columns.sort_by(|a, b| a[0].round().total_cmp(&b[0].round()).then(b[1].total_cmp(&a[1])));
        columns.dedup_by(|later, first| (later[0] - first[0]).abs() < 1.0);
        Self(columns)
    }

    /// It is 0 between columns.
    fn half_width_at(&self, x: f64) -> f64 {
        let column = self.0.get(self.0.partition_point(|column| column[0] < x - 1.0));
        column.filter(|column| column[0] < x + 1.0).map_or(0.0, |column| column[1])
    }

    /// The layout keeps only one point of a column free for a wire. So a wire runs level through each, and slants only between them.
    fn route(&self, from: &Rectangle, laid: &[[f64; 2]], to: &Rectangle) -> Vec<[f64; 2]> {
        let [start, end] = [from.middle(), to.middle()];
        let way = (end[0] - start[0]).signum();
        let mut route = vec![[start[0] + way * from.width / 2.0, start[1]]];
        route.push([start[0] + way * self.half_width_at(start[0]), start[1]]);
        for &[x, y] in laid.iter().take(laid.len().saturating_sub(1)).skip(1) {
            let half_width = self.half_width_at(x);
            if half_width > 0.0 {
                route.extend([[x - way * half_width, y], [x + way * half_width, y]]);
            }
        }
        // The last stretch is level too, so that the arrow points at its box.
        route.push([end[0] - way * (self.half_width_at(end[0]) + 12.0), end[1]]);
        route.push([end[0] - way * to.width / 2.0, end[1]]);
        route
    }
}
