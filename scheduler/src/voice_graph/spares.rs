//! The renderer's side of each pool: its plan, its workspace, and the instances that no voice is using.

use std::sync::Arc;

use basedrop::Owned;
use tonegraph_graph::Block as Samples;

use super::instance::Instance;
use super::plan::VoicePlan;
use super::run::{Block, Progress, Workspace, run};
use crate::event::Fault;

pub(crate) struct Pool {
    plan: Arc<VoicePlan>,
    work: Workspace,
    /// The first of a list, which needs no room of its own.
    first_spare: Option<Owned<Instance>>,
    next_fault_report: u64,
}

impl Pool {
    /// Runs on the control side.
    pub(super) fn new(plan: Arc<VoicePlan>) -> Self {
        Self { work: Workspace::new(&plan), plan, first_spare: None, next_fault_report: 0 }
    }

    pub fn plan(&self) -> &Arc<VoicePlan> {
        &self.plan
    }

    /// Where a voice's clip goes before it runs.
    #[inline(always)]
    pub fn clip_buffers(&mut self) -> &mut [Samples] {
        self.work.clip_buffers(&self.plan)
    }

    /// Runs a voice. `fault` is told of each panic, and once a second at most of a node that had to be reset.
    #[inline(always)]
    pub fn run(&mut self, instance: &mut Instance, block: &Block<'_>, mut fault: impl FnMut(usize, Fault)) -> Progress {
        let mut report = |node: usize, kind: Fault| {
            if kind == Fault::Panic || block.frame >= self.next_fault_report {
                self.next_fault_report = block.frame + u64::from(self.plan.compiler.settings.sample_rate);
                fault(node, kind);
            }
        };
        run(&self.plan, instance, &mut self.work, block, &mut report)
    }

    pub fn output_peak(&self) -> f32 {
        self.work.output_peak(&self.plan)
    }

    /// What the voice that ran last put out. It is empty if that is silence.
    #[inline(always)]
    pub fn output(&self) -> &[Samples] {
        self.work.output(&self.plan)
    }
}

/// A change to the renderer's pools. What it takes away goes to the collector.
pub(crate) enum SpareCommand {
    Grow(Vec<Option<Owned<Pool>>>),
    Open(u32, Option<Owned<Pool>>),
    Close(u32),
    Add(Option<Owned<Instance>>),
    Drop { slot: u32, instances: usize },
}

/// Every pool, by its slot.
#[derive(Default)]
pub(crate) struct Spares(Vec<Option<Owned<Pool>>>);

impl Spares {
    pub fn obey(&mut self, command: &mut SpareCommand) {
        match command {
            SpareCommand::Grow(larger) => {
                larger[..self.0.len()].swap_with_slice(&mut self.0);
                std::mem::swap(larger, &mut self.0);
            }
            SpareCommand::Open(slot, pool) => self.0[*slot as usize] = pool.take(),
            SpareCommand::Close(slot) => self.0[*slot as usize] = None,
            SpareCommand::Add(instance) => {
                if let Some(instance) = instance.take() {
                    self.put_back(instance);
                }
            }
            SpareCommand::Drop { slot, instances } => {
                for _ in 0..*instances {
                    self.take(*slot);
                }
            }
        }
    }

    #[inline(always)]
    pub fn pool(&mut self, slot: u32) -> Option<&mut Pool> {
        self.0[slot as usize].as_deref_mut()
    }

    pub fn has_spare(&self, slot: u32) -> bool {
        self.0[slot as usize].as_ref().is_some_and(|pool| pool.first_spare.is_some())
    }

    pub fn take(&mut self, slot: u32) -> Option<Owned<Instance>> {
        let pool = self.pool(slot)?;
        let mut instance = pool.first_spare.take()?;
        pool.first_spare = instance.next_spare.take();
        Some(instance)
    }

    pub fn put_back(&mut self, mut instance: Owned<Instance>) {
        if let Some(pool) = self.pool(instance.slot) {
            instance.next_spare = pool.first_spare.take();
            pool.first_spare = Some(instance);
        }
    }
}
