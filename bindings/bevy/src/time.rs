//! Has the game's buses follow virtual time.

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_time::{Time, Virtual};
use tonegraph::mixer::Change;

use crate::events::Errors;
use crate::projects::Projects;
use crate::{Audio, AudioSystems};

/// What a bus's speed can be.
const SLOWEST: f32 = 0.01;
const FASTEST: f32 = 100.0;

pub(crate) fn add(app: &mut App) {
    app.init_resource::<GameBuses>().add_systems(PostUpdate, follow_time.in_set(AudioSystems::World));
}

/// The buses that pause, slow down and speed up with `Time<Virtual>`, with their children. None of them may lie below another.
///
/// By default they are `sfx`, `voice`, `ambient` and `dialogue`, so that the music and the menus go on.
#[derive(Clone, Debug, PartialEq, Resource)]
pub struct GameBuses(pub Vec<String>);

impl Default for GameBuses {
    fn default() -> Self {
        Self(["sfx", "voice", "ambient", "dialogue"].map(String::from).into())
    }
}

#[derive(Clone, Copy, PartialEq)]
struct Pace {
    is_paused: bool,
    speed: f32,
}

impl Pace {
    const REAL: Self = Self { is_paused: false, speed: 1.0 };

    fn of(time: &Time<Virtual>) -> Self {
        let speed = time.relative_speed();
        Self { is_paused: time.is_paused() || speed == 0.0, speed: speed.clamp(SLOWEST, FASTEST) }
    }

    fn changes(self, bus: &str) -> [Change; 2] {
        [Change::pause(bus, self.is_paused), Change::speed(bus, self.speed)]
    }
}

/// What the engine was last told.
struct Applied {
    pace: Pace,
    buses: Vec<String>,
    project_changes: u64,
}

impl Default for Applied {
    fn default() -> Self {
        Self { pace: Pace::REAL, buses: Vec::new(), project_changes: 0 }
    }
}

fn follow_time(
    time: Option<Res<Time<Virtual>>>,
    buses: Res<GameBuses>,
    projects: Res<Projects>,
    mut applied: Local<Applied>,
    mut audio: ResMut<Audio>,
    mut errors: Errors,
) {
    let pace = time.map_or(Pace::REAL, |time| Pace::of(&time));
    let has_same_buses = applied.buses == buses.0 && applied.project_changes == projects.changes;
    // While time runs as it does outside, what a game does to those buses itself is left alone.
    if pace == applied.pace && (has_same_buses || pace == Pace::REAL) {
        return;
    }
    let released = applied.buses.iter().filter(|bus| !buses.0.contains(bus)).map(|bus| (bus, Pace::REAL));
    let goals = released.chain(buses.0.iter().map(|bus| (bus, pace)));
    // A project can do without the usual buses.
    let changes: Vec<_> =
        goals.filter(|(bus, _)| audio.has_bus(bus)).flat_map(|(bus, pace)| pace.changes(bus)).collect();
    errors.check(None, audio.mix_all(&changes));
    *applied = Applied { pace, buses: buses.0.clone(), project_changes: projects.changes };
}
