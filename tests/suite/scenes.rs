use proptest::prelude::*;
use tonegraph::{Command, Engine};

use crate::support::*;

const HUM: &str = "[[node]]\nname = 'hum'\nkind = 'sine'\nfrequency_hz = 200\n";
const MONO: &str = "[engine]\noutput = 'mono'\nlimiter = false\n";

#[test]
fn errors_give_the_line_and_the_cause() {
    let script = |lines: &str| format!("{HUM}[scene]\nscript = \"\"\"\n# a comment\n{lines}\n\"\"\"");
    for (text, line, cause) in [
        ("version = 1\n[[node]\n".into(), 2, "expected `]`"),
        ("\nversion = 2\nnovelty = 1".into(), 2, "version 2 is not supported"),
        ("[[nodes]]\nname = 'a'".into(), 1, "unknown key `nodes`; did you mean `node`?"),
        ("[node]\nname = 'a'".into(), 1, "write `[[node]]`"),
        ("[engine]\nseed = 1\nsample_rate = 5".into(), 3, "`sample_rate` must be from"),
        ("[engine]\nresampler = 'bets'".into(), 2, "did you mean `best`?"),
        (format!("{HUM}gian_db = 1"), 5, "did you mean `gain_db`?"),
        (format!("{HUM}gain_db = 'loud'"), 5, "expected a number"),
        (format!("{HUM}gain_db = inf"), 5, "`gain_db` of `hum` must be"),
        (format!("{HUM}{HUM}"), 6, "node `hum` is already defined at scene.toml:2"),
        ("[[node]]\nname = 'a'\nkind = 'lowpas'".into(), 3, "did you mean `lowpass`?"),
        ("[[node]]\nname = 'a'\nkind = 'reverb'\nsize = 9".into(), 4, "`size` is 9"),
        ("[[node]]\nname = 'a'\nkind = 'clip'\nclip = 'gone.wav'".into(), 4, "gone.wav: no such file"),
        (format!("{HUM}[[edge]]\nfrom = 'hun'\nto = 'out'"), 5, "did you mean `hum`?"),
        ("[[sound]]\nname = 'a'\nclips = []".into(), 3, "no clips"),
        (r#"include = ["audio\pads"]"#.into(), 1, "in single quotes"),
        (r#"include = ["audio\users"]"#.into(), 1, "in single quotes"),
        (r#"include = ["audio\themes"]"#.into(), 1, "in single quotes"),
        ("[[sound]]\nname = 'a'\nlevel = 'x'".into(), 3, "no level named `x`"),
        ("[scene]\nduration_s = -1".into(), 2, "`duration_s` must be"),
        ("scene.duration_s = 1\n[[expect]]\nthat = 'silent'\nto_s = 2".into(), 4, "after the scene's end"),
        (script("1 conect hum out"), 8, "did you mean `connect`?"),
        (script("connect hum out"), 8, "the time that starts each line"),
        (script("0 connect hum out\n99 set hum frequency=3"), 9, "did you mean `frequency_hz`?"),
        (script("1 remove hum\n2 connect hum out"), 9, "no node named `hum`"),
        (script("1 add a gain\n1 add b gain\n1 connect a b\n1 connect b a\n1 connect hum a"), 11, "cycle"),
        (script("0 stop v"), 8, "nothing has been played with `as=v`"),
        (script("0 add \"open gain"), 8, "quote is never closed"),
    ] {
        let message = scene(&text, &[]).unwrap_err().to_string();
        assert!(message.starts_with(&format!("scene.toml:{line}: ")) && message.contains(cause), "{message}");
    }
}

#[test]
fn a_file_saved_on_windows_reads_like_a_clean_one() {
    let clean = format!(
        "{MONO}[[sound]]\nname = 'Café'\nclips = ['sub/a.wav']\n[scene]\nscript = '''\n0\tPLAY CAFÉ Gain_dB=-6\n'''\n"
    );
    let saved = format!("\u{feff}{}", clean.replace('\n', "\r\n").replace('/', "\\"));
    let render =
        |text: &str| hear(&mut scene(text, &[("sub/a.wav", &clip(vec![1.0; 9]))]).unwrap().offline().unwrap(), 0.01);
    assert_near(db(render(&clean)[0]), -6.0, 1e-4);
    assert_eq!(render(&saved), render(&clean));
}

#[test]
fn a_scene_without_its_script_only_defines_and_a_level_key_scopes_a_sound() {
    let text = "level = [{ name = 'cave' }]\nscene.script = '0 play a'
        sound = [{ name = 'a', clips = ['a.wav'] }, { name = 'a', level = 'cave', clips = ['a.wav'], gain_db = -20 }]";
    let scene = scene(&format!("{text}\n{MONO}"), &[("a.wav", &clip(vec![1.0; 9]))]).unwrap();
    let mut engine = scene.without_script().offline().unwrap();
    assert_eq!(peak(&hear(&mut engine, 0.01)), 0.0);
    run(&mut engine, "level cave; play a");
    assert_near(peak(&hear(&mut engine, 0.01)), 0.1, 1e-6);
}

#[test]
fn accents_match_however_they_are_stored() {
    let text = "sound = [{ name = 'caf\u{e9}', clips = ['a.wav'] }]\nscene.script = '0 play cafe\u{301}'";
    assert!(peak(&hear(&mut scene(text, &[("a.wav", &clip(vec![0.5; 9]))]).unwrap().offline().unwrap(), 0.01)) > 0.3);
}

#[test]
fn another_encoding_and_a_path_in_another_case_are_named_as_such() {
    let folder = tempfile::tempdir().unwrap();
    let fault = |bytes: &[u8]| {
        std::fs::write(folder.path().join("a.toml"), bytes).unwrap();
        tonegraph::Scene::load(folder.path().join("a.toml")).map(drop).map_err(|error| error.to_string())
    };
    assert!(fault(b"version = 1\n# caf\xe9").unwrap_err().contains("line 2 is not UTF-8"));
    assert!(fault(b"\xff\xfe#\0").unwrap_err().contains("save the file as UTF-8"));
    std::fs::create_dir(folder.path().join("Clips")).unwrap();
    std::fs::write(folder.path().join("Clips/Cafe\u{301}.WAV"), wav_bytes(&clip(vec![0.5]))).unwrap();
    // Some file systems forgive it.
    if let Err(message) = fault("sound = [{ name = 'a', clips = ['clips/caf\u{e9}.wav'] }]".as_bytes()) {
        assert!(message.contains("Cafe\u{301}.WAV` differs only in letter case"), "{message}");
    }
}

#[test]
fn lines_run_in_order_of_time_and_then_as_written() {
    let lines = "0.2 set hum gain_db=-20\n0.2 set hum gain_db=-10\n0 connect hum out\n0 set hum gain_db=-30";
    let out =
        hear(&mut scene(&format!("{MONO}{HUM}[scene]\nscript = '''{lines}'''"), &[]).unwrap().offline().unwrap(), 0.4);
    assert_near(db(peak(span(&out, 0.0, 0.19))), -30.0, 1e-3);
    assert_near(db(peak(span(&out, 0.3, 0.4))), -10.0, 1e-3);
}

#[test]
fn a_subgraph_is_a_kind_that_files_and_scripts_can_use() {
    let text = format!(
        "{MONO}{HUM}
        [[subgraph]]
        name = 'pad'
        node = [{{ name = 'amp', kind = 'gain', gain_db = -6 }}]
        edge = [{{ from = 'in', to = 'amp' }}, {{ from = 'amp', to = 'out' }}]
        [[node]]
        name = 'first'
        kind = 'pad'
        [scene]
        script = '''
        0 add second pad
        0 connect hum first
        0 connect first second
        0 connect second out
        0 set second/amp gain_db=-1
        '''"
    );
    assert_near(db(peak(&hear(&mut scene(&text, &[]).unwrap().offline().unwrap(), 0.1))), -7.0, 1e-3);
}

#[test]
fn a_set_is_no_fault_when_a_later_line_of_its_time_removes_its_subgraph() {
    let pad = "[[subgraph]]\nname = 'pad'\nnode = [{ name = 'amp', kind = 'gain' }]\n[scene]\nscript = '''0 add p pad\n1 add q gain\n";
    assert!(scene(&format!("{pad}1 set P/amp gain_db=-1\n1 remove p'''"), &[]).is_ok());
    assert!(scene(&format!("{pad}1 remove p\n1 set p/amp gain_db=-1'''"), &[]).is_err());
}

#[test]
fn a_pulled_engine_gives_the_offline_bits() {
    let lines = (0..30).map(|step| {
        let time = f64::from(step) * 0.021;
let before = if step > 0 { format!("remove n{}", step - 1) } else { "connect hum out".into() };
        format!("{time} play a pitch=1.{step}\n{time} add n{step} delay time_ms={step}\n{time} connect bus/sfx n{step}\n{time} connect n{step} out\n{time} {before}\n")
    });
    let text = format!(
        "{MONO}{HUM}[[sound]]\nname = 'a'\nclips = ['a.wav', 'b.wav']\n[scene]\nscript = '''{}'''",
        lines.collect::<String>()
    );
    let scene = scene(&text, &[("a.wav", &clip(noise(3000, 1))), ("b.wav", &clip(noise(2000, 2)))]).unwrap();
    let (mut engine, mut renderer) = Engine::pulled(scene.settings()).unwrap();
    engine.load(&scene).unwrap();
    let mut pulled = vec![0.0; RATE];
    for callback in pulled.chunks_mut(441) {
        renderer.render(callback);
        engine.update();
    }
    assert!(pulled == hear(&mut scene.offline().unwrap(), 1.0));
}

#[test]
fn a_command_survives_json() {
    for line in [
        "play \"a b\" as=v gain_db=-inf",
        "add m remix layout=\"stereo\" matrix=[[1, 0], [0, 1]]",
        "set a gain_db=-inf easing=in",
    ] {
        let command: Command = line.parse().unwrap();
        assert_eq!(serde_json::from_str::<Command>(&serde_json::to_string(&command).unwrap()).unwrap(), command);
    }
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn no_line_panics(words in prop::collection::vec(prop::sample::select(WORDS), 0..5), verb in prop::sample::select(VERBS)) {
        let text = format!("{HUM}[[sound]]\nname = 'a'\nclips = ['a.wav']\n[scene]\nscript = '''0 play a as=v\n0.001 {verb} {} '''", words.join(" "));
        match scene(&text, &[("a.wav", &clip(vec![0.5; 999]))]) {
            Ok(scene) => assert_below(peak(&hear(&mut scene.offline().unwrap(), 0.02)), 0.9),
            Err(error) => prop_assert!(error.to_string().starts_with("scene.toml:10: "), "{error}"),
        }
    }
}

const VERBS: &[&str] =
    &["play a", "stop v", "seek v", "pause v", "add x", "remove", "connect", "set hum", "set v", "trigger", ""];
const WORDS: &[&str] = &[
    "hum",
    "out",
    "bus/sfx",
    "delay",
    "reverb",
    "1e30",
    "-1",
    "inf",
    "\"",
    "=",
    "#",
    "é:",
    "a/",
    "gain_db=120",
    "pitch=1000",
    "time_ms=1e9",
    "start_s=1e8",
    "fade_ms=0",
    "fade_ms=1e11",
    "over_s=0",
    "ring_out_s=0",
    "pan=nan",
    "size=[",
];

#[test]
fn fixed_values_are_read_in_any_case() {
    let text = "engine = { output = 'STEREO', resampler = 'GOOD' }
        bus = [{ name = 'guns', stealing = 'OLDEST', gain_db = 'INHERIT' }]
        duck = [{ name = 'd', trigger = 'guns', target = 'music', key = 'LEVEL' }]
        sound = [{ name = 'a', clips = ['a.wav'], select = 'SHUFFLE', rolloff = 'LINEAR' }]
        node = [{ name = 'hiss', kind = 'noise', colour = 'PINK' }]
        edge = [{ from = 'hiss', to = 'out' }]
        outside = { reverb = 'SMALL_ROOM' }";
    let render = |text: &str| hear(&mut scene(text, &[("a.wav", &clip(vec![0.0]))]).unwrap().offline().unwrap(), 0.1);
    assert_eq!(render(text), render(&text.to_lowercase()));
}

#[test]
fn embedded_files_are_found_through_a_parent_and_as_a_folder() {
    let loader = tonegraph::Loader::new()
        .embed("game/engine.toml", MONO)
        .embed("game/scenes/a.toml", "sound = [{ name = 'a', clips = ['../clips/./a.wav'] }]")
        .embed("game/clips/a.wav", wav_bytes(&clip(vec![0.5; 99])))
        .embed("game over/b.toml", "not a scene");
    let mut engine = loader.load("game").unwrap().offline().unwrap();
    engine.play("a").unwrap();
    assert_eq!(hear(&mut engine, 0.01)[0], 0.5);
}
