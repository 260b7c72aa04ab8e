use tonegraph::{Tween, Watcher};

use super::*;

fn scene_of(name: &str, text: &str) -> Scene {
    let loader = Loader::new().embed(name, text).embed("low.wav", steady(0.125)).embed("high.wav", steady(0.5));
    loader.embed("hum.wav", wav_bytes(&clip(tone(100.0, 0.5, 0.5)))).load(name).unwrap()
}

#[test]
fn a_loop_fades_out_and_a_one_shot_finishes() {
    let sounds =
        "sound = [{ name = 'loop', clips = ['hum.wav'], loop = true }, { name = 'shot', clips = ['hum.wav'] }]";
    let scene = scene_of("a.toml", sounds);
    for (name, sounding_s) in [("loop", 0.0), ("shot", 0.35)] {
        let mut engine = offline(mono());
        engine.load(&scene).unwrap();
        let sound = engine.sound(name).unwrap();
        let voice = engine.play(sound).unwrap();
        let mut heard = hear(&mut engine, 0.1025);
        engine.unload(&scene).unwrap();
        heard.extend(hear(&mut engine, 1.5));

        assert!(span(&heard, 0.0, 0.1 + sounding_s) == span(&tone(100.0, 0.5, 0.5), 0.0, 0.1 + sounding_s));
        assert_below(sharpest_bend(span(&heard, 0.01, 0.49)), 0.002);
        assert_eq!(peak(span(&heard, 1.2, 1.6)), 0.0);
        assert!(!engine.is_playing(voice) && engine.play(sound).is_err() && engine.play(name).is_err());
        assert_eq!(engine.memory().clips, 0);
    }
}

#[test]
fn the_graph_and_the_mixer_go_back_to_what_they_were() {
    let scene = scene_of(
        "a.toml",
        "bus = [{ name = 'guns', parent = 'sfx', effects = [{ kind = 'lowpass' }] }, { name = 'music', gain_db = -6 }]
        duck = [{ name = 'shots', trigger = 'guns', target = 'music' }]
        snapshot = [{ name = 'calm' }]
        parameter = [{ name = 'depth', curve = [{ bus = 'guns', points = [[0, 0], [1, -6]] }] }]
        node = [{ name = 'hum', kind = 'sine' }]
        edge = [{ from = 'hum', to = 'bus/guns' }]
        sound = [{ name = 'song', clips = ['hum.wav'] }, { name = 'rattle', clips = ['hum.wav'], loop = true, bus = 'guns' }]
        playlist = [{ name = 'all', tracks = ['song'] }]
        scene = { script = '''0 music play all\n0 play rattle\n3 play song''' }",
    );
    let mut engine = offline(mono());
    let before = engine.graph().diagram().to_string();
    for _ in 0..2 {
        engine.load(&scene).unwrap();
        assert!(peak(&hear(&mut engine, 0.3)) > 0.1);
        engine.unload(&scene).unwrap();
        assert_eq!(peak(span(&hear(&mut engine, 4.0), 2.5, 4.0)), 0.0);
        assert_eq!(engine.graph().diagram().to_string(), before);
        assert!(engine.parameter_id("depth").is_err());
    }
    assert!(engine.unload(&scene).unwrap_err().to_string().contains("`a.toml` is not loaded"));
}

#[test]
fn what_a_scene_had_replaced_comes_back() {
    let base = scene_of("base.toml", "sound = [{ name = 'a', clips = ['low.wav'] }]");
    let addition = scene_of("more.toml", "sound = [{ name = 'a', clips = ['high.wav'] }]");
    for (first_to_go, level) in [(&addition, 0.125), (&base, 0.5)] {
        let mut engine = offline(mono());
        engine.load(&base).unwrap();
        engine.load(&addition).unwrap();
        assert_eq!(level_of(&mut engine, "a"), 0.5);
        engine.unload(first_to_go).unwrap();
        assert_eq!(level_of(&mut engine, "a"), level);
    }
}

#[test]
fn a_reload_takes_out_a_deleted_sound() {
    let text = |name: &str| format!("{MONO}sound = [{{ name = '{name}', clips = ['a.wav'], loop = true }}]");
    let memory = in_memory(&vec![("scene.toml", text("old").into()), ("a.wav", steady(0.25))]);
    let loader = Loader::new().mount("game", memory.clone());
    let scene = loader.load("game/scene.toml").unwrap();
    let mut engine = scene.offline().unwrap();
    let mut watcher = Watcher::new(loader, scene);
    let voice = engine.play("old").unwrap();
    memory.insert("scene.toml", text("new"));
    assert_eq!([(); 2].map(|()| watcher.poll(&mut engine)), [None, Some(Ok(()))]);
    hear(&mut engine, 1.5);
    assert!(!engine.is_playing(voice) && engine.play("old").is_err());
    engine.stop(voice, Tween::default()).unwrap();
    assert_eq!(level_of(&mut engine, "new"), 0.25);
}
