//! Counts work, so that a tick can be given a budget without a clock.

/// An amount of work. A step of a search is the unit, and takes about a tenth of a microsecond.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Work(pub u64);

impl Work {
    pub(crate) const STEP: Self = Self(1);
    pub(crate) const RAY: Self = Self(2);
    pub(crate) const REGION: Self = Self(4);
    /// That of each triangle that a region holds.
    pub(crate) const TRIANGLE: Self = Self(1);
    pub(crate) const POCKET: Self = Self(6);
}
