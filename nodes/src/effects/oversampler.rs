//! Raises a signal's sample rate and lowers it again, with linear phase.

use std::f64::consts::PI;
use std::sync::LazyLock;

use fearless_simd::Simd;
use tonegraph_graph::{BLOCK_FRAMES, Block};

use super::fir;
use crate::resample::bessel_i0;

pub(super) const FACTOR: usize = 16;
const UP_TAPS: usize = 32;
const DOWN_TAPS: usize = 64;
pub(super) const LATENCY_FRAMES: usize = (UP_TAPS + DOWN_TAPS) / 2;
/// It puts the stop band 80 dB down.
const KAISER_BETA: f64 = 8.0;
/// As a share of the sample rate. The way down stops all from the Nyquist frequency on, and both pass 0.42.
const UP_CUTOFF: f64 = 0.5;
const DOWN_CUTOFF: f64 = 0.461;

/// A block at the higher rate. Phase `p` has the samples that lie `p / FACTOR` of a frame late.
pub(super) type Phases = [Block; FACTOR];

struct Kernels {
    up: [[f32; UP_TAPS]; FACTOR],
    down: [[f32; DOWN_TAPS]; FACTOR],
}

static KERNELS: LazyLock<Kernels> = LazyLock::new(|| {
    let late = |phase: usize| phase as f64 / FACTOR as f64;
    Kernels {
        up: std::array::from_fn(|phase| kernel(late(phase), UP_CUTOFF, 1.0)),
        // What comes down is the mean between two samples, and so lies half of one earlier.
        down: std::array::from_fn(|phase| kernel(0.5 / FACTOR as f64 - late(phase), DOWN_CUTOFF, 1.0 / FACTOR as f64)),
    }
});

/// A windowed sinc whose middle is `shift` ahead of its middle tap, and whose taps add up to `gain`.
fn kernel<const TAPS: usize>(shift: f64, cutoff: f64, gain: f64) -> [f32; TAPS] {
    let taps: [f64; TAPS] = std::array::from_fn(|tap| {
        let distance = tap as f64 - (TAPS / 2) as f64 + shift;
        let angle = 2.0 * PI * cutoff * distance;
        let reach = distance / (TAPS / 2) as f64;
        let sinc = if angle == 0.0 { 1.0 } else { libm::sin(angle) / angle };
        sinc * (bessel_i0(KAISER_BETA * (1.0 - reach * reach).max(0.0).sqrt()) - 1.0)
    });
    let sum: f64 = taps.iter().sum();
    taps.map(|tap| (tap * gain / sum) as f32)
}

/// One channel's filters.
#[derive(Clone)]
pub(super) struct Oversampler {
    kernels: &'static Kernels,
    input: [f32; UP_TAPS],
    phases: [[f32; DOWN_TAPS]; FACTOR],
}

impl Oversampler {
    pub fn new() -> Self {
        Self { kernels: &KERNELS, input: [0.0; _], phases: [[0.0; _]; _] }
    }

    #[inline(always)]
    pub fn up<S: Simd>(&mut self, simd: S, input: &Block) -> Phases {
        let mut window = [0.0; UP_TAPS + BLOCK_FRAMES];
        let mut phases = [Block::SILENT; FACTOR];
        fir::slide(&mut self.input, input, &mut window);
        for (phase, taps) in phases.iter_mut().zip(&self.kernels.up) {
            fir::add_filtered(simd, taps, &window, phase);
        }
        phases
    }

    /// Adds the result to `output`.
    #[inline(always)]
    pub fn down<S: Simd>(&mut self, simd: S, phases: &Phases, output: &mut Block) {
        let mut window = [0.0; DOWN_TAPS + BLOCK_FRAMES];
        for ((phase, history), taps) in phases.iter().zip(&mut self.phases).zip(&self.kernels.down) {
            fir::slide(history, phase, &mut window);
            fir::add_filtered(simd, taps, &window, output);
        }
    }
}
