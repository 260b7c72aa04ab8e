//! WAV files as other programs write them.

use proptest::prelude::*;
use tonegraph::decode_clip;

use crate::support::*;

const SAMPLES: [f32; 6] = [0.0, 0.5, -0.5, -1.0, 0.25, 127.0 / 128.0];

/// A mono file of `SAMPLES`, with an odd-sized chunk ahead of them and another behind.
fn wav(form: &[u8; 4], bits: u64, width: usize) -> Vec<u8> {
    let number = |value: u64, bytes: usize| match form {
        b"RIFX" => value.to_be_bytes()[8 - bytes..].to_vec(),
        _ => value.to_le_bytes()[..bytes].to_vec(),
    };
    let chunk =
        |name: &[u8], body: &[u8]| [name, &number(body.len() as u64, 4), body, &vec![0; body.len() % 2]].concat();
    let format = [(1, 2), (1, 2), (8000, 4), (8000 * width as u64, 4), (width as u64, 2), (bits, 2), (2, 2), (0, 2)];
    let format = format.map(|(value, bytes)| number(value, bytes)).concat();
    let data = SAMPLES.map(|x| number((f64::from(x) * (1u64 << (8 * width - 1)) as f64) as i64 as u64, width)).concat();
    let mut sizes = Vec::new();
    let mut samples = chunk(b"data", &data);
    if form == b"RF64" {
        sizes = chunk(b"ds64", &[number(0, 8), number(data.len() as u64, 8), vec![0; 12]].concat());
        samples[4..8].fill(0xff);
    }
    let chunks = [sizes, chunk(b"fmt ", &format), chunk(b"note", b"odd"), samples, chunk(b"LIST", b"adtl")];
    [&form[..], &number(4, 4), b"WAVE", &chunks.concat()].concat()
}

#[test]
fn every_form_and_width_decodes_exactly_whatever_the_size_of_the_whole() {
    for form in [b"RIFF", b"RIFX", b"RF64"] {
        for (bits, width) in [(12, 2), (16, 2), (20, 3), (24, 3), (24, 4), (32, 4)] {
            assert_eq!(decode_clip("a", wav(form, bits, width)).unwrap().channel(0), SAMPLES, "{form:?} {bits}");
        }
    }
}

#[test]
fn a_size_that_was_never_filled_in_means_the_rest_of_the_file() {
    let whole = wav(b"RIFF", 16, 2);
    let head = &whole[..whole.len() - 28];
    let data = &whole[whole.len() - 24..whole.len() - 12];
    for size in [0, 0x7fff_ffff, u32::MAX, 1000] {
        assert_eq!(decode_clip("a", [head, &size.to_le_bytes(), data].concat()).unwrap().channel(0), SAMPLES, "{size}");
    }
    let empty = [head, &[0; 4], &whole[whole.len() - 12..]].concat();
    assert_eq!(decode_clip("a", empty).unwrap().frames(), 0, "another chunk is not samples");
}

#[test]
fn mu_law_with_a_longer_format_chunk_decodes_by_g_711() {
    let mut bytes = wav(b"RIFF", 8, 1);
    let data = bytes.len() - 18;
    bytes[20] = 7;
    bytes[data..data + 6].copy_from_slice(&[0xff, 0x80, 0x00, 0xef, 0x6f, 0xfe]);
    let expected = [0.0, 32_124.0, -32_124.0, 132.0, -132.0, 8.0].map(|level| level / 32_768.0);
    assert_eq!(decode_clip("a", bytes).unwrap().channel(0), expected);
}

#[test]
fn a_header_that_overflows_in_symphonia_is_an_error() {
    // Behind other bytes, the header reaches symphonia as it is.
    let mut bytes = wav(b"RIFF", 16, 2);
    bytes[4..8].fill(0xff);
    bytes[22..24].fill(0xff);
    assert!(decode_clip("a.wav", [b"junk", &bytes[..]].concat()).unwrap_err().to_string().starts_with("a.wav: "));
}

proptest! {
    #![proptest_config(seeded(3000))]
    #[test]
    fn a_damaged_header_gives_an_error_or_no_more_frames_than_bytes(
        form in prop::sample::select(&[b"RIFF", b"RIFX", b"RF64"]),
        changes in prop::collection::vec((0..110usize, prop_oneof![0..8u8, Just(255), any::<u8>()]), 1..5),
    ) {
        let mut bytes = wav(form, 16, 2);
        let length = bytes.len();
        for (at, byte) in changes {
bytes[at % length] = byte;
}
        match decode_clip("a.wav", bytes) {
            Ok(clip) => prop_assert!(clip.frames() <= 2 * length),
            Err(error) => prop_assert!(error.to_string().starts_with("a.wav: ")),
        }
    }
}
