//! The render thread's promises, with nodes that try to break them.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde::Serialize;
use tonegraph::custom::{Io, Node, NodeError, Ports, Processor, Setup, Tail};
use tonegraph::fundsp::prelude32 as dsp;
use tonegraph::nodes::{ClipPlayer, Convolution, Fundsp};
use tonegraph::{Engine, EventKind, Play, Settings, Simd};

use crate::support::*;

/// An effect that passes its input on, and then runs a closure.
#[derive(Clone, Serialize)]
struct Hook {
    #[serde(skip)]
    call: Arc<dyn Fn(&mut Io<'_>) + Send + Sync>,
    tail_frames: u64,
}

fn hook(tail_frames: u64, call: impl Fn(&mut Io<'_>) + Send + Sync + 'static) -> Hook {
    Hook { call: Arc::new(call), tail_frames }
}

impl Node for Hook {
    fn kind(&self) -> &str {
        "hook"
    }

    fn ports(&self) -> Ports {
        Ports::effect()
    }

    fn prepare(&self, _: &Setup) -> Result<Box<dyn Processor>, NodeError> {
        Ok(Box::new(self.clone()))
    }
}

impl Processor for Hook {
    fn process(&mut self, io: &mut Io<'_>) {
        io.pass_through();
        (self.call)(io);
    }

    fn tail(&self) -> Tail {
        Tail::Frames(self.tail_frames)
    }
}

#[test]
fn the_allocation_check_catches_an_allocating_node() {
    let (mut engine, mut renderer) = Engine::pulled(mono()).unwrap();
    let greedy = hook(1000, |_| drop(std::hint::black_box(vec![0u8; 64])));
    engine.edit(|graph| graph.add("greedy", greedy).and_then(|node| graph.connect(node, "out"))).unwrap();
    assert!(render_counting(&mut renderer, &mut [0.0; 256]) > 0);
}

fn add_one_of_everything(engine: &mut Engine) {
    run(engine, "add mix sum; add saw saw frequency_hz=90; add hiss noise colour=pink gain_db=-20; connect hiss mix");
    let edit = engine.edit(|graph| {
        graph.add("pluck", ClipPlayer::new(&clip(noise(3000, 1))).pitch(1.7))?;
        graph.add("room", Convolution::new(&clip(noise(900, 2))))?;
        graph.chain(["pluck", "room", "mix"])
    });
    edit.unwrap();
    run(engine, "add clock clock bpm=900; add adsr envelope; add vca gain; add lfo lfo rate_hz=5 depth=3");
    run(engine, "connect clock pluck; connect clock adsr; connect adsr vca:scale; connect saw vca; connect vca mix");
    for effect in [
        "lowpass",
        "notch",
        "eq mid_db=5",
        "delay time_ms=9 feedback=0.6",
        "reverb decay_s=0.2",
        "compressor",
        "limiter",
        "meter",
        "pan pan=0.2",
        "remix layout=quad",
    ] {
        let kind = effect.split(' ').next().unwrap();
        run(engine, &format!("add {kind} {effect}; connect mix {kind}; connect {kind} out"));
    }
    run(engine, "connect lfo delay:time_ms; connect lfo saw:frequency_hz; set reverb decay_s=0.1 over_s=0.2");
    engine.play(Play::new(&clip(noise(999, 3))).pitch(0.77).looping(true)).unwrap();
}

#[test]
fn no_built_in_node_allocates_and_neither_does_dropping_the_renderer() {
    let (mut engine, mut renderer) = Engine::pulled(Settings::new()).unwrap();
    add_one_of_everything(&mut engine);
    let organ = Fundsp::new(dsp::organ_hz(110.0) >> dsp::delay(0.01));
    engine.edit(|graph| graph.add("organ", organ).and_then(|organ| graph.connect(organ, "out"))).unwrap();
    let mut output = vec![0.0; RATE];
    assert_eq!(render_counting(&mut renderer, &mut output), 0);
    assert!(peak(&output) > 0.5);
    assert_no_alloc::assert_no_alloc(|| drop(renderer));
    assert_eq!(assert_no_alloc::violation_count(), 0);
}

fn render_everything(simd: Simd, callback_frames: usize) -> Vec<u32> {
    let mut engine = offline(Settings::new().simd(simd));
    engine.set_callback_frames(callback_frames);
    add_one_of_everything(&mut engine);
    let mut out = hear(&mut engine, 0.5);
    run(&mut engine, "remove saw; remove hiss; remove clock");
    out.extend(hear(&mut engine, 2.0));
    out.into_iter().map(f32::to_bits).collect()
}

#[test]
fn simd_level_callback_size_and_flush_to_zero_change_no_bit() {
    let reference = render_everything(Simd::Best, 1024);
    assert!(reference == render_everything(Simd::Baseline, 1024));
    assert!(reference == render_everything(Simd::Best, 37));
    #[cfg(target_arch = "x86_64")]
    assert!(reference == std::thread::spawn(render_flushing_denormals).join().unwrap());
}

#[cfg(target_arch = "x86_64")]
#[expect(unsafe_code, reason = "audio hosts set this mode, and nothing safe does")]
fn render_flushing_denormals() -> Vec<u32> {
    const FLUSH_TO_ZERO_AND_DENORMALS_ARE_ZERO: u32 = 0x9fc0;
    unsafe { std::arch::asm!("ldmxcsr [{}]", in(reg) &FLUSH_TO_ZERO_AND_DENORMALS_ARE_ZERO) };
    assert_eq!((std::hint::black_box(f32::MIN_POSITIVE) / std::hint::black_box(4.0)).to_bits(), 0);
    render_everything(Simd::Best, 1024)
}

#[test]
fn a_node_is_skipped_once_its_tail_has_passed_and_wakes_for_sound() {
    let calls = Arc::new(AtomicUsize::new(0));
    let counter = calls.clone();
    let mut engine = with_effect(mono(), hook(1280, move |_| _ = counter.fetch_add(1, Ordering::Relaxed)));
    for bursts in 1..=2 {
        feed(&mut engine, vec![1.0; 256]);
        assert_eq!(hear(&mut engine, 0.8)[0], 1.0);
        assert_eq!(calls.load(Ordering::Relaxed), bursts * (2 + 10));
    }
}

#[test]
fn a_node_that_makes_nan_is_silenced_and_named_while_the_rest_plays_on() {
    let mut engine = with_effect(mono(), hook(0, |io| io.output(0)[0][5] = f32::NAN));
    feed(&mut engine, vec![1.0; 4800]);
    engine.play(&clip(vec![0.25; 4800])).unwrap();
    assert_eq!(hear(&mut engine, 0.1), [0.25; 4800]);
    let resets = events(&mut engine).into_iter().filter_map(|event| match event.kind {
        EventKind::NodeReset { node, .. } => Some(node.to_string()),
        _ => None,
    });
    assert_eq!(resets.collect::<Vec<_>>(), ["fx"]);
}
