//! Random edits, plays and floods of commands, against an engine that is pulled as a device would pull it.

use std::collections::HashMap;

use fastrand::Rng;
use proptest::prelude::*;
use tonegraph::error::GraphError;
use tonegraph::nodes::{Delay, Filter, Gain, Oscillator, Pan, Sum};
use tonegraph::{Clip, Edit, Engine, EventKind, Play, Renderer, Settings, Tween, VoiceId};

use crate::support::*;

const NAMES: [&str; 8] = ["a", "b", "c", "d", "e", "f", "g", "h"];
const LEVEL: f64 = 0.05;

struct Storm {
    engine: Engine,
    renderer: Renderer,
    random: Rng,
    /// Whole cycles of a low tone, which start and end at 0.
    clip: Clip,
    voices: Vec<VoiceId>,
    heard: Vec<f32>,
    allocations: u32,
}

fn edit_step(graph: &mut Edit, random: &mut Rng) -> Result<(), GraphError> {
    let name = random.choice(NAMES).unwrap();
    let unit = random.f32();
    let other = if random.u8(..3) == 0 { "out" } else { random.choice(NAMES).unwrap() };
    match random.u8(..14) {
        0 | 1 => graph.add(name, Oscillator::sine(60.0 + 60.0 * unit).gain_db(db(LEVEL) as f32)).map(drop),
        2 => graph.add(name, Gain::new(-6.0 * unit)).map(drop),
        3 => graph.add(name, Filter::lowpass(400.0 + 2000.0 * unit)).map(drop),
        4 => graph.add(name, Delay::new(30.0 * unit).max_time_ms(30.0)).map(drop),
        5 if unit < 0.5 => graph.add(name, Pan::new(unit)).map(drop),
        5 => graph.add(name, Sum::new()).map(drop),
        6 if unit < 0.7 => graph.remove(name).map(drop),
        6 => graph.ring_out(name, 0.03),
        7 => graph.disconnect(name, other),
        8 => graph.connect("bus/sfx", name),
        9 => graph.disconnect(name, other).and_then(|()| graph.connect(other, name)),
        _ => graph.connect(name, other),
    }
}

impl Storm {
    fn new(seed: u64, settings: Settings) -> Self {
        let (engine, renderer) = Engine::pulled(settings).unwrap();
        let random = Rng::with_seed(seed);
        let clip = clip(tone(80.0, 0.1, LEVEL));
        let mut storm = Self { engine, renderer, random, clip, voices: Vec::new(), heard: Vec::new(), allocations: 0 };
        storm.pull(128);
        storm
    }

    fn pull(&mut self, frames: usize) {
        let mut output = vec![0.0; 2 * frames];
        self.allocations += render_counting(&mut self.renderer, &mut output);
        self.heard.extend(output.into_iter().step_by(2));
    }

    fn play(&mut self) {
        let play = Play::new(&self.clip).pitch(0.7 + self.random.f32() / 2.0).priority(self.random.i32(0..3));
        let play = play.start_s(if self.random.bool() { 0.0 } else { self.random.f64() / 10.0 });
        let play = play.at_frame(self.engine.now() + self.random.u64(..300));
        self.voices.push(self.engine.play(if self.random.bool() { play.looping(true) } else { play }).unwrap());
    }

    fn command_a_voice(&mut self) {
        let Some(&voice) = self.random.choice(&self.voices[self.voices.len().saturating_sub(8)..]) else { return };
        let engine = &mut self.engine;
        let unit = self.random.f32();
        let tween = Tween::default();
        let result = match self.random.u8(..6) {
            0 => engine.stop(voice, tween),
            1 => engine.pause(voice, tween),
            2 => engine.resume(voice, tween),
            3 => engine.seek(voice, f64::from(unit) / 10.0),
            4 => engine.set_voice(voice, "pan", unit - 0.5, tween),
            _ => engine.set_voice(voice, "gain_db", -20.0 * unit, tween),
        };
        result.unwrap();
    }

    fn step(&mut self) {
        match self.random.u8(..10) {
            // A refused step leaves the draft as it was, and a cycle refuses the whole edit.
            0..=3 => drop(self.engine.edit(|graph| {
                for _ in 0..self.random.u8(1..6) {
                    drop(edit_step(graph, &mut self.random));
                }
                Ok(())
            })),
            4 => self.play(),
            5 | 6 => self.command_a_voice(),
            _ => {
                let frames = self.random.usize(1..900);
                self.pull(frames);
            }
        }
    }

    /// Far more than the queue holds, while the renderer stands still.
    fn flood(&mut self) {
        for index in 0..6000 {
            if index % 300 == 0 {
                self.step_without_pull()
            } else {
                self.command_a_voice()
            }
            let _ = self.engine.set(self.random.choice(NAMES).unwrap(), "cutoff_hz", 900.0, Tween::default());
            self.engine.set("idle", "depth", 0.5, Tween::default().at_frame(index)).unwrap();
        }
    }

    fn step_without_pull(&mut self) {
        self.play();
        let _ = self.engine.edit(|graph| edit_step(graph, &mut self.random));
    }

    /// Stops everything, and checks each play's events.
    fn finish(&mut self) {
        for &voice in &self.voices {
            self.engine.stop(voice, Tween::default()).unwrap();
        }
        let mut stories: HashMap<VoiceId, String> = HashMap::new();
        for _ in 0..40 {
            self.engine.update();
            self.pull(256);
            for event in voice_events(&mut self.engine) {
                match event.kind {
                    EventKind::Started { voice, .. } => stories.entry(voice).or_default().push('+'),
                    EventKind::Stopped { voice, .. } => stories.entry(voice).or_default().push('-'),
                    EventKind::Refused { voice, .. } => stories.entry(voice).or_default().push('x'),
                    EventKind::Virtualised { .. } | EventKind::Resumed { .. } => {}
                    other => panic!("{other:?}"),
                }
            }
        }
        for voice in &self.voices {
            assert!(["+-", "x"].contains(&&*stories[voice]), "{}", stories[voice]);
        }
        assert_eq!(self.allocations, 0);
    }
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn a_storm_causes_no_click_no_lost_stop_and_no_allocation(seed: u64, floods: bool) {
        let mut storm = Storm::new(seed, stereo().max_voices(4));
        run(&mut storm.engine, "add idle envelope");
        for step in 0..400 {
            if floods && step % 150 == 100 { storm.flood() } else { storm.step() }
        }
        storm.finish();
        // Against the level around it: a step shows as 1, and a 10 ms fade or the start of a clip as about 0.01.
        for (index, stretch) in storm.heard.windows(1026).step_by(512).enumerate() {
            let bend = sharpest_bend(stretch) / peak(stretch).max(LEVEL as f32);
            prop_assert!(bend < 0.04, "a click of {bend} near frame {}", index * 512);
        }
    }
}

#[test]
fn no_stop_is_lost_when_nobody_reads_the_events() {
    let mut storm = Storm::new(1, stereo().max_voices(4096));
    let blip = clip(vec![0.001; 10]);
    for frame in 0..20_000 {
        storm.engine.play(Play::new(&blip).at_frame(10_000 + frame)).unwrap();
    }
    let mut stops = 0;
    for _ in 0..30 {
        storm.pull(10_000);
        stops += voice_events(&mut storm.engine)
            .iter()
            .filter(|event| matches!(event.kind, EventKind::Stopped { .. }))
            .count();
    }
    assert_eq!((stops, storm.allocations), (20_000, 0));
}
