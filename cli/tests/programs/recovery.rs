//! A live engine on a server that is changed, killed, frozen and restarted under it.

use std::time::{Duration, Instant};

use tonegraph::device::{EngineState, Microphone};
use tonegraph::mixer::{Change, Profile};
use tonegraph::{Clip, Engine, EventKind, Play, Settings, VoiceId};

use crate::pulse::{Pulse, wait_until};

/// A second of 500 Hz, over and over.
fn humming() -> (Engine, VoiceId) {
    let sample = |frame: u32| 0.5 * libm::sinf(std::f32::consts::TAU * (frame % 96) as f32 / 96.0);
    let clip = Clip::new(48_000, vec![(0..48_000).map(sample).collect()]).unwrap();
    let mut engine = Engine::live(Settings::new()).unwrap();
    let voice = engine.play(Play::new(&clip).looping(true)).unwrap();
    (engine, voice)
}

fn wait_for(engine: &Engine, state: EngineState) {
    wait_until(&format!("{state:?}"), || engine.device_status().state == state);
}

fn wait_for_device(engine: &Engine, id: &str) {
    wait_until(id, || engine.device_status().active.is_some_and(|active| active.device.id == id));
    wait_for(engine, EngineState::Ready);
}

fn run_for(engine: &Engine, seconds: f64) {
    let end = engine.now() + engine.frames(seconds);
    wait_until("the engine's clock", || engine.now() >= end);
}

/// The left side, without the silence that a busy machine's server inserts.
fn sounding(recording: &[f32]) -> Vec<f32> {
    recording.iter().step_by(2).copied().filter(|&sample| sample != 0.0).collect()
}

/// The pitch is the median of many short stretches, since a busy machine's server leaves gaps that ring.
#[track_caller]
fn assert_hums(pulse: &Pulse, engine: &Engine, rate: u32) {
    let heard: Vec<_> = pulse.record(rate, || run_for(engine, 1.5)).into_iter().step_by(2).collect();
    let rises: Vec<_> = (1..heard.len()).filter(|&frame| heard[frame - 1] < 0.1 && heard[frame] >= 0.1).collect();
    assert!(rises.len() >= 500, "{} cycles", rises.len());
    let mut ten_cycles: Vec<_> = rises.windows(11).map(|rises| rises[10] - rises[0]).collect();
    ten_cycles.sort_unstable();
    let median = ten_cycles[ten_cycles.len() / 2];
    assert!(median.abs_diff(rate as usize / 50) <= 1, "ten cycles take {median} frames at {rate} Hz");
}

#[test]
fn it_outlives_a_missing_a_killed_and_a_frozen_server_with_its_pitch_and_time() {
    let Some(mut pulse) = Pulse::around_this_test() else { return };
    let (mut engine, voice) = humming();
    wait_for(&engine, EngineState::Failed);
    assert!(engine.device_status().fault.is_some());
    let start = Instant::now();
    let first_frame = engine.now();
    run_for(&engine, 0.3);

    for rate in [48_000, 44_100] {
        pulse.serve(rate);
        wait_for(&engine, EngineState::Ready);
        assert_hums(&pulse, &engine, rate);
        pulse.signal("STOP");
        wait_for(&engine, EngineState::Failed);
        run_for(&engine, 1.5);
        pulse.signal("CONT");
        wait_for(&engine, EngineState::Ready);
        assert_hums(&pulse, &engine, rate);
        pulse.signal("KILL");
        wait_for(&engine, EngineState::Failed);
        run_for(&engine, 1.5);
    }
    // The silent clock makes up the time that each stall took to notice.
    let pace = (engine.now() - first_frame) as f64 / 48_000.0 / start.elapsed().as_secs_f64();
    assert!((0.85..1.15).contains(&pace), "{pace}");
    let changes = std::iter::from_fn(|| engine.poll_event())
        .filter(|event| matches!(event.kind, EventKind::DeviceChanged { .. }));
    assert!(changes.count() >= 4 && engine.is_playing(voice));
}

#[test]
fn it_switches_with_a_fade_falls_back_when_unplugged_and_returns() {
    let Some(mut pulse) = Pulse::around_this_test() else { return };
    pulse.serve(48_000);
    let plug = "load-module module-null-sink sink_name=usb format=s16le channels=10 norewinds=1 channel_map=\
        front-left,front-right,front-center,lfe,rear-left,rear-right,side-left,side-right,aux0,aux1";
    let module = pulse.control(plug);
    let (mut engine, voice) = humming();
    pulse.control("set-default-sink out");
    let devices = tonegraph::device::list().unwrap();
    let id = |end: &str| devices.iter().find(|device| device.id.ends_with(end) && device.is_output).unwrap().id.clone();
    wait_for_device(&engine, &id("out"));

    let heard = sounding(&pulse.record(48_000, || {
        run_for(&engine, 0.3);
        engine.console(&format!("device {}", id("usb"))).unwrap();
        wait_for_device(&engine, &id("usb"));
    }));
    assert!(heard.len() > 4800 && heard[heard.len() - 48..].iter().all(|sample| sample.abs() < 0.03), "it fades out");
    assert_eq!(engine.device_status().active.unwrap().channels, 10);
    assert!(engine.console("status").unwrap().contains(&id("usb")));
    wait_until("the list", || engine.console("devices").unwrap().contains(&id("out")));

    pulse.control(&format!("unload-module {}", module.trim()));
    wait_for_device(&engine, &id("out"));
    assert_hums(&pulse, &engine, 48_000);
    pulse.control(plug);
    wait_for_device(&engine, &id("usb"));
    assert!(engine.is_playing(voice));
}

#[test]
fn a_suspended_engine_stands_still_and_goes_on_with_a_fade() {
    let Some(mut pulse) = Pulse::around_this_test() else { return };
    pulse.serve(48_000);
    let (mut engine, _) = humming();
    run_for(&engine, 0.2);
    engine.set_suspended(true);
    wait_for(&engine, EngineState::Suspended);
    wait_until("the stream to close", || pulse.control("list short sink-inputs").is_empty());
    let frame = engine.now();
    std::thread::sleep(Duration::from_millis(300));
    assert_eq!(engine.now(), frame);
    let heard = sounding(&pulse.record(48_000, || {
        engine.set_suspended(false);
        run_for(&engine, 0.5);
    }));
    assert!(heard[..48].iter().all(|sample| sample.abs() < 0.03) && heard.iter().any(|&sample| sample > 0.35));
}

#[test]
fn a_microphone_feeds_a_push_source() {
    let Some(mut pulse) = Pulse::around_this_test() else { return };
    pulse.serve(44_100);
    let (speaker, _) = humming();
    run_for(&speaker, 0.2);
    assert!(Microphone::open(Some("nowhere"), 50.0).unwrap_err().to_string().contains("`nowhere`"));
    // The default input is the sink's monitor, which hears the speaker.
    let (_microphone, source) = Microphone::open(None, 1000.0).unwrap();
    let mut listener = tonegraph::Offline::new(Settings::new()).unwrap();
    listener.play(source).unwrap();
    run_for(&speaker, 1.5);
    let heard = listener.render(0.8).unwrap();
    let crossings = heard.channel(0)[4800..].windows(2).filter(|pair| pair[0] < 0.0 && pair[1] >= 0.0).count();
    assert!((335..=360).contains(&crossings), "{crossings} cycles in 0.7 s");
}

#[test]
fn a_microphone_comes_back_with_its_server() {
    let Some(mut pulse) = Pulse::around_this_test() else { return };
    pulse.serve(48_000);
    let _speaker = humming();
    let (_microphone, source) = Microphone::open(None, 100.0).unwrap();
    let mut listener = tonegraph::Offline::new(Settings::new()).unwrap();
    listener.play(source).unwrap();
    let mut hears = || listener.render(0.1).unwrap().channel(0).iter().any(|&sample| sample > 0.1);
    wait_until("the hum", &mut hears);
    pulse.signal("KILL");
    assert!((0..100).map(|_| hears()).last() == Some(false));
    pulse.serve(44_100);
    wait_until("the hum's return", hears);
}

/// The fields of a `stat` file in `/proc`, from the third on.
fn statistics(path: impl AsRef<std::path::Path>) -> Vec<u64> {
    let text = std::fs::read_to_string(path).unwrap_or_default();
    text.rsplit(") ").next().unwrap().split(' ').map(|field| field.parse().unwrap_or(0)).collect()
}

#[test]
fn a_profile_picks_alsa_which_neither_spins_on_a_dead_server_nor_stays_dead() {
    let Some(mut pulse) = Pulse::around_this_test() else { return };
    pulse.route_alsa("type pulse");
    pulse.serve(48_000);
    let (mut engine, voice) = humming();
    let mut profile = Profile::new("old");
    profile.host = Some("alsa".into());
    engine.mix_all(&[profile.into(), Change::profile("old")]).unwrap();
    wait_for_device(&engine, "alsa:default");
    assert_hums(&pulse, &engine, 48_000);

    // In hundredths of a second. A busy machine only lowers it, and a spinning thread would take 100.
    let cpu = || statistics("/proc/self/stat")[11..13].iter().sum::<u64>();
    let before = cpu();
    pulse.signal("KILL");
    std::thread::sleep(Duration::from_secs(1));
    assert!(cpu() - before < 40, "{}", cpu() - before);
    wait_for(&engine, EngineState::Failed);
    pulse.serve(48_000);
    wait_for_device(&engine, "alsa:default");
    assert_hums(&pulse, &engine, 48_000);
    engine.console("host pulseaudio").unwrap();
    wait_for_device(&engine, "pulseaudio:out");
    assert!(engine.is_playing(voice));
}

#[test]
fn the_render_thread_is_realtime_where_the_system_allows_it() {
    let Some(mut pulse) = Pulse::around_this_test() else { return };
    pulse.serve(48_000);
    let (engine, _) = humming();
    wait_for(&engine, EngineState::Ready);
    let is_allowed = std::process::Command::new("chrt").args(["--rr", "5", "true"]).output().unwrap().status.success();
    let threads = std::fs::read_dir("/proc/self/task").unwrap().flatten();
    let realtime = threads.filter(|thread| statistics(thread.path().join("stat")).get(37) == Some(&5)).count();
    assert_eq!((engine.device_status().active.unwrap().is_realtime, realtime), (Some(is_allowed), is_allowed.into()));
}

#[test]
fn a_device_that_takes_no_floats_gets_integers() {
    let Some(mut pulse) = Pulse::around_this_test() else { return };
    // `linear` takes only integers, and needs a device that can be mapped.
    pulse.route_alsa("type linear slave { pcm { type mmap_emul slave.pcm { type pulse } } format S16_LE }");
    pulse.serve(48_000);
    let (mut engine, _) = humming();
    engine.console("host alsa").unwrap();
    wait_for_device(&engine, "alsa:default");
    assert!(!engine.device_status().active.unwrap().sample_format.starts_with('f'));
    assert_hums(&pulse, &engine, 48_000);
}

#[test]
fn a_restart_opens_a_new_stream_and_the_voice_goes_on_from_its_place() {
    let Some(mut pulse) = Pulse::around_this_test() else { return };
    pulse.serve(48_000);
    // A ramp, whose level tells the position: 0.01 for each second.
    let ramp = Clip::new(48_000, vec![(0..60 * 48_000).map(|frame| frame as f32 / 4.8e6).collect(); 2]).unwrap();
    let mut engine = Engine::live(Settings::new()).unwrap();
    engine.play(Play::new(&ramp).at_frame(4800)).unwrap();
    run_for(&engine, 1.0);
    let stream = || pulse.control("list short sink-inputs").split('\t').next().unwrap().to_owned();
    let first = stream();
    engine.restart_device();
    wait_until("another stream", || ![&*first, ""].contains(&&*stream()));
    wait_for(&engine, EngineState::Ready);
    wait_until("a latency", || engine.device_status().active.is_some_and(|active| active.latency_ms > 0.0));

    let seconds = |engine: &Engine| (engine.now() - 4800) as f32 / 48_000.0;
    let before = seconds(&engine);
    let position_s = 100.0 * sounding(&pulse.record(48_000, || run_for(&engine, 0.5))).last().unwrap();
    assert!((before..seconds(&engine)).contains(&position_s), "{position_s} s, from {before}");
}
