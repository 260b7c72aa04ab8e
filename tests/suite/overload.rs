//! Sound that is finite, but absurdly loud, must not go on silencing the rest through the limiter.

use tonegraph::{EventKind, Offline, Play, decode_clip};

use crate::support::*;

/// An engine with a limiter, in which a steady 0.25 is the music.
fn with_music(tables: &str) -> Offline {
    let mut engine = scene(&format!("engine.output = 'mono'\n{tables}"), &[]).unwrap().offline().unwrap();
    engine.play(Play::new(&clip(vec![0.25; 99])).looping(true).bus("music")).unwrap();
    engine
}

fn resets(engine: &mut Offline) -> usize {
    events(engine).iter().filter(|event| matches!(event.kind, EventKind::NodeReset { .. })).count()
}

#[test]
fn one_huge_sample_leaves_no_tail_in_any_effect() {
    let effect = |keys: &str| format!("bus = [{{ name = 'sfx', effects = [{{ {keys} }}] }}]");
    let effects =
        ["kind = 'reverb', decay_s = 5", "kind = 'delay', feedback = 0.9", "kind = 'lowpass', cutoff_hz = 10"];
    for tables in effects.map(effect).into_iter().chain(["outside.reverb = 'hall'".into()]) {
        let mut engine = with_music(&tables);
        engine.play(Play::new(&clip(vec![0.0, 1e30, 0.0])).pose([0.0, 0.0, -1.0])).unwrap();
        assert_eq!(hear(&mut engine, 1.0)[47_999], 0.25, "{tables}");
        assert!(resets(&mut engine) > 0);
    }
}

#[test]
fn a_spike_below_the_bound_leaves_no_tail_either() {
    let echo = "bus = [{ name = 'sfx', effects = [{ kind = 'delay', feedback = 0.9 }] }]";
    for tables in ["outside.reverb = 'hall'", echo] {
        for (spike, pitch) in [(60_000.0, 1.0), (60_000.0, 0.7), (3000.0, 1.0)] {
            let mut engine = with_music(tables);
            let samples = [vec![0.0; 127], vec![spike], vec![0.0; 99]].concat();
            engine.play(Play::new(&clip(samples)).pitch(pitch).pose([0.0, 0.0, -1.0])).unwrap();
            let heard = hear(&mut engine, 1.0);
            assert_near(db(rms(&heard[24_000..])), db(0.25), 1.0);
        }
    }
}

#[test]
fn loud_and_steady_sound_keeps_its_echo() {
    let heard = through(tonegraph::nodes::Delay::new(500.0), vec![32_767.0; 1000], 1.0);
    assert_eq!(heard[24_000..25_000], [32_767.0; 1000]);
}

#[test]
fn the_music_is_back_soon_after_a_runaway_loop_is_removed() {
    let mut engine = with_music("");
    run(&mut engine, "add hiss noise; add back feedback; add boost gain gain_db=3; add hall reverb decay_s=1");
    run(
        &mut engine,
        "connect hiss boost; connect boost back; connect back boost; connect boost hall; connect hall out",
    );
    hear(&mut engine, 3.0);
    run(&mut engine, "remove boost");
    assert_near(hear(&mut engine, 3.0)[143_999], 0.25, 1e-3);
}

#[test]
fn sound_that_is_scaled_like_16_bit_integers_passes_through_a_delay() {
    assert_eq!(through(tonegraph::nodes::Delay::new(1.0), vec![32_767.0], 0.01)[48], 32_767.0);
}

#[test]
fn a_float_file_far_above_full_scale_decodes_unchanged() {
    let samples = vec![1e30, -32_768.0, 0.5];
    assert_eq!(decode_clip("loud", wav_bytes(&clip(samples.clone()))).unwrap().channel(0), samples);
}
