//! Buses and nodes whose output is kept beside the mix.

use std::collections::VecDeque;

use tonegraph_nodes::{Tap, TapReader};

use super::Offline;
use crate::Error;

/// The most frames between two reads of the taps.
const STRIDE: usize = 4096;

pub(crate) struct Stem {
    pub name: String,
    tap: TapReader,
    /// What the tap has given that lies ahead of the mix, and the frame of the mix that it starts on.
    ahead: VecDeque<f32>,
    frame: u64,
}

impl Stem {
    /// Fills `samples` with the frames from `start` on. Those before it was tapped are silent.
    fn read(&mut self, start: u64, channels: usize, samples: &mut [f32]) {
        let mut fresh = Vec::new();
        self.tap.read(&mut fresh);
        self.ahead.extend(fresh);

        samples.fill(0.0);
        let silent = ((self.frame - start) as usize * channels).min(samples.len());
        let taken = (samples.len() - silent).min(self.ahead.len());
        for (sample, tapped) in samples[silent..].iter_mut().zip(self.ahead.drain(..taken)) {
            *sample = tapped;
        }
        self.frame = self.frame.max(start + (samples.len() / channels) as u64);
    }
}

impl std::fmt::Debug for Stem {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.name.fmt(formatter)
    }
}

impl Offline {
    /// Has [`record`](Self::record) keep a bus's or a node's output as a stem. It changes no bit of the mix.
    ///
    /// A node wins over a bus of its name. Tap before the first render, or the stem fades in.
    pub fn tap(&mut self, name: &str) -> Result<(), Error> {
        let name = name.to_lowercase();
        let graph = self.graph();
        let is_bus = !graph.contains(&name) && self.mixer().has_bus(&name);
        if self.stems.iter().any(|stem| stem.name == name) {
            return Ok(());
        }
        let (node, tap) = Tap::new((2 * STRIDE + 512) as f32 / self.sample_rate() as f32 + 0.1);
        let source = if is_bus { format!("bus/{name}/out") } else { name.clone() };
        let path = format!("stem/{}", self.stems.len());
        self.edit(|graph| graph.add(&path, node).and_then(|tap| graph.connect(&source, tap)))?;
        let frame = self.lock().controller().landing_frame();
        self.stems.push(Stem { name, tap, ahead: VecDeque::new(), frame });
        Ok(())
    }

    /// [`tap`](Self::tap)s every bus.
    pub fn tap_buses(&mut self) -> Result<(), Error> {
        let mixer = self.mixer();
        let graph = self.graph();
        let name = |bus: &str| if graph.contains(bus) { format!("bus/{bus}") } else { bus.into() };
        mixer.buses().try_for_each(|bus| self.tap(&name(bus.name())))
    }

    /// [`render_into`](Self::render_into), which also gives `stem` each stem's number and its samples for the same frames.
    pub(crate) fn render_with_stems(
        &mut self,
        output: &mut [f32],
        mut stem: impl FnMut(usize, &[f32]) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let channels = self.layout().channels();
        let mut samples = Vec::new();
        for output in output.chunks_mut(if self.stems.is_empty() { usize::MAX } else { STRIDE * channels }) {
            let start = self.delivered();
            self.render_mix(output)?;
            for (number, own) in self.stems.iter_mut().enumerate() {
                samples.resize(output.len(), 0.0);
                own.read(start, channels, &mut samples);
                stem(number, &samples)?;
            }
        }
        Ok(())
    }
}
