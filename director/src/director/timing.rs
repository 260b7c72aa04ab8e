//! Takes the renderer's reports, and does what falls due.

use tonegraph_graph::BLOCK_FRAMES;
use tonegraph_scheduler::{self as scheduler, Fault, Tween};

use super::{Choosers, Director};
use crate::events::{Event, EventKind};
use crate::music::Music;
use crate::plays::{Context, reports, sleep};
use crate::plays::{distance, scattering, start};
use crate::world::{RayBatch, Tracing};

impl Director {
    /// Reads the renderer's reports, and gives out the events whose time has come.
    pub fn catch_up(&mut self) {
        // What a report calls for is not part of a script, even if one is running.
        let held_frame = self.controller.held_frame();
        self.controller.hold(None);
        let now = self.controller.now();
        if now > 0 && self.events.released_until() == 0 {
            self.events.schedule(0, EventKind::EngineReady);
        }
        self.announce_clips();
        let (mut context, choosers) = self.lend();
        while let Some(report) = context.controller.poll_event() {
            take_report(report, choosers, &mut context);
        }
        context.events.release_until(now);
        context.mixing.superseded.forget_until(now);
        choosers.music.settle(&mut context);
        self.controller.hold(held_frame);
    }

    /// The oldest event that the program has yet to see.
    pub fn poll_event(&mut self) -> Option<Event> {
        if self.events.is_empty() {
            self.catch_up();
        }
        self.events.pop()
    }

    /// Notes the events of clips that have been loaded, or have failed.
    pub fn announce_clips(&mut self) {
        for event in std::mem::take(&mut self.library.clips.news) {
            self.announce(event);
        }
    }

    /// Starts what was waiting for clips that have arrived.
    pub fn settle(&mut self) {
        self.announce_clips();
        if let Some(first) = self.plays.first_in_locale.take_if(|_| !self.library.clips.is_loading_locale()) {
            let (mut context, choosers) = self.lend();
            choosers.dialogue.follow_locale(first, &mut context);
        }
        if self.library.clips.is_loading() {
            return start::start_deferred(&mut self.context());
        }
        let level_change = self.level_change.take();
        let has_new_clips = std::mem::take(&mut self.library.clips.has_grown);
        let (mut context, choosers) = self.lend();
        // A level's music may be among the level's clips.
        if let Some(was_cut) = level_change {
            choosers.music.enter_level(was_cut, &mut context);
        }
        if has_new_clips {
            choosers.music.retry(&mut context);
        }
        // Ambience that has waited for its clips still begins on the first frame, if that has yet to be rendered.
        if has_new_clips && context.world.frame() == 0 {
            context.world.mark_changed();
        }
        start::start_deferred(&mut context);
    }

    /// Asks again for the clips that unloaded ones had left no room for, if they fit now. Returns whether any does.
    pub fn retry_crowded_clips(&mut self) -> bool {
        let leaving = self.choosers.music.leaving();
        self.level_change.is_none() && reports::retry_crowded_clips(leaving, &mut self.context())
    }

    /// Whether the renderer may report something that needs a prompt answer.
    pub fn awaits_reports(&self) -> bool {
        self.choosers.music.is_active()
            || self.choosers.dialogue.may_repeat()
            || self.choosers.checkpoints.await_marks()
            || self.plays.scatterings.await_reports()
            || self.library.clips.is_waiting_for_room()
    }

    /// The last frame that a script can be sent for. A later line must not overtake what waits for a report.
    pub fn script_limit(&self) -> u64 {
        let sample_rate = self.controller.settings().sample_rate;
        let of_calls = self.plays.scatterings.script_limit(self.events.released_until(), sample_rate);
        self.choosers.music.first_waiting().into_iter().chain(of_calls).min().unwrap_or(u64::MAX)
    }

    /// Whether any track that would take over by a frame, from one that was cut short, has been heard of.
    pub fn knows_track_on(&self, frame: u64) -> bool {
        frame < self.events.released_until() + Music::recovery_frames(self.controller.settings().sample_rate)
    }

    /// The frame on which the music's next track is to be chosen.
    pub fn next_step(&self) -> Option<u64> {
        self.choosers.music.next_step()
    }

    /// Chooses it.
    pub fn step(&mut self) {
        let (mut context, choosers) = self.lend();
        choosers.music.step(&mut context);
    }

    /// The frame of the next call of a scattered sound.
    pub fn next_call(&self) -> Option<u64> {
        self.plays.scatterings.next_frame()
    }

    /// Plays it.
    pub fn call(&mut self) {
        scattering::step(&mut self.context());
    }

    /// The frame of the world's next tick, unless it is at rest.
    pub fn next_tick(&self) -> Option<u64> {
        let block = self.world.frame() / BLOCK_FRAMES as u64 * BLOCK_FRAMES as u64;
        self.world.timer.due(self.controller.now().max(block))
    }

    /// Whether the program moves things itself, so that the world can't be ticked ahead of time.
    pub fn is_steered(&self) -> bool {
        self.world.timer.is_steered
    }

    /// Whether something has happened that must not wait for the next tick.
    pub fn needs_tick_now(&self) -> bool {
        self.world.timer.is_hurried()
    }

    /// Notes that a script begins. A live engine's ticks before that cast no rays, so its first one must come again.
    pub fn begin_script(&mut self) {
        if self.world.geometry().has_solids {
            self.world.mark_changed();
        }
    }

    /// Has the program's own calls cast the rays of the sounds that they start, since no game is waiting for them.
    pub fn go_offline(&mut self) {
        self.world.is_offline = true;
    }

    /// Begins to bring the world up to the controller's time. Any rays that it returns are to be cast, and then given to
    /// [`finish_tick`](Self::finish_tick), which must be called in any case.
    pub fn begin_tick(&mut self) -> Option<Tracing> {
        let (mut context, choosers) = self.lend();
        let change = context.world.follow_listener();
        let frame = context.world.frame();
        if let Some(zone) = change.entered {
            context.events.schedule(frame, EventKind::ZoneEntered { zone });
        }
        if let Some(frames) = change.tone_frames {
            sleep::follow_tone(frames, &mut context);
        }
        choosers.ambience.follow(tick_tween(&context), &mut context);
        context.world.lend_tracer()
    }

    /// Moves the plays, and has the rooms follow the listener.
    pub fn finish_tick(&mut self, tracing: Option<Tracing>) {
        let mut context = self.context();
        if let Some(tracing) = tracing {
            context.world.take_tracer_back(tracing);
        }
        let tween = tick_tween(&context);
        if context.mixing.state().features.reverb {
            context.mixing.rooms.follow(context.world, tween, context.controller);
        }
        let tick = context.world.choose_and_place(context.controller.settings().ramp_blocks());
        sleep::carry_out(tick, &mut context);
        distance::follow(tween, &mut context);
    }

    /// Takes what the game's rays found.
    pub fn take_rays(&mut self, rays: &RayBatch) {
        let mut context = self.context();
        let tick = context.world.take_rays(rays, context.controller.settings().ramp_blocks());
        sleep::carry_out(tick, &mut context);
    }
}

/// The time from one tick to the next.
fn tick_tween(context: &Context<'_>) -> Tween {
    let period_s = context.world.timer.period() as f64 / f64::from(context.sample_rate());
    if context.world.frame() == 0 { Tween::default() } else { Tween::seconds(period_s) }
}

fn take_report(scheduler::Event { frame, kind }: scheduler::Event, choosers: &mut Choosers, context: &mut Context<'_>) {
    use scheduler::EventKind as Report;
    match kind {
        Report::Play(sent, event) => {
            if let Some((play, purpose)) = reports::take(sent, event, frame, context) {
                choosers.dialogue.follow(play, event, frame, context);
                choosers.music.follow_play(purpose, event);
            }
        }
        Report::Music(event) => choosers.music.follow(event, frame, context),
        Report::NodeFault(node, Fault::NotFinite) => context.events.schedule(frame, EventKind::NodeReset { node }),
        Report::NodeFault(node, Fault::Panic) => context.events.schedule(frame, EventKind::NodePanicked { node }),
        Report::Marked(number) => choosers.follow_mark(number, frame, context),
        Report::Overflow(count) => context.events.schedule(frame, EventKind::Overflow { count }),
        Report::Switched(node, active) => {
            if let Some(rule) = node.strip_prefix("duck/") {
                context.events.schedule(frame, EventKind::Ducking { rule: rule.into(), active });
            }
        }
    }
}
