//! What a reverb's delay line loses on each pass: a gain, a low shelf and a high shelf.
//!
//! The shelves' poles are fixed and only their gains change, which is why a decay can move without a click.

use std::f32::consts::PI;

use tonegraph_graph::units::{amplitude_to_db, db_to_amplitude};

/// How a reverb dies away.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Decay {
    /// The time to fall by 60 dB, at 1 kHz.
    pub seconds: f32,
    pub damping: f32,
    pub bass_ratio: f32,
}

/// One line's overall gain, and its shelves' gains on top of that.
#[derive(Clone, Copy, Default)]
pub(super) struct Loss {
    pub gain: f32,
    pub bass: f32,
    pub treble: f32,
}

/// The frequencies that matter, warped as the trapezoidal filters see them.
#[derive(Clone, Copy)]
pub(super) struct Absorption {
    sample_rate: f32,
    bass_corner: f32,
    treble_corner: f32,
    reference: f32,
}

impl Absorption {
    pub fn new(sample_rate: u32) -> Self {
        let sample_rate = sample_rate as f32;
        // At the lowest sample rates all three move down together, to stay below Nyquist.
        let warp = |hz: f32| libm::tanf(PI * hz / sample_rate.max(10_000.0));
        Self { sample_rate, bass_corner: warp(300.0), treble_corner: warp(4000.0), reference: warp(1000.0) }
    }

    /// The coefficients of the two one-pole lowpasses.
    pub fn poles(&self) -> [f32; 2] {
        [self.bass_corner, self.treble_corner].map(|corner| corner / (1.0 + corner))
    }

    pub fn loss(&self, decay: Decay, line_frames: usize) -> Loss {
        let loss_db = -60.0 * line_frames as f32 / (decay.seconds * self.sample_rate);
        let [middle, lowest, highest] =
            [loss_db, loss_db / decay.bass_ratio, loss_db / (1.0 - decay.damping)].map(db_to_amplitude);
        let with_gain = |gain: f32| Loss { gain, bass: lowest / gain, treble: highest / gain };
        // The shelves reach as far as 1 kHz, so the gain is corrected until the decay there is as set.
        (0..3).fold(with_gain(middle), |loss, _| {
            with_gain((loss.gain * middle / self.magnitude(loss, self.reference)).clamp(middle / 4.0, middle.sqrt()))
        })
    }

    /// The time to fall by 60 dB at one frequency.
    pub fn decay_s(&self, loss: Loss, line_frames: usize, hz: f32) -> f32 {
        let warped = libm::tanf(PI * (hz / self.sample_rate).clamp(0.0, 0.499));
        -60.0 * line_frames as f32 / (self.sample_rate * amplitude_to_db(self.magnitude(loss, warped)))
    }

    fn magnitude(&self, loss: Loss, warped: f32) -> f32 {
        let square = |value: f32| value * value;
        let low = square(warped / self.bass_corner);
        let high = square(warped / self.treble_corner);
        loss.gain * ((square(loss.bass) + low) / (1.0 + low) * (1.0 + square(loss.treble) * high) / (1.0 + high)).sqrt()
    }
}
