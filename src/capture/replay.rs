//! Renders a capture.

use std::collections::BTreeMap;
use std::path::Path;

use serde::de::DeserializeOwned;
use tonegraph_director::FILTERED;
use tonegraph_graph::Config;
use tonegraph_graph::Guard;
use tonegraph_nodes::{BedDecoder, Hrtf, VoiceLowpass};
use tonegraph_scheduler::capture::{Replayer, Supplies};

use super::RELEASE;
use super::frames::{Header, hash};
use super::reader::{Annotation, CaptureFile, Current, Step, Steps, changed};
use super::version_1::{self, Migration};
use crate::assets::Mounts;
use crate::custom::{BLOCK_FRAMES, Node, VoiceTemplate};
use crate::files::WavFile;
use crate::interleaved::MAX_SECONDS_IN_MEMORY;
use crate::nodes::Tap;
use crate::{Clip, Error, Settings, WavFormat};

/// A capture, ready to give the bits that its engine put out. [`Settings::capture`] makes one.
///
/// ```no_run
/// tonegraph::Replay::open("bug.capture")?.render_to("bug.wav", tonegraph::WavFormat::Float)?;
/// # Ok::<(), tonegraph::Error>(())
/// ```
pub struct Replay {
    file: CaptureFile,
    release: String,
    settings: Settings,
    for_scheduler: tonegraph_scheduler::Settings,
    supplies: Supplies,
}

impl std::fmt::Debug for Replay {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Replay").field("path", &self.file.path).finish_non_exhaustive()
    }
}

impl Replay {
    /// Reads a capture's header.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::open_among(path.as_ref(), Mounts::default())
    }

    pub(crate) fn open_among(path: &Path, mounts: Mounts) -> Result<Self, Error> {
        let (file, Header { release, settings, hrtf_hash }) = CaptureFile::open(path, mounts)?;
        let mut settings: Settings = serde_json::from_str(&settings).map_err(|error| Error::file(path, error))?;
        settings.check().map_err(|(_, error)| Error::file(path, error))?;
        settings.hrtf = settings.hrtf.map(|hrtf| file.input(hrtf)).transpose()?;
        settings.mounts = file.mounts.clone();
        if let Some(hrtf) = &settings.hrtf {
            settings.mounts.mount_archives_above(hrtf)?;
        }
        if let Some((hrtf, expected)) = settings.hrtf.as_ref().zip(hrtf_hash)
            && hash(&settings.mounts.bytes(hrtf)?) != expected
        {
            return Err(changed(hrtf));
        }
        let hrtf = settings.load_hrtf()?;
        let mut registry = tonegraph_director::registry();
        let mut for_scheduler = settings.for_scheduler();
        for_scheduler.head = hrtf.as_ref().map_or(0, Hrtf::number);
        let kernels =
            if file.version == 1 { version_1::kernels(settings.resampler) } else { settings.resampler.into() };
        let template = tonegraph_nodes::voice_template(kernels, hrtf.as_ref());
        if let Some(hrtf) = hrtf {
            BedDecoder::register(hrtf, &mut registry);
        }
        registry.register_with("tap", |_: Config| Tap::new(0.0).0);
        let templates = BTreeMap::from([
            (FILTERED.into(), template.clone().with_effect(VoiceLowpass::default())),
            ("default".into(), template),
        ]);
        Ok(Self { file, release, settings, for_scheduler, supplies: Supplies { registry, templates } })
    }

    /// The release that made it. Only that one is sure to give the same bits.
    pub fn release(&self) -> &str {
        &self.release
    }

    /// Adds a kind of node of your own that the capture uses.
    pub fn register<N: Node + DeserializeOwned>(mut self, kind: &str) -> Self {
        self.supplies.registry.register::<N>(kind);
        self
    }

    /// The same for a kind that [`Loader::register_node`](crate::Loader::register_node) made from one node.
    pub fn register_node(mut self, kind: &str, node: impl Node) -> Self {
        self.supplies.registry.register_node(kind, node);
        self
    }

    /// Adds a voice template of your own that the capture uses, made from the standard one.
    pub fn voice_template(mut self, name: &str, make: impl FnOnce(VoiceTemplate) -> VoiceTemplate) -> Self {
        let template = make(self.supplies.templates["default"].clone());
        self.supplies.templates.insert(tonegraph_graph::fold_name(name).into(), template);
        self
    }

    /// Renders it into memory, which takes up to an hour of it.
    pub fn render(self) -> Result<Clip, Error> {
        let settings = self.settings.clone();
        let mut samples = Vec::new();
        let most = MAX_SECONDS_IN_MEMORY as usize * settings.sample_rate as usize * settings.output.layout().channels();
        let too_long =
            self.file.fault("it lasts over an hour, or more than fits in memory, so it can only be rendered to a file");
        self.run(|more| {
            if samples.len() + more.len() > most || samples.try_reserve(more.len()).is_err() {
                return Err(too_long.clone());
            }
            samples.extend_from_slice(more);
            Ok(())
        })?;
        crate::interleaved::deinterleave(&samples, settings.sample_rate, settings.output.layout())
    }

    /// Renders it to a WAV file, and returns its length in seconds.
    pub fn render_to(mut self, path: impl AsRef<Path>, format: WavFormat) -> Result<f64, Error> {
        let path = path.as_ref();
        let rate = self.settings.sample_rate;
        let layout = self.settings.output.layout();
        let mut samples = 0;
        self.file.output = Some(path.into());
        for input in [&self.file.path].into_iter().chain(&self.settings.hrtf) {
            self.file.check_input(input)?;
        }
        let mut wav = WavFile::create(path, format, rate, layout, 0)?;
        self.run(|more| {
            samples += more.len();
            wav.write(more)
        })?;
        wav.finish()?.commit()?;
        Ok((samples / layout.channels()) as f64 / f64::from(rate))
    }

    #[cfg(feature = "inspector")]
    pub(crate) fn settings(&self) -> &Settings {
        &self.settings
    }

    fn run(self, output: impl FnMut(&[f32]) -> Result<(), Error>) -> Result<(), Error> {
        self.run_annotated(output, drop)
    }

    pub(crate) fn run_annotated(
        self,
        output: impl FnMut(&[f32]) -> Result<(), Error>,
        annotate: impl FnMut(Annotation),
    ) -> Result<(), Error> {
        let path = self.file.path.clone();
        if self.release != RELEASE {
            log::warn!(
                "{}: release {} made it, so release {RELEASE} may give other bits",
                path.display(),
                self.release
            );
        }
        // The replayer vets each command. This is for nonsense that gets past that.
        Guard::default()
            .run(|| self.run_unguarded(output, annotate))
            .unwrap_or_else(|| Err(Error::file(&path, "it is damaged, so that the renderer can't follow it")))
    }

    fn run_unguarded(
        mut self,
        mut output: impl FnMut(&[f32]) -> Result<(), Error>,
        mut annotate: impl FnMut(Annotation),
    ) -> Result<(), Error> {
        let channels = self.settings.output.layout().channels();
        let mut steps: Box<dyn Steps> = match self.file.version {
            1 => Box::new(Migration::new(self.for_scheduler, &self.supplies)),
            _ => Box::new(Current::default()),
        };
        let mut replayer = Replayer::new(self.for_scheduler, self.supplies);
        let mut held = Vec::new();
        let mut trim = 0;
        let mut written = 0;
        let mut length = usize::MAX;
        while let Some(step) = steps.next(&mut self.file)? {
            match step {
                Step::Take(recorded) => replayer.take(recorded).map_err(|cause| self.file.fault(cause))?,
                Step::Show(annotation) => annotate(annotation),
                Step::Trim(frames) => trim = (frames as usize).saturating_mul(channels),
                Step::Length(frames) => length = (frames as usize).saturating_mul(channels),
            }
            while let Some(block) = replayer.render().map_err(|cause| self.file.fault(cause))? {
                // The last block is held back, since an offline render may have ended within it.
                output(&held)?;
                written += held.len();
                held = block;
                trim -= held.drain(..trim.min(BLOCK_FRAMES * channels)).count();
            }
        }
        output(&held[..held.len().min(length.saturating_sub(written))])
    }
}
