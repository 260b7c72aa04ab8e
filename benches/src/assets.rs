//! What a project of thousands of Ogg clips costs to load, and whether many compressed voices can play live.
//!
//! `RELEASED_BINARIES` names the folder of `bin/first_sound.rs` as built against release 0.1.0.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use tonegraph::{Engine, Error, PackOptions, Play, Scene, Settings};

const SOUNDS: usize = 5000;
/// Each sound has a file of its own, which is a copy of one of these. They last from 0.5 to 2.5 s.
const ORIGINALS: usize = 21;
const GROUP_SIZE: usize = 100;
const LIVE_VOICES: usize = 64;
const LIVE_ROUNDS: usize = 5;
const CALLBACK_FRAMES: usize = 256;

fn write_clips(folder: &Path) {
    for number in 0..SOUNDS {
        let path = folder.join(format!("{number}.ogg"));
        if number < ORIGINALS {
            let noise = format!("anoisesrc=color=pink:r=44100:d={}:seed={number}", 0.5 + 0.1 * number as f64);
            let arguments = ["-loglevel", "error", "-f", "lavfi", "-i", &noise, "-c:a", "libvorbis", "-q:a", "4"];
            let status = Command::new("ffmpeg").args(arguments).arg(path).status();
            assert!(status.is_ok_and(|status| status.success()), "ffmpeg makes the clips");
        } else {
            std::fs::copy(folder.join(format!("{}.ogg", number % ORIGINALS)), path).expect("there is room for them");
        }
    }
}

fn write_scene(path: PathBuf, sounds: usize, keys: impl Fn(usize) -> String) -> PathBuf {
    let table = |number| format!("[[sound]]\nname = 's{number}'\nclips = ['{number}.ogg']\n{}\n", keys(number));
    std::fs::write(&path, (0..sounds).map(table).collect::<String>()).expect("the folder can be written to");
    path
}

fn pack(scene: &Path) -> Result<PathBuf, Error> {
    let bank = scene.with_extension("bank");
    Scene::load(scene)?.pack(&bank, PackOptions::new()).map(|()| bank)
}

fn print_row(title: &str, binaries: &Path, project: &Path) {
    let ran = Command::new(binaries.join("first_sound")).arg(project).output().expect("the build runs");
    assert!(ran.status.success(), "{}", String::from_utf8_lossy(&ran.stderr));
    let printed = String::from_utf8_lossy(&ran.stdout);
    let figures: Vec<f64> = printed.split_whitespace().map(|word| word.parse().expect("it prints numbers")).collect();
    println!("  {title:48}{:8.2} s{:8.0} MiB", figures[0], figures[1]);
}

/// Starts them all in one callback, again and again, and pulls the sound in real time.
fn underruns_live(scene: &Path) -> Result<usize, Error> {
    let (mut engine, mut renderer) = Engine::pulled(Settings::new())?;
    engine.load(&Scene::load(scene)?)?;
    let mut output = [0.0; 2 * CALLBACK_FRAMES];
    let period = Duration::from_secs_f64(CALLBACK_FRAMES as f64 / f64::from(engine.sample_rate()));
    for _ in 0..LIVE_ROUNDS {
        for number in 0..LIVE_VOICES {
            engine.play(Play::new(engine.sound(&format!("s{number}"))?).pitch(0.8 + 0.007 * number as f32))?;
        }
        let start = Instant::now();
        for callback in 1..=400 {
            renderer.render(&mut output);
            std::thread::sleep((period * callback).saturating_sub(start.elapsed()));
        }
    }
    Ok(engine.pool_stats().underruns)
}

pub fn print() -> Result<(), Error> {
    let folder = tempfile::tempdir().expect("there is a temporary folder");
    let file = |name: &str| folder.path().join(name);
    write_clips(folder.path());
    let compressed = |_| "compressed = true".to_owned();
    let in_groups = |number| match number / GROUP_SIZE {
        0 => compressed(number),
        group => format!("compressed = true\ngroup = 'g{group}'"),
    };
    let plain = write_scene(file("plain.toml"), SOUNDS, |_| String::new());
    let all = write_scene(file("all.toml"), SOUNDS, compressed);
    let tenth = write_scene(file("tenth.toml"), SOUNDS / 10, compressed);
    let grouped = write_scene(file("grouped.toml"), SOUNDS, in_groups);

    println!("assets: the time to the first sound, and the peak memory");
    let ours = std::env::current_exe().expect("it has a path").with_file_name("");
    if let Some(released) = std::env::var_os("RELEASED_BINARIES") {
        print_row("5,000 sounds, loose, in 0.1.0", Path::new(&released), &plain);
    }
    print_row("5,000 sounds, loose, decoded", &ours, &plain);
    for (title, scene) in
        [("5,000 compressed", &all), ("500 compressed", &tenth), ("5,000 compressed, 100 resident", &grouped)]
    {
        print_row(&format!("{title}, loose"), &ours, scene);
        print_row(&format!("{title}, as a bank"), &ours, &pack(scene)?);
    }
    println!("  {LIVE_VOICES} compressed voices at once, live: {} underruns", underruns_live(&tenth)?);
    Ok(())
}
