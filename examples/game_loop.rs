//! A walk through two rooms and a door, driven from a 60 Hz game loop with the game's own ray casts.
//!
//! It renders to a file. On a sound card, make the engine with `Engine::live`, and wait for each frame in its place.

use tonegraph::sounds::{Emitter, Sound};
use tonegraph::world::{Hit, Portal, Pose, RayCaster, ReverbPreset, Zone};
use tonegraph::{Clip, Error, EventKind, Offline, Play, Settings, WavFormat};

const WALL_Z: f32 = -8.0;

/// The game's physics: one wall, with a door in it.
struct Level {
    door_openness: f32,
}

impl RayCaster for Level {
    fn cast(&mut self, from: [f32; 3], to: [f32; 3]) -> Option<Hit> {
        let share = Some((WALL_Z - from[2]) / (to[2] - from[2])).filter(|share| (0.0..=1.0).contains(share))?;
        let point = [0, 1, 2].map(|axis| from[axis] + (to[axis] - from[axis]) * share);
        let strength = if point[0].abs() < 1.0 { 1.0 - self.door_openness } else { 1.0 };
        Some(Hit::new(point, [0.0, 0.0, 1.0]).strength(strength))
    }
}

/// A sawtooth that dies away, in place of a recording.
fn recording(period: usize, frames: usize) -> Result<Clip, Error> {
    let sample = |frame: usize| ((frame % period) as f32 / period as f32 - 0.5) * (1.0 - frame as f32 / frames as f32);
    Ok(Clip::new(48_000, vec![(0..frames).map(sample).collect()])?)
}

fn main() -> Result<(), Error> {
    let mut engine = Offline::new(Settings::new().headphones())?;
    engine.add_clip("drone", &recording(120, 6000)?);
    engine.add_clip("step", &recording(500, 1500)?);
    engine.define(Sound::new("drone").clips(["drone"]).looping(true).min_distance_m(2.0))?;
    engine.define(Sound::new("step").clips(["step"]).random_pitch([0.9, 1.1]))?;
    let door_to = |zone: &str| Portal::new(zone, [0.0, 0.0, WALL_Z]).name("door").openness(0.0);
    let hall = Zone::new("hall", [-5.0, -2.0, WALL_Z], [5.0, 4.0, 2.0]).reverb(ReverbPreset::StoneRoom);
    let shed = Zone::new("shed", [-5.0, -2.0, -16.0], [5.0, 2.0, WALL_Z]).reverb(ReverbPreset::SmallRoom);
    engine.define(hall.portal(door_to("shed")))?;
    engine.define(shed.portal(door_to("hall")))?;

    let drone = engine.add_emitter(Emitter::new().pose([-3.0, 0.0, -12.0]))?;
    engine.play(Play::new("drone").emitter(drone))?;
    let mut level = Level { door_openness: 0.0 };
    let mut ears = vec![Vec::new(); 2];
    for frame in 0..600 {
        let seconds = frame as f32 / 60.0;
        let z = -1.4 * seconds;
        let sway = (seconds % 2.0 - 1.0).abs();
        level.door_openness = (seconds - 4.0).clamp(0.0, 1.0);
        engine.set_openness("door", level.door_openness)?;
        engine.set_listener(Pose::new().at([0.0, 0.0, z]).facing([0.0, 0.0, -1.0]))?;
        engine.move_emitter(drone, [3.0 - 6.0 * sway, 0.0, -12.0])?;
        if frame % 36 == 0 {
            engine.play(Play::new("step").pose([0.0, -1.6, z]))?;
        }
        engine.cast_rays(&mut level);
        while let Some(event) = engine.poll_event() {
            if let EventKind::ZoneEntered { zone, .. } = event.kind {
                println!("{seconds:.1} s: in the {zone}");
            }
        }
        let heard = engine.render(1.0 / 60.0)?;
        for (ear, samples) in ears.iter_mut().enumerate() {
            samples.extend_from_slice(heard.channel(ear));
        }
    }
    tonegraph::save_clip("game_loop.wav", &Clip::new(48_000, ears)?, WavFormat::Int16)?;
    println!("Wrote game_loop.wav");
    Ok(())
}
