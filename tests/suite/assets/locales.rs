use std::time::Duration;

use tonegraph::sounds::LinePriority;

use super::*;

const LINES: &str = "
    [[sound]]
    name = 'halt'
    clips = ['en/halt.wav']
    locale.fr = { clips = ['fr/halt.wav'] }
    locale.fr-CA = { text = 'Arrête!' }

    [[sound]]
    name = 'cough'
    clips = ['en/cough.wav']";

fn store() -> Store {
    Store::new(&vec![
        ("scene.toml", format!("{MONO}{LINES}").into()),
        ("en/halt.wav", steady(0.1)),
        ("en/cough.wav", steady(0.3)),
        ("fr/halt.wav", wav_bytes(&clip(vec![0.2; 9600]))),
    ])
}

#[test]
fn only_the_current_locales_clips_are_held() {
    let mut engine = load_from(store()).unwrap().offline().unwrap();
    for (locale, frames, level) in [("en", 4800, 0.1), ("fr-CA", 9600, 0.2), ("de", 4800, 0.1), ("fr", 9600, 0.2)] {
        engine.set_locale(locale);
        assert_eq!(level_of(&mut engine, "halt"), level);
        hear(&mut engine, 0.2);
        assert_eq!(engine.memory().clips, 4 * (frames + 4800), "{locale}");
    }
}

#[test]
fn live_a_line_waits_for_its_clip_and_the_next_keeps_its_turn() {
    let store = store();
    let scene = load_from(store.clone()).unwrap();
    let (mut engine, mut renderer) = Engine::pulled(scene.settings()).unwrap();
    engine.load(&scene).unwrap();
    store.hold(true);
    engine.set_locale("fr");
    engine.say("halt", LinePriority::Normal).unwrap();
    let last = engine.say("cough", LinePriority::Normal).unwrap();

    let mut heard = Vec::new();
    for turn in 0..5000 {
        if turn == 20 {
            assert!(peak(&heard) == 0.0 && !engine.load_progress().is_done());
            store.hold(false);
        }
        let mut callback = [0.0; 480];
        renderer.render(&mut callback);
        heard.extend(callback);
        std::thread::sleep(Duration::from_millis(2));
        engine.update();
        if !engine.is_playing(last) {
            break;
        }
    }
    // The renderer holds the rest of its last block.
    let mut rest = [0.0; 480];
    renderer.render(&mut rest);
    heard.extend(rest);
    let runs: Vec<_> =
        heard.chunk_by(|a, b| a == b).filter(|run| run[0] != 0.0).map(|run| (run[0], run.len())).collect();
    assert_eq!(runs, [(0.2, 9600), (0.3, 4800)]);
    assert!(engine.load_progress().is_done());
}
