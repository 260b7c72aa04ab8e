use tonegraph::Clip;

use super::*;

fn beep(amplitude: f64) -> Vec<u8> {
    wav_bytes(&clip(tone(400.0, 0.2, amplitude)))
}

fn loader_of(text: &str, mut files: Files) -> Loader {
    files.push(("sounds.toml", text.into()));
    Loader::new().mount("game", in_memory(&files))
}

#[test]
fn a_clip_that_nothing_uses_is_listed() {
    let text = "sound = [{ name = 'a', clips = ['a*.wav'] }]
        bus = [{ name = 'wet', effects = [{ kind = 'convolution', response = 'room.wav' }] }]";
    let loader = loader_of(text, ["a1.wav", "room.wav", "old/b.wav"].map(|name| (name, beep(0.5))).into());
    assert_eq!(warnings(&loader, "game"), ["game/old/b.wav: no sound uses this clip"]);
}

#[test]
fn takes_that_differ_widely_in_loudness_are_named() {
    let check = |amplitude| {
        let files = vec![("a1.wav", beep(0.5)), ("a2.wav", beep(amplitude))];
        warnings(&loader_of("sound = [{ name = 'a', clips = ['a*.wav'] }]", files), "game").concat()
    };
    assert_eq!(check(0.25), "");
    assert!(check(0.05).contains("`game/a2.wav` is 20 dB below `game/a1.wav`"));
}

#[test]
fn a_stereo_clip_is_named_only_if_it_is_meant_to_be_placed() {
    let stereo = wav_bytes(&Clip::new(48_000, vec![tone(400.0, 0.2, 0.5); 2]).unwrap());
    for (keys, more, is_named) in [
        ("", "", false),
        (", max_distance_m = 30", "", true),
        (", playback = 'far'", "playback = [{ name = 'far', spatial = true }]", true),
        ("", "scene = { script = '0 play a at=1,0,0' }", true),
        (", spatial = false", "scene = { script = '0 play a at=1,0,0' }", false),
    ] {
        let text = format!("sound = [{{ name = 'a', clips = ['a.wav']{keys} }}]\n{more}");
        let found = warnings(&loader_of(&text, vec![("a.wav", stereo.clone())]), "game");
        assert_eq!(found.concat().contains("meant to be placed"), is_named, "{text}: {found:?}");
    }
}

#[test]
fn each_groups_memory_is_set_against_the_budget() {
    let text = "engine = { clip_memory_mb = 2.5 }
        sound = [{ name = 'a', clips = ['one.wav'] }, { name = 'b', clips = ['two.wav'], group = 'boss' }]";
    let mebibytes = |count: usize| wav_bytes(&clip(noise(count << 18, 1)));
    let loader = loader_of(text, vec![("one.wav", mebibytes(1)), ("two.wav", mebibytes(2))]);
    let checked = loader.check("game").scenes.remove(0).1.unwrap();
    let boss = "group `boss` takes 2.00 MiB, or 3.00 MiB with what is always loaded, of a budget of 2.50 MiB";
    let lines: Vec<_> = checked.memory.iter().map(ToString::to_string).collect();
    assert_eq!(lines, [boss, "group `resident` takes 1.00 MiB, of a budget of 2.50 MiB"]);
    assert_eq!(warnings(&loader, "game"), [format!("game: {boss}, so not all of it will load")]);
}

#[test]
fn the_demo_has_no_warning() {
    assert_eq!(warnings(&Loader::new(), concat!(env!("CARGO_MANIFEST_DIR"), "/cli/demo")), [""; 0]);
}
