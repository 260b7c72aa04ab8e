use std::io::Read;
use std::path::PathBuf;

use tonegraph::PackOptions;
use tonegraph::assets::BankPart;

use super::*;

const PROJECT: &str = "
    include = ['../soundtrack']
    bus = [{ name = 'wet', effects = [{ kind = 'convolution', response = 'room.wav' }] }]
    scene = { duration_s = 1, script = '''0 play step\n0.1 play song\n0.2 play step bus=wet\n0.3 load boss\n0.4 play roar''' }
    sound = [
        { name = 'step', clips = ['steps/*.wav'], select = 'sequence' },
        { name = 'roar', clips = ['roar.wav'], group = 'boss', compressed = true },
        { name = 'halt', clips = ['en.wav'], locale = { fr = { clips = ['fr.wav'] } } },
    ]
    level = [{ name = 'cave', sound = [{ name = 'drip', clips = ['drip.wav'] }] }]";

fn project() -> Files {
    vec![
        ("game/scene.toml", format!("{MONO}{PROJECT}").into()),
        ("game/steps/1.wav", steady(0.01)),
        ("game/steps/2.wav", steady(0.02)),
        ("game/roar.wav", steady(0.3)),
        ("game/en.wav", steady(0.4)),
        ("game/fr.wav", steady(0.5)),
        ("game/drip.wav", steady(0.6)),
        ("game/room.wav", wav_bytes(&clip(noise(300, 1)))),
        ("game/unused.wav", steady(0.7)),
        ("soundtrack/music.toml", "sound = [{ name = 'song', clips = ['song.wav'], stream = true }]".into()),
        ("soundtrack/song.wav", wav_bytes(&clip(noise(RATE, 2)))),
    ]
}

fn packed(files: &Files, options: PackOptions) -> Vec<u8> {
    let folder = on_disk(files);
    let path = folder.path().join("game.bank");
    Scene::load(folder.path().join("game/scene.toml")).unwrap().pack(&path, options).unwrap();
    std::fs::read(path).unwrap()
}

fn open(name: &str, bank: &[u8]) -> Result<Scene, tonegraph::Error> {
    Loader::new().embed(name, bank).load(name)
}

fn part(part: BankPart) -> Scene {
    open(&format!("{part:?}.bank"), &packed(&project(), PackOptions::new().part(part))).unwrap()
}

fn members(bank: &[u8]) -> Files {
    let mut zip = zip::ZipArchive::new(Cursor::new(bank)).unwrap();
    let member = |index| {
        let mut file = zip.by_index(index).unwrap();
        let mut content = Vec::new();
        file.read_to_end(&mut content).unwrap();
        (&*file.name().unwrap().into_owned().leak(), content)
    };
    (0..zip::ZipArchive::new(Cursor::new(bank)).unwrap().len()).map(member).collect()
}

#[test]
fn a_bank_gives_the_bits_of_its_files() {
    let folder = on_disk(&project());
    let loose = render(&Scene::load(folder.path().join("game/scene.toml")).unwrap(), 1.0);
    let scene = open("any.bank", &packed(&project(), PackOptions::new())).unwrap();
    assert!(peak(&loose) > 0.4 && render(&scene, 1.0) == loose);
    assert_eq!(scene.duration_s(), Some(1.0));
}

#[test]
fn the_same_files_give_the_same_bytes_wherever_they_are() {
    let mut reversed = project();
    reversed.reverse();
    assert!(packed(&project(), PackOptions::new()) == packed(&reversed, PackOptions::new()));
}

#[test]
fn a_bank_holds_only_what_is_used() {
    let names: Vec<_> = members(&packed(&project(), PackOptions::new())).into_iter().map(|(name, _)| name).collect();
    let lacking: Vec<_> = project().into_iter().map(|(name, _)| name).filter(|name| !names.contains(name)).collect();
    assert_eq!(lacking, ["game/unused.wav"]);
}

#[test]
fn opening_a_bank_reads_none_of_its_sounds_clips() {
    let mut bank = packed(&project(), PackOptions::new());
    let song = wav_bytes(&clip(noise(RATE, 2)));
    let place = bank.windows(100).position(|bytes| bytes == &song[5000..5100]).unwrap();
    bank[place] ^= 1;
    let message = open("game.bank", &bank).unwrap().offline().err().unwrap().to_string();
    assert!(message.contains("song.wav: in `game.bank`, it is damaged"), "{message}");
}

#[test]
fn a_bank_that_is_cut_foreign_newer_or_swollen_is_refused_by_name() {
    let bank = packed(&project(), PackOptions::new());
    let changed = |change: &dyn Fn(&mut Files)| {
        let mut files = members(&bank);
        change(&mut files);
        zipped(&files, CompressionMethod::Deflated)
    };
    let newer = |files: &mut Files| files[0].1 = br#"{ "version": 2 }"#.into();
    for (bytes, cause) in [
        (Vec::new(), "cut short"),
        (bank[..bank.len() / 2].to_vec(), "cut short"),
        (bank[..bank.len() - 30].to_vec(), "cut short"),
        (changed(&|files| _ = files.remove(0)), "not a bank"),
        (changed(&|files| files.retain(|(name, _)| *name != "game/fr.wav")), "`game/fr.wav` is missing"),
        (changed(&newer), "version 2 is not supported"),
        (changed(&|files| files.push(("padding", vec![0; 65 << 20]))), "expands by more than 64 MiB"),
    ] {
        let message = open("game.bank", &bytes).unwrap_err().to_string();
        assert!(message.starts_with("game.bank: ") && message.contains(cause), "{message}");
    }
}

#[test]
fn a_projects_banks_load_and_unload_in_any_order() {
    let resident = part(BankPart::Group("resident".into())).without_script();
    let boss = part(BankPart::Group("boss".into()));
    let cave = part(BankPart::Level("cave".into()));
    let french = part(BankPart::Locale("fr".into()));
    for order in [[&resident, &boss, &cave, &french], [&french, &cave, &boss, &resident]] {
        let mut engine = offline(mono());
        for bank in order {
            engine.load(bank).unwrap();
        }
        run(&mut engine, "level cave");
        hear(&mut engine, 2.0);
        assert_eq!(["step", "roar", "drip", "halt"].map(|name| level_of(&mut engine, name)), [0.01, 0.3, 0.6, 0.4]);
        engine.set_locale("fr");
        assert_eq!(level_of(&mut engine, "halt"), 0.5);

        engine.unload(&boss).unwrap();
        assert!(engine.play("roar").is_err());
        assert_eq!(level_of(&mut engine, "step"), 0.02);
        engine.load(&boss).unwrap();
        assert_eq!(level_of(&mut engine, "roar"), 0.3);
        for bank in order {
            engine.unload(bank).unwrap();
        }
        hear(&mut engine, 2.0);
        assert!(engine.sound("step").is_err());
        assert_eq!(engine.memory().clips, 0);
    }
}

#[test]
fn a_play_whose_bank_is_not_loaded_says_so() {
    let mut engine = offline(mono());
    engine.load(&part(BankPart::Group("boss".into()))).unwrap();
    let message = engine.play("step").unwrap_err().to_string();
    assert!(message.contains("another of the project's banks"), "{message}");
}

#[test]
fn banks_of_two_editions_are_not_mixed() {
    let mut edited = project();
    edited[0].1.extend(b"\nparameter = [{ name = 'new' }]");
    let newer = open("new.bank", &packed(&edited, PackOptions::new().part(BankPart::Locale("fr".into())))).unwrap();
    let mut engine = offline(mono());
    engine.load(&part(BankPart::Group("boss".into()))).unwrap();
    assert!(engine.load(&newer).unwrap_err().to_string().contains("packed from other definitions"));
}

#[test]
fn splitting_puts_each_clip_in_one_bank() {
    let folder = on_disk(&project());
    let scene = Scene::load(folder.path().join("game/scene.toml")).unwrap();
    let describe = |path: PathBuf| {
        let names = members(&std::fs::read(&path).unwrap()).into_iter().map(|(name, _)| name);
        let clips: Vec<_> = names.filter(|name| name.ends_with(".wav") && *name != "game/room.wav").collect();
        format!("{}: {}", path.file_name().unwrap().display(), clips.join(" "))
    };
    let banks = scene.pack_parts(folder.path().join("banks"), PackOptions::new()).unwrap();
    assert_eq!(
        banks.into_iter().map(describe).collect::<Vec<_>>(),
        [
            "group.boss.bank: game/roar.wav",
            "level.cave.bank: game/drip.wav",
            "locale.fr.bank: game/fr.wav",
            "resident.bank: game/en.wav game/steps/1.wav game/steps/2.wav soundtrack/song.wav"
        ]
    );
}

#[test]
fn a_project_with_an_absolute_path_is_not_packed() {
    let folder = on_disk(&vec![("a.wav", steady(0.1))]);
    let text = format!("sound = [{{ name = 'a', clips = ['{}'] }}]", folder.path().join("a.wav").display());
    write(folder.path(), &vec![("scene.toml", text.into())]);
    let bank = folder.path().join("game.bank");
    let outcome = Scene::load(folder.path().join("scene.toml")).unwrap().pack(&bank, PackOptions::new());
    assert!(outcome.unwrap_err().to_string().contains("leads outside") && !bank.exists());
}

#[test]
fn loading_reports_each_clip() {
    let reports = Arc::new(Mutex::new(Vec::new()));
    let noted = reports.clone();
    let loader = Loader::new().on_progress(move |progress| noted.lock().unwrap().push((progress.done, progress.total)));
    let scene = loader.embed("game.bank", packed(&project(), PackOptions::new())).load("game.bank").unwrap();
    scene.offline().unwrap();
    assert_eq!(*reports.lock().unwrap(), [(1, 4), (2, 4), (3, 4), (4, 4)]);
}

#[test]
fn a_pattern_at_the_top_of_an_embedded_bank_finds_its_clips() {
    let scene = format!("{MONO}\nsound = [{{ name = 'step', clips = ['step*.wav'] }}]");
    let files = vec![("game/scene.toml", scene.into()), ("game/step1.wav", steady(0.25))];
    let mut engine = open("game.bank", &packed(&files, PackOptions::new())).unwrap().offline().unwrap();
    engine.play("step").unwrap();
    assert_near(peak(&hear(&mut engine, 0.05)), 0.25, 0.001);
}

#[test]
#[cfg_attr(windows, ignore = "it needs the POSIX renaming of Windows 10, which Wine 8 lacks")]
fn a_file_is_replaced_while_it_is_open() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("game.bank");
    tonegraph::save_file(&path, "old").unwrap();
    let open = std::fs::File::open(&path).unwrap();
    tonegraph::save_file(&path, "new").unwrap();
    assert_eq!([io::read_to_string(open).unwrap(), std::fs::read_to_string(path).unwrap()], ["old", "new"]);
}
