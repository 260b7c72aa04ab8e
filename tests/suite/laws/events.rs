//! A play gives one `refused`, or one `started` and then one `stopped`, and events come in order of frame.

use std::collections::HashMap;

use fastrand::Rng;
use proptest::prelude::*;
use tonegraph::{EventKind, VoiceId};

use super::scripts::{DURATION_S, scripted_project};
use super::*;

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn each_play_is_refused_or_starts_then_stops(seed: u64, is_streamed: bool) {
        let random = &mut Rng::with_seed(seed);
        let project = scripted_project(random);
        let mut engine = project.scene(is_streamed).offline().unwrap();
        let mut all = Vec::new();
        while seconds(engine.now() as usize) < DURATION_S + 0.1 {
            hear_frames(&mut engine, random.usize(1..5000));
            all.extend(events(&mut engine));
        }
        engine.shut_down();
        all.extend(events(&mut engine));
        prop_assert!(all.is_sorted_by_key(|event| event.frame));

        let mut stories: HashMap<VoiceId, Vec<&str>> = HashMap::new();
        for event in &all {
            let (voice, name) = match event.kind {
                EventKind::Started { voice, .. } => (voice, "started"),
                EventKind::Stopped { voice, .. } => (voice, "stopped"),
                EventKind::Refused { voice, .. } => (voice, "refused"),
                EventKind::Virtualised { voice, .. } | EventKind::Resumed { voice, .. } => {
                    prop_assert_eq!(stories.get(&voice), Some(&vec!["started"]), "{:?}", event);
                    continue;
                }
                _ => continue,
            };
            stories.entry(voice).or_default().push(name);
        }
        for index in 0..project.text.matches(" as=v").count() {
            // A restore gives a name to its play's successor, if that has one.
            let voice = engine.voice_named(&format!("v{index}")).unwrap();
            let has_event = voice.map_or(project.text.contains("restore"), |voice| stories.contains_key(&voice));
            prop_assert!(has_event, "v{index} has no event");
        }
        for story in stories.values() {
            prop_assert!(story == &["refused"] || story == &["started", "stopped"], "{story:?}");
        }
    }
}
