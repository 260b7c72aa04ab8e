//! A render with its stems.

use std::collections::VecDeque;

use tonegraph_nodes::{Tap, TapReader};

use super::{Expect, Failure, compare};
use crate::offline::deinterleave;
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
        let frame = self.core().controller().landing_frame();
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
                samples.extend(own.ahead.drain(..taken));
                samples.resize(output.len(), 0.0);
                own.frame = own.frame.max(start + (output.len() / channels) as u64);
                stem(number, &samples)?;
            }
        }
        Ok(())
    }

    /// Renders the next `seconds`, up to an hour, with the stems.
    pub fn record(&mut self, seconds: f64) -> Result<Take, Error> {
        let (mut mix, mut stems) = (self.buffer(seconds)?, vec![Vec::new(); self.stems.len()]);
        self.render_with_stems(&mut mix, |number, samples| {
            stems[number].extend_from_slice(samples);
            Ok(())
        })?;
        let (plan, clip) = (self.plan(), |samples: &[f32]| deinterleave(samples, self.sample_rate(), self.layout()));
        let place = |number: usize| {
            let (source, _) = plan.edges().find(|(_, to)| *to == format!("stem/{number}"))?;
            plan.nodes().position(|(name, _)| source.split(':').next() == Some(name))
        };
        let mut order: Vec<_> = (0..stems.len()).collect();
        order.sort_by_cached_key(|&number| place(number));
        let stems = order.into_iter().map(|number| Ok((self.stems[number].name.clone(), clip(&stems[number])?)));
        Ok(Take { mix: clip(&mix)?, stems: stems.collect::<Result<_, Error>>()? })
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
        let untapped = || Failure::new("it has not been tapped".into(), &self.mix, (0, 0));
        let clip = expect.stem.as_deref().map_or(Ok(&self.mix), |name| self.stem(name).ok_or_else(untapped));
        clip.and_then(|clip| expect.check(clip)).map_err(|failure| Failure { stem: expect.stem.clone(), ..failure })
    }

    /// Fails at the first frame on which its mix, or a stem that both have, is further than `tolerance_db` (in dBFS) from
    /// a reference's. `None` asks for equality. Of stems that differ on the same frame, it names the first upstream.
    pub fn compare(&self, reference: &Self, tolerance_db: Option<f32>) -> Result<(), Failure> {
        let of_stem = |(name, own): &(String, Clip)| {
            let failure = compare(reference.stem(name)?, own, tolerance_db).err()?;
            // A take of another length is no stem's fault.
            (failure.frame < own.frames().min(reference.mix.frames()))
                .then(|| Failure { stem: Some(name.clone()), ..failure })
        };
        let first = self.stems.iter().filter_map(of_stem).min_by_key(|failure| failure.frame);
        match compare(&reference.mix, &self.mix, tolerance_db) {
            Ok(()) => first.map_or(Ok(()), Err),
            Err(failure) => Err(Failure { stem: first.and_then(|first| first.stem), ..failure }),
        }
    }
}

impl From<Clip> for Take {
    fn from(mix: Clip) -> Self {
        Self { mix, stems: Vec::new() }
    }
}
