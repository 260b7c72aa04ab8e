//! Engines, clips, voices, graphs, and nodes of one's own.

use serde::{Deserialize, Serialize};
use tonegraph::custom::{
    BLOCK_FRAMES, Block, ClipLoader, ClipRef, Io, Node, NodeError, Param, Port, Ports, Processor, Ramp, Setup, Tail,
    Trigger, VoiceEffect, Width, amplitude_to_db, db_to_amplitude, flush,
};
use tonegraph::error::GraphError;
use tonegraph::nodes::*;
use tonegraph::sounds::Select;
use tonegraph::{
    Clip, Easing, Engine, Error, EventKind, Graph, Layout, Offline, Play, Reading, Resampler, Settings, Simd,
    StopReason, Tween,
};

use crate::{Outcome, peak};

/// Scales its input by its parameter, its control input and its clip's first sample.
#[derive(Serialize, Deserialize)]
pub struct Scale {
    pub gain_db: f32,
    pub clip: ClipRef,
}

impl Node for Scale {
    fn kind(&self) -> &str {
        "scale"
    }

    fn ports(&self) -> Ports {
        let ports = Ports::converter(Width::Input, Width::Input).input(Port::control("by", 1.0));
        ports.input(Port::event("poke")).output(Port::control("peak", 0.0)).output(Port::event("poked"))
    }

    fn params(&self) -> Vec<Param> {
        vec![Param::gain("gain_db", self.gain_db)]
    }

    fn prepare(&self, setup: &Setup) -> Result<Box<dyn Processor>, NodeError> {
        assert!(setup.sample_rate > 0 && setup.layout.channels() <= setup.engine_layout.channels());
        Ok(Box::new(Scaling(self.clip.clip()?.channel(0)[0])))
    }

    fn latency_frames(&self, _: u32) -> u32 {
        0
    }

    fn load(&mut self, clips: &dyn ClipLoader) -> Result<(), NodeError> {
        self.clip.load(clips)
    }

    fn loaded_clips(&self) -> Vec<Clip> {
        self.clip.clip().into_iter().cloned().collect()
    }

    fn fingerprint(&self) -> u64 {
        self.clip.fingerprint()
    }
}

#[derive(Clone)]
pub struct Scaling(pub f32);

impl Processor for Scaling {
    fn process(&mut self, io: &mut Io<'_>) {
        let (gain, by) = (io.param(0), io.control(0));
        for (input, output) in io.channels() {
            output.add_scaled(input, gain);
            output.scale(Ramp::steady(flush(self.0 * by.at(BLOCK_FRAMES - 1))));
        }
        let peak = io.output(0)[0].peak();
        io.set_control(0, peak);
        io.report(Reading::new(peak, peak));
        io.triggers(0).iter().for_each(|poke| io.emit(0, Trigger::new(poke.offset, poke.value)));
    }

    fn tail(&self) -> Tail {
        Tail::NONE
    }
}

impl VoiceEffect for Scaling {
    fn kind(&self) -> &str {
        "scaling"
    }

    fn params(&self) -> Vec<Param> {
        vec![Param::new("by", 1.0, 0.0..=1.0)]
    }

    fn reset(&mut self) {}

    fn process(&mut self, samples: &mut Block, params: &[Ramp]) {
        samples.scale(Ramp { start: self.0 * params[0].start, end: self.0 * params[0].end });
    }
}

#[test]
fn a_node_and_a_voice_effect_of_ones_own() -> Outcome {
    let settings = Settings::new().sample_rate(44_100).output(Layout::Mono).limiter(false).seed(1).max_voices(8);
    let mut engine = Offline::new(settings.resampler(Resampler::Best).simd(Simd::Baseline).parallel(false))?;
    let half = Clip::new(44_100, vec![vec![0.5; 441]])?.named("half").with_loop_frames(10..400);
    assert_eq!((half.name(), half.frames(), half.loop_frames(), half.duration_s()), ("half", 441, 10..400, 0.01));
    engine.add_voice_template("own", |voice| voice.with_effect(Scaling(0.5)))?;
    let input = engine.edit(|graph| {
        graph.add("scale", Scale { gain_db: amplitude_to_db(0.5), clip: ClipRef::from(&half) })?;
        let input = graph.add("input", VoiceInput::new().layout(Layout::Mono))?;
        graph.chain(["input", "scale", Graph::OUT]).map(|()| input)
    })?;
    let play = Play::new(&half).looping(true).input(input).template("own").effect_param("by", 0.5).label("hum");
    let voice = engine.play(play.gain_db(0.0).pitch(1.0).pan(0.0).priority(1).at_frame(0))?;
    assert!((peak(&engine.render(0.1)?) - 1.0 / 32.0).abs() < 1e-6);
    assert!((engine.reading("scale")?.peak - db_to_amplitude(-30.1)).abs() < 1e-3);

    engine.together(|engine| {
        engine.set("scale", "gain_db", -3.0, Tween::millis(20.0).easing(Easing::InOut))?;
        engine.trigger("scale:poke", 1.0, None)?;
        engine.set_voice(voice, "by", 1.0, Tween::default())
    })?;
    engine.pause(voice, Tween::default())?;
    engine.seek(voice, 0.005)?;
    engine.resume(voice, Tween::default())?;
    let soon = engine.now() + engine.frames(0.05);
    engine.stop(voice, Tween::seconds(0.01).at_frame(soon))?;
    engine.set_callback_frames(100);
    engine.render_into(&mut [0.0; 8820])?;
    assert!(!engine.is_playing(voice) && engine.latency_frames("scale")? == 0);
    let last = std::iter::from_fn(|| engine.poll_event()).last().unwrap();
    assert!(last.frame > 4410 && matches!(last.kind, EventKind::Stopped { reason: StopReason::Explicit, .. }));
    Ok(())
}

#[test]
fn every_built_in_node() -> Outcome {
    let (click, (tap, mut reader)) = (Clip::new(48_000, vec![vec![1.0]])?, Tap::new(1.0));
    let mut chain = Graph::subgraph();
    chain.add("a", Filter::lowpass(9000.0).q(0.7))?;
    chain.add("b", Equaliser::new().low(100.0, 1.0).low_mid(300.0, 1.0, 1.0).mid(1e3, 1.0, 1.0).high(8e3, 1.0))?;
    chain.add("c", Compressor::new(-20.0, 2.0).knee_db(3.0).attack_ms(5.0).release_ms(50.0).makeup_db(1.0))?;
    chain.add("d", Delay::new(5.0).feedback(0.2).max_time_ms(10.0))?;
    chain.add("e", Convolution::new(&click).gain_db(0.0))?;
    chain.add("f", Reverb::new(0.5).damping(0.2).bass_ratio(1.0).modulation(0.1).predelay_ms(1.0).size(0.5))?;
    chain.add("g", Remix::new(Layout::Mono).matrix(vec![vec![0.5, 0.5]]))?;
    chain.add("h", Pan::new(-0.5))?;
    chain.add("i", Limiter::new(-1.0).release_ms(50.0).lookahead_ms(1.0))?;
    chain.add("j", Meter::new().window_ms(100.0))?;
    chain.chain(["in", "a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "out"])?;

    let mut graph = Graph::new();
    graph.add_subgraph("chain", &chain)?;
    graph.add("mix", Sum::new().layout(Layout::Mono).align(true))?;
    graph.add("saw", Oscillator::saw(110.0).gain_db(-12.0))?;
    graph.add("hiss", Noise::new(Colour::Pink).gain_db(-30.0))?;
    graph.add("organ", Fundsp::new(tonegraph::fundsp::prelude32::organ_hz(220.0) * 0.1).tail_s(0.1))?;
    graph.add("click", ClipPlayer::new(&click).alternative(&click).pitch(1.0).looping(false).autoplay(false))?;
    graph.add("clock", Clock::new(600.0).gate(0.5))?;
    graph.add("pick", Selector::new(Select::Shuffle, 2).random_gain_db([-6.0, 0.0]).random_pitch([0.9, 1.1]))?;
    graph.add("adsr", Envelope::new().attack_ms(1.0).decay_ms(5.0).sustain(0.5).release_ms(5.0).depth(1.0))?;
    graph.add("lfo", Lfo::new(2.0).depth(5.0).offset(0.0).waveform(Waveform::Triangle).phase(0.25))?;
    let amp = graph.add("amp", Gain::new(0.0))?;
    graph.add("back", Feedback::audio())?;
    graph.add("room", Room::new(1.0).send_db(-6.0).size(0.5))?;
    graph.add("follow", Follower::new())?;
    graph.add("busy", Activity::new())?;
    graph.add("duck", Ducker::new(-6.0).threshold_db(-40.0).ratio(2.0).hold_ms(1.0))?;
    graph.add("layer", MixLayer::new().scale_db(-1.0))?;
    graph.add("tap", tap)?;
    graph.edit(|graph| {
        graph.chain(["clock", "pick", "click", "mix", "chain", "out"])?;
        graph.chain(["saw", "amp", "mix", "tap"])?;
        graph.chain(["hiss", "follow", "duck"])?;
        graph.connect("organ", "mix").and_then(|()| graph.connect("lfo", "saw:frequency_hz"))?;
        graph.connect("clock", "adsr").and_then(|()| graph.connect("adsr", (amp, "scale")))?;
        graph.set(amp, "gain_db", -1.0).and_then(|()| graph.validate())
    })?;
    assert!(graph.diagram().edges().any(|edge| edge == ("saw", "amp")) && graph.diagram().to_dot().contains("saw"));

    let (mut engine, mut renderer) = Engine::pulled(Settings::new())?;
    engine.set_graph(&graph)?;
    let (mut output, mut tapped) =
        (vec![0.0; renderer.sample_rate() as usize / 10 * renderer.layout().channels()], Vec::new());
    renderer.render(&mut output);
    reader.read(&mut tapped);
    assert!([output, tapped].iter().all(|samples| samples.iter().any(|&sample| sample > 0.01)));
    engine.edit(|graph| {
        graph.disconnect("organ", "mix")?;
        graph.renew("saw")?;
        graph.id("back").and_then(|back| graph.remove(back))?;
        graph.ring_out("chain", 1.0)
    })?;
    assert!(!engine.graph().contains("back") && engine.plan().to_svg().contains("chain/f"));
    let unknown = engine.edit(|graph| graph.remove("back"));
    assert!(matches!(unknown, Err(Error::Graph(GraphError::UnknownNode { node, .. })) if node == "back"));
    engine.shut_down();
    engine.update();
    Ok(())
}
