//! Where a clip lies on its play's timeline. Starts, seeks, joins and returns all find their place by it.

use tonegraph_graph::Playhead;

/// Rounding leaves a position that should be a whole frame this close to one.
const WHOLE_WITHIN_FRAMES: f64 = 1.0 / (1 << 20) as f64;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Span {
    /// The position of the clip's first frame.
    pub offset: f64,
    /// The clip's frames for each of the timeline's.
    pub speed: f64,
    /// At the clip's start, with its length and its loop.
    pub playhead: Playhead,
}

impl Span {
    /// The place in the clip at a position, in fixed point and with the loop unrolled. Ahead of the clip it is negative.
    #[inline]
    pub fn locate(&self, position: f64) -> i128 {
        if position == self.offset {
            return 0;
        }
        let frames = (position - self.offset) * self.speed;
        // Whole frames and their fraction are converted apart, which takes no call into the maths library.
        let frames = frames.clamp(-1e18, 1e18);
        let whole = frames as i64;
        let fraction = frames - whole as f64;
        let nearest = |value: f64| (value + 0.5f64.copysign(value)) as i64;
        let is_whole = (fraction - nearest(fraction) as f64).abs() < WHOLE_WITHIN_FRAMES;
        let fraction = if is_whole { nearest(fraction) << 32 } else { nearest(fraction * Playhead::ONE as f64) };
        (i128::from(whole) << 32) + i128::from(fraction)
    }

    /// The position of the clip's end, or of the end of its loop's first pass.
    pub fn end(&self) -> f64 {
        self.offset + self.playhead.end() as f64 / self.speed
    }

    pub fn is_over_at(&self, position: f64) -> bool {
        !self.playhead.is_looping() && self.locate(position) >= (self.playhead.end() as i128) << 32
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_delayed_clip_at_double_speed_is_twice_as_far_in() {
        let span = Span { offset: 100.0, speed: 2.0, playhead: Playhead::new(1000, None) };
        assert_eq!(span.locate(150.25), 201 << 31);
        assert_eq!(span.locate(90.0), -20 << 32);
        assert_eq!(span.end(), 600.0);
    }
}
