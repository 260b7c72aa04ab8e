//! The beats and markers on a play's timeline. The renderer reports them, and the control side foretells them.

/// How long a play's timeline is, as positions.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Length {
    /// To the end of its last voice, or of the first pass of its longest loop. It is 0 if there is no end.
    pub end: f64,
    /// That of each later pass.
    pub pass: Option<f64>,
}

impl Length {
    /// The place in the first pass that a position comes round to.
    pub fn fold(self, position: f64) -> f64 {
        match self.pass {
            Some(pass) if position >= self.end => self.end - pass + (position - self.end) % pass,
            _ => position,
        }
    }
}

/// A named place, which comes round again if it lies in a loop.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Marker {
    /// What reports call it.
    pub number: u32,
    /// Where it first comes.
    pub position: f64,
    /// The length of its loop.
    pub period: Option<f64>,
}

impl Marker {
    /// Where it next comes, from a position on.
    pub fn first_from(&self, position: f64) -> Option<f64> {
        if position <= self.position {
            return Some(self.position);
        }
        self.period.map(|period| self.position + ((position - self.position) / period).ceil() * period)
    }
}

/// A stretch of one tempo and metre.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Metre {
    /// Its first bar, counted from 1.
    pub bar: u64,
    /// Where that starts. A track's first metre reaches back from there, over any pick-up.
    pub position: f64,
    /// The distance between beats, as positions.
    pub beat_frames: f64,
    /// At least 1.
    pub beats_per_bar: u32,
}

impl Metre {
    /// `number` counts beats from its start.
    fn beat(&self, number: i64) -> Beat {
        let beats_per_bar = i64::from(self.beats_per_bar);
        Beat {
            position: self.position + number as f64 * self.beat_frames,
            bar: self.bar.saturating_add_signed(number.div_euclid(beats_per_bar)),
            beat: number.rem_euclid(beats_per_bar) as u32 + 1,
            frames: self.beat_frames,
        }
    }
}

/// One beat of a track.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Beat {
    /// Where it is.
    pub position: f64,
    /// Its bar, counted from 1. A pick-up is bar 0.
    pub bar: u64,
    /// Its place in that, counted from 1.
    pub beat: u32,
    /// Its length, as positions.
    pub frames: f64,
}

/// All the places on one play's timeline.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Score {
    /// How long that is.
    pub length: Length,
    /// In order. A play that has no beats has none.
    pub metres: Vec<Metre>,
    /// In any order.
    pub markers: Vec<Marker>,
}

impl Score {
    /// The position of the first bar line.
    pub fn pickup(&self) -> f64 {
        self.metres.first().map_or(0.0, |metre| metre.position)
    }

    /// Where the first marker from a position on is.
    pub fn marker_from(&self, position: f64) -> Option<f64> {
        self.markers.iter().filter_map(|marker| marker.first_from(position)).reduce(f64::min)
    }

    /// With one metre, bars count on through a loop. With changes, they must come round with it.
    fn repeating_pass(&self) -> Option<f64> {
        self.length.pass.filter(|_| self.metres.len() > 1)
    }

    fn metre_index(&self, position: f64) -> usize {
        self.metres.partition_point(|metre| metre.position <= position).saturating_sub(1)
    }

    /// The beat that a position lies in, with its place in the first pass, and how far into that beat it lies.
    pub fn beat_at(&self, position: f64) -> Option<(Beat, f64)> {
        let position = if self.repeating_pass().is_some() { self.length.fold(position) } else { position };
        let metre = self.metres.get(self.metre_index(position))?;
        let beats = (position - metre.position) / metre.beat_frames;
        Some((metre.beat(beats.floor() as i64), beats - beats.floor()))
    }

    /// The first beat from a position on or, with `is_bar`, the first that starts a bar.
    pub fn beat_from(&self, position: f64, is_bar: bool) -> Option<Beat> {
        let Some(pass) = self.repeating_pass() else { return self.beat_in_first_pass(position, is_bar) };
        let end = self.length.end;
        // A loop is cut to whole samples, so the beat on its seam lies a little to either side.
        let slack = self.metres[self.metre_index(end)].beat_frames / 16.0;
        let passes_done = ((position - end) / pass + 1.0).floor().max(0.0);
        [0.0, 1.0, 2.0].into_iter().find_map(|later| {
            let shift = (passes_done + later) * pass;
            let earliest = if shift > 0.0 { (position - shift).max(end - pass - slack) } else { position };
            let beat = self.beat_in_first_pass(earliest, is_bar).filter(|beat| beat.position < end - slack)?;
            Some(Beat { position: beat.position + shift, ..beat })
        })
    }

    fn beat_in_first_pass(&self, position: f64, is_bar: bool) -> Option<Beat> {
        // None comes before the track's own start.
        let position = position.max(-0.5);
        let index = self.metre_index(position);
        let metre = self.metres.get(index)?;
        let stride = if is_bar { metre.beats_per_bar } else { 1 };
        let strides = ((position - metre.position) / (metre.beat_frames * f64::from(stride))).ceil();
        let beat = metre.beat((strides as i64).saturating_mul(stride.into()));
        let next = self.metres.get(index + 1).filter(|next| beat.position > next.position - beat.frames / 2.0);
        Some(next.map_or(beat, |next| next.beat(0)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A pick-up of one beat, a bar of four beats of 100, and then bars of three beats of 50.
    fn changing(pass: Option<f64>) -> Score {
        let metres = vec![
            Metre { bar: 1, position: 100.0, beat_frames: 100.0, beats_per_bar: 4 },
            Metre { bar: 2, position: 500.0, beat_frames: 50.0, beats_per_bar: 3 },
        ];
        Score { length: Length { end: 650.3, pass }, metres, markers: Vec::new() }
    }

    fn beats(score: &Score, count: usize) -> Vec<(i64, u64, u32)> {
        let all =
            std::iter::successors(score.beat_from(0.0, false), |beat| score.beat_from(beat.position + 1.0, false));
        all.take(count).map(|beat| (beat.position.round() as i64, beat.bar, beat.beat)).collect()
    }

    #[test]
    fn beats_follow_the_pickup_and_each_metre() {
        let expected = [(0, 0, 4), (100, 1, 1), (200, 1, 2), (300, 1, 3), (400, 1, 4), (500, 2, 1), (550, 2, 2)];
        assert_eq!(beats(&changing(None), 7), expected);
    }

    #[test]
    fn a_loop_brings_its_metres_round_with_one_beat_on_its_seam() {
        assert_eq!(beats(&changing(Some(550.3)), 10)[7..], [(600, 2, 3), (650, 1, 1), (750, 1, 2)]);
    }
}
