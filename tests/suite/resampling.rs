use tonegraph::{Clip, Play, Resampler, Simd};

use crate::support::*;

const ALL: [Resampler; 3] = [Resampler::Fast, Resampler::Good, Resampler::Best];

fn pitched(resampler: Resampler, samples: Vec<f32>, pitch: f32) -> Vec<f32> {
    let mut engine = offline(mono().resampler(resampler));
    engine.play(Play::new(&Clip::new(44_100, vec![samples]).unwrap()).pitch(pitch).looping(true)).unwrap();
    hear(&mut engine, 0.3)[2400..].to_vec()
}

#[test]
fn sinc_resamplers_are_clean_to_15_khz() {
    for (resampler, limit_db) in [(Resampler::Good, -85.0), (Resampler::Best, -95.0)] {
        let measure = |hz: f64| {
            let out = pitched(resampler, tone_at(44_100, hz, 0.1, 0.5), 1.0);
            assert_near(level_db(&out, hz), db(0.5), 0.6);
            thd_n_db(&out, hz)
        };
        let worst = (1..=30).map(|step| measure(500.0 * f64::from(step))).fold(f64::MIN, f64::max);
        println!("{resampler:?}: worst THD+N {worst:.1} dB");
        assert_below(worst, limit_db);
    }
}

#[test]
fn pitching_up_leaves_no_alias_below_18_khz() {
    for resampler in [Resampler::Good, Resampler::Best] {
        let mut worst = f64::MIN;
        for pitch in (0..=36).map(|step| 1.03 + 0.0825 * step as f32) {
            for hz in (4..=21).map(|khz| 1000.0 * f64::from(khz)) {
                let is_alias = |&(at, _): &(f64, f64)| at < 18_000.0 && (at - hz * f64::from(pitch)).abs() > 100.0;
                let out = pitched(resampler, tone_at(44_100, hz, 0.01, 1.0), pitch);
                worst = spectrum(&out).into_iter().filter(is_alias).map(|bin| db(bin.1)).fold(worst, f64::max);
            }
        }
        println!("{resampler:?}: worst alias {worst:.1} dB");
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
            let clip = clip(noise(3001, 1));
            for step in 0..200 {
                engine.play(Play::new(&clip).looping(true).pitch(0.3 + 0.0123 * step as f32).pan(0.3)).unwrap();
            }
            hear(&mut engine, 0.1)
        };
        assert!(peak(&render(Simd::Best)) > 1.0);
        assert_eq!(render(Simd::Best), render(Simd::Baseline));
    }
}
