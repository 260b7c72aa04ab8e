//! Renders a scene to files, in bounded memory.

use std::collections::HashSet;
use std::fmt;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use super::Scene;
use crate::analysis::{Spool, draw, stem_file};
use crate::files::{Replacement, WavFile, create_folder, file_identity};
use crate::{Engine, Error, Event, EventKind, StopReason, VoiceId, WavFormat};

const MAX_CALLBACK_FRAMES: usize = 1 << 20;

/// How [`Scene::render_to`] renders.
pub struct RenderOptions<'a> {
    format: WavFormat,
    callback_frames: usize,
    events: Option<PathBuf>,
    stems: Option<PathBuf>,
    picture: Option<PathBuf>,
    progress: Box<dyn FnMut(u64, u64) + 'a>,
}

impl Default for RenderOptions<'_> {
    fn default() -> Self {
        Self {
            format: WavFormat::Float,
            callback_frames: 1024,
            events: None,
            stems: None,
            picture: None,
            progress: Box::new(|_, _| ()),
        }
    }
}

impl fmt::Debug for RenderOptions<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("RenderOptions").field("format", &self.format).finish_non_exhaustive()
    }
}

impl<'a> RenderOptions<'a> {
    /// 32-bit float, and no events.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the sample format.
    pub fn format(self, format: WavFormat) -> Self {
        Self { format, ..self }
    }

    /// Pulls this many frames at a time, as a device would. It changes no bit of the output.
    pub fn callback_frames(self, frames: usize) -> Self {
        Self { callback_frames: frames.clamp(1, MAX_CALLBACK_FRAMES), ..self }
    }

    /// Also writes the events to this file, as JSON Lines.
    pub fn events(self, path: impl Into<PathBuf>) -> Self {
        Self { events: Some(path.into()), ..self }
    }

    tonegraph_graph::setters! {
        /// Also writes each bus to a WAV file in this folder.
        stems: impl Into<PathBuf> => Into::<PathBuf>::into,
        /// Also writes a [picture](crate::testing::picture) to this PNG file.
        picture: impl Into<PathBuf> => Into::<PathBuf>::into,
    }

    /// Calls `progress` now and then, with the frames done and the frames in all.
    pub fn on_progress(self, progress: impl FnMut(u64, u64) + 'a) -> Self {
        Self { progress: Box::new(progress), ..self }
    }
}

impl Scene {
    /// Renders `duration_s` to a WAV file, which replaces an existing one only once it is whole.
    pub fn render_to(&self, path: impl AsRef<Path>, mut options: RenderOptions<'_>) -> Result<(), Error> {
        let path = path.as_ref();
        let length_s = self.length_s()?;
        self.check_outputs(
            [Some(path), options.events.as_deref(), options.picture.as_deref(), self.settings.capture.as_deref()]
                .into_iter()
                .flatten(),
        )?;
        let rate = self.settings.sample_rate;
        let layout = self.settings.output.layout();
        let total = tonegraph_graph::units::seconds_to_frames(length_s, rate);
        let channels = layout.channels();
        let create = |path: &Path| WavFile::create(path, options.format, rate, layout, total);
        let mut wav = create(path)?;
        let mut stems = Vec::new();
        let mut engine = self.offline()?;
        if let Some(folder) = &options.stems {
            engine.tap_buses().and_then(|()| create_folder(folder))?;
            let paths: Vec<_> = engine.stems.iter().map(|stem| folder.join(stem_file(&stem.name))).collect();
            self.check_outputs(paths.iter().map(PathBuf::as_path).chain([path]))?;
            stems = paths.iter().map(|path| create(path)).collect::<Result<_, _>>()?;
        }
        let mut log = options.events.as_deref().map(EventLog::create).transpose()?;

        let mut mix = Spool::new(rate, layout);
        engine.set_callback_frames(options.callback_frames);
        let stride = 4096usize.next_multiple_of(options.callback_frames);
        let mut buffer = vec![0.0; stride * channels];
        for done in (0..total).step_by(stride) {
            let frames = (total - done).min(stride as u64);
            let samples = &mut buffer[..frames as usize * channels];
            engine.render_with_stems(samples, |number, samples| stems[number].write(samples))?;
            wav.write(samples)?;
            if options.picture.is_some() {
                mix.append(samples)?;
            }
            for log in log.iter_mut() {
                log.take_events(&mut engine, total)?;
            }
            (options.progress)(done + frames, total);
        }
        engine.shut_down();
        for log in log.iter_mut() {
            log.take_events(&mut engine, total)?;
        }
        engine.finish_capture()?;
        let finished = [wav].into_iter().chain(stems).map(WavFile::finish).chain(log.map(EventLog::finish));
        finished.collect::<Result<Vec<_>, _>>()?.into_iter().try_for_each(Replacement::commit)?;
        options.picture.map_or(Ok(()), |png| crate::save_file(png, draw(&mix)?))
    }

    /// Refuses files that are among its own inputs, or that are named twice.
    #[doc(hidden)]
    pub fn check_outputs<'a>(&self, outputs: impl IntoIterator<Item = &'a Path>) -> Result<(), Error> {
        let mut taken: Vec<_> = self
            .resources
            .assets
            .clip_paths()
            .iter()
            .chain(&self.files)
            .chain(&*self.clip_files)
            .chain(&self.meshes.paths)
            .chain(&self.input)
            .map(|path| file_identity(path))
            .collect();
        for output in outputs {
            if taken.contains(&file_identity(output)) {
                return Err(Error::file(output, "this render already reads or writes it, so choose another name"));
            }
            taken.push(file_identity(output));
        }
        Ok(())
    }
}

struct EventLog {
    writer: BufWriter<File>,
    replacement: Replacement,
    /// The plays whose start has been written, and whose stop has not.
    playing: HashSet<VoiceId>,
}

impl EventLog {
    fn create(path: &Path) -> Result<Self, Error> {
        let replacement = Replacement::begin(path)?;
        Ok(Self { writer: BufWriter::new(replacement.file()?), replacement, playing: HashSet::new() })
    }

    /// The engine runs a little past `end`. Of what happens there, only the stops of earlier plays belong in the log.
    fn take_events(&mut self, engine: &mut Engine, end: u64) -> Result<(), Error> {
        while let Some(mut event) = engine.poll_event() {
            let is_wanted = match &mut event.kind {
                EventKind::Started { voice, .. } => event.frame < end && self.playing.insert(*voice),
                EventKind::Stopped { voice, reason, .. } => {
                    *reason = if event.frame > end { StopReason::Shutdown } else { *reason };
                    self.playing.remove(voice)
                }
                _ => event.frame < end,
            };
            event.frame = event.frame.min(end);
            if is_wanted {
                self.write(&event)?;
            }
        }
        Ok(())
    }

    fn write(&mut self, event: &Event) -> Result<(), Error> {
        let written = serde_json::to_writer(&mut self.writer, event).map_err(std::io::Error::from);
        written.and_then(|()| writeln!(self.writer)).map_err(|error| self.replacement.fault(&error))
    }

    fn finish(mut self) -> Result<Replacement, Error> {
        self.writer.flush().map_err(|error| self.replacement.fault(&error))?;
        Ok(self.replacement)
    }
}
