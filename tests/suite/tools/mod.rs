//! The tools for testing and debugging.

mod assertions;
mod capture;
mod console;
mod designer;
mod dumps;
#[cfg(feature = "inspector")]
mod inspector;
#[cfg(all(feature = "inspector", target_os = "linux"))]
mod page;
mod regression;
#[cfg(feature = "inspector")]
mod tuning;
