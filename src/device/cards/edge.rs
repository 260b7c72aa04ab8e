//! Converts the engine's output to a device's rate, channels and sample format. It runs on the render thread.

use std::time::{Duration, Instant};

use audioadapter_buffers::direct::InterleavedSlice;
use cpal::{FromSample, Sample};
use rubato::{Fft, FixedSync, Resampler};
use tonegraph_graph::{BLOCK_FRAMES, Route};

use super::link::SharedRenderer;
use super::speakers::Speakers;

const FADE_S: f32 = 0.02;

pub(super) struct Edge {
    renderer: SharedRenderer,
    /// With the buffer that it reads, where the rates differ.
    resampler: Option<(Fft<f32>, Vec<f32>)>,
    /// A chunk at the device's rate, in the engine's layout.
    chunk: Vec<f32>,
    routes: Vec<Route>,
    device_channels: usize,
    device_rate: u32,
    /// The same chunk in the device's layout, and how much of it the device has had.
    ready: Vec<f32>,
    delivered: usize,
    gain: f32,
    gain_step: f32,
}

impl Edge {
    pub fn new(
        renderer: SharedRenderer,
        device_rate: u32,
        speakers: &Speakers,
        fades_in: bool,
    ) -> Result<Self, String> {
        let from = renderer.layout;
        let rate = renderer.sample_rate;
        let device_channels = speakers.channels;
        let resampler = (rate != device_rate)
            .then(|| Fft::new(rate as usize, device_rate as usize, BLOCK_FRAMES, from.channels(), FixedSync::Output))
            .transpose()
            .map_err(|error| error.to_string())?;
        Ok(Self {
            renderer,
            resampler: resampler.map(|fft| {
                let input = vec![0.0; fft.input_frames_max() * from.channels()];
                (fft, input)
            }),
            chunk: vec![0.0; BLOCK_FRAMES * from.channels()],
            routes: speakers.routes_from(from),
            device_channels,
            device_rate,
            ready: vec![0.0; BLOCK_FRAMES * device_channels],
            delivered: BLOCK_FRAMES * device_channels,
            gain: if fades_in { 0.0 } else { 1.0 },
            gain_step: 1.0 / (FADE_S * device_rate as f32),
        })
    }

    /// Says when the first frame of the next [`fill`](Self::fill) will be heard. What is waiting here comes ahead of the renderer's next.
    pub fn set_output_time(&self, heard_at: Instant) {
        let waiting = (self.ready.len() - self.delivered) / self.device_channels;
        let resampling = self.resampler.as_ref().map_or(0, |(resampler, _)| resampler.output_delay());
        let delay = Duration::from_secs_f64((waiting + resampling) as f64 / f64::from(self.device_rate));
        self.renderer.set_output_time(heard_at + delay);
    }

    /// Returns `false` once it has faded out.
    pub fn fill<T: Sample + FromSample<f32>>(&mut self, output: &mut [T], wants_sound: bool) -> bool {
        for sample in output {
            if self.delivered == self.ready.len() {
                self.ready.fill(0.0);
                if wants_sound || self.gain > 0.0 {
                    self.render_chunk();
                    self.route_chunk(if wants_sound { self.gain_step } else { -self.gain_step });
                }
                self.delivered = 0;
            }
            // Full scale itself would wrap in the 24-bit formats.
            *sample = T::from_sample(self.ready[self.delivered].clamp(-1.0, 1.0 - f32::EPSILON));
            self.delivered += 1;
        }
        wants_sound || self.gain > 0.0
    }

    fn render_chunk(&mut self) {
        let Some((resampler, input)) = &mut self.resampler else { return self.renderer.render(&mut self.chunk) };
        let channels = self.routes.len();
        let frames = resampler.input_frames_next();
        self.renderer.render(&mut input[..frames * channels]);
        let input = InterleavedSlice::new(&input[..], channels, frames);
        let output = InterleavedSlice::new_mut(&mut self.chunk[..], channels, BLOCK_FRAMES);
        if let (Ok(input), Ok(mut output)) = (input, output) {
            // It fails only on buffers of the wrong size.
            let _ = resampler.process_into_buffer(&input, &mut output, None);
        }
    }

    fn route_chunk(&mut self, gain_step: f32) {
        for (to, from) in self.ready.chunks_mut(self.device_channels).zip(self.chunk.chunks(self.routes.len())) {
            self.gain = (self.gain + gain_step).clamp(0.0, 1.0);
            for (sample, route) in from.iter().zip(&self.routes) {
                for &(channel, share) in route.iter() {
                    to[channel] += sample * share * self.gain;
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use cpal::SampleFormat::*;

    use super::super::formats::with_sample_type;
    use super::*;
    use crate::{Clip, Engine, Settings};

    /// The first frames that a device gets, over a buffer of rubbish, as fractions of full scale.
    fn heard<T: Sample + FromSample<f32>>(channels: usize) -> Result<Vec<f64>, String>
    where
        f64: FromSample<T>,
    {
        let (mut engine, renderer) = Engine::pulled(Settings::new().limiter(false)).unwrap();
        engine.play(&Clip::new(48_000, vec![vec![0.5, 3.0], vec![-0.25, -3.0]]).unwrap()).unwrap();
        let mut output = vec![T::from_sample(0.77); 3 * channels];
        Edge::new(SharedRenderer::new(renderer), 48_000, &Speakers::of("", channels)?, false)?.fill(&mut output, true);
        Ok(output.into_iter().map(f64::from_sample).collect())
    }

    #[test]
    fn every_format_gets_every_channel_and_clips_without_wrapping() {
        for format in [F32, F64, I8, I16, I24, I32, I64, U8, U16, U24, U32, U64] {
            let step = 1.0 / f64::from(1 << (format.bits_per_sample().min(23) - 1));
            for channels in [2, 3, 6, 8, 32] {
                let heard = with_sample_type!(format, heard(channels)).unwrap();
                for (frame, pair) in heard.chunks(channels).zip([[0.5, -0.25], [1.0, -1.0], [0.0, 0.0]]) {
                    assert!(
                        frame.iter().zip(pair).all(|(is, should)| (is - should).abs() <= step),
                        "{format}: {frame:?}"
                    );
                    assert!(frame[2..].iter().all(|&sample| sample == 0.0), "{format}: {frame:?}");
                }
            }
            let mono = with_sample_type!(format, heard(1)).unwrap();
            assert!((mono[0] - 0.25 * std::f64::consts::FRAC_1_SQRT_2).abs() <= step, "{format}: {mono:?}");
        }
    }
}
