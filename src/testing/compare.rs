//! Compares two renders.

use super::Failure;
use crate::Clip;
use crate::custom::{amplitude_to_db, db_to_amplitude};

/// Fails at the first frame on which two clips differ by more than `tolerance_db`, in dBFS. `None` asks for equality.
pub(super) fn compare(expected: &Clip, actual: &Clip, tolerance_db: Option<f32>) -> Result<(), Failure> {
    let format = |clip: &Clip| format!("{} at {} Hz", clip.layout(), clip.sample_rate());
    if format(expected) != format(actual) {
        return Err(Failure::new(
            format!("it is {}, and should be {}", format(actual), format(expected)),
            actual,
            (0, 0),
        ));
    }
    let (tolerance, mut first, mut largest) = (tolerance_db.map_or(0.0, db_to_amplitude), None, 0.0f32);
    for channel in 0..actual.layout().channels() {
        let errors = || expected.channel(channel).iter().zip(actual.channel(channel)).map(|(a, b)| (a - b).abs());
        first =
            first.into_iter().chain(errors().position(|error| error > tolerance).map(|frame| (frame, channel))).min();
        largest = errors().fold(largest, f32::max);
    }
    match first {
        Some(place @ (frame, channel)) => {
            let (is, should_be, largest_db) =
                (actual.channel(channel)[frame], expected.channel(channel)[frame], amplitude_to_db(largest));
            Err(Failure::new(
                format!("it is {is}, and should be {should_be}; the largest difference is {largest_db:.1} dBFS"),
                actual,
                place,
            ))
        }
        None if expected.frames() != actual.frames() => {
            let message = format!("it has {} frames, and should have {}", actual.frames(), expected.frames());
            Err(Failure::new(message, actual, (actual.frames().min(expected.frames()), 0)))
        }
        None => Ok(()),
    }
}
