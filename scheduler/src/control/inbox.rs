//! The control side's end of the queue of reports.

use std::collections::HashMap;
use std::sync::Arc;

use rtrb::Consumer;
use tonegraph_graph::Reading;

use super::sent_plays::SentPlays;
use crate::event::{Cost, Event, EventKind};
use crate::ids::NodeKey;
use crate::report::{News, Report};
use crate::running_graph::RunningGraph;
use crate::templates::Templates;

pub(super) struct Inbox {
    reports: Consumer<Report>,
    /// The latest of each slot.
    readings: HashMap<u32, (NodeKey, Reading)>,
    /// The latest of each node, or with no key of the voices, and when that was.
    costs: HashMap<Option<NodeKey>, (u64, Cost)>,
}

impl Inbox {
    pub fn new(reports: Consumer<Report>) -> Self {
        Self { reports, readings: HashMap::new(), costs: HashMap::new() }
    }

    /// Reads reports up to the next one that is an event.
    pub fn next_event(
        &mut self,
        running: &RunningGraph,
        templates: &Templates,
        plays: &mut SentPlays,
    ) -> Option<Event> {
        let path = |key: NodeKey| -> Arc<str> {
            let node = running.in_slot(key.slot).filter(|node| node.key == key);
            node.map_or("(a removed node)".into(), |node| node.path.clone())
        };
        loop {
            let Report { frame, news } = self.reports.pop().ok()?;
            let kind = match news {
                News::Play(play, event) => EventKind::Play(play, event),
                News::Music(event) => EventKind::Music(event),
                News::NodeFault(key, fault) => EventKind::NodeFault(path(key), fault),
                News::StageFault { bank, stage, fault } => {
                    EventKind::NodeFault(templates.stage_path(bank, stage).clone(), fault)
                }
                News::GraphFault { slot, node, fault } => {
                    let path = plays.pools.plan(slot).and_then(|plan| plan.path(node));
                    EventKind::NodeFault(path.map_or("(a removed node)".into(), Arc::clone), fault)
                }
                News::Marked(number) => EventKind::Marked(number),
                News::Overflow(count) => EventKind::Overflow(count),
                News::Released(play) => {
                    plays.release(play);
                    continue;
                }
                News::Cost(key, cost) => {
                    self.costs.insert(key, (frame, cost));
                    continue;
                }
                News::Reading(key, reading) => {
                    let was_active = self.reading(key).is_active;
                    self.readings.insert(key.slot, (key, reading));
                    if reading.is_active == was_active {
                        continue;
                    }
                    EventKind::Switched(path(key), reading.is_active)
                }
            };
            return Some(Event { frame, kind });
        }
    }

    pub fn reading(&self, node: NodeKey) -> Reading {
        let latest = self.readings.get(&node.slot).filter(|(reporter, _)| *reporter == node);
        latest.map(|&(_, reading)| reading).unwrap_or_default()
    }

    /// Forgets the costs from before a frame, which belong to nodes that have gone idle.
    pub fn forget_costs_before(&mut self, frame: u64) {
        self.costs.retain(|_, (measured_at, _)| *measured_at >= frame);
    }

    pub fn cost(&self, node: Option<NodeKey>) -> Option<Cost> {
        self.costs.get(&node).map(|&(_, cost)| cost)
    }
}
