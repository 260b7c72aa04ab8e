//! An engine that renders when it is asked to.

mod input;
mod stems;

use std::ops::{Deref, DerefMut};

use tonegraph_graph::BLOCK_FRAMES;

use self::input::Input;
use self::stems::Stem;
use crate::engine::Loading;
use crate::interleaved::{ClipBuilder, MAX_SECONDS_IN_MEMORY};
use crate::{Clip, Engine, Error, Renderer, Settings};
use parking_lot::Mutex;

/// An [`Engine`] without a device or a thread, for tests and for rendering to files. It dereferences to that engine.
///
/// The limiter's latency is trimmed, so a sound that starts on frame `n` is at frame `n` of the output. The engine works
/// in whole blocks, so its [`now`](Engine::now) can be a block or two ahead of what you have been given.
///
/// Since it dereferences, a call such as `engine.now()` can't be nested in the arguments of another: give it a line of its own.
#[derive(Debug)]
pub struct Offline {
    /// First, so that the engine is there to free it. It is never locked: the mutex only makes this type `Sync`.
    renderer: Mutex<Renderer>,
    engine: Engine,
    /// The frames taken from the renderer, with the trimmed ones.
    pulled: u64,
    callback_frames: usize,
    trimmed: u64,
    input: Option<Box<Input>>,
    pub(crate) stems: Vec<Stem>,
}

impl Offline {
    /// An engine at frame 0.
    pub fn new(settings: Settings) -> Result<Self, Error> {
        Self::with_loading(settings, Loading::AtOnce)
    }

    pub(crate) fn with_loading(settings: Settings, loading: Loading) -> Result<Self, Error> {
        let (engine, renderer) = Engine::without_worker(settings, Default::default(), loading)?;
        Ok(Self {
            renderer: renderer.into(),
            engine,
            pulled: 0,
            callback_frames: 1024,
            trimmed: 0,
            input: None,
            stems: Vec::new(),
        })
    }

    /// Pulls at most this many frames at a time, as a device would. It changes no bit of the output.
    pub fn set_callback_frames(&mut self, frames: usize) {
        self.callback_frames = frames.max(1);
    }

    /// Renders the next `seconds`, up to an hour.
    pub fn render(&mut self, seconds: f64) -> Result<Clip, Error> {
        let frames = self.frames_in_memory(seconds)?;
        let mut mix = ClipBuilder::new(self.layout(), frames)?;
        let keep = |samples: &[f32]| {
            mix.append(samples);
            Ok(())
        };
        self.render_in_pieces(frames as u64, keep, |_, _| Ok(()))?;
        mix.finish(self.sample_rate())
    }

    pub(crate) fn frames_in_memory(&self, seconds: f64) -> Result<usize, Error> {
        if !(0.0..=MAX_SECONDS_IN_MEMORY).contains(&seconds) {
            return Err(Error::Invalid(format!(
                "a render into memory lasts from 0 to {MAX_SECONDS_IN_MEMORY} seconds, not {seconds}"
            )));
        }
        Ok(self.frames(seconds) as usize)
    }

    /// Renders `frames`, and hands over the mix and each stem by its number, a piece at a time and interleaved.
    pub(crate) fn render_in_pieces(
        &mut self,
        frames: u64,
        mut mix: impl FnMut(&[f32]) -> Result<(), Error>,
        mut stem: impl FnMut(usize, &[f32]) -> Result<(), Error>,
    ) -> Result<(), Error> {
        const PIECE_FRAMES: usize = 4096;
        let channels = self.layout().channels();
        let stride = PIECE_FRAMES.next_multiple_of(self.callback_frames.min(1 << 20));
        let mut buffer = vec![0.0; (stride as u64).min(frames) as usize * channels];
        for done in (0..frames).step_by(stride) {
            let piece = &mut buffer[..(frames - done).min(stride as u64) as usize * channels];
            self.render_with_stems(piece, &mut stem)?;
            mix(piece)?;
        }
        Ok(())
    }

    /// The frames that it has put out.
    pub(crate) fn delivered(&self) -> u64 {
        self.pulled - self.trimmed
    }

    /// Fills `output` with the next interleaved frames.
    pub fn render_into(&mut self, output: &mut [f32]) -> Result<(), Error> {
        self.render_with_stems(output, |_, _| Ok(()))
    }

    pub(crate) fn render_mix(&mut self, output: &mut [f32]) -> Result<(), Error> {
        let channels = self.layout().channels();
        if !output.len().is_multiple_of(channels) {
            return Err(Error::Invalid(format!("{} samples are not whole frames of {channels}", output.len())));
        }
        if self.pulled == 0 && !output.is_empty() {
            self.engine.lock().advance(1);
            let latency = self.engine.lock().output_latency() as usize;
            self.trimmed = latency as u64;
            if let Some(capture) = &self.engine.lock().capture {
                capture.note_trim(self.trimmed);
            }
            self.pull(&mut vec![0.0; latency * channels]);
        }
        // From inside the pool, handing out a block's work wakes no thread.
        if self.engine.settings.parallel {
            rayon::scope(|_| self.pull(output))
        } else {
            self.pull(output)
        }
        let delivered = self.delivered();
        if let Some(capture) = &mut self.engine.lock().capture {
            capture.length = Some(delivered);
        }
        self.input.as_mut().and_then(|input| input.fault.take()).map_or(Ok(()), Err)
    }

    fn pull(&mut self, mut output: &mut [f32]) {
        let channels = self.engine.layout().channels();
        let mut core = self.engine.lock();
        while !output.is_empty() {
            // It stops short of each decision, so that all see the same reports however long a callback is.
            let block = BLOCK_FRAMES as u64;
            core.tidy();
            core.advance((self.pulled + 1).next_multiple_of(block));
            core.pump_streams();
            core.flush();
            let undisturbed = core.next_decision().map_or(u64::MAX, |frame| frame / block * block - self.pulled);
            let mut frames = undisturbed.min(self.callback_frames.min(output.len() / channels) as u64) as usize;
            if core.needs_every_block() || (self.input.is_some() && core.capture.is_some()) {
                // A stream, a capture's input, or what the queue has no room for, must not wait.
                frames = frames.min(BLOCK_FRAMES);
            }
            let (now, later) = output.split_at_mut(frames * channels);
            self.renderer.get_mut().render_pulling(now, |channels| self.input.as_mut()?.fill(channels));
            self.pulled += frames as u64;
            output = later;
        }
    }
}

impl Deref for Offline {
    type Target = Engine;

    fn deref(&self) -> &Engine {
        &self.engine
    }
}

impl DerefMut for Offline {
    fn deref_mut(&mut self) -> &mut Engine {
        &mut self.engine
    }
}
