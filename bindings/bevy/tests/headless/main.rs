//! Steps an app with no window, and measures what its engine renders.

mod assets;
mod game;
mod mixer;
mod music;
mod plays;
#[cfg(feature = "mesh")]
mod walls;
mod world;
