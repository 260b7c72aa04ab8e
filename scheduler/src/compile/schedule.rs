//! Puts a topology in running order, and shares buffers between nodes whose outputs are never needed at once.

use std::ops::Range;

use tonegraph_graph::order::{Lists, depth_first};
use tonegraph_graph::{Layout, MAX_AUDIO_PORTS, MAX_CHANNELS, Role, Signal};

use super::topology::{Topology, Wire};

/// One visit to a node in the running order. A feedback node has two: it sends in the first and receives in the second.
#[derive(Clone, Copy)]
pub(crate) struct Visit {
    pub instance: usize,
    pub sends: bool,
    pub receives: bool,
}

/// Depth first from the sink, with ties broken by name. Fails by marking each instance that is on a cycle or between two.
pub(super) fn order(topology: &Topology) -> Result<Vec<Visit>, Vec<bool>> {
    let is_feedback = |instance: usize| topology.instances[instance].placed.description.role() == Role::Feedback;
    order_of(topology.instances.len(), is_feedback, topology.links.iter().map(|link| link.wire))
}

/// The same for `count` nodes and their wires.
pub(super) fn order_of(
    count: usize,
    is_feedback: impl Fn(usize) -> bool,
    wires: impl Iterator<Item = Wire> + Clone,
) -> Result<Vec<Visit>, Vec<bool>> {
    // The receiving half of feedback node `feedback[k]` is vertex `count + k`.
    let feedback: Vec<usize> = (0..count).filter(|&instance| is_feedback(instance)).collect();
    let receiver = |instance: usize| feedback.binary_search(&instance).map_or(instance, |half| count + half);
    let links = wires.map(|wire| (receiver(wire.to), wire.from));
    let edges = links.chain(feedback.iter().map(|&instance| (receiver(instance), instance)));
    let vertices = count + feedback.len();
    let turn = |vertex: usize| match vertex.checked_sub(count) {
        Some(half) => Visit { instance: feedback[half], sends: false, receives: true },
        None => Visit { instance: vertex, sends: true, receives: !is_feedback(vertex) },
    };
    match depth_first(&Lists::new(vertices, edges.clone()), 0) {
        Ok(order) => Ok(order.into_iter().map(turn).collect()),
        Err(_) => {
            let after_a_cycle = unsortable(vertices, edges.clone().map(|(to, from)| (from, to)));
            let before_a_cycle = unsortable(vertices, edges);
            Err(after_a_cycle.into_iter().zip(before_a_cycle).map(|(after, before)| after && before).collect())
        }
    }
}

/// What is left once every vertex that no edge leads to has been peeled off, again and again.
fn unsortable(vertices: usize, edges: impl Iterator<Item = (usize, usize)> + Clone) -> Vec<bool> {
    let onward = Lists::new(vertices, edges.clone());
    let mut waiting = vec![0_usize; vertices];
    for (_, to) in edges {
        waiting[to] += 1;
    }
    let mut ready: Vec<usize> = (0..vertices).filter(|&vertex| waiting[vertex] == 0).collect();
    while let Some(vertex) = ready.pop() {
        for next in onward.of(vertex) {
            waiting[next] -= 1;
            if waiting[next] == 0 {
                ready.push(next);
            }
        }
    }
    waiting.into_iter().map(|edges| edges > 0).collect()
}

pub(super) struct Buffers {
    /// Each instance's audio outputs, end to end.
    pub of_instance: Vec<Range<usize>>,
    /// The links that enter each instance.
    pub links: Vec<Range<usize>>,
    pub count: usize,
}

pub(super) fn assign_buffers(topology: &Topology, order: &[Visit], engine: Layout) -> Buffers {
    let instances = &topology.instances;
    let mut buffers =
        Buffers { of_instance: vec![0..0; instances.len()], links: vec![0..0; instances.len()], count: 0 };
    let is_audio = |link: usize| {
        let wire = topology.links[link].wire;
        instances[wire.from].placed.signal(wire.from_port) == Signal::Audio
    };
    let mut readers = vec![0_usize; instances.len()];
    // The renderer reads the sink after the last op.
    readers[0] = 1;
    for (index, link) in topology.links.iter().enumerate() {
        readers[link.wire.from] += usize::from(is_audio(index));
        let range = &mut buffers.links[link.wire.to];
        *range = if range.end == index { range.start } else { index }..index + 1;
    }
    let mut free_by_width = vec![Vec::new(); MAX_AUDIO_PORTS * MAX_CHANNELS + 1];
    for turn in order {
        if turn.sends {
            let placed = &instances[turn.instance].placed;
            let width = placed.output_channels_before(placed.description.outputs().len(), engine);
            let start = free_by_width[width].pop().unwrap_or_else(|| {
                buffers.count += width;
                buffers.count - width
            });
            buffers.of_instance[turn.instance] = start..start + width;
        }
        let mut release = |instance: usize| {
            let range = &buffers.of_instance[instance];
            free_by_width[range.len()].push(range.start);
        };
        if turn.sends && readers[turn.instance] == 0 {
            release(turn.instance);
        }
        for link in buffers.links[turn.instance].clone().filter(|&link| turn.receives && is_audio(link)) {
            let sender = topology.links[link].wire.from;
            readers[sender] -= 1;
            if readers[sender] == 0 {
                release(sender);
            }
        }
    }
    buffers
}
