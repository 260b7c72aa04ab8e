//! Lends the tracer its work, and gives each play what it has found.

use std::collections::BTreeMap;

use tonegraph_mixer_model::Name;

use super::echo_lines::EchoLines;
use super::neighbours::Neighbours;
use super::scope::Source;
use super::trace::Trace;
use super::tracer::{Job, Owner, TICKS_PER_TURN, Tracer, Tracing};
use super::travel::{Feeds, Travel};
use super::{NodeOrder, Scenery, Scope};
use crate::ids::PlayKey;
use crate::world::doors::DoorState;
use crate::world::placed::{PlacedPlay, PlacedPlays};
use crate::world::surroundings::Surroundings;
use crate::world::{MeasuredRoom, WorldConfig};

#[derive(Default)]
pub(crate) struct Propagation {
    /// `None` until it is first needed, and while it is lent.
    tracer: Option<Box<Tracer>>,
    is_lent: bool,
    /// How many traces it has made.
    traces_made: u64,
    /// What the tracer has yet to be told.
    scenery: Option<Scenery>,
    doors: BTreeMap<Name, DoorState>,
    neighbours: Neighbours,
    echo_lines: EchoLines,
    /// The room round the first listener, as it was last measured.
    pub listeners_room: Option<MeasuredRoom>,

    /// Those that have yet to be carried out.
    pub orders: Vec<NodeOrder>,
    /// There is more to do, even if nothing moves. Whoever reads it clears it.
    pub is_busy: bool,
}

/// What the tracer has to know.
impl Propagation {
    /// Takes the changes of the definitions and of the doors, for the tracer's next turn.
    pub fn take_changes(&mut self, surroundings: &mut Surroundings, config: &WorldConfig) {
        if surroundings.is_redefined && (surroundings.geometry.has_solids || self.has_begun()) {
            surroundings.is_redefined = false;
            self.scenery = Some(surroundings.scenery(config));
        }
        self.doors.extend(surroundings.doors.take_changes());
    }

    /// Whether it has ever had a mesh, whose effect on a play may have yet to fade.
    pub fn has_begun(&self) -> bool {
        self.tracer.is_some() || self.is_lent
    }

    /// Fades out the echoes, and lets go of the rooms next door.
    pub fn clear(&mut self, scope: &Scope<'_>) {
        self.echo_lines.clear(scope);
        self.neighbours = Neighbours::default();
    }

    /// Must be called when the world's nodes may have lost what they were told.
    pub fn forget_nodes(&mut self) {
        self.echo_lines = EchoLines::default();
        self.neighbours = Neighbours::default();
    }

    fn job(&mut self, scope: &Scope<'_>) -> Job {
        let listener = scope.listener(0).vantage();
        let wants_room = scope.now.has_reflections && scope.zone_at(listener).zone.is_measured();
        Job {
            frame: scope.now.frame,
            tick_frames: scope.tick_frames,
            speed_of_sound: scope.now.config.speed_of_sound,
            scenery: self.scenery.take(),
            doors: std::mem::take(&mut self.doors),
            listener: wants_room.then(|| scope.to_metres(listener)),
            ..Job::default()
        }
    }
}

/// Ticks.
impl Propagation {
    /// The tracer with this tick's work, unless there is no geometry or another thread has it. With `refreshes_all`, every
    /// play works out anew what its paths come to.
    pub fn lend(&mut self, placed: &mut PlacedPlays, refreshes_all: bool, scope: &Scope<'_>) -> Option<Tracing> {
        // A tracer has to hear that the last mesh has gone, so as to let go of it.
        if self.is_lent || !scope.has_geometry() && self.scenery.is_none() {
            return None;
        }
        let mut job = self.job(scope);
        for ranked in &placed.ranked {
            let Some(play) = placed.all.get_mut(ranked.key).filter(|play| counts(play, scope)) else { continue };
            if let Some(mut trace) = take_trace(play, false, &mut self.traces_made, scope) {
                trace.is_news |= refreshes_all;
                job.traces.push((Owner::Play(ranked.key), trace));
            }
        }
        // They are few, and each stands for many sounds.
        job.traces
            .splice(0..0, self.neighbours.lend_traces(scope).map(|(index, trace)| (Owner::Neighbour(index), trace)));
        job.echoes = self.echo_lines.lend_traces(false, scope);
        self.is_lent = true;
        Some(Tracing { tracer: self.tracer.take().unwrap_or_default(), job })
    }

    pub fn take_back(&mut self, Tracing { tracer, job }: Tracing, placed: &mut PlacedPlays, scope: &Scope<'_>) {
        self.is_lent = false;
        self.is_busy |= job.is_unfinished || job.traces.iter().any(|(_, trace)| trace.is_news);
        self.follow_listeners_room(&tracer, scope);
        self.tracer = Some(tracer);
        for (owner, trace) in job.traces {
            match owner {
                Owner::Neighbour(index) => self.neighbours.take_back(index, trace),
                Owner::Play(key) => {
                    if let Some(travel) = placed.awake_mut(key).and_then(|awake| awake.travel.as_mut()) {
                        travel.trace.get_or_insert(trace);
                    }
                }
            }
        }
        for (index, trace) in job.echoes {
            self.echo_lines.take_back(index, trace, scope);
        }
    }

    fn follow_listeners_room(&mut self, tracer: &Tracer, scope: &Scope<'_>) {
        if let Some(room) = &tracer.listeners_room {
            let measured = MeasuredRoom::of(&room.probe, scope.now.config.speed_of_sound);
            self.listeners_room = Some(self.listeners_room.map_or(measured, |earlier| earlier.towards(measured)));
        }
    }

    /// Gives each play what has been found for it, and its share of the rooms and the echoes. Returns those that were waiting for that.
    pub fn follow(&mut self, placed: &mut PlacedPlays, scope: &Scope<'_>) -> Vec<PlayKey> {
        let mut revealed = Vec::new();
        self.neighbours.forget_portals();
        self.neighbours.begin_count(scope);
        self.echo_lines.begin_count(scope);
        for ranked in &placed.ranked {
            let Some(play) = placed.all.get_mut(ranked.key).filter(|play| play.has_voices && counts(play, scope))
            else {
                continue;
            };
            if self.follow_play(play, false, scope) {
                revealed.push(ranked.key);
            }
        }
        self.neighbours.follow(scope, &mut self.orders);
        self.is_busy |= self.echo_lines.retire(scope);
        self.echo_lines.place(scope, &mut self.orders);
        revealed
    }

    /// Returns whether it was waiting for its paths, and has them now.
    fn follow_play(&mut self, play: &mut PlacedPlay, is_starting: bool, scope: &Scope<'_>) -> bool {
        let Some(awake) = &mut play.awake else { return false };
        let mut travel = awake.travel.take().unwrap_or_else(|| Box::new(Travel::new(is_starting)));
        let source = scope.source(play);
        let is_unheard = is_starting || travel.is_waiting;
        let may_have_changed = travel.may_have_changed();
        let is_revealed = match source.as_ref().filter(|_| scope.has_geometry()) {
            Some(source) if source.is_in_earshot => travel.take_news(source, scope),
            Some(_) => travel.go_out_of_earshot(),
            None => travel.come_into_the_open(scope),
        };
        travel.feeds = Feeds { room: travel.feeds.room, line: travel.feeds.line, ..Feeds::NONE };
        if let Some(source) = source.filter(|source| source.is_in_earshot && scope.now.has_neighbours) {
            if !travel.is_waiting {
                self.neighbours.seat(&source, &mut travel, may_have_changed, scope, &mut self.orders);
            }
            if scope.now.has_reflections && scope.has_geometry() {
                self.echo_lines.seat(&source, &mut travel, is_unheard, scope);
            }
        }
        self.is_busy |= travel.is_waiting;
        if let Some(awake) = &mut play.awake {
            awake.travel = Some(travel);
        }
        is_revealed
    }

    /// Finds the paths of a play that is starting or waking. Unless this thread `may_trace`, it waits for the next tick.
    pub fn take_first_look(&mut self, key: PlayKey, play: &mut PlacedPlay, may_trace: bool, scope: &Scope<'_>) {
        let may_trace = may_trace && !self.is_lent && scope.has_geometry();
        let trace = take_trace(play, true, &mut self.traces_made, scope);
        if let Some((mut trace, travel)) = trace.zip(play.awake.as_mut().and_then(|awake| awake.travel.as_mut())) {
            if may_trace {
                let mut job = Job { traces: vec![(Owner::Play(key), trace)], ..self.job(scope) };
                self.look_first(&mut job, scope);
                trace = job.traces.swap_remove(0).1;
            }
            travel.is_waiting = !may_trace;
            travel.trace = Some(trace);
        }
        self.neighbours.forget_portals();
        self.follow_play(play, true, scope);

        let echoes = if may_trace { self.echo_lines.lend_traces(true, scope) } else { Vec::new() };
        if !echoes.is_empty() {
            let mut job = Job { echoes, ..self.job(scope) };
            self.look_first(&mut job, scope);
            for (index, trace) in job.echoes {
                self.echo_lines.take_back(index, trace, scope);
            }
            self.echo_lines.place(scope, &mut self.orders);
        }
    }

    fn look_first(&mut self, job: &mut Job, scope: &Scope<'_>) {
        let mut tracer = self.tracer.take().unwrap_or_default();
        tracer.look_first(job);
        self.follow_listeners_room(&tracer, scope);
        self.tracer = Some(tracer);
    }
}

fn counts(play: &PlacedPlay, scope: &Scope<'_>) -> bool {
    play.awake.as_ref().is_some_and(|awake| awake.counts(&scope.now))
}

/// A play's trace, or a new one, with its ends where they now are. Gives `None` if walls don't matter to it.
fn take_trace(
    play: &mut PlacedPlay,
    is_starting: bool,
    traces_made: &mut u64,
    scope: &Scope<'_>,
) -> Option<Box<Trace>> {
    let Source { position, listener, keys, .. } =
        scope.source(play).filter(|source| source.is_in_earshot && scope.has_geometry())?;
    let wants_room = scope.now.has_reflections && keys.reverb > 0.0 && scope.zone_at(position).zone.is_measured();
    let ends = scope.ends(position, listener);
    let range_m = keys.max_m.into();

    let travel = play.awake.as_mut()?.travel.get_or_insert_with(|| Box::new(Travel::new(is_starting)));
    let mut trace = travel.trace.take().unwrap_or_else(|| {
        // Sounds that start together take their turns on different ticks.
        let first_turn = scope.now.frame + *traces_made % TICKS_PER_TURN * scope.tick_frames;
        *traces_made += 1;
        Box::new(Trace::new(ends, range_m, first_turn))
    });
    trace.ends = ends;
    trace.range_m = range_m;
    trace.wants_room = wants_room;
    trace.room.take_if(|_| !wants_room);
    Some(trace)
}
