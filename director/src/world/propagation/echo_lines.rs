//! Shares the graph's few delay lines and echoes among the sounds that are heard best.
//!
//! Plays of one sound in one place share a line, as the shots of a gun do.

use std::sync::Arc;

use glam::Vec3;
use smallvec::SmallVec;
use tonegraph_acoustics::{Bands, Ends, Reflection};
use tonegraph_graph::units::db_to_amplitude;
use tonegraph_graph::voice::ECHO_LINES;
use tonegraph_nodes::Reflections;

use super::echo::{Bounce, Echo};
use super::scope::Source;
use super::trace::EchoTrace;
use super::travel::{Seat, Travel};
use super::{NodeOrder, Scope};
use crate::library::SpatialKeys;

/// The rest are kept for new sounds, whose first echoes can't wait for another's to fade.
const LASTING_LINES: usize = 6;
/// The most echoes of each line, the loudest first.
const ECHOES_BY_RANK: [usize; ECHO_LINES] = [6, 4, 3, 2, 2, 2, 2, 2];
/// A sound takes another's line only if it is this much louder.
const TAKEOVER: f32 = 2.0;
const SAME_PLACE_M: f32 = 1.0;
/// −80 dB.
const INAUDIBLE: f32 = 1e-4;
/// A line is kept for this long after its last echo, in which its sound's feed fades out.
const MARGIN_S: f32 = 0.05;

struct Line {
    serial: u64,
    keys: Arc<SpatialKeys>,
    position: Vec3,
    listener: usize,
    trace: Option<EchoTrace>,
    /// How loud its loudest sound arrives, or 0 if none has fed it since the last tick began.
    audibility: f32,
    /// The same as of the last tick.
    last_audibility: f32,
    fed_at: u64,
    /// It takes no more sounds.
    is_closed: bool,
    /// No sound has gone into it yet, so its first echoes need no fade.
    is_unheard: bool,
}

impl Line {
    fn rank_key(&self) -> f32 {
        if self.is_closed { 0.0 } else { self.audibility.max(self.last_audibility) }
    }
}

#[derive(Default)]
pub(super) struct EchoLines {
    lines: [Option<Line>; ECHO_LINES],
    echoes: [Option<Echo>; Reflections::MOST_ECHOES],
    serials: u64,
}

impl EchoLines {
    /// Ahead of a tick, in which each sound says again what it feeds.
    pub fn begin_count(&mut self, scope: &Scope<'_>) {
        for line in self.lines.iter_mut().flatten() {
            line.last_audibility = std::mem::take(&mut line.audibility);
            if line.last_audibility > 0.0 {
                line.fed_at = scope.now.frame;
            }
        }
    }

    /// Works out what a sound feeds its echoes, and finds it a line if it is worth one. `is_unheard` says that it is starting.
    pub fn seat(&mut self, source: &Source<'_>, travel: &mut Travel, is_unheard: bool, scope: &Scope<'_>) {
        let earlier = travel.echo_seat.take();
        travel.feeds.echo = 0.0;
        let zone = &scope.zone_at(scope.listener(source.listener).vantage()).zone;
        if !zone.is_measured() {
            return;
        }
        // One that waits for its paths needs its line now, so that the same tick finds its echoes.
        let by_walls = if travel.is_waiting { 1.0 } else { travel.carry(scope.landing_frame()).gains.middle() };
        // A sound that is hidden may yet be seen in a wall.
        let audibility =
            source.loudness * source.keys.reverb * source.keys.rolloff(source.distance_m) * by_walls.sqrt();
        let is_its_own = |line: &Line| {
            let is_near = line.position.distance(source.position) < SAME_PLACE_M * scope.now.config.units_per_metre;
            !line.is_closed && line.listener == source.listener && Arc::ptr_eq(&line.keys, source.keys) && is_near
        };
        let present = match earlier {
            Some(seat) => Some(seat.index).filter(|&index| {
                self.lines[index].as_ref().is_some_and(|line| line.serial == seat.serial && is_its_own(line))
            }),
            None => self.lines.iter().position(|line| line.as_ref().is_some_and(is_its_own)),
        };
        // Its feed to a line that it has left has this tick to fade out.
        if audibility < INAUDIBLE || earlier.is_some() && present.is_none() {
            return;
        }
        let Some(index) = present.or_else(|| self.admit(source, audibility, is_unheard, scope)) else { return };
        let Some(line) = &mut self.lines[index] else { return };
        if line.audibility == 0.0 {
            line.position = source.position;
        }
        line.audibility = line.audibility.max(audibility);
        travel.echo_seat = Some(Seat { index, serial: line.serial });
        travel.feeds.line = index as u16;
        travel.feeds.echo = db_to_amplitude(zone.wet_db.0 + scope.now.config.reverb_db.0);
    }

    fn admit(&mut self, source: &Source<'_>, audibility: f32, is_unheard: bool, scope: &Scope<'_>) -> Option<usize> {
        let fed = || self.lines.iter().flatten().map(Line::rank_key).filter(|&audibility| audibility > 0.0);
        if fed().count() >= LASTING_LINES && fed().all(|other| audibility < TAKEOVER * other) {
            return None;
        }
        let index = self.lines.iter().position(Option::is_none)?;
        self.serials += 1;
        let ends = scope.ends(source.position, source.listener);
        self.lines[index] = Some(Line {
            serial: self.serials,
            keys: source.keys.clone(),
            position: source.position,
            listener: source.listener,
            trace: Some(EchoTrace { ends, listener: source.listener, found_at: None, due_at: 0, news: None }),
            audibility: 0.0,
            last_audibility: 0.0,
            fed_at: scope.now.frame,
            is_closed: false,
            is_unheard,
        });
        Some(index)
    }

    /// The traces of the lines that are still fed, or with `only_new` of those that have had no turn.
    pub fn lend_traces(&mut self, only_new: bool, scope: &Scope<'_>) -> Vec<(usize, EchoTrace)> {
        let lend = |(index, line): (usize, &mut Option<Line>)| {
            let line = line.as_mut().filter(|line| line.rank_key() > 0.0)?;
            let trace = line.trace.take_if(|trace| !only_new || trace.due_at == 0)?;
            Some((index, EchoTrace { ends: scope.ends(line.position, line.listener), ..trace }))
        };
        self.lines.iter_mut().enumerate().filter_map(lend).collect()
    }

    pub fn take_back(&mut self, index: usize, mut trace: EchoTrace, scope: &Scope<'_>) {
        if let Some(reflections) = trace.news.take() {
            self.follow_reflections(index, &reflections, trace.ends, scope);
        }
        if let Some(line) = &mut self.lines[index] {
            line.trace.get_or_insert(trace);
        }
    }

    fn follow_reflections(&mut self, index: usize, reflections: &[Reflection], ends: Ends, scope: &Scope<'_>) {
        let Some(line) = &self.lines[index] else { return };
        let rank = self.lines.iter().flatten().filter(|other| other.rank_key() > line.rank_key()).count();
        let bounces =
            reflections.iter().map(|reflection| Bounce::of(reflection, ends, &line.keys, line.listener, scope));
        let mut wanted: SmallVec<[Bounce; 8]> = bounces.filter(|bounce| bounce.gains != Bands::NONE).collect();
        wanted.sort_by(|a, b| b.gains.middle().total_cmp(&a.gains.middle()));
        wanted.truncate(ECHOES_BY_RANK[rank]);

        for echo in self.echoes.iter_mut().flatten().filter(|echo| echo.line == index) {
            match wanted.iter().position(|bounce| bounce.continues(echo.goal())) {
                Some(place) => echo.head_for(wanted.remove(place), scope),
                None => echo.fade_out(scope),
            }
        }
        for (free, bounce) in self.echoes.iter_mut().filter(|echo| echo.is_none()).zip(wanted) {
            *free = Some(Echo::new(index, line.listener, bounce, line.is_unheard, scope));
        }
        if let Some(line) = &mut self.lines[index] {
            line.is_unheard = false;
        }
    }

    /// Lets go of the lines whose last echo has come, and of the weakest if there are too many. Returns whether any is on its way out.
    pub fn retire(&mut self, scope: &Scope<'_>) -> bool {
        let fed = || {
            self.lines
                .iter()
                .enumerate()
                .filter_map(|(index, line)| Some((index, line.as_ref()?.rank_key())))
                .filter(|(_, key)| *key > 0.0)
        };
        if fed().count() > LASTING_LINES
            && let Some((weakest, _)) = fed().min_by(|a, b| a.1.total_cmp(&b.1))
            && let Some(line) = &mut self.lines[weakest]
        {
            line.is_closed = true;
        }

        let mut is_retiring = false;
        for (index, slot) in self.lines.iter_mut().enumerate() {
            let Some(line) = slot.as_mut().filter(|line| line.audibility == 0.0) else { continue };
            is_retiring = true;
            let mut own: SmallVec<[&mut Echo; 8]> =
                self.echoes.iter_mut().flatten().filter(|echo| echo.line == index).collect();
            let longest_s = own.iter().map(|echo| echo.goal().delay_s).fold(0.0, f32::max);
            if scope.now.frame > line.fed_at + scope.frames(longest_s + MARGIN_S) {
                line.is_closed = true;
                for echo in &mut own {
                    echo.fade_out(scope);
                }
                slot.take_if(|_| own.is_empty());
            }
        }
        for echo in &mut self.echoes {
            echo.take_if(|echo| echo.has_faded_out());
        }
        is_retiring
    }

    /// Fades out every echo.
    pub fn clear(&mut self, scope: &Scope<'_>) {
        for line in self.lines.iter_mut().flatten() {
            line.is_closed = true;
        }
        for echo in self.echoes.iter_mut().flatten() {
            echo.fade_out(scope);
        }
    }

    /// Has each echo follow its goal and the listener's head.
    pub fn place(&mut self, scope: &Scope<'_>, orders: &mut Vec<NodeOrder>) {
        for (index, echo) in self.echoes.iter_mut().enumerate() {
            if let Some((placement, blocks)) = echo.as_mut().and_then(|echo| echo.place(scope)) {
                orders.push(NodeOrder::Echo { index, placement, blocks });
            }
        }
    }
}
