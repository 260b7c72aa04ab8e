//! Keeps the renderer's values and rules in step with the mixer.

mod events;
mod reverb_feeds;
mod rooms;
mod silencers;
mod state;
mod superseded;
mod twins;

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use tonegraph_graph::voice::{InputRules, SpeedRamp};
use tonegraph_graph::{Decibels, Graph, NodeId, fold_name};
use tonegraph_mixer_model::{Layer, Lowered, Mixer, Name, ParamChange, Profile};
use tonegraph_scheduler::{Controller, StopReason, Tween};

pub use self::reverb_feeds::wire_reverb_feeds;
pub(crate) use self::rooms::{Clearing, Rooms};
use self::silencers::Silencers;
pub use self::state::MixerState;
use self::superseded::Superseded;
pub use self::twins::{match_twins, set_with_twin};
use crate::error::SoundError;
use crate::events::{EventKind, EventLog};
use crate::library::SourceClass;
use crate::world::{BusInfo, Features};

/// The priority of music and dialogue, unless a sound has its own.
const FOREGROUND_PRIORITY: i32 = 100;

/// The mixer, as the renderer has been told of it.
pub struct Mixing {
    state: Arc<MixerState>,
    /// The engine's limit on voices, within the profile's.
    pub(crate) max_voices: usize,
    pub(crate) rooms: Rooms,
    /// The values that snapshots have taken the place of.
    lent: HashMap<(String, String), f32>,
    /// Those of the buses whose speed has been changed.
    speeds: FxHashMap<Name, SpeedRamp>,
    /// Those that have been looked up since the last change.
    inputs: FxHashMap<Name, BusInput>,
    default_input: Option<BusInput>,
    silencers: Silencers,
    pub(crate) superseded: Superseded,
}

/// Where a bus's plays go, and what that means for them by default.
#[derive(Clone)]
pub(crate) struct BusInput {
    pub bus: Name,
    pub node: NodeId,
    pub node_name: Arc<String>,
    pub priority: i32,
    pub class: SourceClass,
    /// It is music or UI, which a position doesn't move.
    pub is_direct: bool,
}

impl Mixing {
    /// `controller` must be running a graph that holds `state`'s nodes.
    pub(crate) fn new(state: MixerState, controller: &mut Controller) -> Result<Self, SoundError> {
        let mut mixing = Self {
            state: Arc::new(state),
            max_voices: controller.settings().max_voices,
            rooms: Rooms::default(),
            lent: HashMap::new(),
            speeds: FxHashMap::default(),
            inputs: FxHashMap::default(),
            default_input: None,
            silencers: Silencers::default(),
            superseded: Superseded::default(),
        };
        mixing.send_rules(&Lowered::default(), None, controller)?;
        Ok(mixing)
    }

    /// The mixer as it is now. It is replaced by each change, so a clone stays as it was.
    pub fn state(&self) -> &Arc<MixerState> {
        &self.state
    }

    /// The mixer as it is heard on a recent frame. A script may since have changed it for a later one.
    pub(crate) fn state_on(&self, frame: u64) -> &MixerState {
        self.superseded.on(frame).unwrap_or(&self.state)
    }

    /// The buses and rules.
    pub fn mixer(&self) -> &Mixer {
        &self.state.mixer
    }

    pub(crate) fn level(&self) -> Option<&Name> {
        self.mixer().level().map(|level| level.name())
    }

    pub(crate) fn bus_info(&self) -> BusInfo<'_> {
        BusInfo { mixer: self.mixer(), lowered: &self.state.lowered, speeds: &self.speeds, max_voices: self.max_voices }
    }

    pub(crate) fn world_features(&self) -> Features {
        let allows = |feature: fn(&Profile) -> bool| self.mixer().profile().is_none_or(feature);
        Features {
            doppler: allows(|profile| profile.doppler),
            occlusion: allows(|profile| profile.occlusion),
            air_absorption: allows(|profile| profile.air_absorption),
            reverb: self.state.features.reverb && allows(|profile| profile.reverb),
            neighbours: self.state.features.neighbours,
            reflections: self.state.features.reflections,
            binaural: self.state.features.bed && self.state.preferences.hrtf && allows(|profile| profile.hrtf),
        }
    }

    /// That of a bus, or of the default bus.
    pub(crate) fn input(&mut self, bus: Option<&str>, graph: &Graph) -> Result<BusInput, SoundError> {
        if let Some(input) = bus.map_or(self.default_input.as_ref(), |bus| self.inputs.get(bus)) {
            return Ok(input.clone());
        }
        let input = self.look_up_input(bus.unwrap_or(self.mixer().default_bus()), graph)?;
        match bus {
            Some(_) => _ = self.inputs.insert(input.bus.clone(), input.clone()),
            None => self.default_input = Some(input.clone()),
        }
        Ok(input)
    }

    fn look_up_input(&self, bus: &str, graph: &Graph) -> Result<BusInput, SoundError> {
        let mixer = self.mixer();
        let name = mixer.bus(bus)?.name().clone();
        let is_under = |above: &str| mixer.lineage(&name).any(|bus| **bus.name() == *above);
        let is_foreground = is_under("music") || is_under("dialogue");
        let node_name = Lowered::input_of(&name);
        Ok(BusInput {
            bus: name.clone(),
            node: graph.id(&node_name)?,
            node_name: node_name.into(),
            priority: if is_foreground { FOREGROUND_PRIORITY } else { 0 },
            class: match (is_under("ui"), is_foreground) {
                (true, _) => SourceClass::Ui,
                (_, true) => SourceClass::Soundtrack,
                _ => SourceClass::World,
            },
            is_direct: is_under("music") || is_under("ui"),
        })
    }

    /// The bus whose input has this name. An input of the program's own has none.
    pub(crate) fn bus_of_input(&self, node: &str) -> Option<Name> {
        let bus =
            Lowered::bus_of(node).filter(|bus| self.mixer().has_bus(bus) && node.split('/').skip(2).eq(["in"]))?;
        Some(bus.into())
    }

    /// What silences the plays of an input, if any bus does.
    pub(crate) fn silencer_of(&mut self, node: &str, frame: u64) -> Option<Arc<str>> {
        match self.superseded.on(frame) {
            Some(state) => silencers::silencer(node, state),
            None => self.silencers.of(node, &self.state),
        }
    }

    pub(crate) fn is_input_paused(&self, node: &str) -> bool {
        self.bus_of_input(node).is_some_and(|bus| self.mixer().is_paused(&bus))
    }

    /// Whether the plays of an input outlast a level.
    pub(crate) fn is_input_persistent(&self, node: &str) -> bool {
        self.bus_of_input(node).is_none_or(|bus| self.mixer().is_persistent(&bus))
    }

    /// The speed that an input has, or is going to.
    pub(crate) fn speed_of_input(&self, node: &str) -> f32 {
        let bus = (!self.speeds.is_empty()).then(|| self.bus_of_input(node)).flatten();
        bus.and_then(|bus| self.speeds.get(&bus)).map_or(1.0, |speed| speed.to)
    }

    /// Must be called after each commit, since that can give nodes other ids.
    pub(crate) fn forget_inputs(&mut self) {
        self.inputs.clear();
        self.silencers.forget();
        self.default_input = None;
    }

    /// Goes over to a state whose nodes the graph has, and returns the earlier one. Its gains take `over_s`, if not the times
    /// that its definitions give.
    pub(crate) fn adopt(
        &mut self,
        state: MixerState,
        over_s: Option<f64>,
        controller: &mut Controller,
        events: &mut EventLog,
    ) -> Result<Arc<MixerState>, SoundError> {
        self.forget_inputs();
        let state = Arc::new(state);
        let earlier = std::mem::replace(&mut self.state, state.clone());
        self.superseded.add(&earlier, controller.held_frame());
        let mut layers = BTreeSet::new();
        for change in state.lowered.changes_since(&earlier.lowered) {
            let fade_ms = change.layer.and_then(|layer| state.mixer.fade_ms(&earlier.mixer, layer));
            self.set(change, over_s.map_or_else(|| defined_fade(fade_ms, controller), Tween::seconds), controller);
            let layer = Lowered::bus_of(change.node).map(Name::from).zip(change.layer);
            layers.extend(layer.filter(|_| !change.is_borrowed));
        }
        for event in events::between(&earlier, &state, layers) {
            events.schedule(controller.time(), event);
        }
        self.send_rules(&earlier.lowered, over_s, controller)?;
        if state.mixer.has_changed_level(&earlier.mixer) {
            self.stop_the_levels_plays(&earlier.mixer, controller)?;
        }
        Ok(earlier)
    }

    /// Sets what game parameters add to a bus. It goes straight to that bus's node.
    pub(crate) fn drive(
        &mut self,
        bus: &Name,
        gain_db: f32,
        tween: Tween,
        controller: &mut Controller,
        events: &mut EventLog,
    ) {
        let MixerState { mixer, preferences, lowered, .. } = Arc::make_mut(&mut self.state);
        let Some([old_db, new_db]) = mixer.drive(bus, gain_db, preferences) else { return };
        if (old_db == Decibels::SILENCE) != (new_db == Decibels::SILENCE) {
            self.silencers.forget();
        }
        let (node, values) = lowered.follow_drive(bus, mixer, preferences);
        if !values.is_empty() {
            events.schedule(
                controller.time(),
                EventKind::LayerChanged { bus: bus.clone(), layer: Layer::Level, old_db, new_db },
            );
        }
        for (key, value) in values {
            // The program may have put another kind of node in its place.
            let _ = set_with_twin(controller, &node, key, value, tween);
        }
    }

    /// A snapshot's node may have been removed since, and then there is nothing to set.
    fn set(&mut self, change: ParamChange<'_>, tween: Tween, controller: &mut Controller) {
        let ParamChange { node, key, value, is_borrowed, .. } = change;
        let param = || (fold_name(node).into_owned(), key.to_lowercase());
        if change.is_new_node {
            self.lent.remove(&param());
        }
        if is_borrowed
            && value.is_some()
            && let Ok(current) = controller.param(node, key).and_then(|param| controller.value(param))
        {
            self.lent.entry(param()).or_insert(current);
        }
        if let Some(value) = value.or_else(|| self.lent.remove(&param())) {
            let _ = set_with_twin(controller, node, key, value, tween);
        }
    }

    /// Passes on the pauses, limits and speeds that differ from `earlier`'s. A speed takes `over_s` to get there.
    fn send_rules(
        &mut self,
        earlier: &Lowered,
        over_s: Option<f64>,
        controller: &mut Controller,
    ) -> Result<(), SoundError> {
        let start_frame = controller.landing_frame();
        let usual_blocks = if start_frame > 0 { controller.settings().ramp_blocks() } else { 0 };
        let blocks = over_s.map_or(usual_blocks, |seconds| controller.settings().blocks(seconds));
        self.speeds.retain(|bus, _| self.state.mixer.has_bus(bus));
        for (bus, rules) in self.state.lowered.rules() {
            if earlier.rules().get(bus) != Some(rules) {
                let mut speed = self.speeds.get(bus).copied().unwrap_or_default();
                if speed.to != rules.speed.to {
                    // A new bus has no speed to come from.
                    let blocks = if earlier.rules().contains_key(bus) { blocks } else { 0 };
                    speed = SpeedRamp {
                        from: speed.at(start_frame.saturating_sub(1)),
                        to: rules.speed.to,
                        start_frame,
                        blocks,
                    };
                    self.speeds.insert(bus.clone(), speed);
                }
                let input = |bus: &str| controller.graph().id(&Lowered::input_of(bus));
                let rules = InputRules { speed, ..rules.renamed(|other| input(other))? };
                controller.set_input_rules(input(bus)?, rules)?;
            }
        }
        Ok(())
    }

    fn stop_the_levels_plays(&self, earlier: &Mixer, controller: &mut Controller) -> Result<(), SoundError> {
        let tween = defined_fade(self.mixer().fade_ms(earlier, Layer::Level), controller);
        for bus in self.mixer().buses().filter(|bus| !self.mixer().is_persistent(bus.name())) {
            let input = controller.graph().id(&Lowered::input_of(bus.name()))?;
            controller.stop_input(input, StopReason::LevelChange, tween)?;
        }
        Ok(())
    }
}

/// A fade that a definition asks for. One too short not to click takes the usual time.
pub(crate) fn fade(fade_ms: Option<f32>) -> Tween {
    const SHORTEST_MS: f32 = 10.0;
    fade_ms.filter(|&ms| ms > SHORTEST_MS).map_or(Tween::default(), |ms| Tween::millis(ms.into()))
}

/// What is set before anything is heard is the initial state, and needs no fade.
fn defined_fade(fade_ms: Option<f32>, controller: &Controller) -> Tween {
    fade(fade_ms.filter(|_| controller.landing_frame() > 0))
}
