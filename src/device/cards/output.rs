//! One attempt to play, on a thread of its own, since any call to cpal can hang.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use cpal::SupportedStreamConfig;
use cpal::traits::{DeviceTrait, HostTrait, StreamTrait};
use cpal::{Device, FromSample, Host, OutputCallbackInfo, SampleFormat, SizedSample, Stream, StreamConfig};

use super::alsa::{hush, may_have_speakers};
use super::catalogue::{describe, devices_of, find, id_of};
use super::edge::Edge;
use super::formats::{with_sample_type, with_short_buffer};
use super::hosts::{hosts, name_of};
use super::link::{Link, SharedRenderer};
use super::priority::promote_this_thread;
use super::speakers::Speakers;
use crate::device::{ActiveDevice, DeviceInfo};
use crate::threads::{ThreadRole, Threads};

const LOOK_PERIOD: Duration = Duration::from_secs(2);

#[derive(Clone, Default, PartialEq)]
pub(crate) struct DeviceChoice {
    pub host: Option<String>,
    pub device: Option<String>,
}

pub(super) enum News {
    Opened(ActiveDevice),
    Failed(String),
    Devices(Vec<DeviceInfo>),
    /// The device that was wished for has come or gone, or the default or the hosts have changed.
    Outdated,
}

pub(super) struct Output {
    pub choice: DeviceChoice,
    pub renderer: SharedRenderer,
    pub link: Arc<Link>,
    pub fades_in: bool,
    pub threads: Threads,
}

impl DeviceChoice {
    /// Those that it names, by themselves or through a device's id, come first.
    fn hosts(&self) -> Vec<Arc<Host>> {
        let is_named = |name: Option<&str>, host: &Host| {
            name.is_some_and(|name| name.eq_ignore_ascii_case(&host.id().to_string()))
        };
        let of_device = self.device.as_deref().and_then(|id| id.split(':').next());
        let mut all = hosts();
        all.sort_by_key(|host| [!is_named(of_device, host), !is_named(self.host.as_deref(), host)]);
        all
    }

    fn candidates(&self, host: &Host) -> impl Iterator<Item = Device> {
        self.device.as_deref().and_then(|id| find(host, id)).into_iter().chain(host.default_output_device())
    }
}

impl Output {
    /// It ends, and closes the stream, when the other end of `alive` is dropped.
    pub fn run(self, news: &Sender<News>, alive: &Receiver<()>) {
        let mut fault = None;
        let available = cpal::available_hosts();
        let hosts = self.choice.hosts();
        let opened = hosts.iter().find_map(|host| {
            let candidates: Vec<_> = self.choice.candidates(host).collect();
            let mut tries = candidates.iter().map(|device| self.open(host, device));
            let stream = tries.find_map(|outcome| outcome.map_err(|cause| _ = fault.get_or_insert(cause)).ok())?;
            Some((host, candidates.first().map(id_of), stream))
        });
        let Some((host, best, (_stream, active))) = opened else {
            return drop(news.send(News::Failed(fault.unwrap_or("there is none".into()))));
        };
        let _ = news.send(News::Opened(active));
        while news.send(News::Devices(devices_of(host))).is_ok()
            && alive.recv_timeout(LOOK_PERIOD) == Err(RecvTimeoutError::Timeout)
        {
            hush();
            let has_new_host = cpal::available_hosts() != available;
            if has_new_host || self.choice.candidates(host).next().as_ref().map(id_of) != best {
                let _ = news.send(News::Outdated);
            }
        }
    }

    /// The device's own channel count is kept, since hosts disagree on what a different one means. But ALSA's usual count
    /// is two wherever it takes two, so there surround is asked for.
    fn surround_channels(&self, host: &Host, device: &Device) -> Option<u16> {
        let channels = Speakers::alsa_channels_for(self.renderer.layout);
        let mut counts = [channels, 6].into_iter().filter(|count| (3..=channels).contains(count));
        counts.find(|&count| name_of(host.id()) == "alsa" && may_have_speakers(device, count))
    }

    /// Tries the engine's own speakers, rate and format, then the device's usual settings, and then the plainest.
    fn open(&self, host: &Host, device: &Device) -> Result<(Stream, ActiveDevice), String> {
        let usual = device.default_output_config().map_err(|error| error.to_string())?;
        let offers: Vec<_> = device.supported_output_configs().into_iter().flatten().collect();
        let offer = |channels: u16, format: SampleFormat, rate: u32| -> Option<SupportedStreamConfig> {
            let fitting = offers.iter().filter(|range| (range.channels(), range.sample_format()) == (channels, format));
            fitting.cloned().find_map(|range| range.try_with_sample_rate(rate))
        };
        let direct = |channels: u16| offer(channels, SampleFormat::F32, self.renderer.sample_rate);
        let surround = self.surround_channels(host, device).and_then(|channels| {
            direct(channels).or_else(|| offer(channels, usual.sample_format(), usual.sample_rate()))
        });
        let preferred = [surround, direct(usual.channels())];
        let short = preferred
            .iter()
            .flatten()
            .chain([&usual])
            .map(|config| (with_short_buffer(config), config.sample_format()));
        let plainest = StreamConfig { channels: 2, sample_rate: 48_000, buffer_size: cpal::BufferSize::Default };
        let mut fault = String::new();
        for (config, format) in short.chain([(usual.config(), usual.sample_format()), (plainest, SampleFormat::I16)]) {
            match self.start(host, device, config, format) {
                Ok(stream) => {
                    let device = describe(host, device);
                    let sample_format = format.to_string();
                    let sample_rate = config.sample_rate;
                    let channels = config.channels.into();
                    return Ok((
                        stream,
                        ActiveDevice {
                            device,
                            sample_rate,
                            channels,
                            sample_format,
                            latency_ms: 0.0,
                            is_realtime: None,
                        },
                    ));
                }
                Err(cause) => fault = cause,
            }
        }
        Err(fault)
    }

    fn start(
        &self,
        host: &Host,
        device: &Device,
        config: StreamConfig,
        format: SampleFormat,
    ) -> Result<Stream, String> {
        let speakers = Speakers::of(&name_of(host.id()), config.channels.into())?;
        let edge = Edge::new(self.renderer.clone(), config.sample_rate, &speakers, self.fades_in)?;
        with_sample_type!(format, play(device, config, edge, self.link.clone(), self.threads.clone()))
    }
}

fn play<T: SizedSample + FromSample<f32>>(
    device: &Device,
    config: StreamConfig,
    mut edge: Edge,
    link: Arc<Link>,
    threads: Threads,
) -> Result<Stream, cpal::Error> {
    let for_errors = link.clone();
    let callback = move |output: &mut [T], info: &OutputCallbackInfo| {
        if link.is_abandoned.load(Relaxed) {
            return output.fill(T::EQUILIBRIUM);
        }
        // The thread is the host's, so its first callback is the only chance. Nothing has been rendered on it yet.
        link.is_realtime.get_or_init(|| {
            let is_realtime = promote_this_thread();
            threads.announce(ThreadRole::Audio);
            is_realtime
        });
        let latency = info.timestamp().playback.saturating_duration_since(info.timestamp().callback);
        link.latency_us.store(latency.as_micros() as u64, Relaxed);
        if !link.is_silent.load(Relaxed) {
            edge.set_output_time(Instant::now() + latency);
        }
        link.is_silent.store(!edge.fill(output, link.wants_sound.load(Relaxed)), Relaxed);
        link.count_callback();
    };
    let stream = device.build_output_stream(config, callback, move |_| for_errors.count_error(), None)?;
    stream.play().map(|()| stream)
}
