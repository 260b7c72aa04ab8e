//! `tonegraph check`.

use std::path::PathBuf;
use std::process::ExitCode;

use crate::terminal;

pub fn check(paths: &[PathBuf]) -> ExitCode {
    let mut status = ExitCode::SUCCESS;
    for report in paths.iter().map(|path| terminal::loader().check(path)) {
        for (scene, outcome) in report.scenes {
            match outcome {
                Ok(checked) => {
                    for warning in &checked.warnings {
                        log::warn!("{warning}");
                    }
                    terminal::print(format_args!("ok  {}", scene.display()));
                    for group in &checked.memory {
                        terminal::print(format_args!("    {group}"));
                    }
                }
                Err(error) => {
                    terminal::report(&error);
                    status = ExitCode::from(crate::BAD_INPUT);
                }
            }
        }
        for warning in &report.unused_clips {
            log::warn!("{warning}");
        }
    }
    status
}
