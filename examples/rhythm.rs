//! A rhythm game in the terminal: press Enter as each note reaches the bar on the left.

use std::io::Write;
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use tonegraph::sounds::{Playlist, Sound};
use tonegraph::{Clip, Engine, Error, EventKind, Settings};

const BPM: f64 = 100.0;
const BEATS: usize = 32;
/// How far ahead the player sees, and in how many columns.
const AHEAD_S: f64 = 2.0;
const COLUMNS: u64 = 48;

/// A drum on each beat, in place of a recording.
fn song() -> Result<Clip, Error> {
    let beat_frames = (48_000.0 * 60.0 / BPM) as usize;
    let sample = |frame: usize| {
        let seconds = (frame % beat_frames) as f32 / 48_000.0;
        let hz = if (frame / beat_frames).is_multiple_of(4) { 660.0 } else { 440.0 };
        0.5 * libm::sinf(std::f32::consts::TAU * hz * seconds) * libm::expf(-30.0 * seconds)
    };
    Ok(Clip::new(48_000, vec![(0..BEATS * beat_frames).map(sample).collect()])?)
}

/// Each press is timed as it comes, and not when the game next looks.
fn presses() -> Receiver<Instant> {
    let (sender, receiver) = channel();
    std::thread::spawn(move || std::io::stdin().lines().try_for_each(|_| sender.send(Instant::now())));
    receiver
}

fn beats(engine: &Engine, frames: std::ops::Range<u64>) -> Vec<u64> {
    let events = engine.forecast(frames).into_iter();
    events.filter(|event| matches!(event.kind, EventKind::Beat { .. })).map(|event| event.frame).collect()
}

fn judge(engine: &Engine, pressed: u64) {
    let window = engine.frames(0.15);
    let Some(&beat) = beats(engine, pressed.saturating_sub(window)..pressed + window).first() else {
        return println!("miss");
    };
    let late_ms = 1000.0 * (pressed as f64 - beat as f64) / engine.frames(1.0) as f64;
    println!("{} ({late_ms:+.0} ms)", if late_ms.abs() < 40.0 { "perfect" } else { "good" });
}

fn draw(engine: &Engine, heard: u64) {
    let ahead = engine.frames(AHEAD_S);
    let mut lane = vec![' '; COLUMNS as usize];
    for beat in beats(engine, heard..heard + ahead) {
        lane[((beat - heard) * COLUMNS / ahead) as usize] = 'o';
    }
    let bar = engine.music_position(heard).and_then(|position| position.beat).map_or(0, |beat| beat.bar);
    print!("\r|{}  bar {bar} ", String::from_iter(lane));
    let _ = std::io::stdout().flush();
}

fn main() -> Result<(), Error> {
    let mut engine = Engine::live(Settings::new())?;
    engine.add_clip("song", &song()?);
    engine.define(Sound::new("song").clips(["song"]))?;
    engine.define(Playlist::new("stage", ["song"]).state("stage").bpm(BPM).looping(false))?;
    engine.set_state("stage");

    let clock = engine.clock();
    let presses = presses();
    loop {
        for pressed in presses.try_iter().filter_map(|instant| clock.frame_at(instant)) {
            judge(&engine, pressed);
        }
        draw(&engine, clock.heard_frame());
        while let Some(event) = engine.poll_event() {
            if matches!(event.kind, EventKind::Stopped { .. }) {
                println!();
                return Ok(());
            }
        }
        std::thread::sleep(Duration::from_millis(16));
    }
}
