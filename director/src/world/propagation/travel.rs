//! What is kept of the geometry's effect on one play while it is awake.

use glam::DVec3;
use tonegraph_acoustics::Way;
use tonegraph_graph::units::amplitude_to_db;

use super::Scope;
use super::carry::{Carry, gain_of_detour, share_along};
use super::eased::Eased;
use super::scope::Source;
use super::trace::Trace;
use crate::library::SpatialKeys;
use crate::world::WorldConfig;
use crate::world::surroundings::Surroundings;

/// The time in which the listener comes to count as in a sound's room, or as out of it.
const ROOM_EASING_S: f32 = 0.25;

/// A share in one of the rooms next door, or in a line of echoes.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Seat {
    pub index: usize,
    /// Which of that one's uses it is in.
    pub serial: u64,
}

/// A sound's gains into what is not its way to the listener. Each is a factor on its own `reverb_db`.
#[derive(Clone, Copy)]
pub(crate) struct Feeds {
    /// Whether the first listener's room is one that it can be heard in.
    pub reaches_first_listener: bool,
    /// How far it rings there in spite of what hides it.
    pub in_same_room: f32,
    pub own_room: f32,
    pub room: u16,
    pub echo: f32,
    pub line: u16,
}

impl Feeds {
    pub const NONE: Self =
        Self { reaches_first_listener: true, in_same_room: 0.0, own_room: 0.0, room: 0, echo: 0.0, line: 0 };
}

pub(crate) struct Travel {
    /// `None` while there is nothing to trace, and while the tracer has it.
    pub(super) trace: Option<Box<Trace>>,
    /// It is silent until its first paths have been found.
    pub is_waiting: bool,
    /// Nothing has been heard of it, so what is found takes effect at once.
    is_new: bool,
    carry: Eased<Carry>,
    /// How far the listener is in its room.
    holds_listener: Eased<f32>,
    pub(super) room_seat: Option<Seat>,
    pub(super) echo_seat: Option<Seat>,
    pub feeds: Feeds,
}

impl Travel {
    pub(super) fn new(is_new: bool) -> Self {
        Self {
            trace: None,
            is_waiting: false,
            is_new,
            carry: Eased::steady(Carry::OPEN),
            holds_listener: Eased::steady(1.0),
            room_seat: None,
            echo_seat: None,
            feeds: Feeds::NONE,
        }
    }

    pub fn carry(&self, frame: u64) -> Carry {
        if self.is_waiting { Carry::SILENT } else { self.carry.at(frame) }
    }

    pub(super) fn holds_listener(&self, frame: u64) -> f32 {
        self.holds_listener.at(frame)
    }

    /// Whether it has no trace, or one that has found something new.
    pub(super) fn may_have_changed(&self) -> bool {
        self.trace.as_ref().is_none_or(|trace| trace.is_news)
    }

    /// Has it work out anew what its paths come to.
    pub fn review(&mut self) {
        if let Some(trace) = &mut self.trace {
            trace.is_news = true;
        }
    }

    /// Heads for what its trace has found. Returns whether it was waiting for that.
    pub(super) fn take_news(&mut self, source: &Source<'_>, scope: &Scope<'_>) -> bool {
        let Some(trace) = self.trace.as_mut().filter(|trace| trace.is_news) else { return false };
        let Some(paths) = &trace.paths else { return false };
        trace.is_news = false;
        let occlusion_of = |way: &Way| {
            let to_units = |point: &DVec3| (point * f64::from(scope.now.config.units_per_metre)).as_vec3();
            let Surroundings { geometry, doors, .. } = scope.surroundings;
            geometry.walls.occlusion_along(
                way.points.iter().rev().map(to_units),
                doors.openness(),
                scope.now.config.units_per_metre,
            )
        };
        let carry = Carry::of(paths, source.keys, scope.now.config, scope.head_m(source.listener), occlusion_of);
        let is_sealed = paths.is_hidden() && paths.routes().all(|way| !way.crossings.is_empty());
        // Until its room is known, a sound in plain sight is taken to be in the listener's.
        let in_plain_sight = f32::from(!paths.is_hidden());
        let holds_listener =
            trace.room.as_ref().map_or(in_plain_sight, |room| room.holds_listener * f32::from(!is_sealed));

        let frame = scope.now.frame;
        let easing_frames = if self.is_new { 0 } else { scope.easing_frames().max(trace.period) };
        let room_frames = if is_sealed || easing_frames == 0 { easing_frames } else { scope.frames(ROOM_EASING_S) };
        self.carry.head_for(if source.is_overruled { Carry::OPEN } else { carry }, frame, easing_frames);
        self.holds_listener.head_for(holds_listener, frame, room_frames);
        self.is_new = false;
        std::mem::take(&mut self.is_waiting)
    }

    /// It is too far off to be traced, so nothing is known of the walls. Returns whether it was waiting.
    pub(super) fn go_out_of_earshot(&mut self) -> bool {
        self.trace = None;
        self.is_new = true;
        self.carry = Eased::steady(Carry::SILENT);
        self.holds_listener = Eased::steady(0.0);
        std::mem::take(&mut self.is_waiting)
    }

    /// There is nothing to trace any more. Returns whether it was waiting.
    pub(super) fn come_into_the_open(&mut self, scope: &Scope<'_>) -> bool {
        self.trace = None;
        self.is_new = false;
        self.carry.head_for(Carry::OPEN, scope.now.frame, scope.easing_frames());
        self.holds_listener.head_for(1.0, scope.now.frame, scope.easing_frames());
        std::mem::take(&mut self.is_waiting)
    }

    /// Its ways in words, each with its gain at 1 kHz.
    pub fn describe(&self, keys: &SpatialKeys, config: &WorldConfig) -> Vec<String> {
        let Some(paths) = self.trace.as_ref().and_then(|trace| trace.paths.as_ref()).filter(|paths| paths.is_hidden())
        else {
            return vec!["its paths have yet to be found".into()];
        };
        let describe = |way: &Way| {
            let corner = |corner: &DVec3| {
                let [x, y, z] = (corner * f64::from(config.units_per_metre))
                    .to_array()
                    .map(|value| (value * 10.0).round() / 10.0 + 0.0);
                format!("{x},{y},{z}")
            };
            let corners: Vec<String> = way.corners().iter().map(corner).collect();
            let walls: Vec<&str> = way.crossings.iter().rev().map(|crossing| &*crossing.name).collect();
            let round =
                (!corners.is_empty()).then(|| format!("round {} in {:.1} m", corners.join(" and "), way.length_m()));
            let through = (!walls.is_empty()).then(|| format!("through {}", count_repeats(&walls).join(" and ")));
            let gain = share_along(way, config).middle().sqrt() * gain_of_detour(way, paths, keys);
            format!(
                "{} at {:.1} dB",
                Vec::from_iter(round.into_iter().chain(through)).join(" and "),
                amplitude_to_db(gain)
            )
        };
        [paths.straight()].into_iter().chain(paths.routes()).map(describe).collect()
    }

    /// The points of its ways round the walls, from the source on, in metres.
    pub fn routes(&self) -> impl Iterator<Item = &[DVec3]> {
        self.trace.iter().flat_map(|trace| &trace.paths).flat_map(|paths| paths.routes()).map(|way| &way.points[..])
    }
}

fn count_repeats(names: &[&str]) -> Vec<String> {
    let counted =
        |run: &[&str]| if run.len() == 1 { run[0].into() } else { format!("{} faces of {}", run.len(), run[0]) };
    names.chunk_by(|a, b| a == b).map(counted).collect()
}
