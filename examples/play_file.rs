//! Plays an audio file: `cargo run --features device --example play_file -- FILE`.

use tonegraph::{Engine, Error, Settings};

fn main() -> Result<(), Error> {
    let clip = tonegraph::load_clip(std::env::args().nth(1).unwrap_or("cli/demo/harmonics.ogg".into()))?;
    let mut engine = Engine::live(Settings::new())?;
    let voice = engine.play(&clip)?;
    while engine.is_playing(voice) {
        std::thread::sleep(std::time::Duration::from_millis(100));
    }
    Ok(())
}
