use tonegraph::{Clip, Play, Resampler, Simd};

use crate::support::*;

const ALL: [Resampler; 3] = [Resampler::Fast, Resampler::Good, Resampler::Best];

/// Each sinc resampler, and whether the clip has 16 bits.
const SINCS: [(Resampler, bool); 3] = [(Resampler::Good, false), (Resampler::Good, true), (Resampler::Best, false)];

fn clip_of(sample_rate: u32, samples: Vec<f32>, is_16_bit: bool) -> Clip {
    clip_with(sample_rate, vec![samples], is_16_bit)
}

fn play(resampler: Resampler, clip: &Clip, pitch: f32) -> Vec<f32> {
    let mut engine = offline(mono().resampler(resampler));
    engine.play(Play::new(clip).pitch(pitch).looping(true)).unwrap();
    hear(&mut engine, 0.3)[2400..].to_vec()
}

fn pitched(resampler: Resampler, samples: Vec<f32>, pitch: f32) -> Vec<f32> {
    play(resampler, &clip_of(44_100, samples, false), pitch)
}

#[test]
fn sinc_resamplers_are_clean_to_15_khz() {
    for ((resampler, is_16_bit), limit_db) in SINCS.into_iter().zip([-85.0, -84.0, -95.0]) {
        let mut worst = f64::MIN;
        for pitch in [0.9375, 1.0, 1.125, 1.25, 1.5, 2.0, 2.5] {
            for hz in (1..=30).map(|step| 500.0 * f64::from(step)).filter(|hz| hz * pitch <= 15_000.0) {
                let out = play(resampler, &clip_of(44_100, tone_at(44_100, hz, 0.1, 0.89), is_16_bit), pitch as f32);
                worst = worst.max(thd_n_db(&out, hz * pitch));
            }
        }
        println!("{resampler:?}, 16 bits {is_16_bit}: worst THD+N {worst:.1} dB");
        assert_below(worst, limit_db);
    }
}

#[test]
fn the_level_is_kept_to_15_khz_at_pitches_up_to_1() {
    for (resampler, is_16_bit) in SINCS {
        for (rate, pitch) in [(44_100, 1.0), (44_100, 0.5), (48_000, 0.999), (48_000, 0.75)] {
            for hz in [1000.0, 10_000.0, 15_000.0] {
                let out = play(resampler, &clip_of(rate, tone_at(rate as usize, hz, 0.1, 0.5), is_16_bit), pitch);
                assert_near(level_db(&out, hz * f64::from(pitch)), db(0.5), 0.6);
            }
        }
    }
}

#[test]
fn a_sweep_of_the_pitch_has_no_step_in_brightness() {
    let clip = clip_of(48_000, tone(12_000.0, 0.1, 0.5), true);
    let level = |pitch: f32| level_db(&play(Resampler::Good, &clip, pitch), 12_000.0 * f64::from(pitch));
    let levels: Vec<f64> = (0..100).map(|step| level(0.9 + 0.004 * step as f32)).collect();
    assert_below(levels.windows(2).map(|pair| (pair[1] - pair[0]).abs()).fold(0.0, f64::max), 0.35);
}

#[test]
fn a_16_bit_file_takes_half_the_memory_and_sounds_the_same_streamed() {
    let source = clip_of(44_100, noise(30_000, 3), true);
    let loaded = tonegraph::decode_clip("a.wav", wav_bytes(&source)).unwrap();
    assert_eq!((loaded.bytes(), loaded.channel(0)), (60_000, source.channel(0)));

    let render = |streams: bool, resampler: &str, options: &str| {
        let text = format!(
            "engine.resampler = '{resampler}'\n[[sound]]\nname = 'a'\nclips = ['a.wav']\nloop = true\nstream = {streams}"
        );
        let mut engine = scene(&text, &[("a.wav", &source)]).unwrap().offline().unwrap();
        run(&mut engine, &format!("play a gain_db=-12 {options}"));
        hear(&mut engine, 1.0)
    };
    for resampler in ["fast", "good"] {
        for options in ["pitch=1", "pitch=1.7", "pitch=3.5", "tempo=1.3"] {
            assert_eq!(render(true, resampler, options), render(false, resampler, options), "{resampler} {options}");
        }
    }
}

#[test]
fn pitching_up_leaves_no_alias_below_18_khz() {
    for (resampler, is_16_bit) in SINCS {
        let mut worst = f64::MIN;
        for pitch in (0..=36).map(|step| 1.03 + 0.0825 * step as f32) {
            for hz in (4..=21).map(|khz| 1000.0 * f64::from(khz)) {
                let is_alias = |&(at, _): &(f64, f64)| at < 18_000.0 && (at - hz * f64::from(pitch)).abs() > 100.0;
                let out = play(resampler, &clip_of(44_100, tone_at(44_100, hz, 0.01, 0.999), is_16_bit), pitch);
                worst = spectrum(&out).into_iter().filter(is_alias).map(|bin| db(bin.1)).fold(worst, f64::max);
            }
        }
        println!("{resampler:?}, 16 bits {is_16_bit}: worst alias {worst:.1} dB");
        assert_below(worst, -80.0);
    }
}

#[test]
fn every_resampler_follows_a_low_tone_at_every_speed_without_delay() {
    for resampler in ALL {
        for pitch in [0.05, 0.5, 0.73, 0.9, 0.937, 1.0884354, 1.24, 1.25, 1.44, 1.5, 1.95, 2.1, 3.0, 17.0, 34.0] {
            let out = pitched(resampler, tone_at(44_100, 100.0, 1.0, 0.5), pitch);
            assert_below(largest_difference(&out, &tone(100.0 * f64::from(pitch), 0.3, 0.5)[2400..]), 1e-4);
        }
    }
}

#[test]
fn every_simd_level_gives_the_same_bits_at_every_speed() {
    for resampler in ALL {
        let render = |simd: Simd| {
            let mut engine = offline(stereo().resampler(resampler).simd(simd));
            let clips = [false, true].map(|is_16_bit| clip_of(48_000, noise(3001, 1), is_16_bit));
            for step in 0..200 {
                engine
                    .play(Play::new(&clips[step % 2]).looping(true).pitch(0.3 + 0.0123 * step as f32).pan(0.3))
                    .unwrap();
            }
            hear(&mut engine, 0.1)
        };
        assert!(peak(&render(Simd::Best)) > 1.0);
        assert_eq!(render(Simd::Best), render(Simd::Baseline));
    }
}
