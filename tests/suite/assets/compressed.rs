use std::time::Duration;

use tonegraph::Play;

use super::*;

const OGG: &[u8] = include_bytes!("../../../cli/demo/choir.ogg");

fn project(keys: &str, script: &str) -> Store {
    let text =
        format!("{MONO}sound = [{{ name = 'a', clips = ['a.ogg'], {keys} }}]\nscene = {{ script = '''{script}''' }}");
    Store::new(&vec![("scene.toml", text.into()), ("a.ogg", OGG.into())])
}

#[test]
fn a_compressed_clip_gives_the_bits_of_the_decoded_one() {
    let script = "0.0107 play a as=v\n0.2 play a pitch=1.7 start_s=0.61\n0.4 seek v 0.05\n0.5 play a tempo=0.7\n0.7 pause v\n0.8 resume v";
    for looping in [false, true] {
        let [decoded, compressed] = [false, true].map(|compressed| {
            render(&load_from(project(&format!("loop = {looping}, compressed = {compressed}"), script)).unwrap(), 4.0)
        });
        assert!(peak(&decoded) > 0.05 && decoded == compressed);
    }
}

#[test]
fn a_compressed_clip_counts_as_its_file_and_needs_that_no_more() {
    let store = project("compressed = true", "");
    let mut engine = load_from(store.clone()).unwrap().offline().unwrap();
    assert_eq!(engine.memory().clips, OGG.len());
    store.take_opened();
    engine.play("a").unwrap();
    assert!(peak(span(&hear(&mut engine, 1.0), 0.5, 1.0)) > 0.01);
    assert_eq!(store.take_opened(), [""; 0]);
}

#[test]
fn live_sixty_four_compressed_voices_start_at_once_and_sound_as_they_do_offline() {
    let scene = load_from(project("compressed = true, gain_db = -30", "")).unwrap();
    let start_all = |engine: &mut Engine| {
        let sound = engine.sound("a").unwrap();
        for number in 0..64 {
            engine.play(Play::new(sound).pitch(0.8 + number as f32 / 160.0)).unwrap();
        }
    };
    let mut offline = scene.offline().unwrap();
    start_all(&mut offline);
    let expected = hear(&mut offline, 1.0);

    let (mut engine, mut renderer) = Engine::pulled(scene.settings()).unwrap();
    engine.load(&scene).unwrap();
    start_all(&mut engine);
    let mut heard = vec![0.0; RATE];
    // The first 50 ms are pulled before any thread has had time. The rest go at a pace that a busy machine can keep.
    for callback in heard.chunks_mut(RATE / 20) {
        assert_eq!(render_counting(&mut renderer, callback), 0);
        std::thread::sleep(Duration::from_millis(400));
    }
    assert_eq!(engine.pool_stats().underruns, 0);
    assert!(heard == expected);
}
