//! The kinds of room that a zone can name.

use serde::Serialize;

/// A zone's reverb, before its overrides. In a file, words are joined by an underscore or a space.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ReverbPreset {
    /// It dies away in 0.35 s.
    #[serde(alias = "small room")]
    SmallRoom,
    /// It dies away in 0.7 s.
    Room,
    /// Bright, and 2.2 s long.
    #[serde(alias = "stone room")]
    StoneRoom,
    /// Narrow, and 1.4 s long.
    Hallway,
    /// Large and warm, and 2.8 s long.
    Hall,
    /// Faint and late, and 1.2 s long.
    Outdoors,
    /// Dull and wavering, and 1.5 s long.
    Underwater,
    /// Its decay and its echoes come from the meshes, and from the walls that have a material.
    Geometry,
}

tonegraph_graph::deserialize_in_any_case!(ReverbPreset: SmallRoom, Room, StoneRoom, Hallway, Hall, Outdoors, Underwater, Geometry);
