//! Runs each workload on tonegraph and on other engines, and prints a table. `scripts/bench` builds and runs it.
//!
//! Its arguments are the names of the workloads to run. `NATIVE_BUILD` may name a copy of this program that was built
//! for this CPU: each peer is then quoted at the better of its two builds, and tonegraph at its default build.

mod contenders;
mod play_cost;
mod workload;

use std::process::Command;
use std::time::Duration;

use cpu_time::ThreadTime;

use contenders::Contender;
use workload::{CALLBACK_FRAMES, Workload};

/// The two builds take this many turns each, of this many rounds.
const TURNS: usize = 4;
const ROUNDS: usize = 3;
const ROUND_TIME: Duration = Duration::from_millis(60);

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    if let [flag, index] = &arguments[..]
        && flag == "--raw"
    {
        let workload = Workload::all().nth(index.parse().expect("an index")).expect("a workload");
        return measure(&workload).iter().for_each(|score| println!("{}", score.nanoseconds));
    }
    println!("Nanoseconds of thread CPU time for each voice and frame");
    for (index, workload) in Workload::all().enumerate() {
        if arguments.is_empty() || arguments.contains(&workload.name.into()) {
            let scores = measure_both_builds(&workload, index);
            print_row(&workload, &scores);
        }
    }
    if arguments.is_empty() || arguments.contains(&"play".into()) {
        let rounds = (0..TURNS * ROUNDS).map(|_| play_cost::measure().expect("the sound is valid"));
        println!("play by id: {:.0} ns on the game's thread", rounds.fold(f64::INFINITY, f64::min));
    }
}

struct Score {
    name: &'static str,
    is_peer: bool,
    nanoseconds: f64,
}

fn print_row(workload: &Workload, scores: &[Score]) {
    let best_peer = scores.iter().filter(|score| score.is_peer).map(|score| score.nanoseconds).reduce(f64::min);
    print!("{:8} {:5} voices", workload.name, workload.voices.len());
    scores.iter().for_each(|score| print!(" | {} {:.3}", score.name, score.nanoseconds));
    println!("{}", best_peer.map_or(String::new(), |peer| format!(" | {:.1}x", peer / scores[0].nanoseconds)));
}

fn measure_both_builds(workload: &Workload, index: usize) -> Vec<Score> {
    let mut best = measure(workload);
    for turn in 1..=TURNS {
        for (best, native) in best.iter_mut().zip(measure_native(index)).filter(|(best, _)| best.is_peer) {
            best.nanoseconds = best.nanoseconds.min(native);
        }
        let again = if turn < TURNS { measure(workload) } else { Vec::new() };
        best.iter_mut().zip(again).for_each(|(best, score)| best.nanoseconds = best.nanoseconds.min(score.nanoseconds));
    }
    best
}

fn measure(workload: &Workload) -> Vec<Score> {
    let mut contenders = contenders::for_workload(workload);
    let unscored = |Contender { name, .. }: &Contender| Score {
        name,
        is_peer: !name.starts_with("tonegraph"),
        nanoseconds: f64::INFINITY,
    };
    let mut scores: Vec<_> = contenders.iter().map(unscored).collect();
    // Interleaved, so that a busy moment of the machine falls on all of them.
    for _ in 0..ROUNDS {
        for (contender, score) in contenders.iter_mut().zip(&mut scores) {
            score.nanoseconds = score.nanoseconds.min(time_round(contender) / workload.voices.len() as f64);
        }
    }
    scores
}

fn measure_native(index: usize) -> Vec<f64> {
    let Some(program) = std::env::var_os("NATIVE_BUILD") else { return Vec::new() };
    let output = Command::new(program).args(["--raw", &index.to_string()]).output().expect("the native build runs");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).lines().map(|line| line.parse().expect("a number")).collect()
}

/// Nanoseconds for each frame.
fn time_round(contender: &mut Contender) -> f64 {
    const CALLBACKS_PER_CHECK: usize = 64;
    let mut output = [0.0; 2 * CALLBACK_FRAMES];
    let (start, mut frames) = (ThreadTime::now(), 0);
    while start.elapsed() < ROUND_TIME {
        (0..CALLBACKS_PER_CHECK).for_each(|_| (contender.render)(std::hint::black_box(&mut output)));
        frames += CALLBACKS_PER_CHECK * CALLBACK_FRAMES;
    }
    let elapsed = start.elapsed();
    let rms = (output.iter().map(|sample| sample * sample).sum::<f32>() / output.len() as f32).sqrt();
    let expected = workload::MIX_RMS;
    assert!((expected / 2.0..expected * 2.0).contains(&rms), "{} has an RMS of {rms}, not {expected}", contender.name);
    elapsed.as_nanos() as f64 / frames as f64
}
