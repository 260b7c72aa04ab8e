//! The tools for testing and debugging.

mod assertions;
#[cfg(all(feature = "inspector", target_os = "linux"))]
mod browser;
mod capture;
mod console;
mod designer;
#[cfg(feature = "inspector")]
mod inspector;
mod regression;
