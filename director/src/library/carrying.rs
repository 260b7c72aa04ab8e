//! The choices that a sound has for how it carries.

use serde::Serialize;

/// How a positional sound falls off, where `d` is the distance and `f` is the `rolloff_factor`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Rolloff {
    /// `min / (min + f × (d − min))`.
    #[default]
    Inverse,
    /// `1 − f × (d − min) / (max − min)`.
    Linear,
    /// `(min / d)` to the power of `f`, which is 2 by default.
    Exponential,
}

/// Whose sound it is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum SourceClass {
    /// Anything out there.
    #[default]
    World,
    /// The player's own steps, voice and weapons.
    Player,
    /// The interface. It is the default on the bus `ui`.
    Ui,
    /// Music and narration, which are in no place. It is the default for direct sounds on `music` and `dialogue`.
    ///
    /// Where it has no tone of its own it takes the world's, except under water.
    Soundtrack,
}

tonegraph_graph::deserialize_in_any_case!(Rolloff: Inverse, Linear, Exponential);

tonegraph_graph::deserialize_in_any_case!(SourceClass: World, Player, Ui, Soundtrack);
