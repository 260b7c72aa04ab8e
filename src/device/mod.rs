//! Plays a renderer on a sound card. Every call to cpal is made on a thread of its own, since any of them can hang.

mod edge;

use std::sync::mpsc::{Sender, channel};
use std::time::Duration;

use cpal::traits::{DeviceTrait, HostTrait, StreamTrait};
use cpal::{BufferSize, FromSample, SampleFormat, SizedSample, Stream, StreamConfig, SupportedBufferSize};

use crate::{Error, Renderer};
use edge::Edge;

/// Left to itself, PulseAudio asks for two seconds at a time.
const BUFFER_FRAMES: u32 = 512;
const OPEN_TIMEOUT: Duration = Duration::from_secs(10);

/// Dropping it closes the stream.
pub(crate) struct Device {
    pub name: String,
    _alive: Sender<()>,
}

impl Device {
    pub fn open(renderer: Renderer) -> Result<Self, Error> {
        let ((alive, dropped), (report, outcome)) = (channel(), channel());
        let thread = std::thread::Builder::new().name("tonegraph device".into()).spawn(move || {
            let stream = start(renderer);
            let _ = report.send(stream.as_ref().map(|(_, name)| name.clone()).map_err(String::clone));
            let _ = dropped.recv();
        });
        thread.map_err(|error| Error::Device(error.to_string()))?;
        let name = outcome
            .recv_timeout(OPEN_TIMEOUT)
            .unwrap_or_else(|_| Err("it does not answer".into()))
            .map_err(Error::Device)?;
        Ok(Self { name, _alive: alive })
    }
}

fn start(renderer: Renderer) -> Result<(Stream, String), String> {
    let device = cpal::default_host().default_output_device().ok_or("there is none")?;
    let name = device.description().map(|description| description.name().to_owned()).unwrap_or_default();
    let usual = device.default_output_config().map_err(|error| error.to_string())?;
    // The device's own channel count is kept, since hosts disagree on what a different one means.
    let is_direct = |range: &cpal::SupportedStreamConfigRange| {
        range.channels() == usual.channels() && range.sample_format() == SampleFormat::F32
    };
    let mut direct = device.supported_output_configs().into_iter().flatten().filter(is_direct);
    let chosen = direct.find_map(|range| range.try_with_sample_rate(renderer.sample_rate())).unwrap_or(usual);
    let buffer_size = match *chosen.buffer_size() {
        SupportedBufferSize::Range { min, max } => BufferSize::Fixed(BUFFER_FRAMES.max(min).min(max)),
        SupportedBufferSize::Unknown => BufferSize::Default,
    };
    let config = StreamConfig { buffer_size, ..chosen.config() };
    let edge = Edge::new(renderer, config.sample_rate, config.channels.into())?;
    let stream = match chosen.sample_format() {
        SampleFormat::F32 => build::<f32>(&device, config, edge),
        SampleFormat::I16 => build::<i16>(&device, config, edge),
        SampleFormat::I24 => build::<cpal::I24>(&device, config, edge),
        SampleFormat::I32 => build::<i32>(&device, config, edge),
        SampleFormat::U8 => build::<u8>(&device, config, edge),
        SampleFormat::U16 => build::<u16>(&device, config, edge),
        other => return Err(format!("its sample format, {other}, is not supported")),
    };
    stream.and_then(|stream| stream.play().map(|()| (stream, name))).map_err(|error| error.to_string())
}

fn build<T: SizedSample + FromSample<f32>>(
    device: &cpal::Device,
    config: StreamConfig,
    mut edge: Edge,
) -> Result<Stream, cpal::Error> {
    // Some hosts report hundreds of errors on a healthy stream, so they say nothing about its state.
    device.build_output_stream(config, move |output: &mut [T], _| edge.fill(output), |_| (), None)
}
