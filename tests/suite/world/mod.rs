mod binaural;
mod culling;
mod distance;
mod fields;
mod geometry;
mod mesh_files;
mod motion;
mod nodes;
mod occlusion;
mod own_inputs;
mod panning;
mod paths;
mod rooms;
mod routing;
mod sizes;
mod tails;
mod zones;

use tonegraph::{Clip, Loader, Offline, Scene};

use crate::support::*;

/// A project with no limiter. The clips `'400hz'` and `'200+2500hz'` are tones at 0.25, `'noise'` has an odd length, and
/// `'burst'` is short. The sound `a` is a loop with `keys`, and no air absorption unless those say so.
fn project(engine: &str, keys: &str, tables: &str, script: &str) -> Result<Scene, tonegraph::Error> {
    project_beside(Loader::new(), engine, keys, tables, script)
}

/// The same beside a loader's own files.
fn project_beside(
    loader: Loader,
    engine: &str,
    keys: &str,
    tables: &str,
    script: &str,
) -> Result<Scene, tonegraph::Error> {
    let air = if keys.contains("air_absorption") { "" } else { "air_absorption = 0" };
    let looping = if keys.contains("loop") { "" } else { "loop = true" };
    let [engine, keys, tables, script] = [engine, keys, tables, script].map(|text| text.replace(';', "\n"));
    let text = format!(
        "{tables}\n[engine]\nlimiter = false\n{engine}\n[[sound]]\nname = 'a'\n{looping}\n{air}\n{keys}\n[scene]\nscript = \"\"\"{script}\"\"\""
    );
    let make = |name: &str| match name {
        "noise" => Some(clip(noise(30_001, 1))),
        "burst" => Some(clip(noise(2400, 2))),
        "stereo" => Clip::new(48_000, vec![tone(400.0, 1.0, 0.25), tone(700.0, 1.0, 0.25)]).ok(),
        _ => {
            let tones: Option<Vec<_>> =
                name.strip_suffix("hz")?.split('+').map(|hz| Some(tone(hz.parse().ok()?, 1.0, 0.25))).collect();
            tones?.into_iter().reduce(|sum, next| sum.iter().zip(next).map(|(a, b)| a + b).collect()).map(clip)
        }
    };
    let clips: Vec<_> = text.split('\'').filter_map(|name| Some((name, make(name)?))).collect();
    scene_beside(loader, &text, &clips.iter().map(|(name, clip)| (*name, clip)).collect::<Vec<_>>())
}

fn start(engine: &str, keys: &str, tables: &str, script: &str) -> Offline {
    project(engine, keys, tables, script).unwrap().offline().unwrap()
}

fn render(engine: &str, keys: &str, tables: &str, script: &str, seconds: f64) -> Clip {
    start(engine, keys, tables, script).render(seconds).unwrap()
}

const MONO: &str = "output = 'mono'";
const HEADPHONES: &str = "output = 'headphones'";
const TONE: &str = "clips = ['400hz']";
const NOISE: &str = "clips = ['noise']";

/// Against the tones' own level, over the 0.2 s that end at `end_s`.
fn gain_db(heard: &Clip, channel: usize, hz: f64, end_s: f64) -> f64 {
    level_db(span(heard.channel(channel), end_s - 0.2, end_s), hz) - db(0.25)
}

/// The steady gain of a 400 Hz loop, in mono.
fn mono_gain_db(keys: &str, tables: &str, script: &str) -> f64 {
    gain_db(&render(MONO, &format!("{TONE};{keys}"), tables, script, 0.8), 0, 400.0, 0.8)
}

#[track_caller]
fn assert_smooth(heard: &Clip) {
    for channel in 0..heard.layout().channels() {
        // A steady 400 Hz tone bends by 0.0007, and a cut by up to 0.25.
        assert_below(sharpest_bend(&heard.channel(channel)[256..]), 0.003);
    }
}
