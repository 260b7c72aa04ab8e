//! Picks one of several clips, with a gain and a pitch.

use serde::{Deserialize, Serialize};
use tonegraph_graph::units::db_to_amplitude;
use tonegraph_graph::{Io, Node, NodeError, Port, Ports, Processor, Setup, Tail, random};

/// How one of several clips is picked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Select {
    /// Each as likely as the next, unless there are weights.
    #[default]
    Random,
    /// In proportion to their weights.
    Weighted,
    /// In turn.
    Sequence,
    /// Each once in every round, in a new order, and never twice running.
    Shuffle,
    /// Always the first.
    First,
}

tonegraph_graph::deserialize_in_any_case!(Select: Random, Weighted, Sequence, Shuffle, First);

/// The outcome of a [`Selector::pick`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Pick {
    /// Which clip.
    pub choice: usize,
    /// The gain to add.
    pub gain_db: f32,
    /// The ratio to multiply the pitch by.
    pub pitch: f32,
}

/// Gives each trigger a choice of clip, a gain and a pitch, for a [`ClipPlayer`](crate::ClipPlayer) with `alternatives`.
///
/// Each variant of each sound has one of these too. A pick depends only on the seed and the count, so the engine asks
/// for it ahead of time, when it must know which file to stream or how long a line lasts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Selector {
    select: Select,
    choices: usize,
    weights: Vec<f32>,
    random_gain_db: [f32; 2],
    random_pitch: [f32; 2],
}

impl Default for Selector {
    fn default() -> Self {
        Self::new(Select::Random, 1)
    }
}

impl Selector {
    /// Picks among this many clips.
    pub fn new(select: Select, choices: usize) -> Self {
        Self { select, choices, weights: Vec::new(), random_gain_db: [0.0; 2], random_pitch: [1.0; 2] }
    }

    tonegraph_graph::setters! {
        /// The odds of each choice.
        weights: Vec<f32>,
        /// The least and the most gain.
        random_gain_db: [f32; 2],
        /// The least and the most pitch.
        random_pitch: [f32; 2],
    }

    /// The key at fault, and why.
    #[doc(hidden)]
    pub fn check(&self) -> Result<(), (&'static str, String)> {
        let is_span =
            |[least, most]: [f32; 2], lowest: f32, highest: f32| lowest <= least && least <= most && most <= highest;
        let weights = self.weights.len();
        let choices = self.choices;
        let are_odds = self.weights.iter().all(|weight| (0.0..1e30).contains(weight))
            && self.weights.iter().any(|&weight| weight > 0.0);
        Err(match self.select {
            _ if !(1..=65_536).contains(&choices) => ("choices", "there must be from 1 to 65536".into()),
            Select::Random | Select::Weighted if weights > 0 && weights != choices => {
                ("weights", format!("there are {weights} of them for {choices} clips"))
            }
            Select::Sequence | Select::Shuffle | Select::First if weights > 0 => {
                ("weights", "they need `select = \"weighted\"`".into())
            }
            _ if weights > 0 && !are_odds => ("weights", "they must be 0 or more, and not all 0".into()),
            _ if !is_span(self.random_gain_db, -120.0, 120.0) => {
                ("random_gain_db", "it is the least and then the most, in decibels".into())
            }
            _ if !is_span(self.random_pitch, 0.01, 100.0) => {
                ("random_pitch", "it is the least and then the most, as ratios above 0".into())
            }
            _ => return Ok(()),
        })
    }

    /// The pick after `count` earlier ones.
    #[doc(hidden)]
    pub fn pick(&self, seed: u64, count: u64) -> Pick {
        let within = |[least, most]: [f32; 2], purpose: u64| least + (most - least) * draw(seed, count, purpose);
        Pick {
            choice: self.choose(seed, count),
            gain_db: within(self.random_gain_db, 1),
            pitch: within(self.random_pitch, 2),
        }
    }

    /// The same without a gain or a pitch.
    #[doc(hidden)]
    pub fn choose(&self, seed: u64, count: u64) -> usize {
        let choices = self.choices.max(1) as u64;

        let choice = match self.select {
            Select::First => 0,
            Select::Sequence => count % choices,
            Select::Shuffle => shuffled(seed, count, choices),
            _ if self.weights.is_empty() => random::nth(seed, count.wrapping_mul(3)) % choices,
            _ => {
                let mut left = draw(seed, count, 0) * self.weights.iter().sum::<f32>();
                let is_hit = |weight: &f32| {
                    left -= weight;
                    left < 0.0
                };
                self.weights
                    .iter()
                    .position(is_hit)
                    .or(self.weights.iter().rposition(|&weight| weight > 0.0))
                    .unwrap_or(0) as u64
            }
        };
        choice as usize
    }
}

/// Each pick has three numbers from 0 to 1: for its choice, its gain and its pitch.
fn draw(seed: u64, count: u64, purpose: u64) -> f32 {
    random::unit(seed, count.wrapping_mul(3) + purpose)
}

fn shuffled(seed: u64, count: u64, choices: u64) -> u64 {
    if choices <= 2 {
        return (random::nth(seed, 0) % 2 + count) % choices;
    }
    // Follows one place back through a Fisher-Yates shuffle, which needs no memory.
    let at = |round: u64, place: u64| {
        let swap = |place: u64, step: u64| match random::nth(random::nth(!seed, round), step) % (step + 1) {
            other if place == step => other,
            other if place == other => step,
            _ => place,
        };
        (1..choices).fold(place, swap)
    };
    let round = count / choices;
    let place = count % choices;
    let would_repeat = place < 2 && round > 0 && at(round, 0) == at(round - 1, choices - 1);
    at(round, if would_repeat { 1 - place } else { place })
}

impl Node for Selector {
    fn kind(&self) -> &str {
        "selector"
    }

    fn ports(&self) -> Ports {
        Ports::new().input(Port::event("in")).output(Port::event("out"))
    }

    fn prepare(&self, setup: &Setup) -> Result<Box<dyn Processor>, NodeError> {
        self.check().map_err(|(key, cause)| format!("`{key}`: {cause}"))?;
        Ok(Box::new(SelectorProcessor { selector: self.clone(), seed: setup.seed, count: 0 }))
    }

    fn may_hide_state(&self) -> bool {
        false
    }
}

struct SelectorProcessor {
    selector: Selector,
    seed: u64,
    count: u64,
}

impl Processor for SelectorProcessor {
    fn process(&mut self, io: &mut Io<'_>) {
        if let Some(start) = io.voice().start {
            self.seed = start.seed;
        }
        for mut trigger in io.triggers(0).iter().copied() {
            if trigger.value > 0.0 {
                let pick = self.selector.pick(self.seed, self.count);
                self.count += 1;
                trigger.choice = pick.choice;
                trigger.value *= db_to_amplitude(pick.gain_db);
                trigger.pitch *= pick.pitch;
            }
            io.emit(0, trigger);
        }
    }

    fn tail(&self) -> Tail {
        Tail::NONE
    }

    fn reset(&mut self) {
        self.count = 0;
    }
}
