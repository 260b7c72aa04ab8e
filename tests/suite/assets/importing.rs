use tonegraph::import_folder;

use super::*;

fn import(folder: &Path) -> String {
    import_folder(folder, |_| {}).unwrap();
    Scene::load(folder).unwrap();
    std::fs::read_to_string(folder.join("sounds.toml")).unwrap()
}

fn takes(names: &[&'static str]) -> Files {
    names.iter().map(|&name| (name, steady(0.1))).collect()
}

#[test]
fn files_become_sounds_by_their_names_and_their_content() {
    let mut files =
        takes(&["Player/step.3.wav", "Player/step1.wav", "Player/step_02.wav", "ui/it's #ok.wav", "ak47.wav"]);
    files.push(("fire.wav", with_loop_points(steady(0.1), 100, 4000)));
    for name in ["music/act1.wav", "music/act2.wav"] {
        files.push((name, wav_bytes(&clip_with(8000, vec![noise(88_000, 1)], true))));
    }
    let written: toml::Table = import(on_disk(&files).path()).parse().unwrap();
    let expected = toml::toml! {
        version = 1
        sound = [
            { name = "ak47", clips = ["ak47.wav"] },
            { name = "fire", clips = ["fire.wav"], loop = true },
            { name = "music.act1", clips = ["music/act1.wav"], bus = "music", stream = true },
            { name = "music.act2", clips = ["music/act2.wav"], bus = "music", stream = true },
            { name = "player.step", clips = ["Player/step1.wav", "Player/step_02.wav", "Player/step.3.wav"], select = "shuffle" },
            { name = "ui.it_s_ok", clips = ["ui/it's #ok.wav"], bus = "ui" },
        ]
    };
    assert_eq!(written, expected);
}

#[test]
fn a_second_run_adds_what_is_new_and_keeps_every_edit() {
    let folder = on_disk(&takes(&["step1.wav", "step2.wav", "bad.wav"]));
    import(folder.path());
    let edited = "\u{feff}# Ours\r\n[[sound]]\r\nname = 'walk'  # renamed\r\nclips = [\r\n  'step1.wav', # heel\r\n]\r\ngain_db = -3";
    write(folder.path(), &vec![("sounds.toml", edited.into())]);
    assert_eq!(import(folder.path()), edited);

    write(folder.path(), &takes(&["step3.wav", "door.wav"]));
    let with_take = edited.replace("# heel", "# heel\r\n  \"step3.wav\",");
    assert_eq!(import(folder.path()), with_take + "\r\n\r\n[[sound]]\r\nname = \"door\"\r\nclips = [\"door.wav\"]\r\n");
}

#[test]
fn files_and_names_that_the_project_has_are_left_to_it() {
    let mut files = takes(&["step1.wav", "door.wav"]);
    files.push(("own.toml", "sound = [{ name = 'door', clips = ['step*.wav'] }]".into()));
    let folder = on_disk(&files);
    assert_eq!(import_folder(folder.path(), |_| {}).unwrap().sounds, ["door_wav"]);
}

#[test]
fn a_file_that_is_no_audio_is_named_and_tried_again() {
    let mut files = takes(&["a.wav"]);
    files.push(("b.wav", "text".into()));
    let folder = on_disk(&files);
    let first = import_folder(folder.path(), |_| {}).unwrap();
    assert!(first.sounds == ["a"] && first.skipped[0].to_string().contains("b.wav: "));
    write(folder.path(), &takes(&["b.wav"]));
    assert_eq!(import_folder(folder.path(), |_| {}).unwrap().sounds, ["b"]);
}
