//! Surround on each host, and the connections that a host keeps.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::time::Duration;

use tonegraph::{Clip, WavFormat};

use crate::pulse::{Pulse, Running};

const TONEGRAPH: &str = env!("CARGO_BIN_EXE_tonegraph");
const FRONT: &str = "front-left,front-right,front-center,lfe";

#[test]
fn each_channel_reaches_its_own_speaker() {
    for (output, rest, host) in [
        ("5.1", "rear-left,rear-right", "alsa"),
        ("7.1", "rear-left,rear-right,side-left,side-right", "alsa"),
        ("5.1", "rear-left,rear-right", "pulseaudio"),
        ("6.1", "rear-center,rear-left,rear-right", "pulseaudio"),
    ] {
        let speakers = format!("{FRONT},{rest}");
        let mut pulse = Pulse::absent();
        pulse.serve_speakers(48_000, &speakers);
        pulse.route_alsa("type pulse");
        let levels: Vec<f32> = (1..=speakers.split(',').count()).map(|number| number as f32 / 16.0).collect();
        let clip = Clip::new(48_000, levels.iter().map(|&level| vec![level; 99]).collect()).unwrap();
        tonegraph::save_clip(pulse.folder().join("a.wav"), &clip, WavFormat::Float).unwrap();
        let scene = format!(
            "engine.output = '{output}'\nmixer.profile = 'p'\nprofile = [{{ name = 'p', host = '{host}' }}]
            sound = [{{ name = 'a', clips = ['a.wav'], loop = true }}]\nscene = {{ duration_s = 1, script = '0 play a' }}"
        );
        std::fs::write(pulse.folder().join("scene.toml"), scene).unwrap();
        let play = || assert!(pulse.command(TONEGRAPH).args(["play", "scene.toml"]).status().unwrap().success());
        let heard = pulse.record_speakers(48_000, &speakers, play);
        let right_frames = heard.chunks(levels.len()).filter(|frame| *frame == levels).count();
        assert!(right_frames > 24_000, "{output} on {host}: {right_frames}");
    }
}

#[test]
fn suspending_and_resuming_keeps_one_connection() {
    let pulse = Pulse::start(48_000);
    std::fs::write(pulse.folder().join("scene.toml"), "scene.duration_s = 600").unwrap();
    let mut command = pulse.command(TONEGRAPH);
    command.args(["play", "scene.toml"]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut game = Running(command.spawn().unwrap());
    let mut printed = BufReader::new(game.0.stdout.take().unwrap()).lines();
    assert!(printed.next().unwrap().unwrap().contains("Playing"));
    let connections = || {
        let clients = pulse.control("list short clients");
        clients.lines().filter(|line| !line.contains("pactl")).map(String::from).collect::<Vec<_>>()
    };
    let before = connections();
    for line in ["suspend on", "suspend off"].repeat(8) {
        writeln!(game.0.stdin.as_mut().unwrap(), "{line}").unwrap();
        std::thread::sleep(Duration::from_millis(200));
    }
    assert_eq!((before.len(), connections()), (1, before));
}
