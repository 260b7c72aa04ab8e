//! The music's state machine. It sends each track a little ahead, anchored to the one before.

use std::collections::BTreeMap;
use std::sync::Arc;

use tonegraph_mixer_model::Name;
use tonegraph_scheduler::{Anchor, Easing, StopReason, Tween};

use super::playing::{Cursor, Playing};
use super::{BUS, MusicState, Playlist, Switch};
use crate::clock::{Clock, LEAD_S};
use crate::stage::Cue;
use crate::{EventKind, Play, SoundError, Stage, VoiceId};

/// A change that is waiting for its moment.
pub(super) struct Wanted {
    /// `None` is silence.
    pub cursor: Option<Cursor>,
    pub earliest: u64,
    pub switch: Switch,
    pub fade: Option<u64>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Step {
    EndFade,
    Switch,
    NextTrack,
    Beat,
}

#[derive(Default)]
pub(crate) struct Music {
    pub(super) playlists: BTreeMap<Name, Arc<Playlist>>,
    pub(super) bookmarks: BTreeMap<Name, Cursor>,
    pub(super) game_state: Name,
    pub(super) current: Option<Playing>,
    pub(super) wanted: Option<Wanted>,
    /// A playlist of which no track could be played. It is tried again when more clips have been loaded.
    pub(super) stalled: Option<Cursor>,
    /// Earlier tracks that may still sound, and when the last fade ends.
    pub(super) retiring: Vec<VoiceId>,
    fading_until: Option<u64>,
    /// Paused by hand, apart from its bus.
    pub(super) is_held: bool,
    clock: Clock,
    /// Nothing can change before this, since that much has been sent.
    committed_until: u64,
    reported: (MusicState, Option<Name>),
}

impl Music {
    pub(super) fn playlist(&self) -> Option<&Playlist> {
        self.current.as_ref().map(|current| &*current.cursor.playlist)
    }

    /// The track that is about to give way.
    pub fn leaving(&self) -> Option<VoiceId> {
        self.wanted.as_ref().and(self.current.as_ref()).map(|current| current.voice)
    }

    pub(super) fn earliest(&self, stage: &Stage) -> u64 {
        self.clock.time(stage.time()).max(self.committed_until)
    }

    pub fn follow_pause(&mut self, stage: &mut Stage) {
        self.clock.set_paused(self.is_held || stage.desk.mixer.is_paused(BUS), stage.time(), stage.declick_frames());
        // What was asked for during a pause happens after it.
        let now = self.clock.time(stage.time());
        self.wanted.iter_mut().for_each(|wanted| wanted.earliest = wanted.earliest.max(now));
        self.report(stage.time(), stage);
    }

    /// The next thing to do: when to do it, what it is, and the time that it is for.
    fn next_step(&self, stage: &Stage) -> Option<(u64, Step, u64)> {
        let (current, lead) = (self.current.as_ref(), stage.frames(LEAD_S));
        let handover = current.and_then(|current| current.handover(stage));
        let switch = self.wanted.as_ref().map(|wanted| {
            let overlap = wanted.cursor.as_ref().map_or(0, |cursor| cursor.crossfade(stage));
            let earliest = wanted.earliest.max(self.committed_until);
            let point = current.map_or(earliest, |current| current.next_point(wanted.switch, earliest, overlap));
            // The end of a track is as good as a bar line.
            handover.filter(|&handover| handover >= earliest).map_or(point, |handover| handover.min(point))
        });
        let beat = current.and_then(|current| current.beat_time(current.next_beat));
        let steps = [
            (self.fading_until, Step::EndFade, 0),
            (switch, Step::Switch, lead),
            (handover, Step::NextTrack, lead),
            (beat, Step::Beat, 0),
        ];
        steps.into_iter().filter_map(|(time, step, lead)| Some((time?.saturating_sub(lead), step, time?))).min()
    }

    /// The frame on which there is next something to do.
    pub fn due(&self, stage: &Stage) -> Option<u64> {
        self.next_step(stage).filter(|_| !self.clock.is_paused()).map(|(due, ..)| self.clock.frame(due))
    }

    pub fn step(&mut self, stage: &mut Stage) {
        let Some((_, step, time)) = self.next_step(stage) else { return };
        match step {
            Step::Beat => return self.announce_beats(time + 1, stage),
            Step::EndFade => self.fading_until = None,
            Step::Switch => self
                .wanted
                .take()
                .into_iter()
                .for_each(|wanted| self.hand_over(wanted.cursor, wanted.fade, time, stage)),
            Step::NextTrack => {
                self.hand_over(self.current.as_ref().and_then(|current| current.cursor.next()), None, time, stage)
            }
        }
        self.report(self.clock.frame(time), stage);
    }

    fn hand_over(&mut self, next: Option<Cursor>, fade: Option<u64>, time: u64, stage: &mut Stage) {
        self.announce_beats(time, stage);
        let (old, frame) = (self.current.take(), self.clock.frame(time));
        let usual = next.as_ref().or(old.as_ref().map(|old| &old.cursor)).map_or(0, |cursor| cursor.crossfade(stage));
        let left = old.as_ref().and_then(|old| old.end()).map(|end| end.saturating_sub(time));
        // Within a playlist the fade is cut to fit what is left of the track. At the very start there is nothing to fade from.
        let is_same_list =
            old.as_ref().zip(next.as_ref()).is_some_and(|(old, next)| old.cursor.playlist.name == next.playlist.name);
        let fade =
            if frame == 0 { 0 } else { fade.unwrap_or(usual).min(left.filter(|_| is_same_list).unwrap_or(u64::MAX)) };
        let tween = Tween::seconds(fade as f64 / f64::from(stage.sample_rate())).easing(Easing::EqualPower);
        let tween = Some(tween).filter(|_| fade >= stage.declick_frames());

        stage.controller.begin_group();
        if let Some(old) = &old {
            self.bookmarks.insert(old.cursor.playlist.name.clone(), old.bookmark(time, stage));
            self.retiring.retain(|&voice| stage.is_playing(voice));
            self.retiring.push(old.voice);
            if left != Some(0) {
                let _ = stage.stop(old.voice, tween.unwrap_or_default().at_frame(frame), StopReason::Faded);
                let gone = time + fade.max(stage.declick_frames()).min(left.unwrap_or(u64::MAX));
                self.fading_until = self.fading_until.max(Some(gone).filter(|_| tween.is_some()));
            }
        }
        let entered = old.as_ref().filter(|_| is_same_list).map_or(time, |old| old.entered);
        let anchor = old.and_then(|old| old.launched.anchor(time - old.start));
        // A track that can't be played is reported, and the next one tried.
        let tries = next.as_ref().map_or(0, |next| next.playlist.tracks.len());
        let mut candidates = std::iter::successors(next.clone(), Cursor::next).take(tries);
        if next.as_ref().is_none_or(|next| !stage.waits_for_room(&Play::new(&*next.track(stage).sound))) {
            self.current = candidates.find_map(|cursor| start(cursor, (time, frame), entered, tween, anchor, stage));
        }
        self.stalled = next.filter(|_| self.current.is_none());
        stage.controller.end_group();
        self.committed_until = time;
    }

    /// Plays a sound over the music, on its next beat or bar.
    pub fn stinger(&self, play: Play, switch: Switch, stage: &mut Stage) -> Result<VoiceId, SoundError> {
        let (now, id) = (self.earliest(stage), stage.reserve(&play));
        let point = self.current.as_ref().map(|current| {
            let time = current.next_point(switch, now, 0).min(current.handover(stage).unwrap_or(u64::MAX)).max(now);
            (self.clock.frame(time), current.launched.anchor(time - current.start))
        });
        let (frame, anchor) = point.filter(|_| switch != Switch::Now).unwrap_or((0, None));
        stage.launch(id, &play.at_frame(frame), Cue { anchor, bus: Some(BUS) }).map(|_| id)
    }

    fn announce_beats(&mut self, until: u64, stage: &mut Stage) {
        let Some(current) = &mut self.current else { return };
        while let Some((time, (_, beats))) =
            current.beat_time(current.next_beat).filter(|&time| time < until).zip(current.metre)
        {
            let (frame, bar, beat) = (
                self.clock.frame(time),
                current.next_beat / u64::from(beats) + 1,
                (current.next_beat % u64::from(beats)) as u32 + 1,
            );
            (beat == 1).then(|| stage.journal.foretell(frame, EventKind::Bar { bar }));
            stage.journal.foretell(frame, EventKind::Beat { bar, beat });
            current.next_beat += 1;
        }
    }

    fn report(&mut self, frame: u64, stage: &mut Stage) {
        let state = match (self.current.is_some(), self.fading_until.is_some()) {
            (false, false) => MusicState::Idle,
            _ if self.clock.is_paused() => MusicState::Paused,
            (true, false) => MusicState::Playing,
            (true, true) => MusicState::Crossfading,
            (false, true) => MusicState::Stopping,
        };
        let now = (state, self.playlist().map(|playlist| playlist.name.clone()));
        if std::mem::replace(&mut self.reported, now.clone()) != now {
            // Never ahead of a change that has been sent already, or the two would be read in the wrong order.
            stage.journal.foretell(
                frame.max(self.clock.frame(self.committed_until)),
                EventKind::MusicState { state, playlist: now.1 },
            );
        }
    }

    pub(super) fn is_paused(&self) -> bool {
        self.clock.is_paused()
    }

    /// Ends every track at once, and the pause by hand with them.
    pub fn cut(&mut self, reason: StopReason, stage: &mut Stage) {
        if let Some(current) = self.current.take() {
            self.bookmarks.insert(current.cursor.playlist.name.clone(), current.bookmark(self.earliest(stage), stage));
            self.retiring.push(current.voice);
        }
        self.retiring.drain(..).for_each(|voice| _ = stage.stop(voice, Tween::default(), reason));
        (self.wanted, self.stalled, self.fading_until, self.is_held) = (None, None, None, false);
        self.report(stage.time(), stage);
    }
}

fn start(
    cursor: Cursor,
    (time, frame): (u64, u64),
    entered: u64,
    fade_in: Option<Tween>,
    anchor: Option<Anchor>,
    stage: &mut Stage,
) -> Option<Playing> {
    let track = cursor.track(stage).clone();
    let play =
        Play { fade_in, keeps_time: true, ..Play::new(&*track.sound).start_s(cursor.position_s).at_frame(frame) };
    let voice = stage.reserve(&play);
    let launched = stage.launch(voice, &play, Cue { anchor, bus: Some(BUS) }).ok()??;
    let frames_per_minute = 60.0 * f64::from(stage.sample_rate()) / f64::from(launched.pitch);
    let metre = track
        .bpm
        .or(cursor.playlist.bpm)
        .map(|bpm| (frames_per_minute / bpm, track.beats_per_bar.unwrap_or(cursor.playlist.beats_per_bar)));
    let skipped = stage.frames(cursor.position_s / f64::from(launched.pitch));
    let bus = stage.sound_of(&play).ok()?.and_then(|(_, sound)| sound.definition.bus.clone()).unwrap_or(BUS.into());
    let mut playing = Playing { cursor, bus, voice, launched, start: time, entered, skipped, metre, next_beat: 0 };
    playing.next_beat = playing.beat_from(time, 1);
    Some(playing)
}
