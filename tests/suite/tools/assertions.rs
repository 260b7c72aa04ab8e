//! Each assertion passes on a signal that is known to be right, and fails at the right place on one that is not.

use tonegraph::Clip;
use tonegraph::testing::{Expect, Failure, Take};

use crate::support::*;

/// A second of 1 kHz at -12.04 dBFS on both sides, with the right one changed.
fn changed(change: impl Fn(usize, f32) -> f32) -> Clip {
    let left = tone(1000.0, 1.0, 0.25);
    let right = left.iter().enumerate().map(|(frame, &sample)| change(frame, sample)).collect();
    Clip::new(48_000, vec![left, right]).unwrap()
}

fn check(expect: Expect, clip: &Clip) -> Result<(), Failure> {
    Take::from(clip.clone()).check(&expect)
}

fn compare(expected: &Clip, actual: &Clip, tolerance_db: Option<f32>) -> Result<(), Failure> {
    Take::from(actual.clone()).compare(&expected.clone().into(), tolerance_db)
}

fn place(expect: Expect, clip: &Clip) -> Option<(usize, usize)> {
    check(expect, clip).err().map(|failure| (failure.frame, failure.channel))
}

#[test]
fn a_failure_names_its_frame_and_channel() {
    let clean = changed(|_, sample| sample);
    for expect in [Expect::no_clicks(), Expect::no_clipping(), Expect::audible(), Expect::peak(-12.0)] {
        assert_eq!(place(expect, &clean), None);
    }
    let (frame, channel) =
        place(Expect::no_clicks(), &changed(|frame, sample| sample + if frame >= 30_000 { 0.05 } else { 0.0 }))
            .unwrap();
    assert!(frame.abs_diff(30_000) <= 1 && channel == 1);
    let spike = changed(|frame, sample| if frame == 12_000 { 1.01 } else { sample });
    assert_eq!(place(Expect::no_clipping(), &spike), Some((12_000, 1)));
    assert_eq!(place(Expect::no_clipping().channel(0), &spike), None);
    assert!(
        check(Expect::peak(-6.0), &spike).unwrap_err().to_string().starts_with("at 0.250 s (frame 12000, channel 1)")
    );

    let gap = changed(|frame, sample| if (24_000..36_000).contains(&frame) { 0.0 } else { sample });
    assert_eq!(place(Expect::audible().channel(1), &gap), Some((24_000, 1)));
    assert_eq!(place(Expect::silent().channel(1).between(0.5, 0.75), &gap), None);
    assert_eq!(place(Expect::silent().channel(1).between(0.5, 0.8), &gap), Some((36_001, 1)));
    assert!(check(Expect::silent().between(2.0, 3.0), &gap).unwrap_err().message.contains("not a stretch"));
}

#[test]
fn levels_agree_with_arithmetic() {
    let clean = changed(|_, sample| sample);
    let halved = changed(|frame, x| if frame < 24_000 { x } else { x / 2.0 });
    // BS.1770 makes a 1 kHz tone on both sides as many LUFS as it has dBFS.
    let cases = [
        (Expect::loudness as fn(f32) -> Expect, &clean, -12.04),
        (|db| Expect::gain(1000.0, db), &clean, -12.04),
        (|db| Expect::ducked(db, [0.0, 0.5]).between(0.5, 1.0).channel(1), &halved, 6.02),
    ];
    for (expect, clip, truth) in cases {
        let passes = [-0.2, 0.0, 0.2].map(|error| check(expect(truth + error).tolerance_db(0.1), clip).is_ok());
        assert_eq!(passes, [false, true, false], "{:?}", expect(truth));
    }
}

#[test]
fn a_comparison_is_exact_or_within_a_tolerance() {
    let clean = changed(|_, x| x);
    let nudged = changed(|frame, x| if frame == 777 { x + 1e-4 } else { x });
    compare(&clean, &clean, None).unwrap();
    compare(&clean, &nudged, Some(-79.0)).unwrap();
    for tolerance_db in [None, Some(-81.0)] {
        let failure = compare(&clean, &nudged, tolerance_db).unwrap_err();
        assert_eq!((failure.frame, failure.channel), (777, 1));
    }
    assert!(compare(&clip(vec![0.0; 10]), &clip(vec![0.0; 11]), Some(0.0)).is_err());
}
