use std::path::Path;
use std::process::Command;

fn ffmpeg(folder: &Path, arguments: &str) -> Vec<u8> {
    let output = Command::new("ffmpeg").current_dir(folder).args(["-v", "error"]).args(arguments.split(' ')).output();
    let output = output.expect("ffmpeg is installed");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

#[test]
fn each_format_decodes_as_ffmpeg_decodes_it() {
    let folder = tempfile::tempdir().unwrap();
    for (name, tolerance) in [("a.wav", 0.0), ("a.flac", 0.0), ("a.ogg", 1e-4), ("a.mp3", 1e-4)] {
        ffmpeg(folder.path(), &format!("-f lavfi -i aevalsrc=0.5*sin(2000*t*t)|0.3*sin(900*t):s=44100:d=1 {name}"));
        let expected = ffmpeg(folder.path(), &format!("-i {name} -f f32le -"));
        let clip = tonegraph::load_clip(folder.path().join(name)).unwrap();
        assert_eq!((clip.sample_rate(), clip.frames()), (44_100, 44_100), "{name}");
        for (index, &bytes) in expected.as_chunks().0.iter().enumerate().take(88_200) {
            assert!(
                (clip.channel(index % 2)[index / 2] - f32::from_le_bytes(bytes)).abs() <= tolerance,
                "{name} {index}"
            );
        }
    }
}
