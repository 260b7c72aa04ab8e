//! What is slow once: starting with an HRTF, and the block in which a graph or a burst of plays lands.

use std::time::Instant;

use tonegraph::custom::BLOCK_FRAMES;
use tonegraph::nodes::Filter;
use tonegraph::{Engine, Error, Renderer, Resampler, Settings, Tween};

use crate::contenders::tonegraph::{fill, plays};
use crate::workload::{Kind, Workload};

fn block_us(renderer: &mut Renderer) -> f64 {
    let start = Instant::now();
    renderer.render(&mut [0.0; 2 * BLOCK_FRAMES]);
    start.elapsed().as_secs_f64() * 1e6
}

pub fn print() -> Result<(), Error> {
    let start = Instant::now();
    drop(Engine::pulled(Settings::new().headphones())?);
    println!("start-up with the built-in HRTF: {:.0} ms", start.elapsed().as_secs_f64() * 1e3);

    [Resampler::Good, Resampler::Fast].into_iter().try_for_each(print_blocks)
}

fn print_blocks(resampler: Resampler) -> Result<(), Error> {
    let workload = Workload::new(Kind::Pitched, 256, 32);
    let (mut engine, mut renderer) = Engine::pulled(Settings::new().resampler(resampler))?;
    fill(&mut engine, &Workload { voices: Vec::new(), ..workload.clone() }, 0)?;
    let plays = plays(&workload)?;
    let mut rounds = [const { Vec::new() }; 3];
    let settle = |renderer: &mut Renderer| (0..20).fold(0.0, |_, _| block_us(renderer));
    for _ in 0..101 {
        let voices = plays.iter().map(|play| engine.play(play.clone())).collect::<Result<Vec<_>, _>>()?;
        rounds[0].push(block_us(&mut renderer));
        rounds[1].push(settle(&mut renderer));
        engine.edit(|graph| {
            graph.add("filter", Filter::lowpass(500.0)).and_then(|_| graph.chain(["bus/0", "filter", "out"]))
        })?;
        rounds[2].push(block_us(&mut renderer));
        engine.edit(|graph| graph.remove("filter"))?;
        for voice in voices {
            engine.stop(voice, Tween::default())?;
        }
        settle(&mut renderer);
        while engine.poll_event().is_some() {}
    }
    let [burst, steady, swap] = rounds.map(|mut times| *times.select_nth_unstable_by(50, f64::total_cmp).1);
    println!(
        "spikes with {resampler:?}: a block of 256 voices takes {steady:.0} us; {:.2}x with a swap, {:.2}x when they all start",
        swap / steady,
        burst / steady
    );
    Ok(())
}
