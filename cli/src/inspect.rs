//! `--inspect`, for `play` and for `replay`.

use std::path::Path;

use tonegraph::Error;

/// Gives what keeps the page alive, and its address.
#[cfg(all(feature = "device", feature = "inspector"))]
pub fn serve(engine: &tonegraph::Engine, port: u16) -> Result<(impl Sized + use<>, String), Error> {
    let inspector = tonegraph::inspect::Inspector::start(engine, port)?;
    inspector.allow_saving(true);
    let url = inspector.url();
    Ok((inspector, url))
}

#[cfg(feature = "inspector")]
pub fn show_capture(capture: &Path, port: u16) -> Result<(), Error> {
    let inspector = tonegraph::inspect::Inspector::of_capture(tonegraph::Replay::open(capture)?, port)?;
    crate::terminal::print(format_args!("The timeline is at {}\nIt is served until you type `quit`.", inspector.url()));
    let mut typed = std::io::stdin().lines().map_while(Result::ok);
    if !typed.any(|line| line.trim().eq_ignore_ascii_case("quit")) {
        // With no input, it is served until the program is ended, as `play` is.
        loop {
            std::thread::park();
        }
    }
    Ok(())
}

#[cfg(all(feature = "device", not(feature = "inspector")))]
pub fn serve(_: &tonegraph::Engine, _: u16) -> Result<((), String), Error> {
    Err(no_inspector())
}

#[cfg(not(feature = "inspector"))]
pub fn show_capture(_: &Path, _: u16) -> Result<(), Error> {
    Err(no_inspector())
}

#[cfg(not(feature = "inspector"))]
fn no_inspector() -> Error {
    Error::Invalid("this build has no inspector; build it with `--features inspector`".into())
}
