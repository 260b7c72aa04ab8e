use tonegraph::Watcher;

use super::*;

fn with_clips(pattern: &str, names: &[&'static str]) -> Memory {
    let text = format!("{MONO}sound = [{{ name = 'a', clips = ['{pattern}'], select = 'sequence' }}]");
    let memory = in_memory(&names.iter().map(|&name| (name, steady(0.1))).collect());
    memory.insert("scene.toml", text);
    memory
}

/// The clips of one round of its sequence.
fn round(engine: &mut tonegraph::Offline) -> Vec<String> {
    for _ in 0..8 {
        level_of(engine, "a");
    }
    let mut clips = started_clips(engine);
    clips.truncate(1 + clips[1..].iter().position(|clip| *clip == clips[0]).unwrap());
    clips
}

#[test]
fn a_pattern_gives_its_matches_in_natural_order() {
    let names = [
        "s10.wav",
        "S2.WAV",
        "s1.wav",
        "s1.wav.import",
        ".s3.wav",
        "hit [1].wav",
        "hit 1.wav",
        "d/s4.wav",
        "d/e/s5.wav",
    ];
    for (pattern, expected) in [
        ("s*.wav", &["s1.wav", "S2.WAV", "s10.wav"][..]),
        ("s*", &["s1.wav", "S2.WAV", "s10.wav"]),
        ("s?.wav", &["s1.wav", "S2.WAV"]),
        ("s[2-9].wav", &["S2.WAV"]),
        ("hit [1].wav", &["hit [1].wav"]),
        (r"d\*.wav", &["d/s4.wav"]),
        ("d/**/*.wav", &["d/e/s5.wav", "d/s4.wav"]),
    ] {
        assert_eq!(
            round(&mut load_from(with_clips(pattern, &names)).unwrap().offline().unwrap()),
            expected,
            "{pattern}"
        );
    }
}

#[test]
fn a_pattern_that_matches_nothing_gives_its_line() {
    let message = with_slashes(load_from(with_clips("t*.wav", &["s1.wav"])).unwrap_err());
    assert!(message.starts_with("game/scene.toml:2: game/t*.wav: ") && message.contains("matches no"), "{message}");
}

#[test]
fn a_reload_follows_the_files_that_match() {
    let memory = with_clips("takes/s*.wav", &["takes/s1.wav"]);
    let loader = Loader::new().mount("game", memory.clone());
    let scene = loader.load("game/scene.toml").unwrap();
    let mut engine = scene.offline().unwrap();
    let mut watcher = Watcher::new(loader, scene);
    let mut clips_now = || {
        assert_eq!([(); 2].map(|()| watcher.poll(&mut engine)), [None, Some(Ok(()))]);
        let mut clips = round(&mut engine);
        clips.sort();
        clips
    };
    memory.insert("takes/s2.wav", steady(0.2));
    assert_eq!(clips_now(), ["takes/s1.wav", "takes/s2.wav"]);
    memory.remove("takes/s1.wav");
    assert_eq!(clips_now(), ["takes/s2.wav"]);
}
