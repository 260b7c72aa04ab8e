//! A head-related transfer function, ready to look up on the render thread.
//!
//! Its filters lie on an octahedron that is unfolded to a square, where a direction's neighbours are found without
//! trigonometry. They are of minimum phase with the delays kept apart, so blending them does not comb.

use fearless_simd::{Level, dispatch};
use std::fmt;
use std::sync::Weak;
use std::sync::{Arc, Mutex, PoisonError};

use glam::{Vec2, Vec3};
use tonegraph_graph::Setup;

use super::measurements::{Measurements, Response};
use super::minimum_phase::MinimumPhase;
use super::{bed_design, fir};
use crate::fourier::Tile;

/// MIT's KEMAR, by Bill Gardner and Keith Martin. `data/README.md` has its terms, and how it is made.
const KEMAR: &[u8] = include_bytes!("../../data/kemar.hrtf");
const SIDE: usize = 33;
const FILTER_SECONDS: f32 = 64.0 / 48_000.0;
/// A filter's length is a multiple of this.
const SECTION: usize = 32;
const LONGEST_DELAY_S: f32 = 0.001_3;

/// Every head that is alive, by its number less one. A [`Setup`] is plain data, so it names a head by that.
static HEADS: Mutex<Vec<Weak<Tables>>> = Mutex::new(Vec::new());

/// How each ear hears each direction, at one sample rate. Clones share the tables.
#[derive(Clone)]
pub struct Hrtf(Arc<Tables>);

/// The filters and the delays for one direction.
#[derive(Clone)]
pub(crate) struct Ears {
    /// The left ear's taps and then the right's.
    pub taps: Box<[f32]>,
    pub delays: [f32; 2],
}

struct Tables {
    sample_rate: u32,
    taps: usize,
    longest_delay: usize,
    /// For each point of the grid, the left ear's taps and then the right's.
    filters: Vec<f32>,
    delays: Vec<[f32; 2]>,
    /// The delay of a sound from all round.
    mean_delay: f32,
    bed_filters: Vec<Box<[Tile]>>,
}

impl Hrtf {
    /// The measured head that is built in.
    pub fn kemar(sample_rate: u32) -> Self {
        static LATEST: Mutex<Option<Hrtf>> = Mutex::new(None);
        let mut latest = LATEST.lock().unwrap_or_else(PoisonError::into_inner);
        latest.take_if(|latest| latest.0.sample_rate != sample_rate);
        latest.get_or_insert_with(|| Self::new(&Measurements::unpack(KEMAR), sample_rate)).clone()
    }

    /// The head in a SOFA file. The error says what is wrong with that.
    pub fn from_sofa(bytes: &[u8], sample_rate: u32) -> Result<Self, String> {
        Ok(Self::new(&super::sofa::read(bytes)?, sample_rate))
    }

    /// A symmetrical head's SOFA file, in the form of the one that is built in.
    #[doc(hidden)]
    pub fn pack(sofa: &[u8]) -> Result<Vec<u8>, String> {
        Ok(super::sofa::read(sofa)?.pack())
    }

    fn new(measurements: &Measurements, sample_rate: u32) -> Self {
        let rate = sample_rate as f32;
        let taps = ((FILTER_SECONDS * rate).round() as usize).next_multiple_of(SECTION).clamp(SECTION, 256);
        let designer = MinimumPhase::new(taps, rate);
        let left = onto_grid(&measurements.left, &designer);
        let right = match &measurements.right {
            Some(right) => onto_grid(right, &designer),
            None => left.chunks(SIDE).flat_map(|row| row.iter().rev().cloned()).collect(),
        };
        let points = || left.iter().zip(&right);
        let delays: Vec<_> =
            points().map(|(left, right)| [left.1, right.1].map(|s| s.min(LONGEST_DELAY_S) * rate)).collect();
        let mut hrtf = Tables {
            sample_rate,
            taps,
            longest_delay: (LONGEST_DELAY_S * rate) as usize + 2,
            filters: points().flat_map(|(left, right)| left.0.iter().chain(&right.0).copied()).collect(),
            mean_delay: delays.iter().flatten().sum::<f32>() / (2 * delays.len()) as f32,
            delays,
            bed_filters: Vec::new(),
        };
        let look_up = |direction: Vec3| {
            let mut ears = hrtf.silent_ears();
            hrtf.aim(direction.into(), &mut ears);
            ears
        };
        for filter in bed_design::filters(look_up, taps, hrtf.mean_delay, rate).chunks(taps) {
            let mut spectra = fir::spectra_for(taps);
            dispatch!(Level::baseline(), simd => fir::transform_filter(simd, filter, 0, &mut spectra));
            hrtf.bed_filters.push(spectra);
        }
        Self(Arc::new(hrtf))
    }

    /// The number by which an engine's nodes find it, for as long as it is held. It is never 0.
    #[doc(hidden)]
    pub fn number(&self) -> u64 {
        let mut heads = HEADS.lock().unwrap_or_else(PoisonError::into_inner);
        let own = Arc::downgrade(&self.0);
        let known = heads.iter().position(|head| head.ptr_eq(&own));
        let index = known.or_else(|| heads.iter().position(|head| head.strong_count() == 0)).unwrap_or(heads.len());
        if index == heads.len() {
            heads.push(Weak::new());
        }
        heads[index] = own;
        index as u64 + 1
    }

    /// That of an engine for headphones.
    pub(crate) fn of_engine(setup: &Setup) -> Option<Self> {
        let heads = HEADS.lock().unwrap_or_else(PoisonError::into_inner);
        heads.get(setup.head.checked_sub(1)? as usize)?.upgrade().map(Self)
    }

    /// Frames a second.
    pub fn sample_rate(&self) -> u32 {
        self.0.sample_rate
    }

    pub(crate) fn check_rate(&self, sample_rate: u32) -> Result<(), tonegraph_graph::NodeError> {
        match self.0.sample_rate == sample_rate {
            true => Ok(()),
            false => Err(format!("its HRTF is for {} Hz, not {sample_rate} Hz", self.0.sample_rate).into()),
        }
    }

    pub(crate) fn taps(&self) -> usize {
        self.0.taps
    }

    /// How many past frames a voice's filter can need.
    pub(crate) fn history_frames(&self) -> usize {
        self.0.taps + self.0.longest_delay
    }

    /// The left ear's filter for each channel of the bed.
    pub(crate) fn bed_filters(&self) -> &[Box<[Tile]>] {
        &self.0.bed_filters
    }

    pub(crate) fn silent_ears(&self) -> Ears {
        self.0.silent_ears()
    }

    /// A direction that is shorter than 1 is blended with a sound in the middle of the head.
    #[inline(always)]
    pub(crate) fn aim(&self, direction: [f32; 3], ears: &mut Ears) {
        self.0.aim(direction, ears);
    }
}

impl Tables {
    fn silent_ears(&self) -> Ears {
        Ears { taps: vec![0.0; 2 * self.taps].into(), delays: [0.0; 2] }
    }

    #[inline(always)]
    fn aim(&self, direction: [f32; 3], ears: &mut Ears) {
        let direction = Vec3::from(direction);
        let focus = direction.length().min(1.0);
        let place = (unfold(direction) + 1.0) * ((SIDE - 1) as f32 / 2.0);
        let column = (place.x as usize).min(SIDE - 2);
        let row = (place.y as usize).min(SIDE - 2);
        let across = place.x - column as f32;
        let down = place.y - row as f32;
        let first = row * SIDE + column;
        let corners = [
            (first, (1.0 - across) * (1.0 - down)),
            (first + 1, across * (1.0 - down)),
            (first + SIDE, (1.0 - across) * down),
            (first + SIDE + 1, across * down),
        ];
        ears.taps.fill(0.0);
        let centred = (1.0 - focus) * std::f32::consts::FRAC_1_SQRT_2;
        ears.taps[0] = centred;
        ears.taps[self.taps] = centred;
        ears.delays = [(1.0 - focus) * self.mean_delay; 2];
        for (point, share) in corners {
            let filters = &self.filters[point * 2 * self.taps..][..2 * self.taps];
            let share = share * focus;
            for (tap, filter) in ears.taps.iter_mut().zip(filters) {
                *tap += filter * share;
            }
            ears.delays = [0, 1].map(|ear| ears.delays[ear] + self.delays[point][ear] * share);
        }
    }
}

/// From −1 to 1 each way. Straight up is the middle, and straight down is every corner.
#[inline(always)]
fn unfold(direction: Vec3) -> Vec2 {
    let on_octahedron = direction / (direction.abs().element_sum() + 1e-20);
    let above = Vec2::new(on_octahedron.x, on_octahedron.z);
    if direction.y >= 0.0 { above } else { flip(above) }
}

/// Mirrors a place in the line of the horizon.
#[inline(always)]
fn flip(place: Vec2) -> Vec2 {
    Vec2::new((1.0 - place.y.abs()).copysign(place.x), (1.0 - place.x.abs()).copysign(place.y))
}

/// Each point's filter and delay: a blend of the measurements near it, or round the gap that it lies in.
fn onto_grid(responses: &[Response], designer: &MinimumPhase) -> Vec<(Vec<f32>, f32)> {
    let filters: Vec<_> = responses.iter().map(|response| designer.filter(response)).collect();
    let blend = |point: usize| {
        let place = Vec2::new((point % SIDE) as f32, (point / SIDE) as f32) / ((SIDE - 1) as f32 / 2.0) - 1.0;
        let up = 1.0 - place.abs().element_sum();
        let level = if up >= 0.0 { place } else { flip(place) };
        let direction = Vec3::new(level.x, up, level.y).normalize();
        let distances: Vec<_> =
            responses.iter().map(|near| near.direction.distance_squared(direction) + 1e-4).collect();
        let nearest = distances.iter().copied().fold(f32::INFINITY, f32::min);
        let mut filter = vec![0.0; filters[0].len()];
        let mut delay_s = 0.0;
        let mut total = 0.0;
        for (index, distance) in distances.iter().enumerate().filter(|(_, distance)| **distance < 4.0 * nearest) {
            let weight = (nearest / distance - 0.25) * (nearest / distance);
            for (tap, near) in filter.iter_mut().zip(&filters[index]) {
                *tap += near * weight;
            }
            delay_s += responses[index].delay_s * weight;
            total += weight;
        }
        (filter.into_iter().map(|tap| tap / total).collect(), delay_s / total)
    };
    (0..SIDE * SIDE).map(blend).collect()
}

impl PartialEq for Hrtf {
    fn eq(&self, other: &Self) -> bool {
        (&self.0.filters, &self.0.delays) == (&other.0.filters, &other.0.delays)
    }
}

impl fmt::Debug for Hrtf {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Hrtf").field("taps", &self.0.taps).finish_non_exhaustive()
    }
}
