//! Makes the files of the *game* workload, and has this build and release 0.1.0 take turns at it.
//!
//! `RELEASED_BINARIES` names the folder of `bin/game.rs` as built against that release.

use std::path::{Path, PathBuf};
use std::process::Command;

use tonegraph::{Clip, Error, WavFormat, save_clip};

use crate::workload::{Kind, Workload};

const TURNS: usize = 4;
const STREAM_SECONDS: u32 = 30;

const SCENE: &str = r#"
[[zone]]
name = "hall"
min = [-30, -5, -30]
max = [30, 10, 30]
reverb = "hall"

[[duck]]
name = "speech"
trigger = "dialogue"
target = "music"
gain_db = -9

[[sound]]
name = "line"
clips = ["0.wav"]
bus = "dialogue"
gain_db = -24

[[sound]]
name = "music"
clips = ["music.ogg"]
stream = true
loop = true
bus = "music"
gain_db = -12

[[sound]]
name = "wind"
clips = ["wind.ogg"]
stream = true
loop = true
bus = "ambient"
gain_db = -12
"#;

pub fn write_files(folder: &Path) -> Result<(), Error> {
    let workload = Workload::new(Kind::Pitched, 1, 32);
    let mut scene = SCENE.to_owned();
    for (index, samples) in workload.clips.into_iter().enumerate() {
        save_clip(
            folder.join(format!("{index}.wav")),
            &Clip::new(workload.clip_rate, vec![samples])?,
            WavFormat::Int16,
        )?;
        scene += &format!("\n[[sound]]\nname = 'loop{index}'\nclips = ['{index}.wav']\nloop = true\ngain_db = -24\n");
    }
    std::fs::write(folder.join("game.toml"), scene).expect("the folder can be written to");
    for name in ["music.ogg", "wind.ogg"] {
        let noise = |seed: u32| format!("anoisesrc=color=pink:r=44100:d={STREAM_SECONDS}:seed={seed}");
        let stereo = format!("{}[left];{}[right];[left][right]amerge", noise(1), noise(2));
        let arguments = ["-loglevel", "error", "-filter_complex", &stereo, "-c:a", "libvorbis", "-q:a", "4"];
        let status = Command::new("ffmpeg").args(arguments).arg(folder.join(name)).status();
        assert!(status.is_ok_and(|status| status.success()), "ffmpeg makes the streams");
    }
    Ok(())
}

fn run(program: &Path, folder: &Path, output: &str, figure: &str) -> f64 {
    let ran = Command::new(program).arg(folder).args([output, figure]).output().expect("the build runs");
    assert!(ran.status.success(), "{}", String::from_utf8_lossy(&ran.stderr));
    String::from_utf8_lossy(&ran.stdout).trim().parse().expect("it prints a number")
}

pub fn print() -> Result<(), Error> {
    let folder = tempfile::tempdir().expect("there is a temporary folder");
    write_files(folder.path())?;
    let ours = std::env::current_exe().expect("it has a path").with_file_name("game");
    let released = std::env::var_os("RELEASED_BINARIES").map(|folder| PathBuf::from(folder).join("game"));
    for (figure, title) in [("cpu", "in % of a core"), ("slowest", "its slowest block in µs")] {
        println!("game, {title}");
        for output in ["stereo", "headphones"] {
            let mut now = f64::INFINITY;
            let mut then = f64::INFINITY;
            for _ in 0..TURNS {
                now = now.min(run(&ours, folder.path(), output, figure));
                if let Some(released) = &released {
                    then = then.min(run(released, folder.path(), output, figure));
                }
            }
            let compared =
                if then.is_finite() { format!("; 0.1.0 takes {then:.2}, {:.1}x", then / now) } else { String::new() };
            println!("  {output:12}{now:8.2}{compared}");
        }
    }
    Ok(())
}
