//! The engine's clock, against the times at which a recorder gets the sound.

use std::io::Read;
use std::process::Stdio;
use std::time::{Duration, Instant};

use tonegraph::{Clip, Engine, Play, Settings};

use crate::pulse::{Pulse, Running, wait_until};

const CLICKS: u64 = 15;

/// When each click reaches the sink's monitor.
fn record_clicks(pulse: &Pulse, once_recording: impl FnOnce()) -> Vec<Instant> {
    let mut parec = pulse.command("parec");
    parec.args("-d out.monitor --format=float32le --rate=48000 --channels=1 --latency-msec=2 --raw".split(' '));
    let mut recorder = Running(parec.stdout(Stdio::piped()).spawn().unwrap());
    let mut recording = recorder.0.stdout.take().unwrap();
    let mut next_sample = || {
        let mut bytes = [0; 4];
        recording.read_exact(&mut bytes).unwrap();
        f32::from_le_bytes(bytes)
    };
    next_sample();
    once_recording();
    let clicks = (0..30 * 48_000).filter(|_| next_sample() > 0.1).map(|_| Instant::now());
    clicks.take(CLICKS as usize).collect()
}

#[test]
fn a_frame_is_heard_when_the_clock_says() {
    let Some(mut pulse) = Pulse::around_this_test() else { return };
    pulse.serve(48_000);
    let mut engine = Engine::live(Settings::new()).unwrap();
    let clock = engine.clock();
    wait_until("a timestamp", || clock.instant_of(0).is_some());

    let first = engine.now() + engine.frames(2.0);
    let frames: Vec<u64> = (0..CLICKS).map(|click| first + 9600 * click).collect();
    let click = Clip::new(48_000, vec![vec![0.5]]).unwrap();
    let (recorded, foretold) = std::thread::scope(|scope| {
        let watcher = scope.spawn(|| {
            let mut latest = 0;
            let when_heard = |&frame: &u64| {
                while latest < frame {
                    std::thread::sleep(Duration::from_micros(500));
                    let heard = clock.heard_frame();
                    assert!(heard >= latest);
                    latest = heard;
                }
                Instant::now()
            };
            frames.iter().map(when_heard).collect::<Vec<_>>()
        });
        let recorded = record_clicks(&pulse, || {
            for &frame in &frames {
                engine.play(Play::new(&click).at_frame(frame)).unwrap();
            }
        });
        (recorded, watcher.join().unwrap())
    });

    let late_ms = |(recorded, foretold): (&Instant, &Instant)| {
        1000.0 * (recorded.duration_since(*foretold).as_secs_f64() - foretold.duration_since(*recorded).as_secs_f64())
    };
    let mut errors_ms: Vec<f64> = recorded.iter().zip(&foretold).map(late_ms).collect();
    errors_ms.sort_by(f64::total_cmp);
    // A busy machine wakes either thread late now and then.
    assert!(errors_ms.len() == frames.len() && errors_ms[errors_ms.len() / 2].abs() < 10.0, "{errors_ms:?}");
}
