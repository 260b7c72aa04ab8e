//! Starting plays, and steering them.

use std::ffi::c_char;

use tonegraph::sounds::PlayState;
use tonegraph::{Play, VoiceId};

use crate::arguments::{Growable, OutStruct, offer, optional_text, out, read_options, text, tween};
use crate::emitters::{TgEmitter, TgPose, read_pose};
use crate::engine::{TgEngine, handle_of, with_engine};
use crate::result::{Failure, TgResult, guard};

/// One play, with all its layers. It needs no freeing, and is null if it is all zeros.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct TgVoice {
    /// The number of the play, counted from 0. Compare an engine's plays by this.
    pub number: u64,
    /// The library's own.
    pub key: u64,
    /// The library's own. It is 0 only in a null handle.
    pub engine: u64,
}

impl TgVoice {
    pub(crate) fn id(self) -> Result<VoiceId, Failure> {
        if self.engine == 0 {
            Err(Failure::null("voice"))
        } else {
            Ok(VoiceId::from_bits([self.number, self.key, self.engine]))
        }
    }
}

impl From<VoiceId> for TgVoice {
    fn from(id: VoiceId) -> Self {
        let [number, key, engine] = id.to_bits();
        Self { number, key, engine }
    }
}

/// It repeats, even if its sound is no loop.
pub const TG_PLAY_LOOP: u32 = 1;
/// It has a `priority`, in place of its sound's.
pub const TG_PLAY_PRIORITY: u32 = 2;

/// How a sound is played.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TgPlayOptions {
    /// The struct's `sizeof`.
    pub size: u32,
    /// Any of `TG_PLAY_...`.
    pub flags: u32,
    /// On top of its sound's.
    pub gain_db: f32,
    /// A factor on its sound's. 0 stands for 1.
    pub pitch: f32,
    /// From -1, left, to 1.
    pub pan: f32,
    /// The higher keeps its voice when there are too many.
    pub priority: i32,
    /// Where on its timeline it starts.
    pub start_s: f64,
    /// For how long it fades in.
    pub fade_in_s: f64,
    /// The frame of the engine's clock on which it starts, or at once if that has passed.
    pub frame: u64,
    /// In place of its sound's.
    pub bus: *const c_char,
    /// A context tag, for its sound's variants.
    pub tag: *const c_char,
    /// The place of a sound that has no emitter.
    pub pose: *const TgPose,
    /// What it is attached to.
    pub emitter: TgEmitter,
}

unsafe impl Growable for TgPlayOptions {}

pub(crate) unsafe fn read_play(sound: *const c_char, options: *const TgPlayOptions) -> Result<Play, Failure> {
    let options = unsafe { read_options(options, "options") }?;
    let mut play = Play::new(unsafe { text(sound, "sound") }?)
        .gain_db(options.gain_db)
        .pitch(if options.pitch == 0.0 { 1.0 } else { options.pitch })
        .pan(options.pan)
        .start_s(options.start_s)
        .at_frame(options.frame);
    if options.flags & TG_PLAY_LOOP != 0 {
        play = play.looping(true);
    }
    if options.flags & TG_PLAY_PRIORITY != 0 {
        play = play.priority(options.priority);
    }
    if options.fade_in_s != 0.0 {
        play = play.fade_in(tween(options.fade_in_s));
    }
    if let Some(bus) = unsafe { optional_text(options.bus, "bus") }? {
        play = play.bus(bus);
    }
    if let Some(tag) = unsafe { optional_text(options.tag, "tag") }? {
        play = play.context(tag);
    }
    if !options.pose.is_null() {
        play = play.pose(unsafe { read_pose(options.pose) }?);
    }
    if let Some(emitter) = options.emitter.optional_id() {
        play = play.emitter(emitter);
    }
    Ok(play)
}

/// Plays a sound. `options` and `voice` may be null. A limit that refuses it is an event, and no error. Never waits.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tg_play(
    engine: TgEngine,
    sound: *const c_char,
    options: *const TgPlayOptions,
    voice: *mut TgVoice,
) -> TgResult {
    guard(|| {
        let id = handle_of(engine)?.play(unsafe { read_play(sound, options) }?)?;
        unsafe { offer(voice, id.into()) };
        Ok(())
    })
}

/// Fades a play out and ends it. Here and in other calls, a time of 0 is the default, which doesn't click. Never waits.
#[unsafe(no_mangle)]
pub extern "C" fn tg_voice_stop(engine: TgEngine, voice: TgVoice, fade_s: f64) -> TgResult {
    guard(|| Ok(handle_of(engine)?.stop(voice.id()?, tween(fade_s))?))
}

/// Fades a play out and stops its clock. Never waits.
#[unsafe(no_mangle)]
pub extern "C" fn tg_voice_pause(engine: TgEngine, voice: TgVoice, fade_s: f64) -> TgResult {
    guard(|| Ok(handle_of(engine)?.pause(voice.id()?, tween(fade_s))?))
}

/// Fades a paused play back in. Never waits.
#[unsafe(no_mangle)]
pub extern "C" fn tg_voice_resume(engine: TgEngine, voice: TgVoice, fade_s: f64) -> TgResult {
    guard(|| Ok(handle_of(engine)?.resume(voice.id()?, tween(fade_s))?))
}

/// Moves a play along its timeline. Never waits.
#[unsafe(no_mangle)]
pub extern "C" fn tg_voice_seek(engine: TgEngine, voice: TgVoice, position_s: f64) -> TgResult {
    guard(|| Ok(handle_of(engine)?.seek(voice.id()?, position_s)?))
}

/// Crossfades a play to another bus. Never waits.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tg_voice_route(engine: TgEngine, voice: TgVoice, bus: *const c_char) -> TgResult {
    guard(|| Ok(handle_of(engine)?.route(voice.id()?, unsafe { text(bus, "bus") }?)?))
}

/// Tweens a play's `gain_db`, `pitch`, `pan`, `tempo`, `spatial_blend`, `spread`, or a key that its sound exposes. Never waits.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tg_voice_set(
    engine: TgEngine,
    voice: TgVoice,
    key: *const c_char,
    value: f32,
    over_s: f64,
) -> TgResult {
    guard(|| Ok(handle_of(engine)?.set_voice(voice.id()?, unsafe { text(key, "key") }?, value, tween(over_s))?))
}

/// Moves a positional play, with its emitter if it has one. Never waits.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tg_voice_move(engine: TgEngine, voice: TgVoice, pose: *const TgPose) -> TgResult {
    guard(|| Ok(handle_of(engine)?.move_voice(voice.id()?, unsafe { read_pose(pose) }?)?))
}

/// Names a play, so that commands can use it and it can be found after `tg_restore`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tg_voice_name(engine: TgEngine, voice: TgVoice, name: *const c_char) -> TgResult {
    guard(|| {
        let name = unsafe { text(name, "name") }?;
        let voice = voice.id()?;
        with_engine(engine, |engine| engine.name_voice(voice, name))
    })
}

/// Finds a play by its name. The handle is null if the command that gave the name started no play.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tg_voice_named(engine: TgEngine, name: *const c_char, voice: *mut TgVoice) -> TgResult {
    guard(|| {
        let name = unsafe { text(name, "name") }?;
        let voice = unsafe { out(voice, "voice") }?;
        voice.write(with_engine(engine, |engine| engine.voice_named(name))?.map(Into::into).unwrap_or_default());
        Ok(())
    })
}

/// What a play is doing.
#[repr(i32)]
#[derive(Clone, Copy)]
pub enum TgPlayState {
    /// It has ended, or was refused.
    Stopped = 0,
    /// It has yet to start.
    Waiting = 1,
    /// It is being rendered.
    Playing = 2,
    /// It keeps time in silence, since it is out of earshot or has lost its place.
    Virtual = 3,
    /// It or its bus is paused.
    Paused = 4,
    /// It is fading out, or playing its ending.
    Stopping = 5,
}

/// What a play is doing, and where it is.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TgVoiceStatus {
    /// The struct's `sizeof`.
    pub size: u32,
    /// What it is doing.
    pub state: TgPlayState,
    /// Its place on its timeline.
    pub position_s: f64,
    /// The length of that, or 0 if it has no end.
    pub length_s: f64,
    /// For a line, its RMS amplitude over the last 20 ms. It can move a speaker's lips.
    pub level: f32,
}

// It is only ever written, so `state` never holds a caller's bytes.
unsafe impl Growable for TgVoiceStatus {}

/// Fills in what a play is doing. Never waits.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tg_voice_status(engine: TgEngine, voice: TgVoice, status: *mut TgVoiceStatus) -> TgResult {
    guard(|| {
        let status = unsafe { OutStruct::new(status, "status") }?;
        let found = handle_of(engine)?.status(voice.id()?)?;
        let state = match found.state {
            PlayState::Waiting => TgPlayState::Waiting,
            PlayState::Playing => TgPlayState::Playing,
            PlayState::Virtual => TgPlayState::Virtual,
            PlayState::Paused => TgPlayState::Paused,
            PlayState::Stopping => TgPlayState::Stopping,
            _ => TgPlayState::Stopped,
        };
        status.write(TgVoiceStatus {
            size: 0,
            state,
            position_s: found.position_s,
            length_s: found.length_s,
            level: found.level,
        });
        Ok(())
    })
}
