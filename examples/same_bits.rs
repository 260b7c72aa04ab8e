//! Prints a hash of a render through each of the vector kernels, and among walls. Every CPU prints the same ones.

use std::hash::{DefaultHasher, Hasher};

use tonegraph::mixer::{Bus, Effect};
use tonegraph::nodes::Convolution;
use tonegraph::sounds::Emitter;
use tonegraph::world::{Mesh, Pose, ReverbPreset, Triangles, Wall, Zone};
use tonegraph::{Clip, Error, Offline, Play, Resampler, Settings};

fn main() -> Result<(), Error> {
    for resampler in [Resampler::Fast, Resampler::Good, Resampler::Best] {
        let settings = Settings::new().resampler(resampler);
        println!("{:016x} {resampler:?} on speakers", hash(settings.clone())?);
        println!("{:016x} {resampler:?} on headphones", hash(settings.headphones().hrtf_voices(10))?);
    }
    println!("{:016x} among walls", hash_among_walls()?);
    Ok(())
}

/// Sounds that wander through a room with a partition, a slanting screen and a door.
fn hash_among_walls() -> Result<u64, Error> {
    let mut random = fastrand::Rng::with_seed(2);
    let noise = Clip::from_i16(48_000, vec![(0..5000).map(|_| random.i16(..)).collect()])?;
    let square = [[-2.0, -2.0, 0.0], [2.0, -2.0, 0.0], [2.0, 1.0, 0.0], [-2.0, 1.0, 0.0]];
    let screen = Triangles::new(&square, &[[0, 1, 2], [0, 2, 3]])?;

    let mut engine = Offline::new(Settings::new())?;
    engine.define(Zone::outside().reverb(ReverbPreset::Geometry))?;
    engine.define(Mesh::new(&screen).at([-1.0, 0.0, -3.0]).facing([0.3, 0.1, -1.0]))?;
    engine.define(Wall::new([-9.0, -2.0, -6.2], [2.0, 3.0, -6.0]).material("brick"))?;
    engine.define(Wall::new([2.0, -2.0, -6.2], [9.0, 3.0, -6.0]).material("wood").name("door"))?;
    engine.set_openness("door", 0.5)?;
    let min = [-9.0, -2.0, -12.0];
    let max = [9.0, 3.0, 4.0];
    for axis in 0..3 {
        for side in [min[axis], max[axis]] {
            let mut from = min;
            let mut to = max;
            from[axis] = side - 0.1;
            to[axis] = side + 0.1;
            engine.define(Wall::new(from, to).material("stone"))?;
        }
    }
    let mut emitters = Vec::new();
    for size in [0.0, 0.0, 0.0, 3.0] {
        let emitter = engine.add_emitter(Emitter::new().pose(Pose::new().at([0.0, 0.0, -9.0]).size([size; 3])))?;
        engine.play(Play::new(&noise).looping(true).gain_db(-20.0).emitter(emitter))?;
        emitters.push(emitter);
    }

    let mut hasher = DefaultHasher::new();
    let mut samples = [0.0; 2 * 4800];
    for _ in 0..20 {
        for &emitter in &emitters {
            engine.move_emitter(
                emitter,
                Pose::new().at([random.f32() * 8.0 - 4.0, 0.0, random.f32() * -11.0]).over_s(0.5),
            )?;
        }
        engine.render_into(&mut samples)?;
        for sample in samples {
            hasher.write_u32(sample.to_bits());
        }
    }
    Ok(hasher.finish())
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
        for sample in samples {
            hasher.write_u32(sample.to_bits());
        }
    }
    Ok(hasher.finish())
}
