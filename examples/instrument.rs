//! A polyphonic instrument: one sub-graph, of which each note runs its own copy.

use tonegraph::mixer::{Change, Effect};
use tonegraph::nodes::{Chorus, Envelope, Filter, Gain, Oscillator};
use tonegraph::sounds::Sound;
use tonegraph::{Error, Graph, Offline, Play, Settings, Tween, WavFormat};

/// Each chord's notes, in semitones from the A at 220 Hz.
const CHORDS: [[i8; 3]; 4] = [[0, 3, 7], [-4, 0, 3], [-2, 2, 5], [-5, -1, 2]];

fn pad() -> Result<Graph, Error> {
    let mut graph = Graph::new();
    graph.add("buzz", Oscillator::saw(220.0).gain_db(-18.0))?;
    graph.add("muffle", Filter::lowpass(400.0).q(2.0))?;
    graph.add("amp", Gain::new(0.0))?;
    graph.chain(["buzz", "muffle", "amp", "out"])?;

    // A play opens these two, and its stop releases them.
    graph.add("shape", Envelope::new().attack_ms(30.0).release_ms(600.0))?;
    graph.add("sweep", Envelope::new().decay_ms(500.0).sustain(0.2).depth(3000.0))?;
    graph.connect("shape", "amp:scale")?;
    graph.connect("sweep", "muffle:cutoff_hz")?;

    graph.expose("hz", "buzz:frequency_hz")?;
    Ok(graph)
}

fn main() -> Result<(), Error> {
    let mut engine = Offline::new(Settings::new())?;
    engine.define(Sound::new("pad").source(pad()?).max_instances(8))?;
    engine.mix(Change::add_effect("sfx", Effect::new(Chorus::new())?.mix(0.5)))?;

    for (bar, chord) in (0..).zip(CHORDS) {
        let start = engine.frames(f64::from(bar));
        let end = start + engine.frames(0.8);
        for semitones in chord {
            let hz = 220.0 * libm::exp2f(f32::from(semitones) / 12.0);
            let note = engine.play(Play::new("pad").param("hz", hz).at_frame(start))?;
            engine.stop(note, Tween::default().at_frame(end))?;
        }
    }
    tonegraph::save_clip("instrument.wav", &engine.render(4.5)?, WavFormat::Int16)?;
    println!("Wrote instrument.wav");
    Ok(())
}
