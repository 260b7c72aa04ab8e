//! What a game commonly does to the mixer. `tg_console` does the rest.

use std::ffi::c_char;

use tonegraph::mixer::{Change, slider_to_db};

use crate::arguments::{optional_text, text, tween};
use crate::engine::{TgEngine, handle_of, with_engine};
use crate::result::{Failure, TgResult, guard};

fn mix(engine: TgEngine, change: Change) -> Result<(), Failure> {
    with_engine(engine, |engine| engine.mix(change))
}

fn over(change: Change, seconds: f64) -> Change {
    if seconds == 0.0 { change } else { change.over_s(seconds) }
}

/// Sets a bus's base gain.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tg_bus_set_gain(engine: TgEngine, bus: *const c_char, gain_db: f32, over_s: f64) -> TgResult {
    guard(|| mix(engine, over(Change::gain_db(unsafe { text(bus, "bus") }?, gain_db), over_s)))
}

/// Sets the player's slider for a bus, from 0 to 1. It is a preference, and is saved with those.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tg_bus_set_volume(engine: TgEngine, bus: *const c_char, slider: f32) -> TgResult {
    guard(|| {
        let bus = unsafe { text(bus, "bus") }?;
        if !(0.0..=1.0).contains(&slider) {
            return Err(Failure::invalid(format!("`slider` must be from 0 to 1, and is {slider}")));
        }
        with_engine(engine, |engine| {
            // Preferences take any name, since they outlive buses.
            engine.layers(bus)?;
            engine.change_preferences(|preferences| preferences.set_volume_db(bus, slider_to_db(slider)))
        })
    })
}

/// Freezes the sounds on a bus and its children, or with 0 lets them go on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tg_bus_set_paused(engine: TgEngine, bus: *const c_char, on: i32) -> TgResult {
    guard(|| mix(engine, Change::pause(unsafe { text(bus, "bus") }?, on != 0)))
}

/// Scales the pitch and the time of the sounds on a bus and its children.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tg_bus_set_speed(engine: TgEngine, bus: *const c_char, factor: f32, over_s: f64) -> TgResult {
    guard(|| mix(engine, over(Change::speed(unsafe { text(bus, "bus") }?, factor), over_s)))
}

/// Stops every play on a bus and its children. Never waits.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tg_bus_stop(engine: TgEngine, bus: *const c_char, fade_s: f64) -> TgResult {
    guard(|| Ok(handle_of(engine)?.stop_bus(unsafe { text(bus, "bus") }?, tween(fade_s))?))
}

/// Fades a snapshot in, or with 0 out.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tg_set_snapshot(engine: TgEngine, name: *const c_char, on: i32) -> TgResult {
    guard(|| mix(engine, Change::snapshot(unsafe { text(name, "name") }?, on != 0)))
}

/// Adds a global context tag, or with 0 removes it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tg_set_tag(engine: TgEngine, tag: *const c_char, on: i32) -> TgResult {
    guard(|| mix(engine, Change::tag(unsafe { text(tag, "tag") }?, on != 0)))
}

/// Goes over to a level, or with null leaves the present one. A `level_ready` event says when its clips are there.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tg_set_level(engine: TgEngine, name: *const c_char) -> TgResult {
    guard(|| mix(engine, unsafe { optional_text(name, "name") }?.map_or_else(Change::unload_level, Change::load_level)))
}

/// Tweens a parameter of a node, such as `bus/sfx/effect/lowpass`. Never waits.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tg_node_set(
    engine: TgEngine,
    node: *const c_char,
    key: *const c_char,
    value: f32,
    over_s: f64,
) -> TgResult {
    guard(|| {
        let node = unsafe { text(node, "node") }?;
        Ok(handle_of(engine)?.set(node, unsafe { text(key, "key") }?, value, tween(over_s))?)
    })
}
