use crate::pulse::Pulse;

const TONEGRAPH: &str = env!("CARGO_BIN_EXE_tonegraph");

fn write_scene(pulse: &Pulse, text: &str) {
    std::fs::write(pulse.folder().join("scene.toml"), text).unwrap();
}

fn play(pulse: &Pulse, rate: u32) -> Vec<f32> {
    pulse.record(rate, || assert!(pulse.command(TONEGRAPH).args(["play", "scene.toml"]).status().unwrap().success()))
}

/// A busy machine can make the server insert silence, which is no fault in the samples.
fn without_silence(samples: &[f32]) -> Vec<[f32; 2]> {
    samples.as_chunks().0.iter().copied().filter(|frame| *frame != [0.0; 2]).collect()
}

#[test]
fn a_recording_of_live_playback_holds_the_offline_render() {
    assert_plays_its_render(|pulse| pulse.command(TONEGRAPH));
}

#[test]
#[ignore = "`scripts/targets` builds the command line for Windows, and names it in WINDOWS_TONEGRAPH"]
fn a_recording_of_playback_through_wasapi_holds_the_offline_render() {
    assert_plays_its_render(|pulse| {
        let mut wine = pulse.command("wine");
        wine.arg(std::env::var_os("WINDOWS_TONEGRAPH").unwrap());
        wine
    });
}

fn assert_plays_its_render(tonegraph: impl Fn(&Pulse) -> std::process::Command) {
    let pulse = Pulse::start(48_000);
    std::fs::write(pulse.folder().join("choir.ogg"), include_bytes!("../../demo/choir.ogg")).unwrap();
    let scene = "sound = [{ name = 'choir', clips = ['choir.ogg'], loop = true }]
        [scene]
        duration_s = 2
        script = '''
        0    play choir as=first
        0.5  add hall reverb
        0.5  connect bus/sfx hall
        0.5  connect hall out
        0.9  play choir pitch=1.5 pan=0.5 gain_db=12
        1.2  stop first fade_ms=200
        1.5  remove hall
        '''";
    write_scene(&pulse, scene);
    let mut rendered = vec![0.0; 2 * 96_000];
    tonegraph::Scene::load(pulse.folder().join("scene.toml"))
        .unwrap()
        .offline()
        .unwrap()
        .render_into(&mut rendered)
        .unwrap();
    let rendered = without_silence(&rendered);
    let play = || assert!(tonegraph(&pulse).args(["play", "scene.toml"]).status().unwrap().success());
    let heard = without_silence(&pulse.record(48_000, play));
    assert!(rendered.len() > 95_000);
    assert!(heard.starts_with(&rendered), "they part at {:?}", heard.iter().zip(&rendered).position(|(a, b)| a != b));
}

#[test]
fn a_device_with_another_rate_and_layout_keeps_the_pitch() {
    let pulse = Pulse::start(44_100);
    let scene = "engine = { output = '5.1', sample_rate = 32000 }\nscene = { duration_s = 1.2 }
        node = [{ name = 'a', kind = 'sine', frequency_hz = 1000, gain_db = -6 }]
        edge = [{ from = 'a', to = 'out' }]";
    write_scene(&pulse, scene);
    let heard = without_silence(&play(&pulse, 44_100));
    let cycles = heard[4410..48_510].windows(2).filter(|pair| pair[0][1] < 0.0 && pair[1][1] >= 0.0).count();
    assert!((999..=1001).contains(&cycles), "{cycles}");
}

#[test]
fn without_a_device_the_demo_goes_to_a_new_file_and_says_so() {
    let pulse = Pulse::absent();
    std::fs::write(pulse.folder().join("tonegraph-demo.wav"), "mine").unwrap();
    let output = pulse.command(TONEGRAPH).arg("demo").output().unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains("no sound card"));
    assert_eq!(tonegraph::load_clip(pulse.folder().join("tonegraph-demo-2.wav")).unwrap().duration_s(), 14.0);
    assert_eq!(std::fs::read(pulse.folder().join("tonegraph-demo.wav")).unwrap(), b"mine");
    assert!(!String::from_utf8_lossy(&output.stderr).contains("ALSA lib"), "{output:?}");
}

#[test]
#[cfg(feature = "inspector")]
fn play_reloads_an_edit_serves_its_page_and_captures_both_versions() {
    use std::io::{BufRead, BufReader, Read, Write};
    use std::process::Stdio;

    let pulse = Pulse::start(48_000);
    let hum = |gain_db| {
        format!("node = [{{ name = 'a', kind = 'sine', gain_db = {gain_db} }}]\nedge = [{{ from = 'a', to = 'out' }}]")
    };
    write_scene(&pulse, &hum(-30));
    let mut command = pulse.command(TONEGRAPH);
    command.args("play scene.toml --watch --inspect --capture a.capture".split(' '));
    let mut player = crate::pulse::Running(command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap());
    let mut lines = BufReader::new(player.0.stdout.take().unwrap()).lines().map(Result::unwrap);
    let url = lines.find_map(|line| Some(line.split_once("http://")?.1.to_owned())).unwrap();
    let (address, path) = url.split_once('/').unwrap();
    let mut page = String::new();
    let mut socket = std::net::TcpStream::connect(address).unwrap();
    write!(socket, "GET /{path} HTTP/1.0\r\nHost: {address}\r\n\r\n").unwrap();
    socket.read_to_string(&mut page).unwrap();
    assert!(page.contains("<canvas"), "{page}");

    assert!(lines.any(|line| line.starts_with("Playing")));
    write_scene(&pulse, &hum(-6));
    assert!(lines.any(|line| line == "Reloaded."));
    pulse.record(48_000, || std::thread::sleep(std::time::Duration::from_millis(300)));
    player.0.stdin.take().unwrap().write_all(b"quit\n").unwrap();
    assert!(player.0.wait().unwrap().success());
    let replayed = tonegraph::Replay::open(pulse.folder().join("a.capture")).unwrap().render().unwrap();
    let peak =
        |samples: &[f32]| samples.iter().fold(0.0, |peak, sample| sample.abs().max(peak)) * std::f32::consts::SQRT_2;
    let peaks = [peak(&replayed.channel(0)[..2400]), peak(&replayed.channel(0)[replayed.frames() - 2400..])];
    assert!((peaks[0] - 0.0316).abs() < 1e-3 && (peaks[1] - 0.501).abs() < 1e-3, "{peaks:?}");
}

#[test]
#[cfg(feature = "inspector")]
fn with_no_sound_card_the_inspector_keeps_time_and_says_why() {
    use std::io::{BufRead, BufReader};
    use std::process::{Command, Stdio};

    let pulse = Pulse::absent();
    write_scene(&pulse, "");
    let mut command = pulse.command(TONEGRAPH);
    command.args(["play", "scene.toml", "--inspect"]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut player = crate::pulse::Running(command.spawn().unwrap());
    let mut lines = BufReader::new(player.0.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.next().unwrap().contains("keeps time in silence"));
    let url = lines.find_map(|line| Some(line.split_once("http://")?.1.to_owned())).unwrap();
    let shows_it = || {
        let flags = "--headless --no-sandbox --disable-gpu --disable-dev-shm-usage --disable-background-networking \
            --disable-component-update --no-proxy-server --virtual-time-budget=1000 --dump-dom";
        let mut browser = Command::new("chromium");
        browser.args(flags.split(' ')).arg("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1");
        let page = String::from_utf8(browser.arg(format!("http://{url}")).output().unwrap().stdout).unwrap();
        let has_kept_time = page.contains(" s · no sound card") && !page.contains("· 0.0 s");
        has_kept_time && page.contains("the engine keeps time in silence: ")
    };
    assert!((0..10).any(|_| shows_it()));
}

#[test]
fn the_command_line_lists_each_hosts_devices() {
    let pulse = Pulse::start(48_000);
    pulse.route_alsa("type pulse hint.description Bridge");
    let listed = String::from_utf8(pulse.command(TONEGRAPH).arg("devices").output().unwrap().stdout).unwrap();
    for (id, purpose) in
        [("pulseaudio:out ", "output"), ("pulseaudio:out.monitor ", "input"), ("alsa:default ", "output")]
    {
        assert!(listed.lines().any(|line| line.starts_with(id) && line.contains(purpose)), "{listed}");
    }
}
