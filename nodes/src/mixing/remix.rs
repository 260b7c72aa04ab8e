//! Up-mixes and down-mixes.

use serde::{Deserialize, Serialize};
use tonegraph_graph::{Io, Layout, Node, NodeError, Ports, Processor, Ramp, Setup, Tail, Width};

/// Converts its input to another channel layout, by the rules of [`Layout::route`] or by a matrix of your own.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Remix {
    layout: Layout,
    matrix: Option<Vec<Vec<f32>>>,
}

impl Remix {
    /// The standard mix to `layout`.
    pub fn new(layout: Layout) -> Self {
        Self { layout, matrix: None }
    }

    tonegraph_graph::setters! {
        /// A row for each output channel, holding an amplitude for each input channel.
        matrix: Vec<Vec<f32>>,
    }

    fn matrix_layout(&self) -> Option<Layout> {
        Layout::with_channels(self.matrix.as_ref()?.first()?.len())
    }

    fn check(&self, matrix: &[Vec<f32>]) -> Result<(), NodeError> {
        let layout = self.layout;
        let rows = self.layout.channels();
        if matrix.len() != rows {
            return Err(format!("`matrix` has {} rows, and {layout} needs {rows}", matrix.len()).into());
        } else if self.matrix_layout().is_none() || matrix.iter().any(|row| row.len() != matrix[0].len()) {
            return Err("each row of `matrix` must have the same number of entries, from 1 to 64".into());
        } else if !matrix.iter().flatten().all(|gain| gain.is_finite()) {
            return Err("`matrix` holds NaN or infinity".into());
        }
        Ok(())
    }
}

impl Node for Remix {
    fn kind(&self) -> &str {
        "remix"
    }

    fn ports(&self) -> Ports {
        Ports::converter(self.matrix_layout().map_or(Width::Input, Width::Fixed), self.layout)
    }

    fn prepare(&self, setup: &Setup) -> Result<Box<dyn Processor>, NodeError> {
        let mut feeds = Vec::new();
        if let Some(matrix) = &self.matrix {
            self.check(matrix)?;
            for (to, row) in matrix.iter().enumerate() {
                feeds.extend(row.iter().enumerate().map(|(from, &gain)| Feed { from, to, gain }));
            }
        } else {
            for from in 0..setup.layout.channels() {
                feeds.extend(setup.layout.route(from, self.layout).map(|(to, gain)| Feed { from, to, gain }));
            }
        }
        feeds.retain(|feed| feed.gain != 0.0);
        Ok(Box::new(RemixProcessor(feeds)))
    }

    fn may_hide_state(&self) -> bool {
        false
    }
}

struct Feed {
    from: usize,
    to: usize,
    gain: f32,
}

struct RemixProcessor(Vec<Feed>);

impl Processor for RemixProcessor {
    fn process(&mut self, io: &mut Io<'_>) {
        let inputs = io.input(0);
        let outputs = io.output(0);
        for feed in &self.0 {
            outputs[feed.to].add_scaled(&inputs[feed.from], Ramp::steady(feed.gain));
        }
    }

    fn tail(&self) -> Tail {
        Tail::NONE
    }

    fn loudest_input(&self) -> f32 {
        f32::INFINITY
    }
}
