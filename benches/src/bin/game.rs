//! Plays the *game* workload from a folder, and prints what it cost. `game FOLDER stereo|headphones cpu|slowest`
//!
//! It keeps to the API of release 0.1.0, so that `scripts/bench` can build it against that release too.

use std::time::{Duration, Instant};

use cpu_time::{ProcessTime, ThreadTime};
use tonegraph::custom::BLOCK_FRAMES;
use tonegraph::sounds::{Emitter, EmitterId};
use tonegraph::world::Pose;
use tonegraph::{Engine, Error, Loader, Offline, Play, Settings};

const LOOPS: usize = 64;
const CLIPS: usize = 32;
const BUSES: [&str; 3] = ["sfx", "ambient", "voice"];
const SAMPLE_RATE: usize = 48_000;
const UPDATES_PER_SECOND: usize = 60;
const FRAMES_PER_UPDATE: usize = SAMPLE_RATE / UPDATES_PER_SECOND;
/// A round has one line of dialogue.
const ROUND_SECONDS: usize = 5;
const UPDATES_PER_ROUND: usize = ROUND_SECONDS * UPDATES_PER_SECOND;
const ROUNDS: usize = 8;

struct Game {
    emitters: Vec<EmitterId>,
    updates: usize,
}

fn position(index: usize, seconds: f32) -> [f32; 3] {
    let (sine, cosine) = libm::sincosf(index as f32 * 2.4 + 0.5 * seconds);
    let distance = 3.0 + (index % 13) as f32;
    [distance * sine, 0.5, distance * cosine]
}

impl Game {
    fn start(engine: &mut Engine, folder: &str) -> Result<Self, Error> {
        engine.load(&Loader::new().load(folder)?)?;
        let mut random = fastrand::Rng::with_seed(1);
        let mut emitters = Vec::new();
        for index in 0..LOOPS {
            let emitter = engine.add_emitter(Emitter::new().pose(position(index, 0.0)))?;
            let pitch = if index % 4 < 2 { 1.0 } else { 0.8 + 0.45 * random.f32() };
            let play = Play::new(engine.sound(&format!("loop{}", index % CLIPS))?).emitter(emitter);
            engine.play(play.bus(BUSES[index % BUSES.len()]).pitch(pitch).start_s(random.f64()))?;
            emitters.push(emitter);
        }
        engine.play("music")?;
        engine.play("wind")?;
        Ok(Self { emitters, updates: 0 })
    }

    fn update(&mut self, engine: &mut Engine) -> Result<(), Error> {
        let seconds = self.updates as f32 / UPDATES_PER_SECOND as f32;
        let (sine, cosine) = libm::sincosf(0.4 * seconds);
        engine.set_listener(Pose::new().at([2.0 * sine, 0.0, 2.0 * cosine]).facing([cosine, 0.0, -sine]))?;
        for (index, &emitter) in self.emitters.iter().enumerate().step_by(2) {
            engine.move_emitter(emitter, position(index, seconds))?;
        }
        if self.updates % UPDATES_PER_ROUND == UPDATES_PER_SECOND {
            engine.play("line")?;
        }
        while engine.poll_event().is_some() {}
        self.updates += 1;
        Ok(())
    }
}

/// The best round's CPU time on all threads, as a percentage of one core.
fn share_of_a_core(settings: Settings, folder: &str) -> Result<f64, Error> {
    let mut engine = Offline::new(settings)?;
    let mut game = Game::start(&mut engine, folder)?;
    let mut output = [0.0; 2 * FRAMES_PER_UPDATE];
    let mut best = Duration::MAX;
    for _ in 0..ROUNDS {
        let start = ProcessTime::now();
        for _ in 0..UPDATES_PER_ROUND {
            game.update(&mut engine)?;
            engine.render_into(&mut output)?;
        }
        best = best.min(start.elapsed());
    }
    assert!(output.iter().any(|sample| sample.abs() > 0.01), "the game is silent");
    Ok(100.0 * best.as_secs_f64() / ROUND_SECONDS as f64)
}

/// The render thread's slowest block of one round in real time, in microseconds. The first second is the level's start.
fn slowest_block(settings: Settings, folder: &str) -> Result<f64, Error> {
    let (mut engine, mut renderer) = Engine::pulled(settings)?;
    let mut game = Game::start(&mut engine, folder)?;
    let mut output = [0.0; 2 * BLOCK_FRAMES];
    let mut slowest = Duration::ZERO;
    let began = Instant::now();
    for frame in (0..ROUND_SECONDS * SAMPLE_RATE).step_by(BLOCK_FRAMES) {
        // It spins, since a core that has slept is slow for a while, by more than the difference that is being measured.
        while began.elapsed().as_secs_f64() < frame as f64 / SAMPLE_RATE as f64 {}
        if frame % FRAMES_PER_UPDATE < BLOCK_FRAMES {
            game.update(&mut engine)?;
        }
        let start = ThreadTime::now();
        renderer.render(&mut output);
        if frame >= SAMPLE_RATE {
            slowest = slowest.max(start.elapsed());
        }
    }
    Ok(slowest.as_secs_f64() * 1e6)
}

fn main() -> Result<(), Error> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [folder, output, figure] = &arguments[..] else { panic!("it takes a folder, an output and a figure") };
    let settings = if output == "headphones" { Settings::new().headphones() } else { Settings::new() };
    let measure = if figure == "cpu" { share_of_a_core } else { slowest_block };
    println!("{}", measure(settings, folder)?);
    Ok(())
}
