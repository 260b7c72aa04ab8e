use tonegraph::assets::{Archive, Folder, Overlay};
use tonegraph::{Offline, Watcher};

use super::*;

/// It has an included folder, a zone file, a response, a clip and a stream that seeks far both ways.
fn project() -> Files {
    let scene = "include = ['audio']
        scene = { script = '''0 play song as=song\n0.1 play hit\n0.2 seek song 17.3\n0.4 seek song 6.1\n0.6 seek song 0.9''' }";
    let sounds = r"sound = [{ name = 'hit', clips = ['..\clips\hit.wav'], bus = 'wet' }, { name = 'song', clips = ['../clips/song.wav'], stream = true }]
        bus = [{ name = 'wet', effects = [{ kind = 'convolution', response = '../clips/room.wav' }] }]
        level = [{ name = 'cave', zones = 'cave.zones.toml' }]";
    vec![
        ("scene.toml", format!("{MONO}{scene}").into()),
        ("audio/sounds.toml", sounds.into()),
        ("audio/cave.zones.toml", "zone = [{ name = 'pit', min = [0, 0, 0], max = [1, 1, 1] }]".into()),
        ("clips/hit.wav", wav_bytes(&clip(noise(3000, 1)))),
        ("clips/room.wav", wav_bytes(&clip(noise(200, 2)))),
        ("clips/song.wav", wav_bytes(&clip(noise(20 * RATE, 3)))),
    ]
}

fn archive(files: &Files, method: CompressionMethod) -> Archive {
    Archive::new("base.pk3", Cursor::new(zipped(files, method))).unwrap()
}

#[test]
fn every_file_system_gives_the_bits_of_the_disk() {
    let files = project();
    let folder = on_disk(&files);
    let loose = render(&Scene::load(folder.path().join("scene.toml")).unwrap(), 1.0);
    // A seek jumps once it has faded out, which takes four blocks.
    assert!(span(&loose[512..], 0.5, 0.55) == span(&noise(20 * RATE, 3), 6.2, 6.25));

    std::fs::write(folder.path().join("base.pk3"), zipped(&files, CompressionMethod::Deflated)).unwrap();
    for scene in [
        load_from(Folder::new(folder.path())),
        load_from(in_memory(&files)),
        load_from(Store::new(&files)),
        load_from(archive(&files, CompressionMethod::Stored)),
        load_from(archive(&files, CompressionMethod::Deflated)),
        Scene::load(folder.path().join("base.pk3/scene.toml")),
    ] {
        assert!(render(&scene.unwrap(), 1.0) == loose);
    }
}

#[test]
fn a_mods_file_wins_and_its_new_files_join_the_others() {
    let base = vec![
        ("scene.toml", format!("{MONO}sound = [{{ name = 'a', clips = ['a*.wav'], select = 'sequence' }}]").into()),
        ("a1.wav", steady(0.1)),
        ("a2.wav", steady(0.2)),
    ];
    let modded = vec![("a2.wav", steady(0.5)), ("a3.wav", steady(0.3))];
    let overlay = Overlay::new().with(archive(&base, CompressionMethod::Deflated)).with(in_memory(&modded));
    let mut engine = load_from(overlay).unwrap().offline().unwrap();
    assert_eq!([(); 3].map(|()| level_of(&mut engine, "a")), [0.1, 0.5, 0.3]);
}

#[test]
fn no_path_leads_outside_an_archive() {
    let folder = on_disk(&vec![("secret.wav", steady(0.5)), ("secret.toml", Vec::new())]);
    let absolute = folder.path().join("secret.wav").display().to_string();
    for text in [
        "sound = [{ name = 'a', clips = ['../secret.wav'] }]",
        r"sound = [{ name = 'a', clips = ['clips\..\..\secret.wav'], stream = true }]",
        "sound = [{ name = 'a', clips = ['../s*.wav'] }]",
        &format!("sound = [{{ name = 'a', clips = ['{absolute}'] }}]"),
        "node = [{ name = 'a', kind = 'clip', clip = '../secret.wav' }]",
        "bus = [{ name = 'a', effects = [{ kind = 'convolution', response = '../secret.wav' }] }]",
        "sound = [{ name = 'a', source = { kind = 'clip', clip = '../secret.wav' } }]",
        "level = [{ name = 'a', zones = '../secret.toml' }]",
        "engine = { output = 'headphones', hrtf = '../secret.sofa' }",
        "include = ['../secret.toml']",
    ] {
        let path = folder.path().join("mod.zip");
        std::fs::write(&path, zipped(&vec![("scene.toml", text.into())], CompressionMethod::Stored)).unwrap();
        let message = Loader::new().allow_missing_clips(true).load(&path).unwrap_err().to_string();
        assert!(message.contains("outside") && message.contains("mod.zip"), "{text}: {message}");
    }
}

#[test]
fn a_damaged_file_of_an_archive_is_refused_by_name() {
    let files = vec![("scene.toml", "sound = [{ name = 'a', clips = ['a.wav'] }]".into()), ("a.wav", steady(0.5))];
    let mut bytes = zipped(&files, CompressionMethod::Stored);
    bytes[9000] ^= 1;
    let message = load_from(Archive::new("base.pk3", Cursor::new(bytes)).unwrap()).unwrap_err().to_string();
    assert!(message.contains("a.wav: in `base.pk3`, it is damaged"), "{message}");
}

#[test]
fn a_file_in_memory_is_reloaded() {
    let text = format!("{MONO}sound = [{{ name = 'a', clips = ['a.wav'] }}]");
    let memory = in_memory(&vec![("scene.toml", text.into()), ("a.wav", steady(0.1))]);
    let loader = Loader::new().mount("game", memory.clone());
    let scene = loader.load("game/scene.toml").unwrap();
    let mut engine = scene.offline().unwrap();
    let mut watcher = Watcher::new(loader, scene);
    memory.insert("a.wav", steady(0.2));
    assert_eq!([(); 3].map(|()| watcher.poll(&mut engine)), [None, Some(Ok(())), None]);
    assert_eq!(level_of(&mut engine, "a"), 0.2);
}

#[test]
fn a_capture_of_an_archives_sounds_replays_from_memory() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run.capture");
    let scene = load_from(archive(&project(), CompressionMethod::Deflated)).unwrap();
    let mut engine = Offline::new(scene.settings().capture(&path)).unwrap();
    engine.load(&scene).unwrap();
    let heard = hear(&mut engine, 0.8);
    engine.finish_capture().unwrap();
    let loader = Loader::new().embed("run.capture", std::fs::read(path).unwrap());
    assert!(loader.replay("run.capture").unwrap().render().unwrap().channel(0)[..heard.len()] == heard);
}

#[test]
fn a_sound_that_is_defined_in_rust_finds_the_settings_mount() {
    let mut engine = offline(mono().mount("game", in_memory(&vec![("a.wav", steady(0.25))])));
    engine.define(tonegraph::sounds::Sound::new("a").clips(["game/a.wav"])).unwrap();
    assert_eq!(level_of(&mut engine, "a"), 0.25);
}
