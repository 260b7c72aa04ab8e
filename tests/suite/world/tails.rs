//! When a zone's reverb is cut short.

use super::*;

const LEVELS: &str = "[[level]]; name = 'first'; [[level]]; name = 'next'; [[level]]; name = 'slow'; fade_ms = 1000
    [[zone]]; name = 'cave'; min = [-50, -50, -50]; max = [50, 50, 50]; reverb = 'hall'; decay_s = 10";

/// What is heard from 2 s on, when a burst at 0.5 s is followed by `commands`.
fn tail(commands: &str) -> Vec<f32> {
    let script = format!("0 level first;0.5 play a at=0,0,-2;{commands}");
    span(render(MONO, "clips = ['burst']; loop = false", LEVELS, &script, 3.0).channel(0), 2.0, 3.0).to_vec()
}

#[test]
fn a_flush_a_loading_screen_and_a_new_level_each_empty_the_rooms() {
    assert!(db(rms(&tail(""))) > -70.0);
    for commands in ["1 flush master", "1 flush sfx", "1 loading on;1.9 loading off", "1 level next", "1 unload"] {
        assert_eq!(peak(&tail(commands)), 0.0, "{commands}");
    }
}

#[test]
fn a_flush_of_a_bus_that_has_not_fed_them_does_not() {
    assert_eq!(tail("1 flush music"), tail(""));
}

#[test]
fn the_next_levels_reverb_is_whole_while_the_old_one_fades() {
    let after_a_fade = db(rms(&tail("0.9 level slow;1.2 play a at=0,0,-2")));
    let alone = db(rms(&tail("0.9 flush master;1.2 play a at=0,0,-2")));
    assert_near(after_a_fade, alone, 0.5);
}

#[test]
fn the_tail_fades_without_a_click() {
    let script = "0 level first;0 play a at=0,0,-2 as=v;0.8 stop v fade_ms=100;1 flush master";
    assert_smooth(&render(MONO, TONE, LEVELS, script, 1.2));
}
