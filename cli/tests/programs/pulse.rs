//! A private PulseAudio server with one null sink.

use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use tempfile::TempDir;

const STEREO: &str = "front-left,front-right";

/// Killed when dropped.
pub struct Running(pub Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub fn wait_until(what: &str, mut is_done: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_done() {
        assert!(start.elapsed() < Duration::from_secs(30), "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

pub struct Pulse {
    server: Option<Running>,
    folder: PathBuf,
    _own_folder: Option<TempDir>,
}

impl Pulse {
    /// Where a server would be. Programs that are started from it can reach no other, and no sound card.
    pub fn absent() -> Self {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("alsa.conf"), "").unwrap();
        Self { server: None, folder: folder.path().into(), _own_folder: Some(folder) }
    }

    /// The environment chooses the server, so this runs the test again in a process of its own. It gives `None` once that has passed.
    pub fn around_this_test() -> Option<Self> {
        if let Some(folder) = std::env::var_os("TONEGRAPH_TEST_PULSE") {
            return Some(Self { server: None, folder: folder.into(), _own_folder: None });
        }
        let pulse = Self::absent();
        let test = std::thread::current();
        let mut again = pulse.command(std::env::current_exe().unwrap().to_str().unwrap());
        let output =
            again.args(["--exact", test.name().unwrap()]).env("TONEGRAPH_TEST_PULSE", pulse.folder()).output().unwrap();
        let printed = String::from_utf8_lossy(&output.stdout);
        assert!(output.status.success() && printed.contains("1 passed"), "{printed}");
        None
    }

    /// Gives ALSA a default device. One of `type pulse` plays on this server.
    pub fn route_alsa(&self, device: &str) {
        std::fs::write(self.folder().join("alsa.conf"), format!("pcm.default {{ {device} }}")).unwrap();
    }

    pub fn signal(&self, name: &str) {
        let line = format!("kill -{name} {}", self.server.as_ref().unwrap().0.id());
        assert!(Command::new("sh").args(["-c", &line]).status().unwrap().success());
    }

    pub fn control(&self, arguments: &str) -> String {
        let output = self.command("pactl").args(arguments.split(' ')).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn start(rate: u32) -> Self {
        let mut pulse = Self::absent();
        pulse.serve(rate);
        pulse
    }

    pub fn serve(&mut self, rate: u32) {
        self.serve_speakers(rate, STEREO);
    }

    /// `speakers` is a channel map, as PulseAudio writes it.
    pub fn serve_speakers(&mut self, rate: u32, speakers: &str) {
        let channels = speakers.split(',').count();
        let socket = format!("socket={}/sock auth-anonymous=1 auth-cookie-enabled=0", self.folder().display());
        // Without `norewinds`, the recording loses what the sink rewrites.
        let sink = format!(
            "sink_name=out format=float32le rate={rate} channels={channels} channel_map={speakers} norewinds=1"
        );
        let mut server = self.command("pulseaudio");
        server
            .args("-n --daemonize=no --exit-idle-time=-1 --use-pid-file=no --disable-shm=yes --realtime=no".split(' '));
        server.args([
            "-L",
            &format!("module-native-protocol-unix {socket}"),
            "-L",
            &format!("module-null-sink {sink}"),
        ]);
        self.server = Some(Running(server.stderr(Stdio::null()).spawn().expect("pulseaudio is installed")));
        wait_until("the server", || self.command("pactl").arg("info").output().unwrap().status.success());
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        let folder = self.folder();
        command.current_dir(folder).env("HOME", folder).env("XDG_RUNTIME_DIR", folder);
        command
            .env("PULSE_SERVER", format!("unix:{}/sock", folder.display()))
            .env("PULSE_COOKIE", folder.join("cookie"));
        command.env("DBUS_SESSION_BUS_ADDRESS", format!("unix:path={}/none", folder.display()));
        command.env("ALSA_CONFIG_PATH", folder.join("alsa.conf"));
        command
    }

    /// What the sink plays during `action`, as interleaved stereo.
    pub fn record(&self, rate: u32, action: impl FnOnce()) -> Vec<f32> {
        self.record_speakers(rate, STEREO, action)
    }

    pub fn record_speakers(&self, rate: u32, speakers: &str, action: impl FnOnce()) -> Vec<f32> {
        let channels = speakers.split(',').count();
        let path = self.folder().join("heard.raw");
        let mut parec = self.command("parec");
        parec.args(format!("-d out.monitor --format=float32le --rate={rate} --latency-msec=20 --raw").split(' '));
        parec.args([format!("--channels={channels}"), format!("--channel-map={speakers}")]);
        let _recorder = Running(parec.stdout(std::fs::File::create(&path).unwrap()).spawn().unwrap());
        let length = || path.metadata().unwrap().len();
        wait_until("the recorder", || length() > 0);
        action();
        let end = length() + u64::from(rate);
        wait_until("the end of the recording", || length() > end);
        std::fs::read(&path).unwrap().as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect()
    }
}
