//! A send that passes through latency stays in time with the dry sound.

use super::*;

/// The frames at which an impulse on `bus` comes out, and its size at each.
fn echoes(buses: &str, bus: &str) -> Vec<(usize, f32)> {
    let buses = buses.replace("LIMITER", "effects = [{ kind = 'limiter' }]");
    let mut engine = project(&format!("bus = [{buses}]"));
    engine.play(Play::new(&clip(vec![0.125])).bus(bus)).unwrap();
    hear(&mut engine, 0.02).into_iter().enumerate().filter(|(_, sample)| *sample != 0.0).collect()
}

#[test]
fn the_dry_sound_waits_for_the_send_and_other_buses_do_not() {
    let buses = "{ name = 'crush', LIMITER }, { name = 'sfx', sends = [{ to = 'crush' }] }";
    assert_eq!(echoes(buses, "sfx"), [(96, 0.25)]);
    assert_eq!(echoes(buses, "music"), [(0, 0.125)]);
}

#[test]
fn the_send_waits_for_the_dry_sound() {
    let buses =
        "{ name = 'sfx', LIMITER }, { name = 'guns', parent = 'sfx', sends = [{ to = 'ui' }, { to = 'master' }] }";
    assert_eq!(echoes(buses, "guns"), [(96, 0.375)]);
}

#[test]
fn latency_that_joins_on_the_way_is_allowed_for() {
    let buses =
        "{ name = 'hall' }, { name = 'radio', parent = 'hall', LIMITER }, { name = 'sfx', sends = [{ to = 'hall' }] },
        { name = 'music', LIMITER, sends = [{ to = 'hall' }] }";
    assert_eq!(echoes(buses, "sfx"), [(96, 0.25)]);
    assert_eq!(echoes(buses, "music"), [(96, 0.25)]);
}
