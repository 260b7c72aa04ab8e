//! A reverb that can become any room without a recompile.

use std::ops::Range;

use fearless_simd::{Level, Simd, dispatch};
use serde::{Deserialize, Serialize};
use tonegraph_graph::units::seconds_to_frames;
use tonegraph_graph::{BLOCK_FRAMES, Port};
use tonegraph_graph::{Block, Io, Layout, Node, NodeError, Param, Ports, Processor, Ramp, Setup, Tail, Width};

use super::tank::Tank;
use crate::simd::level;

const LARGEST: [f32; 2] = [2.0, 100.0];
const FADE_PER_BLOCK: f32 = 0.25;
const SHORTEST_FLUSH_S: f64 = 0.01;

/// A [`Reverb`](crate::Reverb) from mono to every speaker, whose keys are all parameters. The world's zones use it.
///
/// Its gain `send_db` is on the input, so its tail rings on. A new `size` or `predelay_ms` fades out the old tail first.
/// A trigger at `flush` fades it out over that many seconds, and then empties it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Room {
    decay_s: f32,
    damping: f32,
    bass_ratio: f32,
    modulation: f32,
    send_db: f32,
    size: f32,
    predelay_ms: f32,
}

impl Default for Room {
    fn default() -> Self {
        Self::new(1.5)
    }
}

impl Room {
    /// A room that takes `decay_s` to fall by 60 dB at 1 kHz.
    pub fn new(decay_s: f32) -> Self {
        Self { decay_s, damping: 0.3, bass_ratio: 1.0, modulation: 0.0, send_db: 0.0, size: 1.0, predelay_ms: 0.0 }
    }

    /// The power of its reverb against that of its input, at 1 kHz.
    #[doc(hidden)]
    pub fn power_gain(decay_s: f32, size: f32) -> f32 {
        super::network::power_gain(decay_s, size)
    }

    tonegraph_graph::setters! {
        /// As [`Reverb::damping`](crate::Reverb::damping).
        damping: f32,
        /// As [`Reverb::bass_ratio`](crate::Reverb::bass_ratio).
        bass_ratio: f32,
        /// As [`Reverb::modulation`](crate::Reverb::modulation).
        modulation: f32,
        /// The gain on its input.
        send_db: f32,
        /// As [`Reverb::size`](crate::Reverb::size).
        size: f32,
        /// A wait before the first echoes, up to 100 ms.
        predelay_ms: f32,
    }
}

impl Node for Room {
    fn kind(&self) -> &str {
        "room"
    }

    fn ports(&self) -> Ports {
        Ports::converter(Layout::Mono, Width::Engine).input(Port::event("flush"))
    }

    fn params(&self) -> Vec<Param> {
        let own = [
            Param::gain("send_db", self.send_db),
            Param::new("size", self.size, 0.25..=LARGEST[0]),
            Param::new("predelay_ms", self.predelay_ms, 0.0..=LARGEST[1]),
        ];
        Tank::params([self.decay_s, self.damping, self.bass_ratio, self.modulation]).into_iter().chain(own).collect()
    }

    fn prepare(&self, setup: &Setup) -> Result<Box<dyn Processor>, NodeError> {
        Ok(Box::new(RoomProcessor {
            tank: Tank::new(LARGEST[0], LARGEST[1], setup.sample_rate),
            shape: LARGEST,
            fade: 1.0,
            flush: None,
            layout: setup.engine_layout,
            share: Tank::share(setup.engine_layout),
            sample_rate: setup.sample_rate,
            level: level(setup.simd),
        }))
    }

    fn memory_bytes(&self, setup: &Setup) -> usize {
        Tank::bytes(LARGEST[0], LARGEST[1], setup.sample_rate)
    }
}

struct RoomProcessor {
    tank: Tank,
    /// The size and the predelay that the tank has.
    shape: [f32; 2],
    fade: f32,
    flush: Option<Flush>,
    sample_rate: u32,
    layout: Layout,
    /// Each speaker's gain, for the same power in any layout.
    share: f32,
    level: Level,
}

/// A fade to silence. It goes by the engine's clock, since a room that is idle is not run.
struct Flush {
    frames: Range<u64>,
    first_gain: f32,
}

impl Flush {
    fn gain_at(&self, frame: u64) -> f32 {
        self.first_gain * (self.frames.end.saturating_sub(frame) as f32 / (self.frames.end - self.frames.start) as f32)
    }
}

impl RoomProcessor {
    /// Starts or ends a flush, and returns this block's gain.
    fn follow_flush(&mut self, io: &Io<'_>) -> Ramp {
        let now = io.frame();
        if self.flush.take_if(|flush| flush.frames.end <= now).is_some() {
            self.tank.clear();
        }
        for trigger in io.triggers(0) {
            let seconds = f64::from(trigger.value).max(SHORTEST_FLUSH_S);
            let end = now + seconds_to_frames(seconds.min(1e9), self.sample_rate).next_multiple_of(BLOCK_FRAMES as u64);
            let first_gain = self.flush.as_ref().map_or(1.0, |flush| flush.gain_at(now));
            self.flush = Some(Flush { frames: now..end, first_gain });
        }
        let ramp = |flush: &Flush| Ramp { start: flush.gain_at(now), end: flush.gain_at(now + BLOCK_FRAMES as u64) };
        self.flush.as_ref().map_or(Ramp::UNITY, ramp)
    }

    #[inline(always)]
    fn render<S: Simd>(&mut self, simd: S, io: &mut Io<'_>) {
        let flush = self.follow_flush(io);
        let shape = [io.param(5).end, io.param(6).end];
        let send = io.automation(4);
        let is_ringing = self.tank.tail() != Tail::NONE;
        if !is_ringing && send.steady() == Some(0.0) {
            return;
        } else if shape != self.shape && (!is_ringing || self.fade == 0.0) {
            self.tank.resize(shape[0], shape[1]);
            self.shape = shape;
            self.fade = 1.0;
        }
        let step = if shape == self.shape { FADE_PER_BLOCK } else { -FADE_PER_BLOCK };
        let fade = Ramp { start: self.fade, end: (self.fade + step).clamp(0.0, 1.0) };
        self.fade = fade.end;
        let mut input = Block::SILENT;
        input.add_scaled(&io.input(0)[0], Ramp::UNITY);
        send.scale(&mut input);
        self.tank.render(simd, [input; 2], io, self.layout, fade.times(flush).times(Ramp::steady(self.share)));
    }
}

impl Processor for RoomProcessor {
    fn process(&mut self, io: &mut Io<'_>) {
        dispatch!(self.level, simd => self.render(simd, io));
    }

    fn tail(&self) -> Tail {
        self.tank.tail()
    }

    fn reset(&mut self) {
        self.tank.reset();
        self.fade = 1.0;
        self.flush = None;
    }

    fn loudest_input(&self) -> f32 {
        super::LOUDEST_INPUT
    }
}
