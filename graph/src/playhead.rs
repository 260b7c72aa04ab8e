//! A position in a clip, in fixed point so that it never drifts and is the same on every CPU.

use std::ops::Range;

/// Where a clip is being read, how fast, and what repeats. Positions and steps are frames in 32.32 fixed point.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Playhead {
    /// It is negative ahead of the clip, where a resampler already rings.
    position: i64,
    step: u64,
    /// The loop's end, or the clip's.
    end: u32,
    /// 0 if nothing repeats.
    loop_frames: u32,
    /// How many frames past the clip's end it goes on, for the resampler to ring out.
    overrun: u16,
    has_wrapped: bool,
}

impl Playhead {
    /// One frame.
    pub const ONE: u64 = 1 << 32;
    /// The most clip frames that one output frame can advance. Faster playback is clamped to it.
    pub const MAX_SPEED: u64 = 32;

    /// [`reach`](Self::reach) at the top speed.
    pub const MAX_REACH: usize = 18 * Self::MAX_SPEED as usize + 48;
    /// The longest clip. Its end and the overrun fit in a position.
    pub const MAX_FRAMES: usize = i32::MAX as usize - (1 << 16);

    /// A playhead at the start of a clip of `frames`. A loop is clamped to the clip, and an empty one is ignored.
    pub fn new(frames: usize, repeat: Option<Range<usize>>) -> Self {
        let frames = frames.min(Self::MAX_FRAMES);
        let repeat = repeat.map(|range| range.start..range.end.min(frames)).filter(|range| !range.is_empty());
        let (end, loop_frames) = repeat.map_or((frames, 0), |range| (range.end, range.len()));
        Self { step: Self::ONE, end: end as u32, loop_frames: loop_frames as u32, ..Self::default() }
    }

    /// The frame on which its loop ends, or else its clip.
    pub fn end(&self) -> usize {
        self.end as usize
    }

    /// Sets the speed from a pitch ratio and the two sample rates.
    #[inline]
    pub fn set_pitch(&mut self, pitch: f32, clip_rate: u32, engine_rate: u32) {
        let speed = f64::from(pitch) * f64::from(clip_rate) / f64::from(engine_rate);
        // Adding a half rounds it, with no call into the maths library.
        self.step = ((speed * Self::ONE as f64 + 0.5) as i64).clamp(1, (Self::MAX_SPEED * Self::ONE) as i64) as u64;
    }

    /// Sets the speed to another step times `factor`.
    #[inline]
    pub fn set_step(&mut self, step: u64, factor: f32) {
        self.step = ((step as i64 as f64 * f64::from(factor)) as i64 as u64).clamp(1, Self::MAX_SPEED * Self::ONE);
    }

    /// Jumps to a position that is counted with the loop unrolled. Past the end of a clip that doesn't loop, it is finished.
    #[inline]
    pub fn move_to(&mut self, unrolled: i128) {
        let end = i128::from(self.end) << 32;
        let length = i128::from(self.loop_frames) << 32;
        self.has_wrapped = unrolled >= end && length > 0;
        let position = if self.has_wrapped { end - length + (unrolled - end) % length } else { unrolled.min(end) };
        self.position = position.max(i128::from(i64::MIN / 2)) as i64;
        self.overrun = 0;
    }

    /// Has it go on past the clip's end, so that the resampler's ring adds up with that of the clip that follows.
    pub fn ring_out(&mut self) {
        self.overrun = Self::MAX_REACH as u16;
    }

    /// Whether [`ring_out`](Self::ring_out) was called.
    #[inline]
    pub fn rings_out(&self) -> bool {
        self.overrun > 0
    }

    /// Moves on by a number of output frames, up to a block.
    #[inline]
    pub fn advance(&mut self, frames: usize) {
        let end = i64::from(self.end) << 32;
        self.position += (self.step * frames as u64) as i64;
        if self.position < end {
            return;
        }
        if self.is_looping() {
            let length = i64::from(self.loop_frames) << 32;
            self.has_wrapped = true;
            self.position = end - length + (self.position - end) % length;
        } else {
            self.position = self.position.min(end + (i64::from(self.overrun) << 32));
        }
    }

    /// How far it is from the end of the clip, or of this pass of its loop.
    #[inline]
    fn distance_left(&self) -> u64 {
        (i64::from(self.end) << 32).saturating_sub(self.position).max(0) as u64
    }

    /// How many output frames are left, if they are `horizon` or fewer.
    #[inline]
    pub fn ends_within(&self, horizon: usize) -> Option<usize> {
        let left = self.distance_left();
        (self.loop_frames == 0 && left <= self.step * horizon as u64).then(|| left.div_ceil(self.step.max(1)) as usize)
    }

    /// How many output frames are left until the end of the clip, or of this pass of its loop.
    pub fn frames_left(&self) -> f64 {
        self.distance_left() as f64 / self.step.max(1) as f64
    }

    /// The frames that repeat.
    pub fn repeat(&self) -> Option<Range<usize>> {
        self.is_looping().then(|| (self.end - self.loop_frames) as usize..self.end as usize)
    }

    /// How many of the clip's frames it moves on by in this many output frames.
    #[inline]
    pub fn frames_crossed(&self, frames: usize) -> usize {
        ((self.fraction() + self.step * frames as u64) >> 32) as usize
    }

    /// How many of the clip's frames to either side have a share in an output frame at this speed.
    #[inline]
    pub fn ring_frames(&self) -> usize {
        18 * self.step.div_ceil(Self::ONE) as usize
    }

    /// How many frames to either side a resampler may load at this speed.
    #[inline]
    pub fn reach(&self) -> usize {
        self.ring_frames() + 48
    }

    /// The same playhead, in an excerpt of `frames` that starts [`reach`](Self::reach) frames behind it.
    #[inline]
    pub fn in_excerpt(&self, frames: usize) -> Self {
        let position = ((self.reach() as u64) << 32) + self.fraction();
        Self { position: position as i64, step: self.step, ..Self::new(frames, None) }
    }

    /// Another playhead in the same clip, this far ahead and with this step.
    #[inline]
    pub fn shifted(&self, offset: i64, step: u64) -> Self {
        let mut other = Self { position: self.position.saturating_add(offset), step, ..*self };
        let end = i64::from(self.end) << 32;
        let length = i64::from(self.loop_frames) << 32;
        if self.is_looping() && (self.has_wrapped || other.position >= end) {
            other.position = end - length + (other.position - end).rem_euclid(length);
            other.has_wrapped = true;
        }
        other
    }

    /// The position.
    #[inline]
    pub fn position(&self) -> i64 {
        self.position
    }

    /// The last frame that it has reached.
    #[inline]
    pub fn frame(&self) -> i64 {
        self.position >> 32
    }

    /// How far it is past that frame.
    #[inline]
    pub fn fraction(&self) -> u64 {
        self.position as u64 % Self::ONE
    }

    /// How far each output frame moves it.
    #[inline]
    pub fn step(&self) -> u64 {
        self.step
    }

    /// Whether each output frame is one of the clip's, so that nothing is resampled.
    #[inline]
    pub fn is_copying(&self) -> bool {
        self.fraction() == 0 && self.step == Self::ONE
    }

    /// Whether its next block is a run of the clip's own frames that stops short of the end.
    #[inline]
    pub fn copies_a_block(&self) -> bool {
        self.is_copying() && self.position >= 0 && self.frame() + (crate::BLOCK_FRAMES as i64) < self.end.into()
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
    pub fn window<'a, T: Copy + Default>(
        &self,
        samples: &'a [T],
        before: usize,
        length: usize,
        scratch: &'a mut [T],
    ) -> &'a [T] {
        let first = self.frame() - before as i64;
        let lowest = if self.has_wrapped { self.end - self.loop_frames } else { 0 };
        if first >= lowest.into() && first + length as i64 <= self.end.into() {
            return &samples[first as usize..][..length];
        }
        self.piece_together(samples, first, &mut scratch[..length]);
        &scratch[..length]
    }

    #[cold]
    fn piece_together<T: Copy + Default>(&self, samples: &[T], mut frame: i64, mut rest: &mut [T]) {
        let end = i64::from(self.end);
        let length = i64::from(self.loop_frames);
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
                piece.fill(T::default());
            }
            frame += piece.len() as i64;
            rest = later;
        }
    }
}
