//! Finds what is probably a slip in a project's zones.

use std::collections::{BTreeMap, BTreeSet};

use rstar::primitives::{GeomWithData, Rectangle};
use rstar::{RTree, RTreeObject};
use tonegraph_graph::suggest::hint;
use tonegraph_mixer_model::Name;

use super::Zone;
use super::zone::OUTSIDE;

/// The index of the zone at fault, and what is odd about it.
pub type ZoneWarning = (usize, String);

/// Looks for portals that lead nowhere or only one way, and for zones of one priority that cut into each other.
pub fn audit_zones(zones: &[&Zone]) -> BTreeSet<ZoneWarning> {
    let levels: BTreeSet<_> = zones.iter().map(|zone| &zone.level).collect();
    let mut warnings = BTreeSet::new();
    for level in levels {
        let of = |level: Option<Name>| (0..zones.len()).filter(move |&index| zones[index].level == level);
        let in_force: BTreeMap<_, _> =
            of(None).chain(of(level.clone())).map(|index| (&*zones[index].name, index)).collect();
        warnings.extend(in_force.values().flat_map(|&index| odd_portals(zones, index, &in_force)));
        warnings.extend(overlaps(zones, &in_force));
    }
    warnings
}

fn odd_portals(zones: &[&Zone], index: usize, in_force: &BTreeMap<&str, usize>) -> Vec<ZoneWarning> {
    let name = &zones[index].name;
    let warning = |to: &Name| match in_force.get(&**to).map(|&other| zones[other]) {
        None if **to == *OUTSIDE => None,
        None => Some(format!(
            "zone `{name}` has a portal to `{to}`, which is no zone{}",
            hint(to, in_force.keys().copied())
        )),
        Some(other) if other.portals.iter().any(|back| back.to == *name) => None,
        Some(_) => Some(format!("zone `{name}` has a portal to `{to}`, which has none back")),
    };
    zones[index].portals.iter().filter_map(|portal| Some((index, warning(&portal.to)?))).collect()
}

/// One zone inside another is a usual thing to want, and so is a shared face.
fn overlaps(zones: &[&Zone], in_force: &BTreeMap<&str, usize>) -> Vec<ZoneWarning> {
    let boxed =
        |&index: &usize| Some(GeomWithData::new(Rectangle::from_corners(zones[index].min?, zones[index].max?), index));
    let tree = RTree::bulk_load(in_force.values().filter_map(boxed).collect());
    let pairs = tree
        .iter()
        .flat_map(|one| tree.locate_in_envelope_intersecting(one.envelope()).map(|other| (one.data, other.data)));
    let warning = |(first, second): (usize, usize)| {
        let a = zones[first].bounds()?;
        let b = zones[second].bounds()?;
        let shared = [a[0].max(b[0]), a[1].min(b[1])];
        let is_odd = shared[0].cmplt(shared[1]).all() && (a == b || (shared != a && shared != b));
        (first < second && is_odd && zones[first].priority == zones[second].priority).then(|| {
            (second, format!("zone `{}` overlaps `{}` at the same priority", zones[second].name, zones[first].name))
        })
    };
    pairs.filter_map(warning).collect()
}
