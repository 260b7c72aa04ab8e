//! Takes the commands for plays, and runs all plays through each block.

use std::sync::Arc;

use basedrop::Owned;
use rtrb::Producer;
use tonegraph_graph::EngineContext;
use tonegraph_graph::voice::{Destinations, LANES, VoiceLimit};
use tonegraph_graph::{BLOCK_FRAMES, Block};

use super::bank::{Bank, Finding};
use super::banks::Banks;
use super::budget::{Applicant, Budget};
use super::context::Context;
use super::gauges::Gauges;
use super::graph_stage::GraphStage;
use super::groups::Groups;
use super::lines::LineQueue;
use super::music::MusicSequencer;
use super::play::{Kind, LivePlay, State};
use super::starting::{Fate, Starter};
use super::table::PlayTable;
use super::voice::{Phase, Voice};
use crate::action::{Placing, PlayChange};
use crate::event::PlayEvent;
use crate::event::StopReason;
use crate::feed::Feed;
use crate::ids::PlayId;
use crate::report::{News, Reporter};
use crate::rules::{MusicChange, Start};
use crate::settings::Settings;
use crate::tween::Glide;
use crate::voice_graph::{Progress, SpareCommand};

/// All that grows with the number of plays. The control side sends more before what the pool has could fill up.
pub(crate) struct PoolMemory {
    table: PlayTable,
    groups: Groups,
    lines: LineQueue,
    challengers: Vec<Applicant>,
}

impl PoolMemory {
    pub fn with_capacity(plays: usize) -> Self {
        Self {
            table: PlayTable::with_capacity(plays),
            groups: Groups::with_capacity(plays),
            lines: LineQueue::with_capacity(plays),
            challengers: Vec::with_capacity(2 * plays),
        }
    }
}

/// What the pool writes to.
pub(crate) struct Outlets<'a> {
    pub destinations: &'a mut Destinations,
    pub reporter: &'a mut Reporter,
}

pub(crate) struct Pool {
    plays: Playing,
    banks: Banks,
    wire: Box<[Block; LANES]>,
    gauges: Arc<Gauges>,
    declick: Glide,
    sample_rate: u32,
    /// The first frame of the block under way.
    frame: u64,
}

/// The plays, and all that decides about them.
struct Playing {
    table: PlayTable,
    /// The plays that have started. One that is stopping stays in its groups until one of those is full.
    groups: Groups,
    budget: Budget,
    music: MusicSequencer,
    lines: LineQueue,
    spares: Producer<Owned<LivePlay>>,
}

impl Pool {
    /// Runs on the control side.
    pub fn new(settings: &Settings, gauges: Arc<Gauges>, spares: Producer<Owned<LivePlay>>) -> Self {
        Self {
            plays: Playing {
                table: PlayTable::default(),
                groups: Groups::default(),
                budget: Budget::new(settings),
                music: MusicSequencer::default(),
                lines: LineQueue::default(),
                spares,
            },
            banks: Banks::new(),
            wire: Box::default(),
            gauges,
            declick: Glide::declick(settings.ramp_blocks()),
            sample_rate: settings.sample_rate,
            frame: 0,
        }
    }

    fn split<'a>(&'a mut self, out: Outlets<'a>) -> (&'a mut Playing, Context<'a>, &'a mut [Block; LANES]) {
        let context = Context {
            frame: self.frame,
            sample_rate: self.sample_rate,
            declick: self.declick,
            banks: &mut self.banks,
            destinations: out.destinations,
            reporter: out.reporter,
            gauges: &self.gauges,
        };
        (&mut self.plays, context, &mut self.wire)
    }

    /// Moves into `larger`, and leaves the old memory there.
    pub fn grow(&mut self, larger: &mut PoolMemory) {
        let plays = &mut self.plays;
        plays.table.grow(&mut larger.table);
        plays.lines.grow(&mut larger.lines);
        larger.groups.adopt(&plays.groups);
        std::mem::swap(&mut plays.groups, &mut larger.groups);
        std::mem::swap(&mut plays.budget.challengers, &mut larger.challengers);
    }

    pub fn add_bank(&mut self, bank: &mut Option<Box<Bank>>) {
        self.banks.all.extend(bank.take());
    }

    pub fn change_spares(&mut self, command: &mut SpareCommand) {
        self.banks.spares.obey(command);
    }

    pub fn set_limit(&mut self, limit: VoiceLimit) {
        self.plays.budget.set_limit(limit);
    }

    pub fn add(&mut self, play: Owned<LivePlay>, out: Outlets<'_>) {
        let (plays, mut context, _) = self.split(out);
        plays.add(play, &mut context);
    }

    /// Changes a play, on a frame of this block.
    pub fn change(&mut self, id: PlayId, change: PlayChange, frame: u64, out: Outlets<'_>) {
        let (plays, mut context, _) = self.split(out);
        plays.change(id, change, frame, &mut context);
    }

    /// The same for every play of one voice input. With no change, they follow its new rules.
    pub fn change_input(&mut self, destination: u32, change: Option<PlayChange>, out: Outlets<'_>) {
        let (plays, mut context, _) = self.split(out);
        plays.change_input(destination, change, &mut context);
    }

    /// Fades out the voices of a voice input of which only their graphs' tails are left.
    pub fn flush_input(&mut self, destination: u32, out: Outlets<'_>) {
        let (plays, context, _) = self.split(out);
        let is_meant =
            |(play, voice): (&LivePlay, &Voice)| voice.ringing().is_some() && play.destination_of(voice) == destination;
        for holder in context.banks.holders() {
            if plays.table.voice(holder).is_some_and(is_meant)
                && let Some(play) = plays.table.watch_slot(holder.slot)
            {
                play.voices[holder.index].lose(StopReason::Finished, context.declick);
            }
        }
    }

    /// Hands every play and every voice of one voice input to another.
    pub fn move_voices(&mut self, from: u32, to: u32, out: Outlets<'_>) {
        let (plays, mut context, _) = self.split(out);
        plays.change_input(from, Some(PlayChange::Route(to)), &mut context);
        for holder in context.banks.holders() {
            if plays.table.voice(holder).is_some_and(|(_, voice)| voice.own_input() == Some(from)) {
                plays.table.watch_slot(holder.slot);
            }
        }
        let voices = plays.table.all().flat_map(|play| &mut play.voices);
        for routing in voices.filter_map(Voice::own_routing).filter(|routing| routing.destination == from) {
            routing.destination = to;
        }
    }

    /// Has every play note where it is on a frame of this block.
    pub fn mark(&mut self, frame: u64) {
        for play in self.plays.table.all() {
            play.mark(frame);
        }
    }

    pub fn change_music(&mut self, change: MusicChange, out: Outlets<'_>) {
        let (plays, mut context, _) = self.split(out);
        plays.music.change(change, &mut plays.table, &mut context);
    }

    pub fn seek(&mut self, id: PlayId, position: f64, feeds: &mut [Option<Owned<Feed>>], out: Outlets<'_>) {
        let (plays, context, _) = self.split(out);
        if let Some(play) = plays.table.watch(id).filter(|play| !play.is_over()) {
            play.seek(position, feeds, &context);
            plays.table.needs_sorting = true;
        }
    }

    pub fn place(&mut self, placings: &[Placing], out: Outlets<'_>) {
        let (plays, mut context, _) = self.split(out);
        for placing in placings {
            let play = plays.table.get_mut(placing.play).filter(|play| !play.is_over());
            if play.is_some_and(|play| play.place(placing, &mut context)) {
                plays.table.watch(placing.play);
            }
        }
    }

    /// Mixes a block of every voice into its destination.
    pub fn render(&mut self, engine: &EngineContext, out: Outlets<'_>) {
        let (plays, mut context, wire) = self.split(out);
        // All starts come first, so that a victim's fade begins in this block wherever it is on the list.
        plays.start_what_is_due(&mut context);
        for bank in &mut context.banks.all {
            bank.glide();
        }
        plays.advance(&mut context);
        context.gauges.show_load(context.banks.load);
        plays.render_banks(wire, engine, &mut context);
        plays.end_what_is_over(&mut context);
        self.frame += BLOCK_FRAMES as u64;
    }
}

impl Playing {
    fn starter<'a, 'b>(&'a mut self, context: &'a mut Context<'b>) -> Starter<'a, 'b> {
        Starter { table: &mut self.table, groups: &mut self.groups, budget: &self.budget, context }
    }

    fn add(&mut self, mut play: Owned<LivePlay>, context: &mut Context<'_>) {
        let id = play.id;
        let State::Waiting(start) = play.state else { return };
        if play.kind != Kind::Free {
            play.state = State::Queued;
        }
        self.table.insert(play);
        match start {
            Start::Line(rules) => self.lines.add(id, rules),
            Start::Switch(track, rules) => self.music.cue_switch(id, track, rules, &mut self.table, context),
            Start::NextTrack(track, leader) => self.music.cue_next(id, track, leader, &mut self.table, context),
            Start::Via(track, from) => self.music.cue_via(id, track, from, &mut self.table, context),
            Start::Replacing(old) => {
                self.music.rename(old, id);
                self.lines.rename(old, id);
                if let Fate::Ends = self.starter(context).replace(id, old) {
                    self.remove(id, context);
                }
                self.table.watch(old);
            }
            Start::AtFrame(_) | Start::After(_) | Start::OnBoundary { .. } => {}
        }
        self.table.watch(id);
    }

    fn change(&mut self, id: PlayId, change: PlayChange, frame: u64, context: &mut Context<'_>) {
        self.budget.may_be_exceeded |= matches!(change, PlayChange::Route(_));
        if let Some(play) = self.table.get_mut(id) {
            play.change(change, frame, context);
            self.table.needs_sorting |= matches!(change, PlayChange::Stop { .. }) && play.has_ending();
            self.table.watch(id);
        }
    }

    fn change_input(&mut self, destination: u32, change: Option<PlayChange>, context: &mut Context<'_>) {
        self.budget.may_be_exceeded = true;
        let is_inside = |play: &&LivePlay| play.routing.destination == destination;
        // By way of the lanes and the watch list, so that the order of their events doesn't follow slot numbers.
        for holder in context.banks.holders() {
            if let Some(play) = self.table.in_slot(holder.slot).filter(is_inside) {
                self.table.watch(play.id);
            }
        }
        for index in 0..self.table.watched.len() {
            if let Some(play) = self.table.get_mut(self.table.watched[index]) {
                play.is_coasting &= play.routing.destination != destination;
            }
        }
        let Some(change) = change else { return };
        let mut apply = |plays: &mut Self, id: PlayId| {
            if plays.table.get(id).filter(is_inside).is_some() {
                plays.change(id, change, context.frame, context);
            }
        };
        for index in 0..self.table.watched.len() {
            apply(self, self.table.watched[index]);
        }
        for id in self.music.queued() {
            apply(self, id);
        }
        for index in 0.. {
            let Some(id) = self.lines.queued(index) else { break };
            apply(self, id);
        }
    }

    fn start_what_is_due(&mut self, context: &mut Context<'_>) {
        self.table.sort_watched();
        self.budget.review(&mut self.table, context);
        for index in 0..self.table.watched.len() {
            if let Some(play) = self.table.busy(index) {
                play.follow_bus(self.music.is_paused, context);
                play.jump_if_due(context);
                play.follow_lead_in(context);
            }
        }
        self.music.step(&mut self.table, context);
        self.lines.step(&mut self.table, context);

        for index in 0..self.table.watched.len() {
            let Some(play) = self.table.busy(index) else { continue };
            let id = play.id;
            if let State::Waiting(Start::OnBoundary { boundary, frame, is_stinger }) = play.state {
                let start = self.music.quantise(boundary, frame, is_stinger, &self.table, context);
                if let Some(play) = self.table.get_mut(id) {
                    play.state = State::Waiting(start);
                }
            }
            if let Fate::Ends = self.starter(context).start_if_due(id) {
                self.remove(id, context);
            }
        }
    }

    /// Brings each watched play up to date, and keeps on the list those that are still changing.
    fn advance(&mut self, context: &mut Context<'_>) {
        let mut kept = 0;
        for index in 0..self.table.watched.len() {
            let id = self.table.watched[index];
            let Some(play) = self.table.get_mut(id) else { continue };
            if play.is_coasting {
                play.coast();
            } else if play.has_started() {
                play.drop_faded_voices(context);
                // One that has ended is reported after the banks have run, with those that end there.
                play.is_watched = play.advance(context) || play.outcome(context.end()).is_some();
            }
            if play.is_watched {
                self.table.watched[kept] = id;
                kept += 1;
            }
        }
        self.table.watched.truncate(kept);
    }

    fn render_banks(&mut self, wire: &mut [Block; LANES], engine: &EngineContext, context: &mut Context<'_>) {
        let Context { frame, sample_rate, declick, .. } = *context;
        let graphs = &mut GraphStage { spares: &mut context.banks.spares, engine, frame };
        for (number, bank) in context.banks.all.iter_mut().enumerate().filter(|(_, bank)| !bank.is_idle()) {
            let end_after = {
                let tail_frames = u64::from(bank.tail_frames);
                move |offset: usize| frame + offset as u64 + tail_frames
            };
            bank.render(wire, context.destinations, graphs, sample_rate, |finding| match finding {
                Finding::Ended { voice, offset, rings_out } => {
                    if let Some(play) = self.table.watch_slot(voice.slot) {
                        play.note_clip_end(voice.index, end_after(offset), rings_out, sample_rate);
                    }
                }
                Finding::Graph { voice, progress } => match (self.table.watch_slot(voice.slot), progress) {
                    (Some(play), Progress::Silent) => {
                        play.note_silence(voice.index, end_after(BLOCK_FRAMES), sample_rate)
                    }
                    (Some(play), Progress::Ringing(peak)) => play.voices[voice.index].note_ringing(peak),
                    (Some(play), _) => play.voices[voice.index].lose(StopReason::Explicit, declick),
                    (None, _) => {}
                },
                Finding::Power { voice, power } => {
                    if let Some(play) = self.table.watch_slot(voice.slot) {
                        play.meter.block_power += power;
                    }
                }
                Finding::Fault { stage, fault } => {
                    context.reporter.send(frame, News::StageFault { bank: number, stage, fault });
                }
                Finding::GraphFault { slot, node, fault } => {
                    context.reporter.send(frame, News::GraphFault { slot, node, fault });
                }
            });
        }
    }

    fn end_what_is_over(&mut self, context: &mut Context<'_>) {
        for index in 0..self.table.watched.len() {
            let Some(play) = self.table.busy(index).filter(|play| play.has_started()) else { continue };
            let id = play.id;
            play.release_tails(context);
            if let State::Playing = play.state
                && let Some((frame, reason)) = play.outcome(context.end())
            {
                play.state = State::Over;
                context.report(frame.max(context.frame), id, PlayEvent::Stopped(reason));
            }
            if play.is_over() && play.voices.iter().all(|voice| voice.tail.is_none()) {
                self.remove(id, context);
            }
        }
    }

    /// Frees the slot of a play whose end has been reported. Its memory goes back for a later play.
    fn remove(&mut self, id: PlayId, context: &mut Context<'_>) {
        let Some(mut play) = self.table.remove(id) else { return };
        for voice in &mut play.voices {
            voice.leave(Phase::Done, context);
        }
        self.groups.leave(id.slot());
        if play.kind == Kind::Line {
            self.lines.forget(id);
        }
        context.reporter.send(context.frame, News::Released(id));
        // If there is no room, it goes to the collector.
        let _ = self.spares.push(play);
    }
}
