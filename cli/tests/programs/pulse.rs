//! A private PulseAudio server with one null sink.

use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use tempfile::TempDir;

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
    folder: TempDir,
}

impl Pulse {
    /// Where a server would be. Programs that are started from it can reach no other, and no sound card.
    pub fn absent() -> Self {
        Self { server: None, folder: tempfile::tempdir().unwrap() }
    }

    pub fn start(rate: u32) -> Self {
        let mut pulse = Self::absent();
        let socket = format!("socket={}/sock auth-anonymous=1 auth-cookie-enabled=0", pulse.folder().display());
        // Without `norewinds`, the recording loses what the sink rewrites.
        let sink = format!("sink_name=out format=float32le rate={rate} channels=2 norewinds=1");
        let mut server = pulse.command("pulseaudio");
        server
            .args("-n --daemonize=no --exit-idle-time=-1 --use-pid-file=no --disable-shm=yes --realtime=no".split(' '));
        server.args([
            "-L",
            &format!("module-native-protocol-unix {socket}"),
            "-L",
            &format!("module-null-sink {sink}"),
        ]);
        pulse.server = Some(Running(server.stderr(Stdio::null()).spawn().expect("pulseaudio is installed")));
        wait_until("the server", || pulse.command("pactl").arg("info").output().unwrap().status.success());
        pulse
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn command(&self, program: &str) -> Command {
        let (mut command, folder) = (Command::new(program), self.folder());
        command.current_dir(folder).env("HOME", folder).env("XDG_RUNTIME_DIR", folder);
        command
            .env("PULSE_SERVER", format!("unix:{}/sock", folder.display()))
            .env("PULSE_COOKIE", folder.join("cookie"));
        command.env("DBUS_SESSION_BUS_ADDRESS", format!("unix:path={}/none", folder.display()));
        command.env("ALSA_CONFIG_PATH", "/dev/null");
        command
    }

    /// What the sink plays during `action`, as interleaved stereo.
    pub fn record(&self, rate: u32, action: impl FnOnce()) -> Vec<f32> {
        let path = self.folder().join("heard.raw");
        let mut parec = self.command("parec");
        parec.args(
            format!("-d out.monitor --format=float32le --rate={rate} --channels=2 --latency-msec=20 --raw").split(' '),
        );
        let _recorder = Running(parec.stdout(std::fs::File::create(&path).unwrap()).spawn().unwrap());
        let length = || path.metadata().unwrap().len();
        wait_until("the recorder", || length() > 0);
        action();
        let end = length() + u64::from(rate);
        wait_until("the end of the recording", || length() > end);
        std::fs::read(&path).unwrap().as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect()
    }
}
