//! Lines never overlap, and the queue never waits on a silent one.

use std::collections::HashSet;

use fastrand::Rng;
use proptest::prelude::*;
use tonegraph::custom::BLOCK_FRAMES;
use tonegraph::sounds::{LinePriority, PlayState};
use tonegraph::{Play, Tween, VoiceId};

use super::sounds::{Project, pitch};
use super::*;

/// Every line is this steady value, so the output says how many are speaking.
const LEVEL: f32 = 0.25;
const BUSES: [&str; 3] = ["dialogue", "radio", "voice"];
const PRIORITIES: [LinePriority; 5] =
    [LinePriority::Low, LinePriority::Normal, LinePriority::Normal, LinePriority::High, LinePriority::Critical];

struct Conversation {
    engine: Offline,
    random: Rng,
    lines: Vec<VoiceId>,
    paused_buses: HashSet<&'static str>,
    /// Until this frame a command's own fade may make the output louder or quieter than one line.
    fades_until: u64,
}

impl Conversation {
    fn new(seed: u64, is_streamed: bool) -> Self {
        let mut random = Rng::with_seed(seed);
        let mut project = Project::new(&mut random, "");
        project.text += "[[bus]]\nname = 'radio'\nparent = 'dialogue'\n[[level]]\nname = 'a'\n[[level]]\nname = 'b'\n";
        for index in 0..6 {
            let clip = project.add_clip(clip(vec![LEVEL; random.usize(600..12_000)]));
            let bus = random.choice(BUSES).unwrap();
            project.text +=
                &format!("[[sound]]\nname = 'line{index}'\nclips = [{clip}]\nbus = '{bus}'\nstream = STREAM\n");
            project.text += random.choice(["", "", "requeue = true\n", "expire_ms = 100\n"]).unwrap();
        }
        let engine = project.scene(is_streamed).offline().unwrap();
        Self { engine, random, lines: Vec::new(), paused_buses: HashSet::new(), fades_until: 0 }
    }

    fn act(&mut self) {
        let Self { engine, random, lines, paused_buses, .. } = self;
        let recent = random.choice(&lines[lines.len().saturating_sub(4)..]).copied();
        let bus = random.choice(BUSES).unwrap();
        match (random.u8(..16), recent) {
            (0, Some(line)) => engine.stop(line, Tween::default()).unwrap(),
            (1, Some(line)) => engine.pause(line, Tween::default()).unwrap(),
            (2 | 3, _) => lines.iter().try_for_each(|&line| engine.resume(line, Tween::default())).unwrap(),
            (4, Some(line)) => engine.seek(line, random.f64() / 4.0).unwrap(),
            (5 | 6, Some(line)) => engine.set_voice(line, "pitch", pitch(random), Tween::default()).unwrap(),
            (7, _) => {
                paused_buses.insert(bus);
                run(engine, &format!("pause bus/{bus}"));
            }
            (8 | 9, _) => {
                for bus in paused_buses.drain() {
                    run(engine, &format!("resume bus/{bus}"));
                }
            }
            (10, _) => run(engine, random.choice(["level a", "level b"]).unwrap()),
            _ => {
                let line = Play::new(&*format!("line{}", random.u8(..6))).pitch(pitch(random));
                lines.push(engine.say(line, random.choice(PRIORITIES).unwrap()).unwrap());
            }
        }
        self.fades_until = engine.now() + 3 * FADE_FRAMES as u64;
    }

    fn any_line_is(&self, state: PlayState) -> bool {
        self.lines.iter().any(|&line| self.engine.status(line).unwrap().state == state)
    }

    fn check_a_block(&mut self) {
        let frame = self.engine.now();
        let block = hear_frames(&mut self.engine, BLOCK_FRAMES);
        if frame < self.fades_until {
            return;
        }
        // A resampler overshoots at the step with which a steady line begins.
        let mean = block.iter().sum::<f32>() / BLOCK_FRAMES as f32;
        assert!(mean < 1.05 * LEVEL, "lines overlap at frame {frame}");
        if self.any_line_is(PlayState::Waiting) && !self.any_line_is(PlayState::Paused) && self.paused_buses.is_empty()
        {
            assert!(peak(&block) > 0.0, "a line waits in silence at frame {frame}");
        }
    }
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn one_line_speaks_for_as_long_as_any_waits(seed: u64, is_streamed: bool) {
        let mut conversation = Conversation::new(seed, is_streamed);
        for _ in 0..60 {
            conversation.act();
            for _ in 0..conversation.random.usize(..60) {
                conversation.check_a_block();
            }
        }
    }
}
