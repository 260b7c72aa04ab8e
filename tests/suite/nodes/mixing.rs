use std::f32::consts::FRAC_1_SQRT_2 as HALF_POWER;

use tonegraph::custom::Node;
use tonegraph::nodes::{ClipPlayer, Gain, Pan, Remix};
use tonegraph::{Clip, Layout};

use crate::support::*;

fn first_frame(input: &[f32], node: impl Node, output: Layout) -> Vec<f32> {
    let clip = Clip::new(48_000, input.iter().map(|&sample| vec![sample]).collect()).unwrap();
    let mut engine = offline(stereo().output(output));
    let edit = engine.edit(|graph| {
        graph.add("source", ClipPlayer::new(&clip))?;
        graph.add("fx", node)?;
        graph.chain(["source", "fx", "out"])
    });
    edit.unwrap();
    let mut frame = vec![0.0; output.channels()];
    engine.render_into(&mut frame).unwrap();
    frame
}

#[test]
fn surround_folds_down_as_the_itu_says() {
    let out = first_frame(&[1.0, 2.0, 3.0, 100.0, 4.0, 5.0], Remix::new(Layout::Stereo), Layout::Stereo);
    assert_near(out[0], 1.0 + 7.0 * HALF_POWER, 1e-5);
    assert_near(out[1], 2.0 + 8.0 * HALF_POWER, 1e-5);
}

#[test]
fn mixing_up_invents_nothing() {
    let surround = Layout::Surround51;
    assert_eq!(first_frame(&[1.0, 2.0], Remix::new(surround), surround), [1.0, 2.0, 0.0, 0.0, 0.0, 0.0]);
    assert_eq!(first_frame(&[1.0], Remix::new(Layout::Stereo), Layout::Stereo), [HALF_POWER; 2]);
}

#[test]
fn a_matrix_routes_each_channel() {
    let mid_side = Remix::new(Layout::Stereo).matrix(vec![vec![0.5, 0.5], vec![0.5, -0.5]]);
    assert_eq!(first_frame(&[3.0, 1.0], mid_side, Layout::Stereo), [2.0, 1.0]);
}

#[test]
fn gain_and_pan_follow_their_laws() {
    assert_near(first_frame(&[1.0], Gain::new(-20.0), Layout::Mono)[0], 0.1, 1e-7);
    let out = first_frame(&[1.0], Pan::new(0.5), Layout::Stereo);
    assert_near(out[0], 0.5, 1e-6);
    assert_near(out[1], 0.75f32.sqrt(), 1e-6);
}

#[test]
fn an_inverter_negates_each_sample() {
    assert_eq!(through(tonegraph::nodes::Invert::new(), vec![0.5, -0.25], 0.01)[..2], [-0.5, 0.25]);
}
