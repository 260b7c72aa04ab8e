//! Starts and steers plays, lines and the music.

use std::ops::Range;

use tonegraph_scheduler::{Start, StopReason, Tween};

use super::Director;
use crate::dialogue::{Dialogue, LinePriority};
use crate::error::SoundError;
use crate::events::Event;
use crate::ids::{EmitterId, PlayKey, VoiceId};
use crate::music::{MusicCommand, MusicPosition, Switch};
use crate::plays::PlayRecord;
use crate::plays::{Context, Play, PlayStatus, Purpose, Values, VoiceParam, control, nodes, reports};
use crate::plays::{PlayOrigin, forecast, start};
use crate::world::Pose;

impl Director {
    /// Plays something. A refusal is an event, and an error too if the request itself is at fault.
    pub fn play(&mut self, request: &Play) -> Result<VoiceId, SoundError> {
        self.start(request, PlayOrigin::default())
    }

    /// Plays a sound over the music, on its next beat or bar.
    pub fn stinger(&mut self, request: &Play, on: Switch) -> Result<VoiceId, SoundError> {
        let start = Start::OnBoundary { boundary: on.into(), frame: self.controller.time(), is_stinger: true };
        self.start(request, PlayOrigin { purpose: Purpose::Stinger, start: Some(start), ..PlayOrigin::default() })
    }

    fn start(&mut self, request: &Play, origin: PlayOrigin) -> Result<VoiceId, SoundError> {
        let mut context = self.context();
        if request.pose.is_some() || request.emitter.is_some() {
            context.world.steer();
        }
        let id = start::reserve(request, &mut context);
        start::start(id, request, origin, &mut context)?;
        Ok(id)
    }

    /// Queues a line.
    pub fn say(&mut self, request: &Play, priority: LinePriority) -> Result<VoiceId, SoundError> {
        let (mut context, choosers) = self.lend();
        choosers.dialogue.say(request, priority, &mut context)
    }

    /// Runs a command on a play, unless that has ended.
    pub(super) fn on_play(
        &mut self,
        play: VoiceId,
        command: impl FnOnce(PlayKey, &mut Context<'_>) -> Result<(), SoundError>,
    ) -> Result<(), SoundError> {
        self.plays.find(play)?.map_or(Ok(()), |key| command(key, &mut self.context()))
    }

    /// Fades a play out, or takes a line out of the queue.
    pub fn stop(&mut self, play: VoiceId, tween: Tween) -> Result<(), SoundError> {
        if self.plays.find(play)?.is_none() {
            control::stop_lingering(tween, &mut self.context(), |key, _| key == play.key);
        }
        self.on_play(play, |key, context| control::stop(key, tween, StopReason::Explicit, context))
    }

    /// Stops a play's clock, or lets it go on.
    pub fn set_paused(&mut self, play: VoiceId, is_paused: bool, tween: Tween) -> Result<(), SoundError> {
        self.on_play(play, |key, context| control::set_paused(key, is_paused, tween, context))
    }

    /// Moves a play along its timeline.
    pub fn seek(&mut self, play: VoiceId, position_s: f64) -> Result<(), SoundError> {
        self.on_play(play, |key, context| control::seek(key, position_s, context))
    }

    /// Crossfades a play to another bus.
    pub fn route(&mut self, play: VoiceId, bus: &str) -> Result<(), SoundError> {
        self.mixing.mixer().bus(bus)?;
        self.on_play(play, |key, context| {
            context.plays[key].is_routed = true;
            control::route(key, Some(bus), context)
        })
    }

    /// Tweens one of a play's values.
    pub fn set_voice(
        &mut self,
        play: VoiceId,
        param: VoiceParam<'_>,
        value: f32,
        tween: Tween,
    ) -> Result<(), SoundError> {
        self.on_play(play, |key, context| control::set(key, param, value, tween, context))
    }

    /// Moves a positional play.
    pub fn move_voice(&mut self, play: VoiceId, pose: &Pose) -> Result<(), SoundError> {
        pose.check()?;
        self.on_play(play, |key, context| control::move_to(key, pose, context))
    }

    /// Sets the occlusion of a positional play, with its emitter's other plays. See [`set_occlusion`](crate::World::set_occlusion).
    pub fn occlude_voice(&mut self, play: VoiceId, occlusion: Option<f32>) -> Result<(), SoundError> {
        self.on_play(play, |key, context| {
            let record = &context.plays[key];
            let no_place =
                || SoundError::Invalid(format!("`{}` has no position, so nothing can occlude it", record.label));
            context.world.occlude(record.emitter.ok_or_else(no_place)?, occlusion)
        })
    }

    /// What a play is doing, as of the renderer's latest reports.
    pub fn status(&mut self, play: VoiceId) -> Result<PlayStatus, SoundError> {
        self.catch_up();
        let Some(key) = self.plays.find(play)? else { return Ok(PlayStatus::STOPPED) };
        let values = Values { record: &self.plays[key], library: &self.library, world: &self.world };
        Ok(PlayStatus::of(key, values, &self.plays, &self.mixing, &self.controller))
    }

    /// Whether a play has yet to end, as of the renderer's latest reports.
    pub fn is_playing(&mut self, play: VoiceId) -> Result<bool, SoundError> {
        self.catch_up();
        Ok(self.plays.find(play)?.is_some())
    }

    /// Whether a play goes on until it is stopped.
    pub fn is_endless(&self, play: VoiceId) -> bool {
        self.plays.find(play).is_ok_and(|key| key.is_some_and(|key| self.plays[key].is_endless()))
    }

    /// Whether a sound is defined, and none of its clips is still being loaded.
    pub fn is_ready(&self, sound: &str) -> bool {
        self.library.is_ready(&sound.into(), self.mixing.level())
    }

    /// Checks that a handle is one of this engine's emitters.
    pub fn check_emitter(&self, emitter: EmitterId) -> Result<(), SoundError> {
        self.world.emitters.key(emitter).map(drop)
    }

    /// Removes an emitter. Its loops are stopped, and its one-shots and lines play out where it was.
    pub fn remove_emitter(&mut self, emitter: EmitterId) -> Result<(), SoundError> {
        let mut context = self.context();
        let emitter = context.world.emitters.key(emitter)?;
        for key in context.world.emitters.all[emitter].plays.clone() {
            if context.plays.get(key).is_some_and(PlayRecord::is_endless) {
                control::stop(key, Tween::default(), StopReason::Explicit, &mut context)?;
            } else if context.plays.is_node(key) {
                nodes::lose_emitter(key, &mut context);
            }
        }
        context.world.emitters.orphan(emitter);
        Ok(())
    }

    /// Sets the game's state, which picks a playlist.
    pub fn set_state(&mut self, state: &str) {
        let (mut context, choosers) = self.lend();
        choosers.music.set_state(state.into(), &mut context);
    }

    /// Steers the music by hand.
    pub fn music(&mut self, command: &MusicCommand) -> Result<(), SoundError> {
        let (mut context, choosers) = self.lend();
        choosers.music.obey(command, &mut context)
    }

    /// The sounds of the line that is being said, and of those that wait.
    pub fn lines(&self) -> Vec<String> {
        let lines = self.choosers.dialogue.plays(&self.plays);
        lines.into_iter().map(|line| self.plays[line.key].label.to_string()).collect()
    }

    /// Where the music is on a frame near the present one.
    pub fn music_position(&mut self, frame: u64) -> Option<MusicPosition> {
        self.catch_up();
        let (context, choosers) = self.lend();
        choosers.music.position(frame, &context)
    }

    /// The beats, bars and markers of a stretch of frames, if every play goes on as it is.
    pub fn forecast(&mut self, frames: Range<u64>) -> Vec<Event> {
        self.catch_up();
        let (context, choosers) = self.lend();
        forecast::events(frames, choosers.music.track(), &context)
    }

    /// Fades out everything, and reports each play as ended.
    pub fn shut_down(&mut self) {
        self.catch_up();
        let (mut context, choosers) = self.lend();
        choosers.music.shut_down(&mut context);
        choosers.dialogue = Dialogue::default();
        choosers.ambience.is_hushed = true;
        reports::end_all(&mut context);
    }
}
