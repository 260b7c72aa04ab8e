use super::*;

fn powers(output: &str, keys: &str, at: [f64; 3]) -> Vec<f64> {
    let script = format!("0 play a at={},{},{}", at[0], at[1], at[2]);
    let heard =
        render(&format!("output = '{output}'"), &format!("{TONE};min_distance_m = 5;{keys}"), "", &script, 0.01);
    let power = |channel| rms(heard.channel(channel)) * rms(heard.channel(channel)) * 32.0;
    (0..heard.layout().channels()).map(power).collect()
}

fn round(degrees: f64) -> [f64; 3] {
    [2.0 * libm::sin(degrees.to_radians()), 0.0, -2.0 * libm::cos(degrees.to_radians())]
}

#[test]
fn power_is_constant_in_every_direction_and_none_is_in_the_lfe() {
    for output in ["mono", "stereo", "quad", "5.1", "6.1", "7.1"] {
        let places = (0..360).step_by(25).map(|degrees| round(degrees.into()));
        for at in places.chain([[0.0, 2.0, 0.0], [1.0, -1.0, 0.5], [0.1, 0.0, 0.0], [0.0; 3]]) {
            let powers = powers(output, "", at);
            assert_near(powers.iter().sum::<f64>(), 1.0, 1e-3);
            assert!(!output.ends_with(".1") || powers[3] == 0.0);
        }
    }
}

#[test]
fn a_sound_in_a_speakers_direction_is_in_that_speaker_alone() {
    for (output, angles) in [
        ("stereo", &[-90.0, 90.0][..]),
        ("quad", &[-45.0, 45.0, -135.0, 135.0]),
        ("5.1", &[-30.0, 30.0, 0.0, f64::NAN, -110.0, 110.0]),
        ("6.1", &[-30.0, 30.0, 0.0, f64::NAN, 180.0, -90.0, 90.0]),
        ("7.1", &[-30.0, 30.0, 0.0, f64::NAN, -135.0, 135.0, -90.0, 90.0]),
    ] {
        for (channel, &degrees) in angles.iter().enumerate().filter(|(_, degrees)| !degrees.is_nan()) {
            assert_near(powers(output, "", round(degrees))[channel], 1.0, 1e-3);
        }
    }
}

#[test]
fn spread_and_nearness_blend_to_the_centre() {
    assert_near(powers("stereo", "spread = 0.5", round(90.0))[1], 0.75, 1e-3);
    assert_near(powers("quad", "spread = 1", round(45.0))[2], 0.25, 1e-3);
    assert_near(powers("stereo", "radius_m = 4", round(90.0))[1], 0.75, 1e-3);
    for engine in ["", "output = '5.1'", HEADPHONES, "output = 'headphones'; hrtf_voices = 0"] {
        let heard = render(
            engine,
            &format!("{TONE};doppler = 0"),
            "",
            "0 play a as=v at=-3,0,0;0.1 move v at=3,0,0 over_s=0.6",
            0.8,
        );
        assert_smooth(&heard);
        let left = span(heard.channel(0), 0.39, 0.41);
        let right = span(heard.channel(1), 0.39, 0.41);
        assert_near(db(rms(left) / rms(right)), 0.0, 1.5);
        assert!(rms(left) > 0.05);
    }
}

#[test]
fn the_listeners_heading_and_roll_turn_the_world() {
    let script = "0 play a at=0,0,-1;0.3 listener facing=1,0,0;0.6 listener facing=1,0,0 up=0,-1,0;0.9 listener facing=0,1,0 up=0,1,0;\
                  1.2 listener facing=0,0,-1;1.2 listener facing=0,0,1 over_s=1";
    let heard = render("", TONE, "", script, 2.5);
    for (end_s, channel, expected) in
        [(0.3, 0, -3.01), (0.6, 0, 0.0), (0.9, 1, 0.0), (1.2, 1, 0.0), (1.8, 0, 0.0), (2.5, 0, -3.01)]
    {
        assert_near(gain_db(&heard, channel, 400.0, end_s), expected, 0.05);
    }
    assert_smooth(&heard);
}

#[test]
fn stereo_music_and_ui_stay_direct_unless_they_opt_in() {
    for keys in [
        "clips = ['stereo']",
        "clips = ['400hz']; bus = 'ui'",
        "clips = ['400hz']; bus = 'music'",
        "clips = ['400hz']; spatial = false",
    ] {
        let [placed, direct] =
            ["0 play a at=500,0,0", "0 play a"].map(|script| render(HEADPHONES, keys, "", script, 0.1));
        assert!(
            (0..2).all(|channel| placed.channel(channel) == direct.channel(channel)) && peak(direct.channel(0)) > 0.1
        );
    }
    let heard = render("", "clips = ['stereo']; spatial = true", "", "0 play a at=2,0,0", 0.3);
    assert_eq!(peak(heard.channel(0)), 0.0);
    for hz in [400.0, 700.0] {
        assert_near(gain_db(&heard, 1, hz, 0.3), db(0.5) - 3.01, 0.01);
    }
}
