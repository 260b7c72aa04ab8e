use realfft::RealFftPlanner;
use realfft::num_complex::Complex64;
use sofar::reader::OpenOptions;
use tonegraph::{Play, Settings};
use tonegraph_nodes::Hrtf;

use super::*;

/// From Debian's `libmysofa1`, which `scripts/test` installs.
const KEMAR: &str = "/usr/share/libmysofa/MIT_KEMAR_normal_pinna.sofa";

/// How much later the left ear hears 300 to 1,500 Hz in milliseconds, and how much louder the right hears 1 to 3 kHz.
fn cues(ears: [&[f32]; 2], rate: f64) -> (f64, f64) {
    let [left, right] = ears.map(|ear| {
        let mut padded: Vec<f64> = (0..2048).map(|frame| ear.get(frame).copied().unwrap_or(0.0).into()).collect();
        let mut bins = vec![Complex64::default(); 1025];
        RealFftPlanner::new().plan_fft_forward(2048).process(&mut padded, &mut bins).unwrap();
        bins
    });
    let band = |low: f64, high: f64| (low * 2048.0 / rate) as usize..(high * 2048.0 / rate) as usize;
    let likeness = |lag_ms: f64| -> f64 {
        let turned = |bin: usize| {
            let angle = std::f64::consts::TAU * bin as f64 * rate / 2048.0 * lag_ms / 1000.0;
            let cross = left[bin] * right[bin].conj();
            (cross * Complex64::new(libm::cos(angle), libm::sin(angle))).re / cross.norm_sqr().sqrt()
        };
        band(300.0, 1500.0).map(turned).sum()
    };
    let lags = (-100..=100).map(|step| f64::from(step) / 100.0).map(|lag_ms| (likeness(lag_ms), lag_ms));
    // Bin by bin, so that an equaliser that both ears share drops out.
    let levels = band(1000.0, 3000.0).map(|bin| db(right[bin].norm_sqr() / left[bin].norm_sqr()) / 2.0);
    (lags.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap().1, levels.sum::<f64>() / band(1000.0, 3000.0).len() as f64)
}

/// The mean and the largest error in the delay and in the level, over every seventh direction of the file.
fn errors(settings: Settings) -> [[f64; 2]; 2] {
    let file = OpenOptions::new().sample_rate(44_100.0).normalized(false).open(KEMAR).unwrap();
    let data = file.hrtf();
    let mut engine = offline(settings.limiter(false).headphones());
    let impulse = Clip::new(engine.sample_rate(), vec![vec![1.0]]).unwrap();
    let measured = data.source_position.values.chunks(3).zip(data.data_ir.values.chunks(2 * data.filter_len()));
    let error = |(place, ears): (&[f32], &[f32])| {
        engine.play(Play::new(&impulse).pose([-place[1], place[2], -place[0]].map(|value| value * 0.7))).unwrap();
        let heard = engine.render(1024.0 / f64::from(engine.sample_rate())).unwrap();
        let ours = cues([heard.channel(0), heard.channel(1)], engine.sample_rate().into());
        let theirs = cues(ears.split_at(ears.len() / 2).into(), 44_100.0);
        [(ours.0 - theirs.0).abs(), (ours.1 - theirs.1).abs()]
    };
    let errors: Vec<_> = measured.step_by(7).map(error).collect();
    assert!(errors.len() > 100);
    let of = |cue: usize| errors.iter().map(move |error| error[cue]);
    [0, 1].map(|cue| [of(cue).sum::<f64>() / errors.len() as f64, of(cue).fold(0.0, f64::max)])
}

#[test]
fn a_voices_own_filter_has_the_measured_time_and_level_differences() {
    for settings in [stereo(), stereo().sample_rate(44_100), stereo().sample_rate(96_000), stereo().hrtf(KEMAR)] {
        let [[mean_ms, worst_ms], [mean_db, worst_db]] = errors(settings);
        assert!(mean_ms < 0.02 && worst_ms < 0.07 && mean_db < 0.5 && worst_db < 2.0);
    }
}

#[test]
fn the_bed_comes_close_to_them() {
    // The third order is too coarse for the narrow shadow opposite an ear, which is where the worst level is.
    let [[mean_ms, worst_ms], [mean_db, worst_db]] = errors(stereo().hrtf_voices(0));
    assert!(mean_ms < 0.05 && worst_ms < 0.15 && mean_db < 1.2 && worst_db < 8.0);
}

#[test]
fn the_built_in_head_is_what_its_tool_makes() {
    let made = Hrtf::pack(&std::fs::read(KEMAR).unwrap()).unwrap();
    let built_in = include_bytes!("../../../nodes/data/kemar.hrtf");
    assert!(made == built_in);
}

#[test]
fn a_file_that_is_not_sofa_is_refused_with_its_name() {
    let error = project("output = 'headphones'; hrtf = 'noise'", TONE, "", "").unwrap_err().to_string();
    assert!(error.contains("noise: it is not a SOFA file"), "{error}");
    let whole = std::fs::read(KEMAR).unwrap();
    for length in [100, 5000, whole.len() / 2] {
        assert!(Hrtf::from_sofa(&whole[..length], 48_000).is_err());
    }
}

#[test]
fn on_average_it_is_as_loud_as_the_speakers_from_the_bass_up() {
    for (engine, tolerance_db) in [(HEADPHONES, 1.5), ("output = 'headphones'; hrtf_voices = 0", 2.0)] {
        let corners = ["1,1,1", "1,1,-1", "1,-1,1", "1,-1,-1", "1,0,0", "0,1,0", "0,0,1", "0,0,-1"];
        let heard = corners.map(|at| {
            render(engine, "clips = ['60+400+1500+5000hz']; min_distance_m = 2", "", &format!("0 play a at={at}"), 0.25)
        });
        for hz in [60.0, 400.0, 1500.0, 5000.0] {
            let powers =
                heard.iter().flat_map(|heard| [0, 1].map(|ear| libm::exp10(gain_db(heard, ear, hz, 0.25) / 10.0)));
            assert_near(db(powers.sum::<f64>() / 8.0) / 2.0, 0.0, tolerance_db);
        }
    }
}

#[test]
fn circling_toggling_and_trading_filters_do_not_click() {
    let circle = (1..40).map(|step| {
        format!(
            "{0} move v at={1},0.3,{2} over_s=0.05;",
            f64::from(step) * 0.05,
            libm::sin(f64::from(step) / 3.0),
            libm::cos(f64::from(step) / 3.0)
        )
    });
    let script = format!(
        "0 play a as=v at=0,0,1 gain_db=-6;{}0.5 hrtf off;0.8 hrtf on;1.2 play a as=w at=1,0,0 gain_db=-1 fade_ms=50;1.6 stop w",
        circle.collect::<String>()
    );
    assert_smooth(&render("output = 'headphones'; hrtf_voices = 1", &format!("{TONE};doppler = 0"), "", &script, 2.2));
}

#[test]
fn the_most_important_get_their_own_filter_and_the_switches_give_plain_panning() {
    let heard = |engine: &str, tables: &str, script: &str| {
        span(render(engine, NOISE, tables, script, 0.3).channel(0), 0.1, 0.3).to_vec()
    };
    let with = |voices: u32, script: &str| heard(&format!("{HEADPHONES};hrtf_voices = {voices}"), "", script);
    let far = "0 play a at=0,3,9 start_s=0.3";
    let near = "0 play a at=-2,0,-1";
    let expected: Vec<_> = with(0, far).iter().zip(with(1, near)).map(|(far, near)| far + near).collect();
    assert_below(largest_difference(&with(1, &format!("{far};{near}")), &expected), 1e-6);
    assert!(largest_difference(&with(0, near), &with(1, near)) > 0.01);
    assert_eq!(with(1, &format!("{near};0.02 hrtf off")), heard("", "", near));
    assert_eq!(
        heard(HEADPHONES, "mixer = { profile = 'low' }; [[profile]]; name = 'low'; hrtf = false", near),
        heard("", "", near)
    );
}
