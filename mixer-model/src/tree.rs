//! The bus tree, from the top down.

use std::collections::BTreeMap;

use crate::{Mixer, Name};

/// Each bus's children, by its name.
pub(crate) struct Children<'a>(BTreeMap<&'a str, Vec<&'a Name>>);

impl Mixer {
    pub(crate) fn children(&self) -> Children<'_> {
        let mut children = BTreeMap::<_, Vec<_>>::new();
        for bus in self.buses() {
            if let Some(parent) = bus.parent_name() {
                children.entry(parent).or_default().push(&bus.name);
            }
        }
        Children(children)
    }
}

impl<'a> Children<'a> {
    /// A bus and all below it.
    pub fn subtree(&self, root: &'a Name) -> Vec<&'a Name> {
        let mut found = vec![root];
        let mut next = 0;
        while let Some(&name) = found.get(next) {
            // Amid a list of changes, the parents can lead round to the root.
            found.extend(self.0.get(&**name).into_iter().flatten().filter(|child| **child != root));
            next += 1;
        }
        found
    }
}
