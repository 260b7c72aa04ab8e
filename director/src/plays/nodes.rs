//! The graph's `spatial` nodes. The world knows only plays, so each node has a record that stands for it there.

use std::collections::BTreeMap;
use std::sync::Arc;

use tonegraph_graph::voice::Placement;
use tonegraph_graph::{MIX, NodeId};
use tonegraph_mixer_model::Name;

use super::{Context, PlayRecord, Purpose, reports};
use crate::error::SoundError;
use crate::ids::{EmitterId, EmitterKey, PlayKey};
use crate::library::Spatial;
use crate::world::{Arrival, Emitter, Pose};

pub(crate) struct PlacedNode {
    keys: Spatial,
    /// That of its processor, since a new one has yet to learn where it is.
    serial: u64,
    /// `None` while it waits for its emitter.
    play: Option<PlayKey>,
}

#[derive(Default)]
pub(crate) struct PlacedNodes {
    by_name: BTreeMap<Arc<str>, PlacedNode>,
    by_play: BTreeMap<PlayKey, NodeId>,
}

impl PlacedNodes {
    pub fn is_empty(&self) -> bool {
        self.by_name.is_empty()
    }
}

/// Finds an emitter by the name that commands know it by.
pub type FindEmitter<'a> = &'a dyn Fn(&Name) -> Option<EmitterId>;

/// Brings the world up to date with the graph's nodes, and with the names of emitters.
pub(crate) fn follow_graph(find_emitter: FindEmitter<'_>, context: &mut Context<'_>) {
    let mut earlier = std::mem::take(&mut context.plays.nodes.by_name);
    for (id, serial) in context.controller.placed_nodes() {
        let Some((name, node)) = context.controller.graph().get(id) else { continue };
        let mut config = node.config();
        config.remove(MIX);
        let Ok(keys) = config.read::<Spatial>() else { continue };
        let name = name.clone();
        let emitter = keys.emitter.as_ref().and_then(find_emitter).and_then(|id| context.world.emitters.key(id).ok());

        let is_in_place = |old: &PlacedNode| {
            let has_its_emitter = |play: PlayKey| emitter.is_none() || context.plays[play].emitter == emitter;
            old.keys == keys && old.play.is_some_and(has_its_emitter)
        };
        let kept = earlier.get(&name).is_some_and(is_in_place).then(|| earlier.remove(&name)).flatten();
        let play = kept.as_ref().map_or_else(|| enter_world(&name, &keys, emitter, context), |kept| kept.play);
        if let Some(play) = play {
            context.plays.nodes.by_play.insert(play, id);
            if let Some(placement) = context.world.placed.awake(play).map(|awake| awake.placement)
                && kept.is_none_or(|kept| kept.serial != serial)
            {
                place(play, placement, context.controller.settings().ramp_blocks(), context);
            }
        }
        context.plays.nodes.by_name.insert(name, PlacedNode { keys, serial, play });
    }
    for play in earlier.into_values().filter_map(|node| node.play) {
        context.plays.nodes.by_play.remove(&play);
        reports::remove(play, context);
    }
}

fn enter_world(
    name: &Arc<str>,
    node: &Spatial,
    named: Option<EmitterKey>,
    context: &mut Context<'_>,
) -> Option<PlayKey> {
    let input = context.mixing.input(None, context.controller.graph()).ok()?;
    let emitter = if node.emitter.is_some() { named? } else { own_emitter(node, context)? };
    let record =
        PlayRecord { label: name.clone(), emitter: Some(emitter), purpose: Purpose::Node, ..Default::default() };
    let id = context.plays.insert(record);
    context.world.emitters.all[emitter].plays.push(id.key);

    let keys = Arc::new(node.keys());
    let now = context.controller.time();
    context.world.admit(&Arrival {
        key: id.key,
        number: id.number,
        emitter: Some(emitter),
        keys: &keys,
        class: keys.class.unwrap_or_default(),
        bus: &input.bus,
        buses: context.mixing.bus_info(),
        now,
        frame: now,
        priority: input.priority,
        loudness: 1.0,
        is_spatial: true,
        is_field: false,
        is_live: false,
        is_silent: false,
        is_fleeting: false,
        is_plain_loop: false,
    });
    Some(id.key)
}

fn own_emitter(node: &Spatial, context: &mut Context<'_>) -> Option<EmitterKey> {
    let pose = node.facing.into_iter().fold(node.at.into_iter().fold(Pose::new(), Pose::at), Pose::facing);
    context.world.add_anonymous_emitter(Emitter::new().pose(pose)).ok()
}

/// Sends a placement to the node that a record stands for, if it stands for one.
pub(super) fn place(play: PlayKey, placement: Placement, blocks: u32, context: &mut Context<'_>) {
    let Some(&node) = context.plays.nodes.by_play.get(&play) else { return };
    // A node has no bus's bed to share, so on headphones it always has a filter of its own.
    let placement = Placement { own_filter: placement.own_filter + placement.bed, bed: 0.0, ..placement };
    // It is refused only if the node has gone.
    let _ = context.controller.place_node(node, 0, placement, blocks);
}

/// Silences the node that a record stands for, until another emitter has the name of the one that has gone.
pub(crate) fn lose_emitter(play: PlayKey, context: &mut Context<'_>) {
    let silent = Placement { direct: 0.0, ..Placement::DIRECT };
    place(play, silent, context.controller.settings().ramp_blocks(), context);
    for node in context.plays.nodes.by_name.values_mut() {
        node.play.take_if(|own| *own == play);
    }
    context.plays.nodes.by_play.remove(&play);
    reports::remove(play, context);
}

/// Moves a node, with its emitter if it has one.
pub(crate) fn move_to(name: &str, pose: &Pose, context: &mut Context<'_>) -> Result<(), SoundError> {
    let graph = context.controller.graph();
    let name = graph.get(graph.id(name)?).map(|(name, _)| name.clone()).unwrap_or_default();
    let invalid = |cause: &str| SoundError::Invalid(format!("node `{name}` can't move, since {cause}"));
    let node = context.plays.nodes.by_name.get(&name).ok_or_else(|| invalid("it is not a `spatial` one"))?;
    let emitter = node.play.and_then(|play| context.plays[play].emitter);
    context.world.steer();
    context.world.shift(emitter.ok_or_else(|| invalid("its emitter has yet to be added"))?, pose);
    Ok(())
}
