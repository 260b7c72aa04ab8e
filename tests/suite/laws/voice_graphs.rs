//! A sub-graph that is played as a voice equals the same sub-graph wired by hand.

use fastrand::Rng;
use proptest::prelude::*;
use tonegraph::nodes::*;
use tonegraph::sounds::Sound;
use tonegraph::{Graph, Layout, Play, Tween};

use super::sounds::chord;
use super::*;

/// Noise is left out, since a play seeds it.
fn add_random_node(graph: &mut Graph, name: &str, random: &mut Rng) {
    let unit = random.f32();
    let added = match random.u8(..20) {
        0 | 1 => graph.add(name, Oscillator::sine(100.0 + 900.0 * unit).gain_db(-12.0)),
        2 => graph.add(name, Oscillator::saw(50.0 + 400.0 * unit).gain_db(-12.0)),
        3 => graph.add(name, ClipPlayer::new(&clip(chord(48_000, 3000, random)))),
        4 | 5 => graph.add(name, Gain::new(-12.0 * unit)),
        6 => graph.add(name, Filter::lowpass(300.0 + 5000.0 * unit)),
        7 => graph.add(name, Delay::new(20.0 * unit).feedback(0.3).max_time_ms(25.0)),
        8 => graph.add(name, Pan::new(unit - 0.5)),
        9 => graph.add(name, Compressor::new(-30.0, 3.0).release_ms(2.0)),
        10 => graph.add(name, Lfo::new(40.0 * unit).depth(0.2)),
        11 => graph.add(name, Clock::new(1000.0 + 3000.0 * unit)),
        12 | 13 => graph.add(name, Envelope::new().attack_ms(9.0 * unit).decay_ms(20.0).release_ms(30.0)),
        14 => graph.add(name, Feedback::audio()),
        15 => graph.add(name, Distortion::new(12.0 * unit).gain_db(-12.0)),
        16 => graph.add(name, Flanger::new()),
        17 => graph.add(name, Occlusion::new(unit)),
        18 => graph.add(name, Sum::new().align(true)),
        _ => graph.add(name, Sum::new()),
    };
    added.unwrap();
}

/// It always sounds, and exposes its tone's `hz`.
fn random_patch(nodes: usize, random: &mut Rng) -> Graph {
    let mut graph = Graph::new();
    graph.add("n0", Oscillator::sine(330.0).gain_db(-20.0)).unwrap();
    graph.expose("hz", "n0:frequency_hz").unwrap();
    graph.connect("n0", "out").unwrap();
    for index in 1..nodes {
        add_random_node(&mut graph, &format!("n{index}"), random);
    }
    for _ in 0..8 * nodes {
        let [from, to] = [(); 2].map(|()| format!("n{}", random.usize(..nodes)));
        let port = random.choice(["in", "in", "in", "scale", "gain_db", "cutoff_hz", "frequency_hz", "gate"]).unwrap();
        let to = if random.u8(..8) == 0 { "out".into() } else { format!("{to}:{port}") };
        // Most tries are refused, for a missing port, the wrong signal or a cycle.
        let _ = graph.edit(|graph| graph.connect(&from, &to));
    }
    graph
}

/// The envelopes that a play opens and releases.
fn open_gates(patch: &Graph) -> Vec<String> {
    let envelopes = patch.nodes().filter(|(_, _, node)| node.kind() == "envelope");
    let unwired = envelopes.filter(|(id, ..)| patch.edges().all(|edge| (edge.to, edge.to_port) != (*id, 0)));
    unwired.map(|(_, name, _)| format!("patch/{name}:gate")).collect()
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn a_sub_graph_as_a_voice_equals_it_wired_by_hand(seed: u64, nodes in 1..14usize, change_frame in 200..3000u64) {
        let patch = random_patch(nodes, &mut Rng::with_seed(seed));
        let tween = Tween::seconds(0.02).at_frame(change_frame);

        let mut played = offline(stereo());
        played.define(Sound::new("a").source(patch.clone())).unwrap();
        let voice = played.play(Play::new("a").param("hz", 500.0)).unwrap();
        played.set_voice(voice, "hz", 800.0, tween).unwrap();

        let mut wired = offline(stereo());
        wired.edit(|graph| {
            graph.add_subgraph("patch", &patch)?;
            graph.set("patch", "hz", 500.0)?;
            graph.connect("patch", "bus/sfx")
        }).unwrap();
        for gate in open_gates(&patch) {
            wired.trigger(&gate, 1.0, 0).unwrap();
        }
        wired.set("patch", "hz", 800.0, tween).unwrap();

        let [played, wired] = [played.render(0.12).unwrap(), wired.render(0.12).unwrap()];
        prop_assert_eq!(played.layout(), Layout::Stereo);
        for channel in 0..2 {
            // A loop that runs away is reset, and then each may come back at another time.
            let frames = wired.channel(channel).iter().take_while(|sample| sample.abs() < 50.0).count();
            let allowed = 1e-5 * peak(&wired.channel(channel)[..frames]).max(1.0);
            let mut pairs = played.channel(channel).iter().zip(&wired.channel(channel)[..frames]).enumerate();
            prop_assert_eq!(pairs.find(|(_, (played, wired))| (*played - *wired).abs() > allowed), None, "{}", patch);
        }
    }
}
