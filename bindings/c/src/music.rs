//! Music and dialogue.

use std::ffi::c_char;

use tonegraph::sounds::{MusicCommand, Switch};

use crate::arguments::{Growable, OutStruct, offer, optional_text, text, word};
use crate::engine::{TgEngine, handle_of, with_engine};
use crate::plays::{TgPlayOptions, TgVoice, read_play};
use crate::result::{TgResult, guard, lend_text};

/// Sets the game's state, a dotted tag, which picks a playlist. Never waits.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tg_set_state(engine: TgEngine, state: *const c_char) -> TgResult {
    guard(|| Ok(handle_of(engine)?.set_state(unsafe { text(state, "state") }?)?))
}

/// Goes over to a playlist, or with null back to the one that the state and the level pick. Never waits.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tg_music_play(engine: TgEngine, playlist: *const c_char) -> TgResult {
    guard(|| {
        let playlist = unsafe { optional_text(playlist, "playlist") }?;
        Ok(handle_of(engine)?.music(playlist.map_or(MusicCommand::Auto, |name| MusicCommand::Play(name.into())))?)
    })
}

/// Fades the music out. A time of 0 is its playlist's crossfade. Never waits.
#[unsafe(no_mangle)]
pub extern "C" fn tg_music_stop(engine: TgEngine, fade_s: f64) -> TgResult {
    let command =
        if fade_s == 0.0 { MusicCommand::Stop } else { MusicCommand::FadeOut { fade_ms: (1000.0 * fade_s) as f32 } };
    guard(|| Ok(handle_of(engine)?.music(command)?))
}

/// Goes on to the next track, when the playlist allows. Never waits.
#[unsafe(no_mangle)]
pub extern "C" fn tg_music_next(engine: TgEngine) -> TgResult {
    guard(|| Ok(handle_of(engine)?.music(MusicCommand::Next)?))
}

/// Freezes the music, or with 0 lets it go on. Never waits.
#[unsafe(no_mangle)]
pub extern "C" fn tg_music_set_paused(engine: TgEngine, on: i32) -> TgResult {
    guard(|| Ok(handle_of(engine)?.music(if on == 0 { MusicCommand::Resume } else { MusicCommand::Pause })?))
}

/// Where the music is.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TgMusicPosition {
    /// The struct's `sizeof`.
    pub size: u32,
    /// The beat of the bar, counted from 1. It is 0 if the track has no `bpm`.
    pub beat: u32,
    /// Counted from 1. A pick-up is bar 0.
    pub bar: u64,
    /// How much of the beat is over, from 0 to 1.
    pub fraction: f64,
    /// The tempo as it is heard.
    pub bpm: f64,
    /// The track's place on its timeline.
    pub position_s: f64,
    /// The sound of the track, or null if no music plays.
    pub track: *const c_char,
}

unsafe impl Growable for TgMusicPosition {}

/// Fills in where the music is on a frame near the present one, such as the one that is heard. Never waits.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tg_music_position(engine: TgEngine, frame: u64, position: *mut TgMusicPosition) -> TgResult {
    guard(|| {
        let position = unsafe { OutStruct::new(position, "position") }?;
        let music = handle_of(engine)?.music_position(frame);
        let beat = music.as_ref().and_then(|music| music.beat.as_ref());
        position.write(TgMusicPosition {
            size: 0,
            beat: beat.map_or(0, |beat| beat.beat),
            bar: beat.map_or(0, |beat| beat.bar),
            fraction: beat.map_or(0.0, |beat| beat.fraction),
            bpm: beat.map_or(0.0, |beat| beat.bpm),
            position_s: music.as_ref().map_or(0.0, |music| music.position_s),
            track: music.as_ref().map_or(std::ptr::null(), |music| lend_text(&music.track)),
        });
        Ok(())
    })
}

/// Plays a sound over the music. `on` is `now`, `beat`, `bar`, `marker` or `end`, and null is `beat`. Never waits.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tg_stinger(
    engine: TgEngine,
    sound: *const c_char,
    on: *const c_char,
    options: *const TgPlayOptions,
    voice: *mut TgVoice,
) -> TgResult {
    guard(|| {
        let on = unsafe { word(on, "on") }?.unwrap_or(Switch::Beat);
        let id = handle_of(engine)?.stinger(unsafe { read_play(sound, options) }?, on)?;
        unsafe { offer(voice, id.into()) };
        Ok(())
    })
}

/// Queues a line of dialogue. `priority` is `low`, `normal`, `high` or `critical`, and null is `normal`. Never waits.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tg_say(
    engine: TgEngine,
    sound: *const c_char,
    priority: *const c_char,
    options: *const TgPlayOptions,
    voice: *mut TgVoice,
) -> TgResult {
    guard(|| {
        let priority = unsafe { word(priority, "priority") }?.unwrap_or_default();
        let id = handle_of(engine)?.say(unsafe { read_play(sound, options) }?, priority)?;
        unsafe { offer(voice, id.into()) };
        Ok(())
    })
}

/// Chooses among sounds' localised clips and texts, such as `fr-CA`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tg_set_locale(engine: TgEngine, locale: *const c_char) -> TgResult {
    guard(|| {
        let locale = unsafe { text(locale, "locale") }?;
        with_engine(engine, |engine| {
            engine.set_locale(locale);
            Ok(())
        })
    })
}
