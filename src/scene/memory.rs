//! How much of the budget each group of a scene's clips takes.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use tonegraph_director::{ClipBank, LoadJob};

use super::Scene;
use crate::{Error, Name};

/// A group's clips, in the locale in which they are largest.
#[derive(Debug)]
pub struct GroupMemory {
    group: Name,
    bytes: usize,
    /// The same with the resident clips and those of nodes, which are loaded all the while.
    with_resident: usize,
    budget: Option<usize>,
}

fn mebibytes(bytes: usize) -> String {
    format!("{:.2} MiB", bytes as f64 / f64::from(1 << 20))
}

impl fmt::Display for GroupMemory {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "group `{}` takes {}", self.group, mebibytes(self.bytes))?;
        if self.with_resident != self.bytes {
            write!(formatter, ", or {} with what is always loaded", mebibytes(self.with_resident))?;
        }
        self.budget.map_or(Ok(()), |budget| write!(formatter, ", of a budget of {}", mebibytes(budget)))
    }
}

impl Scene {
    pub(super) fn group_memory(&self) -> Vec<GroupMemory> {
        let assets = &self.resources.assets;
        let bytes_of =
            |job: &LoadJob| assets.outline(&job.path).and_then(|outline| outline.budgeted_bytes(job.keeping));
        let mut sizes = BTreeMap::new();
        let mut groups: BTreeMap<Name, Vec<_>> = BTreeMap::new();
        let mut locales = BTreeSet::from([Name::default()]);
        for (sound, _) in self.sounds() {
            for takes in sound.takes() {
                locales.extend(takes.audience.locale.clone());
                sizes.extend(takes.jobs.iter().map(|job| (job.clone(), bytes_of(job).unwrap_or(0))));
                groups.entry(sound.clip_group()).or_default().push(takes);
            }
        }
        let as_job = |path| LoadJob { path, keeping: tonegraph_director::Keeping::Decoded };
        let of_nodes: Vec<_> = assets.node_paths().into_iter().map(as_job).collect();
        sizes.extend(of_nodes.iter().map(|job| (job.clone(), bytes_of(job).unwrap_or(0))));

        let largest = |names: &[&str], others: &[LoadJob]| {
            let in_locale = |locale: &Name| {
                let takes = names.iter().filter_map(|name| groups.get(*name)).flatten();
                let jobs = takes.filter(|takes| takes.audience.includes(locale)).flat_map(|takes| &takes.jobs);
                jobs.chain(others).collect::<BTreeSet<_>>().into_iter().map(|job| sizes[job]).sum::<usize>()
            };
            locales.iter().map(in_locale).max().unwrap_or(0)
        };
        let memory = |group: &Name| GroupMemory {
            group: group.clone(),
            bytes: largest(&[group], &[]),
            with_resident: largest(&[group, ClipBank::RESIDENT], &of_nodes),
            budget: self.clip_budget,
        };
        groups.keys().map(memory).collect()
    }

    pub(super) fn groups_over_budget(&self) -> Vec<Error> {
        let Some(budget) = self.clip_budget else { return Vec::new() };
        let over = self.group_memory().into_iter().filter(|memory| memory.with_resident > budget);
        over.map(|memory| Error::file(&self.path, format!("{memory}, so not all of it will load"))).collect()
    }
}
