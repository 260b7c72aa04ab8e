//! Convolves with one stretch of a response, in partitions of one size.
//!
//! The first stage's partition is one block, so it adds no latency. Each later one's is eight times as long. It gathers
//! a partition of input, works on that evenly while it gathers the next, and plays the result during the one after.
//! So its stretch starts two partitions into the response, and no block has more to do than another.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use tonegraph_graph::units::flush;
use tonegraph_graph::{BLOCK_FRAMES, Block, Ramp};

use crate::fourier::{Tile, Transform};

/// The blocks in each stage's partition.
const PARTITIONS: [usize; 4] = [1, 8, 64, 512];

/// From an input channel, through one of the responses, to an output channel.
#[derive(Clone, Copy)]
pub(super) struct Path {
    pub from: usize,
    pub to: usize,
    pub response: usize,
}

/// Each stage's blocks of a response that has this many.
fn stretches(blocks: usize) -> impl Iterator<Item = (usize, Range<usize>)> {
    let start = move |stage: usize| match stage {
        0 => 0,
        _ => PARTITIONS.get(stage).map_or(blocks, |partition| blocks.min(2 * partition)),
    };
    (0..PARTITIONS.len())
        .map(move |stage| (stage, start(stage)..start(stage + 1)))
        .filter(|(_, blocks)| !blocks.is_empty())
}

/// The memory that all stages take, for a response of this many blocks.
pub(super) fn bytes(blocks: usize, responses: usize, channels: usize) -> usize {
    let tiles = |(stage, stretch): (usize, Range<usize>)| {
        let partition = PARTITIONS[stage];
        (responses + channels) * stretch.len().next_multiple_of(partition) + (2 + 3 * channels) * partition
    };
    stretches(blocks).map(tiles).sum::<usize>() * size_of::<Tile>()
}

/// One stage's stretch of each response, as the spectra of its partitions end to end.
pub(super) struct Spectra {
    transform: &'static Transform,
    /// The blocks in a partition.
    tiles: usize,
    partitions: usize,
    responses: Vec<Vec<Tile>>,
}

impl Spectra {
    /// Those of each stage. The responses are of one length.
    #[inline(always)]
    pub fn of_stages(responses: &[Vec<Block>]) -> Vec<Arc<Self>> {
        static TRANSFORMS: [OnceLock<Transform>; PARTITIONS.len()] = [const { OnceLock::new() }; _];
        let mut stages = Vec::new();
        for (stage, stretch) in stretches(responses[0].len()) {
            let tiles = PARTITIONS[stage];
            let transform = TRANSFORMS[stage].get_or_init(|| Transform::new(tiles));
            let mut spectra = vec![Vec::new(); responses.len()];
            for (spectra, response) in spectra.iter_mut().zip(responses) {
                spectra.reserve_exact(stretch.len().next_multiple_of(tiles));
                for partition in response[stretch.clone()].chunks(tiles) {
                    spectra.extend(transform.spectrum(scaled_tiles(partition, tiles)));
                }
            }
            stages.push(Arc::new(Self {
                transform,
                tiles,
                partitions: stretch.len().div_ceil(tiles),
                responses: spectra,
            }));
        }
        stages
    }
}

/// They are scaled down by the gain of the inverse transform.
fn scaled_tiles(partition: &[Block], tiles: usize) -> Vec<Tile> {
    let gain = ((tiles * BLOCK_FRAMES) as f32).recip();
    let mut scaled = vec![Tile::default(); tiles];
    for (tile, block) in scaled.iter_mut().zip(partition) {
        tile.real = Block(block.map(|sample| flush(sample * gain)));
    }
    scaled
}

/// What is done to each tile of a partition in turn.
#[derive(Clone, Copy)]
enum Step {
    Load { channel: usize },
    Forward { pass: usize },
    Keep { channel: usize },
    Clear,
    Multiply { path: Path, age: usize },
    Inverse { pass: usize },
    Emit { channel: usize },
}

struct Channel {
    /// The partition of input that is being gathered, and the one before it.
    gathering: Vec<Block>,
    gathered: Vec<Block>,
    /// A ring of the spectra of the latest partitions.
    history: Vec<Tile>,
    /// The partition of output that is being played, the next one, and what the next one adds to the one after.
    playing: Vec<Block>,
    coming: Vec<Block>,
    overlap: Vec<Block>,
}

pub(super) struct Stage {
    spectra: Arc<Spectra>,
    steps: Vec<Step>,
    channels: Vec<Channel>,
    /// What the steps work on, and where a pass of the transform writes.
    work: Vec<Tile>,
    spare: Vec<Tile>,
    /// How many partitions have been gathered. Nothing from before those is read, so a reset need clear nothing.
    count: usize,
    /// The blocks of the next one that have been.
    block: usize,
}

impl Stage {
    pub fn new(spectra: Arc<Spectra>, paths: &[Path], channels: usize) -> Self {
        let Spectra { transform, tiles, partitions, .. } = *spectra;
        let mut steps = Vec::new();
        for channel in 0..channels {
            steps.push(Step::Load { channel });
            steps.extend((0..transform.passes()).map(|pass| Step::Forward { pass }));
            steps.push(Step::Keep { channel });
        }
        for channel in 0..channels {
            steps.push(Step::Clear);
            for &path in paths.iter().filter(|path| path.to == channel) {
                steps.extend((0..partitions).map(|age| Step::Multiply { path, age }));
            }
            steps.extend((0..transform.passes()).rev().map(|pass| Step::Inverse { pass }));
            steps.push(Step::Emit { channel });
        }
        let blocks = || vec![Block::SILENT; tiles];
        let channel = |_| Channel {
            gathering: blocks(),
            gathered: blocks(),
            history: vec![Tile::default(); partitions * tiles],
            playing: blocks(),
            coming: blocks(),
            overlap: blocks(),
        };
        Self {
            spectra,
            steps,
            channels: (0..channels).map(channel).collect(),
            work: vec![Tile::default(); tiles],
            spare: vec![Tile::default(); tiles],
            count: 0,
            block: 0,
        }
    }

    pub fn reset(&mut self) {
        self.count = 0;
        self.block = 0;
    }

    /// Adds its share of a block to `outputs`.
    #[inline(always)]
    pub fn process(&mut self, inputs: &[Block], outputs: &mut [Block]) {
        for (channel, input) in self.channels.iter_mut().zip(inputs) {
            channel.gathering[self.block] = Block(input.map(flush));
        }
        let is_first_stage = self.spectra.tiles == 1;
        if is_first_stage {
            self.turn();
        }
        if self.count > 0 {
            let first = self.block * self.steps.len();
            for share in first..first + self.steps.len() {
                let tile = share & (self.spectra.tiles - 1);
                self.do_step(self.steps[share >> self.spectra.tiles.trailing_zeros()], tile);
            }
        }
        for (channel, output) in self.channels.iter().zip(outputs) {
            if is_first_stage {
                output.add_scaled(&channel.coming[0], Ramp::UNITY);
            } else if self.count > 1 {
                output.add_scaled(&channel.playing[self.block], Ramp::UNITY);
            }
        }
        if !is_first_stage {
            self.block += 1;
            if self.block == self.spectra.tiles {
                self.turn();
            }
        }
    }

    /// Goes on to the next partition.
    #[inline(always)]
    fn turn(&mut self) {
        for channel in &mut self.channels {
            std::mem::swap(&mut channel.gathering, &mut channel.gathered);
            std::mem::swap(&mut channel.playing, &mut channel.coming);
        }
        self.count += 1;
        self.block = 0;
    }

    #[inline(always)]
    fn do_step(&mut self, step: Step, tile: usize) {
        let Spectra { transform, tiles, partitions, responses } = &*self.spectra;
        let in_history = |age: usize| (self.count - age) % partitions * tiles + tile;
        match step {
            Step::Load { channel } => {
                self.work[tile] = Tile { real: self.channels[channel].gathered[tile], imaginary: Block::SILENT }
            }
            Step::Forward { pass } => transform.forward(pass, tile, &self.work, &mut self.spare),
            Step::Keep { channel } => self.channels[channel].history[in_history(0)].clone_from(&self.work[tile]),
            Step::Clear => self.work[tile] = Tile::default(),
            Step::Multiply { age, .. } if age >= self.count => {}
            Step::Multiply { path, age } => {
                let input = &self.channels[path.from].history[in_history(age)];
                self.work[tile].add_product(input, &responses[path.response][age * tiles + tile]);
            }
            Step::Inverse { pass } => transform.inverse(pass, tile, &self.work, &mut self.spare),
            Step::Emit { channel } => {
                let Channel { coming, overlap, .. } = &mut self.channels[channel];
                coming[tile] = Block(self.work[tile].real.map(flush));
                if self.count > 1 {
                    coming[tile].add_scaled(&overlap[tile], Ramp::UNITY);
                }
                overlap[tile] = Block(self.work[tile].imaginary.map(flush));
            }
        }
        if tile == tiles - 1 && matches!(step, Step::Forward { .. } | Step::Inverse { .. }) {
            std::mem::swap(&mut self.work, &mut self.spare);
        }
    }
}
