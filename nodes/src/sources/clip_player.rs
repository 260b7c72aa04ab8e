//! A clip as a node of the graph.

use fearless_simd::{Level, dispatch};
use serde::{Deserialize, Serialize};
use tonegraph_graph::units::seconds_to_frames;
use tonegraph_graph::voice::Head;
use tonegraph_graph::voice::stretch::{Stretch, add_channels};
use tonegraph_graph::{
    BLOCK_FRAMES, Block, Clip, ClipLoader, ClipRef, Io, Layout, Node, NodeError, Param, Playhead, Port, Ports,
    Processor, Ramp, Setup, Tail, Trigger,
};

use crate::resample::{Reader, Resampler, Source};
use crate::simd::level;

/// How many plays can sound at once, and how many more can be fading out.
const OVERLAP: usize = 4;
const FADE_SECONDS: f32 = 0.01;

/// Plays one clip, from the moment it is added or each time that its event input `trigger` fires.
///
/// A trigger's value is the play's amplitude, and 0 ends a loop. Up to four plays overlap; a fifth fades out the oldest.
/// For sounds that come and go, and to seek or pause them, play voices instead.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ClipPlayer {
    clip: ClipRef,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    alternatives: Vec<ClipRef>,
    #[serde(default)]
    gain_db: f32,
    #[serde(default = "normal_pitch")]
    pitch: f32,
    #[serde(default)]
    start_s: f64,
    #[serde(default, rename = "loop")]
    looping: bool,
    #[serde(default = "yes")]
    autoplay: bool,
    #[serde(default)]
    resampler: Resampler,
}

fn normal_pitch() -> f32 {
    1.0
}

fn yes() -> bool {
    true
}

impl ClipPlayer {
    /// Plays `clip` once, as soon as the node is added.
    pub fn new(clip: &Clip) -> Self {
        let resampler = Resampler::default();
        Self {
            clip: clip.into(),
            alternatives: Vec::new(),
            gain_db: 0.0,
            pitch: 1.0,
            start_s: 0.0,
            looping: false,
            autoplay: true,
            resampler,
        }
    }

    /// Adds a clip that a [`Selector`](crate::Selector) can choose instead.
    pub fn alternative(mut self, clip: &Clip) -> Self {
        self.alternatives.push(clip.into());
        self
    }

    fn clips(&self) -> impl Iterator<Item = &ClipRef> {
        std::iter::once(&self.clip).chain(&self.alternatives)
    }

    tonegraph_graph::setters! {
        /// The level.
        gain_db: f32,
        /// The speed, as a ratio.
        pitch: f32,
        /// Where in the clip each play starts.
        start_s: f64,
        /// Whether it repeats, between the clip's loop points if it has any. In a file, the key is `loop`.
        looping: bool,
        /// Whether it plays without waiting for a trigger.
        autoplay: bool,
        /// How it reads at another pitch or sample rate.
        resampler: Resampler,
    }
}

impl Node for ClipPlayer {
    fn kind(&self) -> &str {
        "clip"
    }

    fn ports(&self) -> Ports {
        Ports::source(self.clip.clip().map_or(Layout::Mono, Clip::layout)).input(Port::event("trigger"))
    }

    fn params(&self) -> Vec<Param> {
        vec![Param::gain("gain_db", self.gain_db), Param::new("pitch", self.pitch, 0.001..=1000.0)]
    }

    fn prepare(&self, setup: &Setup) -> Result<Box<dyn Processor>, NodeError> {
        if !(self.start_s >= 0.0 && self.start_s.is_finite()) {
            return Err(format!("`start_s` is {}, and must be 0 or more", self.start_s).into());
        }
        let mut clips = Vec::new();
        for clip in self.clips() {
            let clip = clip.clip()?;
            if clip.layout() != self.clip.clip()?.layout() {
                return Err(
                    format!("`alternatives` must have the layout of `clip`, and `{}` has not", clip.name()).into()
                );
            }
            let mut start = Playhead::new(clip.frames(), self.looping.then(|| clip.loop_frames()));
            start.move_to(i128::from(seconds_to_frames(self.start_s, clip.sample_rate())) << 32);
            clips.push((clip.clone(), start));
        }
        Ok(Box::new(ClipProcessor {
            autoplays: self.autoplay,
            is_new: true,
            clips,
            plays: Vec::with_capacity(2 * OVERLAP),
            fades_in: self.start_s > 0.0,
            reader: Reader::new(self.resampler),
            level: level(setup.simd),
            sample_rate: setup.sample_rate,
        }))
    }

    fn length_s(&self, params: &[f32], pitch: f32) -> Option<f64> {
        let longest_s = self.clips().filter_map(|clip| clip.clip().ok()).map(Clip::duration_s).fold(0.0, f64::max);
        (!self.looping).then(|| (longest_s - self.start_s).max(0.0) / f64::from(params[1] * pitch))
    }

    fn follows_voice(&self) -> bool {
        true
    }

    fn memory_bytes(&self, _: &Setup) -> usize {
        Reader::BYTES
    }

    fn load(&mut self, clips: &dyn ClipLoader) -> Result<(), NodeError> {
        std::iter::once(&mut self.clip).chain(&mut self.alternatives).try_for_each(|clip| clip.load(clips))
    }

    fn loaded_clips(&self) -> Vec<tonegraph_graph::Clip> {
        self.clips().filter_map(|clip| clip.clip().ok().cloned()).collect()
    }

    fn may_hide_state(&self) -> bool {
        false
    }
}

struct Playback {
    playhead: Playhead,
    choice: usize,
    pitch: f32,
    silent_frames: usize,
    amplitude: f32,
    /// What the amplitude loses in each block.
    fade: f32,
    /// How far it has faded in.
    rise: f32,
    /// It is set once its voice has had a tempo.
    stretch: Option<Stretch>,
}

impl Playback {
    /// The heads of its time stretch in a block of `frames`, if it needs one.
    fn heads(&mut self, clip: &Clip, tempo: f32, frames: usize) -> Option<[Head; 2]> {
        self.stretch.take_if(|stretch| tempo == 1.0 && stretch.is_home());
        let stretch = if tempo == 1.0 { self.stretch.as_mut()? } else { self.stretch.get_or_insert_default() };
        let playhead = self.playhead;
        let read = |from: i64, sum: &mut [f32]| add_channels(clip, &playhead.shifted(from << 32, Playhead::ONE), sum);
        Some(stretch.advance(&playhead, tempo, frames, read))
    }
}

struct ClipProcessor {
    autoplays: bool,
    /// It has yet to render a block.
    is_new: bool,
    /// Each with the playhead that a play starts from.
    clips: Vec<(Clip, Playhead)>,
    /// Oldest first.
    plays: Vec<Playback>,
    /// A start partway through a clip would click.
    fades_in: bool,
    reader: Reader,
    level: Level,
    sample_rate: u32,
}

impl ClipProcessor {
    fn fade_per_block(&self) -> f32 {
        BLOCK_FRAMES as f32 / (FADE_SECONDS * self.sample_rate as f32)
    }
    /// `mean_pitch` is how fast the clip has run since a trigger that lies in the past.
    fn hear(&mut self, trigger: Trigger, mean_pitch: f64) {
        let is_start = trigger.value > 0.0;
        let choice = trigger.choice % self.clips.len();
        let (clip, mut start) = (&self.clips[choice].0, self.clips[choice].1);
        let speed = mean_pitch * f64::from(trigger.pitch) * f64::from(clip.sample_rate()) / f64::from(self.sample_rate);
        let skipped = trigger.age_frames * speed * Playhead::ONE as f64;
        if skipped > 0.0 {
            start.move_to(i128::from(start.position()).saturating_add(skipped as i128));
        }
        let kept = if start.is_looping() { 0 } else { OVERLAP - usize::from(is_start) };
        let fade_per_block = self.fade_per_block();
        for play in self.plays.iter_mut().rev().filter(|play| play.fade == 0.0).skip(kept) {
            // One that was ended in the past has faded by now.
            play.amplitude = if trigger.age_frames > 0.0 { 0.0 } else { play.amplitude };
            play.fade = play.amplitude * fade_per_block;
        }
        if is_start {
            if self.plays.len() == 2 * OVERLAP {
                self.plays.remove(0);
            }
            self.plays.push(Playback {
                playhead: start,
                choice,
                pitch: trigger.pitch,
                silent_frames: trigger.offset,
                amplitude: trigger.value,
                fade: 0.0,
                rise: if self.fades_in { 0.0 } else { 1.0 },
                stretch: None,
            });
        }
    }
}

impl Processor for ClipProcessor {
    fn process(&mut self, io: &mut Io<'_>) {
        let voice = io.voice();
        let start = voice.start.unwrap_or_default();
        let mean_pitch = f64::from(io.mean_param(1)) * start.mean_pitch;
        if self.is_new && self.autoplays {
            self.hear(Trigger::new(start.offset, 1.0).aged(start.elapsed_frames), mean_pitch);
        }
        self.is_new = false;
        for &trigger in io.triggers(0).iter() {
            self.hear(trigger, mean_pitch);
        }
        let gain = io.automation(0);
        let pitch = io.param(1).end * voice.pitch.end * voice.stretch;
        let outputs = io.output(0);
        let mut block = Block::SILENT;
        let fade_per_block = self.fade_per_block();
        self.plays.retain_mut(|play| {
            let clip = &self.clips[play.choice].0;
play.playhead.set_pitch(pitch * play.pitch, clip.sample_rate(), self.sample_rate);
            let amplitude = Ramp { start: play.amplitude, end: (play.amplitude - play.fade).max(0.0) };
            // A ramp spans a whole block, so it can't start partway through one.
let step = if play.silent_frames > 0 { 0.0 } else { fade_per_block };
let rise = Ramp { start: play.rise, end: (play.rise + step).min(1.0) };
let before = play.playhead;
let silent_frames = std::mem::take(&mut play.silent_frames);
let heads = play.heads(clip, voice.stretch, BLOCK_FRAMES - silent_frames);
            let mut end = None;
            for (channel, output) in outputs.iter_mut().enumerate() {
                play.playhead = before;
                let source = Source::whole(clip.samples(channel));
                let reader = &mut self.reader;
                end = dispatch!(self.level, simd => match &heads {
                    Some(heads) => reader.play_heads(simd, (source, &[]), &mut play.playhead, heads, silent_frames, &mut block),
                    None => reader.play(simd, source, &mut play.playhead, silent_frames, &mut block),
                });
                output.add_scaled(&block, amplitude.times(rise));
            }
            play.amplitude = amplitude.end;
            play.rise = rise.end;
            end.is_none() && play.amplitude > 0.0
        });
        for output in outputs {
            gain.scale(output);
        }
    }

    fn tail(&self) -> Tail {
        let is_about_to_play = self.is_new && self.autoplays;
        if self.plays.is_empty() && !is_about_to_play { Tail::NONE } else { Tail::Endless }
    }

    fn reset(&mut self) {
        self.plays.clear();
        self.is_new = true;
    }
}
