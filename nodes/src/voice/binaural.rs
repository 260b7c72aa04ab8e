//! A binaural filter of its own, for each of the most important voices.

use fearless_simd::{Level, Simd, dispatch};
use glam::Vec3;
use tonegraph_graph::voice::{Course, LANES, Packet, PacketProcessor, VoiceStage};
use tonegraph_graph::{BLOCK_FRAMES, Block, NodeError, Ramp, Setup};

use super::as_point;
use crate::Hrtf;
use crate::simd::level;
use crate::spatial::{Ears, fir};

/// Whether what was aimed at `aimed` must turn. That costs a crossfade, so it waits for 3° or the end of the move.
#[inline(always)]
pub(super) fn must_turn(aimed: [f32; 3], course: &Course) -> bool {
    let error = Vec3::from(aimed).distance_squared(course.now.direction.into());
    error > if course.has_arrived() { 0.0 } else { 0.05 * 0.05 }
}

pub(crate) struct OwnFilter(pub Hrtf);

impl VoiceStage for OwnFilter {
    fn kind(&self) -> &str {
        "hrtf"
    }

    fn settings(&self) -> String {
        format!("taps={}", self.0.taps())
    }

    fn needs_placement(&self) -> bool {
        true
    }

    fn prepare(&self, setup: &Setup, lanes: usize) -> Result<Box<dyn PacketProcessor>, NodeError> {
        let hrtf = self.0.clone();
        let frames = self.0.history_frames();
        hrtf.check_rate(setup.sample_rate)?;
        let head = EarFilters { phase: Phase::New, ears: hrtf.silent_ears(), history: vec![0.0; frames].into() };
        let window = vec![0.0; frames + BLOCK_FRAMES];
        let spare = hrtf.silent_ears();
        Ok(Box::new(FilterProcessor { heads: vec![head; lanes], hrtf, window, spare, level: level(setup.simd) }))
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    /// Its voice has yet to sound, so there is no past to know.
    New,
    /// Its history is stale.
    Idle,
    /// It has spent a block in silence, to learn its history.
    Listening,
    Aimed([f32; 3]),
}

#[derive(Clone)]
struct EarFilters {
    phase: Phase,
    ears: Ears,
    history: Box<[f32]>,
}

struct FilterProcessor {
    heads: Vec<EarFilters>,
    hrtf: Hrtf,
    window: Vec<f32>,
    spare: Ears,
    level: Level,
}

impl PacketProcessor for FilterProcessor {
    fn start(&mut self, lane: usize) {
        self.heads[lane].phase = Phase::New;
    }

    fn process(&mut self, packet: &mut Packet<'_>) {
        dispatch!(self.level, simd => self.filter_lanes(simd, packet));
    }
}

impl FilterProcessor {
    #[inline(always)]
    fn filter_lanes<S: Simd>(&mut self, simd: S, packet: &mut Packet<'_>) {
        for index in packet.placed {
            let lane = &packet.lanes[index];
            let course = &packet.courses[index];
            let head = &mut self.heads[packet.index * LANES + index];
            let share = course.ramp(|at| at.own_filter);
            if share == Ramp::ZERO {
                head.phase = Phase::Idle;
                continue;
            } else if head.phase == Phase::New {
                head.history.fill(0.0);
            }
            fir::slide(&mut head.history, &packet.wire[index], &mut self.window);
            let mut gain = as_point(lane, packet.owed_gain[index].times(share));
            let is_turning = match std::mem::replace(&mut head.phase, Phase::Aimed(course.now.direction)) {
                Phase::Idle => {
                    head.phase = Phase::Listening;
                    continue;
                }
                Phase::Aimed(aimed) if must_turn(aimed, course) => {
                    std::mem::swap(&mut head.ears, &mut self.spare);
                    self.hrtf.aim(course.now.direction, &mut head.ears);
                    true
                }
                aimed @ Phase::Aimed(_) => {
                    head.phase = aimed;
                    false
                }
                first => {
                    gain.start *= f32::from(first == Phase::New);
                    self.hrtf.aim(course.now.direction, &mut head.ears);
                    false
                }
            };
            let mut heard = hear(simd, &head.ears, &self.window);
            if is_turning {
                for (new, old) in heard.iter_mut().zip(&hear(simd, &self.spare, &self.window)) {
                    for frame in 0..BLOCK_FRAMES {
                        new[frame] = Ramp { start: old[frame], end: new[frame] }.at(frame);
                    }
                }
            }
            for (slot, gain) in lane.shares(gain) {
                let channels = packet.destinations.mix_into(slot);
                for (ear, heard) in heard.iter().enumerate() {
                    channels[ear.min(channels.len() - 1)].add_scaled(heard, gain);
                }
            }
        }
    }
}

#[inline(always)]
fn hear<S: Simd>(simd: S, ears: &Ears, window: &[f32]) -> [Block; 2] {
    let mut heard = [Block::SILENT; 2];
    for ((output, taps), delay) in heard.iter_mut().zip(ears.taps.chunks(ears.taps.len() / 2)).zip(ears.delays) {
        fir::add_filtered(simd, taps, &window[..window.len() - (delay + 0.5) as usize], output);
    }
    heard
}
