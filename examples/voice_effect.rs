//! An effect of your own inside every voice, with a parameter that each voice sets for itself.

use tonegraph::custom::{Block, Param, Ramp, VoiceEffect};
use tonegraph::{Error, Offline, Play, Settings, Tween, WavFormat};

/// Holds each sample for several frames, like an old sampler. The engine keeps a copy for each voice.
#[derive(Clone, Default)]
struct Decimate {
    held: f32,
    frames_left: f32,
}

impl VoiceEffect for Decimate {
    fn kind(&self) -> &str {
        "decimate"
    }

    fn params(&self) -> Vec<Param> {
        vec![Param::new("hold_frames", 1.0, 1.0..=100.0)]
    }

    fn reset(&mut self) {
        *self = Self::default();
    }

    fn process(&mut self, samples: &mut Block, params: &[Ramp]) {
        for (frame, sample) in samples.iter_mut().enumerate() {
            if self.frames_left <= 0.0 {
                self.held = *sample;
                self.frames_left += params[0].at(frame);
            }
            self.frames_left -= 1.0;
            *sample = self.held;
        }
    }
}

fn main() -> Result<(), Error> {
    let clip = tonegraph::load_clip("cli/demo/harmonics.ogg")?;
    let mut engine = Offline::new(Settings::new())?;
    engine.add_voice_template("retro", |voice| voice.with_effect(Decimate::default()))?;

    engine.play(Play::new(&clip).template("retro").effect_param("hold_frames", 8.0).pan(-1.0))?;
    let crumbling = engine.play(Play::new(&clip).template("retro").pan(1.0))?;
    engine.set_voice(crumbling, "hold_frames", 40.0, Tween::seconds(3.0))?;

    tonegraph::save_clip("voice_effect.wav", &engine.render(3.5)?, WavFormat::Int16)?;
    println!("Wrote voice_effect.wav");
    Ok(())
}
