//! Game parameters, groups of clips, and calls on all of a sound's plays.

use std::ffi::c_char;

use crate::arguments::{out, text, tween};
use crate::emitters::TgEmitter;
use crate::engine::{TgEngine, handle_of, with_engine};
use crate::result::{TgResult, guard};

/// Sets a game parameter for one emitter or, with a null one, for all that have no value of their own. Never waits.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tg_parameter_set(
    engine: TgEngine,
    name: *const c_char,
    value: f32,
    emitter: TgEmitter,
) -> TgResult {
    guard(|| Ok(handle_of(engine)?.set_parameter(unsafe { text(name, "name") }?, value, emitter.optional_id())?))
}

/// Reads a game parameter in the same way. Never waits.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tg_parameter_get(
    engine: TgEngine,
    name: *const c_char,
    emitter: TgEmitter,
    value: *mut f32,
) -> TgResult {
    guard(|| {
        let value = unsafe { out(value, "value") }?;
        value.write(handle_of(engine)?.parameter(unsafe { text(name, "name") }?, emitter.optional_id())?);
        Ok(())
    })
}

/// Stops every play of a sound and of those below its name, as `gun` stops `gun.near` too. Never waits.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tg_sound_stop(engine: TgEngine, sound: *const c_char, fade_s: f64) -> TgResult {
    guard(|| Ok(handle_of(engine)?.stop_sound(unsafe { text(sound, "sound") }?, tween(fade_s))?))
}

/// Starts loading a group's clips. A `group_ready` event says when that is done.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tg_group_load(engine: TgEngine, group: *const c_char) -> TgResult {
    guard(|| {
        let group = unsafe { text(group, "group") }?;
        with_engine(engine, |engine| engine.load_group(group))
    })
}

/// Lets go of a group's clips. One that is playing plays on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tg_group_unload(engine: TgEngine, group: *const c_char) -> TgResult {
    guard(|| {
        let group = unsafe { text(group, "group") }?;
        with_engine(engine, |engine| engine.unload_group(group))
    })
}
