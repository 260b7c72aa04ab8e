//! A binaural filter of its own, for each of the most important voices.

use super::ear_sums::EarSums;
use crate::fourier::Tile;
use crate::prefetch::prefetch_all_now;
use fearless_simd::{Level, Simd, dispatch};
use glam::Vec3;
use tonegraph_graph::voice::{Course, Destinations, LANES, Lane, Packet, PacketProcessor, VoiceStage};
use tonegraph_graph::{NodeError, Ramp, Setup};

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
        let window = fir::spectra_for(frames);
        let head = Head { phase: Phase::New, history: fir::History::new(frames) };
        Ok(Box::new(FilterProcessor {
            heads: vec![head; lanes],
            filters: vec![Tile::default(); lanes * 2 * window.len()],
            ears: hrtf.silent_ears(),
            hrtf,
            window,
            sums: EarSums::default(),
            level: level(setup.simd),
        }))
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
struct Head {
    phase: Phase,
    history: fir::History,
}

struct FilterProcessor {
    heads: Vec<Head>,
    /// For each lane, the left ear's parts and then the right's. They are too many for the cache, so they lie in the order of their use.
    filters: Vec<Tile>,
    hrtf: Hrtf,
    ears: Ears,
    window: Box<[Tile]>,
    sums: EarSums,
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
            let number = packet.index * LANES + index;
            let head = &mut self.heads[number];
            let phase = head.phase;
            let share = course.ramp(|at| at.own_filter);
            if share == Ramp::ZERO {
                head.phase = Phase::Idle;
                continue;
            }
            if matches!(phase, Phase::New | Phase::Idle) {
                head.history.clear();
            }

            head.history.slide(simd, &packet.wire[index], &mut self.window);
            prefetch_all_now(self.heads.get(number + 1..number + 2).unwrap_or_default());
            let mut gain = as_point(lane, packet.owed_gain[index].times(share));
            match phase {
                Phase::Idle => {
                    self.heads[number].phase = Phase::Listening;
                    continue;
                }
                Phase::Aimed(aimed) if !must_turn(aimed, course) => {}
                Phase::Aimed(_) => {
                    // The old filters fade out as the new ones fade in.
                    self.hear(simd, number, lane, Ramp { end: 0.0, ..gain }, packet.destinations);
                    self.aim(simd, number, course.now.direction);
                    gain.start = 0.0;
                }
                Phase::Listening => {
                    self.aim(simd, number, course.now.direction);
                    gain.start = 0.0;
                }
                Phase::New => self.aim(simd, number, course.now.direction),
            }
            self.hear(simd, number, lane, gain, packet.destinations);
        }
        self.sums.mix(simd, packet.destinations);
    }

    #[inline(always)]
    fn aim<S: Simd>(&mut self, simd: S, number: usize, direction: [f32; 3]) {
        self.hrtf.aim(direction, &mut self.ears);
        self.heads[number].phase = Phase::Aimed(direction);
        let parts = self.window.len();
        let filters = self.filters[2 * parts * number..].chunks_mut(parts);
        let taps = self.ears.taps.chunks(self.hrtf.taps());
        for ((filter, taps), delay) in filters.zip(taps).zip(self.ears.delays) {
            fir::transform_filter(simd, taps, (delay + 0.5) as usize, filter);
        }
    }

    #[inline(always)]
    fn hear<S: Simd>(&mut self, simd: S, number: usize, lane: &Lane, gain: Ramp, destinations: &mut Destinations) {
        let parts = self.window.len();
        let filters = &self.filters[2 * parts * number..][..2 * parts];
        lane.each_share(
            gain,
            #[inline(always)]
            |slot, gain| {
                self.sums.turn_to(simd, slot, destinations);
                self.sums.add(simd, &self.window, filters, gain);
            },
        );
    }
}
