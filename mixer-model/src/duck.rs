//! A ducking rule.

use serde::{Deserialize, Serialize};
use tonegraph_graph::Decibels;
use tonegraph_nodes::Ducker;

use crate::Name;

/// What sets a rule off.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum DuckKey {
    /// Any voice that is playing on the trigger or below it.
    #[default]
    Activity,
    /// The trigger's signal.
    Level,
}

tonegraph_graph::deserialize_in_any_case!(DuckKey: Activity, Level);

/// A `[[duck]]`: it turns one bus down while another sounds. Its node is `duck/NAME`.
///
/// Among the active rules on one target the highest priority wins, and of equal ones the deepest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Duck {
    pub(crate) name: Name,
    pub(crate) trigger: Name,
    pub(crate) target: Name,
    gain_db: Option<Decibels>,
    attack_ms: Option<f32>,
    hold_ms: Option<f32>,
    release_ms: Option<f32>,
    #[serde(default)]
    pub(crate) when: Vec<Name>,
    #[serde(default)]
    pub(crate) priority: i32,
    #[serde(default)]
    pub(crate) key: DuckKey,
    threshold_db: Option<f32>,
    ratio: Option<f32>,
    knee_db: Option<f32>,
}

impl Duck {
    /// Turns `target` down by 6 dB while `trigger` has a voice.
    pub fn new(name: &str, trigger: &str, target: &str) -> Self {
        Self {
            name: name.into(),
            trigger: trigger.into(),
            target: target.into(),
            gain_db: None,
            attack_ms: None,
            hold_ms: None,
            release_ms: None,
            when: Vec::new(),
            priority: 0,
            key: DuckKey::Activity,
            threshold_db: None,
            ratio: None,
            knee_db: None,
        }
    }

    tonegraph_graph::setters! {
        /// How far it ducks. With a ratio, the furthest.
        gain_db: f32 => Decibels,
        /// The time to go down; 200 by default.
        attack_ms: f32,
        /// For how long it stays down after the trigger has stopped.
        hold_ms: f32,
        /// The time to come back; 500 by default.
        release_ms: f32,
        /// Higher wins.
        priority: i32,
        /// What sets it off.
        key: DuckKey,
        /// With [`DuckKey::Level`], the peak above which it ducks; −40 by default.
        threshold_db: f32,
        /// With [`DuckKey::Level`], it ducks as a compressor of this ratio would, instead of in full.
        ratio: f32,
        /// With a ratio, the width of the bend around the threshold.
        knee_db: f32,
    }

    /// Makes it wait for a context tag, on top of any others.
    pub fn when(mut self, tag: &str) -> Self {
        self.when.push(tag.into());
        self
    }

    /// Its name.
    pub fn name(&self) -> &Name {
        &self.name
    }

    /// The bus that it listens to, and the bus that it turns down.
    #[doc(hidden)]
    pub fn buses(&self) -> (&Name, &Name) {
        (&self.trigger, &self.target)
    }

    /// Its `priority`.
    #[doc(hidden)]
    pub fn rank(&self) -> i32 {
        self.priority
    }

    /// The parameters of its node.
    pub(crate) fn values(&self) -> [(&'static str, f32); 7] {
        [
            (
                "depth_db",
                self.gain_db.map_or(-6.0, |gain| if gain.0 < Ducker::DEEPEST_DB { Ducker::DEEPEST_DB } else { gain.0 }),
            ),
            ("threshold_db", self.threshold_db.unwrap_or(-40.0)),
            ("ratio", self.ratio.unwrap_or(0.0)),
            ("knee_db", self.knee_db.unwrap_or(0.0)),
            ("attack_ms", self.attack_ms.unwrap_or(200.0)),
            ("hold_ms", self.hold_ms.unwrap_or(0.0)),
            ("release_ms", self.release_ms.unwrap_or(500.0)),
        ]
    }

    /// The key at fault, and why.
    pub(crate) fn check(&self) -> Result<(), (&'static str, String)> {
        use crate::checks::in_range;
        let level_keys = [("threshold_db", self.threshold_db), ("ratio", self.ratio), ("knee_db", self.knee_db)];
        if let Some((key, _)) = level_keys.iter().find(|(_, value)| value.is_some() && self.key != DuckKey::Level) {
            return Err((key, "it needs `key = \"level\"`".into()));
        }
        in_range("gain_db", self.gain_db.map(|gain| gain.0), f32::NEG_INFINITY..=0.0)?;
        in_range("threshold_db", self.threshold_db, -120.0..=24.0)?;
        in_range("ratio", self.ratio, 1.0..=1000.0)?;
        in_range("knee_db", self.knee_db, 0.0..=48.0)?;
        let times = [("attack_ms", self.attack_ms), ("hold_ms", self.hold_ms), ("release_ms", self.release_ms)];
        times.into_iter().try_for_each(|(key, ms)| in_range(key, ms, crate::checks::MILLISECONDS))
    }
}
