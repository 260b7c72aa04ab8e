//! The world's stages as nodes sound like a voice's.

use tonegraph::{Offline, Settings};

use crate::support::*;

const ROOM: &str = "zone = [{ name = 'hall', min = [-9, -9, -9], max = [9, 9, 9], reverb = 'stone_room' }]";
const WALL: &str = "wall = [{ min = [-50, -50, -2.2], max = [50, 50, -2] }]";

fn engine(output: &str, tables: &str) -> Offline {
    let text = format!("engine = {{ output = '{output}', limiter = false }}\n{tables}");
    scene(&text, &[("hiss.wav", &clip(noise(2 * RATE, 1))), ("hum.wav", &clip(tone(1000.0, 4.0, 0.25)))])
        .unwrap()
        .offline()
        .unwrap()
}

fn difference_db(mut a: Offline, mut b: Offline) -> f64 {
    let [a, b] = [a.render(1.0).unwrap(), b.render(1.0).unwrap()];
    let channels = || 0..a.layout().channels();
    let difference =
        channels().map(|channel| largest_difference(&a.channel(channel)[9600..], &b.channel(channel)[9600..]));
    db(difference.fold(0.0, f32::max) / channels().map(|channel| peak(a.channel(channel))).fold(0.0, f32::max))
}

fn as_voice(keys: &str, script: &str) -> String {
    format!("sound = [{{ name = 'a', clips = ['hiss.wav'], {keys} }}]\nscene.script = '''\n{script}'''")
}

fn through_node(clip: &str, node: &str) -> String {
    format!(
        "node = [{{ name = 'a', kind = 'clip', clip = '{clip}' }}, {{ name = 'fx', {node} }}]\n\
        edge = [{{ from = 'a', to = 'fx' }}, {{ from = 'fx', to = 'bus/sfx' }}]"
    )
}

#[test]
fn a_spatial_node_equals_a_placed_voice() {
    let keys = "min_distance_m = 2, cone_deg = [30, 90]";
    for output in ["stereo", "headphones", "5.1"] {
        for world in ["", ROOM, WALL] {
            let voice = engine(output, &format!("{world}\n{}", as_voice(keys, "0 play a at=-3,1,-4 facing=1,0,0")));
            let node = format!("kind = 'spatial', at = [-3, 1, -4], facing = [1, 0, 0], {keys}");
            let wired = engine(output, &format!("{world}\n{}", through_node("hiss.wav", &node)));
            let difference_db = difference_db(voice, wired);
            assert!(difference_db < -90.0, "{output}, {world}: {difference_db}");
        }
    }
}

#[test]
fn hrtf_and_occlusion_nodes_equal_a_voices_stages() {
    let keys = "min_distance_m = 9, air_absorption = 0";
    let voice = engine("headphones", &as_voice(keys, "0 play a at=4,0,-4"));
    let wired = engine("stereo", &through_node("hiss.wav", "kind = 'hrtf', azimuth_deg = 45"));
    assert_below(difference_db(voice, wired), -90.0);

    let world = format!("world = {{ occlusion_db = -9, occlusion_hz = 500 }}\n{WALL}");
    let voice = engine("mono", &format!("{world}\n{}", as_voice(keys, "0 play a at=0,0,-4")));
    let wired = engine("mono", &format!("{world}\n{}", through_node("hiss.wav", "kind = 'occlusion'")));
    assert_below(difference_db(voice, wired), -90.0);
}

#[test]
fn a_spatial_node_waits_for_its_emitter_and_follows_it_with_doppler() {
    let mut engine = engine("mono", &through_node("hum.wav", "kind = 'spatial', emitter = 'car', air_absorption = 0"));
    assert_eq!(peak(&hear(&mut engine, 0.2)), 0.0);
    run(&mut engine, "emitter add car at=0,0,-78.6;move car at=0,0,-10 over_s=2");
    let bins = spectrum(span(&hear(&mut engine, 2.5), 0.8, 1.8));
    assert_near(bins.iter().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap().0, 1000.0 / 0.9, 2.0);
    assert_near(level_db(&hear(&mut engine, 0.5), 1000.0), db(0.025), 0.05);
    assert_eq!(engine.inspect().voices.len(), 0, "a node is no play");
}

#[test]
fn a_spatial_node_keeps_its_place_through_edits_and_leaves_no_emitter() {
    let mut engine = engine("mono", &through_node("hum.wav", "kind = 'spatial', at = [0, 0, -2], air_absorption = 0"));
    run(&mut engine, "move fx at=0,0,-10;stop all;add other sum");
    engine.edit(|graph| graph.renew("fx")).unwrap();
    hear(&mut engine, 0.2);
    assert_near(level_db(&hear(&mut engine, 0.2), 1000.0), db(0.025), 0.05);

    assert!(engine.move_node("other", [0.0; 3]).unwrap_err().to_string().contains("not a `spatial` one"));
    run(&mut engine, "remove fx");
    assert_eq!(engine.inspect().world.emitters, 0);
}

#[test]
fn a_capture_holds_where_a_node_was() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run.capture");
    let mut engine = offline(Settings::new().headphones().capture(&path));
    run(&mut engine, "add hiss noise;add wall occlusion;add fx spatial at=[4,0,0];connect hiss wall;connect wall fx");
    run(&mut engine, "connect fx bus/sfx;move fx at=-4,0,-2 over_s=0.3;world occlusion_hz=4000");
    let out = hear(&mut engine, 0.5);
    engine.finish_capture().unwrap();
    assert!(peak(&out) > 0.01);
    assert!(tonegraph::Replay::open(&path).unwrap().render().unwrap().channel(0) == out);
}
