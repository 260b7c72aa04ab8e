//! The console, explanations, the inspector and captures.

use std::ffi::c_char;

use crate::arguments::{offer, out, text};
use crate::engine::{TgEngine, with_engine};
use crate::plays::TgVoice;
use crate::result::{Failure, TgResult, guard, lend_text};

/// Runs any script command, or answers a question: try `help`. `answer` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tg_console(engine: TgEngine, line: *const c_char, answer: *mut *const c_char) -> TgResult {
    guard(|| {
        let line = unsafe { text(line, "line") }?;
        let reply = with_engine(engine, |engine| engine.console(line))?;
        unsafe { offer(answer, lend_text(&reply)) };
        Ok(())
    })
}

/// Says why a play is as loud as it is, or what dropped it. The latest 256 that have ended are remembered.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tg_explain(engine: TgEngine, voice: TgVoice, explanation: *mut *const c_char) -> TgResult {
    guard(|| {
        let explanation = unsafe { out(explanation, "explanation") }?;
        let voice = voice.id()?;
        let found = with_engine(engine, |engine| engine.status(voice).map(|_| engine.explain(voice)))?;
        let found = found.ok_or_else(|| Failure::new(TgResult::StaleHandle, "the play ended too long ago"))?;
        explanation.write(lend_text(&found.to_string()));
        Ok(())
    })
}

/// Gives the whole engine at this moment as JSON, which a game can draw as an overlay.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tg_inspect(engine: TgEngine, json: *mut *const c_char) -> TgResult {
    guard(|| {
        let json = unsafe { out(json, "json") }?;
        let inspection = with_engine(engine, |engine| Ok(engine.inspect()))?;
        json.write(lend_text(&serde_json::to_string(&inspection)?));
        Ok(())
    })
}

#[cfg(feature = "inspector")]
fn serve(engine: TgEngine, port: u16) -> Result<String, Failure> {
    let state = crate::engine::ENGINES.get(engine.id)?;
    let mut inspector = state.inspector.lock();
    if let Some(running) = &*inspector {
        return Ok(running.url());
    }
    let started = with_engine(engine, |engine| tonegraph::inspect::Inspector::start(engine, port))?;
    Ok(inspector.insert(started).url())
}

#[cfg(feature = "inspector")]
fn allow_saving(engine: TgEngine, is_allowed: bool) -> Result<(), Failure> {
    let state = crate::engine::ENGINES.get(engine.id)?;
    let inspector = state.inspector.lock();
    let not_started = || Failure::new(TgResult::Invalid, "the inspector has not been started");
    inspector.as_ref().ok_or_else(not_started)?.allow_saving(is_allowed);
    Ok(())
}

#[cfg(not(feature = "inspector"))]
fn serve(_: TgEngine, _: u16) -> Result<String, Failure> {
    Err(Failure::not_built("inspector"))
}

#[cfg(not(feature = "inspector"))]
fn allow_saving(_: TgEngine, _: bool) -> Result<(), Failure> {
    Err(Failure::not_built("inspector"))
}

/// Serves the inspector on a port of 127.0.0.1, or with 0 on any that is free, until the engine is freed.
///
/// Whoever has the address can steer the engine. A second call gives the same one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tg_inspector_start(engine: TgEngine, port: u16, url: *mut *const c_char) -> TgResult {
    guard(|| {
        let url = unsafe { out(url, "url") }?;
        url.write(lend_text(&serve(engine, port)?));
        Ok(())
    })
}

/// Lets the inspector's page save a mix into the project's files on a disk, or with 0 forbids it, as it is at first.
#[unsafe(no_mangle)]
pub extern "C" fn tg_inspector_allow_saving(engine: TgEngine, on: i32) -> TgResult {
    guard(|| allow_saving(engine, on != 0))
}

/// Ends the capture, and says whether all of it was written.
#[unsafe(no_mangle)]
pub extern "C" fn tg_finish_capture(engine: TgEngine) -> TgResult {
    guard(|| with_engine(engine, |engine| engine.finish_capture()))
}
