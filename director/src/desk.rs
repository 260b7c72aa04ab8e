//! Keeps the running graph in step with the mixer.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use tonegraph_graph::fold_name;
use tonegraph_graph::{Graph, GraphError, NodeId};
use tonegraph_mixer_model::{BuildNode, Fittings, Layer, Lowered, Mixer, Name, Preferences, Setting, Snapshot};
use tonegraph_scheduler::{Controller, Edit, StopReason, Tween};

use crate::{EventKind, SoundError, SourceClass, mix_events};
use crate::{match_twins, set_with_twin};

/// The priority of music and dialogue, unless a sound has its own.
const FOREGROUND_PRIORITY: i32 = 100;
/// For how long a removed bus goes on sounding, while its voices move away and its tails die.
const REMOVED_BUS_RINGS_S: f32 = 2.0;

/// The program's own steps in an edit.
pub type Steps<'a, E> = &'a mut dyn FnMut(&mut Edit) -> Result<(), E>;

/// The mixer, as the renderer has been told of it.
pub struct Desk {
    /// Its state.
    pub mixer: Mixer,
    /// The player's choices.
    pub preferences: Preferences,
    /// Its nodes.
    pub lowered: Lowered,
    /// What the engine adds to it. A change shows with the next [`Goal`].
    pub fittings: Fittings,
    /// The values that snapshots have taken the place of.
    lent: HashMap<(String, String), f32>,
    inputs: HashMap<Name, Input>,
    default_input: Option<Input>,
}

/// Where a bus's voices go, and what that means for them by default.
#[derive(Clone)]
pub(crate) struct Input {
    pub bus: Name,
    pub node: NodeId,
    pub node_name: Arc<String>,
    pub priority: i32,
    pub class: SourceClass,
    /// It is music or UI, which a position doesn't move.
    pub is_direct: bool,
}

/// A mixer to go to.
pub struct Goal {
    /// Its state.
    pub mixer: Mixer,
    /// The player's choices.
    pub preferences: Preferences,
    /// How long its gains take, if not as its definitions say.
    pub over_s: Option<f64>,
}

impl Desk {
    /// The default mixer, and a graph that holds it.
    pub fn new<E: From<GraphError>>(
        preferences: Preferences,
        fittings: Fittings,
        build: BuildNode<'_, E>,
    ) -> Result<(Self, Graph), E> {
        let (mixer, mut graph) = (Mixer::new(), Graph::new());
        let lowered = Lowered::new(&mixer, &preferences, fittings);
        lowered.complete(&Lowered::default(), &mut graph, build)?;
        let (lent, inputs) = Default::default();
        Ok((Self { mixer, preferences, lowered, fittings, lent, inputs, default_input: None }, graph))
    }

    pub(crate) fn input(&mut self, bus: Option<&str>, graph: &Graph) -> Result<Input, SoundError> {
        if let Some(input) = bus.map_or(self.default_input.as_ref(), |bus| self.inputs.get(bus)) {
            return Ok(input.clone());
        }
        let name = self.mixer.bus(bus.unwrap_or(self.mixer.default_bus()))?.name().clone();
        let is_under = |above: &str| self.mixer.lineage(&name).any(|bus| **bus.name() == *above);
        let is_foreground = is_under("music") || is_under("dialogue");
        let node_name = Lowered::input_of(&name);
        let input = Input {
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
        };
        if bus.is_none() {
            self.default_input = Some(input.clone());
        }
        Ok(self.inputs.entry(name).or_insert(input).clone())
    }

    /// Must be called after any edit that isn't its own.
    pub fn graph_has_changed(&mut self) {
        self.inputs.clear();
        self.default_input = None;
    }

    /// Goes to `goal`, in one commit with any `steps`, and returns the events of that. If it fails, nothing changes.
    pub(crate) fn reconcile<E: From<SoundError> + From<GraphError>>(
        &mut self,
        Goal { mixer, preferences, over_s }: Goal,
        steps: Option<Steps<'_, E>>,
        controller: &mut Controller,
        build: BuildNode<'_, E>,
    ) -> Result<Vec<EventKind>, E> {
        if let Some(seconds) = over_s.filter(|seconds| !(0.0..=1e6).contains(seconds)) {
            return Err(SoundError::Invalid(format!("`over_s` must be from 0 to 1000000, not {seconds}")).into());
        }
        let lowered = Lowered::new(&mixer, &preferences, self.fittings);
        let new_snapshots = || mixer.snapshots().filter(|new| !self.mixer.has_snapshot(new));
        let check_snapshots = |graph: &Graph| new_snapshots().try_for_each(|snapshot| check_snapshot(snapshot, graph));
        if steps.is_some() || !lowered.has_shape_of(&self.lowered) {
            controller.edit(|graph| {
                self.reshape(graph, &lowered, &mixer, build)?;
                steps.map_or(Ok(()), |steps| steps(graph))?;
                match_twins(graph);
                Ok::<_, E>(check_snapshots(graph)?)
            })?;
        } else {
            check_snapshots(controller.graph())?;
        }
        self.graph_has_changed();
        let (earlier, earlier_lowered) = (std::mem::replace(&mut self.mixer, mixer), std::mem::take(&mut self.lowered));
        let mut layers = BTreeSet::new();
        for setting in lowered.settings_since(&earlier_lowered) {
            let fade_ms = setting.layer.and_then(|layer| self.mixer.fade_ms(&earlier, layer));
            self.set(setting, over_s.map_or_else(|| fade(fade_ms, controller), Tween::seconds), controller);
            layers.extend(
                setting.node.split('/').nth(1).map(Name::from).zip(setting.layer).filter(|_| !setting.is_borrowed),
            );
        }
        let events = mix_events::between((&earlier, &self.preferences), (&self.mixer, &preferences), layers);
        (self.preferences, self.lowered) = (preferences, lowered);
        self.govern_voices(&earlier, &earlier_lowered, controller)?;
        Ok(events)
    }

    fn reshape<E: From<GraphError>>(
        &self,
        graph: &mut Edit,
        lowered: &Lowered,
        mixer: &Mixer,
        build: BuildNode<'_, E>,
    ) -> Result<(), E> {
        lowered.retract(&self.lowered, graph)?;
        let is_kept = |bus: &str| mixer.has_bus(bus);
        for node in lowered.dropped_from(&self.lowered) {
            match node.strip_prefix("bus/").and_then(|rest| rest.split('/').next()) {
                Some(bus) if !is_kept(bus) => graph.ring_out(node, REMOVED_BUS_RINGS_S)?,
                _ => graph.remove(node)?,
            }
        }
        for bus in self.mixer.buses().filter(|bus| !is_kept(bus.name())) {
            let heir = self.mixer.lineage(bus.name()).find(|above| is_kept(above.name()));
            heir.into_iter()
                .for_each(|heir| graph.hand_over(&Lowered::input_of(bus.name()), &Lowered::input_of(heir.name())));
        }
        lowered.complete(&self.lowered, graph, build)
    }

    /// A snapshot's node may have been removed since, and then there is nothing to set.
    fn set(
        &mut self,
        Setting { node, key, value, is_borrowed, .. }: Setting<'_>,
        tween: Tween,
        controller: &mut Controller,
    ) {
        let param = || (fold_name(node).into_owned(), key.to_lowercase());
        if is_borrowed && value.is_some() {
            let graph = controller.graph();
            let current = graph.id(node).ok().and_then(|id| graph.get(id)?.1.config().number(&key.to_lowercase()));
            current.into_iter().for_each(|current| _ = self.lent.entry(param()).or_insert(current));
        }
        if let Some(value) = value.or_else(|| self.lent.remove(&param())) {
            let _ = set_with_twin(controller, node, key, value, tween);
        }
    }

    /// Passes on pauses, limits, and the end of a level.
    fn govern_voices(
        &mut self,
        earlier: &Mixer,
        earlier_lowered: &Lowered,
        controller: &mut Controller,
    ) -> Result<(), SoundError> {
        let input = |bus: &str, controller: &Controller| controller.graph().id(&Lowered::input_of(bus));
        for (bus, rules) in self.lowered.rules() {
            if earlier_lowered.rules().get(bus) != Some(rules) {
                let rules = rules.renamed(|other| input(other, controller))?;
                controller.set_input_rules(input(bus, controller)?, rules)?;
            }
            if self.mixer.has_changed_level(earlier) && !self.mixer.is_persistent(bus) {
                let tween = fade(self.mixer.fade_ms(earlier, Layer::Level), controller);
                controller.stop_input(input(bus, controller)?, StopReason::LevelChange, tween)?;
            }
        }
        Ok(())
    }

    /// Tells a new renderer which bus is inside which.
    pub(crate) fn introduce(&mut self, controller: &mut Controller) -> Result<(), SoundError> {
        self.govern_voices(&self.mixer.clone(), &Lowered::default(), controller)
    }
}

/// A fade that a definition asks for. What is set before anything is heard is the initial state, and needs none.
fn fade(fade_ms: Option<f32>, controller: &Controller) -> Tween {
    crate::stage::fade(fade_ms.filter(|_| controller.landing_frame() > 0))
}

fn check_snapshot(snapshot: &Snapshot, graph: &Graph) -> Result<(), SoundError> {
    let check = |(node, key, value): (&str, &str, f32)| {
        let (name, description) = graph.get(graph.id(node)?).ok_or(GraphError::StaleHandle)?;
        description.clone().set(name, key, value).map(drop)
    };
    snapshot.parameters().try_for_each(check).map_err(|error| snapshot.refuse(error.to_string()).into())
}
