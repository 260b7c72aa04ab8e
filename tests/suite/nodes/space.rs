use tonegraph::nodes::{Convolution, Delay, Reverb};
use tonegraph::{Clip, Layout, Tween};

use crate::support::*;

#[test]
fn a_delay_repeats_exactly() {
    for (time_ms, frames) in [(0.5, 24), (100.0, 4800)] {
        let out = through(Delay::new(time_ms).feedback(-0.5), vec![1.0], 0.4);
        assert_eq!([1, 2, 3].map(|echo| out[echo * frames]), [1.0, -0.5, 0.25]);
        assert!(out.iter().enumerate().all(|(frame, &sample)| sample == 0.0 || (frame > 0 && frame % frames == 0)));
    }
    assert_eq!(through(Delay::new(0.0), noise(480, 1), 0.01), noise(480, 1));
}

#[test]
fn a_delay_changes_its_time_without_a_click() {
    for (time_ms, frames) in [(10.5, 504), (203.0, 9744)] {
        let mut engine = with_effect(mono(), Delay::new(10.0));
        let input = tone(130.0, 1.0, 0.5);
        feed(&mut engine, input.clone());
        engine.set("fx", "time_ms", time_ms, Tween::default().at_frame(20_000)).unwrap();
        let out = hear(&mut engine, 1.0);
        assert_below(sharpest_bend(&out[1000..]), 0.005);
        assert_eq!(out[24_000..], input[24_000 - frames..RATE - frames]);
    }
}

#[test]
fn the_reverb_decays_as_set_in_every_octave() {
    for decay in [0.5, 1.5, 5.0] {
        let flat = Reverb::new(decay).damping(0.0);
        for (reverb, is_flat) in
            [(flat, true), (Reverb::new(decay), false), (Reverb::new(decay).damping(0.7).bass_ratio(1.6), false)]
        {
            let impulse = through(reverb.clone(), vec![1.0], 2.0 * f64::from(decay));
            let mut worst = 0f64;
            for hz in [125.0, 250.0, 500.0, 1000.0, 2000.0, 4000.0, 8000.0] {
                let setting = if is_flat || hz == 1000.0 { decay } else { reverb.decay_at(hz, 48_000) };
                worst = worst.max((decay_s(&octave(&impulse, hz.into())) / f64::from(setting) - 1.0).abs());
            }
            println!("{decay} s: off by {:.1}%", 100.0 * worst);
            assert_below(worst, 0.15);
        }
    }
}

#[test]
fn damping_and_bass_ratio_set_the_two_ends_of_the_spectrum() {
    let reverb = Reverb::new(2.0).damping(0.5).bass_ratio(1.5);
    for (hz, seconds) in [(1.0, 3.0), (1000.0, 2.0), (23_900.0, 1.0)] {
        assert_near(reverb.decay_at(hz, 48_000), seconds, 0.01);
    }
}

/// Abel and Huang's measure: the share of samples beyond one standard deviation, against that of Gaussian noise.
#[test]
fn the_reverb_is_dense_by_100_ms() {
    for decay in [0.5, 1.5, 5.0] {
        let impulse = through(Reverb::new(decay), vec![1.0], 0.4);
        for centre in [0.1, 0.15, 0.2, 0.3] {
            let window = span(&impulse, centre - 0.01, centre + 0.01);
            let outliers = window.iter().filter(|sample| f64::from(sample.abs()) > rms(window)).count();
            let density = outliers as f64 / window.len() as f64 / 0.3173;
            println!("{decay} s: density {density:.2} at {centre} s");
            assert!(density > 0.9, "{density}");
        }
    }
}

#[test]
fn the_reverbs_decay_and_damping_change_smoothly_while_it_rings() {
    let mut engine = with_effect(mono(), Reverb::new(8.0));
    feed(&mut engine, tone(100.0, 0.5, 0.5).iter().zip(tone(1.0, 0.5, 1.0)).map(|(a, b)| a * b).collect());
    engine.set("fx", "decay_s", 0.5, Tween::default().at_frame(48_000)).unwrap();
    engine.set("fx", "damping", 0.8, Tween::default().at_frame(48_000)).unwrap();
    let out = hear(&mut engine, 2.0);
    assert_below(sharpest_bend(span(&out, 0.9, 2.0)) / peak(span(&out, 0.9, 1.0)), 0.003);
    assert_near(db(rms(span(&out, 1.6, 1.7)) / rms(span(&out, 1.1, 1.2))), -60.0, 8.0);
}

#[test]
fn the_reverbs_channels_are_uncorrelated_and_leave_the_lfe_alone() {
    let mut engine =
        with_effect(stereo().output(Layout::Surround51), Reverb::new(2.0).layout(Layout::Surround51).predelay_ms(50.0));
    feed(&mut engine, vec![1.0]);
    let out = engine.render(2.0).unwrap();
    let product = out.channel(0).iter().zip(out.channel(1)).map(|(a, b)| f64::from(a * b)).sum::<f64>() / 96_000.0;
    assert_near(product / rms(out.channel(0)) / rms(out.channel(1)), 0.0, 0.1);
    assert_eq!((peak(out.channel(3)), peak(&out.channel(0)[..2400])), (0.0, 0.0));
}

#[test]
fn convolution_equals_the_direct_sum() {
    for taps in [1, 128, 129, 1500] {
        let response = noise(taps, 1);
        let input = [noise(700, 2), vec![0.0; 3000], noise(100, 3)].concat();
        let mut expected = vec![0.0f64; 9600];
        for (frame, &sample) in input.iter().enumerate() {
            for (tap, &gain) in response.iter().enumerate() {
                expected[frame + tap] += f64::from(sample) * f64::from(gain);
            }
        }
        let expected: Vec<_> = expected.into_iter().map(|sample| sample as f32).collect();
        assert_below(largest_difference(&through(Convolution::new(&clip(response)), input, 0.2), &expected), 2e-6);
    }
}

#[test]
fn a_long_response_equals_the_direct_sum_across_every_size_of_partition() {
    let response = noise(210_000, 1);
    let clicks = [(0, 0.5), (1023, -0.25), (8200, 0.125), (70_001, 0.25)];
    let mut input = vec![0.0; 70_002];
    let mut expected = vec![0.0; 6 * 48_000];
    for (frame, level) in clicks {
        input[frame] = level;
        for (sample, tap) in expected[frame..].iter_mut().zip(&response) {
            *sample += level * tap;
        }
    }
    assert_below(largest_difference(&through(Convolution::new(&clip(response)), input, 6.0), &expected), 2e-6);
}

#[test]
fn a_response_at_another_rate_keeps_its_gain_and_timing() {
    let mut samples = vec![0.0; 2000];
    samples[960] = 0.5;
    let impulse = through(Convolution::new(&Clip::new(96_000, vec![samples]).unwrap()), vec![1.0], 0.05);
    assert_near(response_db(&impulse, 1000.0), db(0.5), 0.01);
    assert_eq!(impulse[480], peak(&impulse));
}

#[test]
fn a_reverb_makes_a_mono_source_as_wide_as_the_engine() {
    let mut engine = with_effect(stereo(), Reverb::new(1.0));
    feed(&mut engine, noise(480, 1));
    let heard = engine.render(1.0).unwrap();
    let [left, right] = [0, 1].map(|channel| span(heard.channel(channel), 0.1, 1.0));
    let product: f64 = left.iter().zip(right).map(|(left, right)| f64::from(left * right)).sum();
    assert_below((product / left.len() as f64 / (rms(left) * rms(right))).abs(), 0.3);
    assert_near(db(rms(left)), db(rms(right)), 1.0);
}

#[test]
fn a_response_of_four_channels_is_true_stereo_unless_it_is_marked() {
    let response = Clip::new(48_000, [0.1, 0.2, 0.3, 0.4].map(|gain| vec![gain]).into()).unwrap();
    let heard = |layout: Layout, convolution: Convolution, input: &[f32]| {
        let mut engine = offline(stereo().output(layout));
        let source = Clip::new(48_000, input.iter().map(|&sample| vec![sample]).collect()).unwrap();
        engine
            .edit(|graph| {
                graph.add("source", tonegraph::nodes::ClipPlayer::new(&source))?;
                graph.add("fx", convolution)?;
                graph.chain(["source", "fx", "out"])
            })
            .unwrap();
        let heard = engine.render(0.01).unwrap();
        (0..layout.channels()).map(|channel| heard.channel(channel)[0]).collect::<Vec<_>>()
    };
    for (input, expected) in [([1.0, 0.0], [0.1, 0.2]), ([0.0, 1.0], [0.3, 0.4])] {
        assert_below(largest_difference(&heard(Layout::Stereo, Convolution::new(&response), &input), &expected), 1e-6);
    }
    let apart = heard(Layout::Quad, Convolution::new(&response).per_channel(true), &[1.0; 4]);
    assert_below(largest_difference(&apart, &[0.1, 0.2, 0.3, 0.4]), 1e-6);
}
