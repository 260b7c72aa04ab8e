//! Saved games, as JSON.

use std::ffi::c_char;

use tonegraph::SavedGame;

use crate::arguments::{offer, out, text};
use crate::engine::{TgEngine, with_engine};
use crate::result::{Failure, TgResult, guard, lend_text};

/// Gives what a game saves of its sound, as text for its own save file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tg_save(engine: TgEngine, saved: *mut *const c_char) -> TgResult {
    guard(|| {
        let saved = unsafe { out(saved, "saved") }?;
        let game = with_engine(engine, |engine| Ok(engine.save()))?;
        saved.write(lend_text(&serde_json::to_string(&game)?));
        Ok(())
    })
}

/// Fades from what is playing into a saved game. Load the project first.
///
/// Unless `missing` is null, it is given a line for each thing that the project no longer has.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tg_restore(engine: TgEngine, saved: *const c_char, missing: *mut *const c_char) -> TgResult {
    guard(|| {
        let unreadable = |error| Failure::new(TgResult::BadFile, format!("the saved game can't be read: {error}"));
        let game: SavedGame = serde_json::from_str(unsafe { text(saved, "saved") }?).map_err(unreadable)?;
        let restored = with_engine(engine, |engine| engine.restore(&game))?;
        unsafe { offer(missing, lend_text(&restored.missing.join("\n"))) };
        Ok(())
    })
}
