//! A render with its stems.

use std::collections::VecDeque;
use std::sync::Arc;

use tonegraph_nodes::{Tap, TapReader};

use super::recording::{Recording, Verdict};
use super::track::Track;
use super::{Expect, Failure};
use crate::offline::ClipBuilder;
use crate::{Clip, Error, Offline};

/// The most frames between two reads of the taps.
const STRIDE: usize = 4096;

pub(crate) struct Stem {
    pub name: String,
    tap: TapReader,
    /// What the tap has given that lies ahead of the mix, and the frame of the mix that it starts on.
    ahead: VecDeque<f32>,
    frame: u64,
}

impl std::fmt::Debug for Stem {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.name.fmt(formatter)
    }
}

/// The mix, and the buses and nodes that were tapped, from the sources to the output. A [`Clip`] converts to one.
#[derive(Clone, Debug)]
pub struct Take {
    pub(super) mix: Clip,
    pub(super) stems: Vec<(String, Clip)>,
}

impl Offline {
    /// Has [`record`](Self::record) keep a bus's or a node's output as a stem. It changes no bit of the mix.
    ///
    /// A node wins over a bus of its name. Tap before the first render, or the stem fades in.
    pub fn tap(&mut self, name: &str) -> Result<(), Error> {
        let (name, graph) = (name.to_lowercase(), self.graph());
        let is_bus = !graph.contains(&name) && self.mixer().has_bus(&name);
        if self.stems.iter().any(|stem| stem.name == name) {
            return Ok(());
        }
        let (node, tap) = Tap::new((2 * STRIDE + 512) as f32 / self.sample_rate() as f32 + 0.1);
        let (source, path) =
            (if is_bus { format!("bus/{name}/out") } else { name.clone() }, format!("stem/{}", self.stems.len()));
        self.edit(|graph| graph.add(&path, node).and_then(|tap| graph.connect(&source, tap)))?;
        let frame = self.lock().controller().landing_frame();
        self.stems.push(Stem { name, tap, ahead: VecDeque::new(), frame });
        Ok(())
    }

    /// [`tap`](Self::tap)s every bus.
    pub fn tap_buses(&mut self) -> Result<(), Error> {
        let (mixer, graph) = (self.mixer(), self.graph());
        let name = |bus: &str| if graph.contains(bus) { format!("bus/{bus}") } else { bus.into() };
        mixer.buses().try_for_each(|bus| self.tap(&name(bus.name())))
    }

    /// [`render_into`](Self::render_into), which also gives `stem` each stem's number and its samples for the same frames.
    pub(crate) fn render_with_stems(
        &mut self,
        output: &mut [f32],
        mut stem: impl FnMut(usize, &[f32]) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let (channels, mut samples) = (self.layout().channels(), Vec::new());
        for output in output.chunks_mut(if self.stems.is_empty() { usize::MAX } else { STRIDE * channels }) {
            let start = self.delivered();
            self.render_mix(output)?;
            for (number, own) in self.stems.iter_mut().enumerate() {
                samples.clear();
                own.tap.read(&mut samples);
                own.ahead.extend(&samples);
                samples.clear();
                samples.resize(((own.frame - start) as usize * channels).min(output.len()), 0.0);
                let taken = (output.len() - samples.len()).min(own.ahead.len());
                let (front, back) = own.ahead.as_slices();
                samples.extend_from_slice(&front[..taken.min(front.len())]);
                samples.extend_from_slice(&back[..taken.saturating_sub(front.len())]);
                own.ahead.drain(..taken);
                samples.resize(output.len(), 0.0);
                own.frame = own.frame.max(start + (output.len() / channels) as u64);
                stem(number, &samples)?;
            }
        }
        Ok(())
    }

    /// Renders the next `seconds`, up to an hour, with the stems.
    pub fn record(&mut self, seconds: f64) -> Result<Take, Error> {
        let frames = self.frames_in_memory(seconds)?;
        let sample_rate = self.sample_rate();
        let mut mix = ClipBuilder::new(self.layout(), frames)?;
        let mut stems =
            self.stems.iter().map(|_| ClipBuilder::new(self.layout(), frames)).collect::<Result<Vec<_>, _>>()?;
        let keep_mix = |samples: &[f32]| {
            mix.append(samples);
            Ok(())
        };
        let keep_stem = |number: usize, samples: &[f32]| {
            stems[number].append(samples);
            Ok(())
        };
        self.render_in_pieces(frames as u64, keep_mix, keep_stem)?;
        let stems = stems.into_iter().map(|stem| stem.finish(sample_rate)).collect::<Result<Vec<_>, _>>()?;
        Ok(Take { mix: mix.finish(sample_rate)?, stems: self.name_stems(stems) })
    }

    /// Gives what was kept of each stem its name, and puts those in running order.
    pub(super) fn name_stems<T>(&self, kept: impl IntoIterator<Item = T>) -> Vec<(String, T)> {
        let plan = self.plan();
        let place = |number: usize| {
            let (source, _) = plan.edges().find(|(_, to)| *to == format!("stem/{number}"))?;
            plan.nodes().position(|(name, _)| source.split(':').next() == Some(name))
        };
        let mut numbered: Vec<(usize, T)> = kept.into_iter().enumerate().collect();
        numbered.sort_by_cached_key(|&(number, _)| place(number));
        numbered.into_iter().map(|(number, kept)| (self.stems[number].name.clone(), kept)).collect()
    }
}

impl Take {
    /// What the engine put out.
    pub fn mix(&self) -> &Clip {
        &self.mix
    }

    /// A bus or a node that was tapped.
    pub fn stem(&self, name: &str) -> Option<&Clip> {
        self.stems.iter().find(|(own, _)| *own == name.to_lowercase()).map(|(_, clip)| clip)
    }

    /// Checks an assertion on the mix, or on the stem that it names.
    pub fn check(&self, expect: &Expect) -> Result<(), Failure> {
        self.unless_unread(self.as_recording().check(expect))
    }

    /// Fails at the first frame on which its mix, or a stem that both have, is further than `tolerance_db` (in dBFS) from
    /// a reference's. `None` asks for equality. Of stems that differ on the same frame, it names the first upstream.
    pub fn compare(&self, reference: &Self, tolerance_db: Option<f32>) -> Result<(), Failure> {
        self.unless_unread(self.as_recording().compare(&reference.as_recording(), tolerance_db))
    }

    pub(super) fn as_recording(&self) -> Recording {
        let track = |clip: &Clip| Arc::new(clip.clone()) as Arc<dyn Track>;
        Recording {
            mix: track(&self.mix),
            stems: self.stems.iter().map(|(name, clip)| (name.clone(), track(clip))).collect(),
        }
    }

    /// Reading clips fails only for want of memory.
    fn unless_unread(&self, verdict: Verdict) -> Result<(), Failure> {
        verdict.unwrap_or_else(|error| Err(Failure::new(error.to_string(), &self.mix, (0, 0))))
    }
}

impl From<Clip> for Take {
    fn from(mix: Clip) -> Self {
        Self { mix, stems: Vec::new() }
    }
}
