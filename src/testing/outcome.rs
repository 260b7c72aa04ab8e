//! How one scene of a suite fared.

/// How one scene did.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Outcome {
    /// Its path, from the folder that was searched.
    pub name: String,
    /// All that is wrong. It passed if there is nothing.
    pub failures: Vec<String>,
    /// It could not even be rendered.
    pub is_invalid: bool,
    /// How long it took.
    pub seconds: f64,
    pub(super) exhibits: String,
}
