//! A script sounds the same streamed as loaded, live as offline, and in a replay.

use fastrand::Rng;
use proptest::prelude::*;
use tonegraph::{Replay, Scene};

use super::scripts::{DURATION_S, scripted_project};
use super::*;

const FRAMES: usize = (DURATION_S * RATE as f64) as usize;

/// Voices may be added up in another order.
const ROUNDING: f64 = 1e-6;

fn render(scene: &Scene) -> Vec<f32> {
    hear_frames(&mut scene.offline().unwrap(), FRAMES)
}

fn first_difference(a: &[f32], b: &[f32], tolerance: f64) -> Option<f64> {
    a.iter().zip(b).position(|(a, b)| f64::from(a - b).abs() > tolerance).map(seconds)
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn streamed_equals_loaded(seed: u64) {
        let project = scripted_project(&mut Rng::with_seed(seed));
        let [streamed, loaded] = [true, false].map(|is_streamed| render(&project.scene(is_streamed)));
        prop_assert_eq!(first_difference(&streamed, &loaded, ROUNDING), None, "{}", project.text);
    }

    #[test]
    fn live_equals_offline(seed: u64) {
        let random = &mut Rng::with_seed(seed);
        let project = scripted_project(random);
        let scene = project.scene(false);
        let (mut engine, mut renderer) = Engine::pulled(scene.settings()).unwrap();
        engine.load(&scene).unwrap();
        let mut live = Vec::new();
        while live.len() < FRAMES {
            engine.update();
            let mut callback = vec![0.0; random.usize(1..1024)];
            prop_assert_eq!(render_counting(&mut renderer, &mut callback), 0);
            live.extend(callback);
        }
        prop_assert_eq!(first_difference(&live, &render(&scene), 0.0), None, "{}", project.text);
    }

    #[test]
    fn a_replay_equals_its_run(seed: u64, is_streamed: bool) {
        let project = scripted_project(&mut Rng::with_seed(seed));
        let scene = project.scene(is_streamed);
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("run.capture");
        let mut engine = offline(scene.settings().capture(&path));
        engine.load(&scene).unwrap();
        let run = hear_frames(&mut engine, FRAMES);
        engine.finish_capture().unwrap();
        let replay = Replay::open(&path).unwrap().render().unwrap();
        prop_assert_eq!(replay.frames(), FRAMES);
        prop_assert_eq!(first_difference(replay.channel(0), &run, 0.0), None, "{}", project.text);
    }
}
