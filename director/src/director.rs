//! Ties the stage, the music and the dialogue together, and runs their clocks.

use std::collections::BTreeSet;

use tonegraph_graph::GraphError;
use tonegraph_graph::voice::{VoiceLimit, VoiceTemplate};
use tonegraph_mixer_model::BuildNode;
use tonegraph_scheduler::RefuseReason;
use tonegraph_scheduler::{Controller, StopReason, Tween};

use crate::dialogue::Dialogue;
use crate::music::Music;
use crate::stage::Cue;
use crate::{
    ClipBank, Definition, Desk, EmitterId, EventKind, Goal, LinePriority, MusicCommand, MusicState, Play, Pose,
    SoundError, Stage, Steps, Switch, VoiceId,
};

/// Everything above the scheduler that doesn't touch a file or a device.
pub struct Director {
    /// Sounds, clips and plays.
    pub stage: Stage,
    music: Music,
    dialogue: Dialogue,
    /// A level has been loaded, and the music has yet to follow.
    awaits_level: bool,
    /// The plays whose clips will be loaded once a fade has made room for them.
    deferred: Vec<(VoiceId, Play)>,
    /// The settings that a profile's budgets can lower.
    max_voices: usize,
    clip_memory_mb: Option<f64>,
}

impl Director {
    /// `controller` must be running `desk`'s graph, with `template` as its default voice.
    pub fn new(
        mut controller: Controller,
        mut desk: Desk,
        template: VoiceTemplate,
        (clip_memory_mb, hrtf_voices): (Option<f64>, usize),
    ) -> Result<Self, SoundError> {
        desk.introduce(&mut controller)?;
        let (max_voices, stage) = (controller.settings().max_voices, Stage::new(controller, desk, template));
        let mut director = Self {
            stage,
            music: Music::default(),
            dialogue: Dialogue::default(),
            awaits_level: false,
            deferred: Vec::new(),
            max_voices,
            clip_memory_mb,
        };
        director.stage.world.hrtf_voices = hrtf_voices;
        director.follow_budgets()?;
        Ok(director)
    }

    /// Adds a definition, or replaces the one of its kind and name.
    pub fn define(&mut self, definition: Definition) -> Result<(), SoundError> {
        match definition {
            Definition::Parameter(parameter) => self.stage.define_parameter(parameter),
            Definition::Playback(profile) => self.stage.define_playback(*profile),
            Definition::Sound(sound) => self.stage.define_sound(*sound),
            Definition::Playlist(playlist) => self.music.define(*playlist, &self.stage),
            Definition::Zone(zone) => self.stage.define_zone(*zone),
            Definition::Wall(wall) => self.stage.define_wall(wall),
            Definition::Tone(tone) => self.stage.define_tone(tone),
        }
    }

    /// Goes over to another mixer, in one commit with any `steps`. Call [`settle`](Self::settle) afterwards.
    pub fn reconcile<E: From<SoundError> + From<GraphError>>(
        &mut self,
        goal: Goal,
        steps: Option<Steps<'_, E>>,
        build: BuildNode<'_, E>,
    ) -> Result<(), E> {
        let clearing = self.stage.clearing_for(&goal.mixer);
        let heirs = self.stage.heirs_in(&goal.mixer);
        let Stage { desk, controller, .. } = &mut self.stage;
        let (is_new_level, is_new_profile) =
            (goal.mixer.has_changed_level(&desk.mixer), goal.mixer.profile() != desk.mixer.profile());
        let old_group = desk.mixer.level().map(|level| ClipBank::group_of(level.name()));
        let mut old_rules: BTreeSet<_> = desk.mixer.ducks().into_iter().map(|duck| duck.name().clone()).collect();
        for event in desk.reconcile(goal, steps, controller, build)? {
            self.stage.announce(event);
        }
        self.stage.follow_heirs(&heirs);
        if let Some(clearing) = clearing {
            self.stage.clear_rooms(clearing);
        }
        // A rule that has gone can't report the end of its own release.
        self.stage.desk.mixer.ducks().into_iter().for_each(|duck| _ = old_rules.remove(duck.name()));
        old_rules.into_iter().for_each(|rule| self.stage.announce(EventKind::Ducking { rule, active: false }));
        if is_new_profile {
            self.follow_budgets()?;
        }
        self.stage.follow_mixer(None);
        if is_new_level {
            self.stage.leave_level();
            let new_group = self.stage.level().map(ClipBank::group_of);
            self.stage.clips.exchange(old_group, new_group);
            self.awaits_level = true;
        }
        self.music.follow_pause(&mut self.stage);
        self.dialogue.follow_pause(&self.stage);
        Ok(())
    }

    fn follow_budgets(&mut self) -> Result<(), SoundError> {
        let profile = self.stage.desk.mixer.profile().cloned().unwrap_or_default();
        let budget_mb = self.clip_memory_mb.into_iter().chain(profile.clip_memory_mb).reduce(f64::min);
        self.stage.clips.budget = budget_mb.map(|mb| (mb * f64::from(1 << 20)) as usize);
        let voices = self.max_voices.min(profile.max_voices.unwrap_or(usize::MAX));
        self.stage.controller.limit_voices(VoiceLimit { voices, stealing: profile.stealing })?;
        self.stage.follow_mixer(Some(voices));
        Ok(())
    }

    /// Sets how many voices are rendered at once, within the profile's budget. The pool grows if it must.
    pub fn set_max_voices(&mut self, voices: usize) -> Result<(), SoundError> {
        let before = std::mem::replace(&mut self.max_voices, voices);
        self.follow_budgets().inspect_err(|_| self.max_voices = before)
    }

    /// Plays something. A refusal is an event, and an error too if the play itself is at fault.
    pub fn play(&mut self, play: &Play) -> Result<VoiceId, SoundError> {
        if play.pose.is_some() || play.emitter.is_some() {
            self.stage.steer();
        }
        let id = self.stage.reserve(play);
        if self.stage.waits_for_room(play) {
            self.deferred.push((id, play.clone()));
            return Ok(id);
        }
        self.stage.launch(id, play, Cue::default()).map(|_| id)
    }

    /// Queues a line.
    pub fn say(&mut self, play: Play, priority: LinePriority) -> Result<VoiceId, SoundError> {
        self.dialogue.say(play, priority, &mut self.stage)
    }

    /// Fades a play out, or takes a line out of the queue.
    pub fn stop(&mut self, id: VoiceId, tween: Tween) -> Result<(), SoundError> {
        if let Some(index) = self.deferred.iter().position(|(deferred, _)| *deferred == id) {
            self.deferred.remove(index);
            self.stage.refuse(id, RefuseReason::Cancelled, self.stage.time());
        } else if !self.dialogue.note_stop(id, tween.frame().unwrap_or(0).max(self.stage.time()), &mut self.stage) {
            self.stage.stop(id, tween, StopReason::Explicit)?;
        }
        self.settle();
        Ok(())
    }

    /// Freezes a play, or lets it go on.
    pub fn set_paused(&mut self, id: VoiceId, is_paused: bool, tween: Tween) -> Result<(), SoundError> {
        self.stage.set_paused(id, is_paused, tween)?;
        self.dialogue.note_pause(id, is_paused, &self.stage);
        Ok(())
    }

    /// Moves a play's playheads.
    pub fn seek(&mut self, id: VoiceId, position_s: f64) -> Result<(), SoundError> {
        self.stage.seek(id, position_s)?;
        self.dialogue.note_seek(id, position_s, &self.stage);
        Ok(())
    }

    /// Moves a positional play, or a line that is waiting.
    pub fn move_voice(&mut self, id: VoiceId, pose: &Pose) -> Result<(), SoundError> {
        self.stage.move_voice(id, pose)?;
        let Some((_, play)) = self.dialogue.plays().find(|(line, _)| *line == id) else { return Ok(()) };
        if let Some(emitter) = play.emitter {
            play.pose = None;
            return self.stage.move_emitter(emitter, pose);
        }
        play.pose
            .iter_mut()
            .for_each(|own| *own = Pose { at: pose.at.or(own.at), facing: pose.facing.or(own.facing), ..*own });
        Ok(())
    }

    /// Removes an emitter. Its loops are stopped, and its one-shots and lines play out where it was.
    pub fn remove_emitter(&mut self, emitter: EmitterId) -> Result<(), SoundError> {
        let (pose, privacy) = self.stage.remove_emitter(emitter)?;
        for (_, play) in self.dialogue.plays().filter(|(_, play)| play.emitter == Some(emitter)) {
            (play.emitter, play.pose, play.privacy) = (None, play.pose.or(pose), play.privacy.or(Some(privacy)));
        }
        Ok(())
    }

    /// Sets the game's state, which picks a playlist.
    pub fn set_state(&mut self, state: &str) {
        self.music.set_state(state.into(), &mut self.stage);
        self.settle();
    }

    /// Steers the music by hand.
    pub fn music(&mut self, command: &MusicCommand) -> Result<(), SoundError> {
        self.music.obey(command, &mut self.stage)?;
        self.music.follow_pause(&mut self.stage);
        self.settle();
        Ok(())
    }

    /// Plays a sound over the music, on its next beat or bar.
    pub fn stinger(&mut self, play: Play, on: Switch) -> Result<VoiceId, SoundError> {
        self.music.stinger(play, on, &mut self.stage)
    }

    /// What the music is doing, as far as it has been heard.
    pub fn music_state(&self) -> MusicState {
        self.stage.journal.music_state
    }

    /// Does what is due now.
    pub fn settle(&mut self) {
        self.advance(self.stage.time() + 1, false);
    }

    /// Does what is due before `horizon`. `holds` keeps each step in the queue until its time, so that it lands in the
    /// same block however far ahead it was sent. That also holds up whatever is sent after it.
    pub fn advance(&mut self, horizon: u64, holds: bool) {
        // A level's music may be among the level's clips.
        if self.awaits_level && !self.stage.clips.is_loading() {
            self.awaits_level = false;
            self.music.change_level(&mut self.stage);
        }
        if !self.stage.clips.is_loading() && std::mem::take(&mut self.stage.clips.has_grown) {
            self.music.retry(&self.stage);
        }
        if !self.stage.clips.is_loading() {
            let ready: Vec<_> = self.deferred.extract_if(.., |(_, play)| !self.stage.waits_for_room(play)).collect();
            for (id, play) in ready {
                // A refusal is an event.
                let _ = self.stage.launch(id, &play, Cue::default());
            }
        }
        loop {
            let (music, dialogue) = (self.music.due(&self.stage), self.dialogue.due(&self.stage));
            let Some(due) = music.into_iter().chain(dialogue).min().filter(|&due| due < horizon) else { return };
            if holds {
                self.stage.controller.hold_until(due);
            }
            if music == Some(due) { self.music.step(&mut self.stage) } else { self.dialogue.step(&mut self.stage) }
        }
    }

    /// Asks again for the clips that unloaded ones had left no room for, if they fit now. Returns whether any does.
    pub fn retry_crowded_clips(&mut self) -> bool {
        !self.awaits_level && self.stage.retry_crowded_clips(self.music.leaving())
    }

    /// The frame of the next step of the music or the dialogue.
    pub fn next_step(&self) -> Option<u64> {
        self.music.due(&self.stage).into_iter().chain(self.dialogue.due(&self.stage)).min()
    }

    /// The frame of the world's next tick, unless it is at rest.
    pub fn next_tick(&self) -> Option<u64> {
        self.stage.world.pace.due(self.stage.controller.landing_frame())
    }

    /// Whether the program moves things itself, so that ticks that were sent ahead would hold it up.
    pub fn is_steered(&self) -> bool {
        self.stage.world.pace.is_steered
    }

    /// Ticks the world: held until `frame`, or else with the next block.
    pub fn tick(&mut self, frame: Option<u64>) {
        frame.into_iter().for_each(|frame| self.stage.controller.hold_until(frame));
        let cue_frame = std::mem::replace(&mut self.stage.cue_frame, frame);
        self.stage.tick();
        self.stage.cue_frame = cue_frame;
    }

    /// Ticks the world if something has happened that must not wait.
    pub fn tick_if_hurried(&mut self) {
        if self.stage.world.pace.is_hurried() {
            self.stage.tick();
        }
    }

    /// The sounds of the line that is being said, and of those that wait.
    pub fn lines(&mut self) -> Vec<String> {
        self.dialogue.plays().filter_map(|(line, _)| self.stage.sound_name(line)).collect()
    }

    /// Fades out every play, the music and the dialogue. The zones' loops come back.
    pub fn stop_all(&mut self) -> Result<(), SoundError> {
        self.music(&MusicCommand::Stop)?;
        // The latest first, so that no waiting line gets a turn.
        self.stage.all_plays().into_iter().rev().try_for_each(|id| self.stop(id, Tween::default()))
    }

    /// Fades out everything, and reports each play as ended.
    pub fn shut_down(&mut self) {
        self.music.cut(StopReason::Shutdown, &mut self.stage);
        self.dialogue.forget();
        self.deferred.clear();
        self.stage.world.is_hushed = true;
        self.stage.end_all();
    }
}
