//! Dumps and pictures that are short enough to read.

mod folding;
mod picture;
