//! The whole engine at one moment, as plain data.

use std::collections::HashMap;

use serde::Serialize;
use tonegraph_director::{Explanation, VoiceView, WorldView};
use tonegraph_graph::units::amplitude_to_db;

use super::{Core, Engine};
use crate::custom::BLOCK_FRAMES;
use crate::mixer::{LayerGain, Profile};
use crate::sounds::{MemoryReport, MusicState, PoolStats};
use crate::{Decibels, Event, Name, Settings, VoiceId};

const MOST_NODES: usize = 2000;

/// The whole engine at one moment, for an overlay or a tool. It serialises.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Inspection {
    /// The settings, the clock and the device.
    pub status: Status,
    /// Each one comes before its children.
    pub buses: Vec<BusView>,
    /// The rules that are in force.
    pub ducking: Vec<RuleView>,
    /// How many plays there are, of which `voices` lists up to 512.
    pub plays: usize,
    /// The plays.
    pub voices: Vec<VoiceView>,
    /// What the music is doing.
    pub music: MusicState,
    /// Its playlist.
    pub playlist: Option<Name>,
    /// The line that is being said, and those that wait.
    pub dialogue: Vec<String>,
    /// The counts of voices.
    pub pool: PoolStats,
    /// What clips and streams hold.
    pub memory: MemoryReport,
    /// The platform profile that is in force.
    pub profile: Option<Profile>,
    /// The latest 256 events.
    pub history: Vec<Event>,
    /// Up to 2,000, in order of name.
    pub nodes: Vec<NodeView>,
    /// The share of one core that the voices take. This, like the nodes' figures and the meters, needs [`Engine::set_profiling`].
    pub voices_cpu: f32,
    /// The listeners, zones and walls.
    pub world: WorldView,
}

/// What was asked for, and what is in force.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Status {
    /// tonegraph's version.
    pub release: &'static str,
    /// The engine's clock.
    pub time_s: f64,
    /// The sound card.
    pub device: crate::device::DeviceStatus,
    /// What the engine was made with.
    pub requested: Settings,
    /// Each setting that a profile or the player can change.
    pub settings: Vec<SettingView>,
    /// The level that is loaded.
    pub level: Option<Name>,
    /// Whether it is muted.
    pub is_muted: bool,
    /// The commands that a full queue is holding back.
    pub backlog: usize,
}

/// A setting, as text for people.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SettingView {
    /// Which it is, such as `voices`.
    pub name: &'static str,
    /// What was asked for, or nothing if it can't be.
    pub requested: String,
    /// What is in force.
    pub active: String,
}

/// A bus.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct BusView {
    /// Its name.
    pub name: Name,
    /// How many buses are above it.
    pub depth: usize,
    /// The player's volume for it.
    pub slider_db: Decibels,
    /// Whether it is muted.
    pub is_muted: bool,
    /// Whether it is paused, itself or through a parent.
    pub is_paused: bool,
    /// Its gain after each layer, and who is behind that.
    pub layers: Vec<LayerGain>,
    /// Its output's peak, while the engine is profiled.
    pub peak_db: Decibels,
}

/// A ducking rule.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct RuleView {
    /// Its name.
    pub name: Name,
    /// The bus that sets it off.
    pub trigger: Name,
    /// The bus that it turns down.
    pub target: Name,
    /// Whether it is at work.
    pub is_active: bool,
    /// What all the rules on its target do together.
    pub gain_db: Decibels,
}

/// A node.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct NodeView {
    /// Its name.
    pub name: String,
    /// Its kind.
    pub kind: String,
    /// The share of one core that it takes, unless it is idle.
    pub cpu: Option<f32>,
}

impl Core {
    pub fn inspect(&mut self) -> Inspection {
        self.director.stage.catch_up();
        let (dialogue, status) = (self.director.lines(), self.status());
        let stage = &mut self.director.stage;
        let (of_voices, costs) = stage.controller.costs();
        let costs: HashMap<_, _> = costs.into_iter().collect();
        let share =
            |nanoseconds: u32| nanoseconds as f32 * 1e-9 * self.settings.sample_rate as f32 / BLOCK_FRAMES as f32;
        let (desk, controller) = (&stage.desk, &mut stage.controller);
        let mut ducking_db = |bus: &str| {
            desk.lowered.ducker_of(bus).and_then(|node| controller.reading(node).ok()).unwrap_or_default().value
        };
        let mut paths: Vec<Vec<_>> = desk.mixer.buses().map(|bus| desk.mixer.lineage(bus.name()).collect()).collect();
        paths.sort_by_cached_key(|path| path.iter().rev().map(|bus| bus.name().clone()).collect::<Vec<_>>());
        let bus = |path: Vec<&crate::mixer::Bus>| {
            let name = path[0].name();
            let layers = desk.mixer.layers(name, &desk.preferences, ducking_db(name)).unwrap_or_default();
            BusView {
                name: name.clone(),
                depth: path.len() - 1,
                slider_db: desk.preferences.volume_db(name).into(),
                is_muted: path[0].is_muted() || desk.preferences.is_muted(name),
                is_paused: desk.mixer.is_paused(name),
                layers,
                peak_db: amplitude_to_db(costs.get(&*format!("bus/{name}/out")).map_or(0.0, |cost| cost.peak)).into(),
            }
        };
        let buses = paths.into_iter().map(bus).collect();
        let gains: Vec<_> = desk.mixer.ducks().into_iter().map(|duck| ducking_db(duck.buses().1)).collect();
        let rules = stage.desk.mixer.ducks().into_iter().zip(gains).map(|(duck, gain_db)| RuleView {
            name: duck.name().clone(),
            trigger: duck.buses().0.clone(),
            target: duck.buses().1.clone(),
            is_active: stage.is_ducking(duck.name()),
            gain_db: gain_db.into(),
        });
        let nodes = stage.controller.graph().nodes().take(MOST_NODES).map(|(_, name, node)| NodeView {
            name: name.to_string(),
            kind: node.kind().into(),
            cpu: costs.get(name).map(|cost| share(cost.nanoseconds)),
        });
        let ((plays, voices), (music, playlist)) = (stage.voices(), stage.music_view());
        Inspection {
            status,
            buses,
            ducking: rules.collect(),
            plays,
            voices,
            music,
            playlist,
            dialogue,
            pool: stage.controller.pool_stats(),
            memory: stage.memory(),
            profile: stage.desk.mixer.profile().cloned(),
            history: stage.journal.history().cloned().collect(),
            nodes: nodes.collect(),
            voices_cpu: share(of_voices.nanoseconds),
            world: stage.world_view(),
        }
    }

    fn status(&self) -> Status {
        let (desk, controller, settings) = (self.desk(), &self.director.stage.controller, &self.settings);
        let allows = |feature: fn(&Profile) -> bool| desk.mixer.profile().is_none_or(feature);
        let switch = |on: bool| String::from(if on { "on" } else { "off" });
        let wants_hdr = desk.preferences.chain.unwrap_or(desk.mixer.usual_chain()) == crate::mixer::Chain::Hdr;
        let mebibytes = |size: Option<f64>| size.map_or("no limit".into(), |size| format!("{size} MiB"));
        let budget_mb = self.director.stage.clips.budget().map(|bytes| bytes as f64 / f64::from(1 << 20));
        let active = self.device.status.active.as_ref();
        let asked = |name: &Option<String>| name.clone().unwrap_or("default".into());
        let got = |describe: fn(&crate::device::ActiveDevice) -> String| active.map_or("none".into(), describe);
        Status {
            release: crate::capture::RELEASE,
            time_s: controller.now() as f64 / f64::from(settings.sample_rate),
            device: self.device.status.clone(),
            requested: settings.clone(),
            settings: [
                ("host", asked(&desk.preferences.host), got(|active| active.device.host.clone())),
                ("device", asked(&desk.preferences.device), got(|active| active.device.id.clone())),
                (
                    "stream",
                    String::new(),
                    got(|active| {
                        format!("{} Hz, {} channels, {}", active.sample_rate, active.channels, active.sample_format)
                    }),
                ),
                ("latency", String::new(), got(|active| format!("{:.1} ms", active.latency_ms))),
                (
                    "realtime",
                    "on".into(),
                    got(|active| {
                        active.is_realtime.map_or("up to the host", |is| if is { "on" } else { "refused" }).into()
                    }),
                ),
                ("sample rate", settings.sample_rate.to_string(), controller.settings().sample_rate.to_string()),
                (
                    "output",
                    settings.output.into(),
                    if desk.preferences.mono { "mono".into() } else { settings.output.into() },
                ),
                ("voices", settings.max_voices.to_string(), controller.pool_stats().capacity.to_string()),
                ("clip memory", mebibytes(settings.clip_memory_mb), mebibytes(budget_mb)),
                (
                    "hrtf",
                    switch(desk.preferences.hrtf),
                    switch(desk.preferences.hrtf && desk.fittings.bed && allows(|profile| profile.hrtf)),
                ),
                ("hdr", switch(wants_hdr), switch(wants_hdr && allows(|profile| profile.hdr))),
            ]
            .map(|(name, requested, active)| SettingView { name, requested, active })
            .into(),
            level: desk.mixer.level().map(|level| level.name().clone()),
            is_muted: desk.preferences.mute,
            backlog: controller.backlog(),
        }
    }
}

impl Engine {
    /// The whole engine at this moment.
    pub fn inspect(&self) -> Inspection {
        self.core().inspect()
    }

    /// Sets whether the renderer times and meters its nodes for [`inspect`](Self::inspect). It then reads the system's clock.
    pub fn set_profiling(&mut self, on: bool) {
        self.core().controller().set_profiling(on);
    }

    /// Why a play is as loud as it is, or what dropped it. The latest 256 that have ended are remembered.
    pub fn explain(&self, voice: VoiceId) -> Option<Explanation> {
        self.core().director.stage.explain(voice)
    }
}
