//! A position in a clip, in fixed point so that it never drifts and is the same on every CPU.

use std::ops::Range;

/// Where a clip is being read, how fast, and what repeats. Positions and steps are frames in 32.32 fixed point.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Playhead {
    position: u64,
    step: u64,
    /// The loop's end, or the clip's.
    end: u32,
    /// 0 if nothing repeats.
    loop_frames: u32,
    has_wrapped: bool,
}

impl Playhead {
    /// One frame.
    pub const ONE: u64 = 1 << 32;
    /// The most clip frames that one output frame can advance. Faster playback is clamped to it.
    pub const MAX_SPEED: u64 = 32;

    /// [`reach`](Self::reach) at the top speed.
    pub const MAX_REACH: usize = 18 * Self::MAX_SPEED as usize + 48;

    /// A playhead at the start of a clip of `frames`. A loop is clamped to the clip, and an empty one is ignored.
    pub fn new(frames: usize, repeat: Option<Range<usize>>) -> Self {
        let repeat = repeat.map(|range| range.start..range.end.min(frames)).filter(|range| !range.is_empty());
        let (end, loop_frames) = repeat.map_or((frames, 0), |range| (range.end, range.len()));
        Self { position: 0, step: Self::ONE, end: end as u32, loop_frames: loop_frames as u32, has_wrapped: false }
    }

    /// The same at another position, if it could be there.
    pub fn at(self, position: u64, has_wrapped: bool) -> Option<Self> {
        let is_possible = position <= u64::from(self.end) << 32 && (self.is_looping() || !has_wrapped);
        is_possible.then_some(Self { position, has_wrapped, ..self })
    }

    /// The frame on which its loop ends, or else its clip.
    pub fn end(&self) -> usize {
        self.end as usize
    }

    /// Whether it has come round its loop, so that what lies behind the loop's start is the loop's end.
    pub fn has_wrapped(&self) -> bool {
        self.has_wrapped
    }

    /// Sets the speed from a pitch ratio and the two sample rates.
    pub fn set_pitch(&mut self, pitch: f32, clip_rate: u32, engine_rate: u32) {
        let speed = f64::from(pitch) * f64::from(clip_rate) / f64::from(engine_rate);
        self.step = ((speed * Self::ONE as f64).round() as u64).clamp(1, Self::MAX_SPEED * Self::ONE);
    }

    /// Sets the speed to another step times `factor`.
    #[inline]
    pub fn set_step(&mut self, step: u64, factor: f32) {
        self.step = ((step as i64 as f64 * f64::from(factor)) as i64 as u64).clamp(1, Self::MAX_SPEED * Self::ONE);
    }

    /// Jumps to a frame. Past the end, a loop wraps and anything else is finished.
    pub fn seek(&mut self, frame: u64) {
        let (end, length) = (u64::from(self.end), u64::from(self.loop_frames));
        self.has_wrapped = frame >= end && length > 0;
        let frame = if self.has_wrapped { end - length + (frame - end) % length } else { frame.min(end) };
        self.position = frame << 32;
    }

    /// Moves on by a number of output frames, up to a block.
    #[inline]
    pub fn advance(&mut self, frames: usize) {
        let (end, length) = (u64::from(self.end) << 32, u64::from(self.loop_frames) << 32);
        self.position += self.step * frames as u64;
        if self.position >= end {
            self.has_wrapped = length > 0;
            self.position = if length > 0 { end - length + (self.position - end) % length } else { end };
        }
    }

    /// [`advance`](Self::advance) for any number of frames.
    pub fn skip(&mut self, frames: u64) {
        let position = u128::from(self.position) + u128::from(self.step) * u128::from(frames);
        if frames > 0 {
            self.seek((position >> 32) as u64);
            self.position += if self.is_looping() { position as u64 % Self::ONE } else { 0 };
        }
    }

    /// How many output frames are left, if they are `horizon` or fewer.
    #[inline]
    pub fn ends_within(&self, horizon: usize) -> Option<usize> {
        let left = (u64::from(self.end) << 32) - self.position;
        (self.loop_frames == 0 && left <= self.step * horizon as u64).then(|| left.div_ceil(self.step.max(1)) as usize)
    }

    /// How many output frames are left until the end of the clip, or of this pass of its loop.
    pub fn frames_left(&self) -> u64 {
        ((u64::from(self.end) << 32) - self.position).div_ceil(self.step.max(1))
    }

    /// How many output frames each pass of its loop takes.
    pub fn pass_frames(&self) -> Option<u64> {
        self.is_looping().then(|| (u64::from(self.loop_frames) << 32) / self.step.max(1))
    }

    /// The frames that repeat.
    pub fn repeat(&self) -> Option<Range<usize>> {
        self.is_looping().then(|| (self.end - self.loop_frames) as usize..self.end as usize)
    }

    /// How many of the clip's frames it moves on by in this many output frames.
    #[inline]
    pub fn frames_crossed(&self, frames: usize) -> usize {
        ((self.position % Self::ONE + self.step * frames as u64) >> 32) as usize
    }

    /// How many frames to either side a resampler may read at this speed.
    #[inline]
    pub fn reach(&self) -> usize {
        18 * self.step.div_ceil(Self::ONE) as usize + 48
    }

    /// The same playhead, in an excerpt of `frames` that starts [`reach`](Self::reach) frames behind it.
    #[inline]
    pub fn in_excerpt(&self, frames: usize) -> Self {
        Self {
            position: ((self.reach() as u64) << 32) + self.position % Self::ONE,
            step: self.step,
            ..Self::new(frames, None)
        }
    }

    /// The position.
    #[inline]
    pub fn position(&self) -> u64 {
        self.position
    }

    /// How far each output frame moves it.
    #[inline]
    pub fn step(&self) -> u64 {
        self.step
    }

    /// Whether part of the clip repeats.
    #[inline]
    pub fn is_looping(&self) -> bool {
        self.loop_frames > 0
    }

    /// `length` samples as they are heard, starting `before` frames behind the playhead.
    ///
    /// It borrows from `samples` where it can. At a loop's seam or the clip's edge it pieces them together in `scratch`.
    #[inline]
    pub fn window<'a>(&self, samples: &'a [f32], before: usize, length: usize, scratch: &'a mut [f32]) -> &'a [f32] {
        let first = (self.position >> 32) as i64 - before as i64;
        let lowest = if self.has_wrapped { self.end - self.loop_frames } else { 0 };
        if first >= lowest.into() && first + length as i64 <= self.end.into() {
            return &samples[first as usize..][..length];
        }
        self.piece_together(samples, first, &mut scratch[..length]);
        &scratch[..length]
    }

    #[cold]
    fn piece_together(&self, samples: &[f32], mut frame: i64, mut rest: &mut [f32]) {
        let (end, length) = (i64::from(self.end), i64::from(self.loop_frames));
        while !rest.is_empty() {
            if length > 0 && (frame >= end || self.has_wrapped) {
                frame = end - length + (frame - end).rem_euclid(length);
            }
            let available = match frame {
                ..0 => -frame as usize,
                _ if frame < end => (end - frame) as usize,
                _ => rest.len(),
            };
            let (piece, later) = rest.split_at_mut(available.min(rest.len()));
            if (0..end).contains(&frame) {
                piece.copy_from_slice(&samples[frame as usize..][..piece.len()]);
            } else {
                piece.fill(0.0);
            }
            frame += piece.len() as i64;
            rest = later;
        }
    }
}
