//! `tonegraph play` and `tonegraph devices`.

use tonegraph::{Error, Scene};

use crate::arguments::PlayFlags;

#[cfg(feature = "device")]
pub fn play(scene: &Scene, flags: &PlayFlags) -> Result<(), Error> {
    use std::time::Duration;

    /// Time for the device to empty its buffer.
    const DRAIN_S: f64 = 0.15;
    const TURNS_PER_LOOK: usize = 8;

    scene.check_outputs(flags.capture.capture.as_deref())?;
    let settings = flags.capture.applied_to(scene.settings());
    let watches = flags.watch || flags.inspect.is_some();
    // No one version of a clip that is being edited would serve for the whole replay.
    let (mut engine, renderer) = tonegraph::Engine::pulled(settings.bundle_clips(flags.capture.bundle || watches))?;
    // Ahead of the script, so that its first plays are explained too.
    let inspector = flags.inspect.map(|port| crate::inspect::serve(&engine, port)).transpose()?;
    engine.load(scene)?;
    engine.open_device(renderer)?;
    while engine.device_status().state == tonegraph::device::EngineState::Starting {
        std::thread::sleep(Duration::from_millis(5));
    }
    match engine.device_status().fault {
        Some(fault) if flags.inspect.is_none() => return Err(Error::Device(fault)),
        Some(fault) => {
            crate::terminal::print(format_args!("There is no sound card ({fault}), so it keeps time in silence."))
        }
        None => {}
    }
    if let Some((_, url)) = &inspector {
        crate::terminal::print(format_args!("The inspector is at {url}"));
    }
    let mut watcher = watches.then(|| tonegraph::Watcher::new(tonegraph::Loader::new(), scene.clone()));
    let duration_s = scene.duration_s().filter(|_| !watches);
    let typed = crate::terminal::typed_lines();
    crate::terminal::print(match duration_s {
        Some(seconds) => format!("Playing for {seconds:.1} s."),
        None => "Playing until you type `quit`. Type `help` for more.".into(),
    });
    let end = duration_s.map_or(u64::MAX, |seconds| engine.frames(seconds + DRAIN_S));
    for turn in (0..TURNS_PER_LOOK).cycle() {
        std::thread::sleep(Duration::from_millis(20));
        let line = typed.try_recv().unwrap_or_default();
        if engine.now() >= end || line.trim().eq_ignore_ascii_case("quit") {
            break;
        }
        let reloaded = watcher.as_mut().filter(|_| turn == 0).and_then(|watcher| watcher.poll(&mut engine));
        for outcome in
            [engine.console(&line)].into_iter().chain(reloaded.map(|outcome| outcome.map(|()| "Reloaded.".into())))
        {
            match outcome {
                Ok(answer) if answer.is_empty() => {}
                Ok(answer) => crate::terminal::print(answer),
                Err(error) => crate::terminal::report(&error),
            }
        }
        while let Some(event) = engine.poll_event() {
            if let tonegraph::EventKind::Subtitle { text, speaker, .. } = event.kind {
                crate::terminal::print(speaker.map_or(text.to_string(), |speaker| format!("{speaker}: {text}")));
            }
        }
    }
    engine.finish_capture()
}

#[cfg(not(feature = "device"))]
pub fn play(_: &Scene, _: &PlayFlags) -> Result<(), Error> {
    list_devices()
}

#[cfg(feature = "device")]
pub fn list_devices() -> Result<(), Error> {
    let lines: Vec<_> = tonegraph::device::list()?.iter().map(ToString::to_string).collect();
    crate::terminal::print(if lines.is_empty() { "There are none.".into() } else { lines.join("\n") });
    Ok(())
}

#[cfg(not(feature = "device"))]
pub fn list_devices() -> Result<(), Error> {
    Err(Error::Device("this build has no sound card support; build it with `--features device`".into()))
}
