use std::path::Path;

use tonegraph::{Loader, Scene};

use super::*;

fn write(folder: &Path, files: &[(&str, &[u8])]) {
    for (name, content) in files {
        std::fs::create_dir_all(folder.join(name).parent().unwrap()).unwrap();
        std::fs::write(folder.join(name), content).unwrap();
    }
}

#[test]
fn include_finds_every_definition_below_a_folder_and_paths_follow_their_file() {
    let folder = tempfile::tempdir().unwrap();
    let half = wav_bytes(&clip(vec![0.5]));
    write(
        folder.path(),
        &[
            ("game.toml", b"include = ['audio', 'audio/a.toml', '.']\nengine = { output = 'mono' }\nscene = { script = '0 play shot' }"),
            ("audio/a.toml", b"sound = [{ name = 'shot', bus = 'guns', clips = ['deep/half.wav'] }]"),
            ("audio/deep/b.toml", b"bus = [{ name = 'guns', effects = [{ kind = 'convolution', response = 'half.wav' }] }]"),
            ("audio/deep/half.wav", &half),
            ("audio/.backup/b.toml", b"bus = [{ name = 'guns' }]"),
        ],
    );
    assert_near(
        hear(&mut Scene::load(folder.path().join("game.toml")).unwrap().offline().unwrap(), 0.01)[0],
        0.25,
        1e-6,
    );
    for checked in [folder.path(), &folder.path().join("audio")] {
        assert_eq!(warnings(&Loader::new(), checked), [""; 0]);
    }
}

#[test]
fn two_definitions_of_one_name_show_both_places() {
    let loader = Loader::new().embed("game.toml", "include = ['mix']\n\n[[bus]]\nname = 'Guns'");
    let message = with_slashes(loader.embed("mix/a.toml", "[[bus]]\nname = 'guns'").load("game.toml").unwrap_err());
    assert!(message.starts_with("game.toml:4: bus `Guns` is already defined at mix/a.toml:2"), "{message}");
}

#[test]
fn faults_in_the_mixers_tables_give_their_line() {
    for (text, line, cause) in [
        ("[[bus]]\nname = 'a'\nparent = 'sxf'", 3, "`sfx`"),
        ("[[bus]]\nname = 'a'\nparent = 'b'\n[[bus]]\nname = 'b'\nparent = 'a'", 0, "a -> b"),
        ("[[bus]]\nname = 'a'\neffects = [{ kind = 'gain', gain = 1 }]", 3, "did you mean `gain_db`"),
        ("[[bus]]\nname = 'a'\ngain_db = nan", 3, "a gain in decibels"),
        ("[[duck]]\nname = 'a'\ntrigger = 'ui'\ntarget = 'sfx'\nratio = 2", 5, "key = \"level\""),
        ("[[level]]\nname = 'a'\n[[level.duck]]\nname = 'b'\ntrigger = 'ui'\ntarget = 'x'", 6, "no bus named `x`"),
        ("[[snapshot]]\nname = 'a'\nset = { 'out/limiter' = { ceiling = 1 } }", 3, "did you mean `ceiling_db`"),
        ("[mixer]\nprofile = 'phone'", 2, "no profile named `phone`"),
        ("[[sound]]\nname = 'a'\nclips = ['a.wav']\nbus = 'musik'", 4, "did you mean `music`"),
        ("\ninclude = ['nowhere']", 2, "nowhere: no such file"),
    ] {
        let message = scene(text, &[("a.wav", &clip(vec![0.0]))]).unwrap_err().to_string();
        let place = if line == 0 { "scene.toml:".into() } else { format!("scene.toml:{line}: ") };
        assert!(message.starts_with(&place) && message.contains(cause), "{message}");
    }
}
