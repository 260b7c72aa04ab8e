use std::f64::consts::{FRAC_1_SQRT_2, TAU};

use super::*;

/// A 1 kHz tone in each channel, at a level and with a part that is a quarter turn ahead.
fn field(channels: &[(f64, f64)]) -> Clip {
    let wave = |&(level, ahead): &(f64, f64)| {
        let sample = |frame: u32| libm::sincos(TAU * f64::from(frame) / 48.0);
        (0..48_000).map(sample).map(|(sine, cosine)| (0.25 * (level * sine + ahead * cosine)) as f32).collect()
    };
    Clip::new(48_000, channels.iter().map(wave).collect()).unwrap()
}

/// A plane wave from the left in each format. UHJ is by Gerzon's encoding equations.
fn from_the_left() -> [(&'static str, Clip); 4] {
    let w = FRAC_1_SQRT_2;
    let y = 1.0;
    let sum = 0.9396926 * w;
    let difference = (0.6554516 * y, -0.3420201 * w);
    let third = (-FRAC_1_SQRT_2 * y, -0.1432 * w);
    let uhj =
        [((sum + difference.0) / 2.0, difference.1 / 2.0), ((sum - difference.0) / 2.0, -difference.1 / 2.0), third];
    [
        ("rain.ambix.wav", field(&[(1.0, 0.0), (y, 0.0), (0.0, 0.0), (0.0, 0.0)])),
        ("rain_FuMa.wav", field(&[(w, 0.0), (0.0, 0.0), (y, 0.0), (0.0, 0.0)])),
        ("rain-uhj.wav", field(&uhj)),
        ("two.uhj.wav", field(&uhj[..2])),
    ]
}

fn heard(output: &str, keys: &str, (name, clip): &(&str, Clip)) -> Clip {
    let text = format!(
        "engine = {{ output = '{output}', limiter = false }}\nsound = [{{ name = 'a', clips = ['{name}']{keys} }}]\n\
         scene = {{ script = \"0 play a\\n0.3 listener facing=-1,0,0\\n0.6 listener facing=0,0,1\" }}"
    );
    scene(&text, &[(name, clip)]).unwrap().offline().unwrap().render(0.9).unwrap()
}

#[test]
fn each_format_decodes_to_the_same_speakers_and_turns_with_the_listener() {
    for clip in &from_the_left()[..3] {
        let heard = heard("quad", "", clip);
        // Each speaker is (1 + √2 cos θ) / √8, which is 0 at 135°.
        for (end_s, loud) in [(0.3, [0, 2]), (0.6, [0, 1]), (0.9, [1, 3])] {
            for channel in 0..4 {
                let gain_db = gain_db(&heard, channel, 1000.0, end_s);
                if loud.contains(&channel) { assert_near(gain_db, -3.01, 0.1) } else { assert_below(gain_db, -35.0) }
            }
        }
        assert_below(sharpest_bend(span(heard.channel(0), 0.1, 0.9)), 0.005);
    }
}

#[test]
fn in_stereo_and_headphones_it_changes_sides_as_the_head_turns() {
    for (output, clip) in
        ["stereo", "headphones"].into_iter().flat_map(|output| from_the_left().map(|clip| (output, clip)))
    {
        let heard = heard(output, "", &clip);
        let balance = [0.3, 0.9].map(|end_s| gain_db(&heard, 0, 1000.0, end_s) - gain_db(&heard, 1, 1000.0, end_s));
        assert!(balance[0] > 3.0 && balance[1] < -3.0, "{output} {} {balance:?}", clip.0);
    }
}

#[test]
fn only_a_key_or_a_tag_marks_a_field() {
    let [(_, ambix), ..] = from_the_left();
    let plain = heard("quad", "", &("ambixture.wav", ambix.clone()));
    assert!((0..4).all(|channel| plain.channel(channel) == span(ambix.channel(channel), 0.0, 0.9)));
    let keyed = heard("quad", ", ambisonic = 'ambix'", &("x.wav", ambix.clone()));
    let tagged = heard("quad", "", &("x.ambix.wav", ambix));
    assert!((0..4).all(|channel| keyed.channel(channel) == tagged.channel(channel)));
}
