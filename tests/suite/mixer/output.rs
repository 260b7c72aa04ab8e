use tonegraph::mixer::{Change, Profile};
use tonegraph::{Clip, Layout};

use super::*;

#[test]
fn the_night_chain_narrows_the_range_and_switches_without_a_click() {
    let mut levels = Vec::new();
    for amplitude in [0.005, 0.5] {
        let mut engine = offline(mono());
        engine.play(Play::new(&clip(tone(100.0, 1.0, amplitude))).looping(true)).unwrap();
        let mut out = hear(&mut engine, 0.2);
        for line in ["hdr off", "hdr on"] {
            run(&mut engine, line);
            out.extend(hear(&mut engine, 0.6));
        }
        assert_below(sharpest_bend(&out) / peak(&out), 0.01);
        assert_eq!(span(&out, 0.9, 1.0), span(&tone(100.0, 1.0, amplitude), 0.9, 1.0));
        levels.push(level_db(span(&out, 0.6, 0.8), 100.0));
    }
    // Below the knee only the make-up gain is left. Above it, 3 dB over −30 become 1.
    assert_near(levels[0], db(0.005) + 9.0, 0.01);
    assert_near(levels[1], -30.0 + (db(0.5) + 30.0) / 3.0 + 9.0, 0.3);
}

#[test]
fn chains_are_configurable_and_a_profile_can_rule_out_hdr() {
    let mut engine =
        project("mixer = { hdr = [{ kind = 'gain', gain_db = -1 }], ldr = [{ kind = 'gain', gain_db = -7 }] }");
    drone(&mut engine, "sfx", 1.0);
    assert_near(db(settle(&mut engine, 0.05)), -1.0, 1e-4);
    let mut phone = Profile::new("phone");
    phone.hdr = false;
    engine.mix_all(&[phone.into(), Change::profile("phone")]).unwrap();
    run(&mut engine, "hdr on");
    assert_near(db(settle(&mut engine, 0.05)), -7.0, 1e-4);
}

#[test]
fn mono_gives_both_ears_the_same() {
    let mut engine = offline(stereo());
    run(&mut engine, "mono on");
    engine.play(&Clip::new(48_000, vec![vec![0.8; 99], vec![0.0; 99]]).unwrap()).unwrap();
    let out = engine.render(0.001).unwrap();
    assert_eq!(out.channel(0), out.channel(1));
    assert_near(out.channel(0)[9], 0.4, 1e-6);
}

/// EBU Tech 3341: a stereo 1 kHz sine at −23 dBFS reads −23 LUFS.
#[test]
fn loudness_reads_the_reference_tone_after_the_output_chain() {
    let mut engine = offline(stereo().limiter(true));
    assert_eq!(engine.loudness(), None);
    engine.measure_loudness().unwrap();
    let reference = Clip::new(48_000, vec![tone(1000.0, 1.0, 1.0); 2]).unwrap();
    engine.play(Play::new(&reference).looping(true).gain_db(-23.0)).unwrap();
    hear(&mut engine, 5.0);
    let loudness = engine.loudness().unwrap();
    for lufs in [loudness.momentary_lufs, loudness.short_term_lufs, loudness.integrated_lufs, loudness.true_peak_db] {
        assert_near(lufs, -23.0, 0.1);
    }
    run(&mut engine, "hdr off");
    let night = level_db(span(&hear(&mut engine, 1.0), 0.5, 1.0), 1000.0);
    assert_near(engine.loudness().unwrap().momentary_lufs, night, 0.1);
}

#[test]
fn true_peak_finds_what_lies_between_samples() {
    let mut engine = offline(stereo().output(Layout::Mono));
    engine.measure_loudness().unwrap();
    // A quarter of the rate, sampled 45° off its peaks.
    let fade_in = tonegraph::Tween::millis(50.0);
    engine.play(Play::new(&clip(vec![0.5, 0.5, -0.5, -0.5])).looping(true).fade_in(fade_in)).unwrap();
    hear(&mut engine, 0.5);
    assert_near(engine.loudness().unwrap().true_peak_db, -3.01, 0.2);
}
