//! Random sounds, and the projects that hold them.

use std::f64::consts::{PI, TAU};

use fastrand::Rng;
use tonegraph::{Clip, Loader, Scene};

use crate::support::*;

pub const CLIP_RATES: [u32; 4] = [48_000, 44_100, 22_050, 96_000];

/// Definitions, with the clips that they name.
pub struct Project {
    pub text: String,
    clips: Vec<(String, Clip)>,
    /// Any others, by name.
    pub files: Vec<(&'static str, &'static str)>,
}

/// What a random sound must be.
#[derive(Clone, Copy, Default)]
pub struct Demands {
    /// Every part loops.
    pub is_endless: bool,
    /// Its own pitch is 1, so that the play's pitch alone sets the clock's rate.
    pub is_unpitched: bool,
    /// It lasts at least as long as a script is sent ahead, and then some, at any pitch.
    pub is_long: bool,
    /// Nothing in it has state that a seek or a spell as a virtual voice would start again, such as a phase or a filter's.
    pub is_stateless: bool,
}

/// A steady value, so that what is heard of `shaped` is its envelope alone.
const PATCHES: &str = "
    [[subgraph]]
    name = 'shaped'
    expose = { attack_ms = 'shape:attack_ms', decay_ms = 'shape:decay_ms', sustain = 'shape:sustain' }
    node = [
        { name = 'steady', kind = 'clip', clip = 'steady.wav', loop = true },
        { name = 'amp', kind = 'gain' },
        { name = 'shape', kind = 'envelope', release_ms = 150 },
    ]
    edge = [{ from = 'steady', to = 'amp' }, { from = 'amp', to = 'out' }, { from = 'shape', to = 'amp:scale' }]

    [[subgraph]]
    name = 'synth'
    expose = { attack_ms = 'shape:attack_ms', decay_ms = 'shape:decay_ms', sustain = 'shape:sustain' }
    node = [
        { name = 'buzz', kind = 'saw', frequency_hz = 180, gain_db = -20 },
        { name = 'hiss', kind = 'noise', gain_db = -30 },
        { name = 'sway', kind = 'lfo', rate_hz = 5, depth = 300 },
        { name = 'muffle', kind = 'lowpass', cutoff_hz = 900 },
        { name = 'amp', kind = 'gain' },
        { name = 'shape', kind = 'envelope', release_ms = 150 },
    ]
    edge = [
        { from = 'buzz', to = 'muffle' }, { from = 'hiss', to = 'muffle' }, { from = 'sway', to = 'muffle:cutoff_hz' },
        { from = 'muffle', to = 'amp' }, { from = 'amp', to = 'out' }, { from = 'shape', to = 'amp:scale' },
    ]
";
const LAYER_KEYS: [&str; 5] = [
    "",
    "",
    "chance = 0.6\n",
    "bus = 'voice'\n",
    "random_gain_db = [-6, 0]\nrandom_pitch = [0.8, 1.2]\nrandom_delay_ms = [0, 80]\n",
];

/// The first has no state.
const EFFECTS: [&str; 4] = [
    "{ kind = 'gain', gain_db = -3 }",
    "{ kind = 'highpass', cutoff_hz = 400 }",
    "{ kind = 'delay', time_ms = 30.3, feedback = 0.4, mix = 0.5, max_time_ms = 50 }",
    "{ kind = 'chorus' }, { kind = 'pan', pan = 0.4 }",
];

impl Project {
    pub fn new(random: &mut Rng, engine_keys: &str) -> Self {
        let resampler = random.choice(["fast", "good", "best"]).unwrap();
        let text = format!(
            "[engine]\noutput = 'mono'\nlimiter = false\nresampler = '{resampler}'\n{engine_keys}\n\
             [[bus]]\nname = 'inner'\nparent = 'sfx'\n{PATCHES}"
        );
        Self { text, files: Vec::new(), clips: vec![("steady.wav".into(), clip(vec![0.2; 1000]))] }
    }

    /// Returns the clip's name, in quotes.
    pub fn add_clip(&mut self, clip: Clip) -> String {
        let name = format!("{}.wav", self.clips.len());
        self.clips.push((name.clone(), clip));
        format!("'{name}'")
    }

    /// Adds a sound with any of a lead-in, an ending, loops, effects, and delayed and pitched layers of clips and sources.
    /// `keys` are more of its own.
    pub fn add_sound(&mut self, name: &str, keys: &str, demands: Demands, random: &mut Rng) {
        let looping = |random: &mut Rng| demands.is_endless || random.bool();
        let keeping = ["stream", "compressed"][self.clips.len() % 2];
        let mut text = format!("[[sound]]\nname = '{name}'\n{keys}\n{keeping} = STREAM\n");
        let length_s = if demands.is_long { 1.8 + random.f64() } else { short_s(random) };
        text += &format!("{}\nloop = {}\n", self.clips_or_source(length_s, demands, random), looping(random));
        if random.u8(..3) == 0 {
            text += &format!(
                "effects = [{}]\n",
                if demands.is_stateless { EFFECTS[0] } else { random.choice(EFFECTS).unwrap() }
            );
        }
        if !demands.is_unpitched {
            text += &format!("pitch = {}\n", pitch(random));
        }
        if !demands.is_endless && random.bool() {
            text += &format!("start = [{}]\n", self.add_clip(soft_clip(short_s(random), random)));
        }
        if !demands.is_endless && random.u8(..4) == 0 {
            text += &format!("end = [{}]\n", self.add_clip(soft_clip(short_s(random), random)));
        }
        if random.u8(..4) == 0 {
            text += "sends = [{ to = 'ambient', gain_db = -9 }]\n";
        }
        if random.u8(..4) == 0 {
            text += &format!("markers = {{ mark = {} }}\n", 0.05 * random.f32());
        }
        for _ in 0..random.u8(..3) {
            let delay_ms = if random.bool() { 0.0 } else { 300.0 * random.f32() };
            text += &format!("[[sound.layer]]\n{}\n", self.clips_or_source(short_s(random), demands, random));
            text += &format!("pitch = {}\ndelay_ms = {delay_ms}\nloop = {}\n", pitch(random), looping(random));
            text += random.choice(LAYER_KEYS).unwrap();
        }
        self.text += &text;
    }

    /// Adds a sound that may be made of others, which are named `NAME_0` and so on.
    pub fn add_family(&mut self, name: &str, keys: &str, demands: Demands, random: &mut Rng) {
        if random.u8(..3) > 0 {
            return self.add_sound(name, keys, demands, random);
        }
        let mut text = format!("[[sound]]\nname = '{name}'\n{keys}\nsounds = ['{name}_0']\n");
        self.add_family(&format!("{name}_0"), "", demands, random);
        if random.bool() {
            self.add_sound(&format!("{name}_1"), "", demands, random);
            text += &format!("[[sound.layer]]\nsounds = ['{name}_1']\ndelay_ms = {}\n", random.u32(..200));
            text += random.choice(LAYER_KEYS).unwrap();
        }
        self.text += &text;
    }

    /// Adds a scattered sound, alone or as a layer over a loop.
    pub fn add_scattered(&mut self, name: &str, random: &mut Rng) {
        let [call, bed] = [(); 2].map(|()| self.add_clip(soft_clip(short_s(random), random)));
        let ring = random.choice(["", ", distance_m = [1, 9]"]).unwrap();
        let keys = format!("clips = [{call}]\nstream = STREAM\nscatter = {{ every_s = [0.05, 0.4]{ring} }}");
        self.text += &match random.bool() {
            true => format!("[[sound]]\nname = '{name}'\n{keys}\n"),
            false => format!(
                "[[sound]]\nname = '{name}_call'\n{keys}\n[[sound]]\nname = '{name}'\nmax_distance_m = 20\n\
                layer = [{{ clips = [{bed}], loop = true }}, {{ sounds = ['{name}_call'] }}]\n"
            ),
        };
    }

    fn clips_or_source(&mut self, length_s: f64, demands: Demands, random: &mut Rng) -> String {
        if random.u8(..3) > 0 {
            return format!("clips = [{}]", self.add_clip(soft_clip(length_s, random)));
        }
        let kind = if demands.is_stateless || random.bool() { "shaped" } else { "synth" };

        let attack_ms = (1000.0 * length_s * random.f64()).round().max(10.0);
        let decay_ms = (1000.0 * length_s - attack_ms).round().max(10.0);
        let sustain = random.choice([0.0, 0.0, 0.5]).unwrap();
        format!("source = {{ kind = '{kind}', attack_ms = {attack_ms}, decay_ms = {decay_ms}, sustain = {sustain} }}")
    }

    /// With `is_streamed`, its sounds are streamed or compressed.
    pub fn scene(&self, is_streamed: bool) -> Scene {
        let clips: Vec<_> = self.clips.iter().map(|(name, clip)| (&**name, clip)).collect();
        let loader = self.files.iter().fold(Loader::new(), |loader, &(name, text)| loader.embed(name, text));
        scene_beside(loader, &self.text.replace("STREAM", &is_streamed.to_string()), &clips).unwrap()
    }
}

/// Often 1, since a clip that needs no resampler takes another path.
pub fn pitch(random: &mut Rng) -> f32 {
    if random.bool() { 1.0 } else { 0.5 + 1.5 * random.f32() }
}

/// Three tones, so that no stretch is like another.
pub fn chord(rate: u32, frames: usize, random: &mut Rng) -> Vec<f32> {
    let tones = [(); 3].map(|()| TAU * (200.0 + 2500.0 * random.f64()) / f64::from(rate));
    let sample = |frame: usize| tones.iter().map(|step| 0.08 * libm::sin(step * frame as f64)).sum::<f64>();
    (0..frames).map(|frame| sample(frame) as f32).collect()
}

fn short_s(random: &mut Rng) -> f64 {
    0.05 + 0.45 * random.f64()
}

/// It rises from silence and falls back, so it has no edge whose ring depends on what lies beyond.
fn soft_clip(length_s: f64, random: &mut Rng) -> Clip {
    let rate = random.choice(CLIP_RATES).unwrap();
    let frames = (length_s * f64::from(rate)) as usize;
    let mut channels: Vec<_> = (0..random.usize(1..=2)).map(|_| chord(rate, frames, random)).collect();
    for (frame, sample) in channels.iter_mut().flat_map(|channel| channel.iter_mut().enumerate()) {
        *sample *= libm::pow(libm::sin(PI * frame as f64 / frames as f64), 2.0) as f32;
    }
    clip_with(rate, channels, frames.is_multiple_of(2))
}
