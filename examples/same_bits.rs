//! Prints a hash of a render through each of the vector kernels. Every CPU prints the same ones.

use std::hash::{DefaultHasher, Hasher};

use tonegraph::mixer::{Bus, Effect};
use tonegraph::nodes::Convolution;
use tonegraph::sounds::Emitter;
use tonegraph::world::{ReverbPreset, Zone};
use tonegraph::{Clip, Error, Offline, Play, Resampler, Settings};

fn main() -> Result<(), Error> {
    for resampler in [Resampler::Fast, Resampler::Good, Resampler::Best] {
        let settings = Settings::new().resampler(resampler);
        println!("{:016x} {resampler:?} on speakers", hash(settings.clone())?);
        println!("{:016x} {resampler:?} on headphones", hash(settings.headphones().hrtf_voices(10))?);
    }
    Ok(())
}

fn hash(settings: Settings) -> Result<u64, Error> {
    let mut random = fastrand::Rng::with_seed(1);
    let ints = Clip::from_i16(48_000, vec![(0..5000).map(|_| random.i16(..)).collect()])?;
    let floats = Clip::new(48_000, vec![(0..30_000).map(|_| random.f32() - 0.5).collect()])?;

    let mut engine = Offline::new(settings)?;
    engine.define(Zone::outside().reverb(ReverbPreset::Hall))?;
    engine.mix(Bus::new("convolved").gain_db(-40.0).effect(Effect::new(Convolution::new(&floats))?))?;
    engine.play(Play::new(&ints).bus("convolved"))?;
    let mut emitters = Vec::new();
    for clip in [&ints, &floats] {
        engine.play(Play::new(clip).gain_db(-20.0).pan(0.3))?;
        for pitch in [0.3, 0.7, 0.9, 0.99, 1.1, 1.3, 1.6, 2.4, 3.5] {
            let emitter = engine.add_emitter(Emitter::new().pose([3.0, 1.0, -4.0]))?;
            engine.play(Play::new(clip).looping(true).gain_db(-20.0).pitch(pitch).emitter(emitter))?;
            emitters.push(emitter);
        }
    }

    let mut hasher = DefaultHasher::new();
    let mut samples = [0.0; 2 * 1600];
    for _ in 0..20 {
        for &emitter in &emitters {
            engine.move_emitter(emitter, [random.f32() * 4.0 - 2.0, 1.0, -4.0])?;
        }
        engine.render_into(&mut samples)?;
        samples.iter().for_each(|sample| hasher.write_u32(sample.to_bits()));
    }
    Ok(hasher.finish())
}
