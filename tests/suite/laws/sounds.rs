//! Random sounds, and the projects that hold them.

use std::f64::consts::{PI, TAU};

use fastrand::Rng;
use tonegraph::{Clip, Scene};

use crate::support::*;

pub const CLIP_RATES: [u32; 4] = [48_000, 44_100, 22_050, 96_000];

/// Definitions, with the clips that they name.
pub struct Project {
    pub text: String,
    clips: Vec<(String, Clip)>,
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
}

impl Project {
    pub fn new(random: &mut Rng, engine_keys: &str) -> Self {
        let resampler = random.choice(["fast", "good", "best"]).unwrap();
        let text = format!(
            "[engine]\noutput = 'mono'\nlimiter = false\nresampler = '{resampler}'\n{engine_keys}\n\
             [[bus]]\nname = 'inner'\nparent = 'sfx'\n"
        );
        Self { text, clips: Vec::new() }
    }

    /// Returns the clip's name, in quotes.
    pub fn add_clip(&mut self, clip: Clip) -> String {
        let name = format!("{}.wav", self.clips.len());
        self.clips.push((name.clone(), clip));
        format!("'{name}'")
    }

    /// Adds a sound with any of a lead-in, an ending, loops, and delayed and pitched layers. `keys` are more of its own.
    pub fn add_sound(&mut self, name: &str, keys: &str, demands: Demands, random: &mut Rng) {
        let looping = |random: &mut Rng| demands.is_endless || random.bool();
        let mut text = format!("[[sound]]\nname = '{name}'\n{keys}\nstream = STREAM\n");
        let length_s = if demands.is_long { 1.8 + random.f64() } else { short_s(random) };
        text += &format!("clips = [{}]\nloop = {}\n", self.add_clip(soft_clip(length_s, random)), looping(random));
        if !demands.is_unpitched {
            text += &format!("pitch = {}\n", pitch(random));
        }
        if !demands.is_endless && random.bool() {
            text += &format!("start = [{}]\n", self.add_clip(soft_clip(short_s(random), random)));
        }
        if !demands.is_endless && random.u8(..4) == 0 {
            text += &format!("end = [{}]\n", self.add_clip(soft_clip(short_s(random), random)));
        }
        for _ in 0..random.u8(..3) {
            let delay_ms = if random.bool() { 0.0 } else { 300.0 * random.f32() };
            text += &format!("[[sound.layer]]\nclips = [{}]\n", self.add_clip(soft_clip(short_s(random), random)));
            text += &format!("pitch = {}\ndelay_ms = {delay_ms}\nloop = {}\n", pitch(random), looping(random));
        }
        self.text += &text;
    }

    pub fn scene(&self, is_streamed: bool) -> Scene {
        let clips: Vec<_> = self.clips.iter().map(|(name, clip)| (&**name, clip)).collect();
        scene(&self.text.replace("STREAM", &is_streamed.to_string()), &clips).unwrap()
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
    Clip::new(rate, channels).unwrap()
}
