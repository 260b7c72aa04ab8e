//! How loud a line is from moment to moment.

use tonegraph_graph::units::flush;

use super::context::BLOCK;

/// Long enough to span a low voice's period, and short enough to show each syllable.
const AVERAGING_S: f32 = 0.02;

#[derive(Clone, Copy, Default)]
pub(super) struct LevelMeter {
    /// The mean square of its voices in the last block.
    pub block_power: f32,
    power: f32,
}

impl LevelMeter {
    /// Takes in the last block, and returns the RMS amplitude.
    pub fn advance(&mut self, sample_rate: u32) -> f32 {
        let weight = (BLOCK as f32 / (AVERAGING_S * sample_rate as f32)).min(1.0);
        let block_power = std::mem::take(&mut self.block_power).min(1e12);
        self.power = flush(self.power + (block_power - self.power) * weight);
        self.power.sqrt()
    }
}
