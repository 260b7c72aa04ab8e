//! Vectors as programs give them, and their checks.

use crate::error::Fault;

/// Any vector of three `f32`, such as an array or a maths library's own.
pub trait Vector: Into<mint::Vector3<f32>> {}

impl<T: Into<mint::Vector3<f32>>> Vector for T {}

pub(super) fn array(vector: impl Vector) -> [f32; 3] {
    vector.into().into()
}

pub(super) fn check_vector(key: &'static str, vector: impl Into<Option<[f32; 3]>>) -> Result<(), Fault> {
    vector.into().into_iter().flatten().try_for_each(|value| crate::error::in_range(key, value, -1e9..=1e9))
}

pub(super) fn check_box(min: [f32; 3], max: [f32; 3]) -> Result<(), Fault> {
    check_vector("min", min).and(check_vector("max", max))?;
    let backwards = (0..3).find(|&axis| min[axis] > max[axis]);
    backwards.map_or(Ok(()), |axis| Err(("max", format!("its {} is below that of `min`", ["X", "Y", "Z"][axis]))))
}
