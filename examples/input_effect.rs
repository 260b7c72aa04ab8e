//! Makes an audio file sound as if it came over a radio: `cargo run --example input_effect speech.wav`.
//!
//! A live engine's graph is the same, and its host calls `Renderer::render_with_input`.

use tonegraph::nodes::{Distortion, Filter, Gate, Input, SampleEffect};
use tonegraph::{Error, Layout, Offline, Settings, WavFormat};

fn main() -> Result<(), Error> {
    let Some(path) = std::env::args().nth(1) else {
        eprintln!("Name an audio file.");
        std::process::exit(2);
    };
    let input = tonegraph::load_clip(path)?;
    let crush = SampleEffect::new("crush", |sample, params| (sample * params[0]).round() / params[0]);

    let mut engine = Offline::new(Settings::new().sample_rate(input.sample_rate()).output(Layout::Mono))?;
    engine.edit(|graph| {
        graph.add("file", Input::new())?;
        graph.add("squelch", Gate::new(-45.0))?;
        graph.add("band", Filter::bandpass(1500.0).q(1.2))?;
        graph.add("overload", Distortion::new(24.0).gain_db(-9.0))?;
        graph.add("crush", crush.param("steps", 48.0, 1.0..=32_768.0))?;
        graph.chain(["file", "squelch", "band", "overload", "crush", "out"])
    })?;
    engine.set_input(&input)?;
    tonegraph::save_clip("input_effect.wav", &engine.render(input.duration_s())?, WavFormat::Int16)?;
    println!("Wrote input_effect.wav");
    Ok(())
}
