//! An engine in three parts that share no memory, as a browser's AudioWorklet and Workers don't.
//!
//! The [`Supplier`] parses scenes, builds their geometry and decodes their clips. The [`Streamer`] decodes streams, and is
//! apart from it so that loading a level can't starve the music. The [`Player`] has the engine. It reads no file, and takes in
//! what the others send a small piece at a time, between blocks.
//!
//! Messages must be serialised in a format that describes itself and keeps floats exact. Those from one part to another must
//! arrive in order.

mod clip_pieces;
mod messages;
mod player;
mod remote_stream;
mod streamer;
mod supplier;

pub(crate) use clip_pieces::{ClipAssembly, ClipPiece};
pub use messages::{Delivery, Message, Order, Request, Setup};
pub use player::{Loaded, Player};
pub use streamer::Streamer;
pub use supplier::Supplier;
