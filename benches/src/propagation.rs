//! The *game* workload in a building, with every source moving, against the same in one `hall` with no geometry.

use std::path::Path;
use std::time::{Duration, Instant};

use cpu_time::ProcessTime;
use tonegraph::sounds::{Emitter, EmitterId};
use tonegraph::world::{Mesh, Pose, ReverbPreset, Triangles, Wall, Zone};
use tonegraph::{Engine, Error, Loader, Offline, Play, Settings};

use crate::level::{self, ROOM_M};

/// They give 100,000 triangles, and ten times that.
const ROOMS: [i32; 2] = [12, 38];
const SOURCES: usize = 64;
const BUSES: [&str; 3] = ["sfx", "ambient", "voice"];
const UPDATES_PER_SECOND: usize = 60;
const FRAMES_PER_UPDATE: usize = 48_000 / UPDATES_PER_SECOND;
const ROUND_SECONDS: usize = 5;
const ROUNDS: usize = 12;
const WALKING_SPEED: f32 = 1.4;

/// Each source walks to and fro through the doorways of one row or one column, within three rooms of the middle.
fn position(index: usize, seconds: f32) -> [f32; 3] {
    let reach_m = 3.0 * ROOM_M;
    let along = reach_m * libm::sinf(index as f32 * 2.4 + seconds * WALKING_SPEED / reach_m * 1.5);
    let across = ((index / 2 % 7) as f32 - 3.0) * ROOM_M + 0.4 * libm::sinf(index as f32);
    let height = 0.5 + (index % 5) as f32 * 0.3;
    if index.is_multiple_of(2) { [along, height, across] } else { [across, height, along] }
}

fn listener(seconds: f32) -> Pose {
    let reach_m = 2.0 * ROOM_M;
    let (sine, cosine) = libm::sincosf(0.4 * seconds);
    Pose::new()
        .at([reach_m * libm::sinf(seconds * WALKING_SPEED / reach_m * 1.5), 1.6, 0.3 * sine])
        .facing([cosine, 0.0, -sine])
}

struct Game {
    engine: Offline,
    emitters: Vec<EmitterId>,
    updates: usize,
    output: Vec<f32>,
}

fn build_in(engine: &mut Engine, level: &Triangles) -> Result<(), Error> {
    engine.define(Mesh::new(level))?;
    engine.define(Zone::new("hall", [-999.0; 3], [999.0; 3]).reverb(ReverbPreset::Geometry))
}

impl Game {
    fn new(settings: Settings, folder: &Path) -> Result<Self, Error> {
        let mut engine = Offline::new(settings)?;
        engine.load(&Loader::new().load(folder)?)?;
        engine.set_listener(listener(0.0))?;
        Ok(Self { engine, emitters: Vec::new(), updates: 0, output: vec![0.0; 2 * FRAMES_PER_UPDATE] })
    }

    fn start(&mut self, level: Option<&Triangles>) -> Result<(), Error> {
        let engine = &mut self.engine;
        if let Some(level) = level {
            build_in(engine, level)?;
        }
        let mut random = fastrand::Rng::with_seed(1);
        for index in 0..SOURCES {
            let emitter = engine.add_emitter(Emitter::new().pose(position(index, 0.0)))?;
            let pitch = if index % 4 < 2 { 1.0 } else { 0.8 + 0.45 * random.f32() };
            let play = Play::new(engine.sound(&format!("loop{}", index % 32))?).emitter(emitter);
            engine.play(play.bus(BUSES[index % BUSES.len()]).pitch(pitch).start_s(random.f64()))?;
            self.emitters.push(emitter);
        }
        engine.play("music")?;
        engine.play("wind")?;
        self.update()
    }

    fn update(&mut self) -> Result<(), Error> {
        let seconds = self.updates as f32 / UPDATES_PER_SECOND as f32;
        self.engine.set_listener(listener(seconds))?;
        for (index, &emitter) in self.emitters.iter().enumerate() {
            self.engine.move_emitter(emitter, position(index, seconds))?;
        }
        if self.updates % (ROUND_SECONDS * UPDATES_PER_SECOND) == UPDATES_PER_SECOND {
            self.engine.play("line")?;
        }
        while self.engine.poll_event().is_some() {}
        self.updates += 1;
        self.engine.render_into(&mut self.output)
    }

    /// The CPU time of a round on all threads, and its slowest update.
    fn time_round(&mut self) -> Result<[Duration; 2], Error> {
        let start = ProcessTime::now();
        let mut slowest = Duration::ZERO;
        for _ in 0..ROUND_SECONDS * UPDATES_PER_SECOND {
            let began = Instant::now();
            self.update()?;
            slowest = slowest.max(began.elapsed());
        }
        Ok([start.elapsed(), slowest])
    }
}

fn print_costs(name: &str, settings: &Settings, levels: &[Triangles; 2], folder: &Path) -> Result<(), Error> {
    let mut games = Vec::new();
    for level in [None, Some(&levels[0]), Some(&levels[1])] {
        let mut game = Game::new(settings.clone(), folder)?;
        game.start(level)?;
        games.push(game);
    }
    // Every round counts, since each walks through other rooms. The games take turns, so that they share the machine's moods.
    let mut totals = [Duration::ZERO; 3];
    let mut slowest = Duration::ZERO;
    for _ in 0..ROUNDS {
        for (game, total) in games.iter_mut().zip(&mut totals) {
            let [time, slowest_update] = game.time_round()?;
            *total += time;
            slowest = slowest.max(slowest_update);
        }
    }
    let [plain, small, large] = totals.map(|total| 100.0 * total.as_secs_f64() / (ROUNDS * ROUND_SECONDS) as f64);
    println!(
        "  {name:12}{:.2}% of a core, {:.2}x the {plain:.2}% of the rest; {:.2}x that in the large level; slowest update {:.1} ms",
        small - plain,
        (small - plain) / plain,
        (large - plain) / (small - plain),
        1000.0 * slowest.as_secs_f64(),
    );
    Ok(())
}

/// The engine time from the opening of a door until a sound behind it is within 3 dB of its new level, among the other sources.
fn door_ms(level: &Triangles, folder: &Path) -> Result<f64, Error> {
    let mut game = Game::new(Settings::new(), folder)?;
    game.engine.define(Wall::new([3.95, 0.0, -0.7], [4.05, 2.3, 0.7]).name("door").material("earth"))?;
    game.start(Some(level))?;
    let engine = &mut game.engine;
    engine.run(&"gain sfx gain_db=-inf".parse()?)?;
    let tone = (0..48_000).map(|frame| libm::sinf(std::f32::consts::TAU * (frame % 48) as f32 / 48.0)).collect();
    engine.define(tonegraph::sounds::Playback::new("dry").reverb_db(f32::NEG_INFINITY))?;
    engine.play(
        Play::new(&tonegraph::Clip::new(48_000, vec![tone])?)
            .looping(true)
            .bus("dialogue")
            .playback_3d("dry")
            .pose([7.0, 1.5, 1.5]),
    )?;
    for command in ["gain ambient gain_db=-inf", "gain voice gain_db=-inf", "gain music gain_db=-inf"] {
        engine.run(&command.parse()?)?;
    }
    engine.render(1.0)?;
    engine.set_openness("door", 1.0)?;
    let heard = engine.render(1.0)?;
    let settled = heard.channel(0)[43_200..].iter().fold(0.0, |peak: f32, sample| peak.max(sample.abs()));
    Ok(heard.channel(0).iter().position(|sample| sample.abs() > 0.707 * settled).unwrap_or(48_000) as f64 / 48.0)
}

pub fn print() -> Result<(), Error> {
    let folder = tempfile::tempdir().expect("there is a temporary folder");
    crate::game::write_files(folder.path())?;
    let list = level::rooms(ROOMS[0])?;
    let mut game = Game::new(Settings::new(), folder.path())?;
    let began = Instant::now();
    let small = list.build()?;
    let building = began.elapsed();
    game.start(Some(&small))?;
    let ready = began.elapsed();
    let levels = [small, level::rooms(ROOMS[1])?.build()?];

    println!("propagation, among {} and {} triangles", levels[0].len(), levels[1].len());
    print_costs("stereo", &Settings::new(), &levels, folder.path())?;
    print_costs("headphones", &Settings::new().headphones(), &levels, folder.path())?;
    println!(
        "  the tree takes {:.0} ms, and all {SOURCES} sources are playing after {:.1}x that",
        1000.0 * building.as_secs_f64(),
        ready.as_secs_f64() / building.as_secs_f64()
    );
    let [small_bytes, large_bytes] = levels.each_ref().map(|level| level.bytes() / level.len());
    println!("  a triangle takes {small_bytes} bytes, and {large_bytes} in the large level");
    println!("  a door is heard after {:.0} ms", door_ms(&levels[0], folder.path())?);
    Ok(())
}
