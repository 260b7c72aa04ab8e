//! Loop points and lengths as files really have them, loaded and streamed.

use std::path::Path;

use tonegraph::{EventKind, Offline, Scene, StopReason, decode_clip};

use crate::decoding::{OPUS, ffmpeg};

/// A second of noise at 48 kHz.
fn song(folder: &Path, name: &str, tags: &str) -> Vec<u8> {
    let tags: String = tags.split_whitespace().map(|tag| format!("-metadata {tag} ")).collect();
    ffmpeg(folder, &format!("-y -f lavfi -i anoisesrc=d=1:r=48000:a=0.3:seed=1 {tags}{name}"));
    std::fs::read(folder.join(name)).unwrap()
}

fn looping(folder: &Path, name: &str, stream: bool) -> Offline {
    let text = format!(
        "sound = [{{ name = 'a', clips = ['{name}'], loop = true, stream = {stream} }}]\nscene.script = '0 play a'"
    );
    std::fs::write(folder.join("a.toml"), text).unwrap();
    Scene::load(folder.join("a.toml")).unwrap().offline().unwrap()
}

#[test]
fn each_spelling_of_the_tags_is_read_in_each_format_and_behind_an_id3_tag() {
    const ID3: &[u8] = b"ID3\x03\0\0\0\0\0\x0fTIT2\0\0\0\x05\0\0\0Rain";
    let folder = tempfile::tempdir().unwrap();
    for tags in ["LOOP_START=12000 LOOP_END=36000", "loopstart=00:00:00.250 LoopLength=0.5"] {
        for name in ["a.flac", "a.ogg", "a.mp3"].into_iter().chain(OPUS) {
            let bytes = song(folder.path(), name, tags);
            for bytes in [[ID3, &bytes].concat(), bytes] {
                assert_eq!(decode_clip(name, bytes).unwrap().loop_frames(), 12_000..36_000, "{name}: {tags}");
            }
        }
    }
}

#[test]
fn loop_points_that_are_empty_or_impossible_give_the_whole_clip() {
    let folder = tempfile::tempdir().unwrap();
    for tags in
        ["LOOPSTART=0 LOOPLENGTH=0", "LOOPSTART=0 LOOPEND=0", "LOOPSTART=48000", "LOOPSTART=9 LOOPEND=3", "LOOPSTART=x"]
    {
        assert_eq!(decode_clip("a", song(folder.path(), "a.flac", tags)).unwrap().loop_frames(), 0..48_000, "{tags}");
    }
}

#[test]
fn an_aiff_files_sustain_loop_is_read() {
    let folder = tempfile::tempdir().unwrap();
    let chunk = |name: &[u8], body: &[u8]| [name, &(body.len() as u32).to_be_bytes(), body].concat();
    let marker = |id: u8, frame: u32| [&[0, id], &frame.to_be_bytes()[..], b"\x01m"].concat();
    let markers = chunk(b"MARK", &[vec![0, 2], marker(1, 100), marker(2, 900)].concat());
    let instrument = chunk(b"INST", &[60, 0, 0, 127, 1, 127, 0, 0, 0, 1, 0, 1, 0, 2, 0, 0, 0, 0, 0, 0]);
    let file = chunk(b"FORM", &[&song(folder.path(), "a.aiff", "")[8..], &markers, &instrument].concat());
    assert_eq!(decode_clip("a", file).unwrap().loop_frames(), 100..900);
}

#[test]
fn a_stream_sounds_as_the_loaded_clip_does_whatever_its_header_says() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["a.flac", "a.ogg", "a.mp3", "a.wav"].into_iter().chain(OPUS) {
        let whole = song(folder.path(), name, "");
        for (what, bytes) in [("joined", whole.repeat(2)), ("cut", whole[..whole.len() * 3 / 4].to_vec())] {
            // A second of Ogg can be one page, and then a cut leaves nothing.
            if decode_clip(name, bytes.clone()).is_err() && whole.starts_with(b"OggS") {
                continue;
            }
            std::fs::write(folder.path().join(name), bytes).unwrap();
            let [loaded, streamed] =
                [false, true].map(|stream| looping(folder.path(), name, stream).render(4.5).unwrap());
            let differences = loaded.channel(0).iter().zip(streamed.channel(0)).map(|(a, b)| (a - b).abs());
            assert!(differences.fold(0.0, f32::max) < 1e-6, "{name}, {what}");
            assert!(loaded.channel(0)[200_000..].iter().any(|sample| sample.abs() > 0.1), "{name}, {what}");
        }
    }
}

#[test]
fn a_stream_whose_file_shrinks_fades_out_and_stops() {
    let folder = tempfile::tempdir().unwrap();
    ffmpeg(folder.path(), "-f lavfi -i aevalsrc=0.5:s=48000:d=20 a.wav");
    let mut engine = looping(folder.path(), "a.wav", true);
    engine.render(0.1).unwrap();
    std::fs::File::options().write(true).open(folder.path().join("a.wav")).unwrap().set_len(1_000_000).unwrap();
    let heard = engine.render(12.0).unwrap();
    assert!(heard.channel(0).windows(2).all(|pair| (pair[0] - pair[1]).abs() < 0.01));
    let has_failed = |kind| matches!(kind, EventKind::Stopped { reason: StopReason::ClipFailed, .. });
    assert!(std::iter::from_fn(|| engine.poll_event()).any(|event| has_failed(event.kind)));
}

#[test]
fn a_loop_that_breaks_off_does_not_click() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.flac");
    ffmpeg(folder.path(), "-f lavfi -i aevalsrc=0.5*sin(700*t):s=48000:d=2 a.flac");
    let whole = std::fs::read(&path).unwrap();
    std::fs::write(&path, &whole[..whole.len() * 2 / 3]).unwrap();
    for stream in [false, true] {
        let heard = looping(folder.path(), "a.flac", stream).render(4.0).unwrap();
        assert!(heard.channel(0).windows(2).all(|pair| (pair[0] - pair[1]).abs() < 0.01));
    }
}
