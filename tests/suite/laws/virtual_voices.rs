//! A loop that comes back from being virtual equals one that never left.

use fastrand::Rng;
use proptest::prelude::*;
use tonegraph::EventKind;

use super::sounds::{Demands, Project, pitch};
use super::*;

const VOICES: usize = 3;

/// What makes a loop virtual, and what lets it back.
fn absence(is_far: bool) -> [String; 2] {
    if is_far {
        return ["listener at=0,0,900".into(), "listener at=0,0,0".into()];
    }
    ["play hush as=h", "stop h"]
        .map(|verb| (0..VOICES).map(|index| format!("{verb}{index}")).collect::<Vec<_>>().join(";"))
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn a_loop_that_comes_back_equals_one_that_never_left(seed: u64, is_streamed: bool, is_far: bool) {
        let random = &mut Rng::with_seed(seed);
        let mut project = Project::new(random, &format!("max_voices = {VOICES}"));
        let silence = project.add_clip(clip(vec![0.0; 100]));
        project.text += &format!("[world]\ndoppler = 0\n[[sound]]\nname = 'hush'\nclips = [{silence}]\nloop = true\npriority = 9\n");
        project.add_sound("a", "max_distance_m = 50\nspatial = true", Demands { is_endless: true, is_stateless: true, ..Demands::default() }, random);
        let scene = project.scene(is_streamed);

        let play = format!("play a as=v at=0,0,-1 pitch={}", pitch(random));
        let meanwhile = match random.u8(..4) {
            0 => vec![format!("set v pitch={} over_s=0.1", pitch(random))],
            1 => vec![format!("seek v {}", random.f32())],
            _ => Vec::new(),
        };
        let [before_s, away_s] = [(); 2].map(|()| 0.3 + random.f64() / 2.0);
        let [leave, come_back] = absence(is_far);
        let render = |leaves: bool| {
            let mut engine = scene.offline().unwrap();
            run(&mut engine, &play);
            hear(&mut engine, before_s);
            if leaves {
                run(&mut engine, &leave);
            }
            hear(&mut engine, 0.4);
            run_all(&mut engine, &meanwhile);
            let away = hear(&mut engine, away_s);
            if leaves {
                assert_eq!(peak(&away), 0.0);
                run(&mut engine, &come_back);
            }
            hear(&mut engine, 0.5);
            let has_resumed = events(&mut engine).iter().any(|event| matches!(event.kind, EventKind::Resumed { .. }));
            assert_eq!(has_resumed, leaves);
            hear(&mut engine, 0.3)
        };
        let difference = largest_difference(&render(true), &render(false));
prop_assert!(f64::from(difference) < TOLERANCE, "{difference}: {play}; {meanwhile:?}\n{}", project.text);
    }
}
