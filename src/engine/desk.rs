//! Keeps the running graph in step with the mixer.

use std::collections::HashMap;

use tonegraph_graph::voice::VoiceLimit;
use tonegraph_mixer_model::{Lowered, Setting};
use tonegraph_scheduler::Controller;

use super::Library;
use crate::mixer::{Layer, Mixer, Name, Preferences, Snapshot};
use crate::{Edit, Error, Graph, GraphError, NodeId, StopReason, Tween};

/// For how long a removed bus goes on sounding, while its voices move away and its tails die.
const REMOVED_BUS_RINGS_S: f32 = 2.0;

/// The program's own steps in an edit.
pub(crate) type Steps<'a> = &'a mut dyn FnMut(&mut Edit) -> Result<(), Error>;

pub(crate) struct Desk {
    pub mixer: Mixer,
    pub preferences: Preferences,
    pub lowered: Lowered,
    has_limiter: bool,
    /// The values that snapshots have taken the place of.
    lent: HashMap<(String, String), f32>,
    inputs: HashMap<Name, NodeId>,
}

/// A mixer to go to.
pub(super) struct Goal {
    pub mixer: Mixer,
    pub preferences: Preferences,
    pub over_s: Option<f64>,
}

impl Desk {
    /// The default mixer, and a graph that holds it.
    pub fn new(preferences: Preferences, has_limiter: bool, library: &Library) -> Result<(Self, Graph), Error> {
        let (mixer, mut graph) = (Mixer::new(), Graph::new());
        let lowered = Lowered::new(&mixer, &preferences, has_limiter);
        lowered.complete(&Lowered::default(), &mut graph, &library.builder())?;
        Ok((Self { mixer, preferences, lowered, has_limiter, lent: HashMap::new(), inputs: HashMap::new() }, graph))
    }

    /// The node that a bus's voices play into.
    pub fn input(&mut self, bus: Option<&str>, graph: &Graph) -> Result<NodeId, Error> {
        let bus = bus.unwrap_or(self.mixer.default_bus());
        if let Some(&input) = self.inputs.get(bus) {
            return Ok(input);
        }
        let name = self.mixer.bus(bus)?.name().clone();
        Ok(*self.inputs.entry(name.clone()).or_insert(graph.id(&Lowered::input_of(&name))?))
    }

    pub fn graph_has_changed(&mut self) {
        self.inputs.clear();
    }

    /// Goes to `goal`, in one commit with any `steps`. If that fails, nothing changes.
    pub(super) fn reconcile(
        &mut self,
        goal: Goal,
        steps: Option<Steps<'_>>,
        controller: &mut Controller,
        library: &Library,
    ) -> Result<(), Error> {
        let Goal { mixer, preferences, over_s } = goal;
        if let Some(seconds) = over_s.filter(|seconds| !(0.0..=1e6).contains(seconds)) {
            return Err(Error::Invalid(format!("`over_s` must be from 0 to 1000000, not {seconds}")));
        }
        let lowered = Lowered::new(&mixer, &preferences, self.has_limiter);
        let new_snapshots = || mixer.snapshots().filter(|new| !self.mixer.snapshots().any(|old| old == *new));
        if steps.is_some() || !lowered.has_shape_of(&self.lowered) {
            controller.edit(|graph| {
                self.reshape(graph, &lowered, &mixer, library)?;
                steps.map_or(Ok(()), |steps| steps(graph))?;
                new_snapshots().try_for_each(|snapshot| check_snapshot(snapshot, graph))
            })?;
            self.inputs.clear();
        } else {
            new_snapshots().try_for_each(|snapshot| check_snapshot(snapshot, controller.graph()))?;
        }
        let (earlier, earlier_lowered) = (std::mem::replace(&mut self.mixer, mixer), std::mem::take(&mut self.lowered));
        for setting in lowered.settings_since(&earlier_lowered) {
            let fade_ms = setting.layer.and_then(|layer| self.mixer.fade_ms(&earlier, layer));
            let tween = over_s.map_or_else(|| fade(fade_ms, controller), Tween::seconds);
            self.set(setting, tween, controller);
        }
        (self.preferences, self.lowered) = (preferences, lowered);
        self.govern_voices(&earlier, &earlier_lowered, controller)
    }

    fn reshape(&self, graph: &mut Edit, lowered: &Lowered, mixer: &Mixer, library: &Library) -> Result<(), Error> {
        lowered.retract(&self.lowered, graph)?;
        let is_kept = |bus: &str| mixer.has_bus(bus);
        for node in lowered.dropped_from(&self.lowered) {
            match node.strip_prefix("bus/").and_then(|rest| rest.split('/').next()) {
                Some(bus) if !is_kept(bus) => graph.ring_out(node, REMOVED_BUS_RINGS_S)?,
                _ => _ = graph.remove(node)?,
            }
        }
        for bus in self.mixer.buses().filter(|bus| !is_kept(bus.name())) {
            let heir = self.mixer.lineage(bus.name()).find(|above| is_kept(above.name()));
            heir.into_iter()
                .for_each(|heir| graph.hand_over(&Lowered::input_of(bus.name()), &Lowered::input_of(heir.name())));
        }
        lowered.complete(&self.lowered, graph, &library.builder())
    }

    /// A snapshot's node may have been removed since, and then there is nothing to set.
    fn set(
        &mut self,
        Setting { node, key, value, is_borrowed, .. }: Setting<'_>,
        tween: Tween,
        controller: &mut Controller,
    ) {
        let param = || (node.to_owned(), key.to_owned());
        if is_borrowed && value.is_some() {
            let graph = controller.graph();
            let current = graph.id(node).ok().and_then(|id| graph.get(id)?.1.config().number(&key.to_lowercase()));
            current.into_iter().for_each(|current| _ = self.lent.entry(param()).or_insert(current));
        }
        if let Some(value) = value.or_else(|| self.lent.remove(&param())) {
            let _ = controller.set(node, key, value, tween);
        }
    }

    /// Passes on pauses, limits, and the end of a level.
    fn govern_voices(
        &mut self,
        earlier: &Mixer,
        earlier_lowered: &Lowered,
        controller: &mut Controller,
    ) -> Result<(), Error> {
        let input = |bus: &str, controller: &Controller| controller.graph().id(&Lowered::input_of(bus));
        for (bus, rules) in self.lowered.rules() {
            if earlier_lowered.rules().get(bus) != Some(rules) {
                let parent = rules.parent.as_ref().map(|parent| input(parent, controller)).transpose()?;
                controller.set_input_rules(input(bus, controller)?, rules.with_parent(parent))?;
            }
            if self.mixer.has_changed_level(earlier) && !self.mixer.is_persistent(bus) {
                let tween = fade(self.mixer.fade_ms(earlier, Layer::Level), controller);
                controller.stop_input(input(bus, controller)?, StopReason::LevelChange, tween)?;
            }
        }
        if self.mixer.profile() != earlier.profile() {
            let profile = self.mixer.profile().cloned().unwrap_or_default();
            controller.limit_voices(VoiceLimit {
                voices: profile.max_voices.unwrap_or(usize::MAX),
                stealing: profile.stealing,
            });
        }
        Ok(())
    }

    /// Tells a new renderer which bus is inside which.
    pub fn introduce(&mut self, controller: &mut Controller) -> Result<(), Error> {
        self.govern_voices(&self.mixer.clone(), &Lowered::default(), controller)
    }
}

/// A fade that a definition asks for. What is set before anything is heard is the initial state, and needs none.
fn fade(fade_ms: Option<f32>, controller: &Controller) -> Tween {
    const SHORTEST_MS: f32 = 10.0;
    fade_ms
        .filter(|&ms| ms > SHORTEST_MS && !controller.is_at_start())
        .map_or(Tween::default(), |ms| Tween::millis(ms.into()))
}

fn check_snapshot(snapshot: &Snapshot, graph: &Graph) -> Result<(), Error> {
    let check = |(node, key, value): (&str, &str, f32)| {
        let (name, description) = graph.get(graph.id(node)?).ok_or(GraphError::StaleHandle)?;
        description.clone().set(name, key, value).map(drop)
    };
    snapshot.parameters().try_for_each(check).map_err(|error| snapshot.refuse(error.to_string()).into())
}
