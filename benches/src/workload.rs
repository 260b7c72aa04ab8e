//! What every contender plays: looping mono noise, panned into stereo at 48 kHz.

pub const SAMPLE_RATE: u32 = 48_000;
pub const CALLBACK_FRAMES: usize = 256;
pub const BUSES: usize = 8;
/// The level of each output channel if every voice sounds. A contender that is far from it has skipped work.
pub const MIX_RMS: f32 = 0.04;

const CLIPS: usize = 32;
const CLIP_SECONDS: u32 = 2;

pub struct Voice {
    pub clip: usize,
    pub bus: usize,
    pub start_s: f64,
    pub amplitude: f32,
    pub pan: f32,
    pub pitch: f32,
}

pub struct Workload {
    pub name: &'static str,
    pub clip_rate: u32,
    pub clips: Vec<Vec<f32>>,
    pub voices: Vec<Voice>,
}

impl Workload {
    pub fn all() -> impl Iterator<Item = Self> {
        let sizes = |name| [1, 16, 256, 2048].map(|voices| (name, voices));
        sizes("mix").into_iter().chain(sizes("pitched")).map(|(name, voices)| Self::new(name, voices))
    }

    fn new(name: &'static str, voices: usize) -> Self {
        let mut random = fastrand::Rng::with_seed(1);
        let is_pitched = name == "pitched";
        let clip_rate = if is_pitched { 44_100 } else { SAMPLE_RATE };
        let mut noise = || (0..CLIP_SECONDS * clip_rate).map(|_| random.f32() * 2.0 - 1.0).collect();
        let clips = (0..CLIPS).map(|_| noise()).collect();
        let voice = |index: usize| Voice {
            clip: index % CLIPS,
            bus: index % BUSES,
            start_s: random.f64() * f64::from(CLIP_SECONDS),
            amplitude: MIX_RMS * (6.0 / voices as f32).sqrt(),
            pan: random.f32() * 1.8 - 0.9,
            pitch: if is_pitched { 0.8 + 0.45 * random.f32() } else { 1.0 },
        };
        Self { name, clip_rate, clips, voices: (0..voices).map(voice).collect() }
    }

    pub fn is_pitched(&self) -> bool {
        self.clip_rate != SAMPLE_RATE
    }
}
