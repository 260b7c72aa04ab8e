use tonegraph::{Engine, Play};

use super::*;

#[test]
fn a_sounds_limit_follows_its_policy_for_whole_plays() {
    for (stealing, sum, end) in [
        ("oldest", 3.3, End::Stopped(StopReason::Concurrency)),
        ("refuse", 3.3, End::Refused(RefuseReason::Concurrency)),
        ("quietest", 6.0, End::Stopped(StopReason::Concurrency)),
    ] {
        let mut engine = steady_project(&format!(
            "sound = [{{ name = 'a', clips = ['1@99'], layer = [{{ clips = ['2@99'] }}], loop = true, max_instances = 2, stealing = '{stealing}' }}]"
        ));
        run(&mut engine, "play a; play a gain_db=-20; play a");
        assert_near(settle(&mut engine, 0.1), sum, 1e-5);
        assert_eq!(ends(&mut engine), [end]);
    }
}

#[test]
fn emitters_are_limited_apart_and_take_their_loops_with_them() {
    let mut engine = steady_project(
        "sound = [{ name = 'a', clips = ['1@99'], loop = true, max_per_emitter = 1 }, { name = 'b', clips = ['8@48000'] }]",
    );
    run(
        &mut engine,
        "emitter add x; emitter add y max_voices=2; play a emitter=x; play a emitter=x; play a emitter=y; play a",
    );
    assert_eq!(settle(&mut engine, 0.05), 3.0);
    run(&mut engine, "play b emitter=y; play b emitter=y; play b emitter=x");
    assert_eq!(settle(&mut engine, 0.05), 26.0);
    run(&mut engine, "emitter remove x");
    assert_eq!(settle(&mut engine, 0.05), 25.0);
}

#[test]
fn music_and_dialogue_outrank_the_rest_by_default() {
    let mut engine = offline(mono().max_voices(2));
    for (bus, level, gain_db) in
        [("music", 10.0, -20.0), ("sfx", 4.0, 0.0), ("dialogue", 20.0, -20.0), ("sfx", 8.0, 0.0)]
    {
        engine.play(Play::new(&clip(vec![level; RATE])).bus(bus).gain_db(gain_db)).unwrap();
    }
    assert_near(settle(&mut engine, 0.05), 3.0, 1e-5);
    assert_eq!(said(&engine.history(), "pool_exhausted"), ["{frame:0,capacity:2}"]);
}

#[test]
fn the_pool_grows_without_the_renderer_allocating_and_keeps_count() {
    let (mut engine, mut renderer) = Engine::pulled(mono().max_voices(4)).unwrap();
    let one = clip(vec![1.0; RATE]);
    let mut output = vec![0.0; 4800];
    for (capacity, plays, sum) in [(4, 6, 4.0), (500, 300, 304.0), (100, 0, 100.0)] {
        engine.set_max_voices(capacity).unwrap();
        for _ in 0..plays {
            _ = engine.play(&one).unwrap();
        }
        assert_eq!((render_counting(&mut renderer, &mut output), output[4799]), (0, sum));
    }
    let stats = engine.pool_stats();
    assert_eq!(
        [stats.capacity, stats.in_use, stats.free, stats.peak, stats.steals, stats.growths],
        [100, 100, 0, 304, 206, 1]
    );
    engine.play(Play::new(&one).priority(-1)).unwrap();
    renderer.render(&mut output);
    assert_eq!(engine.pool_stats().misses, 1);
    assert!(engine.set_max_voices(0).is_err());
}
