//! `tonegraph map`.

use tonegraph::inspect::VoiceView;
use tonegraph::{Error, Name, Offline, Scene};

use crate::arguments::MapFlags;
use crate::terminal;

/// How often the scene is looked at, while it runs until the sound plays.
const STEP_S: f64 = 0.01;
/// For how long a scene that has no duration is run.
const PATIENCE_S: f64 = 60.0;

pub fn map(flags: &MapFlags) -> Result<(), Error> {
    let scene = terminal::loader().load(&flags.scene)?;
    scene.check_outputs([flags.output.as_path()])?;
    let mut engine = scene.offline()?;
    let (voice, seconds) = run_until_heard(&mut engine, &scene, flags)?;
    let mut map = engine.map(voice.voice)?;
    if let Some(height) = flags.height {
        map = map.at_height(height);
    }
    tonegraph::save_file(&flags.output, map.picture())?;
    if !tonegraph::is_standard_output(&flags.output) {
        terminal::print(format_args!("Wrote {}, of `{}` at {seconds:.2} s.", flags.output.display(), voice.sound));
        if let Some(explanation) = engine.explain(voice.voice) {
            terminal::print(explanation);
        }
    }
    Ok(())
}

/// Returns the most important of the placed plays that are asked for, and the time at which there first is one.
fn run_until_heard(engine: &mut Offline, scene: &Scene, flags: &MapFlags) -> Result<(VoiceView, f64), Error> {
    let is_wanted = |voice: &VoiceView| {
        let has_its_name =
            flags.sound.as_ref().is_none_or(|name| Name::from(&*voice.sound).satisfies(&name.as_str().into()));
        voice.position.is_some() && has_its_name
    };
    let first_s = flags.time_s.unwrap_or(0.0);
    let last_s = flags.time_s.or(scene.duration_s()).unwrap_or(PATIENCE_S);
    let mut seconds = 0.0;
    while seconds <= last_s {
        engine.render(STEP_S)?;
        if seconds + STEP_S > first_s
            && let Some(voice) = engine.inspect().voices.into_iter().find(is_wanted)
        {
            return Ok((voice, seconds));
        }
        seconds += STEP_S;
    }
    let what = flags.sound.as_ref().map_or("no sound".into(), |name| format!("no sound named `{name}`"));
    let when = flags.time_s.map_or(format!("in its first {last_s} s"), |time_s| format!("at {time_s} s"));
    Err(Error::Invalid(format!("{what} plays with a position {when}, so there is nothing to map")))
}
