use std::path::Path;
use std::process::Command;

pub const OPUS: Option<&str> = if cfg!(feature = "opus") { Some("a.opus") } else { None };

pub fn ffmpeg(folder: &Path, arguments: &str) -> Vec<u8> {
    let output = Command::new("ffmpeg").current_dir(folder).args(["-v", "error"]).args(arguments.split(' ')).output();
    let output = output.expect("ffmpeg is installed");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

#[test]
fn each_format_decodes_as_ffmpeg_decodes_it() {
    let folder = tempfile::tempdir().unwrap();
    let exact = "a.wav,-c pcm_mulaw a.wav,-c pcm_alaw a.wav,-c pcm_u8 a.wav,-c pcm_f64le a.wav,-rf64 always a.wav,a.flac,a.aiff,\
        -c pcm_s24be a.aiff,a.caf,-c alac a.caf,-c alac a.m4a,-f flac a.mp3";
    for (output, tolerance) in exact.split(',').map(|output| (output, 0.0)).chain([
        ("a.ogg", 1e-4),
        ("a.mp3", 1e-4),
        ("-c aac -aac_pns 0 a.m4a", 1e-4),
    ]) {
        let name = output.rsplit(' ').next().unwrap();
        ffmpeg(
            folder.path(),
            &format!("-y -f lavfi -i aevalsrc=0.5*sin(2000*t*t)|0.3*sin(900*t):s=44100:d=1 {output}"),
        );
        let expected = ffmpeg(folder.path(), &format!("-i {name} -f f32le -"));
        let clip = tonegraph::load_clip(folder.path().join(name)).unwrap();
        assert_eq!((clip.sample_rate(), clip.frames()), (44_100, 44_100), "{output}");
        for (index, &bytes) in expected.as_chunks().0.iter().enumerate().take(88_200) {
            assert!(
                (clip.channel(index % 2)[index / 2] - f32::from_le_bytes(bytes)).abs() <= tolerance,
                "{output} {index}"
            );
        }
    }
}

fn make(folder: &Path, seconds: u32, name: &str) -> Vec<u8> {
    ffmpeg(folder, &format!("-y -f lavfi -i anoisesrc=d={seconds}:r=44100:a=0.3 {name}"));
    std::fs::read(folder.join(name)).unwrap()
}

/// The length of what comes out, in seconds, and whether there was a warning.
fn render(folder: &Path, bytes: &[u8]) -> (f64, bool) {
    std::fs::write(folder.join("input"), bytes).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_tonegraph"));
    let output = command.current_dir(folder).args(["render", "input", "-o", "out.wav"]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    (tonegraph::load_clip(folder.join("out.wav")).unwrap().duration_s(), output.stderr.starts_with(b"warning"))
}

#[test]
fn damage_gives_a_warning_and_the_rest_keeps_its_time() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["a.flac", "a.ogg", "a.mp3"] {
        let mut bytes = make(folder.path(), 5, name);
        assert_eq!(render(folder.path(), &bytes), (5.0, false), "{name}");
        let middle = bytes.len() / 2;
        assert!(name == "a.ogg" || render(folder.path(), &bytes[..middle]).1, "{name}");
        bytes[middle..middle + 3000].fill(0);
        let (seconds, is_warned) = render(folder.path(), &bytes);
        // An MP3 has no timestamps by which to place what follows a hole.
        assert!(is_warned && (name == "a.mp3" || seconds == 5.0), "{name}: {seconds}");
    }
}

#[test]
fn files_that_were_joined_play_whole() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["a.ogg", "a.mp3", "a.flac", "a.wav", "a.aiff"].into_iter().chain(OPUS) {
        let (seconds, _) =
            render(folder.path(), &[make(folder.path(), 1, name), make(folder.path(), 2, name)].concat());
        assert!((3.0..3.15).contains(&seconds), "{name}: {seconds}");
    }
}

#[test]
fn a_channel_mask_puts_each_channel_in_its_speaker() {
    let folder = tempfile::tempdir().unwrap();
    let cases =
        [("4.0", "FC", 7, 2), ("3.1", "FC", 6, 2), ("2.1", "LFE", 6, 3), ("5.0", "BL", 5, 3), ("quad", "FR", 4, 1)];
    for (layout, speaker, channels, place) in cases {
        for name in ["a.wav", "a.flac", "a.caf", "a.aiff"] {
            ffmpeg(folder.path(), &format!("-y -f lavfi -i sine=d=0.1 -af pan={layout}|{speaker}=c0 {name}"));
            let clip = tonegraph::load_clip(folder.path().join(name)).unwrap();
            let sounding = (0..clip.layout().channels()).filter(|&channel| clip.channel(channel)[9] != 0.0);
            assert_eq!(
                (clip.layout().channels(), sounding.collect::<Vec<_>>()),
                (channels, vec![place]),
                "{layout} {name}"
            );
        }
    }
}

#[test]
fn a_stream_seeks_and_loops_by_its_tags_as_the_loaded_clip_does() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["a.flac", "a.ogg", "a.mp3"].into_iter().chain(OPUS) {
        ffmpeg(
            folder.path(),
            &format!(
                "-f lavfi -i anoisesrc=d=9:r=48000:a=0.3 -metadata LOOPSTART=100001 -metadata LOOPLENGTH=250000 {name}"
            ),
        );
        let [loaded, streamed] = [false, true].map(|stream| {
            let script = "0 play a as=v\n0.5 seek v 6.543\n2 seek v 1.1\n2.2 seek v 4";
            let text = format!("sound = [{{ name = 'a', clips = ['{name}'], loop = true, stream = {stream} }}]\nscene = {{ script = '''{script}''' }}");
            std::fs::write(folder.path().join("a.toml"), text).unwrap();
            tonegraph::Scene::load(folder.path().join("a.toml")).unwrap().offline().unwrap().render(3.0).unwrap()
        });
        let largest = loaded.channel(0).iter().zip(streamed.channel(0)).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max);
        assert!(largest < 1e-6, "{name}: {largest}");
        assert_eq!(tonegraph::load_clip(folder.path().join(name)).unwrap().loop_frames(), 100_001..350_001);
    }
}

#[test]
fn aac_that_does_not_say_where_it_starts_plays_with_a_warning() {
    let folder = tempfile::tempdir().unwrap();
    let (seconds, is_warned) = render(folder.path(), &make(folder.path(), 1, "a.aac"));
    assert!((1.0..1.06).contains(&seconds) && is_warned, "{seconds}");
}

#[test]
fn aac_is_trimmed_by_apples_tag() {
    let folder = tempfile::tempdir().unwrap();
    ffmpeg(folder.path(), "-f lavfi -i sine=d=1 -use_editlist 0 a.m4a");
    let mut bytes = std::fs::read(folder.path().join("a.m4a")).unwrap();
    let whole = tonegraph::decode_clip("a", &bytes).unwrap();
    let boxed = |name: &[u8], body: &[u8]| [&(body.len() as u32 + 8).to_be_bytes(), name, body].concat();
    let value = boxed(b"data", b"\0\0\0\x01\0\0\0\0 00000000 00000400 00000000 0000000000009C40");
    let tag = boxed(
        b"----",
        &[boxed(b"mean", b"\0\0\0\0com.apple.iTunes"), boxed(b"name", b"\0\0\0\0iTunSMPB"), value].concat(),
    );
    // FFmpeg ends the file with its list of tags, so each box around that only needs a new size.
    for name in [b"moov", b"udta", b"meta", b"ilst"] {
        let at = bytes.windows(4).rposition(|word| word == name).unwrap() - 4;
        let size = (bytes.len() + tag.len() - at) as u32;
        bytes[at..at + 4].copy_from_slice(&size.to_be_bytes());
    }
    let trimmed = tonegraph::decode_clip("a", [bytes, tag].concat()).unwrap();
    assert!(trimmed.channel(0) == &whole.channel(0)[1024..41_024]);
}

#[test]
fn opus_decodes_as_ffmpeg_decodes_it_or_names_the_feature() {
    let folder = tempfile::tempdir().unwrap();
    ffmpeg(folder.path(), "-f lavfi -i aevalsrc=0.5*sin(2000*t*t)|0.3*sin(900*t):s=48000:d=1.01 a.opus");
    let bytes = std::fs::read(folder.path().join("a.opus")).unwrap();
    let expected = ffmpeg(folder.path(), "-i a.opus -f f32le -");
    let clip = match tonegraph::decode_clip("a", &bytes) {
        Ok(clip) => clip,
        Err(error) => {
            return assert!(!cfg!(feature = "opus") && error.to_string().contains("`opus` feature"), "{error}");
        }
    };
    assert_eq!((clip.sample_rate(), clip.frames(), expected.len()), (48_000, 48_480, 8 * 48_480));
    for (index, &bytes) in expected.as_chunks().0.iter().enumerate() {
        assert!((clip.channel(index % 2)[index / 2] - f32::from_le_bytes(bytes)).abs() < 1e-3, "{index}");
    }
}

#[test]
fn odd_but_healthy_files_load_and_stream_to_their_length_without_a_warning() {
    let folder = tempfile::tempdir().unwrap();
    let video = "-f lavfi -i color=d=3:s=16x16 -map 1 -map 0 -c:v mpeg4 a.mp4";
    let opus = ["-output_ts_offset 5 a.opus", "-c libopus a.m4a.mp4"].into_iter().filter(|_| OPUS.is_some());
    for output in ["-c alac a.caf", "-output_ts_offset 5 a.ogg", video].into_iter().chain(opus) {
        let name = output.rsplit(' ').next().unwrap();
        ffmpeg(folder.path(), &format!("-y -f lavfi -i anoisesrc=d=3:r=48000:a=0.3 {output}"));
        assert_eq!(render(folder.path(), &std::fs::read(folder.path().join(name)).unwrap()), (3.0, false), "{output}");
        let text = format!(
            "sound = [{{ name = 'a', clips = ['{name}'], loop = true, stream = true }}]\nscene.script = '0 play a'"
        );
        std::fs::write(folder.path().join("a.toml"), text).unwrap();
        let twice =
            tonegraph::Scene::load(folder.path().join("a.toml")).unwrap().offline().unwrap().render(6.0).unwrap();
        assert!(twice.channel(0)[..144_000] == twice.channel(0)[144_000..], "{output}");
    }
}

#[test]
fn a_vbr_mp3_without_a_header_plays_whole() {
    let folder = tempfile::tempdir().unwrap();
    // The loud start makes a guess from the first frames' size far too short.
    ffmpeg(folder.path(), "-f lavfi -i anoisesrc=d=1:r=44100,apad=whole_dur=5 -q:a 2 -write_xing 0 a.mp3");
    let expected = ffmpeg(folder.path(), "-i a.mp3 -f f32le -").len() / 4;
    assert_eq!(tonegraph::load_clip(folder.path().join("a.mp3")).unwrap().frames(), expected);
}

fn samples_of(bytes: &[u8]) -> Vec<f32> {
    bytes.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect()
}

fn assert_decodes_as_ffmpeg_does(folder: &Path, name: &str) {
    let expected = samples_of(&ffmpeg(folder, &format!("-i {name} -f f32le -")));
    let clip = tonegraph::load_clip(folder.join(name)).unwrap();
    let channels = clip.layout().channels();
    for (index, expected) in expected.iter().enumerate().take(clip.frames() * channels) {
        let sample = clip.channel(index % channels)[index / channels];
        assert!((sample - expected).abs() < 1e-3, "{name}, {channels} channels, at {index}: {sample} and {expected}");
    }
}

#[test]
fn vorbis_with_many_channels_decodes_as_ffmpeg_decodes_it() {
    let folder = tempfile::tempdir().unwrap();
    for (layout, channels) in [("3.0", 3), ("quad", 4), ("5.0", 5), ("5.1", 6), ("6.1", 7), ("7.1", 8)] {
        let tones: Vec<_> = (1..=channels).map(|channel| format!("0.2*sin({channel}50*t)")).collect();
        ffmpeg(folder.path(), &format!("-y -f lavfi -i aevalsrc={}:c={layout}:d=0.5 a.ogg", tones.join("|")));
        assert_decodes_as_ffmpeg_does(folder.path(), "a.ogg");
        assert_eq!(tonegraph::load_clip(folder.path().join("a.ogg")).unwrap().frames(), 22_050);
    }
}

#[test]
#[cfg(feature = "opus")]
fn the_gain_in_an_opus_header_is_applied() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/compat/stored/captures");
    assert_decodes_as_ffmpeg_does(&folder, "quiet.opus");
}

#[test]
fn alac_surround_has_the_speakers_that_ffmpeg_decodes_it_to() {
    let folder = tempfile::tempdir().unwrap();
    for (layout, channels) in [("4.0", 4), ("5.1", 6), ("6.1(back)", 7), ("7.1(wide)", 8)] {
        let levels: Vec<_> = (1..=channels).map(|channel| format!("{channel}/32")).collect();
        ffmpeg(folder.path(), &format!("-y -f lavfi -i aevalsrc={}:c={layout}:d=0.1 -c alac a.m4a", levels.join("|")));
        ffmpeg(folder.path(), "-y -i a.m4a a.wav");
        let [alac, wav] = ["a.m4a", "a.wav"].map(|name| {
            let clip = tonegraph::load_clip(folder.path().join(name)).unwrap();
            (0..clip.layout().channels()).map(|channel| clip.channel(channel)[9]).collect::<Vec<_>>()
        });
        // The pair between the centre and the front ones joins the front ones.
        let expected = if channels == 8 { [&[wav[0] + wav[6], wav[1] + wav[7]], &wav[2..6]].concat() } else { wav };
        assert_eq!(alac, expected, "{layout}");
    }
}

#[test]
fn bare_aac_whose_length_is_guessed_too_long_is_not_taken_for_damaged() {
    let folder = tempfile::tempdir().unwrap();
    ffmpeg(folder.path(), "-f lavfi -i aevalsrc=if(gt(t\\,1)\\,random(0)-0.5\\,0):d=4 -aac_pns 0 a.aac");
    assert_decodes_as_ffmpeg_does(folder.path(), "a.aac");
}

#[test]
fn a_channel_mask_leaves_a_sound_field_alone() {
    let folder = tempfile::tempdir().unwrap();
    let [plain, masked] = ["quad", "4.0"].map(|layout| {
        let field = "0.3*sin(900*t)|0.1*sin(900*t)|0|0.2*sin(900*t)";
        ffmpeg(folder.path(), &format!("-y -f lavfi -i aevalsrc={field}:c={layout}:s=48000:d=0.2 a.ambix.wav"));
        let text =
            "sound = [{ name = 'a', clips = ['a.ambix.wav'] }]\nengine.output = 'quad'\nscene.script = '0 play a'";
        std::fs::write(folder.path().join("a.toml"), text).unwrap();
        tonegraph::Scene::load(folder.path().join("a.toml")).unwrap().offline().unwrap().render(0.2).unwrap()
    });
    assert!(plain.channel(0)[4000] != 0.0);
    for channel in 0..4 {
        assert_eq!(plain.channel(channel), masked.channel(channel));
    }
}

#[test]
fn tags_after_a_file_take_nothing_from_it() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["a.flac", "a.mp3", "a.ogg", "a.wav"] {
        let tagged = [make(folder.path(), 1, name), format!("TAG{:125}", "Rain").into_bytes()].concat();
        assert_eq!(render(folder.path(), &tagged), (1.0, false), "{name}");
    }
}

#[test]
fn flac_whose_rate_changes_is_not_cut_without_a_word() {
    let folder = tempfile::tempdir().unwrap();
    let [first, second] =
        [48_000, 24_000].map(|rate| ffmpeg(folder.path(), &format!("-f lavfi -i sine=d=1:r={rate} -f flac -")));
    let frames = second.windows(2).position(|pair| pair == [0xff, 0xf8]).unwrap();
    std::fs::write(folder.path().join("a.flac"), [&first, &second[frames..]].concat()).unwrap();
    let error = tonegraph::load_clip(folder.path().join("a.flac")).unwrap_err().to_string();
    assert!(error.contains("a.flac") && error.contains("rate"), "{error}");
}
