//! Keeps the loudness meter's tap at the end of the graph.

use tonegraph_nodes::Tap;

use super::Locked;
use super::loudness::LoudnessMeter;
use crate::Error;

const TAP: &str = "out/loudness";
const BUFFER_S: f32 = 4.0;

impl Locked<'_> {
    pub(super) fn measure_loudness(&mut self) -> Result<(), Error> {
        let (node, tap) = Tap::new(BUFFER_S);
        let meter = LoudnessMeter::new(tap, self.settings.output.layout(), self.settings.sample_rate)?;
        self.edit(|graph, _, _| {
            let _ = graph.remove(TAP);
            Ok(graph.add(TAP, node)?)
        })?;
        self.loudness = Some(meter);
        self.follow_output()
    }

    /// Moves the tap to the end of the output chain.
    pub(super) fn follow_output(&mut self) -> Result<(), Error> {
        let core = &mut **self;
        let graph = core.director.controller.graph();
        let Some((meter, (output, _))) = core.loudness.as_mut().zip(graph.get(graph.output())) else { return Ok(()) };
        if *meter.source == **output || !graph.contains(TAP) {
            return Ok(());
        }
        let new = output.to_string();
        let old = std::mem::replace(&mut meter.source, new.clone());
        self.edit(|graph, _, _| {
            let _ = graph.disconnect(&old, TAP);
            Ok(graph.connect(&new, TAP)?)
        })
    }
}
