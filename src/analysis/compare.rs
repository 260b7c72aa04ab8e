//! Compares two renders.

use super::Failure;
use super::failure::Verdict;
use super::track::{Track, pieces};
use crate::custom::{amplitude_to_db, db_to_amplitude};

/// The first sample that is too far off.
struct Difference {
    frame: usize,
    channel: usize,
    is: f32,
    should_be: f32,
}

/// Fails at the first frame on which two tracks differ by more than `tolerance_db`, in dBFS. `None` asks for equality.
pub(super) fn compare(expected: &dyn Track, actual: &dyn Track, tolerance_db: Option<f32>) -> Verdict {
    let fail = |message: String, place: (usize, usize)| Ok(Err(Failure::new(message, actual, place)));
    let format = |track: &dyn Track| format!("{} at {} Hz", track.layout(), track.sample_rate());
    if format(expected) != format(actual) {
        return fail(format!("it is {}, and should be {}", format(actual), format(expected)), (0, 0));
    }

    let tolerance = tolerance_db.map_or(0.0, db_to_amplitude);
    let shared_frames = actual.frames().min(expected.frames());
    let are_both_silent = expected.is_silent() && actual.is_silent();
    let mut first: Option<Difference> = None;
    let mut largest = 0.0f32;
    for piece in pieces(0..if are_both_silent { 0 } else { shared_frames }) {
        let expected = expected.read(piece.clone())?;
        let actual = actual.read(piece.clone())?;
        for channel in 0..actual.layout().channels() {
            let pairs = || expected.channel(channel).iter().zip(actual.channel(channel));
            largest = pairs().map(|(a, b)| (a - b).abs()).fold(largest, f32::max);
            let found = pairs().zip(piece.clone()).find(|((a, b), _)| (*a - *b).abs() > tolerance);
            if let Some(((&should_be, &is), frame)) = found
                && first.as_ref().is_none_or(|first| frame < first.frame)
            {
                first = Some(Difference { frame, channel, is, should_be });
            }
        }
    }

    if let Some(Difference { frame, channel, is, should_be }) = first {
        let largest_db = amplitude_to_db(largest);
        let message = format!("it is {is}, and should be {should_be}; the largest difference is {largest_db:.1} dBFS");
        return fail(message, (frame, channel));
    } else if expected.frames() != actual.frames() {
        return fail(
            format!("it has {} frames, and should have {}", actual.frames(), expected.frames()),
            (shared_frames, 0),
        );
    }
    Ok(Ok(()))
}
