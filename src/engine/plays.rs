//! The engine's calls on a play. Each one's commands go to the renderer as its lock is dropped.

use super::Engine;
use crate::sounds::{PlayStatus, VoiceParam};
use crate::{Error, Play, Tween, VoiceId};

impl Engine {
    /// Plays a sound, a [`Clip`](crate::Clip), or a [`Play`] with options. It never recompiles.
    ///
    /// An unknown sound or a missing clip is an error and an event. A cooldown or a limit refuses by an event alone.
    pub fn play(&mut self, play: impl Into<Play>) -> Result<VoiceId, Error> {
        let play = play.into();
        Ok(self.lock().director.play(&play)?)
    }

    /// Fades a play out and ends it.
    pub fn stop(&mut self, voice: VoiceId, tween: Tween) -> Result<(), Error> {
        Ok(self.lock().director.stop(voice, tween)?)
    }

    /// Stops every play on a bus and its children, and the music if it plays there.
    pub fn stop_bus(&mut self, bus: &str, tween: Tween) -> Result<(), Error> {
        Ok(self.lock().director.stop_bus(bus, tween)?)
    }

    /// Stops every play of a sound and of those below its name, as `gun` stops `gun.near` too.
    pub fn stop_sound(&mut self, sound: &str, tween: Tween) -> Result<(), Error> {
        Ok(self.lock().director.stop_sound(sound, tween)?)
    }

    /// Fades a play out and stops its clock, with its fades and tweens.
    pub fn pause(&mut self, voice: VoiceId, tween: Tween) -> Result<(), Error> {
        Ok(self.lock().director.set_paused(voice, true, tween)?)
    }

    /// Fades a paused play back in.
    pub fn resume(&mut self, voice: VoiceId, tween: Tween) -> Result<(), Error> {
        Ok(self.lock().director.set_paused(voice, false, tween)?)
    }

    /// Moves a play along its timeline, between two short fades. Every layer goes to where it would have been by then.
    pub fn seek(&mut self, voice: VoiceId, position_s: f64) -> Result<(), Error> {
        Ok(self.lock().director.seek(voice, position_s)?)
    }

    /// Crossfades a play to another bus.
    pub fn route(&mut self, voice: VoiceId, bus: &str) -> Result<(), Error> {
        Ok(self.lock().director.route(voice, bus)?)
    }

    /// Tweens a play's `gain_db`, `pitch` or `pan`, on top of its sound's, its `tempo`, a positional one's `spatial_blend` or
    /// `spread`, or a key of its source, its effects or its template's. The key is a name or a [`VoiceParam`].
    pub fn set_voice<'a>(
        &mut self,
        voice: VoiceId,
        key: impl Into<VoiceParam<'a>>,
        value: f32,
        tween: Tween,
    ) -> Result<(), Error> {
        Ok(self.lock().director.set_voice(voice, key.into(), value, tween)?)
    }

    /// What a play is doing, and where it is.
    pub fn status(&self, voice: VoiceId) -> Result<PlayStatus, Error> {
        Ok(self.lock().director.status(voice)?)
    }

    /// Whether a play goes on until it is stopped, as a loop, a scatterer or a push source does.
    pub fn is_endless(&self, voice: VoiceId) -> bool {
        self.lock().director.is_endless(voice)
    }

    /// Whether a play has yet to end.
    pub fn is_playing(&self, voice: VoiceId) -> bool {
        self.lock().director.is_playing(voice).unwrap_or(false)
    }
}
