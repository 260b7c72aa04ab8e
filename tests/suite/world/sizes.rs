//! Sources that have a size.

use super::*;

fn correlation(heard: &Clip) -> f64 {
    let product: f64 = heard.channel(0).iter().zip(heard.channel(1)).map(|(a, b)| f64::from(a * b)).sum();
    product / heard.frames() as f64 / (rms(heard.channel(0)) * rms(heard.channel(1)))
}

fn power_db(heard: &Clip) -> f64 {
    db((0..heard.layout().channels())
        .map(|channel| rms(heard.channel(channel)) * rms(heard.channel(channel)))
        .sum::<f64>())
        / 2.0
}

#[test]
fn a_river_is_as_loud_as_its_nearest_point_all_along() {
    for engine in [MONO, "", "output = '5.1'"] {
        let point_db = power_db(&render(engine, NOISE, "", "0 play a at=0,0,-4", 0.5));
        // The last is further from its middle than it carries, so it must not be left asleep.
        for x in [0, -60, 190] {
            let script = format!("0 play a at=0,0,-4 size=400,0,0;0 listener at={x},0,0");
            assert_near(power_db(&render(engine, NOISE, "", &script, 0.5)), point_db, 0.2);
        }
    }
}

#[test]
fn it_is_as_wide_as_it_looks() {
    for engine in ["", HEADPHONES] {
        let correlations = ["0.5,0,0", "8,0,0", "400,0,0", "400,40,400"]
            .map(|size| correlation(&render(engine, NOISE, "", &format!("0 play a at=0,0,-4 size={size}"), 0.5)));
        assert!(
            correlations.is_sorted_by(|a, b| *a > b + 0.1) && correlations[0] > 0.95 && correlations[3] < 0.2,
            "{correlations:?}"
        );
    }
}

#[test]
fn its_box_turns_with_its_heading() {
    let script = "0 emitter add road at=4,0,-50 facing=1,0,0 size=200,0,0;0 play a emitter=road";
    let heard = render("", NOISE, "", script, 0.5);
    assert_near(power_db(&heard), power_db(&render("", NOISE, "", "0 play a at=4,0,0", 0.5)), 0.2);
    assert!(rms(heard.channel(1)) > 2.0 * rms(heard.channel(0)));
}

#[test]
fn a_sleeping_loop_that_grows_comes_into_earshot() {
    let script = "0 play a as=rain at=300,0,0;0.2 move rain size=600,9,9";
    assert_near(gain_db(&render(MONO, TONE, "", script, 0.6), 0, 400.0, 0.6), 0.0, 0.01);
}
