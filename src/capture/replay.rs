//! Renders a capture.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use tonegraph_director::FILTERED;
use tonegraph_graph::Config;
use tonegraph_graph::Guard;
use tonegraph_nodes::{BedDecoder, VoiceLowpass};
use tonegraph_scheduler::{Replayer, Supplies};

use super::{Frame, MAGIC, RELEASE, VERSION, hash};
use crate::custom::{BLOCK_FRAMES, Node, VoiceTemplate};
use crate::files::{Assets, WavFile, unopened};
use crate::nodes::Tap;
use crate::offline::MAX_SECONDS_IN_MEMORY;
use crate::{Clip, Error, Settings, WavFormat, load_clip};

/// A capture, ready to give the bits that its engine put out. [`Settings::capture`] makes one.
///
/// ```no_run
/// tonegraph::Replay::open("bug.capture")?.render_to("bug.wav", tonegraph::WavFormat::Float)?;
/// # Ok::<(), tonegraph::Error>(())
/// ```
pub struct Replay {
    path: PathBuf,
    file: BufReader<File>,
    release: String,
    settings: Settings,
    supplies: Supplies,
    /// The existing file that the replay is to replace, which must not be one that it reads.
    replaced: Option<PathBuf>,
}

impl std::fmt::Debug for Replay {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Replay").field("path", &self.path).finish_non_exhaustive()
    }
}

impl Replay {
    /// Reads a capture's header.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let mut file = BufReader::new(File::open(path).map_err(|error| unopened(path, &error))?);
        let (mut magic, mut version) = ([0; MAGIC.len()], [0; 4]);
        if file.read_exact(&mut magic).and_then(|()| file.read_exact(&mut version)).is_err() || magic != *MAGIC {
            return Err(Error::file(path, "it is not a capture"));
        } else if u32::from_le_bytes(version) != VERSION {
            let version = u32::from_le_bytes(version);
            return Err(Error::file(
                path,
                format!("capture version {version} is not supported; this release reads version {VERSION}"),
            ));
        }
        let Some(Frame::Header { release, settings, hrtf_hash }) =
            Frame::read(&mut file).map_err(|cause| Error::file(path, cause))?
        else {
            return Err(Error::file(path, "it ends within its header"));
        };
        let mut settings: Settings = serde_json::from_str(&settings).map_err(|error| Error::file(path, error))?;
        settings.check().map_err(|(_, error)| Error::file(path, error))?;
        settings.hrtf = settings.hrtf.map(|hrtf| path.with_file_name("").join(hrtf));
        if let Some((hrtf, expected)) = settings.hrtf.as_ref().zip(hrtf_hash)
            && hash(&Assets::default().bytes(hrtf)?) != expected
        {
            return Err(changed(hrtf));
        }
        let (hrtf, mut registry) = (settings.load_head(&Assets::default())?, tonegraph_nodes::registry());
        let template = tonegraph_nodes::voice_template(settings.resampler, hrtf.as_ref());
        hrtf.into_iter().for_each(|hrtf| BedDecoder::register(hrtf, &mut registry));
        registry.register_with("tap", |_: Config| Tap::new(0.0).0);
        let templates = BTreeMap::from([
            (FILTERED.into(), template.clone().with_effect(VoiceLowpass::default())),
            ("default".into(), template),
        ]);
        Ok(Self {
            path: path.into(),
            file,
            release,
            settings,
            supplies: Supplies { registry, templates },
            replaced: None,
        })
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

    /// Adds a voice template of your own that the capture uses, made from the standard one.
    pub fn voice_template(mut self, name: &str, make: impl FnOnce(VoiceTemplate) -> VoiceTemplate) -> Self {
        let template = make(self.supplies.templates["default"].clone());
        self.supplies.templates.insert(tonegraph_graph::fold_name(name).into(), template);
        self
    }

    /// Renders it into memory, which takes up to an hour of it.
    pub fn render(self) -> Result<Clip, Error> {
        let (settings, mut samples) = (self.settings.clone(), Vec::new());
        let most = MAX_SECONDS_IN_MEMORY as usize * settings.sample_rate as usize * settings.output.layout().channels();
        let too_long = Error::file(&self.path, "it lasts over an hour, so it can only be rendered to a file");
        self.run(|more| {
            samples.extend_from_slice(more);
            if samples.len() > most { Err(too_long.clone()) } else { Ok(()) }
        })?;
        crate::offline::deinterleave(&samples, settings.sample_rate, settings.output.layout())
    }

    /// Renders it to a WAV file, and returns its length in seconds.
    pub fn render_to(mut self, path: impl AsRef<Path>, format: WavFormat) -> Result<f64, Error> {
        let (path, rate, layout, mut samples) =
            (path.as_ref(), self.settings.sample_rate, self.settings.output.layout(), 0);
        self.replaced = path.canonicalize().ok();
        [&self.path].into_iter().chain(&self.settings.hrtf).try_for_each(|input| keep(input, &self.replaced))?;
        let mut wav = WavFile::create(path, format, rate, layout, 0)?;
        self.run(|more| {
            samples += more.len();
            wav.write(more)
        })?;
        wav.finish()?.commit()?;
        Ok((samples / layout.channels()) as f64 / f64::from(rate))
    }

    fn run(self, output: impl FnMut(&[f32]) -> Result<(), Error>) -> Result<(), Error> {
        let path = self.path.clone();
        if self.release != RELEASE {
            log::warn!(
                "{}: release {} made it, so release {RELEASE} may give other bits",
                path.display(),
                self.release
            );
        }
        // The replayer vets each command. This is for nonsense that gets past that.
        Guard::default()
            .run(|| self.run_unguarded(output))
            .unwrap_or_else(|| Err(Error::file(&path, "it is damaged, so that the renderer can't follow it")))
    }

    fn run_unguarded(mut self, mut output: impl FnMut(&[f32]) -> Result<(), Error>) -> Result<(), Error> {
        let (channels, mut replayer) =
            (self.settings.output.layout().channels(), Replayer::new(self.settings.for_scheduler(), self.supplies));
        let (mut clips, mut held, mut trim, mut written, mut length) = (Vec::new(), Vec::new(), 0, 0, usize::MAX);
        while let Some(frame) = Frame::read(&mut self.file).map_err(|cause| Error::file(&self.path, cause))? {
            match frame {
                Frame::ClipFile { path, hash } => {
                    let path = self.path.with_file_name("").join(path);
                    keep(&path, &self.replaced)?;
                    clips.push(
                        Some(load_clip(&path)?)
                            .filter(|clip| clip.fingerprint() == hash)
                            .ok_or_else(|| changed(&path))?,
                    );
                }
                Frame::ClipSamples { sample_rate, channels } => {
                    clips.push(Clip::new(sample_rate, channels).map_err(|cause| Error::file(&self.path, cause))?)
                }
                Frame::Record(numbers, mut record) => {
                    record.clips = numbers.iter().filter_map(|&number| clips.get(number as usize).cloned()).collect();
                    replayer.take(record).map_err(|cause| Error::file(&self.path, cause))?;
                }
                Frame::Trim(frames) => trim = (frames as usize).saturating_mul(channels),
                Frame::Length(frames) => length = (frames as usize).saturating_mul(channels),
                Frame::Header { .. } => return Err(Error::file(&self.path, "it is damaged")),
            }
            while let Some(block) = replayer.render().map_err(|cause| Error::file(&self.path, cause))? {
                // The last block is held back, since an offline render may have ended within it.
                output(&held)?;
                (written, held) = (written + held.len(), block);
                trim -= held.drain(..trim.min(BLOCK_FRAMES * channels)).count();
            }
        }
        output(&held[..held.len().min(length.saturating_sub(written))])
    }
}

fn keep(input: &Path, replaced: &Option<PathBuf>) -> Result<(), Error> {
    if replaced.is_some() && input.canonicalize().ok() == *replaced {
        return Err(Error::file(input, "this replay reads it, so choose another name"));
    }
    Ok(())
}

fn changed(path: &Path) -> Error {
    Error::file(path, "it has changed since the capture was made")
}
