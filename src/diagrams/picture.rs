//! The plan as a designer wants to see it: with the sounds, the costs and the way of one sound.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use tonegraph_director::SoundBuses;
use tonegraph_graph::DiagramNode;
use tonegraph_mixer_model::Lowered;

use crate::engine::Locked;
use crate::{Diagram, Engine, Error, Name};

impl Engine {
    /// The [folded](Self::fold) plan, for [`Diagram::to_svg`], with captions for the sounds.
    ///
    /// While the engine is [profiled](Self::set_profiling), it has each node's cost. The way of a `chosen` sound is lit up.
    pub fn picture(&self, chosen: Option<&str>) -> Result<Diagram, Error> {
        self.lock().picture(chosen, None)
    }
}

impl Locked<'_> {
    /// A play of the chosen sound may be on another `bus` than its definition says.
    pub fn picture(&mut self, chosen: Option<&str>, bus: Option<&str>) -> Result<Diagram, Error> {
        let buses = self.director.buses_of_sounds();
        let chosen = chosen.map(|name| sound_or_parent(name.into(), &buses));
        let mut sounds = Sounds {
            buses,
            levels: self.mixer().mixer.levels().map(|level| level.name().clone()).collect(),
            singled_out: chosen.iter().cloned().collect(),
        };
        match (&chosen, bus) {
            (Some(chosen), Some(bus)) => sounds.move_to(chosen, bus),
            (Some(chosen), None) => _ = self.director.library.sound_id(chosen)?,
            _ => {}
        }

        let mut plan = self.plan();
        let outputs = sounds.detach_graphs(&mut plan);
        let mut picture =
            self.fold(&plan, &sounds.buses.values().flat_map(targets_of).map(|(bus, _)| &**bus).collect());
        let (_, costs) = self.node_costs();
        for node in &mut picture.nodes {
            node.cpu = costs.get(&*node.name).map(|cost| cost.cpu);
        }
        sounds.draw(&mut picture);
        for (output, sound) in outputs {
            picture.edge(output, caption_of(&sound), String::new());
        }
        if let Some(chosen) = &chosen {
            light_up(&mut picture, |node| node == caption_of(chosen) || sounds.owner_of(node).as_ref() == Some(chosen));
        }
        Ok(picture)
    }
}

/// The sounds of a picture. Most are listed in one caption for each bus.
struct Sounds {
    buses: BTreeMap<Name, SoundBuses>,
    levels: BTreeSet<Name>,
    /// These have a caption of their own.
    singled_out: BTreeSet<Name>,
}

impl Sounds {
    fn move_to(&mut self, sound: &Name, bus: &str) {
        let buses = self.buses.entry(sound.clone()).or_default();
        if buses.own.is_some() || buses.of_layers.is_empty() {
            buses.own = Some(bus.into());
        }
    }

    /// A sound's nodes are `sound/NAME/…`, or `sound/LEVEL/NAME/…`.
    fn owner_of(&self, node: &str) -> Option<Name> {
        let mut parts = node.strip_prefix("sound/")?.split('/').map(Name::from);
        let first = parts.next()?;
        let after_level = parts.next().filter(|name| self.levels.contains(&first) && self.buses.contains_key(name));
        Some(after_level.unwrap_or(first))
    }

    /// The plan leads a sound's graph through the stages that all voices share, where its way would be lost.
    ///
    /// Takes out those edges, and gives each graph's last node with its sound.
    fn detach_graphs(&mut self, plan: &mut Diagram) -> Vec<(String, Name)> {
        let is_stage = |node: &str| node.starts_with("voice/");
        let mut outputs = Vec::new();
        plan.edges.retain(|edge| {
            let leaving = self.owner_of(&edge.from).filter(|_| is_stage(&edge.to));
            let is_entering = is_stage(&edge.from) && self.owner_of(&edge.to).is_some();
            outputs.extend(leaving.clone().map(|sound| (edge.from.clone(), sound)));
            leaving.is_none() && !is_entering
        });
        self.singled_out.extend(outputs.iter().map(|(_, sound)| sound.clone()));
        outputs
    }

    fn draw(&self, picture: &mut Diagram) {
        let caption =
            |name: String, detail: String| DiagramNode { name, detail, is_caption: true, ..Default::default() };
        picture.nodes.extend(self.singled_out.iter().map(|sound| caption(caption_of(sound), String::new())));
        let mut lists: BTreeMap<&Name, Vec<String>> = BTreeMap::new();
        for (sound, buses) in &self.buses {
            for (bus, note) in targets_of(buses) {
                match (self.singled_out.contains(sound), note) {
                    (true, _) => picture.edge(caption_of(sound), Lowered::input_of(bus), note.into()),
                    (_, "") => lists.entry(bus).or_default().push(sound.to_string()),
                    _ => lists.entry(bus).or_default().push(format!("{sound} ({note})")),
                }
            }
        }
        for (bus, sounds) in lists {
            let name = format!("sounds on {bus}");
            picture.edge(name.clone(), Lowered::input_of(bus), String::new());
            picture.nodes.push(caption(name, sounds.join(", ")));
        }
    }
}

/// A name that has no sound of its own plays its nearest parent's.
fn sound_or_parent(name: Name, sounds: &BTreeMap<Name, SoundBuses>) -> Name {
    let mut lineage = std::iter::successors(Some(&*name), |name| Some(name.rsplit_once('.')?.0)).map(Name::from);
    lineage.find(|name| sounds.contains_key(name)).unwrap_or_else(|| name.clone())
}

/// Each bus that a sound reaches, with a word on how, unless it simply plays there.
fn targets_of(buses: &SoundBuses) -> impl Iterator<Item = (&Name, &'static str)> {
    let layers = buses.of_layers.iter().filter(|bus| buses.own.as_ref() != Some(bus)).map(|bus| (bus, "layer"));
    buses.own.iter().map(|bus| (bus, "")).chain(layers).chain(buses.sends.iter().map(|bus| (bus, "send")))
}

/// A colon would be taken for the start of a port's name.
fn caption_of(sound: &str) -> String {
    format!("sound {}", sound.replace(':', " "))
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
