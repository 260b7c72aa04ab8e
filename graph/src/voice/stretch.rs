//! Plays a clip at another tempo and the same pitch.
//!
//! The voice's playhead moves at the tempo, as it would at a higher pitch, so seeks, joins and beats need know nothing more.
//! What is heard is a head near it that moves at the pitch. As the two drift apart, the head is spliced back to where the
//! wave is the same. It reads the clip itself, so nothing is delayed.

use std::ops::RangeInclusive;

use super::Head;
use crate::Samples;
use crate::splice::{FADE_BLOCKS, Splice, SpliceSize};
use crate::{BLOCK_FRAMES, Clip, Playhead, Ramp};

/// A head reads on for this long between splices.
const GRAIN_BLOCKS: u32 = 12;
/// It is spliced sooner if it is this many of the clip's frames from the playhead.
const FURTHEST_FRAMES: i64 = 6144;
/// How many frames behind the playhead a stream must keep. A head falls furthest behind through two fades at the top speed.
pub const KEPT_FRAMES: usize = 32_000;

#[derive(Clone, Copy, Default)]
pub struct Stretch {
    /// How far the head is ahead of the playhead, in 32.32 fixed point.
    offset: i64,
    fade: Option<Fade>,
    splice_size: SpliceSize,
    blocks_since_splice: u32,
    /// How many frames the playhead has passed since this began. A stream has kept no more.
    passed_frames: u32,
}

#[derive(Clone, Copy)]
struct Fade {
    old_offset: i64,
    splice: Splice,
    blocks: u32,
}

/// Adds all a clip's channels to `sum`, from a playhead's frame on.
pub fn add_channels(clip: &Clip, playhead: &Playhead, sum: &mut [f32]) {
    for channel in 0..clip.layout().channels() {
        match clip.samples(channel) {
            Samples::Float(samples) => add(samples, playhead, sum, |sample| sample),
            Samples::Int(samples) => add(samples, playhead, sum, Samples::to_float),
        }
    }
}

fn add<T: Copy + Default>(samples: &[T], playhead: &Playhead, sum: &mut [f32], to_float: impl Fn(T) -> f32) {
    let mut scratch = [T::default(); SpliceSize::LARGEST.window_frames()];
    let samples = playhead.window(samples, 0, sum.len(), &mut scratch);
    for (sum, &sample) in sum.iter_mut().zip(samples) {
        *sum += to_float(sample);
    }
}

impl Stretch {
    /// Whether the head is on the playhead, so that at a tempo of 1 nothing is left to do.
    pub fn is_home(&self) -> bool {
        self.offset == 0 && self.fade.is_none()
    }

    /// The heads for a block of `frames`. `read` adds the clip's samples, from this many frames after the playhead's.
    pub fn advance(
        &mut self,
        playhead: &Playhead,
        tempo: f32,
        frames: usize,
        mut read: impl FnMut(i64, &mut [f32]),
    ) -> [Head; 2] {
        let mut head = *playhead;
        head.set_step(playhead.step(), tempo.recip());
        let step = if tempo == 1.0 { playhead.step() } else { head.step() };
        let drift = step.cast_signed() - playhead.step().cast_signed();
        let is_due = self.blocks_since_splice >= GRAIN_BLOCKS || (self.offset >> 32).abs() > FURTHEST_FRAMES;
        if is_due && self.fade.is_none() {
            self.splice(playhead, drift, &mut read);
        }

        let mut heads = [Head { offset: self.offset, step, gain: Ramp::UNITY }, Head::default()];
        if let Some(fade) = self.fade {
            let [old_gain, new_gain] = fade.splice.gains(fade.blocks);
            heads[0].gain = new_gain;
            heads[1] = Head { offset: fade.old_offset, step, gain: old_gain };
            let old_offset = fade.old_offset + drift * frames as i64;
            self.fade = (fade.blocks + 1 < FADE_BLOCKS).then_some(Fade { old_offset, blocks: fade.blocks + 1, ..fade });
        }
        self.offset += drift * frames as i64;
        self.blocks_since_splice = self.blocks_since_splice.saturating_add(1);
        self.passed_frames = self.passed_frames.saturating_add(playhead.frames_crossed(frames) as u32);
        heads
    }

    fn splice(&mut self, playhead: &Playhead, drift: i64, mut read: impl FnMut(i64, &mut [f32])) {
        let fraction = playhead.fraction().cast_signed();
        let place = fraction + self.offset;
        if drift != 0 {
            if self.landings(drift).contains(&(place >> 32)) {
                return;
            }
            // It looks back, since a stream may have little in hand.
            let mut sound = [0.0; SpliceSize::SOUND_FRAMES];
            read(-(sound.len() as i64).min(self.passed_frames.into()), &mut sound);
            self.splice_size = SpliceSize::for_sound(&sound);
            if self.landings(drift).contains(&(place >> 32)) {
                return;
            }
        }

        let size = self.splice_size;
        let (first, last) = self.landings(drift).into_inner();
        let pattern = &mut [0.0; SpliceSize::LARGEST.pattern_frames()][..size.pattern_frames()];
        let window = &mut [0.0; SpliceSize::LARGEST.window_frames()][..pattern.len() + (last - first) as usize];
        read(place >> 32, pattern);
        read(first, window);
        let splice = Splice::find(pattern, window, size);
        let new_place = ((first as f64 + splice.lag) * Playhead::ONE as f64) as i64 + place.rem_euclid(1 << 32);
        self.fade = Some(Fade { old_offset: self.offset, splice, blocks: 0 });
        self.offset = if drift == 0 { 0 } else { new_place - fraction };
        self.blocks_since_splice = 0;
    }

    /// The frames, from the playhead's, to which the head can be spliced.
    fn landings(&self, drift: i64) -> RangeInclusive<i64> {
        // A grain is to pass the playhead halfway through.
        let grain_drift = (drift * i64::from(GRAIN_BLOCKS + FADE_BLOCKS) * BLOCK_FRAMES as i64) >> 32;
        let middle = (-grain_drift / 2).clamp(-FURTHEST_FRAMES / 2, FURTHEST_FRAMES / 2);
        let search = if drift == 0 { 0 } else { self.splice_size.search_frames() as i64 };
        let first = (middle - search / 2).max(-i64::from(self.passed_frames));
        first..=first + search
    }
}
