//! A synthesiser in one line of fundsp, gated by an envelope.

use tonegraph::fundsp::prelude32::{moog_hz, saw_hz};
use tonegraph::nodes::{Clock, Envelope, Fundsp, Gain};
use tonegraph::{Error, Offline, Settings, WavFormat};

fn main() -> Result<(), Error> {
    let mut engine = Offline::new(Settings::new())?;
    engine.edit(|graph| {
        graph.add("synth", Fundsp::new((saw_hz(55.0) + saw_hz(55.4)) >> moog_hz(900.0, 0.5)))?;
        graph.add("amp", Gain::new(-3.0))?;
        graph.add("beat", Clock::new(240.0))?;
        graph.add("shape", Envelope::new().sustain(0.4).release_ms(80.0))?;
        graph.chain(["synth", "amp", "out"])?;
        graph.chain(["beat", "shape", "amp:scale"])
    })?;
    tonegraph::save_clip("fundsp_synth.wav", &engine.render(4.0)?, WavFormat::Int16)?;
    println!("Wrote fundsp_synth.wav");
    Ok(())
}
