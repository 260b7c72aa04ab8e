//! Times one workload on every contender, in nanoseconds of thread CPU time for each voice and frame.

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use cpu_time::ThreadTime;

use crate::contenders::{self, Render};
use crate::workload::{CALLBACK_FRAMES, Kind, MIX_RMS, UPDATE_FRAMES, WORKLOADS, Workload, orbit};

/// The two builds take this many turns each, of this many rounds.
const TURNS: usize = 2;
const ROUNDS: usize = 6;
const ROUND_TIME: Duration = Duration::from_millis(40);

/// Each peer's time is also given as a multiple of these.
const COMPARED: [&str; 3] = ["tonegraph", "tonegraph fast", "tonegraph floats"];

/// A contender, and where its voices have got to.
pub struct Runner {
    render: Render,
    positions: Option<Vec<[f32; 3]>>,
    frame: usize,
    pub output: [f32; 2 * CALLBACK_FRAMES],
}

impl Runner {
    pub fn new(render: Render, positions: Option<Vec<[f32; 3]>>) -> Self {
        Self { render, positions, frame: 0, output: [0.0; _] }
    }

    pub fn callback(&mut self) {
        self.frame += CALLBACK_FRAMES;
        let moved =
            self.positions.as_deref_mut().filter(|_| self.frame % UPDATE_FRAMES < CALLBACK_FRAMES).map(|positions| {
                orbit(positions);
                &*positions
            });
        (self.render)(moved, std::hint::black_box(&mut self.output));
    }

    /// Nanoseconds for each frame.
    pub fn time_round(&mut self, voices: usize) -> f64 {
        let start = ThreadTime::now();
        let first_frame = self.frame;
        while start.elapsed() < ROUND_TIME {
            for _ in 0..(6400 / voices).max(1) {
                self.callback();
            }
        }
        start.elapsed().as_nanos() as f64 / (self.frame - first_frame) as f64
    }

    pub fn rms(&self) -> f32 {
        (self.output.iter().map(|sample| sample * sample).sum::<f32>() / self.output.len() as f32).sqrt()
    }
}

/// Prints each contender's best round. Naming `only` one, to profile it, runs that for longer.
pub fn run_here(index: usize, only: Option<&String>) {
    let (_, kind, voices, clips) = WORKLOADS[index];
    let workload = Workload::new(kind, voices, clips);
    let positions = workload.is_moving().then(|| workload.positions());
    time_each(contenders::for_workload(&workload), voices, positions, only);
}

/// The same for any contenders, whose voices move if they have `positions`.
pub fn time_each(
    contenders: Vec<(&str, Render)>,
    voices: usize,
    positions: Option<Vec<[f32; 3]>>,
    only: Option<&String>,
) {
    let entered = contenders.into_iter().filter(|(name, _)| only.is_none_or(|only| only == name));
    let runner = |(name, render)| (name, Runner::new(render, positions.clone()), f64::INFINITY);
    let mut runners: Vec<_> = entered.map(runner).collect();
    // Interleaved, so that a busy moment of the machine falls on all of them.
    for _ in 0..if only.is_some() { 8 * ROUNDS } else { ROUNDS } {
        for (_, runner, best) in runners.iter_mut() {
            *best = best.min(runner.time_round(voices) / voices as f64);
        }
    }
    for (name, runner, best) in runners {
        // Each engine has its own law of distance, and its own level of reverb.
        let expected = if positions.is_some() { MIX_RMS / 12.0..MIX_RMS * 4.0 } else { MIX_RMS / 2.0..MIX_RMS * 2.0 };
        assert!(expected.contains(&runner.rms()), "{name} has an RMS of {}", runner.rms());
        println!("{name}={best}");
    }
}

fn run_apart(program: PathBuf, row: &str) -> Vec<(String, f64)> {
    let output = Command::new(program).args(["--raw", row]).output().expect("the build runs");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let score = |line: &str| line.split_once('=').and_then(|(name, score)| Some((name.into(), score.parse().ok()?)));
    String::from_utf8_lossy(&output.stdout).lines().filter_map(score).collect()
}

pub fn print(index: usize) {
    let (name, kind, voices, _) = WORKLOADS[index];
    let pitch = if kind == Kind::Mix { "" } else { "pitched " };
    print_row(&index.to_string(), &format!("{name}, {voices} {pitch}voices"));
}

/// `row` is what follows `--raw`.
pub fn print_row(row: &str, title: &str) {
    let is_ours = |name: &str| name.starts_with("tonegraph");
    let mut best = Vec::<(String, f64)>::new();
    let builds = [std::env::current_exe().ok(), std::env::var_os("NATIVE_BUILD").map(PathBuf::from)];
    for (turn, program) in
        builds.iter().cycle().take(2 * TURNS).enumerate().filter_map(|(turn, build)| Some((turn, build.clone()?)))
    {
        for (name, score) in run_apart(program, row).into_iter().filter(|(name, _)| turn % 2 == 0 || !is_ours(name)) {
            match best.iter_mut().find(|(known, _)| *known == name) {
                Some((_, best)) => *best = best.min(score),
                None => best.push((name, score)),
            }
        }
    }
    println!("{title}, in ns for each voice and frame");
    for (name, score) in &best {
        let compared = best.iter().filter(|(own, _)| !is_ours(name) && COMPARED.contains(&own.as_str()));
        let ratios: String = compared.map(|(own, ours)| format!("{:8.1}x {own}", score / ours)).collect();
        println!("  {name:32}{score:8.2}{ratios}");
    }
}
