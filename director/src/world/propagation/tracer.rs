//! Casts one tick's rays, within a budget that is a count of work and not a time.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::DVec3;
use tonegraph_acoustics::{Bounds, Change, Ends, Pathfinder, Paths, Reflectors, RoomProbe, Space};
use tonegraph_mixer_model::Name;
use tonegraph_nodes::Reflections;

use super::known_rooms::{KnownRoom, KnownRooms};
use super::solids::{Scenery, Solids};
use super::trace::{EchoTrace, OwnRoom, Trace};
use crate::ids::PlayKey;
use crate::world::doors::DoorState;

/// What one tick may spend on following moves, on searches that can't wait, and on rooms that can't.
const FOLLOWING: u64 = 12_000;
const URGENT_SEARCHES: u64 = 12_000;
const URGENT_ROOMS: u64 = 4_000;
/// What each tick earns for the searches and the rooms that can wait. A long one is paid off by the next ticks.
const ROUTINE_SEARCHES: i64 = 100;
const ROUTINE_ROOMS: i64 = 70;
/// What the sounds that start between two ticks may spend, in an engine that waits for them.
const FIRST_LOOKS: u64 = 200_000;

/// The ticks between two turns of the most important sounds that move. The next as many wait twice as long, and so on.
pub(super) const TICKS_PER_TURN: u64 = 4;
const PROMPT_SOUNDS: usize = 8;
/// The most that the wait is multiplied by.
const LONGEST_TURN: usize = 6;
const TICKS_PER_ROOM: u64 = 16;
/// An end that has moved this far has jumped, and can't wait for its turn.
const JUMP_M: f64 = 3.0;
/// How far a listener goes before its room and its reflectors are looked at again.
const LISTENER_STEP_M: f32 = 1.5;
/// An echo that is less late than this would only comb the sound.
pub(super) const EARLIEST_ECHO_S: f32 = 0.004;
/// More changes than this count as one large one.
const MOST_CHANGES: usize = 32;

/// Whose a trace is.
#[derive(Clone, Copy)]
pub(super) enum Owner {
    Play(PlayKey),
    Neighbour(usize),
}

/// What a tracer is asked to do.
#[derive(Default)]
pub(super) struct Job {
    pub frame: u64,
    pub tick_frames: u64,
    pub speed_of_sound: f32,
    /// If they have changed.
    pub scenery: Option<Scenery>,
    pub doors: BTreeMap<Name, DoorState>,
    /// Where the first listener is, if its room is wanted.
    pub listener: Option<DVec3>,
    /// The most important first.
    pub traces: Vec<(Owner, Box<Trace>)>,
    /// Each with its line.
    pub echoes: Vec<(usize, EchoTrace)>,
    /// Set when there is more to do, even if nothing moves.
    pub is_unfinished: bool,
}

/// One tick's ray casts among the meshes. It is carried out apart from the engine, so that it holds nothing up.
pub struct Tracing {
    pub(super) tracer: Box<Tracer>,
    pub(super) job: Job,
}

impl Tracing {
    /// Casts its rays.
    pub fn carry_out(&mut self) {
        self.tracer.tick(&mut self.job);
    }
}

#[derive(Default)]
pub(super) struct Tracer {
    solids: Solids,
    pathfinder: Pathfinder,
    rooms: KnownRooms,
    pub listeners_room: Option<Arc<KnownRoom>>,
    /// By listener.
    reflectors: Vec<Option<Reflectors>>,
    /// Those that the next tick has to tell the traces of.
    changes: Vec<Change>,
    search_credit: i64,
    room_credit: i64,
    /// The work that had been done by the end of the last tick.
    work_at_tick: u64,
}

impl Tracer {
    fn space(&self) -> &Space {
        &self.solids.space
    }

    fn work(&self) -> u64 {
        self.space().work().0
    }

    fn tick(&mut self, job: &mut Job) {
        self.follow_geometry(job);
        self.tell_of_changes(job);
        self.follow_moves(job);
        self.search(job);
        self.find_listeners_room(job);
        self.find_rooms(job);
        self.find_echoes(job);
        self.work_at_tick = self.work();
    }

    /// Finds all that there is to know of a few sounds that are starting.
    pub fn look_first(&mut self, job: &mut Job) {
        self.follow_geometry(job);
        self.follow_moves(job);
        let limit = self.work_at_tick + FIRST_LOOKS;
        for (_, trace) in &mut job.traces {
            while self.work() < limit && trace.paths.as_ref().is_some_and(|paths| paths.staleness().is_some()) {
                self.search_once(trace);
            }
        }
        if self.work() < limit {
            self.find_listeners_room(job);
            self.find_rooms(job);
            self.find_echoes(job);
        }
    }

    fn follow_geometry(&mut self, job: &mut Job) {
        for (name, state) in std::mem::take(&mut job.doors) {
            self.solids.follow_door(name, state);
        }
        if let Some(scenery) = job.scenery.take() {
            self.solids.follow_definitions(&scenery);
        }
        let mut changes = self.solids.space.commit();
        if changes.len() > MOST_CHANGES {
            let corners = changes.iter().flat_map(|change| [change.bounds.min, change.bounds.max]);
            changes = vec![Change { bounds: Bounds::of(corners), alters_routes: true }];
        }
        for change in &changes {
            self.pathfinder.forget(change.bounds);
            self.rooms.forget(change.bounds);
            for reflectors in &mut self.reflectors {
                reflectors.take_if(|reflectors| reflectors.is_near(change.bounds));
            }
        }
        self.changes.append(&mut changes);
    }

    fn tell_of_changes(&mut self, job: &mut Job) {
        for change in std::mem::take(&mut self.changes) {
            for (_, trace) in &mut job.traces {
                if let Some(paths) = &mut trace.paths {
                    paths.note(change, trace.range_m, self.space());
                }
                if let Some(room) = trace.room.as_mut().filter(|room| room.known.probe.is_near(change.bounds)) {
                    room.found_at = None;
                }
            }
            for (_, echoes) in &mut job.echoes {
                echoes.found_at = None;
            }
        }
    }

    fn follow_moves(&mut self, job: &mut Job) {
        let limit = self.work() + FOLLOWING;
        for (rank, (_, trace)) in job.traces.iter_mut().enumerate() {
            let moved_m = trace.paths.as_ref().map_or(f64::INFINITY, |paths| trace.ends.moved_m(paths.asked()));
            let cannot_wait = moved_m > JUMP_M || trace.paths.as_ref().is_some_and(Paths::has_changed);
            if !cannot_wait && moved_m == 0.0 {
                continue;
            } else if self.work() >= limit || !cannot_wait && job.frame < trace.due_at {
                job.is_unfinished = true;
                continue;
            }
            match &mut trace.paths {
                Some(paths) => paths.follow(trace.ends, self.space()),
                None => trace.paths = Some(Paths::new(trace.ends, self.space())),
            }
            // Turns keep their beat, so that sounds which started apart stay apart.
            let period = TICKS_PER_TURN * job.tick_frames * (1 + rank / PROMPT_SOUNDS).min(LONGEST_TURN) as u64;
            trace.period = if cannot_wait { 0 } else { period };
            trace.due_at += (job.frame + period).saturating_sub(trace.due_at) / period * period;
            trace.is_news = true;
        }
    }

    fn search(&mut self, job: &mut Job) {
        let limit = self.work() + URGENT_SEARCHES;
        // Those that know of no way at all are the furthest from right.
        for has_route in [false, true] {
            for (_, trace) in &mut job.traces {
                let is_due = |paths: &Paths| {
                    paths.is_urgent() && !paths.has_changed() && paths.routes().next().is_some() == has_route
                };
                while self.work() < limit && trace.paths.as_ref().is_some_and(is_due) {
                    self.search_once(trace);
                }
            }
        }

        self.search_credit = (self.search_credit + ROUTINE_SEARCHES).min(ROUTINE_SEARCHES);
        loop {
            let need = |(rank, (_, trace)): (usize, &(Owner, Box<Trace>))| {
                let paths = trace.paths.as_ref().filter(|paths| !paths.has_changed())?;
                Some((rank, paths.staleness()? / (rank as f64 + 8.0)))
            };
            let neediest = job.traces.iter().enumerate().filter_map(need).max_by(|a, b| a.1.total_cmp(&b.1));
            let Some((rank, _)) = neediest else { return };
            if self.search_credit <= 0 {
                job.is_unfinished = true;
                return;
            }
            let before = self.work();
            self.search_once(&mut job.traces[rank].1);
            self.search_credit -= (self.work() - before).max(1) as i64;
        }
    }

    fn search_once(&mut self, trace: &mut Trace) {
        if let Some(paths) = &mut trace.paths {
            paths.search(&self.solids.space, &mut self.pathfinder, trace.range_m);
            trace.is_news = true;
        }
    }

    /// A listener that stands on a face is taken to be above it.
    fn lifted(&self, point: DVec3) -> DVec3 {
        Ends { source: point, listener: point }.lifted(self.space()).listener
    }

    fn find_listeners_room(&mut self, job: &Job) {
        let Some(point) = job.listener.map(|point| self.lifted(point)) else { return };
        let space = &self.solids.space;
        let known = self.rooms.find(point, |_| LISTENER_STEP_M, space);
        self.listeners_room =
            Some(known.unwrap_or_else(|| self.rooms.measure(point, self.listeners_room.as_deref(), space)));
    }

    fn find_rooms(&mut self, job: &mut Job) {
        let urgent_limit = self.work() + URGENT_ROOMS;
        self.room_credit = (self.room_credit + ROUTINE_ROOMS).min(ROUTINE_ROOMS);
        for (_, trace) in job.traces.iter_mut().filter(|(_, trace)| trace.wants_room) {
            let Some(ends) = trace.paths.as_ref().map(Paths::ends) else { continue };
            let moved_m = trace.room.as_ref().and_then(|room| room.found_at).map(|found_at| ends.moved_m(found_at));
            if moved_m.is_some_and(|moved_m| moved_m < 0.25) {
                continue;
            }
            let is_due = trace.room.as_ref().is_none_or(|room| job.frame >= room.due_at);
            let is_urgent = trace.room.is_none() || moved_m.is_none() && is_due;
            if !(is_urgent && self.work() < urgent_limit || is_due && self.room_credit > 0) {
                job.is_unfinished = true;
                continue;
            }
            let before = self.work();
            let due_at = job.frame + TICKS_PER_ROOM * job.tick_frames;
            let earlier = trace.room.take();
            trace.room = Some(OwnRoom { due_at, ..self.room_of(ends, earlier.as_ref().map(|room| &*room.known)) });
            trace.is_news = true;
            if !is_urgent {
                self.room_credit -= (self.work() - before) as i64;
            }
        }
    }

    fn room_of(&mut self, ends: Ends, earlier: Option<&KnownRoom>) -> OwnRoom {
        let space = &self.solids.space;
        let radius_m = |probe: &RoomProbe| probe.mean_free_path_m.clamp(2.0, 12.0);
        let known = self
            .rooms
            .find(ends.source, radius_m, space)
            .unwrap_or_else(|| self.rooms.measure(ends.source, earlier, space));
        let is_listeners = self.listeners_room.as_ref().is_some_and(|room| {
            room.number == known.number && room.probe.centre.distance(ends.listener) <= LISTENER_STEP_M.into()
        });
        let holds_listener = if is_listeners { 1.0 } else { known.probe.holds(ends.listener, space) };
        OwnRoom { known, holds_listener, found_at: Some(ends), due_at: 0 }
    }

    fn find_echoes(&mut self, job: &mut Job) {
        let speed = f64::from(job.speed_of_sound);
        let extra_m = f64::from(EARLIEST_ECHO_S) * speed..f64::from(Reflections::LONGEST_S) * speed;
        for (_, echoes) in job.echoes.iter_mut().filter(|(_, echoes)| echoes.found_at != Some(echoes.ends)) {
            if job.frame < echoes.due_at {
                job.is_unfinished = true;
                continue;
            }
            let space = &self.solids.space;
            let ends = echoes.ends.lifted(space);
            if self.reflectors.len() <= echoes.listener {
                self.reflectors.resize(echoes.listener + 1, None);
            }
            let reflectors = &mut self.reflectors[echoes.listener];
            reflectors.take_if(|reflectors| reflectors.centre.distance(ends.listener) > LISTENER_STEP_M.into());
            let reflectors = reflectors.get_or_insert_with(|| Reflectors::scan(ends.listener, space));
            echoes.news = Some(reflectors.reflections(ends, extra_m.clone(), job.speed_of_sound, space));
            echoes.found_at = Some(echoes.ends);
            echoes.due_at = job.frame + TICKS_PER_TURN * job.tick_frames;
        }
    }
}
