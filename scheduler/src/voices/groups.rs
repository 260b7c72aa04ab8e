//! Which plays count towards each group's limit. A look at one group costs nothing for the plays of others.

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::rules::GROUPS_PER_PLAY;

/// A play's place in one of its groups: its slot times [`GROUPS_PER_PLAY`], and which of its groups that is.
type Member = u32;

#[derive(Clone, Copy)]
struct Group {
    size: u32,
    first: Member,
}

/// The members of a group form a list through these.
#[derive(Clone, Copy)]
struct Link {
    group: u64,
    previous: Option<Member>,
    next: Option<Member>,
}

#[derive(Default)]
pub(super) struct Groups {
    groups: FxHashMap<u64, Group>,
    links: Vec<Option<Link>>,
}

impl Groups {
    /// Runs on the control side.
    pub fn with_capacity(plays: usize) -> Self {
        let members = GROUPS_PER_PLAY * plays;
        // A table that is at most half full clears out its removed entries in place, and so never allocates.
        Self { groups: FxHashMap::with_capacity_and_hasher(2 * members + 2, FxBuildHasher), links: vec![None; members] }
    }

    /// Takes over the members of a smaller table.
    pub fn adopt(&mut self, smaller: &Self) {
        self.links[..smaller.links.len()].copy_from_slice(&smaller.links);
        for (&id, &group) in &smaller.groups {
            self.groups.insert(id, group);
        }
    }

    pub fn size(&self, group: u64) -> usize {
        self.groups.get(&group).map_or(0, |group| group.size as usize)
    }

    /// Its plays' slots.
    pub fn slots(&self, group: u64) -> impl Iterator<Item = usize> {
        let first = self.groups.get(&group).map(|group| group.first);
        std::iter::successors(first, |&member| self.links[member as usize]?.next).map(slot_of)
    }

    pub fn join(&mut self, slot: usize, groups: impl Iterator<Item = u64>) {
        for (member, id) in ((slot * GROUPS_PER_PLAY) as Member..).zip(groups) {
            let earlier = self.groups.get(&id).copied();
            let next = earlier.map(|group| group.first);
            if let Some(link) = self.link_mut(next) {
                link.previous = Some(member);
            }
            self.links[member as usize] = Some(Link { group: id, previous: None, next });
            self.groups.insert(id, Group { size: earlier.map_or(0, |group| group.size) + 1, first: member });
        }
    }

    /// Takes a play out of all its groups, if it is in any.
    pub fn leave(&mut self, slot: usize) {
        for member in slot * GROUPS_PER_PLAY..(slot + 1) * GROUPS_PER_PLAY {
            let Some(Link { group: id, previous, next }) = self.links[member].take() else { continue };
            if let Some(link) = self.link_mut(previous) {
                link.next = next;
            }
            if let Some(link) = self.link_mut(next) {
                link.previous = previous;
            }
            match (self.groups.get_mut(&id), previous, next) {
                (_, None, None) => _ = self.groups.remove(&id),
                (Some(group), None, Some(next)) => *group = Group { size: group.size - 1, first: next },
                (Some(group), Some(_), _) => group.size -= 1,
                (None, ..) => {}
            }
        }
    }

    /// Takes the plays for which `has_left` holds out of one group, and out of their others.
    pub fn prune(&mut self, group: u64, has_left: impl Fn(usize) -> bool) {
        let mut next = self.groups.get(&group).map(|group| group.first);
        while let Some(member) = next {
            next = self.links[member as usize].and_then(|link| link.next);
            if has_left(slot_of(member)) {
                self.leave(slot_of(member));
            }
        }
    }

    fn link_mut(&mut self, member: Option<Member>) -> Option<&mut Link> {
        self.links[member? as usize].as_mut()
    }
}

fn slot_of(member: Member) -> usize {
    member as usize / GROUPS_PER_PLAY
}
