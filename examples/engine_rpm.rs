//! A car's engine: two loops, blended and pitched by one game parameter on an emitter.

use tonegraph::sounds::{Curve, CurveTarget, Emitter, Parameter, Sound, SoundLayer};
use tonegraph::{Clip, Error, Offline, Play, Settings, WavFormat};

/// One cycle of a sawtooth, in place of a recording at this RPM.
fn recording(rpm: usize) -> Result<Clip, Error> {
    let frames = 48_000 * 30 / rpm;
    Ok(Clip::new(48_000, vec![(0..frames).map(|frame| frame as f32 / frames as f32 - 0.5).collect()])?)
}

fn layer(path: &str, recorded_at: f32, blend: [[f32; 2]; 2]) -> SoundLayer {
    let pitch = [800.0, 7000.0].map(|rpm| [rpm, rpm / recorded_at]);
    SoundLayer::new([path]).curve(Curve::new("rpm", CurveTarget::Pitch, pitch)).curve(Curve::new(
        "rpm",
        CurveTarget::Blend,
        blend,
    ))
}

fn main() -> Result<(), Error> {
    let mut engine = Offline::new(Settings::new())?;
    engine.add_clip("idle", &recording(1500)?);
    engine.add_clip("roar", &recording(5000)?);
    engine.define(Parameter::new("rpm").initial(800.0))?;
    engine.define(
        Sound::new("car.engine")
            .looping(true)
            .curve(Curve::new("rpm", CurveTarget::CutoffHz, [[800.0, 400.0], [7000.0, 6000.0]]))
            .layer(layer("idle", 1500.0, [[2000.0, 1.0], [4500.0, 0.0]]))
            .layer(layer("roar", 5000.0, [[2000.0, 0.0], [4500.0, 1.0]])),
    )?;

    let car = engine.add_emitter(Emitter::new())?;
    engine.play(Play::new("car.engine").emitter(car))?;
    let mut left = Vec::new();
    for tick in 0..240 {
        engine.set_parameter("rpm", 800.0 + 25.0 * tick as f32, car)?;
        left.extend_from_slice(engine.render(1.0 / 60.0)?.channel(0));
    }
    tonegraph::save_clip("engine_rpm.wav", &Clip::new(48_000, vec![left])?, WavFormat::Int16)?;
    println!("Wrote engine_rpm.wav");
    Ok(())
}
