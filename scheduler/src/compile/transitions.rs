//! Decides when each link fades, so that an edit neither clicks nor dips.
//!
//! An edit has up to two steps, each one ramp long. First the links into new nodes open. Then the links into nodes that
//! stay are crossfaded. Doing both at once would multiply two ramps, and dip by 2.5 dB halfway.

use std::collections::BTreeSet;

use tonegraph_graph::Signal;

use super::reconcile::{Draft, Request, Survival};
use super::topology::{Link, Topology, Wire};
use crate::render::LinkChange;

impl Draft {
    pub(super) fn add_transitions(&mut self, running: &Topology, request: &Request<'_>) {
        let renumber = |wire: &Wire| Wire { from: self.instance_of[wire.from], to: self.instance_of[wire.to], ..*wire };
        let wanted: Vec<Wire> = request.target.wires.iter().map(renumber).collect();
        let fills_new_nodes =
            wanted.iter().any(|wire| self.fates[wire.to] == Survival::Arrives && self.signal(wire) == Signal::Audio);
        let crossfade = if fills_new_nodes { request.settings.ramp_blocks() } else { 0 };

        let mut wanted = wanted.into_iter().peekable();
        let mut links = Vec::with_capacity(running.links.len() + 1);
        for old in &running.links {
            let ends = self.renumbered[old.wire.from].zip(self.renumbered[old.wire.to]);
            let Some((from, to)) = ends.filter(|_| !old.expiry.is_some_and(|expiry| expiry.has_passed(request.block)))
            else {
                self.pruned_links.extend(old.slot);
                continue;
            };
            let mut link = Link { wire: Wire { from, to, ..old.wire }, ..old.clone() };
            while let Some(wire) = wanted.next_if(|wire| *wire < link.wire) {
                links.push(self.open(wire, crossfade));
            }
            if wanted.next_if_eq(&link.wire).is_none() {
                if let Some(delay) = self.closing_delay(&link, crossfade, request) {
                    close(&mut link, delay, request);
                }
            } else if link.expiry.take().is_some() {
                let is_event = self.signal(&link.wire) == Signal::Event;
                link.change = Some(if is_event { LinkChange::CreateOpen } else { LinkChange::Reopen(crossfade) });
            }
            links.push(link);
        }
        links.extend(wanted.map(|wire| self.open(wire, crossfade)));
        self.topology.links = links;
        self.cut_stale_tails(crossfade, request);
    }

    fn open(&self, wire: Wire, crossfade: u32) -> Link {
        let change = match (self.signal(&wire), self.fates[wire.from], self.fates[wire.to]) {
            // A new node has no earlier control value to jump from.
            (Signal::Event, ..) | (Signal::Control, _, Survival::Arrives | Survival::Succeeds) => {
                LinkChange::CreateOpen
            }
            (_, _, Survival::Arrives) => LinkChange::Create(0),
            (Signal::Audio, Survival::Succeeds, _) => LinkChange::CreateOpen,
            _ => LinkChange::Create(crossfade),
        };
        Link { wire, slot: None, expiry: None, change: Some(change) }
    }

    /// After how many blocks a link that is not in the new graph fades out. `None` leaves it to an earlier commit.
    fn closing_delay(&self, link: &Link, crossfade: u32, request: &Request<'_>) -> Option<u32> {
        let from = self.fates[link.wire.from];
        let to = self.fates[link.wire.to];
        let is_leaving_now = |fate| matches!(fate, Survival::Fades | Survival::RingsOut(_));
        if link.expiry.is_some() && !is_leaving_now(from) && !is_leaving_now(to) {
            return None;
        }
        let after_fades = crossfade + request.settings.ramp_blocks();
        Some(match (self.signal(&link.wire), from, to) {
            (Signal::Event, ..) => 0,
            // A node that fades keeps its input until its own output is closed.
            (_, _, Survival::Fades) => after_fades,
            (Signal::Audio, Survival::RingsOut(from), Survival::RingsOut(to)) => from.min(to).saturating_add(crossfade),
            (Signal::Audio, Survival::RingsOut(cap), _)
            | (Signal::Audio, Survival::Lingers, Survival::RingsOut(cap)) => cap.saturating_add(crossfade),
            // It steers the node until that can no longer be heard.
            (Signal::Control, _, Survival::RingsOut(cap)) => cap.saturating_add(after_fades),
            _ => crossfade,
        })
    }

    /// A superseded node is invisible to the program, so it falls silent when its successor is cut off.
    fn cut_stale_tails(&mut self, crossfade: u32, request: &Request<'_>) {
        let Topology { instances, links, .. } = &mut self.topology;
        let is_cut = |link: &&Link| {
            matches!(link.change, Some(LinkChange::Close(_)))
                && matches!(self.fates[link.wire.from], Survival::Stays | Survival::Fades)
        };
        let path = |instance: usize| &*instances[instance].placed.path;
        let cut: BTreeSet<&str> = links.iter().filter(is_cut).map(|link| path(link.wire.from)).collect();
        if cut.is_empty() {
            return;
        }
        for link in links {
            let Wire { from, to, .. } = link.wire;
            let feeds_graph = self.fates[from] == Survival::Lingers && self.fates[to] == Survival::Stays;
            if instances[from].is_superseded && feeds_graph && cut.contains(path(from)) {
                close(link, crossfade, request);
            }
        }
    }

    fn signal(&self, wire: &Wire) -> Signal {
        self.topology.instances[wire.from].placed.signal(wire.from_port)
    }
}

fn close(link: &mut Link, delay: u32, request: &Request<'_>) {
    link.change = Some(LinkChange::Close(delay));
    // The renderer obeys the earliest close, so either expiry is safe, and the shorter frees the link sooner.
    let expiry = request.expiry(delay);
    link.expiry = link.expiry.filter(|earlier| earlier.blocks <= expiry.blocks).or(Some(expiry));
}
