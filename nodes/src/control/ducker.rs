//! One ducking rule.

use serde::{Deserialize, Serialize};
use tonegraph_graph::units::amplitude_to_db;
use tonegraph_graph::{BLOCK_FRAMES, Io, Node, NodeError, Param, Port, Ports, Processor, Reading, Setup, Tail};

use crate::dynamics::reduction_db;

/// Anything quicker would click.
const SHORTEST_MS: f32 = 5.0;

/// Turns the amplitude at its control input `key` into a gain in decibels, for another node's gain parameter.
///
/// Above the threshold it goes down to `depth_db`: all the way, or along a compressor's curve if it has a `ratio`. It moves
/// in a straight line of decibels, and gets there in the attack or release time.
///
/// Rules on one target form a chain, from the lowest priority up. Each takes the `out` of the last rule of a lower
/// priority at `lower`, and the `group_db` and `group_share` of the one before it of its own at the inputs of those names.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Ducker {
    depth_db: f32,
    threshold_db: f32,
    /// 0 for none.
    ratio: f32,
    knee_db: f32,
    attack_ms: f32,
    hold_ms: f32,
    release_ms: f32,
    enabled: f32,
}

impl Default for Ducker {
    fn default() -> Self {
        Self::new(-6.0)
    }
}

impl Ducker {
    /// The lowest `depth_db`.
    pub const DEEPEST_DB: f32 = -120.0;

    /// Ducks by this much.
    pub fn new(depth_db: f32) -> Self {
        Self {
            depth_db,
            threshold_db: -40.0,
            ratio: 0.0,
            knee_db: 0.0,
            attack_ms: 200.0,
            hold_ms: 0.0,
            release_ms: 500.0,
            enabled: 1.0,
        }
    }

    tonegraph_graph::setters! {
        /// 1, or 0 for a rule that stays at rest.
        enabled: f32,
        /// The key's level above which it ducks.
        threshold_db: f32,
        /// Ducks as a compressor of this ratio would.
        ratio: f32,
        /// With a ratio, the width of the bend around the threshold.
        knee_db: f32,
        /// The time to go down.
        attack_ms: f32,
        /// For how long it stays down after the key has fallen.
        hold_ms: f32,
        /// The time to come back.
        release_ms: f32,
    }
}

impl Node for Ducker {
    fn kind(&self) -> &str {
        "ducker"
    }

    fn ports(&self) -> Ports {
        let control = |name| Port::control(name, 0.0);
        let inputs =
            ["key", "lower", "group_db", "group_share"].map(control).into_iter().fold(Ports::new(), Ports::input);
        ["out", "group_db", "group_share"].map(control).into_iter().fold(inputs, Ports::output)
    }

    fn params(&self) -> Vec<Param> {
        let time = |name, value| Param::new(name, value, 0.0..=600_000.0);
        vec![
            Param::new("depth_db", self.depth_db, Self::DEEPEST_DB..=0.0),
            Param::new("threshold_db", self.threshold_db, -120.0..=24.0),
            Param::new("ratio", self.ratio, 0.0..=1000.0),
            Param::new("knee_db", self.knee_db, 0.0..=48.0),
            time("attack_ms", self.attack_ms),
            time("hold_ms", self.hold_ms),
            time("release_ms", self.release_ms),
            Param::new("enabled", self.enabled, 0.0..=1.0),
        ]
    }

    fn prepare(&self, setup: &Setup) -> Result<Box<dyn Processor>, NodeError> {
        let block_ms = 1000.0 * BLOCK_FRAMES as f32 / setup.sample_rate as f32;
        Ok(Box::new(DuckerProcessor { block_ms, reduction_db: Slope::default(), share: Slope::default() }))
    }
}

/// A value of 0 or more that covers any distance in a given time.
#[derive(Default)]
struct Slope {
    value: f32,
    goal: f32,
    /// Where its last rise ended, and how many blocks ago.
    summit: f32,
    blocks_since: f32,
}

impl Slope {
    /// The times are in blocks.
    fn follow(&mut self, goal: f32, [attack, hold, release]: [f32; 3]) -> f32 {
        self.goal = goal;
        if goal >= self.value {
            self.value = (self.value + goal / attack).min(goal);
            self.summit = self.value;
            self.blocks_since = 0.0;
        } else {
            self.blocks_since += 1.0;
            let fallen = (self.blocks_since - hold).max(0.0) / release;
            self.value = (self.summit * (1.0 - fallen)).clamp(goal, self.value);
        }
        self.value
    }
}

struct DuckerProcessor {
    block_ms: f32,
    reduction_db: Slope,
    /// How far it has taken over from the rules of lower priority.
    share: Slope,
}

impl Processor for DuckerProcessor {
    fn process(&mut self, io: &mut Io<'_>) {
        let [depth_db, threshold_db, ratio, knee_db, attack_ms, hold_ms, release_ms, enabled] =
            std::array::from_fn(|index| io.param(index).end);
        let [key, lower_db, group_db, group_share] = std::array::from_fn(|index| io.control(index).end);
        let over_db = if enabled < 0.5 { f32::NEG_INFINITY } else { amplitude_to_db(key.abs()) - threshold_db };
        let asked_db = match ratio {
            1.0.. => reduction_db(over_db, ratio, knee_db),
            _ if over_db > 0.0 => f32::INFINITY,
            _ => 0.0,
        };
        let times = [attack_ms.max(SHORTEST_MS), hold_ms, release_ms.max(SHORTEST_MS)].map(|ms| ms / self.block_ms);
        let own_db = -self.reduction_db.follow(asked_db.min(-depth_db), times);
        let group_db = group_db.min(own_db);
        let group_share = group_share.max(self.share.follow(u8::from(asked_db > 0.0).into(), times));
        let gain_db = lower_db * (1.0 - group_share) + group_db;
        for (output, value) in (0..).zip([gain_db, group_db, group_share]) {
            io.set_control(output, value);
        }
        let mut reading = Reading::of_value(gain_db, self.share.value > 0.0);
        reading.own_value = own_db;
        io.report(reading);
    }

    fn tail(&self) -> Tail {
        let is_moving = [&self.reduction_db, &self.share].iter().any(|slope| slope.value != slope.goal);
        if is_moving { Tail::Endless } else { Tail::NONE }
    }

    fn reset(&mut self) {
        (self.reduction_db, self.share) = Default::default();
    }
}
