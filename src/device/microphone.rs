//! Sound from an input device.

use std::sync::mpsc::{Sender, channel};

use cpal::traits::{DeviceTrait, HostTrait, StreamTrait};
use cpal::{Device, FromSample, SizedSample, Stream, StreamConfig};

use super::catalogue::{PATIENCE, find, hosts};
use super::formats::{with_sample_type, with_short_buffer};
use crate::sounds::{PushSource, PushWriter};
use crate::{Error, Layout};

/// Feeds a [`PushSource`] with an input device's sound, in mono, until it is dropped.
#[derive(Debug)]
pub struct Microphone {
    _alive: Sender<()>,
}

impl Microphone {
    /// Opens the device with this [id](crate::DeviceInfo::id), or the default one. `latency_ms` is as in [`PushSource::new`].
    ///
    /// It waits for the device, for up to 5 s, so keep it out of a game's frame.
    pub fn open(device: Option<&str>, latency_ms: f32) -> Result<(Self, PushSource), Error> {
        let ((alive, dropped), (report, outcome), device) = (channel(), channel(), device.map(String::from));
        let run = move || match start(device.as_deref(), latency_ms) {
            Ok((_stream, source)) => _ = report.send(Ok(source)).map(|()| dropped.recv()),
            Err(fault) => _ = report.send(Err(fault)),
        };
        let thread = std::thread::Builder::new().name("tonegraph microphone".into()).spawn(run);
        thread.map_err(|error| Error::Device(error.to_string()))?;
        let source = outcome.recv_timeout(PATIENCE).unwrap_or_else(|_| Err("it does not answer".into()));
        Ok((Self { _alive: alive }, source.map_err(Error::Device)?))
    }
}

fn start(id: Option<&str>, latency_ms: f32) -> Result<(Stream, PushSource), String> {
    let device = match id {
        Some(id) => hosts().find_map(|host| find(&host, id)).ok_or(format!("there is no `{id}`"))?,
        None => cpal::default_host().default_input_device().ok_or("there is no microphone")?,
    };
    let usual = device.default_input_config().map_err(|error| error.to_string())?;
    let config = with_short_buffer(&usual);
    let (writer, source) =
        PushSource::new(config.sample_rate, Layout::Mono, latency_ms).map_err(|error| error.to_string())?;
    Ok((with_sample_type!(usual.sample_format(), record(&device, config, writer))?, source))
}

fn record<T: SizedSample>(device: &Device, config: StreamConfig, mut writer: PushWriter) -> Result<Stream, cpal::Error>
where
    f32: FromSample<T>,
{
    let (channels, mut mono) = (usize::from(config.channels).max(1), [0.0; 256]);
    let callback = move |input: &[T], _: &_| {
        for input in input.chunks(mono.len() * channels) {
            for (mono, frame) in mono.iter_mut().zip(input.chunks(channels)) {
                *mono = frame.iter().map(|sample| sample.to_sample::<f32>()).sum::<f32>() / channels as f32;
            }
            writer.push(&mono[..input.len() / channels]);
        }
    };
    let stream = device.build_input_stream(config, callback, |_| (), None)?;
    stream.play().map(|()| stream)
}
