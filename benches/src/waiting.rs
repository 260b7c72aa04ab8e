//! The slowest of a game's calls while another thread loads a level, reloads a file or edits the graph.
//!
//! Each job is run at two sizes. The job's own time grows with its size, and the slowest call should not.

use std::fmt::Write;
use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use tonegraph::nodes::Gain;
use tonegraph::sounds::Emitter;
use tonegraph::{Clip, Engine, EngineHandle, Error, Loader, Renderer, Settings, Tween, Watcher, WavFormat, save_clip};

use crate::workload::CALLBACK_FRAMES;

const ROUNDS: usize = 7;
const SIZES: [usize; 2] = [1000, 10_000];
/// Far more often than a game's frames, so that no long wait falls between two calls.
const CALL_PERIOD: Duration = Duration::from_micros(200);

/// Work for a thread that holds the engine.
type Job = Box<dyn FnOnce(&mut Engine) -> Result<(), Error> + Send>;
type Preparation = fn(&mut Engine, &Path, usize) -> Result<Job, Error>;

const GAME: &str = "
[[sound]]
name = 'step'
clips = ['0.wav']
[[parameter]]
name = 'depth'
curve = [{ bus = 'ambient', points = [[0, 0], [1, -12]] }]
";

pub fn print() -> Result<(), Error> {
    println!("waiting: the slowest call of a game, in microseconds, and the other thread's job, in milliseconds");
    let jobs: [(&str, Preparation); 3] =
        [("a level's sounds", level), ("a reloaded file's sounds", reload), ("an edited graph's nodes", edit)];
    for (name, prepare) in jobs {
        for size in SIZES {
            let folder = tempfile::tempdir().expect("a folder");
            write_clips(folder.path(), size / 10)?;
            let rounds: Vec<_> =
                (0..ROUNDS).map(|_| measure(prepare, folder.path(), size)).collect::<Result<_, _>>()?;
            let call = rounds.iter().map(|round| round.slowest_call).min().unwrap_or_default();
            let job = rounds.iter().map(|round| round.job).min().unwrap_or_default();
            println!("  {size:6} of {name}: call {}, job {:.1}", call.as_micros(), job.as_secs_f64() * 1e3);
        }
    }
    Ok(())
}

struct Round {
    slowest_call: Duration,
    job: Duration,
}

fn measure(prepare: Preparation, folder: &Path, size: usize) -> Result<Round, Error> {
    let (mut engine, mut renderer) = Engine::pulled(Settings::new())?;
    // Not on the game's thread, or freeing the job's memory would hold up that thread's allocator.
    let job =
        std::thread::scope(|scope| scope.spawn(|| prepare(&mut engine, folder, size)).join()).expect("a thread")?;
    let handle = engine.handle();
    renderer.render(&mut [0.0; 16 * CALLBACK_FRAMES]);
    engine.update();
    let is_done = AtomicBool::new(false);
    std::thread::scope(|scope| {
        let other = scope.spawn(|| {
            let start = Instant::now();
            let outcome = job(&mut engine);
            is_done.store(true, Relaxed);
            outcome.map(|()| start.elapsed())
        });
        let slowest_call = play_until(&is_done, &handle, &mut renderer)?;
        Ok(Round { slowest_call, job: other.join().expect("the job's thread")? })
    })
}

/// Plays, sets, moves and stops, and returns the time of the slowest call.
fn play_until(is_done: &AtomicBool, audio: &EngineHandle, renderer: &mut Renderer) -> Result<Duration, Error> {
    let emitter = audio.add_emitter(Emitter::new())?;
    let mut slowest = Duration::ZERO;
    let mut depth = 0.0;
    let mut last_render = Instant::now();
    while !is_done.load(Relaxed) {
        depth = (depth + 0.01) % 1.0;
        let voice = timed(&mut slowest, || audio.play("step"))?;
        timed(&mut slowest, || audio.set_voice(voice, "gain_db", -6.0, Tween::default()))?;
        timed(&mut slowest, || audio.set_parameter("depth", depth, None))?;
        timed(&mut slowest, || audio.move_emitter(emitter, [depth, 0.0, -1.0]))?;
        timed(&mut slowest, || audio.stop(voice, Tween::default()))?;
        if last_render.elapsed().as_secs_f64() > CALLBACK_FRAMES as f64 / 48_000.0 {
            last_render = Instant::now();
            renderer.render(&mut [0.0; 2 * CALLBACK_FRAMES]);
            while timed(&mut slowest, || audio.poll_event()).is_some() {}
        }
        std::thread::sleep(CALL_PERIOD);
    }
    Ok(slowest)
}

fn timed<T>(slowest: &mut Duration, call: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = call();
    *slowest = start.elapsed().max(*slowest);
    result
}

fn write_clips(folder: &Path, count: usize) -> Result<(), Error> {
    let clip = Clip::new(48_000, vec![vec![0.01; 24_000]])?;
    (0..count).try_for_each(|index| save_clip(folder.join(format!("{index}.wav")), &clip, WavFormat::Int16))
}

/// Ten sounds for each clip.
fn sounds(table: &str, count: usize) -> String {
    let mut text = String::new();
    for index in 0..count {
        let _ = writeln!(text, "[[{table}]]\nname = 's{index}'\nclips = ['{}.wav']", index / 10);
    }
    text
}

fn load(engine: &mut Engine, folder: &Path, text: &str) -> Result<Watcher, Error> {
    let path = folder.join("game.toml");
    std::fs::write(&path, text).expect("a scene file");
    let scene = Loader::new().load(path)?;
    engine.load(&scene)?;
    Ok(Watcher::new(Loader::new(), scene))
}

fn level(engine: &mut Engine, folder: &Path, size: usize) -> Result<Job, Error> {
    load(engine, folder, &format!("{GAME}[[level]]\nname = 'cave'\n{}", sounds("level.sound", size)))?;
    Ok(Box::new(move |engine| {
        engine.console("level cave")?;
        // The last sound's clip is the last to be loaded.
        while engine.play(&*format!("s{}", size - 1)).is_err() {
            std::thread::sleep(Duration::from_millis(1));
        }
        Ok(())
    }))
}

fn reload(engine: &mut Engine, folder: &Path, size: usize) -> Result<Job, Error> {
    let text = GAME.to_owned() + &sounds("sound", size);
    let mut watcher = load(engine, folder, &text)?;
    std::fs::write(folder.join("game.toml"), text + "gain_db = -3\n").expect("a scene file");
    Ok(Box::new(move |engine| {
        loop {
            if let Some(outcome) = watcher.poll(engine) {
                return outcome;
            }
        }
    }))
}

fn edit(engine: &mut Engine, folder: &Path, size: usize) -> Result<Job, Error> {
    load(engine, folder, GAME)?;
    engine.edit(|graph| (0..size).try_for_each(|index| add_gain(graph, &format!("gain {index}"))))?;
    Ok(Box::new(|engine| (0..10).try_for_each(|index| engine.edit(|graph| add_gain(graph, &format!("new {index}"))))))
}

fn add_gain(graph: &mut tonegraph::Edit, name: &str) -> Result<(), tonegraph::error::GraphError> {
    let node = graph.add(name, Gain::new(-1.0))?;
    graph.connect(node, "out")
}
