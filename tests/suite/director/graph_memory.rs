//! The pools of voices' processors follow what is played.

use tonegraph::mixer::Effect;
use tonegraph::nodes::{ClipPlayer, Delay, Oscillator};
use tonegraph::sounds::Sound;
use tonegraph::{Engine, Play, Tween};

use crate::support::*;

/// Two seconds of mono, as a power of two.
const LINE_BYTES: usize = 4 << 17;

fn echoing(name: &str) -> Sound {
    Sound::new(name).source(Oscillator::sine(200.0).gain_db(-60.0)).effect(Effect::new(Delay::new(10.0)).unwrap())
}

#[test]
fn a_pool_has_room_only_for_what_plays_and_gives_it_back() {
    let mut engine = offline(mono());
    for number in 0..300 {
        engine.define(echoing(&format!("s{number}"))).unwrap();
    }
    assert_eq!(engine.memory().voice_graphs, 0);
    for _ in 0..5 {
        let voices = [(); 4].map(|()| engine.play("s7").unwrap());
        hear(&mut engine, 0.1);
        for voice in voices {
            engine.stop(voice, Tween::default()).unwrap();
        }
        hear(&mut engine, 0.1);
    }
    assert_eq!(engine.memory().voice_graphs / LINE_BYTES, 4);
    hear(&mut engine, 21.0);
    assert_eq!(engine.memory().voice_graphs, 0);
}

#[test]
fn virtual_voices_need_no_processors() {
    let mut engine = offline(mono().max_voices(4));
    engine.define(echoing("a")).unwrap();
    for _ in 0..1000 {
        engine.play("a").unwrap();
    }
    hear(&mut engine, 0.1);
    assert!(engine.memory().voice_graphs < 70 * LINE_BYTES);
}

#[test]
fn a_clip_in_a_source_counts_as_a_nodes() {
    let mut engine = offline(mono());
    engine.define(Sound::new("a").source(ClipPlayer::new(&clip(vec![0.1; 1000])))).unwrap();
    assert_eq!(engine.memory().nodes, 4000);
}

#[test]
fn playing_and_trimming_never_allocate_on_the_render_thread_or_recompile() {
    let (mut engine, mut renderer) = Engine::pulled(mono()).unwrap();
    engine.define(echoing("a")).unwrap();
    let plan = engine.plan().to_string();
    let mut output = [0.0; 4800];
    for step in 0..250 {
        if step < 10 {
            let voice = engine.play(Play::new("a").param("frequency_hz", 100.0 + step as f32)).unwrap();
            engine.stop(voice, Tween::seconds(0.3).at_frame(4800 * (step + 1))).unwrap();
        }
        engine.update();
        assert_eq!(render_counting(&mut renderer, &mut output), 0);
        assert!(step > 9 || peak(&output) > 0.0);
    }
    assert_eq!(engine.memory().voice_graphs, 0);
    assert_eq!(engine.plan().to_string(), plan);
}
