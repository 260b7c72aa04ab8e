//! The plan as a designer wants to see it: with the sounds, the costs and the way of one sound.

use std::collections::{BTreeMap, HashMap, HashSet};

use tonegraph_graph::DiagramNode;
use tonegraph_mixer_model::Lowered;

use crate::engine::Locked;
use crate::mixer::Mixer;
use crate::{Diagram, Engine, Error, Name};

impl Engine {
    /// The [folded](Self::fold) plan, for [`Diagram::to_svg`], with a caption for the sounds of each bus.
    ///
    /// While the engine is [profiled](Self::set_profiling), it has each node's cost. The way of a `chosen` sound is lit up.
    pub fn picture(&self, chosen: Option<&str>) -> Result<Diagram, Error> {
        self.lock().picture(chosen, None)
    }
}

impl Locked<'_> {
    /// A play of the chosen sound may be on another `bus` than its definition says.
    pub fn picture(&mut self, chosen: Option<&str>, bus: Option<&str>) -> Result<Diagram, Error> {
        let mut sounds: BTreeMap<Name, Vec<Name>> = BTreeMap::new();
        let mut chosen_bus = bus.map(Name::from);
        let chosen_name = chosen.map(Name::from);
        for (sound, usual_bus) in self.director.usual_buses() {
            let is_chosen = chosen_name.as_ref() == Some(&sound);
            let bus = if is_chosen { chosen_bus.get_or_insert(usual_bus).clone() } else { usual_bus };
            sounds.entry(bus).or_default().push(sound);
        }
        if let (Some(chosen), None) = (chosen, &chosen_bus) {
            self.director.library.sound_id(chosen)?;
        }

        let mut plan = self.plan();
        let owners = SoundNodes::new(&sounds, &self.mixer().mixer);
        owners.wire_to_buses(&mut plan);
        let buses = sounds.keys().chain(&chosen_bus).map(|bus| &**bus).collect();
        let mut picture = self.fold(&plan, &buses);
        let (_, costs) = self.node_costs();
        for node in &mut picture.nodes {
            node.cpu = costs.get(&*node.name).map(|cost| cost.cpu);
        }
        for (bus, sounds) in &sounds {
            let detail = sounds.iter().map(|sound| &**sound).collect::<Vec<_>>().join(", ");
            picture.nodes.push(DiagramNode { name: caption_of(bus), detail, is_caption: true, ..Default::default() });
            picture.edge(caption_of(bus), Lowered::input_of(bus), String::new());
        }

        let is_start = |name: &str| {
            chosen_name.as_deref().is_some_and(|chosen| owners.sound_of(name) == Some(chosen))
                || chosen_bus.as_ref().is_some_and(|bus| name == caption_of(bus) || name == Lowered::input_of(bus))
        };
        light_up(&mut picture, is_start);
        Ok(picture)
    }
}

/// Tells whose nodes a plan has under `sound/`.
struct SoundNodes<'a> {
    buses: HashMap<&'a str, &'a Name>,
    levels: HashSet<String>,
}

impl<'a> SoundNodes<'a> {
    fn new(sounds_by_bus: &'a BTreeMap<Name, Vec<Name>>, mixer: &Mixer) -> Self {
        let buses = sounds_by_bus.iter().flat_map(|(bus, sounds)| sounds.iter().map(move |sound| (&**sound, bus)));
        Self { buses: buses.collect(), levels: mixer.levels().map(|level| level.name().to_string()).collect() }
    }

    /// A sound's nodes are `sound/NAME/…`, or `sound/LEVEL/NAME/…`.
    fn sound_of<'n>(&self, node: &'n str) -> Option<&'n str> {
        let mut parts = node.strip_prefix("sound/")?.split('/');
        let first = parts.next()?;
        let after_level = parts.next().filter(|name| self.levels.contains(first) && self.buses.contains_key(name));
        Some(after_level.unwrap_or(first))
    }

    /// The plan leads a sound's graph through the stages that all voices share, where its way would be lost.
    fn wire_to_buses(&self, plan: &mut Diagram) {
        let is_stage = |node: &str| node.starts_with("voice/");
        plan.edges.retain(|edge| !(is_stage(&edge.from) && self.sound_of(&edge.to).is_some()));
        for edge in plan.edges.iter_mut().filter(|edge| is_stage(&edge.to)) {
            if let Some(bus) = self.sound_of(&edge.from).and_then(|sound| self.buses.get(sound)) {
                edge.to = Lowered::input_of(bus);
            }
        }
    }
}

fn caption_of(bus: &str) -> String {
    format!("sounds on {bus}")
}

/// Lights up some nodes, and all that their sound reaches.
fn light_up(picture: &mut Diagram, is_start: impl Fn(&str) -> bool) {
    let mut onward: HashMap<&str, Vec<&str>> = HashMap::new();
    for [from, to] in picture.edges.iter().filter(|edge| edge.is_audio()).map(|edge| edge.nodes()) {
        onward.entry(from).or_default().push(to);
    }
    let mut open: Vec<&str> = picture.nodes.iter().map(|node| &*node.name).filter(|name| is_start(name)).collect();
    let mut lit = HashSet::new();
    while let Some(node) = open.pop() {
        if lit.insert(node.to_owned()) {
            open.extend(onward.get(node).into_iter().flatten());
        }
    }
    for node in &mut picture.nodes {
        node.is_lit = lit.contains(&node.name);
    }
}
