//! `tonegraph play`.

use tonegraph::{Error, Scene};

#[cfg(feature = "device")]
pub fn play(scene: &Scene) -> Result<(), Error> {
    use std::time::{Duration, Instant};

    /// Time for the device to empty its buffer.
    const DRAIN_S: f64 = 0.15;
    const STALL: Duration = Duration::from_secs(5);

    let (mut engine, renderer) = tonegraph::Engine::pulled(scene.settings())?;
    engine.load(scene)?;
    engine.open_device(renderer)?;
    crate::terminal::print(match scene.duration_s() {
        Some(seconds) => format!("Playing for {seconds:.1} s."),
        None => "Playing until you press Ctrl-C.".into(),
    });
    let end = scene.duration_s().map_or(u64::MAX, |seconds| engine.frames(seconds + DRAIN_S));
    let (mut frame, mut moved) = (0, Instant::now());
    while frame < end {
        std::thread::sleep(Duration::from_millis(20));
        while let Some(event) = engine.poll_event() {
            if let tonegraph::EventKind::Subtitle { text, speaker, .. } = event.kind {
                crate::terminal::print(speaker.map_or(text.to_string(), |speaker| format!("{speaker}: {text}")));
            }
        }
        if std::mem::replace(&mut frame, engine.now()) != frame {
            moved = Instant::now();
        } else if moved.elapsed() > STALL {
            return Err(Error::Device("it has stopped asking for sound".into()));
        }
    }
    Ok(())
}

#[cfg(not(feature = "device"))]
pub fn play(_: &Scene) -> Result<(), Error> {
    Err(Error::Device("this build has no sound card support; build it with `--features device`".into()))
}
