use std::path::Path;

use tonegraph::{Clip, RenderOptions, Scene, WavFormat, decode_clip, load_clip, save_clip};

use crate::support::*;

fn saved(clip: &Clip, format: WavFormat) -> Vec<f32> {
    let folder = tempfile::tempdir().unwrap();
    save_clip(folder.path().join("a.wav"), clip, format).unwrap();
    load_clip(folder.path().join("a.wav")).unwrap().channel(0).to_vec()
}

#[test]
fn each_wav_format_keeps_what_it_can() {
    let samples = noise(5000, 1);
    assert_eq!(saved(&clip(samples.clone()), WavFormat::Float), samples);
    assert_below(largest_difference(&saved(&clip(samples.clone()), WavFormat::Int24), &samples), 0.51 / 8_388_608.0);
    assert_eq!(saved(&clip(vec![3.0, -3.0]), WavFormat::Int16), [32_767.0 / 32_768.0, -1.0]);
}

#[test]
fn dither_keeps_a_tone_below_the_last_bit_and_adds_no_harmonics() {
    let out = saved(&clip(tone(1000.0, 4.0, 0.4 / 32_768.0)), WavFormat::Int16);
    assert_near(level_db(&out, 1000.0), db(0.4 / 32_768.0), 0.2);
    assert_below(level_db(&out, 3000.0), -130.0);
}

#[test]
fn every_layout_comes_back_from_a_file() {
    for channels in 1..=8 {
        let original = Clip::new(22_050, (0..channels).map(|seed| noise(100, seed)).collect()).unwrap();
        let copy = decode_clip("a", wav_bytes(&original)).unwrap();
        assert_eq!((copy.layout(), copy.sample_rate()), (original.layout(), 22_050));
        for channel in 0..channels as usize {
            assert_eq!(copy.channel(channel), original.channel(channel));
        }
    }
}

#[test]
fn what_is_not_audio_is_named() {
    for bytes in [Vec::new(), b"<html>not found</html>".to_vec(), wav_bytes(&clip(noise(99, 1)))[..30].to_vec()] {
        assert!(decode_clip("roar.wav", bytes).unwrap_err().to_string().starts_with("roar.wav: "));
    }
}

fn names_in(folder: &Path) -> Vec<String> {
    let mut names: Vec<_> =
        folder.read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn the_old_output_stays_until_the_new_one_is_whole() {
    let folder = tempfile::tempdir().unwrap();
    let output = folder.path().join("out.wav");
    std::fs::write(&output, "old").unwrap();
    let mut checks = 0;
    let check = |_, _| {
        assert_eq!(std::fs::read(&output).unwrap(), b"old");
        checks += 1;
    };
    scene("[scene]\nduration_s = 0.50001", &[])
        .unwrap()
        .render_to(&output, RenderOptions::new().on_progress(check))
        .unwrap();
    assert!(checks > 1);
    assert_eq!((load_clip(&output).unwrap().frames(), names_in(folder.path())), (24_000, vec!["out.wav".into()]));
}

#[test]
fn a_render_refuses_to_replace_its_input_or_to_outgrow_the_format() {
    let folder = tempfile::tempdir().unwrap();
    let input = folder.path().join("in.wav");
    save_clip(&input, &clip(noise(99, 1)), WavFormat::Float).unwrap();
    let error =
        Scene::load(&input).unwrap().render_to(folder.path().join("./in.wav"), RenderOptions::new()).unwrap_err();
    assert!(error.to_string().contains("already reads"));
    let endless = scene("[scene]\nduration_s = 1e9", &[]).unwrap();
    assert!(
        endless
            .render_to(folder.path().join("big.wav"), RenderOptions::new())
            .unwrap_err()
            .to_string()
            .contains("4 GiB")
    );
    assert_eq!(names_in(folder.path()), ["in.wav"]);
}
