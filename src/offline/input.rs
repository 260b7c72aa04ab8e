//! What an offline engine's `input` nodes hear. An engine of its own plays that, and so streams and resamples it.

use std::path::Path;

use tonegraph_graph::{BLOCK_FRAMES, Block};

use super::Offline;
use crate::files::Assets;
use crate::sounds::Sound;
use crate::{Clip, Error, Layout, Settings};

#[derive(Debug)]
pub(super) struct Input {
    player: Offline,
    interleaved: Vec<f32>,
    blocks_left: u64,
    /// The renderer's call has no way to pass it on.
    pub fault: Option<Error>,
}

impl Input {
    fn new(format: &Clip, frames: usize, sample_rate: u32) -> Result<Self, Error> {
        let layout = format.layout();
        let settings = Settings::new().sample_rate(sample_rate).output(layout).limiter(false).max_voices(32);
        let frames = frames as u64 * u64::from(sample_rate) / u64::from(format.sample_rate());
        Ok(Self {
            player: Offline::new(settings)?,
            interleaved: vec![0.0; BLOCK_FRAMES * layout.channels()],
            blocks_left: (frames + 1).div_ceil(BLOCK_FRAMES as u64),
            fault: None,
        })
    }

    /// Writes the next block, unless the input is over.
    pub fn fill(&mut self, channels: &mut [Block]) -> Option<Layout> {
        self.blocks_left = self.blocks_left.checked_sub(1)?;
        if let Err(fault) = self.player.render_into(&mut self.interleaved) {
            self.fault = Some(fault);
            return None;
        }
        let layout = self.player.layout();
        for (frame, samples) in self.interleaved.chunks_exact(layout.channels()).enumerate() {
            for (channel, &sample) in channels.iter_mut().zip(samples) {
                channel[frame] = sample;
            }
        }
        Some(layout)
    }
}

impl Offline {
    /// Gives the graph's `input` nodes a clip, from the next block on. One at another rate is resampled.
    pub fn set_input(&mut self, clip: &Clip) -> Result<(), Error> {
        let mut input = Input::new(clip, clip.frames(), self.sample_rate())?;
        input.player.play(clip)?;
        self.input = Some(Box::new(input));
        Ok(())
    }

    /// The same for an audio file of any length, which is read as it is needed.
    pub fn set_input_file(&mut self, path: impl AsRef<Path>) -> Result<(), Error> {
        let outline = Assets::new(self.engine.settings.mounts.clone()).outline(path.as_ref())?;
        let mut input = Input::new(&outline.format, outline.frames, self.sample_rate())?;
        input.player.define(Sound::of_file("input", path.as_ref()).stream(true))?;
        input.player.play("input")?;
        self.input = Some(Box::new(input));
        Ok(())
    }
}
