//! A pause only inserts silence, and a seek equals playing through.

use fastrand::Rng;
use proptest::prelude::*;
use tonegraph::custom::BLOCK_FRAMES;

use super::sounds::{Demands, Project, pitch};
use super::*;

const HEARD_FRAMES: usize = 150 * BLOCK_FRAMES;

fn blocks(random: &mut Rng, range: std::ops::Range<usize>) -> usize {
    random.usize(range) * BLOCK_FRAMES
}

/// Starts a play, with fades and tweens that a pause must hold still.
fn opening(random: &mut Rng) -> Vec<String> {
    let fade = if random.bool() { format!("fade_ms={}", random.u32(20..900)) } else { String::new() };
    let mut commands = vec![format!("play a as=v bus=inner pitch={} {fade}", pitch(random))];
    if random.u8(..4) == 0 {
        commands.insert(0, format!("speed sfx {}", pitch(random)));
    }
    if random.bool() {
        commands.push(format!("set v gain_db=-20 over_s={}", 0.05 + random.f32()));
    }
    if random.bool() {
        commands.push(format!("set v pitch={} over_s={}", pitch(random), 0.05 + random.f32()));
    }
    commands
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn a_pause_only_inserts_silence(seed: u64, is_streamed: bool) {
        let random = &mut Rng::with_seed(seed);
        let mut project = Project::new(random, "");
        project.add_family("a", "", Demands::default(), random);
        let scene = project.scene(is_streamed);
        let opening = opening(random);
        let stop = (random.u8(..3) == 0).then(|| format!("stop v fade_ms={}", random.u32(100..900)));
        let start = || {
            let mut engine = scene.offline().unwrap();
            run_all(&mut engine, &opening);
            hear_frames(&mut engine, 2 * BLOCK_FRAMES);
            run_all(&mut engine, stop.as_slice());
            engine
        };
        let before = blocks(random, 1..150);
        let whole = hear_frames(&mut start(), before + 2 * FADE_FRAMES + HEARD_FRAMES);

        let target = random.choice(["v", "bus/inner", "bus/sfx"]).unwrap();
        let mut engine = start();
        prop_assert_eq!(hear_frames(&mut engine, before), &whole[..before]);
        run(&mut engine, &format!("pause {target}"));
        hear_frames(&mut engine, FADE_FRAMES);
        prop_assert_eq!(peak(&hear_frames(&mut engine, blocks(random, 1..200))), 0.0);
        run(&mut engine, &format!("resume {target}"));
        hear_frames(&mut engine, FADE_FRAMES);
        let after = hear_frames(&mut engine, HEARD_FRAMES);
        assert_below(largest_difference(&after, &whole[before + 2 * FADE_FRAMES..]), TOLERANCE);
    }

    #[test]
    fn a_seek_equals_playing_through(seed: u64, is_streamed: bool, starts_there: bool) {
        let random = &mut Rng::with_seed(seed);
        let mut project = Project::new(random, "");
        project.add_family("a", "", Demands { is_unpitched: true, is_stateless: true, ..Demands::default() }, random);
        let scene = project.scene(is_streamed);
        // So the clock is at a whole position at the start of every block.
        let pitch = if random.bool() { 1.0 } else { f64::from(random.u8(16..64)) / 32.0 };
        let frame = blocks(random, 0..300);
        let position_s = seconds(frame) * pitch;

        let mut engine = scene.offline().unwrap();
        run(&mut engine, &format!("play a pitch={pitch}"));
        let whole = hear_frames(&mut engine, frame + FADE_FRAMES + HEARD_FRAMES);

        let mut engine = scene.offline().unwrap();
        if starts_there {
            run(&mut engine, &format!("play a pitch={pitch} start_s={position_s}"));
        } else {
            run(&mut engine, &format!("play a as=v pitch={pitch}"));
            hear_frames(&mut engine, blocks(random, 1..200));
            let voice = engine.voice_named("v").unwrap().unwrap();
            // A play that has ended can't be moved.
            if !engine.is_playing(voice) {
                return Ok(());
            }
            engine.seek(voice, position_s).unwrap();
            hear_frames(&mut engine, FADE_FRAMES);
        }
        hear_frames(&mut engine, FADE_FRAMES);
        let after = hear_frames(&mut engine, HEARD_FRAMES);
        assert_below(largest_difference(&after, &whole[frame + FADE_FRAMES..]), TOLERANCE);
    }
}
