use std::time::Duration;

use tonegraph::sounds::PushSource;
use tonegraph::{Engine, Layout, Loader, Scene};

use super::*;

fn song(wav: &[u8], keys: &str, script: &str) -> Scene {
    let text = format!(
        "engine = {{ limiter = false, max_voices = 1 }}\nsound = [{{ name = 'a', clips = ['a.wav'], {keys} }}]\nscene = {{ script = '''{script}''' }}"
    );
    Loader::new().embed("a.toml", text).embed("a.wav", wav).load("a.toml").unwrap()
}

#[test]
fn a_stream_gives_the_bits_of_the_loaded_clip() {
    let wav = with_loop_points(
        wav_bytes(&Clip::new(44_100, vec![noise(200_000, 1), noise(200_000, 2)]).unwrap()),
        30_001,
        150_000,
    );
    let script = "0.01 play a as=v\n0.3 set v pitch=9 over_s=0.5\n1 set v pitch=0.7\n1.2 seek v 2.345\n1.5 pause v\n1.7 resume v\n2 seek v 0.001
        2.2 play a as=w start_s=1 gain_db=6 pitch=3\n2.6 stop w";
    for looping in [true, false] {
        let render = |stream: bool, callback| {
            let mut engine = song(&wav, &format!("loop = {looping}, stream = {stream}"), script).offline().unwrap();
            engine.set_callback_frames(callback);
            let out = engine.render(3.0).unwrap();
            assert_eq!(engine.pool_stats().underruns, 0);
            [out.channel(0), out.channel(1)].concat()
        };
        let loaded = render(false, 1024);
        assert!(peak(span(&loaded, 2.3, 2.5)) > 0.1);
        for streamed in [render(true, 1024), render(true, 96_000)] {
            assert_eq!(streamed.iter().zip(&loaded).position(|(a, b)| a != b), None);
        }
    }
}

#[test]
fn a_stretched_stream_gives_the_bits_of_the_loaded_clip_at_the_top_speed() {
    for channels in [1, 2] {
        let wav = wav_bytes(&Clip::new(48_000, vec![noise(200_000, 1); channels]).unwrap());
        let render = |stream: bool| {
            let scene = song(&wav, &format!("loop = true, stream = {stream}"), "0 play a tempo=8 pitch=4");
            hear(&mut scene.offline().unwrap(), 0.5)
        };
        assert_eq!(render(true).iter().zip(&render(false)).position(|(a, b)| a != b), None);
    }
}

#[test]
fn a_files_loop_points_give_an_intro_and_then_a_gapless_loop() {
    let samples = noise(90_000, 1);
    let wav = with_loop_points(wav_bytes(&Clip::new(48_000, vec![samples.clone(); 2]).unwrap()), 50_000, 69_999);
    let expected: Vec<_> =
        samples[..50_000].iter().chain(samples[50_000..70_000].iter().cycle()).take(3 * RATE).copied().collect();
    for stream in [false, true] {
        assert!(
            hear(&mut song(&wav, &format!("loop = true, stream = {stream}"), "0 play a").offline().unwrap(), 3.0)
                == expected
        );
    }
}

#[test]
fn live_a_starved_stream_fades_out_is_counted_and_recovers_in_time() {
    let scene = song(&wav_bytes(&clip(tone(6.25, 3.2, 0.5))), "loop = true, stream = true, pitch = 16", "");
    let (mut engine, mut renderer) = Engine::pulled(mono()).unwrap();
    engine.load(&scene).unwrap();
    engine.play("a").unwrap();
    // At this speed the voice drains its stream far faster than that can be decoded.
    let mut out = vec![0.0; 10 * RATE];
    let mut more = vec![0.0; 4800];
    assert_eq!(render_counting(&mut renderer, &mut out), 0);
    assert!(engine.pool_stats().underruns > 0);
    assert!(!said(&engine.history(), "starved").is_empty());
    let has_recovered = |_| {
        std::thread::sleep(Duration::from_millis(20));
        renderer.render(&mut more);
        out.extend(&more);
        largest_difference(&more, &tone(100.0, 0.1, 0.5)) < 1e-5
    };
    assert!((0..1500).any(has_recovered));
    assert_below(sharpest_bend(&out), 0.003);
}

/// Pushes a 200 Hz tone at 16 kHz in packets of 20 ms that come up to 30 ms late, from a clock that runs at `speed`.
fn chat(speed: f64, seconds: usize, is_lost: impl Fn(usize) -> bool) -> (Vec<f32>, usize) {
    let mut engine = offline(mono());
    let (source, mut writer) = PushSource::new(16_000, Layout::Mono, 80.0).unwrap();
    engine.play(source).unwrap();
    let packet = tone_at(16_000, 200.0, 0.02, 0.5);
    let mut random = fastrand::Rng::with_seed(1);
    let mut out = Vec::new();
    let mut sent = 0;
    for tick in 0..100 * seconds {
        while (sent as f64 * 0.02 + 0.03 * random.f64()) < tick as f64 * 0.01 * speed {
            assert!(is_lost(sent) || writer.push(&packet) == 320);
            sent += 1;
        }
        out.extend(hear(&mut engine, 0.01));
    }
    drop(writer);
    hear(&mut engine, 0.5);
    assert_eq!(ends(&mut engine), [End::Stopped(StopReason::Finished)]);
    (out, engine.pool_stats().underruns)
}

#[test]
fn a_push_source_rides_out_jitter_and_drift() {
    // Uncorrected, 0.3% is 180 ms in a minute: more than twice the buffer.
    for speed in [0.997, 1.003] {
        let (out, underruns) = chat(speed, 60, |_| false);
        let cycles = span(&out, 40.0, 60.0).windows(2).filter(|pair| pair[0] < 0.0 && pair[1] >= 0.0).count();
        assert_eq!(underruns, 0);
        assert_near(cycles as f64, 4000.0 * speed, 2.0);
        assert_below(sharpest_bend(&out), 0.002);
    }
}

#[test]
fn a_push_source_that_runs_dry_fades_out_and_comes_back() {
    let (out, underruns) = chat(1.0, 3, |packet| (50..75).contains(&packet));
    assert_eq!((underruns, peak(span(&out, 1.2, 1.5))), (1, 0.0));
    assert_near(peak(span(&out, 2.0, 3.0)), 0.5, 0.01);
    assert_below(sharpest_bend(&out), 0.002);
}

#[test]
fn a_push_source_that_is_far_behind_catches_up() {
    let mut engine = offline(mono());
    let (source, mut writer) = PushSource::new(48_000, Layout::Mono, 50.0).unwrap();
    engine.play(source.clone()).unwrap();
    assert!(engine.play(source).is_err());
    writer.push(&[vec![f32::NAN; 40_000], vec![0.5; 9600]].concat());
    assert_near(settle(&mut engine, 0.04), 0.5, 1e-4);
}
