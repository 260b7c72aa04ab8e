//! Starts a play when its rule is met, and each of its voices when the timeline reaches that.

use tonegraph_graph::BLOCK_FRAMES;

use super::budget::{Applicant, Budget};
use super::context::Context;
use super::gauges::Gauges;
use super::groups::Groups;
use super::play::{Handover, Kind, LivePlay, State};
use super::ranking::Rank;
use super::table::PlayTable;
use super::voice::Phase;
use crate::event::{PlayEvent, RefuseReason, StopReason};
use crate::ids::PlayId;
use crate::rules::{Anchor, GroupLimit, Point, Start};
use crate::tween::{Easing, Glide};

/// The crossfade from a play to the one that replaces it, in fades against clicks.
const REPLACING_DECLICKS: u32 = 3;

/// What became of a play that had yet to start.
pub(super) enum Fate {
    Lives,
    /// Its end has been reported, and it must be removed.
    Ends,
}

/// Borrows what it takes to start plays and voices.
pub(super) struct Starter<'a, 'b> {
    pub table: &'a mut PlayTable,
    pub groups: &'a mut Groups,
    pub budget: &'a Budget,
    pub context: &'a mut Context<'b>,
}

impl Starter<'_, '_> {
    /// Starts whatever of a play is due in this block.
    pub fn start_if_due(&mut self, id: PlayId) -> Fate {
        let Some(play) = self.table.get_mut(id) else { return Fate::Lives };
        match play.state {
            State::Playing => {
                let is_line = play.kind == Kind::Line;
                if self.admit_due_voices(id, self.context.frame, self.context.declick).virtualised > 0 {
                    self.context.report(self.context.frame, id, PlayEvent::Virtualised);
                }
                if is_line {
                    self.readmit_line(id);
                }
                Fate::Lives
            }
            State::Cancelled(reason, frame) => {
                self.context.report(frame, id, PlayEvent::Refused(reason));
                Fate::Ends
            }
            State::Waiting(Start::AtFrame(frame)) => self.start_or_wait(id, frame, Start::AtFrame),
            State::Waiting(Start::After(anchor)) => {
                let frame = self.frame_of(anchor).unwrap_or(anchor.frame);
                self.start_or_wait(id, frame, |frame| Start::After(Anchor { frame, ..anchor }))
            }
            State::Entering(handover) => self.take_over(id, handover),
            State::Waiting(_) | State::Queued | State::Over => Fate::Lives,
        }
    }

    /// The frame on which a leader gets to a point, unless it has ended.
    fn frame_of(&self, anchor: Anchor) -> Option<u64> {
        let leader = self.table.get(anchor.leader)?;
        let frames = match anchor.point {
            Point::Position(position) => leader.frames_until(position, self.context).round(),
            Point::End(delay) => {
                let left = leader.time_left(self.context);
                left.clip_rate?;
                left.frames.ceil() + delay as f64
            }
        };
        Some(self.context.frame_after(frames))
    }

    /// Starts a play that is due on `frame`, or else has it wait by `rule`. A pause makes it wait that much longer.
    fn start_or_wait(&mut self, id: PlayId, frame: u64, rule: impl Fn(u64) -> Start) -> Fate {
        let Some(play) = self.table.get_mut(id) else { return Fate::Lives };
        let is_paused = play.timeline.is_paused();
        if play.is_return && !is_paused {
            // It has been playing all along, so if its command has landed late it is that much further on.
            let late_frames = self.context.frame.saturating_sub(frame);
            play.timeline.clock.position += late_frames as f64 * f64::from(play.timeline.next_speed());
        }
        let frame = frame.max(self.context.frame);
        // One that returns has been playing all along, so it plays through the fade of its pause.
        let is_due = frame < self.context.end() && (!is_paused || (play.is_return && play.timeline.is_running()));
        if let Some(reason) = play.stop_reason.filter(|_| !is_due || play.timeline.fade.has_reached_zero()) {
            let frame = if is_due { frame } else { self.context.frame };
            self.context.report(frame, id, PlayEvent::Started);
            self.context.report(frame, id, PlayEvent::Stopped(reason));
            return Fate::Ends;
        }
        play.timeline.schedule(frame);
        if is_due {
            return self.start(id, frame, frame, self.context.declick);
        }
        if is_paused {
            play.state = State::Waiting(rule(frame.saturating_add(BLOCK_FRAMES as u64)));
            return Fate::Lives;
        }
        play.state = State::Waiting(rule(frame));
        play.timeline.advance_levels();
        for voice in &mut play.voices {
            voice.advance_params(&play.timeline, self.context);
        }
        Fate::Lives
    }

    /// Starts a track or a line whose turn has come.
    fn take_over(&mut self, id: PlayId, handover: Handover) -> Fate {
        let frame = self.context.frame_after(handover.frames);
        let Some((play, leader)) = handover.leader.and_then(|leader| self.table.pair(id, leader)) else {
            return self.start_or_wait(id, frame, Start::AtFrame);
        };
        let is_in_step = play.timeline.is_paused() == leader.timeline.is_paused() && !leader.timeline.is_seeking();
        if play.stop_reason.is_some() || (play.timeline.is_paused() && !(is_in_step && leader.timeline.is_running())) {
            return self.start_or_wait(id, frame, Start::AtFrame);
        }
        if is_in_step {
            // The two share a fade around a pause, as one clip would.
            play.timeline.share_transport(&leader.timeline);
        }
        let is_from_the_top = play.timeline.clock.position == 0.0 && !play.timeline.fade.is_moving();
        if handover.is_join {
            play.joins_rate = leader.time_left(self.context).clip_rate.filter(|_| is_from_the_top);
            // It is about to end, so it must not cost the play that follows it a place.
            leader.uncount(self.context);
            for voice in &mut leader.voices {
                voice.ring_out(self.context.banks);
            }
            self.groups.leave(leader.id.slot());
        }
        if handover.is_join && is_from_the_top {
            // It starts ahead of its position 0, which so falls between frames just where the leader ends.
            play.timeline.schedule(self.context.frame);
            play.timeline.clock.position = -handover.frames * play.timeline.clock.rate;
            self.start(id, self.context.frame, frame, self.context.declick)
        } else if frame < self.context.end() {
            self.start(id, frame, frame, self.context.declick)
        } else {
            self.start_or_wait(id, frame, Start::AtFrame)
        }
    }

    /// Has a play take over the timeline of the one that it replaces, which fades out.
    pub fn replace(&mut self, id: PlayId, old: PlayId) -> Fate {
        let blocks = REPLACING_DECLICKS * self.context.declick.blocks;
        let crossfade = Glide { blocks, easing: Easing::InOut, ..Glide::default() };
        let pair = self.table.pair(id, old).filter(|(_, old)| !matches!(old.state, State::Over | State::Cancelled(..)));
        let Some((play, old)) = pair else {
            self.context.report(self.context.frame, id, PlayEvent::Stopped(StopReason::Finished));
            return Fate::Ends;
        };
        play.kind = old.kind;
        play.timeline = old.timeline;
        play.arrival = old.arrival;
        play.stop_reason = old.stop_reason;
        for (voice, old) in play.voices.iter_mut().zip(&old.voices) {
            voice.inherit_effects(old);
        }
        old.kind = Kind::Free;
        old.is_coasting = false;
        if !old.has_started() {
            play.state = old.state;
            play.is_return = old.is_return;
            old.state = State::Cancelled(RefuseReason::Cancelled, self.context.frame);
            return Fate::Lives;
        }

        play.is_return = true;
        old.stop(StopReason::Faded, crossfade, self.context.frame, self.context);
        old.uncount(self.context);
        self.start(id, self.context.frame, self.context.frame, crossfade)
    }

    /// Starts a play's voices from `frame` on. It is said to start on `start_frame`.
    fn start(&mut self, id: PlayId, frame: u64, start_frame: u64, fade_in: Glide) -> Fate {
        let has_room = self.make_room_in_groups(id);
        let Some(play) = self.table.get_mut(id) else { return Fate::Lives };
        let is_return = play.is_return;
        if !has_room && !is_return {
            self.context.report(start_frame, id, PlayEvent::Refused(RefuseReason::Concurrency));
            return Fate::Ends;
        }
        self.groups.join(id.slot(), play.groups.iter().flatten().map(|limit| limit.group));
        play.state = State::Playing;
        if frame > self.context.frame {
            // A ramp spans a whole block, so a fade that joined one partway would start with a step.
            play.timeline.fade.wait();
        }

        let admissions = self.admit_due_voices(id, frame, fade_in);
        let is_left_with_nothing = self.table.get(id).is_some_and(LivePlay::is_stopping);
        if is_return {
            if admissions.rendered > 0 {
                self.context.report(start_frame, id, PlayEvent::Resumed);
            }
        } else if let Some(reason) = admissions.refusal.filter(|_| is_left_with_nothing) {
            self.context.report(start_frame, id, PlayEvent::Refused(reason));
            return Fate::Ends;
        } else {
            self.context.report(start_frame, id, PlayEvent::Started);
        }
        if admissions.virtualised > 0 {
            self.context.report(start_frame, id, PlayEvent::Virtualised);
        }
        Fate::Lives
    }

    fn admit_due_voices(&mut self, id: PlayId, frame: u64, fade_in: Glide) -> Admissions {
        let mut admissions = Admissions::default();
        let voices = self.table.get(id).map_or(0, |play| play.voices.len());
        for index in 0..voices {
            let Some(play) = self.table.get_mut(id) else { break };
            if !play.cue_voice(index, frame, self.context) {
                continue;
            }
            let can_wait = play.can_wait(&play.voices[index]);
            let admission = if play.is_culled && (can_wait || play.kind == Kind::Line) {
                Err(RefuseReason::Inaudible)
            } else {
                let applicant = Applicant { play: id, index, rank: Rank::of_voice(play, index) };
                self.budget.make_room(applicant, self.table, self.context)
            };
            let Some(play) = self.table.get_mut(id) else { break };
            let reason = match admission {
                Ok(load) => {
                    play.take_lanes(index, load, fade_in, self.context);
                    admissions.rendered += 1;
                    continue;
                }
                Err(reason) => reason,
            };
            if reason != RefuseReason::Inaudible && !play.is_return {
                Gauges::count(&self.context.gauges.misses);
            }
            if can_wait {
                play.voices[index].phase = Phase::Virtual;
                admissions.virtualised += 1;
            } else {
                play.end_voice(index, frame, StopReason::Reclaimed, self.context);
                admissions.refusal = Some(reason);
            }
        }
        admissions
    }

    /// A line that gave up its lanes during a pause gets them back at once or ends, since the others wait for it.
    fn readmit_line(&mut self, id: PlayId) {
        let voices = self.table.get(id).filter(|play| !play.timeline.is_paused()).map_or(0, |play| play.voices.len());
        for index in 0..voices {
            let Some(play) = self.table.get(id).filter(|play| play.voices[index].phase == Phase::Virtual) else {
                continue;
            };
            let applicant = Applicant { play: id, index, rank: Rank::of_voice(play, index) };
            let room = self.budget.make_room(applicant, self.table, self.context);
            let Some(play) = self.table.get_mut(id) else { break };
            if let Ok(load) = room {
                play.take_lanes(index, load, self.context.declick, self.context);
                self.context.report(self.context.frame, id, PlayEvent::Resumed);
            } else {
                play.end_voice(index, self.context.frame, StopReason::Reclaimed, self.context);
            }
        }
    }

    /// Returns whether there is room. The victims stop, since a virtual play would still be in the group.
    fn make_room_in_groups(&mut self, id: PlayId) -> bool {
        let Some(play) = self.table.get(id).filter(|play| play.groups.iter().any(Option::is_some)) else { return true };
        let groups = play.groups;
        let rank = Rank::of_play(play);
        for &group in groups.iter().flatten() {
            let outranks = |(_, weakest): (PlayId, Rank)| rank.displaces(&weakest, group.limit.stealing);
            if self.is_full(group) && !self.weakest_of(group).is_some_and(outranks) {
                return false;
            }
        }
        for &group in groups.iter().flatten() {
            if self.is_full(group)
                && let Some((victim, _)) = self.weakest_of(group)
                && let Some(victim) = self.table.watch(victim)
            {
                victim.stop(StopReason::Concurrency, self.context.declick, self.context.frame, self.context);
                victim.uncount(self.context);
            }
        }
        true
    }

    /// A play that is stopping does not count.
    fn is_full(&mut self, GroupLimit { group, limit }: GroupLimit) -> bool {
        if self.groups.size(group) >= limit.voices {
            self.groups.prune(group, |slot| self.table.in_slot(slot).is_none_or(LivePlay::is_stopping));
        }
        self.groups.size(group) >= limit.voices
    }

    fn weakest_of(&self, GroupLimit { group, limit }: GroupLimit) -> Option<(PlayId, Rank)> {
        let members = self.groups.slots(group).filter_map(|slot| self.table.in_slot(slot));
        members.map(|play| (play.id, Rank::of_play(play))).min_by(|a, b| a.1.compare(&b.1, limit.stealing))
    }
}

/// How the voices fared that asked for lanes in one block.
#[derive(Default)]
struct Admissions {
    rendered: usize,
    virtualised: usize,
    refusal: Option<RefuseReason>,
}
