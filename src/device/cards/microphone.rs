//! Sound from an input device.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex};

use cpal::traits::{DeviceTrait, HostTrait, StreamTrait};
use cpal::{Device, FromSample, SizedSample, Stream, StreamConfig};

use super::catalogue::{PATIENCE, find};
use super::formats::{with_sample_type, with_short_buffer};
use super::hosts::hosts;
use super::link::Link;
use super::supervisor::STALL;
use crate::sounds::{PushSource, PushWriter};
use crate::{Error, Layout};

/// Feeds a [`PushSource`] with an input device's sound, in mono, until it is dropped.
///
/// If the device is lost, the source starves until that can be opened again at the same sample rate.
#[derive(Debug)]
pub struct Microphone {
    _alive: Sender<()>,
}

impl Microphone {
    /// Opens the device with this [id](crate::device::DeviceInfo::id), or the default one. `latency_ms` is as in [`PushSource::new`].
    ///
    /// It waits for the device, for up to 5 s, so keep it out of a game's frame.
    pub fn open(device: Option<&str>, latency_ms: f32) -> Result<(Self, PushSource), Error> {
        let (alive, dropped) = channel();
        let (report, outcome) = channel();
        let id = device.map(String::from);
        let run = move || match Input::start(id, latency_ms) {
            Ok((input, stream, source)) => _ = report.send(Ok(source)).map(|()| input.keep_open(stream, &dropped)),
            Err(fault) => _ = report.send(Err(fault)),
        };
        let thread = std::thread::Builder::new().name("tonegraph microphone".into()).spawn(run);
        thread.map_err(|error| Error::Device(error.to_string()))?;
        let source = outcome.recv_timeout(PATIENCE).unwrap_or_else(|_| Err("it does not answer".into()));
        Ok((Self { _alive: alive }, source.map_err(Error::Device)?))
    }
}

/// What outlives each stream.
#[derive(Clone)]
struct Input {
    id: Option<String>,
    sample_rate: u32,
    writer: Arc<Mutex<PushWriter>>,
    link: Arc<Link>,
}

fn find_input(id: Option<&str>) -> Result<(Device, cpal::SupportedStreamConfig), String> {
    let device = match id {
        Some(id) => hosts().iter().find_map(|host| find(host, id)).ok_or(format!("there is no `{id}`"))?,
        None => hosts().first().and_then(|host| host.default_input_device()).ok_or("there is no microphone")?,
    };
    let usual = device.default_input_config().map_err(|error| error.to_string())?;
    Ok((device, usual))
}

impl Input {
    fn start(id: Option<String>, latency_ms: f32) -> Result<(Self, Stream, PushSource), String> {
        let sample_rate = find_input(id.as_deref())?.1.sample_rate();
        let (source, writer) =
            PushSource::new(sample_rate, Layout::Mono, latency_ms).map_err(|error| error.to_string())?;
        let input = Self { id, sample_rate, writer: Arc::new(Mutex::new(writer)), link: Arc::default() };
        input.open().map(|stream| (input, stream, source))
    }

    fn open(&self) -> Result<Stream, String> {
        let (device, usual) = find_input(self.id.as_deref())?;
        let config = StreamConfig { sample_rate: self.sample_rate, ..with_short_buffer(&usual) };
        with_sample_type!(usual.sample_format(), record(&device, config, self.clone()))
    }

    fn keep_open(&self, stream: Stream, alive: &Receiver<()>) {
        let mut stream = Ok(stream);
        let mut callbacks = 0;
        let mut patience = PATIENCE;
        while alive.recv_timeout(patience) == Err(RecvTimeoutError::Timeout) {
            patience = STALL;
            let earlier_callbacks = callbacks;
            callbacks = self.link.callbacks.load(Relaxed);
            if callbacks == earlier_callbacks {
                // A device may allow only one stream, so the old one goes first.
                let was_open = stream.map(drop).is_ok();
                stream = self.open();
                match &stream {
                    Ok(_) => patience = PATIENCE,
                    Err(fault) if was_open => log::warn!("the microphone is lost ({fault}), and is tried every second"),
                    Err(_) => {}
                }
            }
        }
    }
}

fn record<T: SizedSample>(device: &Device, config: StreamConfig, input: Input) -> Result<Stream, cpal::Error>
where
    f32: FromSample<T>,
{
    let channels = usize::from(config.channels).max(1);
    let mut mono = [0.0; 256];
    let link = input.link.clone();
    let callback = move |samples: &[T], _: &_| {
        let Ok(mut writer) = input.writer.try_lock() else { return };
        for samples in samples.chunks(mono.len() * channels) {
            for (mono, frame) in mono.iter_mut().zip(samples.chunks(channels)) {
                *mono = frame.iter().map(|sample| sample.to_sample::<f32>()).sum::<f32>() / channels as f32;
            }
            writer.push(&mono[..samples.len() / channels]);
        }
        input.link.count_callback();
    };
    let stream = device.build_input_stream(config, callback, move |_| link.count_error(), None)?;
    stream.play().map(|()| stream)
}
