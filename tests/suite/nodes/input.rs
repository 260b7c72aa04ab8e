//! The host's audio, through an `input` node.

use tonegraph::{Clip, Engine, Layout, RenderOptions, Renderer, Replay, Settings, WavFormat};

use crate::support::*;

const WIRING: &str = "add mic input;add half gain gain_db=-6.0206;connect mic half;connect half out";

fn pulled(settings: Settings) -> (Engine, Renderer) {
    let (mut engine, renderer) = Engine::pulled(settings).unwrap();
    run(&mut engine, WIRING);
    (engine, renderer)
}

fn process(renderer: &mut Renderer, input: &[f32], callback_frames: usize) -> Vec<f32> {
    let mut output = vec![0.0; input.len()];
    assert_no_alloc::reset_violation_count();
    for (input, output) in input.chunks_exact(callback_frames).zip(output.chunks_exact_mut(callback_frames)) {
        assert_no_alloc::assert_no_alloc(|| renderer.render_with_input(input, Layout::Mono, output));
    }
    assert_eq!(assert_no_alloc::violation_count(), 0);
    output
}

fn halved(samples: &[f32]) -> Vec<f32> {
    samples.iter().map(|sample| sample / 2.0).collect()
}

#[test]
fn input_is_late_only_by_what_a_callback_lacks_of_a_block() {
    for (callback_frames, latency) in [(128, 0), (1024, 0), (64, 64), (480, 96), (441, 127), (1, 127)] {
        let (_engine, mut renderer) = pulled(mono());
        let input = noise(callback_frames * (8000 / callback_frames), 1);
        let output = process(&mut renderer, &input, callback_frames);
        assert_eq!(renderer.input_latency_frames(), latency);
        assert_below(largest_difference(&output[latency..], &halved(&input[..input.len() - latency])), 1e-6);
    }
}

#[test]
fn a_capture_holds_the_input() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run.capture");
    let (mut engine, mut renderer) = pulled(mono().capture(&path));
    let output = process(&mut renderer, &noise(9600, 1), 480);
    engine.finish_capture().unwrap();
    assert!(peak(&output) > 0.1);
    assert!(Replay::open(&path).unwrap().render().unwrap().channel(0) == output);
}

#[test]
fn offline_input_is_on_time_whatever_the_callback() {
    let input = Clip::new(48_000, vec![noise(4000, 1), noise(4000, 2)]).unwrap();
    for callback_frames in [1024, 37] {
        let mut engine = offline(Settings::new());
        run(&mut engine, WIRING);
        engine.set_callback_frames(callback_frames);
        engine.set_input(&input).unwrap();
        let output = engine.render(0.1).unwrap();
        for channel in 0..2 {
            let expected = [halved(input.channel(channel)), vec![0.0; 800]].concat();
            assert_below(largest_difference(output.channel(channel), &expected), 1e-6);
        }
    }
}

#[test]
fn a_scene_lasts_as_long_as_its_input_file_and_resamples_it() {
    let folder = tempfile::tempdir().unwrap();
    let [input, output] = ["in.wav", "out.wav"].map(|name| folder.path().join(name));
    let samples = Clip::new(44_100, vec![tone_at(44_100, 1000.0, 0.5, 0.5)]).unwrap();
    tonegraph::save_clip(&input, &samples, WavFormat::Float).unwrap();
    let text =
        "engine.output = 'mono'\nnode = [{ name = 'mic', kind = 'input' }]\nedge = [{ from = 'mic', to = 'out' }]";
    let scene = scene(text, &[]).unwrap().with_input(&input).unwrap();

    scene.render_to(&output, RenderOptions::new()).unwrap();
    let rendered = tonegraph::load_clip(&output).unwrap();
    assert_eq!(rendered.frames(), 24_000);
    assert_below(largest_difference(&rendered.channel(0)[100..23_900], &tone(1000.0, 0.5, 0.5)[100..23_900]), 1e-3);
    assert!(scene.render_to(&input, RenderOptions::new()).is_err(), "its input must not be overwritten");
}
