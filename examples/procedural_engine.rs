//! A car's engine with no recording: its firing rate, its growl and its hiss follow one game parameter as it drives past.

use tonegraph::nodes::{Colour, Distortion, Filter, Gain, Noise, Oscillator};
use tonegraph::sounds::{Curve, Emitter, Parameter, Sound};
use tonegraph::{Error, Graph, Offline, Play, Settings, WavFormat};

const TICKS_PER_SECOND: usize = 60;
const SECONDS: usize = 6;

fn motor() -> Result<Graph, Error> {
    let mut graph = Graph::new();
    graph.add("firing", Oscillator::saw(27.0).gain_db(-9.0))?;
    graph.add("growl", Distortion::new(6.0))?;
    graph.add("exhaust", Filter::lowpass(400.0).q(1.5))?;
    graph.chain(["firing", "growl", "exhaust", "out"])?;

    // The air comes in puffs, since the firing multiplies it sample by sample.
    graph.add("air", Noise::new(Colour::Pink))?;
    graph.add("puffs", Gain::new(6.0))?;
    graph.chain(["air", "puffs", "growl"])?;
    graph.connect("firing", "puffs:scale")?;

    graph.expose("firing_hz", "firing:frequency_hz")?;
    graph.expose("drive_db", "growl:drive_db")?;
    graph.expose("exhaust_hz", "exhaust:cutoff_hz")?;
    Ok(graph)
}

fn main() -> Result<(), Error> {
    let mut engine = Offline::new(Settings::new())?;
    engine.define(Parameter::new("rpm").initial(800.0))?;
    engine.define(
        Sound::new("car.engine")
            .source(motor()?)
            .min_distance_m(4.0)
            // Four cylinders fire twice in each turn.
            .curve(Curve::exposed("rpm", "firing_hz", [[0.0, 0.0], [9000.0, 300.0]]))
            .curve(Curve::exposed("rpm", "drive_db", [[800.0, 3.0], [7000.0, 15.0]]))
            .curve(Curve::exposed("rpm", "exhaust_hz", [[800.0, 300.0], [7000.0, 3000.0]])),
    )?;

    let car = engine.add_emitter(Emitter::new().pose([-40.0, 0.0, -5.0]))?;
    engine.play(Play::new("car.engine").emitter(car))?;
    let mut channels = vec![Vec::new(); 2];
    for tick in 0..SECONDS * TICKS_PER_SECOND {
        let time = tick as f32 / TICKS_PER_SECOND as f32;
        engine.set_parameter("rpm", 800.0 + 1000.0 * time, car)?;
        engine.move_emitter(car, [2.5 * time * time - 40.0, 0.0, -5.0])?;
        let piece = engine.render(1.0 / TICKS_PER_SECOND as f64)?;
        for (index, channel) in channels.iter_mut().enumerate() {
            channel.extend_from_slice(piece.channel(index));
        }
    }
    tonegraph::save_clip("procedural_engine.wav", &tonegraph::Clip::new(48_000, channels)?, WavFormat::Int16)?;
    println!("Wrote procedural_engine.wav");
    Ok(())
}
