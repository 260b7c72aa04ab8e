//! Checks that a node keeps the promises that the engine relies on.

use tonegraph_graph::Description;

use super::allocator::watch;
use super::node_rig::{NodeRig, Output};
use crate::custom::{BLOCK_FRAMES, Block, Node, Param, Tail, amplitude_to_db};
use crate::{Error, Layout};

const SAMPLE_RATE: u32 = 48_000;
/// A filter is likeliest to blow up at the lowest, where its cutoff can lie above half the rate.
const SAMPLE_RATES: [u32; 3] = [SAMPLE_RATE, 8000, 192_000];
const INPUT_BLOCKS: usize = 96;
const BLOCKS_PER_SECOND: usize = SAMPLE_RATE as usize / BLOCK_FRAMES;
const LONGEST_TAIL_BLOCKS: usize = 30 * BLOCKS_PER_SECOND;
/// −100 dB.
const SILENCE: f32 = 1e-5;

/// Checks a node of your own, with noise at its audio inputs and notes at its event inputs:
///
/// - It never allocates, frees or panics on the render thread.
/// - After `reset` it gives what it gave when it was new.
/// - It is silent once its `tail` has passed.
/// - It puts out no NaN or infinity with its parameters at their limits, at any sample rate.
///
/// The test's program needs a [`WatchedAllocator`](super::WatchedAllocator) as its global allocator.
pub fn check_node(node: impl Node) -> Result<(), Error> {
    let kind = node.kind().to_owned();
    check_description(&Description::new(&kind, node)?)
}

/// The same for a node from a registry.
#[doc(hidden)]
pub fn check_description(node: &Description) -> Result<(), Error> {
    if !watch(|| drop(std::hint::black_box(Box::new(0u8)))).1 {
        let line = "#[global_allocator] static ALLOCATOR: WatchedAllocator = WatchedAllocator(std::alloc::System);";
        return Err(Error::Invalid(format!("`check_node` can't see allocations until the test has `{line}`")));
    }
    let checks = [check_reset, check_tail, check_limits];
    let mut faults = Vec::new();
    for check in checks {
        let fault = [Layout::Mono, Layout::Stereo].into_iter().find_map(|layout| check(node, layout).err());
        faults.extend(fault.filter(|fault| !faults.iter().any(|known: &String| fault.starts_with(known))));
    }
    Error::all(faults.into_iter().map(|fault| Error::Invalid(format!("node `{}`: {fault}", node.kind()))).collect())
}

fn check_reset(node: &Description, layout: Layout) -> Result<(), String> {
    let mut rig = NodeRig::new(node, SAMPLE_RATE, layout)?;
    let mut first_run = Vec::new();
    for _ in 0..INPUT_BLOCKS {
        rig.run_with_input()?;
        check_finite(&rig.output)?;
        first_run.push(rig.output.clone());
    }
    rig.reset()?;
    for (block, expected) in first_run.iter().enumerate() {
        rig.run_with_input()?;
        if rig.output != *expected {
            return Err(format!("after `reset` it differs from a new one, first in block {block}"));
        }
    }
    Ok(())
}

fn check_tail(node: &Description, layout: Layout) -> Result<(), String> {
    let mut rig = NodeRig::new(node, SAMPLE_RATE, layout)?;
    for _ in 0..INPUT_BLOCKS {
        rig.run_with_input()?;
    }
    for quiet_blocks in 0..LONGEST_TAIL_BLOCKS {
        if let Tail::Frames(frames) = rig.tail()?
            && frames <= (quiet_blocks * BLOCK_FRAMES) as u64
        {
            return check_silence(&mut rig, quiet_blocks);
        }
        rig.run_in_silence()?;
    }
    Ok(())
}

/// An echo may come after a gap, so this listens for some seconds.
fn check_silence(rig: &mut NodeRig, quiet_blocks: usize) -> Result<(), String> {
    for block in quiet_blocks..quiet_blocks + 3 * BLOCKS_PER_SECOND {
        rig.run_in_silence()?;
        let peak = rig.output.audio.iter().map(Block::peak).fold(0.0, f32::max);
        if peak > SILENCE || rig.output.triggers > 0 {
            let what = if peak > SILENCE { format!("{:.0} dBFS", amplitude_to_db(peak)) } else { "a trigger".into() };
            let [said, found] = [quiet_blocks, block].map(|blocks| blocks * BLOCK_FRAMES);
            return Err(format!(
                "its `tail` is over {said} frames after its input, and it puts out {what} after {found}"
            ));
        }
    }
    Ok(())
}

fn check_limits(node: &Description, layout: Layout) -> Result<(), String> {
    let params = node.params();
    let limits =
        |param: &Param| [*param.range().start(), *param.range().end()].map(|limit| limit.clamp(f32::MIN, f32::MAX));
    let mut trials: Vec<Vec<(usize, f32)>> = Vec::new();
    for side in 0..2 {
        let all: Vec<_> = params.iter().map(|param| limits(param)[side]).enumerate().collect();
        trials.extend(all.iter().map(|&one| vec![one]));
        trials.push(all);
    }
    for sample_rate in SAMPLE_RATES {
        for trial in &trials {
            run_at(NodeRig::new(node, sample_rate, layout)?, params, trial).map_err(|fault| {
                let values: Vec<_> =
                    trial.iter().map(|&(index, value)| format!("{}={value:?}", params[index].name())).collect();
                format!("{fault}, at {sample_rate} Hz with {}", values.join(" "))
            })?;
        }
    }
    Ok(())
}

/// Jumps to these values after a block, and stays there.
fn run_at(mut rig: NodeRig, params: &[Param], values: &[(usize, f32)]) -> Result<(), String> {
    rig.run_with_input()?;
    for &(index, value) in values {
        rig.params[index].end = params[index].to_rendered(value);
    }
    for _ in 0..INPUT_BLOCKS {
        rig.run_with_input()?;
        check_finite(&rig.output)?;
    }
    Ok(())
}

fn check_finite(output: &Output) -> Result<(), String> {
    let mut values = output.audio.iter().flat_map(|block| block.iter()).chain(&output.controls);
    if values.all(|value| value.is_finite()) { Ok(()) } else { Err("it puts out NaN or infinity".into()) }
}
