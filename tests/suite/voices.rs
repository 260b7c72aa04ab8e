use tonegraph::custom::{Block, Param, Ramp, VoiceEffect};
use tonegraph::{Clip, Easing, EventKind, Play, StopReason, Tween};

use crate::support::*;

fn steady(level: f32) -> Play {
    Play::new(&clip(vec![level; 100])).looping(true)
}

#[test]
fn a_clip_starts_and_ends_on_its_frames_and_says_so() {
    let mut engine = offline(mono().limiter(true));
    let samples = noise(1000, 1);
    engine.play(Play::new(&clip(samples.clone()).named("hiss")).at_frame(777)).unwrap();
    let out = hear(&mut engine, 0.1);
    assert_eq!(out[777..1777], samples);
    assert_eq!((peak(&out[..777]), peak(&out[1777..])), (0.0, 0.0));
    let lines: Vec<_> = voice_events(&mut engine).iter().map(|event| serde_json::to_string(event).unwrap()).collect();
    assert_eq!(lines[0], r#"{"frame":777,"event":"started","voice":0,"sound":"hiss","clip":"hiss"}"#);
    assert_eq!(lines[1..], [r#"{"frame":1777,"event":"stopped","voice":0,"sound":"hiss","reason":"finished"}"#]);
}

#[test]
fn a_loop_region_follows_its_intro_and_is_clamped_to_the_clip() {
    for (region, repeated) in [(100..150, 100..150), (290..9999, 290..300)] {
        let mut engine = offline(mono());
        let samples = noise(300, 2);
        engine.play(Play::new(&clip(samples.clone())).loop_frames(region)).unwrap();
        let expected = samples[..repeated.start].iter().chain(samples[repeated].iter().cycle());
        assert_eq!(hear(&mut engine, 0.05), expected.take(2400).copied().collect::<Vec<_>>());
    }
}

#[test]
fn an_empty_clip_is_silent_and_still_starts_and_stops() {
    let mut engine = offline(mono());
    engine.play(Play::new(&clip(Vec::new())).looping(true)).unwrap();
    assert_eq!(peak(&hear(&mut engine, 0.01)), 0.0);
    assert_eq!(voice_events(&mut engine).len(), 2);
}

#[test]
fn panning_keeps_the_power_of_mono_and_stereo() {
    for channels in [1, 2] {
        for pan in [-1.0, -0.3, 0.0, 0.7] {
            let mut engine = offline(stereo());
            engine.play(Play::new(&Clip::new(48_000, vec![vec![0.5; 99]; channels]).unwrap()).pan(pan)).unwrap();
            let out = engine.render(0.001).unwrap();
            let [left, right] =
                [0, 1].map(|side| out.channel(side)[9] * out.channel(side)[9] / (0.25 * channels as f32));
            assert_near(left + right, 1.0, 1e-6);
            assert_near(right - left, pan, 1e-6);
        }
    }
}

#[test]
fn a_tween_starts_on_time_follows_its_easing_and_lands_exactly() {
    for (easing, quarter) in
        [(Easing::Linear, 0.25), (Easing::In, 0.0625), (Easing::Out, 0.4375), (Easing::InOut, 0.15625)]
    {
        let mut engine = offline(mono());
        let voice = engine.play(steady(1.0).gain_db(f32::NEG_INFINITY)).unwrap();
        engine.set_voice(voice, "gain_db", 0.0, Tween::seconds(0.32).easing(easing).at_frame(1280)).unwrap();
        let out = hear(&mut engine, 0.4);
        assert_eq!(peak(&out[..1280]), 0.0);
        assert_near(out[1279 + 15_360 / 4], quarter, 1e-5);
        assert!(out[1279 + 15_360..].iter().all(|&sample| sample == 1.0));
    }
}

#[test]
fn a_tween_keeps_its_time_while_its_voice_waits_to_start() {
    let mut engine = offline(mono());
    let voice = engine.play(steady(1.0).at_frame(4800)).unwrap();
    engine.set_voice(voice, "gain_db", -40.0, Tween::millis(10.0)).unwrap();
    assert_near(peak(&hear(&mut engine, 0.2)), 0.01, 1e-6);
}

#[test]
fn a_pause_freezes_the_playhead_and_nothing_is_skipped() {
    let mut engine = offline(mono());
    let ramp = (0..48_000).map(|frame| frame as f32).collect();
    let voice = engine.play(&clip(ramp)).unwrap();
    hear(&mut engine, 0.16);
    engine.pause(voice, Tween::default()).unwrap();
    assert_eq!(peak(&hear(&mut engine, 0.8)[512..]), 0.0);
    engine.resume(voice, Tween::default()).unwrap();
    assert_eq!(hear(&mut engine, 0.1)[1000], (7680 + 512 + 1000) as f32);
}

#[test]
fn commands_on_a_finished_voice_do_nothing() {
    let mut engine = offline(mono());
    let old = engine.play(&clip(vec![1.0; 10])).unwrap();
    hear(&mut engine, 0.016);
    assert!(!engine.is_playing(old));
    engine.play(steady(0.5)).unwrap();
    engine.stop(old, Tween::default()).unwrap();
    engine.seek(old, 1.0).unwrap();
    assert!(hear(&mut engine, 0.1).iter().all(|&sample| sample == 0.5));
}

#[test]
fn beyond_max_voices_the_loser_keeps_time_and_returns() {
    let mut engine = offline(mono().max_voices(1));
    let samples = noise(RATE, 3);
    engine.play(Play::new(&clip(samples.clone())).looping(true)).unwrap();
    engine.play(Play::new(&clip(vec![0.0; 9600])).priority(1).at_frame(4800)).unwrap();
    let out = hear(&mut engine, 1.0);
    assert_eq!(peak(span(&out, 0.12, 0.3)), 0.0);
    assert_eq!(span(&out, 0.4, 1.0), span(&samples, 0.4, 1.0));
    let kinds = voice_events(&mut engine).into_iter().map(|event| event.kind);
    assert_eq!(
        kinds.filter(|kind| matches!(kind, EventKind::Virtualised { .. } | EventKind::Resumed { .. })).count(),
        2
    );
}

#[test]
fn a_one_shot_without_a_voice_is_refused_or_reclaimed() {
    let mut engine = offline(mono().max_voices(1));
    let long = clip(vec![0.1; RATE]);
    for (frame, priority) in [(0, 1), (1000, 0), (2000, 2)] {
        engine.play(Play::new(&long).priority(priority).at_frame(frame)).unwrap();
    }
    hear(&mut engine, 0.2);
    let kinds: Vec<_> = voice_events(&mut engine).into_iter().map(|event| event.kind).collect();
    assert!(matches!(
        kinds[..],
        [
            EventKind::Started { .. },
            EventKind::Refused { .. },
            EventKind::Started { .. },
            EventKind::Stopped { reason: StopReason::Reclaimed, .. }
        ]
    ));
}

#[derive(Clone, Default)]
struct Accumulate(f32);

impl VoiceEffect for Accumulate {
    fn kind(&self) -> &str {
        "accumulate"
    }

    fn params(&self) -> Vec<Param> {
        vec![Param::new("divisor", 1.0, 0.0..=10.0)]
    }

    fn reset(&mut self) {
        self.0 = 0.0;
    }

    fn process(&mut self, samples: &mut Block, params: &[Ramp]) {
        for sample in samples.iter_mut() {
            self.0 += *sample / params[0].end;
            *sample = self.0;
        }
    }
}

#[test]
fn each_voice_has_its_own_copy_of_an_effect_and_a_bad_one_is_contained() {
    let mut engine = offline(mono());
    engine.add_voice_template("summing", |voice| voice.with_effect(Accumulate::default())).unwrap();
    let plan = engine.plan().to_string();
    for divisor in [1.0, 4.0, 0.0] {
        engine.play(steady(1.0).template("summing").effect_param("divisor", divisor)).unwrap();
    }
    assert_eq!(hear(&mut engine, 0.01), (1..=480).map(|frames| 1.25 * frames as f32).collect::<Vec<_>>());
    assert_eq!(engine.plan().to_string(), plan, "playing never recompiles");
    let is_named = |kind| matches!(kind, EventKind::NodeReset { node, .. } if &*node == "voice/summing/accumulate");
    assert!(voice_events(&mut engine).into_iter().any(|event| is_named(event.kind)));
}

#[test]
fn bad_values_are_refused_by_name() {
    let mut engine = offline(mono());
    for (play, word) in [
        (steady(1.0).gain_db(f32::NAN), "gain_db"),
        (steady(1.0).pitch(0.0), "pitch"),
        (steady(1.0).pan(f32::INFINITY), "pan"),
        (steady(1.0).start_s(-1.0), "start_s"),
        (steady(1.0).template("defalt"), "did you mean `default`"),
    ] {
        assert!(engine.play(play).unwrap_err().to_string().contains(word), "{word}");
    }
    assert!(Clip::new(48_000, vec![vec![f32::NAN]]).is_err());
}

#[test]
fn rendering_on_every_core_changes_no_bit_and_no_event() {
    let render = |parallel: bool| {
        let mut engine = offline(stereo().max_voices(400).parallel(parallel));
        for index in 0..400 {
            let play =
                tonegraph::Play::new(&clip(noise(3000 + 17 * index, index as u64))).pitch(0.7 + index as f32 / 500.0);
            let play = play.bus(["sfx", "ambient", "voice"][index % 3]).at_frame(13 * index as u64);
            engine.play(if index % 2 == 0 { play.pose([index as f32 / 40.0 - 5.0, 0.0, -2.0]) } else { play }).unwrap();
        }
        (hear(&mut engine, 0.3), events(&mut engine))
    };
    let alone = render(false);
    let together = render(true);
    assert!(rms(&alone.0) > 0.1 && alone == together);
}

#[test]
fn a_route_while_the_pan_moves_does_not_click() {
    let mut engine = offline(stereo());
    let voice = engine.play(Play::new(&clip(tone(100.0, 1.0, 0.5)))).unwrap();
    let mut heard = hear(&mut engine, 0.504);
    engine.set_voice(voice, "pan", -1.0, Tween::default()).unwrap();
    heard.extend(hear(&mut engine, 0.008));
    engine.route(voice, "ui").unwrap();
    heard.extend(hear(&mut engine, 0.1));
    assert_below(sharpest_bend(&heard[9..]), 0.002);
}

#[test]
fn a_start_partway_fades_in_from_the_very_first_block() {
    for frame in [0, 30, 96] {
        let mut engine = offline(mono());
        engine.play(Play::new(&clip(vec![1.0; 4800])).start_s(0.01).at_frame(frame)).unwrap();
        let heard = [vec![0.0], hear(&mut engine, 0.05)].concat();
        assert_below(largest_difference(&heard[1..], &heard[..2400]), 0.01);
        assert_eq!(heard[2400], 1.0);
    }
}
