//! What every contender plays: looping mono noise, into stereo at 48 kHz.

pub const SAMPLE_RATE: u32 = 48_000;
pub const CALLBACK_FRAMES: usize = 256;
pub const BUSES: usize = 8;
/// The level of each output channel if every voice sounds. A contender that is far from it has skipped work.
pub const MIX_RMS: f32 = 0.04;
pub const UPDATE_FRAMES: usize = SAMPLE_RATE as usize / 60;

const CLIP_SECONDS: u32 = 2;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Kind {
    Mix,
    Pitched,
    Spatial,
    Hrtf,
    Bed,
}

/// Each one's name, kind, voices and distinct clips.
pub const WORKLOADS: &[(&str, Kind, usize, usize)] = &[
    ("mix", Kind::Mix, 256, 32),
    ("pitched", Kind::Pitched, 256, 32),
    ("spatial", Kind::Spatial, 256, 32),
    ("hrtf", Kind::Hrtf, 256, 32),
    ("bed", Kind::Bed, 256, 32),
    ("crowd", Kind::Pitched, 10_000, 32),
    ("distinct", Kind::Pitched, 256, 256),
    ("few", Kind::Mix, 1, 32),
    ("few", Kind::Mix, 16, 32),
    ("few", Kind::Pitched, 1, 32),
    ("few", Kind::Pitched, 16, 32),
];

#[derive(Clone)]
pub struct Voice {
    pub clip: usize,
    pub bus: usize,
    pub start_s: f64,
    pub amplitude: f32,
    pub pan: f32,
    pub pitch: f32,
    pub position: [f32; 3],
}

#[derive(Clone)]
pub struct Workload {
    pub kind: Kind,
    pub clip_rate: u32,
    /// Their samples are whole 32,768ths, as those of a 16-bit file are.
    pub clips: Vec<Vec<f32>>,
    /// An engine that could keep them as integers is to keep them as floats all the same.
    pub has_floats: bool,
    pub voices: Vec<Voice>,
}

pub fn to_16_bits(samples: &[f32]) -> Vec<i16> {
    samples.iter().map(|sample| (sample * 32_768.0) as i16).collect()
}

impl Workload {
    pub fn new(kind: Kind, voices: usize, clips: usize) -> Self {
        let mut random = fastrand::Rng::with_seed(1);
        let clip_rate = if kind == Kind::Mix { SAMPLE_RATE } else { 44_100 };
        let mut noise = |_| (0..CLIP_SECONDS * clip_rate).map(|_| f32::from(random.i16(..)) / 32_768.0).collect();
        let clips: Vec<_> = (0..clips).map(&mut noise).collect();
        let voice = |index: usize| {
            let distance = 2.0 + 8.0 * random.f32();
            let (sine, cosine) = libm::sincosf(7.0 * random.f32());
            Voice {
                clip: index % clips.len(),
                bus: index % BUSES,
                // A start between two frames would have some peers resample for good.
                start_s: f64::from(random.u32(..CLIP_SECONDS * clip_rate)) / f64::from(clip_rate),
                amplitude: MIX_RMS * (6.0 / voices as f32).sqrt(),
                pan: random.f32() * 1.8 - 0.9,
                pitch: if kind == Kind::Mix { 1.0 } else { 0.8 + 0.45 * random.f32() },
                position: [distance * sine, random.f32() - 0.5, distance * cosine],
            }
        };
        Self { kind, clip_rate, has_floats: false, voices: (0..voices).map(voice).collect(), clips }
    }

    pub fn is_moving(&self) -> bool {
        self.kind >= Kind::Spatial
    }

    pub fn positions(&self) -> Vec<[f32; 3]> {
        self.voices.iter().map(|voice| voice.position).collect()
    }
}

/// One update's move: a radian a second round the origin.
pub fn orbit(positions: &mut [[f32; 3]]) {
    let (sine, cosine) = libm::sincosf(1.0 / 60.0);
    for [x, _, z] in positions.iter_mut() {
        (*x, *z) = (*x * cosine - *z * sine, *x * sine + *z * cosine);
    }
}
