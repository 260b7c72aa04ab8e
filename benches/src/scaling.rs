//! How time and memory grow from a large project to one of ten times its size.

use std::time::Duration;

use cpu_time::ProcessTime;
use tonegraph::{Clip, Error, Loader, WavFormat};

use crate::footprint::bytes;

const SOUND: &str = "[[sound]]\nname = 'a'\nclips = ['short.wav']\n";

/// What grows, its first size, and the scene of a size.
type Part = (&'static str, usize, fn(usize) -> String);

fn each(count: usize, text: fn(usize) -> String) -> String {
    (0..count).map(text).collect()
}

fn scene(definitions: &str, seconds: usize, script: &str) -> String {
    format!("{definitions}[scene]\nduration_s = {seconds}\nscript = '''{script}'''")
}

fn tables(count: usize, text: fn(usize) -> String) -> String {
    scene(&each(count, text), 1, "")
}

const PARTS: [Part; 10] = [
    ("nodes", 2000, |n| {
        tables(n, |i| format!("[[node]]\nname = 'n{i}'\nkind = 'gain'\n[[edge]]\nfrom = 'n{i}'\nto = 'out'\n"))
    }),
    ("buses, each with a ducking rule", 400, |n| {
        tables(n, |i| format!("[[bus]]\nname = 'b{i}'\n[[duck]]\nname = 'd{i}'\ntrigger = 'ui'\ntarget = 'b{i}'\n"))
    }),
    ("sounds", 3000, |n| tables(n, |i| format!("[[sound]]\nname = 's{i}'\nclips = ['short.wav']\n"))),
    ("zones", 1000, |n| tables(n, |i| format!("[[zone]]\nname = 'z{i}'\nmin = [{i}, 0, 0]\nmax = [{i}.5, 5, 5]\n"))),
    ("emitters", 2000, |n| {
        let script = each(n, |i| format!("0 emitter add e{i} at={i}0,0,0\n0 play a emitter=e{i}\n"));
        scene(&format!("{SOUND}loop = true\nspatial = true\n"), 1, &script)
    }),
    ("emitters, each with a limit", 1500, |n| {
        let script = each(n, |i| format!("0 emitter add e{i} at={i}0,0,0\n0 play a emitter=e{i}\n"));
        scene(&format!("{SOUND}loop = true\nspatial = true\nmax_per_emitter = 1\n"), 1, &script)
    }),
    ("plays at once, of a limited sound", 2000, |n| {
        scene(&format!("{SOUND}max_instances = 4\n"), 1, &"0 play a\n".repeat(n))
    }),
    ("script lines", 3000, |n| scene(SOUND, n / 100, &each(n, |i| format!("{i}e-2 play a as=h{i}\n")))),
    ("seconds of a clip", 60, |n| scene(&format!("[[sound]]\nname = 'a'\nclips = ['{n}.wav']\n"), 1, "")),
    ("seconds of a render", 60, |n| scene(&format!("{SOUND}loop = true\n"), n, "0 play a")),
];

/// Loads and renders. Returns the time, and the bytes that are held at the end.
fn run(loader: &Loader, path: &std::path::Path) -> Result<(Duration, f64), Error> {
    let start = ProcessTime::now();
    let before = bytes();
    let scene = loader.load(path)?;
    let mut engine = scene.offline()?;
    for _ in 0..10 * scene.duration_s().unwrap_or_default() as usize {
        engine.render_into(&mut [0.0; 9600])?;
        while engine.poll_event().is_some() {}
    }
    Ok((start.elapsed(), bytes() - before))
}

pub fn print() -> Result<(), Error> {
    let folder = tempfile::tempdir().expect("a temporary folder");
    for (name, frames) in [("short", 2000), ("60", 60 * 48_000), ("600", 600 * 48_000)] {
        let clip = Clip::new(48_000, vec![vec![0.1; frames]; 2])?;
        tonegraph::save_clip(folder.path().join(format!("{name}.wav")), &clip, WavFormat::Int16)?;
    }
    let path = folder.path().join("scene.toml");
    for (name, size, text) in PARTS {
        let [small, large] = [size, 10 * size].map(|size| {
            let loader = Loader::new().embed(&path, text(size));
            (0..2)
                .try_fold(run(&loader, &path)?, |best, _| Ok::<_, Error>((best.0.min(run(&loader, &path)?.0), best.1)))
        });
        let (small_time, small_bytes) = small?;
        let (large_time, large_bytes) = large?;
        match cfg!(feature = "count") {
            true => println!("scale: ten times {size} {name} hold {:.1} times the memory", large_bytes / small_bytes),
            false => println!(
                "scale: ten times {size} {name} take {:.1} times {small_time:.1?}",
                large_time.div_duration_f64(small_time)
            ),
        }
    }
    Ok(())
}
