//! What goes to the terminal.

use std::fmt::Display;
use std::io::Write;
use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use tonegraph::{Error, Loader};

/// Unlike `print!`, it doesn't panic when the reader has gone, as `head` does.
pub fn print(text: impl Display) {
    let _ = writeln!(std::io::stdout(), "{}", text.to_string().trim_end());
}

/// Says that a render is done, but not in the midst of one of its own `outputs`.
pub fn report_written<'a>(seconds: f64, wav: &Path, outputs: impl IntoIterator<Item = &'a Path>) {
    let message = format!("Wrote {seconds:.2} s to {}", wav.display());
    if outputs.into_iter().any(tonegraph::is_standard_output) {
        let _ = writeln!(std::io::stderr(), "{message}");
    } else {
        print(message);
    }
}

pub fn report(error: &Error) {
    match error {
        Error::Several(errors) => errors.iter().for_each(report),
        _ => _ = writeln!(std::io::stderr(), "error: {error}"),
    }
}

/// The lines of standard input, as they come.
#[cfg(feature = "device")]
pub fn typed_lines() -> std::sync::mpsc::Receiver<String> {
    let (sender, lines) = std::sync::mpsc::sync_channel(64);
    std::thread::spawn(move || {
        let mut lines = std::io::BufRead::split(std::io::stdin().lock(), b'\n').map_while(Result::ok);
        lines.try_for_each(|line| sender.send(String::from_utf8_lossy(&line).into_owned()))
    });
    lines
}

pub fn show_warnings() {
    struct Warnings;

    impl log::Log for Warnings {
        fn enabled(&self, metadata: &log::Metadata<'_>) -> bool {
            metadata.target().starts_with("tonegraph")
        }

        fn log(&self, record: &log::Record<'_>) {
            if self.enabled(record.metadata()) {
                let _ = writeln!(std::io::stderr(), "warning: {}", record.args());
            }
        }

        fn flush(&self) {}
    }

    if log::set_logger(&Warnings).is_ok() {
        log::set_max_level(log::LevelFilter::Warn);
    }
}

/// A loader that shows a bar for each pass over the clips.
pub fn loader() -> Loader {
    let bar = Mutex::new(None);
    Loader::new().on_progress(move |progress| {
        let mut bar = bar.lock().unwrap_or_else(PoisonError::into_inner);
        bar.get_or_insert_with(Progress::start).show(progress.done as u64, progress.total as u64);
        bar.take_if(|_| progress.is_done());
    })
}

/// A bar that shows once the work has lasted long enough to need one, and only on a terminal.
pub struct Progress {
    started: Instant,
    bar: Option<ProgressBar>,
}

impl Progress {
    const PATIENCE: Duration = Duration::from_millis(500);

    pub fn start() -> Self {
        Self { started: Instant::now(), bar: None }
    }

    pub fn show(&mut self, done: u64, total: u64) {
        if self.started.elapsed() >= Self::PATIENCE {
            let style = || ProgressStyle::with_template("{wide_bar} {percent:>3}%  {eta} left");
            let new = || ProgressBar::new(total).with_style(style().unwrap_or_else(|_| ProgressStyle::default_bar()));
            self.bar.get_or_insert_with(new).set_position(done);
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
    }
}
