//! Renders to WAV files without a sound card: once from Rust, and once from a scene.

use tonegraph::{Error, Offline, Play, RenderOptions, Scene, Settings, WavFormat};

fn main() -> Result<(), Error> {
    let bell = tonegraph::load_clip("cli/demo/bell.flac")?;
    let mut engine = Offline::new(Settings::new())?;
    for (seconds, pitch) in [(0.0, 1.0), (0.25, 1.25), (0.5, 1.5), (0.75, 2.0)] {
        let frame = engine.frames(seconds);
        engine.play(Play::new(&bell).pitch(pitch).gain_db(-6.0).at_frame(frame))?;
    }
    tonegraph::save_clip("arpeggio.wav", &engine.render(1.2)?, WavFormat::Float)?;
    while let Some(event) = engine.poll_event() {
        println!("{event:?}");
    }

    Scene::load("cli/demo/demo.toml")?.render_to("scene.wav", RenderOptions::new().format(WavFormat::Int24))?;
    println!("Wrote arpeggio.wav and scene.wav");
    Ok(())
}
