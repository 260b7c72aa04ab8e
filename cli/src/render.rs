//! `tonegraph render`.

use std::path::Path;

use tonegraph::{Error, RenderOptions, Scene, Simd, WavFormat};

use crate::arguments::{Format, RenderFlags, SimdLevel};
use crate::terminal::{self, Progress};

pub fn render(scene: Scene, output: &Path, flags: &RenderFlags) -> Result<(), Error> {
    let settings = flags.capture.applied_to(scene.settings()).parallel(flags.parallel).simd(match flags.simd {
        SimdLevel::Best => Simd::Best,
        SimdLevel::Baseline => Simd::Baseline,
    });
    let scene = flags.input.iter().try_fold(scene.with_settings(settings), Scene::with_input)?;
    let mut progress = Progress::start();
    let mut options =
        RenderOptions::new().on_progress(move |done, total| progress.show(done, total)).format(match flags.format {
            Format::Float => WavFormat::Float,
            Format::Int24 => WavFormat::Int24,
            Format::Int16 => WavFormat::Int16,
        });
    if let Some(frames) = flags.callback {
        options = options.callback_frames(frames as usize);
    }
    options = flags.events.iter().fold(options, RenderOptions::events);
    options = flags.stems.iter().fold(options, RenderOptions::stems);
    options = flags.png.iter().fold(options, RenderOptions::picture);
    scene.render_to(output, options)?;
    let outputs = [Some(output), flags.events.as_deref(), flags.png.as_deref(), flags.capture.capture.as_deref()];
    terminal::report_written(scene.duration_s().unwrap_or(0.0), output, outputs.into_iter().flatten());
    Ok(())
}
