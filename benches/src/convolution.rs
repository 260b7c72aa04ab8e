//! What a convolution costs as its response grows, and whether any block costs much more than the rest.

use cpu_time::ThreadTime;
use tonegraph::custom::BLOCK_FRAMES;
use tonegraph::mixer::{Bus, Effect};
use tonegraph::nodes::Convolution;
use tonegraph::{Clip, Engine, Error, Play, Settings};

use crate::workload::SAMPLE_RATE;

/// The work repeats after this many blocks. Each place in that cycle keeps its best time, which leaves out the machine's hiccups.
const CYCLE_BLOCKS: usize = 512;
const CYCLES: usize = 40;

fn noise(seconds: u32, amplitude: f32) -> Result<Clip, Error> {
    let mut random = fastrand::Rng::with_seed(1);
    let channel = |_| (0..seconds * SAMPLE_RATE).map(|_| amplitude * (random.f32() - 0.5)).collect();
    Ok(Clip::new(SAMPLE_RATE, (0..2).map(channel).collect())?)
}

/// The mean block and the slowest one, in microseconds.
fn time_blocks(response_s: u32) -> Result<(f64, f64), Error> {
    let (mut engine, mut renderer) = Engine::pulled(Settings::new())?;
    engine.mix(Bus::new("room").effect(Effect::new(Convolution::new(&noise(response_s, 0.001)?))?))?;
    engine.play(Play::new(&noise(2, 0.1)?).looping(true).bus("room"))?;
    let mut output = [0.0; 2 * BLOCK_FRAMES];
    // Until it has had as much input as its response is long, it has less to do.
    for _ in 0..((response_s + 3) * SAMPLE_RATE) as usize / BLOCK_FRAMES {
        renderer.render(&mut output);
    }
    let mut best = [f64::INFINITY; CYCLE_BLOCKS];
    for block in 0..CYCLES * CYCLE_BLOCKS {
        let start = ThreadTime::now();
        renderer.render(&mut output);
        best[block % CYCLE_BLOCKS] = best[block % CYCLE_BLOCKS].min(start.elapsed().as_secs_f64() * 1e6);
    }
    Ok((best.iter().sum::<f64>() / CYCLE_BLOCKS as f64, best.into_iter().fold(0.0, f64::max)))
}

pub fn print() -> Result<(), Error> {
    println!("convolution with a stereo response, in µs for each block");
    let mut shortest = None;
    for seconds in [1, 20] {
        let (mean, slowest) = time_blocks(seconds)?;
        let ratio = mean / *shortest.get_or_insert(mean);
        println!(
            "  {seconds:2} s: {mean:6.1} on average, {ratio:.1}x that of 1 s; the slowest is {:.1}x",
            slowest / mean
        );
    }
    Ok(())
}
