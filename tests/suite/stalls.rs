//! Commands that pile up while the renderer stands still.

use tonegraph::{Engine, Play, Tween};

use crate::support::*;

#[test]
fn they_merge_and_the_last_of_each_holds() {
    let (mut engine, mut renderer) = Engine::pulled(mono()).unwrap();
    run(&mut engine, "volume ui gain_db=-20");
    let voice = engine.play(Play::new(&clip(vec![1.0; 99])).looping(true)).unwrap();
    // Far more than the limit on waiting commands, which would refuse the play below.
    for _ in 0..100_000 {
        engine.route(voice, "music").unwrap();
        engine.pause(voice, Tween::default()).unwrap();
        engine.route(voice, "ui").unwrap();
        engine.resume(voice, Tween::default()).unwrap();
    }
    engine.play(Play::new(&clip(vec![0.5; 99])).looping(true)).unwrap();
    let mut output = [0.0; 4800];
    for _ in 0..20 {
        renderer.render(&mut output);
        engine.update();
    }
    assert_near(output[4799], 0.6, 1e-6);
}
