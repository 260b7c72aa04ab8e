//! What is fixed for the life of an engine.

use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tonegraph_graph::suggest::hint;
use tonegraph_nodes::Hrtf;

use crate::assets::{FileSystem, Mounts};
use crate::error::ControlError;
use crate::threads::{ThreadRole, Threads};
use crate::{Error, Layout, Name, Resampler, Simd};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) enum Output {
    Speakers(Layout),
    Headphones,
}

const HEADPHONES: &str = "headphones";

impl Output {
    pub fn layout(self) -> Layout {
        if let Self::Speakers(layout) = self { layout } else { Layout::Stereo }
    }
}

impl TryFrom<String> for Output {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        if text.eq_ignore_ascii_case(HEADPHONES) {
            return Ok(Self::Headphones);
        }
        let names = ["mono", "stereo", HEADPHONES, "3.0", "quad", "5.0", "5.1", "6.1", "7.1"];
        text.parse().map(Self::Speakers).map_err(|_| format!("unknown output `{text}`{}", hint(&text, names)))
    }
}

impl From<Output> for String {
    fn from(output: Output) -> Self {
        if let Output::Speakers(layout) = output { layout.into() } else { HEADPHONES.into() }
    }
}

/// An engine's settings: the `[engine]` table of a scene.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub(crate) sample_rate: u32,
    pub(crate) output: Output,
    pub(crate) seed: u64,
    pub(crate) limiter: bool,
    pub(crate) max_voices: usize,
    pub(crate) resampler: Resampler,
    pub(crate) hrtf: Option<PathBuf>,
    pub(crate) hrtf_voices: usize,
    pub(crate) preferences: Option<PathBuf>,
    pub(crate) clip_memory_mb: Option<f64>,
    pub(crate) locale: Name,
    #[serde(skip)]
    pub(crate) simd: Simd,
    #[serde(skip)]
    pub(crate) parallel: bool,
    #[serde(skip)]
    pub(crate) capture: Option<PathBuf>,
    /// For a target that has neither files nor threads.
    #[serde(skip)]
    pub(crate) captures_in_memory: bool,
    #[serde(skip)]
    pub(crate) bundle_clips: bool,
    #[serde(skip)]
    pub(crate) threads: Threads,
    #[serde(skip)]
    pub(crate) mounts: Mounts,
    /// What a scene made of its `hrtf`, so that it is read only once.
    #[serde(skip)]
    pub(crate) head: Option<(PathBuf, Hrtf)>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            sample_rate: 48_000,
            output: Output::Speakers(Layout::Stereo),
            seed: 0,
            limiter: true,
            max_voices: 256,
            resampler: Resampler::Good,
            hrtf: None,
            hrtf_voices: 64,
            preferences: None,
            clip_memory_mb: None,
            locale: Name::default(),
            simd: Simd::Best,
            parallel: false,
            capture: None,
            captures_in_memory: false,
            bundle_clips: false,
            threads: Threads::default(),
            mounts: Mounts::default(),
            head: None,
        }
    }
}

impl Settings {
    /// 48 kHz stereo, with a limiter and 256 voices.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the frames a second. A device at another rate is resampled to.
    pub fn sample_rate(self, sample_rate: u32) -> Self {
        Self { sample_rate, ..self }
    }

    /// Sets the speakers.
    pub fn output(self, output: Layout) -> Self {
        Self { output: Output::Speakers(output), ..self }
    }

    /// Makes the output stereo, with binaural sound for what is positional. The player's preferences can turn that off.
    pub fn headphones(self) -> Self {
        Self { output: Output::Headphones, ..self }
    }

    /// Sets the output by the name that a scene would give it, such as `5.1` or `headphones`.
    pub fn output_named(self, name: &str) -> Result<Self, crate::Error> {
        Ok(Self { output: name.to_owned().try_into().map_err(crate::Error::Invalid)?, ..self })
    }

    /// Names a SOFA file for headphones, in the place of the head that is built in.
    pub fn hrtf(self, path: impl Into<PathBuf>) -> Self {
        Self { hrtf: Some(path.into()), ..self }
    }

    /// Has the engine read every path that starts with `name` from `files`. A scene brings the mounts of its own [`Loader`](crate::Loader).
    pub fn mount(mut self, name: impl AsRef<std::path::Path>, files: impl FileSystem) -> Self {
        self.mounts.mount(name.as_ref(), files);
        self
    }

    /// Sets how many voices get a binaural filter of their own. The rest share an ambisonic bed.
    pub fn hrtf_voices(self, hrtf_voices: usize) -> Self {
        Self { hrtf_voices: hrtf_voices.min(u32::MAX as usize), ..self }
    }

    /// Sets the seed of everything random.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets whether a limiter keeps the output under −1 dBFS.
    pub fn limiter(self, limiter: bool) -> Self {
        Self { limiter, ..self }
    }

    /// Sets how many voices are rendered at once.
    pub fn max_voices(self, max_voices: usize) -> Self {
        Self { max_voices, ..self }
    }

    /// Sets how voices read a clip at another pitch or sample rate.
    pub fn resampler(self, resampler: Resampler) -> Self {
        Self { resampler, ..self }
    }

    /// Names the file of the player's preferences, which is read at the start and saved on every change. An
    /// [`Offline`](crate::Offline) engine ignores it.
    pub fn preferences(self, path: impl Into<PathBuf>) -> Self {
        Self { preferences: Some(path.into()), ..self }
    }

    /// Limits the memory of sounds' decoded clips, in mebibytes. A clip that doesn't fit fails to load.
    pub fn clip_memory_mb(self, mebibytes: f64) -> Self {
        Self { clip_memory_mb: Some(mebibytes), ..self }
    }

    /// Sets the locale that the engine starts in, such as `fr-CA`.
    pub fn locale(self, locale: &str) -> Self {
        Self { locale: locale.into(), ..self }
    }

    /// Sets the vector instructions, which never changes the output.
    pub fn simd(self, simd: Simd) -> Self {
        Self { simd, ..self }
    }

    /// Sets whether an [`Offline`](crate::Offline) engine resamples on rayon's threads, which never changes the output.
    pub fn parallel(self, parallel: bool) -> Self {
        Self { parallel, ..self }
    }

    /// Records the engine's whole run to this file, which a [`Replay`](crate::Replay) renders to the same bits.
    pub fn capture(self, path: impl Into<PathBuf>) -> Self {
        Self { capture: Some(path.into()), ..self }
    }

    /// Sets whether a capture holds its clips' samples, and not only their files' paths and hashes.
    pub fn bundle_clips(self, bundle_clips: bool) -> Self {
        Self { bundle_clips, ..self }
    }

    /// Has each of the engine's threads call `hook` as it starts, for a game that pins or prioritises them.
    ///
    /// ```
    /// use tonegraph::{Settings, ThreadRole};
    ///
    /// let settings = Settings::new().thread_names(|role| format!("audio {role:?}")).on_thread_start(|role| {
    ///     if role == ThreadRole::Loader {
    ///         // Lower this thread's priority here.
    ///     }
    /// });
    /// ```
    pub fn on_thread_start(mut self, hook: impl Fn(ThreadRole) + Send + Sync + 'static) -> Self {
        self.threads.on_start = Some(Arc::new(hook));
        self
    }

    /// Names the engine's threads. By default they are `tonegraph worker` and so on.
    pub fn thread_names(mut self, name: impl Fn(ThreadRole) -> String + Send + Sync + 'static) -> Self {
        self.threads.name = Some(Arc::new(name));
        self
    }

    /// Fails with the key at fault too.
    pub(crate) fn check(&self) -> Result<(), (&'static str, Error)> {
        if let Some(size) = self.clip_memory_mb.filter(|size| !(0.0..=1e9).contains(size)) {
            return Err((
                "clip_memory_mb",
                Error::Invalid(format!("`clip_memory_mb` must be from 0 to 1000000000, not {size}")),
            ));
        }
        if let Output::Speakers(Layout::Discrete(channels @ (0 | 65..))) = self.output {
            return Err(("output", Error::Invalid(format!("an output has 1 to 64 channels, not {channels}"))));
        }
        self.for_scheduler()
            .check()
            .map_err(|error| (if let ControlError::OutOfRange { name, .. } = error { name } else { "" }, error.into()))
    }

    /// The head that headphones use.
    pub(crate) fn load_hrtf(&self) -> Result<Option<Hrtf>, Error> {
        let known = self
            .head
            .as_ref()
            .filter(|(path, head)| self.hrtf.as_ref() == Some(path) && head.sample_rate() == self.sample_rate);
        Ok(Some(match (self.output, &self.hrtf, known) {
            (Output::Speakers(_), ..) => return Ok(None),
            (_, None, _) => Hrtf::kemar(self.sample_rate),
            (.., Some((_, head))) => head.clone(),
            (_, Some(path), None) => Hrtf::from_sofa(&self.mounts.bytes(path)?, self.sample_rate)
                .map_err(|cause| Error::file(path, cause))?,
        }))
    }

    pub(crate) fn for_scheduler(&self) -> tonegraph_scheduler::Settings {
        let mut settings = tonegraph_scheduler::Settings::new(self.sample_rate, self.output.layout());
        settings.seed = self.seed;
        settings.simd = self.simd;
        settings.max_voices = self.max_voices;
        settings
    }
}
