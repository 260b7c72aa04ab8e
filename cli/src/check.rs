//! `tonegraph check`.

use std::path::PathBuf;
use std::process::ExitCode;

use tonegraph::Loader;

use crate::terminal;

pub fn check(paths: &[PathBuf]) -> ExitCode {
    let mut status = ExitCode::SUCCESS;
    for (scene, outcome) in paths.iter().flat_map(|path| Loader::new().check(path)) {
        match outcome {
            Ok(warnings) => {
                for warning in warnings.iter() {
                    log::warn!("{warning}");
                }
                terminal::print(format_args!("ok  {}", scene.display()));
            }
            Err(error) => {
                terminal::report(&error);
                status = ExitCode::from(crate::BAD_INPUT);
            }
        }
    }
    status
}
