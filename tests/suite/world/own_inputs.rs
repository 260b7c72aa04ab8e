//! Placed voices that play into a node of the program's own, and not a bus.

use tonegraph::nodes::VoiceInput;
use tonegraph::{NodeId, Play};

use super::*;

fn add_input(engine: &mut Offline) -> NodeId {
    engine
        .edit(|graph| graph.add("own", VoiceInput::new()).and_then(|own| graph.connect(own, "out").map(|()| own)))
        .unwrap()
}

#[test]
fn on_headphones_one_beyond_hrtf_voices_is_heard_on_its_side() {
    let mut engine = start(&format!("{HEADPHONES}; hrtf_voices = 1"), NOISE, "", "");
    let own = add_input(&mut engine);
    engine.play(Play::new(&clip(vec![0.0; 99])).looping(true).priority(9).pose([0.0, 0.0, -1.0])).unwrap();
    engine.play(Play::new("a").pose([1.0, 0.0, 0.0]).input(own)).unwrap();
    let heard = engine.render(0.5).unwrap();
    let [left, right] = [0, 1].map(|channel| db(rms(heard.channel(channel))));
    assert_near(right, db(rms(&noise(30_001, 1))), 6.0);
    assert_below(left, right - 6.0);
}

#[test]
fn it_is_explained_without_any_bus() {
    let mut engine = start(MONO, TONE, "", "0 mute sfx");
    let own = add_input(&mut engine);
    let voice = engine.play(Play::new("a").pose([0.0, 0.0, -2.0]).input(own)).unwrap();
    let heard_db = gain_db(&engine.render(0.5).unwrap(), 0, 400.0, 0.5);
    assert_near(engine.explain(voice).unwrap().total_db(), heard_db, 0.01);
    assert_eq!(engine.inspect().voices[0].bus, None);
}
