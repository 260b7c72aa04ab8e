//! The program whose run is `stored/captures/program.capture`. It makes the calls that no script can.

use tonegraph::custom::{Block, Param, Ramp, VoiceEffect};
use tonegraph::nodes::{ClipPlayer, Oscillator, Tap, VoiceInput};
use tonegraph::sounds::PushSource;
use tonegraph::{Clip, Easing, Error, Layout, Offline, Play, Settings, Tween};

/// Multiplies a voice by `factor`, and adds `offset`.
#[derive(Clone)]
pub struct Affine;

impl VoiceEffect for Affine {
    fn kind(&self) -> &str {
        "affine"
    }

    fn params(&self) -> Vec<Param> {
        vec![Param::new("offset", 0.0, -1.0..=1.0), Param::new("factor", 1.0, 0.0..=1.0)]
    }

    fn reset(&mut self) {}

    fn process(&mut self, samples: &mut Block, params: &[Ramp]) {
        for (frame, sample) in samples.iter_mut().enumerate() {
            *sample = *sample * params[1].at(frame) + params[0].at(frame);
        }
    }
}

fn tone(hz: f32, frames: usize) -> Vec<f32> {
    (0..frames).map(|frame| 0.2 * libm::sinf(std::f32::consts::TAU * hz * frame as f32 / 8000.0)).collect()
}

/// Returns what was heard.
pub fn run(settings: Settings) -> Result<Clip, Error> {
    let mut engine = Offline::new(settings.sample_rate(8000).headphones().limiter(false).max_voices(4))?;
    let hum = Clip::new(8000, vec![tone(400.0, 200)])?.named("hum");
    let own_input = engine.edit(|graph| {
        graph.add("pluck", ClipPlayer::new(&hum).autoplay(false))?;
        graph.add("tone", Oscillator::sine(900.0).gain_db(-30.0))?;
        graph.add("tap", Tap::new(1.0).0)?;
        let input = graph.add("own", VoiceInput::new())?;
        graph.chain(["pluck", "own", "out", "tap"])?;
        graph.connect("tone", "out")?;
        Ok(input)
    })?;

    engine.add_voice_template("affine", |voice| voice.with_effect(Affine))?;
    let scaled = engine.play(Play::new(&hum).loop_frames(20..180).template("affine").effect_param("factor", 0.5))?;
    engine.set_voice(scaled, "factor", 0.1, Tween::seconds(0.1).easing(Easing::InOut).at_frame(1000))?;
    engine.pause(scaled, Tween::default().at_frame(2500))?;
    engine.resume(scaled, Tween::millis(40.0).at_frame(3000))?;
    engine.stop(scaled, Tween::default().at_frame(4400))?;
    engine.play(Play::new(&hum).looping(true).pitch(1.5).input(own_input).pose([2.0, 0.0, 0.0]).at_frame(333))?;
    engine.set("tone", "gain_db", -20.0, Tween::default().at_frame(2000))?;
    // More than the renderer's first agenda holds.
    for beat in 0..70 {
        engine.trigger("pluck", 0.2, 61 * beat)?;
    }

    let (chat, mut writer) = PushSource::new(8000, Layout::Mono, 20.0)?;
    engine.play(Play::new(chat).bus("voice"))?;
    writer.push(&tone(250.0, 1600));
    let first = engine.render(0.4)?;

    drop(writer);
    // The voice of the old input stops, and the new input has one of its own.
    let own_input = engine.edit(|graph| {
        graph.remove("own")?;
        let input = graph.add("own", VoiceInput::new().layout(Layout::Mono))?;
        graph.chain(["pluck", "own", "out"])?;
        Ok(input)
    })?;
    engine.play(Play::new(&hum).looping(true).pitch(0.7).input(own_input))?;
    let second = engine.render(0.3)?;

    engine.finish_capture()?;
    Ok(Clip::new(8000, [0, 1].map(|channel| [first.channel(channel), second.channel(channel)].concat()).into())?)
}
