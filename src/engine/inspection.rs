//! The whole engine at one moment, as plain data.

use std::collections::HashMap;
use std::sync::Arc;

use serde::Serialize;
use tonegraph_director::{Explainer, Explanation, MixerState, SubtitleView, VoiceView, WorldView};
use tonegraph_graph::units::amplitude_to_db;

use super::{Engine, Locked};
use crate::custom::BLOCK_FRAMES;
use crate::mixer::{Bus, Duck, LayerGain, Profile};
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
    /// How many plays there are, of which `voices` lists up to 4,096.
    pub plays: usize,
    /// The plays.
    pub voices: Vec<VoiceView>,
    /// What the music is doing.
    pub music: MusicState,
    /// Its playlist.
    pub playlist: Option<Name>,
    /// The line that is being said, and those that wait.
    pub dialogue: Vec<String>,
    /// What is being said.
    pub subtitle: Option<SubtitleView>,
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
    /// What is wrong with the last edit that a [`Watcher`](crate::Watcher) has tried, while the version before it plays on.
    pub reload_fault: Option<String>,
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
    /// Whether it has been paused itself, and not only with a bus above it.
    pub is_paused_itself: bool,
    /// Whether its own `mute` key is on.
    pub has_own_mute: bool,
    /// Whether the player has muted it.
    pub has_players_mute: bool,
    /// Whether it is soloed.
    pub is_soloed: bool,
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
    /// By how much it would turn its target down just now, if it were the only rule.
    pub gain_db: Decibels,
    /// Whether it is the one that counts, of those that are at work on its target.
    pub wins: bool,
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

/// What a node has lately taken and put out.
#[derive(Clone, Copy)]
pub(crate) struct NodeCost {
    /// A share of a core.
    pub cpu: f32,
    pub peak: f32,
}

impl Locked<'_> {
    /// The share of a core that all the voices take, and the cost of each node that is awake. It has none unless it is profiled.
    pub fn node_costs(&mut self) -> (f32, HashMap<Arc<str>, NodeCost>) {
        let blocks_per_ns = 1e-9 * self.settings.sample_rate as f32 / BLOCK_FRAMES as f32;
        let (voices, nodes) = self.controller().costs();
        let nodes = nodes
            .into_iter()
            .map(|(name, cost)| (name, NodeCost { cpu: cost.nanoseconds as f32 * blocks_per_ns, peak: cost.peak }));
        (voices.nanoseconds as f32 * blocks_per_ns, nodes.collect())
    }
    /// Who holds how much, once all that is no longer needed has been freed.
    pub(super) fn memory(&mut self) -> MemoryReport {
        self.director.catch_up();
        self.free_garbage();
        let mut report = self.director.library.clips.report(self.director.controller.node_clips());
        report.voice_graphs = self.director.controller.voice_graph_bytes();
        report
    }

    pub fn inspect(&mut self) -> Inspection {
        let memory = self.memory();
        let (voices_cpu, costs) = self.node_costs();
        let nodes = self.director.controller.graph().nodes().take(MOST_NODES).map(|(_, name, node)| NodeView {
            name: name.to_string(),
            kind: node.kind().into(),
            cpu: costs.get(name).map(|cost| cost.cpu),
        });
        let nodes = nodes.collect();

        let state = self.mixer().clone();
        let explainer = self.director.explainer();
        let peak = |bus: &str| costs.get(&*format!("bus/{bus}/out")).map_or(0.0, |cost| cost.peak);
        let buses = bus_views(&state, explainer, peak);
        let ducking = rule_views(&state, explainer);
        let subtitle = explainer.subtitle();
        let (plays, voices) = explainer.voices();
        let world = explainer.world();
        let (music, playlist) = self.director.events.music();
        Inspection {
            status: self.status(),
            buses,
            ducking,
            plays,
            voices,
            music,
            playlist,
            dialogue: self.director.lines(),
            subtitle,
            pool: self.director.controller.pool_stats(),
            memory,
            profile: state.mixer.profile().cloned(),
            history: self.director.events.history().cloned().collect(),
            nodes,
            voices_cpu,
            world,
        }
    }

    fn status(&self) -> Status {
        let state = self.mixer();
        let controller = &self.director.controller;
        let settings = &self.settings;
        let allows = |feature: fn(&Profile) -> bool| state.mixer.profile().is_none_or(feature);
        let switch = |on: bool| String::from(if on { "on" } else { "off" });
        let wants_hdr = state.preferences.chain.unwrap_or(state.mixer.usual_chain()) == crate::mixer::Chain::Hdr;
        let mebibytes = |size: Option<f64>| size.map_or("no limit".into(), |size| format!("{size} MiB"));
        let budget_mb = self.director.library.clips.budget().map(|bytes| bytes as f64 / f64::from(1 << 20));
        let active = self.device.status.active.as_ref();
        let asked = |name: &Option<String>| name.clone().unwrap_or("default".into());
        let got = |describe: fn(&crate::device::ActiveDevice) -> String| active.map_or("none".into(), describe);
        Status {
            release: crate::capture::RELEASE,
            time_s: controller.now() as f64 / f64::from(settings.sample_rate),
            device: self.device.status.clone(),
            requested: settings.clone(),
            settings: [
                ("host", asked(&state.preferences.host), got(|active| active.device.host.clone())),
                ("device", asked(&state.preferences.device), got(|active| active.device.id.clone())),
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
                    if state.preferences.mono { "mono".into() } else { settings.output.into() },
                ),
                ("voices", settings.max_voices.to_string(), controller.pool_stats().capacity.to_string()),
                ("clip memory", mebibytes(settings.clip_memory_mb), mebibytes(budget_mb)),
                (
                    "hrtf",
                    switch(state.preferences.hrtf),
                    switch(state.preferences.hrtf && state.features.bed && allows(|profile| profile.hrtf)),
                ),
                ("hdr", switch(wants_hdr), switch(wants_hdr && allows(|profile| profile.hdr))),
            ]
            .map(|(name, requested, active)| SettingView { name, requested, active })
            .into(),
            level: state.mixer.level().map(|level| level.name().clone()),
            is_muted: state.preferences.mute,
            backlog: controller.backlog(),
            reload_fault: self.reload_fault.clone(),
        }
    }
}

fn rule_views(state: &MixerState, explainer: Explainer<'_>) -> Vec<RuleView> {
    let ducks = state.mixer.ducks();
    let view = |duck: &&Duck| RuleView {
        name: duck.name().clone(),
        trigger: duck.buses().0.clone(),
        target: duck.buses().1.clone(),
        is_active: explainer.is_ducking(duck.name()),
        gain_db: (explainer.depth_db(duck.name()) + 0.0).into(),
        wins: false,
    };
    let mut views: Vec<_> = ducks.iter().map(view).collect();
    // On each target the highest priority wins, and of equal ones the deepest.
    let mut active: Vec<_> = (0..views.len()).filter(|&number| views[number].is_active).collect();
    active.sort_by(|&a, &b| {
        ducks[a].rank().cmp(&ducks[b].rank()).then(views[b].gain_db.0.total_cmp(&views[a].gain_db.0))
    });
    let winners: HashMap<_, _> = active.into_iter().map(|number| (ducks[number].buses().1, number)).collect();
    for number in winners.into_values() {
        views[number].wins = true;
    }
    views
}

/// Every bus, each ahead of its children.
fn bus_views(state: &MixerState, explainer: Explainer<'_>, peak: impl Fn(&str) -> f32) -> Vec<BusView> {
    let mut paths: Vec<Vec<&Bus>> = state.mixer.buses().map(|bus| state.mixer.lineage(bus.name()).collect()).collect();
    paths.sort_by_cached_key(|path| path.iter().rev().map(|bus| bus.name().clone()).collect::<Vec<_>>());
    let view = |path: Vec<&Bus>| {
        let name = path[0].name();
        BusView {
            name: name.clone(),
            depth: path.len() - 1,
            slider_db: state.preferences.volume_db(name).into(),
            is_muted: path[0].is_muted() || state.preferences.is_muted(name),
            is_paused: state.mixer.is_paused(name),
            is_paused_itself: state.mixer.is_paused_itself(name),
            has_own_mute: path[0].is_muted(),
            has_players_mute: state.preferences.is_muted(name),
            is_soloed: path[0].is_soloed(),
            layers: state.mixer.layers(name, &state.preferences, explainer.ducking_db(name)).unwrap_or_default(),
            peak_db: amplitude_to_db(peak(name)).into(),
        }
    };
    paths.into_iter().map(view).collect()
}

impl Engine {
    /// The whole engine at this moment.
    pub fn inspect(&self) -> Inspection {
        self.lock().inspect()
    }

    /// Sets whether the renderer times and meters its nodes for [`inspect`](Self::inspect). It then reads the system's clock.
    pub fn set_profiling(&mut self, on: bool) {
        // Reading the clock there would trap.
        let has_clock = !cfg!(all(target_family = "wasm", target_os = "unknown"));
        self.lock().controller().set_profiling(on && has_clock);
    }

    /// Why a play is as loud as it is, or what dropped it. The latest 256 that have ended are remembered.
    pub fn explain(&self, voice: VoiceId) -> Option<Explanation> {
        self.lock().director.explainer().explain(voice)
    }
}
