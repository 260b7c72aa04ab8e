//! The default output chain's window.

use tonegraph::mixer::MixerConfig;
use tonegraph::{Layout, Offline, Play, Settings};

use crate::support::*;

fn engine_with_hum(settings: Settings) -> Offline {
    let mut engine = offline(settings.output(Layout::Mono));
    engine.play(Play::new(&clip(tone(300.0, 4.0, 0.05)))).unwrap();
    engine
}

fn bang(gain_db: f32) -> Play {
    Play::new(&clip(tone(2000.0, 1.0, 1.0))).gain_db(gain_db).at_frame(RATE as u64)
}

#[test]
fn a_sound_above_full_scale_comes_out_at_it_and_others_give_way_and_come_back() {
    for gain_db in [12.0, 30.0] {
        let mut engine = engine_with_hum(Settings::new());
        engine.play(bang(gain_db)).unwrap();
        let out = hear(&mut engine, 3.9);
        let hum_db = |from_s: f64| level_db(span(&out, from_s, from_s + 0.4), 300.0) - db(0.05);
        assert!(peak(&out) <= 1.0);
        // The limiter's ceiling is at −1 dB.
        assert_near(level_db(span(&out, 1.4, 1.8), 2000.0), -1.0, 0.3);
        assert_near(hum_db(1.4), -1.0 - f64::from(gain_db), 0.3);
        assert_near(hum_db(0.4), 0.0, 0.001);
        assert_near(hum_db(3.4), 0.0, 0.01);
    }
}

#[test]
fn the_window_is_explained_while_it_is_up() {
    let mut engine = offline(Settings::new().output(Layout::Mono));
    let hum = engine.play(Play::new(&clip(tone(300.0, 4.0, 0.05)))).unwrap();
    engine.play(bang(20.0)).unwrap();
    hear(&mut engine, 1.5);
    assert_near(engine.explain(hum).unwrap().total_db(), -20.0, 0.1);
    hear(&mut engine, 2.0);
    assert_eq!(engine.explain(hum).unwrap().total_db(), 0.0);
}

#[test]
fn a_mix_with_no_such_sound_is_left_alone() {
    let render = |config: MixerConfig| {
        let mut engine = engine_with_hum(Settings::new());
        engine.mix(config).unwrap();
        // Together these are above full scale, and so is none of them by itself.
        for _ in 0..3 {
            engine.play(bang(0.0)).unwrap();
        }
        engine.play(Play::new(&clip(tone(900.0, 1.0, 0.01))).gain_db(30.0)).unwrap();
        hear(&mut engine, 2.5)
    };
    assert!(render(MixerConfig::new()) == render(MixerConfig::new().hdr(Vec::new())));
}

#[test]
fn there_is_no_window_without_the_limiter() {
    let mut engine = engine_with_hum(Settings::new().limiter(false));
    engine.play(bang(12.0)).unwrap();
    assert_near(level_db(span(&hear(&mut engine, 2.0), 1.2, 1.8), 2000.0), 12.0, 0.001);
}
