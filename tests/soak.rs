//! A long run of random play. It watches the process's memory, so it is a program of its own, with one test.
//!
//! `SOAK_MINUTES` sets the simulated length.
#![cfg(target_os = "linux")]

use std::collections::{HashSet, VecDeque};

use fastrand::Rng;
use tonegraph::{Engine, EventKind, Play, Renderer, Scene, Settings, Tween, VoiceId};

#[global_allocator]
static ALLOCATOR: assert_no_alloc::AllocDisabler = assert_no_alloc::AllocDisabler;

const SOUNDS: [&str; 6] = ["wind", "crow", "machine", "door", "step", "theme"];
const EDITS: [&str; 8] = [
    "add echo delay time_ms=40 feedback=0.4; connect bus/sfx echo; connect echo out",
    "remove echo",
    "bus add extra",
    "bus remove extra",
    "level cave",
    "level town",
    "say line.quiet",
    "volume sfx gain_db=-3; loading on; loading off",
];

struct Soak {
    engine: Engine,
    renderer: Renderer,
    random: Rng,
    recent: VecDeque<VoiceId>,
    unended: HashSet<VoiceId>,
    accepted: [bool; EDITS.len()],
    peak: f32,
}

impl Soak {
    fn act(&mut self) {
        let engine = &mut self.engine;
        let random = &mut self.random;
        let position = [(); 3].map(|()| 30.0 * random.f32() - 15.0);
        match random.u8(..10) {
            0..5 => {
                let play = Play::new(random.choice(SOUNDS).unwrap()).pitch(0.5 + random.f32());
                let voice = engine.play(if random.bool() { play.pose(position) } else { play }).unwrap();
                self.unended.insert(voice);
                self.recent.push_back(voice);
                if self.recent.len() > 12 {
                    engine.stop(self.recent.pop_front().unwrap(), Tween::default()).unwrap();
                }
            }
            5..8 => drop(engine.console(&format!("listener at={},0,{}", position[0], position[2])).unwrap()),
            _ => {
                // Some are refused, such as adding what is there already.
                let edit = random.usize(..EDITS.len());
                self.accepted[edit] |= EDITS[edit].split(';').all(|line| engine.console(line).is_ok());
            }
        }
    }

    fn pull(&mut self, frames: usize) {
        let mut output = vec![0.0; 2 * frames];
        assert_no_alloc::assert_no_alloc(|| self.renderer.render(&mut output));
        assert_eq!(assert_no_alloc::violation_count(), 0);
        assert!(output.iter().all(|sample| sample.abs() <= 1.0), "NaN, or beyond the limiter");
        self.peak = output.iter().fold(self.peak, |peak, sample| sample.abs().max(peak));
        self.engine.update();
        while let Some(event) = self.engine.poll_event() {
            match event.kind {
                EventKind::Stopped { voice, .. } | EventKind::Refused { voice, .. } => _ = self.unended.remove(&voice),
                EventKind::NodeReset { node, .. } => panic!("{node} put out NaN"),
                _ => {}
            }
        }
    }

    /// Returns the resident memory afterwards, in KiB.
    fn run_for(&mut self, seconds: f64) -> usize {
        let end = self.engine.now() + self.engine.frames(seconds);
        while self.engine.now() < end {
            // As the renderer sees a lost device: no callback while the game goes on, and then the time made up at once.
            let (acts, frames) =
                if self.random.u16(..300) == 0 { (300, 48_000) } else { (1, self.random.usize(1..9600)) };
            for _ in 0..acts {
                self.act();
            }
            self.pull(frames);
        }
        let status = std::fs::read_to_string("/proc/self/status").unwrap();
        status.split("RssAnon:").nth(1).unwrap().split_whitespace().next().unwrap().parse().unwrap()
    }
}

#[test]
fn a_long_run_leaves_no_allocation_no_nan_no_stuck_voice_and_flat_memory() {
    let minutes: f64 = std::env::var("SOAK_MINUTES").map_or(8.0, |minutes| minutes.parse().unwrap());
    let folder = tempfile::tempdir().unwrap();
    let demo = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/cli/demo")).unwrap().flatten();
    for file in demo {
        _ = std::fs::copy(file.path(), folder.path().join(file.file_name())).unwrap();
    }
    let path = folder.path().join("demo.toml");
    let levels = "[[level]]\nname = 'cave'\n[[level]]\nname = 'town'\n";
    std::fs::write(&path, std::fs::read_to_string(&path).unwrap() + "\n" + levels).unwrap();
    let (mut engine, renderer) = Engine::pulled(Settings::new()).unwrap();
    engine.load(&Scene::load(path).unwrap()).unwrap();
    let (recent, unended, accepted, peak) = Default::default();
    let mut soak = Soak { engine, renderer, random: Rng::with_seed(1), recent, unended, accepted, peak };

    // The free space that searches have learnt takes this long to cover the demo's building.
    soak.run_for(16.0 * 60.0);
    let memory = [(); 8].map(|()| soak.run_for(minutes * 60.0 / 8.0));
    println!("resident KiB after each eighth of {minutes} minutes: {memory:?}");
    soak.engine.console("stop all").unwrap();
    for _ in 0..50 {
        soak.pull(4800);
    }
    assert!(soak.peak > 0.1 && soak.accepted == [true; EDITS.len()], "{:?}", soak.accepted);
    // Only the outside's own loop may have come back.
    let left: Vec<_> = soak.engine.inspect().voices.into_iter().map(|voice| voice.sound.to_string()).collect();
    assert!(soak.unended.is_empty() && (left.is_empty() || left == ["wind"]), "{left:?}");
    soak.engine.shut_down();
    for _ in 0..10 {
        soak.pull(4800);
    }
    assert_eq!(soak.engine.pool_stats().in_use, 0);
    // Streams and edits come and go, so only a second half that stays above all of the first is growth.
    assert!(memory[4..].iter().min().unwrap() < &(memory[..4].iter().max().unwrap() + 1024), "{memory:?}");
}
